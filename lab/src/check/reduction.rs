//! Partial-order reduction: which deliveries need to be tried from a state.
//!
//! # The rule
//! A processor *waits on* a neighbour if the FIFO channel from that neighbour is empty. A set of processors is *closed*
//! if it holds all whom its members wait on. From each state, only the deliveries to one closed set are tried, and that
//! set has at least one. On a one-way ring any processor with a message is a closed set alone, so one run stands for
//! all. On unordered links any channel may gain a message that overtakes the others, so everyone waits on every
//! neighbour, and this rule leaves nothing out. `inert.rs` has the rule for those.
//!
//! # Why nothing is missed
//! Steps of different processors commute: each changes its own state, takes from the head of a queue that only it
//! reads, and adds to the tails of queues that only it writes. Neither can prevent the other.
//!
//! Take any run from the state that goes on for as long as it can, and a closed set S. Until a member of S takes a
//! step, the members' empty channels stay empty, as only members send on them, and the other channels keep their heads.
//!
//! - If a member ever takes a step, the first such step is therefore one of those tried. It commutes with all before
//!   it, so moving it to the front gives a run with the same steps.
//! - If none ever does, a delivery to S stays possible throughout, so the run is endless. Any tried delivery commutes
//!   with all of it, and leads to a state that has an endless run too.
//!
//! By induction, if some run is endless then so is an explored one, and the search meets a cycle, the declared bound or
//! a limit. Otherwise each run is a reordering of an explored one, with the same steps at each processor. It has the
//! same ending, the same faults and the same count of messages; and as no decision is ever taken back, two leaders at
//! any moment are still two at the end. No rule against putting a step off round a cycle is needed, since a cycle is
//! itself a violation.

use super::inert::Unhurried;
use super::model::{Delivery, Model};

/// Picks deliveries. It holds only scratch space, so the choice among several depends on the state alone.
#[derive(Clone)]
pub(super) struct Chooser<'a> {
    reduce: bool,
    /// Set if inert deliveries are taken first.
    unhurried: Option<&'a Unhurried>,
    members: Vec<usize>,
    is_member: Vec<bool>,
    best: Vec<usize>,
}

impl<'a> Chooser<'a> {
    pub fn new(model: &Model, reduce: bool, unhurried: Option<&'a Unhurried>) -> Self {
        let is_member = vec![false; model.case.network.nodes()];
        Chooser { reduce: reduce && model.case.fifo, unhurried, members: Vec::new(), is_member, best: Vec::new() }
    }

    /// Whether it only ever picks one delivery, so that the search is one run.
    pub fn never_branches(&self, model: &Model) -> bool {
        self.reduce && model.one_way
    }

    /// Adds the deliveries to try from the current state, the first to try last. It adds none only if all is silent.
    pub fn choose(&mut self, model: &mut Model, deliveries: &mut Vec<Delivery>) {
        let channels = model.channels.len();
        if let Some(inert) = self.unhurried.and_then(|unhurried| unhurried.inert_delivery(model)) {
            deliveries.push(inert);
        } else if !self.reduce {
            (0..channels).for_each(|channel| model.offer(channel, deliveries));
        } else if model.one_way {
            // There is one run, so no two paths need to agree. Following the last message keeps the queues short.
            let mut onwards = (model.last_channel..channels).chain(0..model.last_channel);
            onwards.find(|&channel| !model.is_empty(channel)).into_iter().for_each(|at| model.offer(at, deliveries));
        } else {
            self.find_smallest_closed_set(model);
            self.best.iter().rev().for_each(|&channel| model.offer(channel, deliveries));
        }
    }

    /// Leaves in `best` the channels that hold messages for the closed set that has the fewest such channels.
    fn find_smallest_closed_set(&mut self, model: &Model) {
        let loaded = |node: usize| model.channels_into(node).filter(|&channel| !model.is_empty(channel));
        self.best.clear();
        for origin in (0..self.is_member.len()).filter(|&node| loaded(node).next().is_some()) {
            let to_beat = if self.best.is_empty() { usize::MAX } else { self.best.len() };
            if self.close(model, origin, to_beat) {
                self.best.clear();
                self.best.extend(self.members.iter().flat_map(|&node| loaded(node)));
            }
            if self.best.len() == 1 {
                break;
            }
        }
    }

    /// Gathers in `members` the closed set of `origin`. Gives up, and returns false, if it cannot have fewer than
    /// `to_beat` deliveries.
    fn close(&mut self, model: &Model, origin: usize, to_beat: usize) -> bool {
        self.members.drain(..).for_each(|node| self.is_member[node] = false);
        self.admit(origin);
        let (mut next, mut deliveries) = (0, 0);
        while let Some(&node) = self.members.get(next) {
            next += 1;
            for channel in model.channels_into(node) {
                if model.is_empty(channel) {
                    self.admit(model.channels[channel].from);
                    continue;
                }
                deliveries += 1;
                // An earlier origin has been tried, and this set holds the whole of its set.
                if deliveries == to_beat || node < origin {
                    return false;
                }
            }
        }
        true
    }

    fn admit(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_member[node], true) {
            self.members.push(node);
        }
    }
}
