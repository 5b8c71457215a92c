//! Judges a run that has fallen silent, and reports it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::error::{ElectionError, TreeFlaw, disagreement, wrong_winner};
use super::needs::Winner;
use super::network::Network;
use super::options::Plan;
use super::profile::Profile;
use super::protocol::Processor;
use super::running::Running;
use super::site::Port;
use super::spanning_tree::{Branches, SpanningTree};
use super::tally::{Tally, is_announcement};

/// How a processor stands at the end of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// The leader that it has decided for.
    pub leader: Option<u64>,
    /// Whether it knows that it does not lead, but not who does.
    pub lost: bool,
    /// Whether it sent an announcement before it had decided or lost.
    pub announced_undecided: bool,
    /// See [`Processor::put_aside`].
    pub put_aside: usize,
    /// See [`Processor::tree_ports`].
    pub tree_ports: Option<Vec<Port>>,
    /// The term that it is in, or 0.
    pub term: u64,
}

impl Ending {
    pub(super) fn of<P: Processor>(running: &Running<P>, term: u64) -> Ending {
        let Running { state, standing } = running;
        Ending {
            leader: standing.leader(),
            lost: standing.has_lost(),
            announced_undecided: standing.announced_undecided,
            put_aside: state.put_aside(),
            tree_ports: state.tree_ports(),
            term,
        }
    }
}

/// The position of the leader of a run that has fallen silent, or what is wrong with the run.
///
/// This is the election problem alone: `winner` leads, and every other processor names it or has lost.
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
    if let Some(other) = endings.iter().position(|ending| ending.leader != Some(leader) && !ending.lost) {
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

impl ElectionError {
    /// The error as it displays, but leaders too go by the names that they have in `network`.
    #[doc(hidden)]
    pub fn in_names(&self, network: &Network) -> String {
        let name = |id: &u64| {
            let name = network.ids().iter().position(|known| known == id).map(|position| network.name(position));
            name.filter(|name| *name != id.to_string()).map_or(id.to_string(), |name| format!("{name:?}"))
        };
        match self {
            ElectionError::Disagreement { node, named, leader } => disagreement(node, name(named), name(leader)),
            ElectionError::WrongWinner { leader, declared } => wrong_winner(name(leader), name(declared)),
            _ => self.to_string(),
        }
    }
}

impl Profile {
    /// As [`judge`], and holds the run to this profile and to the tree that it reports, which is returned too.
    ///
    /// `bound` is the declared one, if any. The host counts the messages; this sees that none hide as announcements.
    #[doc(hidden)]
    pub fn judge(
        &self,
        network: &Network,
        initiators: &[bool],
        bound: Option<u64>,
        endings: &[Ending],
    ) -> Result<(usize, Option<SpanningTree>), ElectionError> {
        let leader = judge(network, self.winner, initiators, endings).map_err(|error| match error {
            ElectionError::Undecided { node } if self.may_lose => ElectionError::NeitherLostNorTold { node },
            error => error,
        })?;
        if let Some(position) = endings.iter().position(|ending| ending.lost && !self.may_lose) {
            return Err(ElectionError::Undecided { node: network.name(position) });
        }
        // The one that finds the result may wait for its announcement to come back before it decides.
        let mut early = (0..endings.len()).filter(|&position| endings[position].announced_undecided);
        if let (Some(_), Some(first), Some(second)) = (bound, early.next(), early.next()) {
            return Err(ElectionError::EarlyAnnouncements { first: network.name(first), second: network.name(second) });
        }
        let tree = self.tree(network, leader, endings).map_err(|flaw| ElectionError::WrongTree { flaw })?;
        Ok((leader, tree))
    }

    fn tree(&self, network: &Network, leader: usize, endings: &[Ending]) -> Result<Option<SpanningTree>, TreeFlaw> {
        if endings.iter().all(|ending| ending.tree_ports.is_none()) {
            return if self.minimum_tree { Err(TreeFlaw::Missing) } else { Ok(None) };
        }
        let reported = |position: usize| match self.predates_declarations && position == leader {
            true => &[],
            false => endings[position].tree_ports.as_deref().unwrap_or_default(),
        };
        let branches = Branches::of(network, leader, reported)?;
        if self.minimum_tree {
            branches.refuse_heavier_than_minimum(network)?;
        }
        Ok(Some(branches.tree()))
    }
}

/// A correct run: it fell silent or settled, with one leader, as its algorithm promises. It may have broken its bound.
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
    /// The size of the largest message. That of a Rust algorithm is measured in its canonical bytes, kind included.
    pub largest_message_bytes: u64,
    /// The declared bound on `messages`, unless the run has faults.
    pub bound: Option<u64>,
    /// In the simulator, when the last message arrived, in units of the longest link delay. For an algorithm that
    /// [reelects](Profile::reelects()), when the last processor changed its mind.
    pub time: Option<f64>,
    /// The spanning tree, if the algorithm builds one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<SpanningTree>,
}

impl Election {
    /// How the run broke its declared bound, if it did.
    pub fn broken_bound(&self) -> Option<ElectionError> {
        let bound = self.bound.filter(|&bound| self.messages > bound)?;
        Some(ElectionError::OverBound { messages: self.messages, bound })
    }

    pub(super) fn judged(
        plan: &Plan<'_>,
        endings: &[Ending],
        tally: &Tally,
        time: Option<f64>,
    ) -> Result<Election, ElectionError> {
        let (position, tree) = plan.profile.judge(plan.network, &plan.initiators, plan.bound, endings)?;
        Ok(Election::won_by(position, plan, tree, tally, time))
    }

    pub(super) fn won_by(
        position: usize,
        plan: &Plan<'_>,
        tree: Option<SpanningTree>,
        tally: &Tally,
        time: Option<f64>,
    ) -> Election {
        let uncounted = Election {
            leader: plan.network.ids()[position],
            leader_name: plan.network.name(position),
            messages: 0,
            announcements: 0,
            bound: plan.bound,
            time,
            tree,
            largest_message_bytes: 0,
            messages_by_kind: BTreeMap::new(),
        };
        uncounted.with_counts(tally.by_kind(), tally.largest)
    }

    pub(super) fn with_counts(self, messages_by_kind: BTreeMap<String, u64>, largest: usize) -> Election {
        let total = |announcing: bool| {
            messages_by_kind.iter().filter(|(kind, _)| is_announcement(kind) == announcing).map(|(_, n)| n).sum()
        };
        let (messages, announcements) = (total(false), total(true));
        Election { messages, announcements, largest_message_bytes: largest as u64, messages_by_kind, ..self }
    }
}
