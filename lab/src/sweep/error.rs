//! Why a sweep ends without a report.

use rootmesh_core::election::{ElectionError, Generator, NetworkError};

/// The most runs behind one row of a sweep: the orders of 10 ids, or of 11 on a ring.
pub const MAX_RUNS: u64 = 3_628_800;

/// Why a sweep ends without a report.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum SweepError {
    #[error("there is nothing to sweep; give at least one {missing}")]
    Nothing { missing: &'static str },
    #[error("{text:?} is no family; pick ring, path, star, tree, complete, torus, hypercube, random or random:DEGREE")]
    UnknownFamily { text: String },
    #[error("there is no order named {text:?}; pick ascending, descending, random or worst")]
    UnknownPlacing { text: String },
    #[error("no hypercube has {nodes} nodes; give powers of two as sizes")]
    NoHypercube { nodes: u64 },
    #[error("{trials} trials is past the limit of {MAX_RUNS}; ask for fewer")]
    TooManyTrials { trials: u64 },
    #[error("the orders of {nodes} ids are past the limit of {MAX_RUNS} runs; use smaller sizes, or trials")]
    TooManyOrders { nodes: u64 },
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error("on {network}, {cause}")]
    Refused { network: Generator, cause: ElectionError },
    #[error("{algorithm} failed on {network}, with the ids {ids} and the seed {seed}: {cause}")]
    Failed { algorithm: String, network: Generator, ids: String, seed: u64, cause: Box<ElectionError> },
    #[error("every order of the ids has the same seed, and so the same faults; use trials")]
    EveryOrderWithFaults,
}
