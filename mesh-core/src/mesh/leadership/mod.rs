//! Who leads the mesh, for how long, and what the leader does on schedule.

mod office;
mod schedule;
mod term;

pub(crate) use office::{Office, Standing};
pub(crate) use schedule::Planner;
pub use schedule::Schedule;
pub use term::{Leader, Term};
