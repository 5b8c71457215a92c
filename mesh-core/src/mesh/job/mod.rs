//! One job: its single allocation, the word that says who holds it, and what its code sees.

mod advice;
mod claim;
mod context;
mod follower;
mod heritage;
mod inputs;
mod life;
mod list;
mod options;
mod payload;
mod record;
mod slot;

pub use advice::TaskError;
pub(crate) use advice::{Advice, Sequel, with_causes};
pub(crate) use claim::{Claim, Header};
pub use context::Job;
pub(crate) use context::{Attempt, Crash};
pub(crate) use follower::follower;
pub(crate) use heritage::Heritage;
pub(crate) use inputs::{Closure, Late, Once};
pub(crate) use life::{Life, Stage, Tether};
pub(crate) use list::{JobList, prefetch};
pub use options::{JobOptions, Priority};
pub(crate) use options::{Label, TimeSlot};
pub use payload::Payload;
pub(crate) use record::{Follows, Input, JobRef, Record, Typed, Work, record};
pub(crate) use slot::Waiter;
