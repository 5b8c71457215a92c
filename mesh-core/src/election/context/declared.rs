//! What a processor can do only if its algorithm declares it: timers, chance, stable state, and deciding again.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Context, MAX_MESSAGE_BYTES};
use crate::election::error::Fault;
use crate::election::powers::Powers;
use crate::election::services::Services;
use crate::election::stimulus::MAX_TICKS;

/// The most random choices in one step. A step that makes more is taken to be an endless loop.
pub const MAX_COINS: u32 = 1024;

impl<M> Context<'_, M> {
    /// Has [`timeout`](crate::election::Processor::timeout) called with `name` once, in 1 to [`MAX_TICKS`] ticks. It
    /// replaces a timer of that name. Declare [`timers`](crate::election::Profile::timers()).
    pub fn set_timer(&mut self, name: &'static str, ticks: u64) {
        if !(1..=MAX_TICKS).contains(&ticks) {
            self.fail(format!("set the timer {name:?} to {ticks} ticks; give it from 1 to {MAX_TICKS}"));
        } else if let Some(host) = self.host(Powers::TIMERS, "set a timer", "timers") {
            host.timer(name, Some(ticks));
        }
    }

    /// Stops the timer of that name, if it is set.
    pub fn cancel_timer(&mut self, name: &'static str) {
        if let Some(host) = self.host(Powers::TIMERS, "cancelled a timer", "timers") {
            host.timer(name, None);
        }
    }

    /// One of the values 0 to `n` - 1, each as likely. The checker tries them all. Declare
    /// [`chance`](crate::election::Profile::chance()).
    ///
    /// # Panics
    /// After [`MAX_COINS`] calls in one step.
    pub fn choose(&mut self, n: u32) -> u32 {
        self.coins += 1;
        assert!(u32::from(self.coins) <= MAX_COINS, "one step made more than {MAX_COINS} random choices");
        if n == 0 {
            self.fail("chose among no values; give `choose` at least 1");
            return 0;
        }
        self.host(Powers::CHANCE, "made a random choice", "chance").map_or(0, |host| host.choose(n))
    }

    /// Replaces the stable state, which outlives a crash, before this step's messages leave. It may be as large as a
    /// message. Declare [`stable_state`](crate::election::Profile::stable_state()).
    pub fn save(&mut self, state: &impl Serialize) {
        match postcard::to_stdvec(state) {
            Ok(bytes) => self.save_bytes(&bytes),
            Err(cause) => _ = self.record(Fault::Encoding { cause: cause.to_string() }),
        }
    }

    /// What was last [saved](Self::save), if anything was.
    pub fn saved<T: DeserializeOwned>(&mut self) -> Option<T> {
        let state = postcard::from_bytes(&self.saved_bytes()?);
        state.map_err(|cause| self.record(Fault::Encoding { cause: cause.to_string() })).ok()
    }

    #[doc(hidden)]
    pub fn save_bytes(&mut self, bytes: &[u8]) {
        if bytes.len() > MAX_MESSAGE_BYTES {
            self.fail(format!("saved {} bytes, past the limit of {MAX_MESSAGE_BYTES}", bytes.len()));
        } else if let Some(host) = self.host(Powers::STABLE_STATE, "saved its state", "stable_state") {
            host.save(bytes);
        }
    }

    #[doc(hidden)]
    pub fn saved_bytes(&mut self) -> Option<Vec<u8>> {
        self.host(Powers::STABLE_STATE, "read its saved state", "stable_state")?.saved()
    }

    /// Takes back its decision: it names no leader, and does not lead, until it decides again. Declare
    /// [`reelects`](crate::election::Profile::reelects()).
    pub fn withdraw(&mut self) {
        if let Some(host) = self.host(Powers::REELECTION, "withdrew its decision", "reelects") {
            host.withdraw(None);
            self.standing.reopen();
        }
    }

    /// Moves on to `term`, in which it has not decided, unless it is there already. An earlier term is a fault. Declare
    /// [`terms`](crate::election::Profile::terms()).
    pub fn enter_term(&mut self, term: u64) {
        let current = self.term();
        if term < current {
            self.fail(format!("went back from term {current} to term {term}"));
        } else if let Some(host) = self.host(Powers::TERMS, "entered a term", "terms")
            && term > current
        {
            host.withdraw(Some(term));
            self.standing.reopen();
        }
    }

    /// The term that it is in. That is 0 at first, and again after a crash.
    pub fn term(&mut self) -> u64 {
        self.services.as_mut().map_or(0, |host| host.term())
    }

    fn host(&mut self, power: Powers, what: &'static str, declaration: &'static str) -> Option<&mut dyn Services> {
        if !self.site.may(power) || self.services.is_none() {
            self.record(Fault::Undeclared { what, declaration });
            return None;
        }
        self.services.as_deref_mut()
    }
}
