//! The job mesh. Each module builds only on those listed before it.
//!
//! | Module | Answers |
//! |---|---|
//! | `sync` | Locks, atomics and signals, which a model checker can swap. |
//! | `job`, `observe`, `handlers` | What is one job, what can a host see of it, and what runs it? |
//! | `node`, `leadership` | What are a node's lists, and a leader's terms? |
//! | `state` | What do the threads share? Registry, roster, intake, timer. |
//! | `dispatch` | How does a job get from its submission to its outcome? |
//! | `control` | Who lives, and who leads? Managers, supervisors, workers' threads, shutdown. |
//! | `store` | What is kept, and which process runs it? |
//! | `api` | What can a host call? |
//! | `testing` | The simulator and the model checker's rigs. |

mod api;
mod control;
mod dispatch;
mod error;
mod handlers;
mod ids;
mod job;
mod leadership;
mod node;
mod observe;
mod settings;
mod state;
#[doc(hidden)]
pub mod store;
mod sync;
#[cfg(test)]
mod testing;

pub use api::{
    Builder, Canceller, FailureGroup, Failures, Gate, Group, GroupCounts, JobContext, JobRequest, Mesh, Promise,
    Retried, Task, TaskHandler, TaskTicket, Ticket,
};
pub use error::{Error, HandlerError, JobError, StoreError, StoreErrorKind};
pub use handlers::{Handler, Program, serve_as_worker};
pub use ids::{Epoch, JobId, JobUid, NodeId};
pub use job::{Job, JobOptions, Payload, Priority, TaskError};
pub use leadership::{Leader, Schedule, Term};
pub use observe::{
    ClusterStatus, Counters, Departure, Event, Events, HandlerSnapshot, JobEvent, JobEvents, JobStep, Member,
    NodeSnapshot, Progress, Role, Snapshot,
};
pub use settings::{MAX_NODES, MAX_WORKERS, Settings};
pub use state::ShutdownReport;
pub use store::{FailedAttempt, Filter, JobState, Page, ScheduleStatus, Store, StoredJob};
