//! One job: its single allocation, the word that says who holds it, and what its code sees.

mod claim;
mod context;
mod life;
mod list;
mod options;
mod payload;
mod record;
mod slot;

pub(crate) use claim::{Claim, Header};
pub use context::Job;
pub(crate) use context::{Attempt, Crash};
pub(crate) use life::{Life, Stage, Tether};
pub(crate) use list::JobList;
pub(crate) use options::TimeSlot;
pub use options::{JobOptions, Label, Priority};
pub use payload::Payload;
pub(crate) use record::{Closure, Input, JobRef, Named, Record, Task, Work, Yields};
pub(crate) use slot::Waiter;
