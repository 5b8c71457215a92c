//! Explores every schedule of an election, and so proves it right on one network or shows a run that is wrong.
//!
//! ```
//! use rootmesh_algorithms::ChangRoberts;
//! use rootmesh_core::election::Network;
//! use rootmesh_lab::check::Checker;
//!
//! let report = Checker::new().every_order(true).run(&ChangRoberts, &Network::ring([1, 2, 3, 4])?)?;
//! assert!(report.is_ok(), "{report}");
//! assert_eq!(report.messages, Some(7..=10));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The search works on small numbers alone. Each distinct message, processor state and content of a link gets one, and
//! the algorithm's own code runs only once for each state and message; an audit then tests that this was enough. A
//! counterexample is run again on fresh processors, so what is reported has really happened.

mod audit;
mod budget;
mod cases;
mod checker;
mod counterexample;
mod inert;
mod interner;
mod limit;
mod locals;
mod model;
mod pass;
mod path;
mod post;
mod queues;
mod recent;
mod reduction;
mod replay;
mod report;
mod run;
mod search;
mod shortest;
mod store;
mod swarm;
mod table;
mod timed;
mod totals;
mod violation;
mod words;

pub use budget::Budgets;
pub use checker::Checker;
pub use counterexample::Counterexample;
pub use limit::{DEFAULT_MAX_MEMORY, DEFAULT_MAX_STATES, DEFAULT_MAX_TERM, Limit};
pub use pass::Progress;
pub use replay::replay;
pub use report::{Report, Verdict};
pub use timed::MAX_TIMED_NODES;
pub use violation::{CheckError, Violation};
