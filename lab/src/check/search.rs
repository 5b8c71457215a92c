//! The depth-first search of one case.
//!
//! A step to a state on the current path closes a cycle. With no cycle the states form an acyclic graph, so the fewest
//! and most messages still to come from a state follow from those of its successors, and each state is expanded once.

use std::ops::RangeInclusive;

use super::cases::Case;
use super::inert::Unhurried;
use super::limit::Limit;
use super::locals::Locals;
use super::model::{Broken, Delivery, Model};
use super::reduction::Chooser;
use super::run::Event;

/// After this many searches whose assumptions about inert deliveries have failed, none are made.
const MOST_ATTEMPTS: usize = 4;

/// Why a search ended early.
pub(super) enum Stop {
    Limit(Limit),
    /// These events, or the first few of them, make a wrong run.
    Wrong(Vec<Event>),
}

/// The fewest and the most own messages that are sent after some state.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    fewest: u32,
    most: u32,
}

/// The span of no runs at all. It also marks the states on the current path.
const OPEN: Span = Span { fewest: u32::MAX, most: 0 };

/// A state on the current path.
struct Frame {
    state: u32,
    /// The own messages sent on the way here.
    sent: u64,
    /// The deliveries left to try are those of `Search::untried` from this index on.
    untried_from: usize,
    /// The delivery that is being tried.
    trying: Delivery,
    /// Over the deliveries tried so far.
    span: Span,
}

/// Is told the bytes in use before each new state, and may refuse it.
type Admit<'a> = &'a mut dyn FnMut(u64) -> Result<(), Limit>;

struct Search<'a, 'b> {
    model: Model<'a>,
    chooser: Chooser,
    admit: Admit<'b>,
    /// By state.
    spans: Vec<Span>,
    path: Vec<Frame>,
    untried: Vec<Delivery>,
}

/// The fewest and the most own messages over all runs of `case`, if they are all right, and the steps taken.
pub(super) fn search<'a>(
    case: &'a Case<'a>,
    reduce: bool,
    admit: Admit<'_>,
) -> Result<(RangeInclusive<u64>, Locals<'a>), Stop> {
    let (mut unhurried, mut attempts) = ((reduce && !case.fifo).then(Unhurried::default), 0);
    loop {
        let model = Model::new(case);
        let chooser = Chooser::new(&model, reduce, unhurried);
        let mut search =
            Search { model, chooser, admit: &mut *admit, spans: Vec::new(), path: Vec::new(), untried: Vec::new() };
        let messages = search.run()?;
        let mut locals = search.model.locals;
        let Some(mut assumed) = search.chooser.unhurried else { return Ok((messages, locals)) };
        if assumed.confirm(&mut locals, case.deadline).map_err(Stop::Limit)? {
            return Ok((messages, locals));
        }
        attempts += 1;
        unhurried = (attempts < MOST_ATTEMPTS).then_some(assumed);
    }
}

impl Search<'_, '_> {
    fn run(&mut self) -> Result<RangeInclusive<u64>, Stop> {
        let sent = self.model.begin().map_err(|Broken| self.wrong())?;
        self.arrive(sent)?;
        while let Some(frame) = self.path.last_mut() {
            if self.untried.len() > frame.untried_from {
                frame.trying = self.untried.pop().expect("the frame has a delivery left");
                self.model.store.restore(frame.state);
                let (sent, own) = (frame.sent, self.model.deliver(frame.trying));
                let own = own.map_err(|Broken| self.wrong())?;
                self.arrive(sent + u64::from(own))?;
            } else {
                let Frame { state, sent, span, .. } = *frame;
                self.path.pop();
                self.spans[state as usize] = span;
                self.count(sent, span);
            }
        }
        Ok(sent + u64::from(self.spans[0].fewest)..=sent + u64::from(self.spans[0].most))
    }

    /// Takes in the current state, which the path has reached with `sent` own messages.
    fn arrive(&mut self, sent: u64) -> Result<(), Stop> {
        let state = self.model.store.commit();
        let span = match self.spans.get(state as usize) {
            Some(&OPEN) => return Err(self.wrong()),
            Some(&span) => span,
            None => self.expand(state, sent)?,
        };
        let bound = self.model.case.bound.unwrap_or(u64::MAX);
        if span == OPEN {
            // A run that is past its bound gets some room, as how it ends or repeats says more than the count does.
            if sent <= bound.saturating_mul(4).saturating_add(1000) {
                return Ok(());
            }
            self.path.pop(); // Nothing has been tried from it.
            return Err(self.wrong());
        }
        if sent + u64::from(span.most) > bound {
            self.follow_costliest_run(state);
            return Err(self.wrong());
        }
        self.count(sent, span);
        Ok(())
    }

    /// Puts a new state on the path, or judges it if it is silent. Returns its span.
    fn expand(&mut self, state: u32, sent: u64) -> Result<Span, Stop> {
        let own_memory = size_of_val(&*self.spans) + size_of_val(&*self.path) + size_of_val(&*self.untried);
        (self.admit)((own_memory + self.model.memory()) as u64).map_err(Stop::Limit)?;
        let untried_from = self.untried.len();
        self.chooser.choose(&mut self.model, &mut self.untried);
        let span = if self.untried.len() > untried_from {
            self.path.push(Frame { state, sent, untried_from, trying: Delivery::default(), span: OPEN });
            OPEN
        } else if self.model.ends_well() {
            Span { fewest: 0, most: 0 }
        } else {
            return Err(self.wrong());
        };
        self.spans.push(span);
        Ok(span)
    }

    /// Tells the last state of the path of a finished successor, which was reached with `sent` own messages.
    fn count(&mut self, sent: u64, after: Span) {
        if let Some(Frame { span, sent: before, .. }) = self.path.last_mut() {
            let own = (sent - *before) as u32;
            *span = Span { fewest: span.fewest.min(own + after.fewest), most: span.most.max(own + after.most) };
        }
    }

    /// Extends the path from a finished state to the end of the run that sends the most.
    fn follow_costliest_run(&mut self, mut state: u32) {
        loop {
            let mut deliveries = Vec::new();
            self.model.store.restore(state);
            self.chooser.choose(&mut self.model, &mut deliveries);
            let costliest = deliveries.into_iter().find_map(|delivery| {
                self.model.store.restore(state);
                let own = self.model.deliver(delivery).ok()?;
                let next = self.model.store.commit();
                (own + self.spans[next as usize].most == self.spans[state as usize].most).then_some((delivery, next))
            });
            let Some((trying, next)) = costliest else { return };
            self.path.push(Frame { state, sent: 0, untried_from: 0, trying, span: OPEN });
            state = next;
        }
    }

    /// The path as a run.
    fn wrong(&mut self) -> Stop {
        Stop::Wrong(self.model.events(self.path.iter().map(|frame| (frame.state, frame.trying))))
    }
}
