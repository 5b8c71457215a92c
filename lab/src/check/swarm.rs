//! The depth-first search of one case, on several threads.
//!
//! Each thread searches from the first state, with a path of its own. They share the states, and what is known of each:
//! that it is open, or finished with its span. A thread skips a finished state. It enters one that another has open,
//! and tries its deliveries in a random order, so the threads soon part and little is done twice.
//!
//! A state is finished only after all its successors, by whichever thread. So when the first state is finished, every
//! state has been judged and counted once, and the spans are those that one thread would find. No state on a cycle is
//! ever finished, so a thread that enters one comes round to its own path.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use fastrand::Rng;
use hashbrown::HashSet;
use parking_lot::Mutex;

use super::limit::{Limit, Limits, Meter, Watch};
use super::model::{Delivery, Model};
use super::path::{Found, Frame, OPEN, Span};
use super::reduction::Chooser;
use crate::crew::together;

/// A thread reports to the others after entering this many states.
const STATES_PER_REPORT: u64 = 256;

/// The notes of states that are not finished. That of a finished one is its span, inverted. It stands alone, so it
/// needs no ordering.
const UNSEEN: u64 = 0;
const OPENED: u64 = 1;

/// How the search ended, for the first thread to end it.
#[derive(Clone, Copy)]
enum End {
    Right(Span),
    Wrong,
    Limit(Limit),
}

struct Hive {
    limits: Limits,
    states: AtomicU64,
    /// The bytes that the threads hold each for itself.
    memory: AtomicUsize,
    end: OnceLock<End>,
}

struct Searcher<'a, 'b> {
    hive: &'b Hive,
    model: Model<'a>,
    chooser: Chooser<'b>,
    path: Vec<Frame>,
    on_path: HashSet<u32>,
    untried: Vec<Delivery>,
    random: Rng,
    entered: u64,
    /// The states that it was first to open since its last report, and the bytes that it then held.
    opened: u64,
    memory: usize,
}

/// What the runs of a new `model` have in common. It is `None`, and nothing is counted, if some run is wrong.
pub(super) fn swarm<'a>(
    mut model: Model<'a>,
    chooser: &Chooser,
    threads: usize,
    meter: &mut Meter,
) -> Result<Option<Found<'a>>, Limit> {
    let Ok(sent) = model.begin() else { return Ok(None) };
    let (states, memory) = (AtomicU64::new(meter.states), AtomicUsize::new(0));
    let hive = Hive { limits: meter.limits, states, memory, end: OnceLock::new() };
    // Each thread makes its own, as small buffers that one has made for several would share cache lines.
    let model = Mutex::new(model);
    let searcher = |seed: usize| Searcher {
        hive: &hive,
        model: model.lock().share(threads),
        chooser: chooser.clone(),
        path: Vec::new(),
        on_path: HashSet::new(),
        untried: Vec::new(),
        random: Rng::with_seed(seed as u64),
        entered: 0,
        opened: 0,
        memory: 0,
    };
    let help = |seed| searcher(seed).work(sent, &mut |_, _| Ok(()));
    together(1..threads, help, || searcher(0).work(sent, meter.watch));
    let states = hive.states.into_inner();
    let end = hive.end.into_inner().expect("each thread leaves an end");
    if !matches!(end, End::Wrong) {
        meter.states = states.min(meter.limits.states);
    }
    match end {
        End::Wrong => Ok(None),
        End::Limit(limit) => Err(limit),
        End::Right(_) if states > meter.limits.states => Err(Limit::States(meter.limits.states)),
        End::Right(Span { fewest, most }) => {
            Ok(Some((sent + u64::from(fewest)..=sent + u64::from(most), model.into_inner().locals.into_whole())))
        }
    }
}

impl Searcher<'_, '_> {
    fn work(mut self, sent: u64, watch: Watch) {
        let end = self.arrive(sent).and_then(|()| self.run(watch)).expect_err("a search always ends");
        self.hive.end.get_or_init(|| end);
        self.hive.states.fetch_add(self.opened, Relaxed);
    }

    fn run(&mut self, watch: Watch) -> Result<(), End> {
        while let Some(frame) = self.path.last_mut() {
            if self.untried.len() > frame.untried_from {
                let (sent, delivery) = (frame.sent, self.untried.pop().expect("the frame has a delivery left"));
                self.model.store.return_to(frame.state);
                let own = self.model.deliver(delivery).map_err(|_| End::Wrong)?;
                self.arrive(sent + u64::from(own))?;
            } else {
                let Frame { state, sent, span, .. } = *frame;
                self.path.pop();
                self.model.store.pop();
                self.on_path.remove(&state);
                self.finish(state, sent, span)?;
            }
            if self.entered == STATES_PER_REPORT {
                self.report(watch)?;
            }
        }
        Ok(())
    }

    /// Takes in the current state, which the path has reached with `sent` own messages.
    fn arrive(&mut self, sent: u64) -> Result<(), End> {
        let state = self.model.store.commit();
        let note = self.model.store.note(state);
        let known = note.load(Relaxed);
        if known > OPENED {
            return self.count(sent, Span { fewest: (!known >> 32) as u32, most: !known as u32 });
        }
        let is_first = known == UNSEEN && note.compare_exchange(UNSEEN, OPENED, Relaxed, Relaxed).is_ok();
        self.opened += u64::from(is_first);
        self.entered += 1;
        let untried_from = self.untried.len();
        self.chooser.choose(&mut self.model, &mut self.untried);
        if self.untried.len() == untried_from {
            let silent = Span { fewest: 0, most: 0 };
            return if self.model.ends_well() { self.finish(state, sent, silent) } else { Err(End::Wrong) };
        }
        if !self.on_path.insert(state) || self.model.case.bound.is_some_and(|bound| sent > bound) {
            return Err(End::Wrong);
        }
        if !is_first {
            self.random.shuffle(&mut self.untried[untried_from..]);
        }
        self.model.store.push();
        self.path.push(Frame { state, sent, untried_from, trying: Delivery::default(), span: OPEN });
        Ok(())
    }

    fn finish(&mut self, state: u32, sent: u64, span: Span) -> Result<(), End> {
        self.model.store.note(state).store(!(u64::from(span.fewest) << 32 | u64::from(span.most)), Relaxed);
        self.count(sent, span)
    }

    /// Tells the last state of the path of a finished successor. With no path left, the search is over.
    fn count(&mut self, sent: u64, span: Span) -> Result<(), End> {
        if self.model.case.bound.is_some_and(|bound| sent + u64::from(span.most) > bound) {
            return Err(End::Wrong);
        }
        self.path.last_mut().ok_or(End::Right(span))?.count(sent, span);
        Ok(())
    }

    #[cold]
    fn report(&mut self, watch: Watch) -> Result<(), End> {
        let path = size_of_val(&*self.path) + self.on_path.allocation_size() + size_of_val(&*self.untried);
        let growth = (self.model.memory() + path).saturating_sub(self.memory);
        let states = self.hive.states.fetch_add(self.opened, Relaxed) + self.opened;
        let shared = self.model.store.shared_memory() + self.model.locals.shared_memory();
        let memory = self.hive.memory.fetch_add(growth, Relaxed) + growth + shared;
        (self.entered, self.opened, self.memory) = (0, 0, self.memory + growth);
        self.hive.limits.check(states, memory).and_then(|()| watch(states, memory)).map_err(End::Limit)?;
        self.hive.end.get().map_or(Ok(()), |&end| Err(end))
    }
}
