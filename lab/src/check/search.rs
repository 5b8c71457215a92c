//! The depth-first search of one case.
//!
//! A step to a state on the current path closes a cycle. With no cycle the states form an acyclic graph, so the fewest
//! and most messages still to come from a state follow from those of its successors, and each state is expanded once.

use std::ops::RangeInclusive;

use super::cases::Case;
use super::inert::Unhurried;
use super::limit::{Limit, Meter, STATES_ALONE};
use super::model::{Broken, Delivery, Model};
use super::path::{Found, Frame, OPEN, Span};
use super::reduction::Chooser;
use super::run::Event;
use super::swarm::swarm;

/// After this many searches whose assumptions about inert deliveries have failed, none are made.
const MOST_ATTEMPTS: usize = 4;

/// How often the memory is added up.
const STATES_PER_WEIGHING: u32 = 16;

/// Why a search ended early.
pub(super) enum Stop {
    Limit(Limit),
    /// These events, or the first few of them, make a wrong run.
    Wrong(Vec<Event>),
}

struct Search<'a, 'b, 'c> {
    model: Model<'a>,
    chooser: Chooser<'b>,
    meter: &'b mut Meter<'c>,
    /// By state.
    spans: Vec<Span>,
    path: Vec<Frame>,
    untried: Vec<Delivery>,
}

/// What the runs of `case` have in common, if they are all right.
pub(super) fn search<'a>(
    case: &'a Case<'a>,
    reduce: bool,
    threads: usize,
    meter: &mut Meter,
) -> Result<Found<'a>, Stop> {
    let (mut unhurried, mut attempts) = ((reduce && !case.fifo).then(Unhurried::new), 0);
    loop {
        let (messages, mut locals) = attempt(case, reduce, unhurried.as_ref(), threads, meter)?;
        let Some(mut assumed) = unhurried else { return Ok((messages, locals)) };
        if assumed.confirm(&mut locals, case.deadline).map_err(Stop::Limit)? {
            return Ok((messages, locals));
        }
        attempts += 1;
        unhurried = (attempts < MOST_ATTEMPTS).then_some(assumed);
    }
}

/// One thread begins, and if the case proves large, all begin again together. Should they meet anything wrong, one
/// thread searches once more, so that the wrong run and the count of states do not depend on which thread was faster.
fn attempt<'a>(
    case: &'a Case<'a>,
    reduce: bool,
    unhurried: Option<&Unhurried>,
    threads: usize,
    meter: &mut Meter,
) -> Result<Found<'a>, Stop> {
    let fresh = || {
        let mut model = Model::new(case);
        if let Some(unhurried) = unhurried {
            model.locals.messages.catch_up(&unhurried.messages);
        }
        model
    };
    let model = fresh();
    let chooser = Chooser::new(&model, reduce, unhurried);
    let (before, limits) = (meter.states, meter.limits);
    if threads == 1 || chooser.never_branches(&model) || before + STATES_ALONE >= limits.states {
        return alone(model, chooser, meter);
    }
    meter.limits.states = before + STATES_ALONE;
    let brief = alone(model, chooser.clone(), meter);
    meter.limits = limits;
    if !matches!(brief, Err(Stop::Limit(Limit::States(_)))) {
        return brief;
    }
    meter.states = before;
    swarm(fresh(), &chooser, threads, meter).map_err(Stop::Limit)?.map_or_else(|| alone(fresh(), chooser, meter), Ok)
}

fn alone<'a>(model: Model<'a>, chooser: Chooser, meter: &mut Meter) -> Result<Found<'a>, Stop> {
    let mut search = Search { model, chooser, meter, spans: Vec::new(), path: Vec::new(), untried: Vec::new() };
    Ok((search.run()?, search.model.locals))
}

impl Search<'_, '_, '_> {
    fn run(&mut self) -> Result<RangeInclusive<u64>, Stop> {
        let sent = self.model.begin().map_err(|Broken| self.wrong())?;
        self.arrive(sent)?;
        while let Some(frame) = self.path.last_mut() {
            if self.untried.len() > frame.untried_from {
                frame.trying = self.untried.pop().expect("the frame has a delivery left");
                self.model.store.return_to(frame.state);
                let (sent, own) = (frame.sent, self.model.deliver(frame.trying));
                let own = own.map_err(|Broken| self.wrong())?;
                self.arrive(sent + u64::from(own))?;
            } else {
                let Frame { state, sent, span, .. } = *frame;
                self.path.pop();
                self.model.store.pop();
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
        let is_weighed = state.is_multiple_of(STATES_PER_WEIGHING);
        self.meter
            .admit(if is_weighed { own_memory + self.model.memory() } else { self.meter.memory })
            .map_err(Stop::Limit)?;
        let untried_from = self.untried.len();
        self.chooser.choose(&mut self.model, &mut self.untried);
        let span = if self.untried.len() > untried_from {
            self.model.store.push();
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
        if let Some(frame) = self.path.last_mut() {
            frame.count(sent, after);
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
