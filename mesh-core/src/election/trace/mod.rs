//! Traces: what happened in one run, as versioned JSON Lines.
//!
//! A trace is one [`TraceHeader`], a [`TraceStep`] for each step, and one [`TraceEnd`], each on a line of its own with
//! its `type`. Messages are numbered from 0 in the order of the lines, and a receipt always comes after its send.

mod events;
mod follow;
mod milestones;
mod read;
mod records;
mod write;

pub use events::{LossCause, TraceEvent, TraceTimer};
pub use milestones::Milestones;
pub use read::{Trace, TraceError};
pub use records::{TRACE_VERSION, TraceEnd, TraceHeader, TraceLink, TraceNode, TraceSend, TraceStep};
pub use write::TraceWriter;
