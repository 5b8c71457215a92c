//! Judges a run in which processors crash or decide again: safety at every moment, and a good ending.

use std::collections::BTreeMap;

use super::error::ElectionError;
use super::judge::Ending;
use super::network::Network;
use super::profile::Profile;

/// Watches a run for two leaders in one term, or without terms for two at once. Equal values judge alike from then on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Safety {
    /// The position that has led each term. Without terms, the one that leads now, under 0.
    leaders: BTreeMap<u64, usize>,
}

impl Safety {
    /// Takes in how the processor at `position` stands after a step, or with `None` that it has crashed.
    pub fn note(
        &mut self,
        profile: &Profile,
        network: &Network,
        position: usize,
        ending: Option<&Ending>,
    ) -> Result<(), ElectionError> {
        let leading = ending.filter(|ending| ending.leader == Some(network.ids()[position]));
        self.note_lead(profile, network, position, leading.map(|ending| ending.term))
    }

    /// Forgets who led the terms before `term`.
    pub fn forget_before(&mut self, term: u64) {
        self.leaders = self.leaders.split_off(&term);
    }

    /// `leads` is the term that the processor at `position` leads, if any.
    pub(super) fn note_lead(
        &mut self,
        profile: &Profile,
        network: &Network,
        position: usize,
        leads: Option<u64>,
    ) -> Result<(), ElectionError> {
        let Some(term) = leads else {
            if !profile.terms {
                self.leaders.retain(|_, &mut leader| leader != position);
            }
            return Ok(());
        };
        let other = *self.leaders.entry(term).or_insert(position);
        if other == position {
            return Ok(());
        }
        let (first, second) = (network.name(other.min(position)), network.name(other.max(position)));
        Err(match profile.terms {
            true => ElectionError::TwoLeadersInTerm { term, first, second },
            false => ElectionError::TwoLeaders { first, second },
        })
    }
}

impl Profile {
    /// The position of the leader if this is a good ending: all live processors name the same live one, in its term,
    /// and among the live it is the declared winner. `endings` has `None` for each processor that is down.
    ///
    /// Unless the algorithm [reelects](Profile::reelects()), the host must also see that the run has fallen silent.
    #[doc(hidden)]
    pub fn judge_live(
        &self,
        network: &Network,
        initiators: &[bool],
        endings: &[Option<&Ending>],
    ) -> Result<usize, ElectionError> {
        if !self.reelects && endings.iter().all(Option::is_some) {
            let endings = Vec::from_iter(endings.iter().flatten().map(|&ending| ending.clone()));
            return self.judge(network, initiators, None, &endings).map(|(position, _)| position);
        }
        let ids = network.ids();
        let live = || endings.iter().enumerate().filter_map(|(position, &ending)| Some((position, ending?)));
        if let Some((position, ending)) = live().find(|(_, ending)| ending.put_aside > 0 && !self.reelects) {
            return Err(ElectionError::PutAside { node: network.name(position), messages: ending.put_aside });
        }
        let mut leaders = live().filter(|&(position, ending)| ending.leader == Some(ids[position]));
        let (position, &Ending { term, .. }) = leaders.next().ok_or(ElectionError::NoLiveLeader)?;
        if let Some((second, _)) = leaders.next() {
            return Err(ElectionError::TwoLeaders { first: network.name(position), second: network.name(second) });
        }
        let leader = ids[position];
        let agrees =
            |ending: &Ending| ending.term == term && (ending.leader == Some(leader) || ending.lost && self.may_lose);
        if let Some((other, ending)) = live().find(|(_, ending)| !agrees(ending)) {
            let node = network.name(other);
            return Err(match ending.leader {
                Some(named) if named != leader => ElectionError::Disagreement { node, named, leader },
                _ => ElectionError::Unaware { node },
            });
        }
        match self.winner.of(live().map(|(position, _)| (ids[position], initiators[position]))) {
            Some(declared) if declared != leader => Err(ElectionError::WrongWinner { leader, declared }),
            _ => Ok(position),
        }
    }
}
