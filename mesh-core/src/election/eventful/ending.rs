//! When a run is over, and its verdict.

use super::world::World;
use crate::election::error::{ElectionError, Fault};
use crate::election::history::Outcome;
use crate::election::judge::{Election, Ending};
use crate::election::options::{Plan, Runner};
use crate::election::protocol::Protocol;
use crate::election::stepper::guarded;
use crate::election::stimulus::TICKS_PER_DELAY;
use crate::panics;

/// The least time that a run with timers gets after its last fault.
const GRACE: u64 = 20_000;

/// It also gets this many of its longest timer, and this many link delays for each node.
const ROUNDS_OF_GRACE: u64 = 20;
const DELAYS_PER_NODE: u64 = 4;

/// Why nothing more happens.
pub(super) enum Stop {
    Silent,
    /// A good ending has held for longer than any timer.
    Settled,
    TimeLimit,
    Failed(ElectionError),
}

/// How long a run is waited for.
pub(super) struct Patience {
    until: Option<u64>,
    /// `None` without timers: such a run falls silent, or spends its messages.
    grace: Option<u64>,
    last_fault: u64,
    longest_timer: u64,
    /// When a fault last struck, or a processor changed its mind.
    last_change: u64,
    /// Whether the way that things have stood since then is known to be no good ending.
    found_wanting: bool,
    /// The span, as long as the grace, that the messages and time-outs are counted for.
    span: u64,
    messages: u64,
    timeouts: u64,
}

impl Patience {
    pub fn new(plan: &Plan<'_>) -> Patience {
        let crossing = DELAYS_PER_NODE * TICKS_PER_DELAY * plan.network.nodes() as u64;
        Patience {
            until: plan.until,
            grace: plan.profile.timers.then_some(GRACE.max(crossing)),
            last_fault: plan.agenda.blows.last().map_or(0, |&(at, _)| at),
            longest_timer: 0,
            last_change: 0,
            found_wanting: false,
            span: 0,
            messages: 0,
            timeouts: 0,
        }
    }

    pub fn limit(&self) -> u64 {
        self.until.or(self.grace.map(|grace| self.last_fault + grace)).unwrap_or(u64::MAX)
    }

    pub fn note_change(&mut self, now: u64) {
        (self.last_change, self.found_wanting) = (now, false);
    }

    pub fn note_fault(&mut self, now: u64) {
        self.last_fault = self.last_fault.max(now);
        self.note_change(now);
    }

    /// Only early timers move the limit, or ones that kept growing would move it for ever.
    pub fn note_timer(&mut self, now: u64, ticks: u64) {
        self.longest_timer = self.longest_timer.max(ticks);
        if now <= self.last_fault + GRACE {
            self.grace = self.grace.map(|grace| grace.max(ROUNDS_OF_GRACE * ticks));
        }
    }

    /// Counts a step against the budget. Heartbeats rightly go on for as long as a run does, so the default budget of an
    /// algorithm with timers is renewed. That is once for each grace, or one long timer would let short ones spin for hours.
    pub fn spend(&mut self, plan: &Plan<'_>, now: u64, messages: u64, timed_out: bool) -> Result<(), ElectionError> {
        if let Some(span) = self.grace.map(|grace| now / grace).filter(|&span| span != self.span) {
            (self.span, self.timeouts) = (span, 0);
            self.messages *= u64::from(plan.max_messages_given);
        }
        self.messages += messages;
        self.timeouts += u64::from(timed_out);
        if self.messages > plan.max_messages {
            Err(ElectionError::Endless { messages: self.messages })
        } else if self.timeouts > plan.max_messages.max(GRACE) {
            Err(ElectionError::EndlessTimers { timeouts: self.timeouts })
        } else {
            Ok(())
        }
    }
}

impl<P: Protocol> World<'_, P> {
    /// The next tick at which the run must be looked at even if no step is taken.
    pub fn next_review(&self) -> u64 {
        if self.stop.is_some() || self.is_silent() {
            return self.now;
        }
        self.weather.next().or(self.settles_at()).unwrap_or(u64::MAX).min(self.patience.limit())
    }

    /// Whether the run is over.
    pub fn review(&mut self) -> bool {
        if self.stop.is_none() && self.settles_at().is_some_and(|at| at <= self.now) {
            match self.judge() {
                Ok(_) => self.stop = Some(Stop::Settled),
                Err(_) => self.patience.found_wanting = true,
            }
        }
        if self.is_silent() {
            self.stop.get_or_insert(Stop::Silent);
        } else if self.now >= self.patience.limit() {
            self.stop.get_or_insert(Stop::TimeLimit);
        }
        self.stop.is_some()
    }

    pub fn outcome(mut self) -> Outcome {
        let plan = self.plan;
        let ending = match self.stop.take() {
            Some(Stop::Failed(error)) if error.is_refusal() => return Err(error).into(),
            Some(Stop::Failed(error)) => Err(error),
            Some(Stop::TimeLimit) => self.judge_at_limit(),
            Some(Stop::Silent | Stop::Settled) | None => self.judge(),
        };
        self.chronicle.close(self.now);
        let mut history = self.chronicle.history;
        history.leader = ending.as_ref().ok().map(|election| election.leader);
        let actors = self.actors.iter().zip(plan.network.ids());
        history.down = actors.filter_map(|(actor, &id)| actor.running.is_none().then_some(id)).collect();
        history.down.sort_unstable();
        if plan.agenda.loss > 0.0 {
            history.faults.insert(0, format!("loss {}", plan.agenda.loss));
        }
        let dropped = panics::catch(|| drop(self.actors)).map_err(|message| plan.blame(0, Fault::Panicked { message }));
        Outcome {
            result: self.chronicle.breach.map_or(ending, Err).and_then(|won| dropped.map(|()| won)),
            history: Some(history),
        }
    }

    fn is_silent(&self) -> bool {
        self.unfinished == 0 && self.alarms.first().is_none() && self.weather.next().is_none()
    }

    /// By then every timer that was set, and every message that was sent, before the last change has had its effect.
    fn settles_at(&self) -> Option<u64> {
        let Patience { until, found_wanting, last_change, longest_timer, .. } = self.patience;
        let may_settle =
            self.plan.profile.reelects && until.is_none() && !found_wanting && self.weather.next().is_none();
        may_settle.then_some(last_change + longest_timer + 2 * TICKS_PER_DELAY)
    }

    fn judge(&self) -> Result<Election, ElectionError> {
        let plan = self.plan;
        let mut endings = Vec::with_capacity(self.actors.len());
        for (position, actor) in self.actors.iter().enumerate() {
            let ending = guarded(|| Ok(actor.running.as_ref().map(|running| Ending::of(running, actor.kit.term))));
            endings.push(ending.map_err(|fault| plan.blame(position, fault))?);
        }
        let ticks = if plan.profile.reelects { self.patience.last_change } else { self.now };
        let time = (plan.runner == Runner::Simulator).then(|| ticks as f64 / TICKS_PER_DELAY as f64);
        if !plan.profile.reelects && endings.iter().all(Option::is_some) {
            return Election::judged(plan, &Vec::from_iter(endings.into_iter().flatten()), &self.tally, time);
        }
        let endings = Vec::from_iter(endings.iter().map(Option::as_ref));
        let position = plan.profile.judge_live(plan.network, &plan.initiators, &endings)?;
        Ok(Election::won_by(position, plan, None, &self.tally, time))
    }

    fn judge_at_limit(&self) -> Result<Election, ElectionError> {
        let (profile, network) = (&self.plan.profile, self.plan.network);
        let is_busy = self.unfinished > 0 || self.alarms.first().is_some();
        let mut why = match (self.judge(), self.alarms.first()) {
            (Err(error @ ElectionError::Fault { .. }), _) => return Err(error),
            (_, Some((_, position, name))) if !profile.reelects => {
                format!("node {:?} still has its timer {name:?} set", network.name(position))
            }
            _ if is_busy && !profile.reelects => "messages are still on their way".to_owned(),
            // Under lasting loss no leader is safe for long, so one is all that can be asked.
            (Ok(election), _) if self.plan.until.is_some() || self.weather.loss > 0.0 => return Ok(election),
            (Ok(_), _) => "the nodes keep changing their minds".to_owned(),
            (Err(error), _) => error.in_names(network),
        };
        let (up, nodes) = (self.actors.iter().filter(|actor| actor.running.is_some()).count(), network.nodes());
        if 2 * up <= nodes {
            why += &format!("; with {} of {nodes} nodes down, no majority is up", nodes - up);
        }
        let latest_term = self.actors.iter().map(|actor| actor.kit.term).max().unwrap_or(0);
        let last_led = self.chronicle.history.terms.last().map_or(0, |reign| reign.term);
        if 2 * up > nodes && latest_term > last_led + 1 {
            why += &format!("; the terms from {} to {latest_term} have had no leader", last_led + 1);
        }
        if !self.weather.cuts.is_empty() {
            why += "; the network is still partitioned";
        }
        if self.weather.loss > 0.0 {
            why += &format!("; each message is lost with a chance of {}", self.weather.loss);
        }
        Err(ElectionError::Unsettled { ticks: self.now, why })
    }
}
