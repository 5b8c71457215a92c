//! Faults drawn from a seed. They depend on the network's size alone, so that algorithms can meet the same ones.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use super::{Agenda, Blow};
use crate::election::network::Network;

/// Keeps the faults from following the delays and the ids, which come from the same seed.
const FAULTS_STREAM: u64 = 0xE703_7ED1_A0B4_28DB;

/// Faults begin before this tick, and last at most half as long.
const ONSETS: u64 = 4000;

pub(super) fn draw(agenda: &mut Agenda, network: &Network, seed: u64) {
    let (nodes, rng) = (network.nodes(), &mut Rng::with_seed(seed ^ FAULTS_STREAM));
    let mut spare = (nodes - 1) / 2;
    for crash in 0..rng.usize(1..=4) {
        let (span, position) = (span(rng), rng.usize(..nodes));
        let (down, up) = match crash {
            0 => (Blow::CrashLeader, Blow::RestartLeader),
            _ => (Blow::Crash(position), Blow::Restart(position)),
        };
        agenda.blows.push((span.start, down));
        if spare > 0 && rng.u8(..3) == 0 {
            spare -= 1;
        } else {
            agenda.blows.push((span.end, up));
        }
    }
    for _ in 0..if nodes > 1 { rng.usize(..=2) } else { 0 } {
        let side = BTreeSet::from_iter(rng.fork().choose_multiple(0..nodes, rng.usize(1..=nodes / 2)));
        agenda.partition(side, span(rng), network);
    }
    if rng.bool() {
        let (span, chance) = (span(rng), f64::from(rng.u8(1..=10)) / 20.0);
        agenda.blows.extend([(span.start, Blow::Spell(chance, span.end)), (span.end, Blow::SpellEnds)]);
    }
}

/// Short spans are as likely as long ones by order of magnitude: a restart within one election finds other bugs than an
/// absence of many.
fn span(rng: &mut Rng) -> Range<u64> {
    let (from, longest) = (rng.u64(..ONSETS), (ONSETS / 2) >> (2 * rng.u32(..4)));
    from..from + rng.u64(1..=longest)
}
