//! Measures what algorithms cost as networks grow and how they fare under faults, in the simulator and on every core.
//!
//! ```
//! use rootmesh_algorithms::ChangRoberts;
//! use rootmesh_lab::sweep::{Family, Sweep};
//!
//! let report = Sweep::new(Family::Ring, [4]).every_order().run(&[&ChangRoberts])?;
//! assert_eq!((report.rows[0].min_messages, report.rows[0].max_messages), (7, 10));
//! assert!(report.svg().starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod error;
mod failover;
mod family;
mod lines;
mod placing;
mod plot;
mod report;
mod runs;
mod sharing;
mod totals;

pub use error::{MAX_RUNS, SweepError};
pub use failover::{FailoverReport, FailoverRow, Failure};
pub use family::Family;
pub use placing::Placing;
pub use report::{Report, Row};
pub use runs::Sweep;
