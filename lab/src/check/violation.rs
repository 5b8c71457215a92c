//! What can be wrong with a run, and why a check cannot be made.

use rootmesh_core::election::{ElectionError, Network, NetworkError};

/// What is wrong with a run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// What any runner would report: two leaders, none, the wrong one, a message left aside, a panic and so on.
    #[error(transparent)]
    Election(#[from] ElectionError),
    /// The run comes back to a state that it has been in.
    #[error("the run need never end: all from step {from} on can repeat for ever")]
    Cycle {
        /// The first step that repeats, counted from 1.
        from: usize,
    },
    /// The run sends more messages than the algorithm declares.
    #[error("{}", ElectionError::OverBound { messages: *messages, bound: *bound })]
    Bound {
        /// The algorithm's own messages.
        messages: u64,
        /// Its bound on this network.
        bound: u64,
    },
    /// The run has come to a state that is no good ending, and without more faults it can never leave that for good.
    #[error("no good ending can be reached: the run keeps coming back to this state, in which {why}")]
    NoGoodEnding {
        /// What is wrong with that state.
        why: String,
    },
}

impl Violation {
    /// The violation as it displays, but leaders too go by the names that they have in `network`.
    #[doc(hidden)]
    pub fn in_names(&self, network: &Network) -> String {
        match self {
            Violation::Election(error) => error.in_names(network),
            _ => self.to_string(),
        }
    }
}

/// Why a check or a replay cannot be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum CheckError {
    #[error(transparent)]
    Refused(#[from] ElectionError),
    #[error(transparent)]
    Network(#[from] NetworkError),
    #[error("{algorithm} cannot be checked, as its plugin lacks `copy` or `write_state`; give it both")]
    Uncheckable { algorithm: String },
    #[error(
        "{algorithm} went wrong in the search, but not when the same steps were run again; \
         make each step depend only on the message and on state that is serialized"
    )]
    Impure { algorithm: String },
    #[error(
        "{algorithm} cannot be checked, as node {node:?} did not do the same when a step was repeated; \
         use no random numbers, clocks, globals, hash maps or uninitialised bytes"
    )]
    Unrepeatable { algorithm: String, node: String },
    #[error(
        "{algorithm} cannot be checked, as two states of node {node:?} are written alike but act differently; \
         put every field in `write_state` and `copy`, or in Rust serialize and clone every field"
    )]
    HiddenState { algorithm: String, node: String },
    #[error("{algorithm} does not do what step {step} of the trace shows; if you have changed it, check it again")]
    Diverged { algorithm: String, step: usize },
    #[error(
        "each restart needs a crash before it, but the budget of restarts is {restarts} and that of crashes {crashes}; allow as many crashes"
    )]
    RestartsWithoutCrashes { restarts: u8, crashes: u8 },
    #[error("{nodes} nodes is past the limit of {most} for a check with timers, chance or faults; start with 3 or 4")]
    TooManyNodes { nodes: usize, most: usize },
}
