//! The figures of several runs, summed up.

use rootmesh_core::election::{Election, Scale};

use super::sharing::Sum;

/// Messages are whole and times are multiples of 1/64, so these sums are exact, whichever thread took which run.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    pub links: u64,
    pub initiators: u64,
    pub largest_message: u64,
    pub fewest: u64,
    pub most: u64,
    pub messages: u64,
    pub bound: Option<u64>,
    pub over_bound: u64,
    pub time: f64,
    pub longest: f64,
    pub time_bound: Option<u64>,
}

impl Default for Totals {
    fn default() -> Totals {
        Totals {
            links: 0,
            initiators: 0,
            largest_message: 0,
            fewest: u64::MAX,
            most: 0,
            messages: 0,
            bound: None,
            over_bound: 0,
            time: 0.0,
            longest: 0.0,
            time_bound: None,
        }
    }
}

impl Totals {
    pub fn of(election: &Election, Scale { links, initiators, .. }: Scale, time_bound: Option<u64>) -> Totals {
        let (messages, bound, time) = (election.messages, election.bound, election.time.unwrap_or(0.0));
        let is_late = time_bound.is_some_and(|bound| time > bound as f64);
        let over_bound = (is_late || bound.is_some_and(|bound| messages > bound)).into();
        Totals {
            links,
            initiators,
            largest_message: election.largest_message_bytes,
            fewest: messages,
            most: messages,
            messages,
            bound,
            over_bound,
            time,
            longest: time,
            time_bound,
        }
    }
}

impl Sum for Totals {
    fn add(&mut self, other: Totals) {
        self.links = self.links.max(other.links);
        self.initiators = self.initiators.max(other.initiators);
        self.largest_message = self.largest_message.max(other.largest_message);
        self.fewest = self.fewest.min(other.fewest);
        self.most = self.most.max(other.most);
        self.messages += other.messages;
        self.bound = self.bound.max(other.bound);
        self.over_bound += other.over_bound;
        self.time += other.time;
        self.longest = self.longest.max(other.longest);
        self.time_bound = self.time_bound.max(other.time_bound);
    }
}
