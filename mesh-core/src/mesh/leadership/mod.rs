//! Who leads the mesh, for how long, and what the leader does on schedule.

mod calendar;
mod mandate;
mod office;
mod schedule;
mod term;

pub(crate) use mandate::Mandate;
pub(crate) use office::{Office, Standing};
pub use schedule::Schedule;
pub(crate) use schedule::{Planner, time_until};
pub use term::{Leader, Term};
