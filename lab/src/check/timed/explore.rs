//! The breadth-first search, one depth at a time, with each depth shared out among the threads.
//!
//! A depth is always finished, even if it holds a violation. So the verdict, the count of states and the length of a
//! counterexample do not depend on the threads.

use std::ops::Range;
use std::slice::Chunks;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::event::Event;
use super::memo::pair;
use super::moves::{Move, Mover, Successors};
use super::parts::Parts;
use super::traps::{self, each_bottom};
use crate::check::cases::Case;
use crate::check::limit::{Limit, Limits, Meter, Watch};
use crate::check::table::Table;
use crate::crew::together;

/// A thread takes a batch of a depth at a time. Neighbours in a depth share successors, so batches are large.
const BATCHES_PER_THREAD: usize = 32;
/// A thread is started only for each this many states of a depth.
const STATES_PER_THREAD: usize = 256;
/// A thread looks up rows once it has worked out this many words of them, and reports to the others after this many.
const WORDS_PER_LOOKUP: usize = 1 << 10;
const WORDS_PER_REPORT: usize = 1 << 15;

/// How a search ended, if no limit stopped it.
pub(super) enum End {
    Right,
    /// These events break a rule, or fall silent with no good ending.
    Wrong(Vec<Event>),
    /// These lead to a state that is no good ending, and that every run without more faults can come back to.
    Trapped(Vec<Event>),
}

/// What the threads share.
struct Hive {
    limits: Limits,
    states: AtomicU64,
    /// The bytes that the threads hold each for itself.
    memory: AtomicUsize,
    stop: OnceLock<Limit>,
    /// A limit that has left some states unexpanded, but lets the search go on.
    cut: OnceLock<Limit>,
}

/// A state's note in the table has its depth and its parent.
#[repr(align(128))]
struct Explorer<'a, 'p> {
    hive: &'p Hive,
    mover: Mover<'a, 'p>,
    table: Table,
    state: Vec<u64>,
    successors: Successors,
    /// The states that those come from, each with its places among them.
    expanded: Vec<(u32, Range<usize>)>,
    hashes: Vec<u64>,
    /// The states of the next depth that it was first to find.
    found: Vec<u32>,
    /// For each state that it has expanded and that is not silent: that, a count, and where its free moves lead.
    graph: Vec<u32>,
    /// A silent state with no good ending, and a state with a wrong move.
    dead_end: Option<u32>,
    wrong_move: Option<(u32, Move)>,
    /// Since its last report.
    new_states: u64,
    words: usize,
    reported_memory: usize,
}

/// Searches every state that can be reached from `first`.
pub(super) fn explore<'a>(
    case: &'a Case<'a>,
    parts: &Mutex<Parts<'a>>,
    first: &[u64],
    threads: usize,
    meter: &mut Meter,
) -> Result<End, Limit> {
    meter.admit(0)?;
    let (states, memory) = (AtomicU64::new(meter.states), AtomicUsize::new(0));
    let hive = Hive { limits: meter.limits, states, memory, stop: OnceLock::new(), cut: OnceLock::new() };
    let mut table = Table::new(first.len(), threads);
    let mut frontier = vec![table.number(first, 0).0];
    let mut all = Vec::from_iter((0..threads).map(|_| Explorer::new(&hive, Mover::new(case, parts), table.share())));
    let mut wrong = None;
    while !frontier.is_empty() && wrong.is_none() && hive.stop.get().is_none() {
        let busy = &mut all[..(frontier.len() / STATES_PER_THREAD).clamp(1, threads)];
        let batches = frontier.chunks(frontier.len().div_ceil(busy.len() * BATCHES_PER_THREAD));
        let ([own, helpers @ ..], next) = (&mut *busy, AtomicUsize::new(0)) else { unreachable!("there is a thread") };
        if helpers.is_empty() {
            own.work(&batches, &next, meter.watch);
        } else {
            let help = |helper: &mut Explorer| helper.work(&batches, &next, &mut |_, _| Ok(()));
            together(helpers, help, || own.work(&batches, &next, meter.watch));
        }
        frontier.clear();
        busy.iter_mut().for_each(|explorer| frontier.append(&mut explorer.found));
        let dead_end = busy.iter().find_map(|explorer| explorer.dead_end).map(|state| (state, None));
        wrong =
            dead_end.or(busy.iter().find_map(|explorer| explorer.wrong_move).map(|(state, made)| (state, Some(made))));
    }
    all.iter_mut().for_each(|explorer| meter.memory = explorer.report(meter.watch));
    meter.states = hive.states.load(Relaxed).min(meter.limits.states);

    let graphs = Vec::from_iter(all.iter_mut().map(|explorer| std::mem::take(&mut explorer.graph)));
    let own = &mut all[0];
    if let Some((state, last)) = wrong {
        return Ok(End::Wrong(own.path(state, last)));
    }
    case.deadline.check()?;
    match (own.nearest_trap(&graphs, case.profile.reelects), hive.stop.get().or(hive.cut.get())) {
        (Some(state), _) => Ok(End::Trapped(own.path(state, None))),
        (None, Some(&limit)) => Err(limit),
        (None, None) => Ok(End::Right),
    }
}

impl<'a, 'p> Explorer<'a, 'p> {
    fn new(hive: &'p Hive, mover: Mover<'a, 'p>, table: Table) -> Self {
        Explorer {
            hive,
            state: vec![0; mover.width],
            mover,
            table,
            successors: Successors::default(),
            expanded: Vec::new(),
            hashes: Vec::new(),
            found: Vec::new(),
            graph: Vec::new(),
            dead_end: None,
            wrong_move: None,
            new_states: 0,
            words: 0,
            reported_memory: 0,
        }
    }

    fn work(&mut self, batches: &Chunks<u32>, next: &AtomicUsize, watch: Watch) {
        // Small buffers that one thread has made for several would share cache lines.
        (self.state, self.mover.base) = (self.state.clone(), self.mover.base.clone());
        while let Some(batch) = batches.clone().nth(next.fetch_add(1, Relaxed)) {
            for &number in batch {
                match self.expand(number) {
                    Ok(()) => {}
                    Err(limit @ Limit::Term(_)) => _ = self.hive.cut.set(limit),
                    Err(limit) => _ = self.hive.stop.set(limit),
                }
                if self.successors.rows.len() >= WORDS_PER_LOOKUP {
                    self.look_up(watch);
                }
                if self.hive.stop.get().is_some() {
                    return;
                }
            }
        }
        self.look_up(watch);
    }

    /// Works out the moves from a state, and judges them.
    fn expand(&mut self, number: u32) -> Result<(), Limit> {
        self.table.read(number, &mut self.state);
        let first = self.successors.moves.len();
        self.successors.wrong = None;
        self.mover.expand(&self.state, &mut self.successors)?;
        let Successors { moves, wrong, .. } = &self.successors;
        self.expanded.push((number, first..moves.len()));
        self.wrong_move = self.wrong_move.or(wrong.map(|made| (number, made)));
        if moves[first..].iter().chain(wrong).all(|made| made.is_fault) && !self.mover.stands_well(&self.state) {
            self.dead_end.get_or_insert(number);
        }
        Ok(())
    }

    /// Numbers the successors that have been worked out.
    fn look_up(&mut self, watch: Watch) {
        let Explorer { table, successors: Successors { moves, rows, .. }, hashes, graph, .. } = self;
        table.warm(rows, hashes);
        for (number, places) in self.expanded.drain(..) {
            let (note, record) = (pair((table.note(number).load(Relaxed) >> 32) as u32 + 1, number), graph.len());
            graph.extend([number, 0]);
            for place in places {
                let row = &rows[place * self.mover.width..][..self.mover.width];
                let (next, is_new) = table.number_hashed(row, hashes[place], note);
                if is_new {
                    self.found.push(next);
                    self.new_states += 1;
                }
                if !moves[place].is_fault {
                    graph.push(next);
                }
            }
            match graph.len() - record - 2 {
                0 => graph.truncate(record),
                count => graph[record + 1] = count as u32,
            }
        }
        self.words += rows.len();
        moves.clear();
        rows.clear();
        if self.words >= WORDS_PER_REPORT {
            self.report(watch);
        }
    }

    /// Returns the bytes that the whole search holds, or will once it looks for traps.
    #[cold]
    fn report(&mut self, watch: Watch) -> usize {
        let lists = 2 * size_of_val(&*self.found) + size_of_val(&*self.graph) + size_of_val(&*self.successors.rows);
        let growth = (self.mover.memo.memory() + lists).saturating_sub(self.reported_memory);
        let states = self.hive.states.fetch_add(self.new_states, Relaxed) + self.new_states;
        let shared = self.table.memory() + self.mover.memo.parts.lock().memory() + states as usize * traps::STATE_BYTES;
        let memory = self.hive.memory.fetch_add(growth, Relaxed) + growth + shared;
        (self.new_states, self.words, self.reported_memory) = (0, 0, self.reported_memory + growth);
        if let Err(limit) = self.hive.limits.check(states, memory).and_then(|()| watch(states, memory)) {
            _ = self.hive.stop.set(limit);
        }
        memory
    }

    /// Of the states in bottom components that are no good ending, one of the least depth. Only an algorithm that
    /// `reelects` may go on for ever.
    fn nearest_trap(&mut self, graphs: &[Vec<u32>], reelects: bool) -> Option<u32> {
        let mut nearest: Option<(u64, u32)> = None;
        each_bottom(graphs, self.table.end(), |component| {
            for &number in component {
                let depth = self.table.note(number).load(Relaxed) >> 32;
                self.table.read(number, &mut self.state);
                if nearest.is_none_or(|(least, _)| depth < least) && !(reelects && self.mover.stands_well(&self.state))
                {
                    nearest = Some((depth, number));
                }
            }
        });
        nearest.map(|(_, number)| number)
    }

    /// The events from the first state to `number`, and then `last`.
    fn path(&mut self, mut number: u32, last: Option<Move>) -> Vec<Event> {
        self.table.read(number, &mut self.state);
        let mut events = Vec::from_iter(last.and_then(|made| self.mover.event(&self.state, made)));
        while let note @ 1.. = self.table.note(number).load(Relaxed) {
            let next = self.state.clone();
            number = note as u32;
            self.table.read(number, &mut self.state);
            events.extend(self.mover.between(&self.state, &next));
        }
        events.reverse();
        events
    }
}
