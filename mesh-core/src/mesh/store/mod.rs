//! What is kept of a job beyond its ticket, and which process runs it.
//!
//! | File | Holds |
//! |---|---|
//! | `gist`, `listing`, `records`, `reply`, `seam` | The [`Store`] trait and its words. |
//! | `archive`, `memory` | Kept jobs in memory, and the store that is made of them. |
//! | `followers`, `local` | Tickets for kept jobs; the keys and failures of jobs that never leave the mesh. |
//! | `lease`, `slots`, `limits` | Leadership, schedules and shared limits, as state machines with no I/O. |
//! | `session`, `held`, `holdings`, `limiter`, `feeder`, `desk`, `timetable`, `candidate` | Running, submitting, scheduling and leading on a store. |
//! | `agenda`, `pauses` | What an operator sees of schedules; which handlers are paused. |
//! | `link`, `keeper` | All of that, for one mesh. |

mod agenda;
mod archive;
mod candidate;
mod desk;
mod feeder;
mod followers;
mod gist;
mod held;
mod holdings;
mod keeper;
mod lease;
mod limiter;
mod limits;
mod link;
mod listing;
mod local;
mod memory;
mod pauses;
mod records;
mod reply;
mod seam;
mod session;
mod slots;
mod timetable;

pub(crate) use agenda::Planned;
pub use agenda::ScheduleStatus;
pub(crate) use followers::Followed;
pub(crate) use keeper::Keeper;
pub(crate) use link::Link;
pub use listing::{FailedAttempt, Filter, JobState, Page, StoredJob};
pub use memory::Memory;
pub(crate) use records::new_token;
pub use records::{End, Held, History, Hold, Inputs, NewJob, Outcome, ScheduleName, Slot, Watched, later, time_left};
pub use reply::{Answer, Reply};
pub use seam::{Abilities, Host, Register, Revision, Room, Status, Store};

pub use super::observe::{ClusterStatus, Member};
