//! What lets a run be resumed: the log of the jobs that have ended, and the output that they still owe.

mod file;
mod held;
mod past;
mod resume;

pub use self::file::{Entry, JobLog};
pub use self::held::Held;
pub use self::past::Past;
pub use self::resume::remaining;
