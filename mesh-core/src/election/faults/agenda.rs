//! Faults that have been found fit for a network, in the order in which they strike.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Faults, NEVER, Who, bad, partition_text, random};
use crate::election::error::ElectionError;
use crate::election::network::Network;
use crate::election::stimulus::MAX_TICKS;

/// One fault. To crash a processor that is down, or restart one that is up, does nothing: who leads is not known ahead.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::election) enum Blow {
    Crash(usize),
    CrashLeader,
    Restart(usize),
    /// Undoes the latest `CrashLeader` that is not undone, even if that still waits for a leader.
    RestartLeader,
    /// The positions on one side, in rising order, and the partition as its user would write it.
    Cut(Vec<usize>, String),
    Heal(Vec<usize>),
    /// Messages are lost with this chance until that tick.
    Spell(f64, u64),
    SpellEnds,
}

#[derive(Clone, Debug, Default)]
pub(in crate::election) struct Agenda {
    /// By rising tick.
    pub blows: Vec<(u64, Blow)>,
    /// The chance of losing a message, throughout.
    pub loss: f64,
}

impl Agenda {
    pub fn new(faults: &Faults, network: &Network, seed: u64, until: Option<u64>) -> Result<Agenda, ElectionError> {
        if !(0.0..=1.0).contains(&faults.loss) {
            return Err(bad(format!("the loss {} is no chance; give one from 0 to 1", faults.loss)));
        }
        if let Some(until) = until.filter(|&until| until > MAX_TICKS) {
            return Err(bad(format!("a run until tick {until} is past the limit of {MAX_TICKS}; end it sooner")));
        }
        let timely = |at: u64, fault: &str| match until {
            _ if at > MAX_TICKS => {
                Err(bad(format!("{fault} is past the limit of {MAX_TICKS} ticks; bring it forward")))
            }
            Some(until) if at > until => Err(bad(format!("{fault} comes after the end at {until}; run for longer"))),
            _ => Ok(()),
        };
        let mut agenda = Agenda { blows: Vec::new(), loss: faults.loss };
        let mut lives = Vec::from_iter(faults.crashes.iter().map(|(who, at)| (*at, false, who)));
        lives.extend(faults.restarts.iter().map(|(who, at)| (*at, true, who)));
        lives.sort_by_key(|&(at, restarts, _)| (at, restarts));
        let (mut down, mut leaders_down) = (BTreeSet::new(), 0);
        for (at, restarts, who) in lives {
            let fault = format!("{} {who}@{at}", if restarts { "restart" } else { "crash" });
            timely(at, &fault)?;
            let position = if let Who::Node(word) = who { Some(position_of(word, network, &fault)?) } else { None };
            let blow = match (restarts, position) {
                (false, Some(position)) if down.insert(position) => Blow::Crash(position),
                (false, Some(_)) => return Err(bad(format!("{fault} hits a node that is down; restart it first"))),
                (false, None) => {
                    leaders_down += 1;
                    Blow::CrashLeader
                }
                // It may have crashed as the leader.
                (true, Some(position)) if down.remove(&position) || leaders_down > 0 => Blow::Restart(position),
                (true, None) if leaders_down > 0 => {
                    leaders_down -= 1;
                    Blow::RestartLeader
                }
                (true, _) => return Err(bad(format!("{fault} has no crash before it; crash {who} first"))),
            };
            agenda.blows.push((at, blow));
        }
        for (nodes, span) in &faults.partitions {
            let fault = partition_text(nodes, span);
            timely(span.start, &fault)?;
            let side = nodes.iter().map(|word| position_of(word, network, &fault));
            let side = side.collect::<Result<BTreeSet<_>, _>>()?;
            if span.is_empty() {
                return Err(bad(format!("{fault} does not end after it begins; give it a later end")));
            } else if span.end > MAX_TICKS && span.end != NEVER {
                return Err(bad(format!("{fault} is past the limit of {MAX_TICKS} ticks; end it sooner, or never")));
            } else if side.is_empty() || side.len() == network.nodes() {
                return Err(bad(format!("{fault} cuts nothing off; name the nodes of one side only")));
            }
            agenda.partition(side, span.clone(), network);
        }
        if faults.random {
            random::draw(&mut agenda, network, seed);
        }
        agenda.blows.sort_by_key(|&(at, _)| at);
        Ok(agenda)
    }

    pub(super) fn partition(&mut self, side: BTreeSet<usize>, span: Range<u64>, network: &Network) {
        let side = Vec::from_iter(side);
        let text = partition_text(&Vec::from_iter(side.iter().map(|&position| network.name(position))), &span);
        self.blows.push((span.start, Blow::Cut(side.clone(), text)));
        if span.end != NEVER {
            self.blows.push((span.end, Blow::Heal(side)));
        }
    }
}

/// A word that is one node's id and another's name means the id.
fn position_of(word: &str, network: &Network, fault: &str) -> Result<usize, ElectionError> {
    let by_id = word.parse::<u64>().ok().and_then(|id| network.ids().iter().position(|&known| known == id));
    by_id.or_else(|| (0..network.nodes()).find(|&position| network.name(position) == word)).ok_or_else(|| {
        bad(format!("{fault} names the node {word:?}, which is not in the network; give a node's id or name"))
    })
}
