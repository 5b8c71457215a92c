//! Judges a run that has fallen silent, and reports it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::ElectionError;
use super::network::Network;
use super::options::Plan;
use super::profile::Winner;
use super::protocol::Processor;
use super::running::Running;
use super::site::{LinkKeys, Port};
use super::tally::{Tally, is_announcement};

/// How a processor stands at the end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The leader that it has decided for.
    pub leader: Option<u64>,
    /// See [`Processor::put_aside`].
    pub put_aside: usize,
    /// See [`Processor::tree_ports`].
    pub tree_ports: Option<Vec<Port>>,
}

impl Ending {
    pub(super) fn of<P: Processor>(running: &Running<P>) -> Ending {
        Ending { leader: running.leader, put_aside: running.state.put_aside(), tree_ports: running.state.tree_ports() }
    }
}

/// The position of the leader of a run that has fallen silent, or what is wrong with the run.
///
/// `initiators` and `endings` have one entry for each position of `network`.
pub fn judge(
    network: &Network,
    winner: Winner,
    initiators: &[bool],
    endings: &[Ending],
) -> Result<usize, ElectionError> {
    let ids = network.ids();
    let mut leaders = (0..ids.len()).filter(|&position| endings[position].leader == Some(ids[position]));
    let first = leaders.next();
    if let (Some(first), Some(second)) = (first, leaders.next()) {
        return Err(ElectionError::TwoLeaders { first: network.name(first), second: network.name(second) });
    }
    if let Some(position) = endings.iter().position(|ending| ending.put_aside > 0) {
        return Err(ElectionError::PutAside { node: network.name(position), messages: endings[position].put_aside });
    }
    let position = first.ok_or(ElectionError::NoLeader)?;
    let leader = ids[position];
    if let Some(other) = endings.iter().position(|ending| ending.leader != Some(leader)) {
        let node = network.name(other);
        return Err(match endings[other].leader {
            Some(named) => ElectionError::Disagreement { node, named, leader },
            None => ElectionError::Undecided { node },
        });
    }
    match winner.among(network, initiators) {
        Some(declared) if declared != leader => Err(ElectionError::WrongWinner { leader, declared }),
        _ => Ok(position),
    }
}

/// The tree that an algorithm built on its way to a leader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpanningTree {
    /// Its links as the ids of their ends, the smaller first, lightest link first.
    pub links: Vec<(u64, u64)>,
    /// The sum of their weights.
    #[serde(deserialize_with = "sum_of_weights")]
    pub weight: f64,
}

/// Finite weights can add up to infinity, which JSON writes as null.
fn sum_of_weights<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

impl SpanningTree {
    fn of(network: &Network, endings: &[Ending]) -> Option<SpanningTree> {
        let mut keys = Vec::new();
        for (position, ending) in endings.iter().enumerate() {
            let ports = ending.tree_ports.as_ref()?.iter().filter(|port| port.0 < network.degree(position));
            keys.extend(ports.map(|&port| network.link_key(position, port)));
        }
        keys.sort_unstable();
        keys.dedup();
        let links = keys.iter().map(|key| (key.smaller, key.larger)).collect();
        Some(SpanningTree { links, weight: keys.iter().fold(0.0, |sum, key| sum + key.weight) })
    }
}

/// A correct run: it fell silent, and every processor names the same leader.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Election {
    /// The leader's id.
    pub leader: u64,
    /// The leader's name, or else its id.
    pub leader_name: String,
    /// The algorithm's own messages.
    pub messages: u64,
    /// The messages that only spread the result.
    pub announcements: u64,
    /// All messages, announcements included, by kind.
    pub messages_by_kind: BTreeMap<String, u64>,
    /// The declared bound on `messages`.
    pub bound: Option<u64>,
    /// In the simulator, when the last message arrived, in units of the longest link delay.
    pub time: Option<f64>,
    /// The spanning tree, if the algorithm builds one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<SpanningTree>,
}

impl Election {
    pub(super) fn judged(
        plan: &Plan<'_>,
        endings: &[Ending],
        tally: &Tally,
        time: Option<f64>,
    ) -> Result<Election, ElectionError> {
        let position = judge(plan.network, plan.profile.winner, &plan.initiators, endings)?;
        let messages_by_kind = tally.by_kind();
        let total = |announcing: bool| {
            messages_by_kind.iter().filter(|(kind, _)| is_announcement(kind) == announcing).map(|(_, n)| n).sum()
        };
        Ok(Election {
            leader: plan.network.ids()[position],
            leader_name: plan.network.name(position),
            messages: total(false),
            announcements: total(true),
            bound: plan.bound,
            time,
            tree: SpanningTree::of(plan.network, endings),
            messages_by_kind,
        })
    }
}
