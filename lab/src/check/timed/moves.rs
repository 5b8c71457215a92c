//! The state of a whole network, and the moves that change it.
//!
//! A state is a row of words. The first has the budgets that are left and the record of leaders, and each processor's
//! has its actor and its inbox. If the algorithm declares a bound, a last one counts its messages until the first fault.

use parking_lot::Mutex;

use super::event::{Event, Kind, flaw};
use super::memo::{Memo, Outcome, pair};
use super::parts::{EMPTY, Life, Parts, Prompt};
use crate::check::budget::Budgets;
use crate::check::cases::Case;
use crate::check::limit::Limit;

/// What each fault takes from the first word. Every budget has a byte.
const FREE: u64 = 0;
const CRASH: u64 = 1 << 32;
const RESTART: u64 = 1 << 40;
const LOSS: u64 = 1 << 48;
const TIMEOUT: u64 = 1 << 56;

#[inline]
fn affords(state: &[u64], fault: u64) -> bool {
    state[0] & (fault * 0xff) != 0
}

#[inline]
fn actor(state: &[u64], node: usize) -> u32 {
    (state[1 + node] >> 32) as u32
}

#[inline]
fn inbox(state: &[u64], node: usize) -> u32 {
    state[1 + node] as u32
}

/// Takes away the budgets that are left.
pub(super) fn end_faults(state: &mut [u64]) {
    state[0] &= u64::from(u32::MAX);
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    node: u32,
    prompt: Prompt,
    /// Which way its coins fall, or `None` if the letter is lost.
    way: Option<u32>,
    pub is_fault: bool,
}

/// The moves that have been worked out, and a row for the state that each leads to.
#[derive(Default)]
pub(super) struct Successors {
    pub moves: Vec<Move>,
    pub rows: Vec<u64>,
    /// A move that breaks the rules, makes a second leader or passes the bound; if possible, one that is no fault.
    /// It has no row.
    pub wrong: Option<Move>,
}

pub(super) struct Mover<'a, 'p> {
    case: &'a Case<'a>,
    pub memo: Memo<'a, 'p>,
    nodes: usize,
    pub width: usize,
    /// The state that the moves in hand begin from: the one being expanded, less a letter or with its timers aged.
    pub base: Vec<u64>,
}

impl<'a, 'p> Mover<'a, 'p> {
    pub fn new(case: &'a Case<'a>, parts: &'p Mutex<Parts<'a>>) -> Self {
        let nodes = case.network.nodes();
        let width = 1 + nodes + usize::from(case.bound.is_some());
        Mover { case, memo: Memo::new(parts), nodes, width, base: vec![0; width] }
    }

    pub fn first_state(&self, Budgets { crashes, restarts, losses, timeouts }: Budgets) -> Vec<u64> {
        let budgets = pair(u32::from_le_bytes([crashes, restarts, losses, timeouts]), EMPTY);
        let processors = (0..self.nodes as u32).map(|node| pair(node, EMPTY));
        // The count is one more than the messages, and 0 once it no longer matters.
        [budgets].into_iter().chain(processors).chain(self.case.bound.map(|_| 1)).collect()
    }

    /// Adds all the moves from `state`.
    ///
    /// An initiator starts before it receives anything, and no timer ends until all have. So any run can be reordered
    /// to begin with the starts, or with crashes in their place.
    pub fn expand(&mut self, state: &[u64], out: &mut Successors) -> Result<(), Limit> {
        self.base.copy_from_slice(state);
        let (mut soonest, mut is_quiet) = (u64::MAX, true);
        for node in 0..self.nodes {
            let facts = self.memo.facts(actor(state, node));
            if facts.life == Life::MustStart {
                self.prompt(node, Prompt::Start, FREE, out)?;
                return if affords(state, CRASH) { self.prompt(node, Prompt::Crash, CRASH, out) } else { Ok(()) };
            }
            if facts.term > self.case.max_term {
                return Err(Limit::Term(self.case.max_term));
            }
            (soonest, is_quiet) = (soonest.min(facts.soonest), is_quiet && inbox(state, node) == EMPTY);
        }
        let due = (is_quiet && soonest != u64::MAX).then_some(soonest);
        for node in 0..self.nodes {
            let facts = self.memo.facts(actor(state, node));
            for arrival in self.memo.arrivals(inbox(state, node)).range() {
                self.arrive(node, facts.life, self.memo.arrivals[arrival], out)?;
            }
            self.base[1 + node] = state[1 + node];
            let (fault, prompt) =
                if facts.life == Life::Down { (RESTART, Prompt::Restart) } else { (CRASH, Prompt::Crash) };
            if affords(state, fault) {
                self.prompt(node, prompt, fault, out)?;
            }
            for timer in (0..facts.timers).filter(|_| affords(state, TIMEOUT)) {
                if due != Some(self.memo.ticks_left(actor(state, node), timer)) {
                    self.prompt(node, Prompt::Timer(timer), TIMEOUT, out)?;
                }
            }
        }
        due.map_or(Ok(()), |ticks| self.let_pass(ticks, out))
    }

    /// Whether the live processors of `state` stand as a good ending needs.
    pub fn stands_well(&self, state: &[u64]) -> bool {
        let parts = self.memo.parts.lock();
        let actors = (0..self.nodes).map(|node| &parts.actors.values[actor(state, node) as usize]);
        let endings =
            actors.map(|actor| (actor.life != Life::Down).then(|| &parts.steps.endings[actor.local as usize]));
        flaw(self.case, &Vec::from_iter(endings)).is_none()
    }

    /// The state that `event` leads to, if it can happen in `state` and breaks no rule.
    pub fn after(&mut self, state: &[u64], event: &Event) -> Option<Vec<u64>> {
        let Successors { moves, rows, .. } = self.successors(state)?;
        let place = moves.into_iter().position(|made| self.event(state, made).as_ref() == Some(event))?;
        rows.chunks(self.width).nth(place).map(<[u64]>::to_vec)
    }

    /// An event that leads from `state` to `next`, and if possible one that is no fault.
    pub fn between(&mut self, state: &[u64], next: &[u64]) -> Option<Event> {
        let Successors { moves, rows, .. } = self.successors(state)?;
        let fitting = moves.into_iter().zip(rows.chunks(self.width)).filter(|&(_, row)| row == next);
        self.event(state, fitting.map(|(made, _)| made).min_by_key(|made| made.is_fault)?)
    }

    /// A move that was made from `state`.
    pub fn event(&mut self, state: &[u64], Move { node, prompt, way, .. }: Move) -> Option<Event> {
        let (mut parts, actor) = (self.memo.parts.lock(), actor(state, node as usize));
        let taken = match way {
            Some(way) => parts.ways(actor, prompt).ok()?[way as usize].taken,
            None => None,
        };
        let kind = match prompt {
            Prompt::Start => Kind::Start,
            Prompt::Letter(letter) => {
                let (port, message) = parts.steps.letter(letter);
                if way.is_some() { Kind::Receive(port, message.to_vec()) } else { Kind::Lose(port, message.to_vec()) }
            }
            Prompt::Timer(place) => Kind::Timeout(parts.actors.values[actor as usize].timers[place as usize].0),
            Prompt::Crash => Kind::Crash,
            Prompt::Restart => Kind::Restart,
        };
        let coins = taken.map(|taken| parts.steps.taken[taken].effects.coins.clone()).unwrap_or_default();
        Some(Event { node: node as usize, kind, coins })
    }

    fn successors(&mut self, state: &[u64]) -> Option<Successors> {
        let mut successors = Successors::default();
        self.expand(state, &mut successors).ok().map(|()| successors)
    }

    /// A letter reaches `node`, or is lost on the way.
    #[inline]
    fn arrive(
        &mut self,
        node: usize,
        life: Life,
        (letter, rest): (u32, u32),
        out: &mut Successors,
    ) -> Result<(), Limit> {
        self.base[1 + node] = pair(actor(&self.base, node), rest);
        let (prompt, cost) = (Prompt::Letter(letter), if life == Life::Down { FREE } else { LOSS });
        if life != Life::Down {
            self.prompt(node, prompt, FREE, out)?;
        }
        if cost == FREE || affords(&self.base, LOSS) {
            self.begin_row(cost, out);
            out.moves.push(Move { node: node as u32, prompt, way: None, is_fault: cost != FREE });
        }
        Ok(())
    }

    /// Time passes until the next timers are due, and any one of those ends.
    fn let_pass(&mut self, ticks: u64, out: &mut Successors) -> Result<(), Limit> {
        for node in 0..self.nodes {
            self.base[1 + node] = pair(self.memo.aged(actor(&self.base, node), ticks), EMPTY);
        }
        for node in 0..self.nodes {
            let actor = actor(&self.base, node);
            for timer in 0..self.memo.facts(actor).timers {
                if self.memo.ticks_left(actor, timer) == 0 {
                    self.prompt(node, Prompt::Timer(timer), FREE, out)?;
                }
            }
        }
        Ok(())
    }

    /// Adds a copy of the base that has paid `cost`, and returns it.
    #[inline]
    fn begin_row<'o>(&self, cost: u64, out: &'o mut Successors) -> &'o mut [u64] {
        let first = out.rows.len();
        out.rows.extend_from_slice(&self.base);
        let row = &mut out.rows[first..];
        row[0] -= cost;
        if let (Some(count), true) = (row.get_mut(1 + self.nodes), cost != FREE) {
            *count = 0;
        }
        row
    }

    /// Adds a move for each way that `prompt` can go.
    #[inline]
    fn prompt(&mut self, node: usize, prompt: Prompt, cost: u64, out: &mut Successors) -> Result<(), Limit> {
        for (way, outcome) in (0..).zip(self.memo.ways(actor(&self.base, node), prompt)?.range()) {
            let made = Move { node: node as u32, prompt, way: Some(way), is_fault: cost != FREE };
            let row = self.begin_row(cost, out);
            if self.apply(row, node, self.memo.outcomes[outcome]).is_some() {
                out.moves.push(made);
            } else {
                out.rows.truncate(out.rows.len() - self.width);
                out.wrong = out.wrong.filter(|known| !known.is_fault).or(Some(made));
            }
        }
        Ok(())
    }

    /// `None` if the move is wrong.
    #[inline]
    fn apply(&mut self, row: &mut [u64], node: usize, outcome: Outcome) -> Option<()> {
        row[1 + node] = pair(outcome.actor?, inbox(row, node));
        for send in outcome.sends.range() {
            let (to, letter) = self.memo.sends[send];
            row[1 + to as usize] = pair(actor(row, to as usize), self.memo.with(inbox(row, to as usize), letter));
        }
        if outcome.is_notable {
            let floor = self.floor(row);
            row[0] = pair((row[0] >> 32) as u32, self.memo.noted(row[0] as u32, outcome.actor?, floor)?);
        }
        match (self.case.bound, row.get_mut(1 + self.nodes)) {
            (Some(bound), Some(count @ 1..)) => {
                *count += u64::from(outcome.own);
                (*count - 1 <= bound).then_some(())
            }
            _ => Some(()),
        }
    }

    /// The earliest term that anyone can still lead. One that restarts may have forgotten its term.
    fn floor(&mut self, state: &[u64]) -> u64 {
        let may_restart = affords(state, RESTART);
        if may_restart && affords(state, CRASH) {
            return 0;
        }
        let all = (0..self.nodes).map(|node| self.memo.facts(actor(state, node)));
        all.filter(|facts| may_restart || facts.life != Life::Down).map(|facts| facts.term).min().unwrap_or(0)
    }
}
