//! The faults of a run as it goes, and the messages that they cost.

use fastrand::Rng;

use crate::election::faults::Blow;
use crate::election::options::Plan;
use crate::election::trace::LossCause;

/// Keeps the losses from following the delays, which come from the same seed.
const LOSSES_STREAM: u64 = 0x8EBC_6AF0_9C88_C6E3;

/// The faults that are in force, and those to come.
pub(super) struct Weather<'a> {
    pub to_come: &'a [(u64, Blow)],
    /// One side of each partition.
    pub cuts: Vec<&'a [usize]>,
    pub loss: f64,
    pub spell: f64,
    rng: Rng,
    /// The crashes of a leader that wait for one.
    pub ambushes: usize,
    /// The positions that crashed as leaders.
    pub fallen: Vec<usize>,
    /// The positions that have restarted, for the runner to take and wake.
    pub restarted: Vec<usize>,
}

impl<'a> Weather<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Weather {
            to_come: &plan.agenda.blows,
            cuts: Vec::new(),
            loss: plan.agenda.loss,
            spell: 0.0,
            rng: Rng::with_seed(plan.seed ^ LOSSES_STREAM),
            ambushes: 0,
            fallen: Vec::new(),
            restarted: Vec::new(),
        }
    }

    /// The tick of the next fault.
    pub fn next(&self) -> Option<u64> {
        self.to_come.first().map(|&(at, _)| at)
    }

    /// Why a message that arrives now is lost, if it is.
    pub fn loses(&mut self, from: usize, to: usize, is_down: bool) -> Option<LossCause> {
        let chance = self.loss.max(self.spell);
        if self.cuts.iter().any(|side| side.binary_search(&from).is_ok() != side.binary_search(&to).is_ok()) {
            Some(LossCause::Partition)
        } else if is_down {
            Some(LossCause::Down)
        } else {
            (chance > 0.0 && self.rng.f64() < chance).then_some(LossCause::Chance)
        }
    }
}
