//! Writes a run's history as it goes, and watches its safety.

use std::collections::BTreeMap;

use crate::election::error::ElectionError;
use crate::election::history::{History, Reign, Vacancy};
use crate::election::options::Plan;
use crate::election::safety::Safety;

pub(super) struct Chronicle {
    pub history: History,
    /// The first breach of safety.
    pub breach: Option<ElectionError>,
    /// For each position that leads now, its place in the history's terms.
    reigning: BTreeMap<usize, usize>,
    safety: Safety,
}

impl Chronicle {
    pub fn new() -> Chronicle {
        let history = History { vacancies: vec![Vacancy { from: 0, to: None }], ..History::default() };
        Chronicle { history, breach: None, reigning: BTreeMap::new(), safety: Safety::default() }
    }

    /// Takes in that the processor at `position` has begun to lead a term, or with `None` has ceased to lead.
    pub fn note(&mut self, plan: &Plan<'_>, now: u64, position: usize, leads: Option<u64>) {
        let History { terms, vacancies, .. } = &mut self.history;
        let was_vacant = self.reigning.is_empty();
        if let Some(reign) = self.reigning.remove(&position) {
            terms[reign].until = Some(now);
        }
        if let Some(term) = leads {
            let term = if plan.profile.terms { term } else { terms.len() as u64 + 1 };
            self.reigning.insert(position, terms.len());
            terms.push(Reign { term, leader: plan.network.ids()[position], at: now, until: None });
        }
        match (was_vacant, self.reigning.is_empty(), vacancies.last_mut()) {
            (true, false, Some(vacancy)) => vacancy.to = Some(now),
            (false, true, _) => vacancies.push(Vacancy { from: now, to: None }),
            _ => {}
        }
        if self.breach.is_none() {
            self.breach = self.safety.note_lead(&plan.profile, plan.network, position, leads).err();
        }
    }

    /// The position that leads; of several, that of the latest term.
    pub fn leader(&self) -> Option<usize> {
        self.reigning.iter().max_by_key(|&(_, &reign)| self.history.terms[reign].term).map(|(&position, _)| position)
    }

    pub fn close(&mut self, now: u64) {
        let vacancies = self.history.vacancies.iter();
        self.history.leaderless = vacancies.map(|vacancy| vacancy.to.unwrap_or(now) - vacancy.from).sum();
        self.history.ended_at = now;
    }
}
