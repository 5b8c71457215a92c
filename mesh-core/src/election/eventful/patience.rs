//! How long a run is waited for, and why it stops.

use crate::election::error::ElectionError;
use crate::election::options::Plan;
use crate::election::stimulus::TICKS_PER_DELAY;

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
    pub until: Option<u64>,
    /// `None` without timers: such a run falls silent, or spends its messages.
    grace: Option<u64>,
    last_fault: u64,
    pub longest_timer: u64,
    /// When a fault last struck, or a processor changed its mind.
    pub last_change: u64,
    /// Whether the way that things have stood since then is known to be no good ending.
    pub found_wanting: bool,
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
