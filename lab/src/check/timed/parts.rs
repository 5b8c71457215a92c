//! The parts of a network's state, by number: processors with their timers, inboxes, and who has led.
//!
//! All threads share these under one lock, which also keeps each processor to one thread at a time, as plugins are
//! promised. They seldom take it, as each remembers what it has asked in its [`Memo`](super::memo::Memo).

use std::hash::Hash;

use hashbrown::HashMap;
use itertools::Itertools;
use rootmesh_core::election::{Fault, Safety, is_announcement};

use super::steps::{Cause, Steps};
use crate::check::audit::Remembered;
use crate::check::cases::Case;
use crate::check::interner::Interner;
use crate::check::limit::Limit;

/// The number of the empty inbox, and that of the record in which nobody has led.
pub(super) const EMPTY: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Life {
    MustStart,
    Up,
    Down,
}

/// A processor as its host sees it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Actor {
    pub local: u32,
    pub life: Life,
    /// By name, with the ticks that each has left.
    pub timers: Vec<(&'static str, u64)>,
}

/// What the search asks of an actor at every move.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub life: Life,
    pub leads: bool,
    pub timers: u32,
    /// The ticks that its next timer has left, or the largest number.
    pub soonest: u64,
    pub term: u64,
}

/// What can happen to an actor. Timers go by their places among its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Prompt {
    Start,
    Letter(u32),
    Timer(u32),
    Crash,
    Restart,
}

/// One way that a prompt can go.
pub(super) struct Way {
    /// The actor afterwards, unless it broke the rules.
    pub actor: Option<u32>,
    /// Each letter, after the position that it goes to.
    pub sends: Vec<(u32, u32)>,
    /// How many of those are the algorithm's own messages.
    pub own: u32,
    /// Its place among the steps that were taken, unless it is a crash.
    pub taken: Option<usize>,
}

/// Numbers distinct values from 0.
pub(super) struct Numbered<T> {
    pub values: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Numbered { values: Vec::new(), numbers: HashMap::new() }
    }

    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }

    /// Each value is kept twice, and taken to own `heap` bytes.
    fn memory(&self, heap: usize) -> usize {
        self.values.len() * (size_of::<T>() + 2 * heap) + self.numbers.allocation_size()
    }
}

pub(super) struct Parts<'a> {
    case: &'a Case<'a>,
    pub steps: Steps<'a>,
    pub actors: Numbered<Actor>,
    /// By actor.
    pub facts: Vec<Facts>,
    /// Letters by rank.
    inboxes: Interner<u32>,
    records: Numbered<Safety>,
}

impl<'a> Parts<'a> {
    /// Each processor's first actor has its position as its number.
    pub fn new(case: &'a Case<'a>) -> Result<Self, Fault> {
        let (actors, inboxes, records) = (Numbered::new(), Interner::new(), Numbered::new());
        let mut parts = Parts { case, steps: Steps::new(case)?, actors, facts: Vec::new(), inboxes, records };
        assert_eq!([parts.inboxes.number(&[]), parts.records.number(Safety::default())], [EMPTY; 2]);
        for (local, &starts) in (0..).zip(&case.initiators) {
            parts.number(Actor { local, life: if starts { Life::MustStart } else { Life::Up }, timers: Vec::new() });
        }
        Ok(parts)
    }

    pub fn ways(&mut self, actor: u32, prompt: Prompt) -> Result<Vec<Way>, Limit> {
        let Actor { local, mut timers, .. } = self.actors.values[actor as usize].clone();
        let cause = match prompt {
            Prompt::Start => Cause::Start,
            Prompt::Letter(letter) => Cause::Letter(letter),
            Prompt::Timer(place) => Cause::Timer(timers.remove(place as usize).0),
            Prompt::Restart => Cause::Recover,
            Prompt::Crash => {
                let down =
                    self.steps.crashed(local).ok().map(|local| Actor { local, life: Life::Down, timers: vec![] });
                return Ok(vec![Way { actor: down.map(|down| self.number(down)), sends: vec![], own: 0, taken: None }]);
            }
        };
        let node = self.steps.node(local);
        Ok(self.steps.ways(local, cause)?.map(|taken| self.way(node, timers.clone(), taken)).collect())
    }

    /// `actor` once `ticks` have passed, which none of its timers has less of.
    pub fn aged(&mut self, actor: u32, ticks: u64) -> u32 {
        let mut actor = self.actors.values[actor as usize].clone();
        actor.timers.iter_mut().for_each(|(_, left)| *left -= ticks);
        self.number(actor)
    }

    /// `inbox` with one more letter.
    pub fn with(&mut self, inbox: u32, letter: u32) -> u32 {
        let mut letters = self.inboxes.get(inbox).to_vec();
        letters.insert(letters.partition_point(|&earlier| self.rank(earlier) <= self.rank(letter)), letter);
        self.inboxes.number(&letters)
    }

    /// Each distinct letter that can arrive next from `inbox`, with the inbox that it leaves.
    pub fn arrivals(&mut self, inbox: u32) -> Vec<(u32, u32)> {
        let letters = self.inboxes.get(inbox).to_vec();
        let places =
            Vec::from_iter((0..letters.len()).dedup_by(|&a, &b| self.rank(letters[a]) == self.rank(letters[b])));
        let without = |place: usize| [&letters[..place], &letters[place + 1..]].concat();
        places.into_iter().map(|place| (letters[place], self.inboxes.number(&without(place)))).collect()
    }

    /// The record of leaders once it has noted `actor` and forgotten the terms before `floor`, unless that is unsafe.
    pub fn noted(&mut self, record: u32, actor: u32, floor: u64) -> Option<u32> {
        let (mut safety, actor) = (self.records.values[record as usize].clone(), &self.actors.values[actor as usize]);
        let ending = (actor.life != Life::Down).then(|| &self.steps.endings[actor.local as usize]);
        safety.note(self.case.profile, self.case.network, self.steps.node(actor.local), ending).ok()?;
        safety.forget_before(floor);
        Some(self.records.number(safety))
    }

    pub fn memory(&self) -> usize {
        let actors = self.actors.memory(64) + size_of_val(&*self.facts);
        self.steps.memory() + actors + self.inboxes.memory() + self.records.memory(256)
    }

    /// Letters of equal rank arrive in the order of sending.
    fn rank(&self, letter: u32) -> u32 {
        if self.case.fifo { self.steps.letter(letter).0.0 } else { letter }
    }

    fn way(&mut self, node: usize, mut timers: Vec<(&'static str, u64)>, taken: usize) -> Way {
        let (local, effects) = (self.steps.taken[taken].to, self.steps.taken[taken].effects.clone());
        timers.retain(|(name, _)| effects.timers.iter().all(|change| change.name != *name));
        timers.extend(effects.timers.iter().filter_map(|change| Some((change.name, change.ticks?))));
        timers.sort_unstable();
        let sends = Vec::from_iter(effects.sent.iter().map(|sent| {
            let (to, port) = self.case.network.far_end(node, sent.port);
            (to as u32, self.steps.number_letter(port, &sent.bytes))
        }));
        let own = effects.sent.iter().filter(|sent| !is_announcement(sent.kind)).count() as u32;
        Way {
            actor: local.map(|local| self.number(Actor { local, life: Life::Up, timers })),
            sends,
            own,
            taken: Some(taken),
        }
    }

    fn number(&mut self, actor: Actor) -> u32 {
        let ending = &self.steps.endings[actor.local as usize];
        let facts = Facts {
            life: actor.life,
            leads: ending.leader == Some(self.case.network.ids()[self.steps.node(actor.local)]),
            timers: actor.timers.len() as u32,
            soonest: actor.timers.iter().map(|&(_, left)| left).min().unwrap_or(u64::MAX),
            term: ending.term,
        };
        let number = self.actors.number(actor);
        self.facts.resize(self.actors.values.len(), facts);
        number
    }
}
