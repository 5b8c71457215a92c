//! The lines of a trace. Nodes go by their positions in the header, and leaders by their ids.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::events::{TraceEvent, TraceTimer};
use crate::election::error::NetworkError;
use crate::election::network::{Link, Network};
use crate::election::profile::Profile;
use crate::election::site::{Port, Shape};
use crate::election::sketch::Sketch;
use crate::election::spanning_tree::SpanningTree;
use crate::election::stimulus::Coin;

/// The version of the trace format that this library writes. It reads the earlier ones too.
pub const TRACE_VERSION: u32 = 2;

/// The first line: what ran, and on which network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceHeader {
    /// See [`TRACE_VERSION`].
    pub version: u32,
    /// The algorithm's name.
    pub algorithm: String,
    /// The host that ran it, such as `threads` or `sim`.
    pub runner: String,
    /// The seed of the delays, if there was one.
    pub seed: Option<u64>,
    /// Whether links kept the order of messages.
    pub fifo: bool,
    /// Whether a processor may end as lost. Otherwise each must name the leader.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_lose: bool,
    /// The kind of the network.
    pub shape: Shape,
    /// The processors, by position.
    pub nodes: Vec<TraceNode>,
    /// Every link, once.
    pub links: Vec<TraceLink>,
    /// See [`Profile::anonymous()`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    /// See [`Profile::reelects()`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reelects: bool,
    /// See [`Profile::terms()`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub terms: bool,
}

/// A processor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceNode {
    /// Its id.
    pub id: u64,
    /// Its name, or else its id.
    pub name: String,
    /// Whether it starts.
    pub initiator: bool,
}

/// A two-way link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceLink {
    /// The position of one end.
    pub from: usize,
    /// The link's port there.
    pub from_port: Port,
    /// The position of the other end.
    pub to: usize,
    /// The link's port there.
    pub to_port: Port,
    /// Its weight.
    pub weight: f64,
}

impl TraceHeader {
    /// The header of a run on FIFO links, with no seed. `initiators` says for each position whether it starts.
    pub fn new(algorithm: &str, runner: &str, network: &Network, initiators: &[bool]) -> TraceHeader {
        let node = |(position, (&id, &initiator))| TraceNode { id, name: network.name(position), initiator };
        let link = |(Link { from, to, weight }, [from_port, to_port]): (Link, [Port; 2])| TraceLink {
            from,
            from_port,
            to,
            to_port,
            weight,
        };
        TraceHeader {
            version: TRACE_VERSION,
            algorithm: algorithm.to_owned(),
            runner: runner.to_owned(),
            seed: None,
            fifo: true,
            may_lose: false,
            anonymous: false,
            reelects: false,
            terms: false,
            shape: network.shape(),
            nodes: network.ids().iter().zip(initiators).enumerate().map(node).collect(),
            links: network.each_link_with_ports().map(link).collect(),
        }
    }

    /// Takes over what a reader needs to know of the algorithm's declarations.
    #[doc(hidden)]
    pub fn declare(&mut self, profile: &Profile) {
        Profile {
            may_lose: self.may_lose,
            anonymous: self.anonymous,
            reelects: self.reelects,
            terms: self.terms,
            ..
        } = *profile;
    }

    /// The network again, with the same ports, names and shape.
    pub fn network(&self) -> Result<Network, NetworkError> {
        let links = self.links.iter().map(|l| (Link::weighted(l.from, l.to, l.weight), [l.from_port, l.to_port]));
        Network::from_ports(self.nodes.iter().map(|node| node.id), self.shape, links)?
            .with_names(self.nodes.iter().map(|node| node.name.clone()).collect())
    }
}

/// One processor's start, its handling of one message, or a [`TraceEvent`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceStep {
    /// The processor's position.
    pub node: usize,
    /// The time, in units of the longest link delay. On threads, only a run with timers or faults has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The number of the message that it received or lost, if any.
    pub received: Option<u64>,
    /// What it sent.
    pub sent: Vec<TraceSend>,
    /// Its state after the step; null if the step broke the rules.
    pub state: Value,
    /// The id that it has decided for by now.
    pub leader: Option<u64>,
    /// Whether by now it knows that it does not lead, but not who does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lost: bool,
    /// How to draw it after the step.
    #[serde(default, skip_serializing_if = "Sketch::is_empty")]
    pub sketch: Sketch,
    /// What happened, unless it is a start or a receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<TraceEvent>,
    /// The timers that it set or cancelled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timers: Vec<TraceTimer>,
    /// Its random choices.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub coins: Vec<Coin>,
    /// The term that it is in after the step, if its algorithm has terms.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<u64>,
}

impl TraceStep {
    /// A step with no time, sends, state or leader yet.
    pub fn new(node: usize, received: Option<u64>) -> TraceStep {
        let (sent, sketch) = (Vec::new(), Sketch::default());
        TraceStep {
            node,
            time: None,
            received,
            sent,
            state: Value::Null,
            leader: None,
            lost: false,
            sketch,
            event: None,
            timers: Vec::new(),
            coins: Vec::new(),
            term: None,
        }
    }

    /// As [`TraceStep::new`], for an event.
    #[doc(hidden)]
    pub fn of(node: usize, event: TraceEvent) -> TraceStep {
        TraceStep { event: Some(event), ..TraceStep::new(node, None) }
    }

    /// Whether it says how its processor stands. A loss, a partition and a healing leave that as it was.
    #[doc(hidden)]
    pub fn acts(&self) -> bool {
        !matches!(self.event, Some(TraceEvent::Loss { .. } | TraceEvent::Partition { .. } | TraceEvent::Heal { .. }))
    }
}

/// A message, where it was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceSend {
    /// Its number, which [`TraceWriter::step`](super::TraceWriter::step) fills in.
    pub message: u64,
    /// The port that it leaves on.
    pub port: Port,
    /// The position of the processor that it goes to.
    pub to: usize,
    /// Its kind, in lower case.
    pub kind: String,
    /// What it carries; null if nothing.
    pub fields: Value,
}

impl TraceSend {
    /// A message that leaves on `port` for the position `to`. `message` is its serde form, whose outer layer is
    /// dropped if it only repeats the kind.
    pub fn new(port: Port, to: usize, kind: &str, message: Value) -> TraceSend {
        let is_kind = |name: &String| name.eq_ignore_ascii_case(kind);
        let fields = match message {
            Value::String(name) if is_kind(&name) => Value::Null,
            Value::Object(outer) if outer.len() == 1 && outer.keys().all(is_kind) => {
                outer.into_iter().next().map(|(_, fields)| fields).unwrap_or_default()
            }
            other => other,
        };
        TraceSend { message: 0, port, to, kind: kind.to_lowercase(), fields }
    }
}

/// The last line: who won, or what went wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TraceEnd {
    /// The leader's id, if the run was correct.
    pub leader: Option<u64>,
    /// The spanning tree, if the algorithm built one.
    pub tree: Option<SpanningTree>,
    /// What was wrong with the run, in plain words.
    pub violation: Option<String>,
    /// The step that is the violation, counted from 1. It need not be the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violation_step: Option<usize>,
}

impl TraceEnd {
    /// The end of a correct run.
    pub fn elected(leader: u64, tree: Option<SpanningTree>) -> TraceEnd {
        TraceEnd { leader: Some(leader), tree, violation: None, violation_step: None }
    }

    /// The end of a wrong run.
    pub fn violated(violation: impl Into<String>) -> TraceEnd {
        TraceEnd { leader: None, tree: None, violation: Some(violation.into()), violation_step: None }
    }

    /// Says which step is the violation.
    pub fn at(self, violation_step: Option<usize>) -> TraceEnd {
        TraceEnd { violation_step, ..self }
    }
}

/// A line, which owns its record when read and borrows it when written.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Line<H = TraceHeader, S = TraceStep, E = TraceEnd> {
    Header(H),
    Step(S),
    End(E),
}
