//! What one thread remembers of the shared parts, so that it asks each thing only once.

use std::ops::Range;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::parts::{Facts, Parts, Prompt};
use crate::check::limit::Limit;

/// A range of places that can be copied.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Places(u32, u32);

impl Places {
    const UNKNOWN: Places = Places(u32::MAX, 0);

    fn added<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Places {
        let first = list.len() as u32;
        list.extend(items);
        Places(first, list.len() as u32)
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// A [`Way`](super::parts::Way), as it is needed at every move.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub actor: Option<u32>,
    /// Among the memo's sends.
    pub sends: Places,
    pub own: u32,
    /// Whether the record of leaders may change.
    pub is_notable: bool,
}

pub(super) struct Memo<'a, 'p> {
    pub parts: &'p Mutex<Parts<'a>>,
    facts: Vec<Facts>,
    /// By actor: places among the ticks that timers have left.
    timers_of: Vec<Places>,
    ticks: Vec<u64>,
    /// By actor and prompt: places among the outcomes.
    ways: HashMap<u64, Places>,
    pub outcomes: Vec<Outcome>,
    pub sends: Vec<(u32, u32)>,
    /// By inbox: places among the arrivals.
    arrivals_of: Vec<Places>,
    pub arrivals: Vec<(u32, u32)>,
    aged: HashMap<u64, u32>,
    with: HashMap<u64, u32>,
    noted: HashMap<(u64, u64), Option<u32>>,
}

#[inline]
pub(super) fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl<'a, 'p> Memo<'a, 'p> {
    pub fn new(parts: &'p Mutex<Parts<'a>>) -> Self {
        Memo {
            parts,
            facts: Vec::new(),
            timers_of: Vec::new(),
            ticks: Vec::new(),
            ways: HashMap::new(),
            outcomes: Vec::new(),
            sends: Vec::new(),
            arrivals_of: Vec::new(),
            arrivals: Vec::new(),
            aged: HashMap::new(),
            with: HashMap::new(),
            noted: HashMap::new(),
        }
    }

    #[inline]
    pub fn facts(&mut self, actor: u32) -> Facts {
        if actor as usize >= self.facts.len() {
            self.fetch_facts();
        }
        self.facts[actor as usize]
    }

    /// Of an actor whose facts have been asked for.
    #[inline]
    pub fn ticks_left(&self, actor: u32, timer: u32) -> u64 {
        self.ticks[self.timers_of[actor as usize].range()][timer as usize]
    }

    #[inline]
    pub fn ways(&mut self, actor: u32, prompt: Prompt) -> Result<Places, Limit> {
        // The limit of memory keeps letters and timers far below 2^30.
        let code = match prompt {
            Prompt::Letter(letter) => letter,
            Prompt::Timer(place) => 1 << 31 | place,
            Prompt::Start => u32::MAX,
            Prompt::Crash => u32::MAX - 1,
            Prompt::Restart => u32::MAX - 2,
        };
        match self.ways.get(&pair(actor, code)) {
            Some(&known) => Ok(known),
            None => self.fetch_ways(actor, prompt, pair(actor, code)),
        }
    }

    #[inline]
    pub fn arrivals(&mut self, inbox: u32) -> Places {
        match self.arrivals_of.get(inbox as usize) {
            Some(&known) if known != Places::UNKNOWN => known,
            _ => self.fetch_arrivals(inbox),
        }
    }

    /// No timer is longer than 32 bits hold.
    #[inline]
    pub fn aged(&mut self, actor: u32, ticks: u64) -> u32 {
        *self.aged.entry(pair(actor, ticks as u32)).or_insert_with(|| self.parts.lock().aged(actor, ticks))
    }

    #[inline]
    pub fn with(&mut self, inbox: u32, letter: u32) -> u32 {
        *self.with.entry(pair(inbox, letter)).or_insert_with(|| self.parts.lock().with(inbox, letter))
    }

    pub fn noted(&mut self, record: u32, actor: u32, floor: u64) -> Option<u32> {
        *self.noted.entry((pair(record, actor), floor)).or_insert_with(|| self.parts.lock().noted(record, actor, floor))
    }

    pub fn memory(&self) -> usize {
        let lists = size_of_val(&*self.facts) + size_of_val(&*self.outcomes) + size_of_val(&*self.sends);
        let maps = self.ways.allocation_size() + self.aged.allocation_size() + self.with.allocation_size();
        let timers = size_of_val(&*self.timers_of) + size_of_val(&*self.ticks);
        lists
            + timers
            + size_of_val(&*self.arrivals_of)
            + size_of_val(&*self.arrivals)
            + maps
            + self.noted.allocation_size()
    }

    #[cold]
    fn fetch_facts(&mut self) {
        let parts = self.parts.lock();
        for actor in &parts.actors.values[self.facts.len()..] {
            self.timers_of.push(Places::added(&mut self.ticks, actor.timers.iter().map(|&(_, left)| left)));
        }
        self.facts.extend_from_slice(&parts.facts[self.facts.len()..]);
    }

    #[cold]
    fn fetch_ways(&mut self, actor: u32, prompt: Prompt, key: u64) -> Result<Places, Limit> {
        let ways = self.parts.lock().ways(actor, prompt)?;
        let standing = |facts: Facts| (facts.life, facts.leads, facts.term);
        let (before, mut sends, mut outcomes) = (standing(self.facts(actor)), Places(0, 0), Vec::new());
        for way in ways {
            if self.sends[sends.range()] != way.sends {
                sends = Places::added(&mut self.sends, way.sends);
            }
            let is_notable = way.actor.is_some_and(|after| standing(self.facts(after)) != before);
            outcomes.push(Outcome { actor: way.actor, sends, own: way.own, is_notable });
        }
        let places = Places::added(&mut self.outcomes, outcomes);
        self.ways.insert(key, places);
        Ok(places)
    }

    #[cold]
    fn fetch_arrivals(&mut self, inbox: u32) -> Places {
        let places = Places::added(&mut self.arrivals, self.parts.lock().arrivals(inbox));
        self.arrivals_of.resize(self.arrivals_of.len().max(inbox as usize + 1), Places::UNKNOWN);
        self.arrivals_of[inbox as usize] = places;
        places
    }
}
