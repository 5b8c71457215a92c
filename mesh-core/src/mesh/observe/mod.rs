//! What a host can see of a mesh: events, counters, snapshots and metrics.

mod cluster;
mod counters;
mod events;
mod metrics;
mod progress;
mod snapshot;

pub use cluster::{ClusterStatus, Member};
pub use counters::Counters;
pub(crate) use counters::{Outcome, Outcomes, Tallies};
pub(crate) use events::Listeners;
pub use events::{Departure, Event, Events};
pub(crate) use metrics::prometheus_text;
pub use progress::Progress;
pub(crate) use progress::Reports;
pub use snapshot::{HandlerSnapshot, NodeSnapshot, Role, Snapshot};
