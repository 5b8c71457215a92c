//! How long each message takes in the simulator.

use fastrand::Rng;

use super::options::{Delays, Plan};
use super::wheel::LONGEST_DELAY;

/// Picks each message's delay.
pub(super) struct Links {
    delays: Delays,
    rng: Rng,
    /// For each port, the low bits of the tick at which its latest message arrives. Empty unless order needs keeping.
    pub latest: Vec<u16>,
}

impl Links {
    pub fn new(plan: &Plan<'_>) -> Links {
        let ordered_ports = if plan.fifo && plan.delays == Delays::Random { 2 * plan.network.links() } else { 0 };
        Links { delays: plan.delays, rng: Rng::with_seed(!plan.seed), latest: vec![0; ordered_ports] }
    }

    #[inline(always)]
    pub fn delay(&mut self, slot: usize, now: u64) -> u64 {
        if self.delays == Delays::Unit {
            return LONGEST_DELAY;
        }
        let drawn = self.rng.u64(..) % LONGEST_DELAY + 1;
        let Some(latest) = self.latest.get_mut(slot) else { return drawn };
        // A message waits for the one before it. A tick long past can look like one to come, as only its low bits
        // are kept; that lengthens a delay within its range, and harms nothing.
        let ahead = u64::from(latest.wrapping_sub(now as u16));
        let delay = drawn.max(if ahead <= LONGEST_DELAY { ahead } else { 0 });
        *latest = (now + delay) as u16;
        delay
    }
}
