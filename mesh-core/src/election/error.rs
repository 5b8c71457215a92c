//! Why a network cannot be built, and why an election fails.

use std::fmt::Display;

use super::site::Port;

/// Why a network cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum NetworkError {
    #[error("the network has no nodes; give it at least one")]
    Empty,
    #[error("the id {id} is repeated; give each node an id of its own")]
    RepeatedId { id: u64 },
    #[error("{nodes} nodes is past the limit of {}; use a smaller network", super::MAX_PROCESSORS)]
    TooManyProcessors { nodes: u64 },
    #[error("{links} links is past the limit of {}; use a smaller network", super::MAX_LINKS)]
    TooManyLinks { links: u64 },
    #[error("a link ends at position {position}, past the end of the list of ids")]
    NoSuchPosition { position: usize },
    #[error("node {id} has a link to itself; leave that link out")]
    Loop { id: u64 },
    #[error("nodes {from} and {to} are linked more than once; keep one of those links")]
    ParallelLinks { from: u64, to: u64 },
    #[error("the link from {from} to {to} has the weight {weight}; give it a finite number")]
    BadWeight { from: u64, to: u64, weight: f64 },
    #[error("the network is disconnected: it has {} components, of {} nodes", sizes.len(), first_few(sizes))]
    Disconnected { sizes: Vec<usize> },
    #[error("{names} names were given for {nodes} nodes; give one name for each")]
    NameCount { names: usize, nodes: usize },
    #[error("{ids} ids were given for {nodes} nodes; give one id for each")]
    IdCount { ids: usize, nodes: usize },
    #[error("the ports of node {id} must be numbered from 0, each once, but one is {port}")]
    BadPort { id: u64, port: Port },
    #[error("cannot generate {text:?}: {cause}")]
    BadGenerator { text: String, cause: String },
    #[error("there is no order named {text:?}; pick ascending, descending or random")]
    UnknownOrder { text: String },
}

fn first_few(sizes: &[usize]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<String> = sizes.iter().take(SHOWN).map(usize::to_string).collect();
    shown.join(", ") + if sizes.len() > SHOWN { ", …" } else { "" }
}

/// A step that broke the rules of the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum Fault {
    #[error("panicked: {message}")]
    Panicked { message: String },
    #[error("sent on port {port}, but has {degree} port{}", if *degree == 1 { "" } else { "s" })]
    BadPort { port: Port, degree: u32 },
    #[error("sent on port {port}, but on a one-way ring it may send only on `next`")]
    WrongWay { port: Port },
    #[error("sent a message of {bytes} bytes, past the limit of {}", super::MAX_MESSAGE_BYTES)]
    MessageTooLarge { bytes: usize },
    #[error("decided twice, for {first} and then for {second}")]
    DecidedTwice { first: u64, second: u64 },
    #[error("has a state or message that serde cannot encode and decode: {cause}")]
    Encoding { cause: String },
    #[error("{reason}")]
    Failed { reason: String },
    #[error("both took the lead and gave itself up as lost")]
    LedAndLost,
    #[error("{what}; declare `{declaration}` in its profile")]
    Undeclared { what: &'static str, declaration: &'static str },
}

/// What is wrong with the spanning tree that an algorithm reports. Nodes go by their names.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum TreeFlaw {
    #[error("the algorithm declares a minimum one, but no node reports its ports")]
    Missing,
    #[error("node {node:?} reports port {port}, which it does not have")]
    NoSuchPort { node: String, port: Port },
    #[error("no chain of parents leads from node {node:?} to the leader")]
    NoWayToLeader { node: String },
    #[error("the link from {from:?} to {to:?} closes a cycle")]
    Cycle { from: String, to: String },
    #[error("it is not a minimum one, as the link from {from:?} to {to:?} could replace a heavier one")]
    NotMinimum { from: String, to: String },
}

/// Why an election was refused, or what its algorithm did wrong. Nodes go by their names.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum ElectionError {
    #[error("{algorithm} needs {needs}, but {reason}")]
    WrongNetwork { algorithm: String, needs: String, reason: String },
    #[error("the initiator {id} is not in the network; pick from its ids")]
    UnknownInitiator { id: u64 },
    #[error("no node is an initiator; name at least one")]
    NoInitiator,
    #[error("{nodes} nodes is past the limit of {} on threads; use the simulator", super::MAX_THREADS)]
    TooManyThreads { nodes: usize },
    #[error("the system refused a thread for node {node:?}: {cause}; use the simulator")]
    ThreadRefused { node: String, cause: String },
    #[error("cannot write the trace: {cause}")]
    TraceUnwritten { cause: String, kind: std::io::ErrorKind },
    #[error("node {node:?} {fault}")]
    Fault { node: String, fault: Fault },
    #[error("the run was still talking after {messages} messages; if it does end, raise `max_messages`")]
    Endless { messages: u64 },
    #[error("the run fell silent with no leader")]
    NoLeader,
    #[error("there are two leaders, {first:?} and {second:?}")]
    TwoLeaders { first: String, second: String },
    #[error("the run fell silent, but node {node:?} never learned the leader")]
    Undecided { node: String },
    #[error("{}", disagreement(node, named, leader))]
    Disagreement { node: String, named: u64, leader: u64 },
    #[error("the run fell silent while node {node:?} still had {messages} put aside")]
    PutAside { node: String, messages: usize },
    #[error("{}", wrong_winner(leader, declared))]
    WrongWinner { leader: u64, declared: u64 },
    #[error("the run fell silent, but node {node:?} had neither lost nor learned the leader")]
    NeitherLostNorTold { node: String },
    /// A run that is right but for this still gives its figures: see [`broken_bound`](super::Election::broken_bound).
    #[error("the run sends {messages} messages of its own, but the declared bound is {bound}")]
    OverBound { messages: u64, bound: u64 },
    #[error("the spanning tree is wrong: {flaw}")]
    WrongTree { flaw: TreeFlaw },
    #[error(
        "nodes {first:?} and {second:?} both sent `announce` before they had decided, and so outside the declared \
         bound; give another kind to messages that do not spread the result"
    )]
    EarlyAnnouncements { first: String, second: String },
    #[error("{algorithm} takes exactly one initiator, but has {initiators}; name one")]
    SeveralInitiators { algorithm: String, initiators: usize },
    #[error("no worst order of the ids is known for {algorithm} on this network; pick another order")]
    NoWorstOrder { algorithm: String },
    #[error("{cause}")]
    BadFaults { cause: String },
    #[error("there are two leaders in term {term}, {first:?} and {second:?}")]
    TwoLeadersInTerm { term: u64, first: String, second: String },
    #[error("no live node leads")]
    NoLiveLeader,
    #[error("node {node:?} does not know who leads now")]
    Unaware { node: String },
    #[error("the run had not settled by its time limit, at tick {ticks}: {why}")]
    Unsettled { ticks: u64, why: String },
    #[error("timers were still ending after {timeouts} time-outs; if the run does end, raise `max_messages`")]
    EndlessTimers { timeouts: u64 },
}

pub(super) fn disagreement(node: &str, named: impl Display, leader: impl Display) -> String {
    format!("node {node:?} names {named} as the leader, but the leader is {leader}")
}

pub(super) fn wrong_winner(leader: impl Display, declared: impl Display) -> String {
    format!("{leader} won, but the algorithm declares that the winner is {declared}")
}

impl ElectionError {
    /// Whether the run was refused, or the system failed it. Otherwise it ran, and the algorithm is wrong.
    pub fn is_refusal(&self) -> bool {
        use ElectionError::*;
        matches!(
            self,
            WrongNetwork { .. }
                | UnknownInitiator { .. }
                | NoInitiator
                | BadFaults { .. }
                | SeveralInitiators { .. }
                | NoWorstOrder { .. }
                | TooManyThreads { .. }
                | ThreadRefused { .. }
                | TraceUnwritten { .. }
        )
    }
}
