//! The job mesh. Each module builds only on those listed before it.
//!
//! | Module | Holds |
//! |---|---|
//! | `sync`, `signal`, `ids`, `error`, `settings`, `roster`, `observe` | Vocabulary, threads, and what a host can see. |
//! | `job`, `timer`, `handlers`, `keys`, `intake` | One job, what runs it, and its acceptance. |
//! | `node`, `leadership`, `registry` | One node's lists, the leader, and the groups. |
//! | `shared` | All of that, for one mesh. |
//! | `dispatch` | The job path: routing, stealing, running, outcomes. |
//! | `control` | The control path: managers, supervisors, workers' threads, the timer, shutdown. |
//! | `api` | The builder, the handle and tickets. |

mod api;
mod control;
mod dispatch;
mod errands;
mod error;
mod handlers;
mod ids;
mod intake;
mod job;
mod keys;
mod leadership;
mod node;
mod observe;
mod registry;
mod roster;
mod settings;
mod shared;
mod signal;
mod sync;
mod timer;
mod waits;

/// What `rootmesh-cluster` builds on. It is no part of the public API.
#[doc(hidden)]
pub mod outside {
    pub use super::api::Outside;
    pub use super::job::Label;
    pub use super::leadership::Planner;
}

pub use api::{Builder, Canceller, Mesh, Promise, Ticket};
pub use error::{Error, HandlerError, JobError};
pub use handlers::{Handler, Program, serve_as_worker};
pub use ids::{Epoch, JobId, JobUid, NodeId};
pub use job::{Job, JobOptions, Payload, Priority};
pub use leadership::{Leader, Schedule, Term};
pub use observe::{Counters, Departure, Event, Events, NodeSnapshot, Role, Snapshot};
pub use settings::{MAX_NODES, MAX_WORKERS, Settings};
pub use shared::ShutdownReport;
