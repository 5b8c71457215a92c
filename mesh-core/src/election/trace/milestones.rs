//! Finds the step of a wrong run that is its violation.

use std::collections::BTreeMap;

use super::records::{TraceHeader, TraceStep};
use crate::election::error::ElectionError;
use crate::election::tally::is_announcement;

/// The steps of a run that may turn out to be to blame, counted from 1.
pub struct Milestones {
    ids: Vec<u64>,
    bound: Option<u64>,
    reelects: bool,
    steps: usize,
    own: u64,
    past_bound: Option<usize>,
    fault: Option<usize>,
    /// The positions that have taken the lead, and when. Two are enough.
    leads: Vec<(usize, usize)>,
    /// When each id was first named as the leader.
    namings: BTreeMap<u64, usize>,
}

impl Milestones {
    /// For a run with that header and that bound on its own messages.
    pub fn new(header: &TraceHeader, bound: Option<u64>) -> Milestones {
        let ids = header.nodes.iter().map(|node| node.id).collect();
        let (leads, namings) = (Vec::new(), BTreeMap::new());
        Milestones {
            ids,
            bound,
            reelects: header.reelects,
            steps: 0,
            own: 0,
            past_bound: None,
            fault: None,
            leads,
            namings,
        }
    }

    /// Takes in the next step.
    pub fn note(&mut self, step: &TraceStep) {
        self.steps += 1;
        self.own += step.sent.iter().filter(|send| !is_announcement(&send.kind)).count() as u64;
        if self.bound.is_some_and(|bound| self.own > bound) {
            self.past_bound.get_or_insert(self.steps);
        }
        let Some(leader) = step.leader else { return };
        self.namings.entry(leader).or_insert(self.steps);
        if leader == self.ids[step.node] && self.leads.len() < 2 && self.leads.iter().all(|lead| lead.0 != step.node) {
            self.leads.push((step.node, self.steps));
        }
    }

    /// Says that the step last noted broke the rules, or safety.
    pub fn note_fault(&mut self) {
        self.fault = self.fault.or(self.last());
    }

    /// The step that is `error`. What is wrong only once the run is silent is laid on its last step.
    pub fn step_of(&self, error: &ElectionError) -> Option<usize> {
        match error {
            ElectionError::Fault { .. } => self.fault,
            _ if self.fault.is_some() || self.reelects => self.fault.or(self.last()),
            ElectionError::TwoLeaders { .. } | ElectionError::WrongWinner { .. } => {
                self.leads.last().map(|lead| lead.1)
            }
            ElectionError::Disagreement { named, .. } => self.namings.get(named).copied(),
            _ => self.last(),
        }
    }

    /// The step that sent the first message past the bound.
    pub fn past_bound(&self) -> Option<usize> {
        self.past_bound
    }

    /// The last step, if there is one.
    pub fn last(&self) -> Option<usize> {
        (self.steps > 0).then_some(self.steps)
    }
}
