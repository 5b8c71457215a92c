//! What a host holds: the builder, the handle and tickets.

mod accept;
mod batch;
mod builder;
mod bulk;
mod context;
mod draft;
mod figures;
mod fronts;
mod gate;
mod group;
mod handle;
mod json;
mod kept;
mod kin;
mod nodes;
mod operating;
mod periodic;
mod promise;
mod request;
mod steps;
mod stored;
mod submit;
mod task;
mod task_ticket;
mod ticket;

pub use builder::Builder;
pub use bulk::{FailureGroup, Failures, Retried};
pub use context::JobContext;
pub use gate::Gate;
pub use group::{Group, GroupCounts};
pub use handle::Mesh;
pub use promise::Promise;
pub use request::JobRequest;
pub use task::{Task, TaskHandler};
pub use task_ticket::TaskTicket;
pub use ticket::{Canceller, Ticket};
