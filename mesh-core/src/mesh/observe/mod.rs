//! What a host can see of a mesh: events, counters, snapshots, metrics and traces.

mod cluster;
mod counters;
mod events;
mod feed;
mod job_events;
mod metrics;
mod progress;
mod snapshot;
mod trace;

pub use cluster::{ClusterStatus, Member};
pub use counters::Counters;
pub(crate) use counters::{Outcome, Outcomes, Tallies};
pub(crate) use events::Listeners;
pub use events::{Departure, Event, Events};
pub(crate) use job_events::JobListeners;
pub use job_events::{JobEvent, JobEvents, JobStep};
pub(crate) use metrics::prometheus_text;
pub use progress::Progress;
pub(crate) use progress::Reports;
pub use snapshot::{HandlerSnapshot, NodeSnapshot, Role, Snapshot};
pub(crate) use trace::Tracer;
