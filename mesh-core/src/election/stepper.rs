//! The face of an algorithm that takes single steps, with state and messages as canonical bytes.

use std::fmt::Display;
use std::mem::take;

use serde_json::Value;

use super::error::Fault;
use super::judge::Ending;
use super::profile::Profile;
use super::protocol::Processor;
use super::recorder::shown;
use super::running::{Rules, Running};
use super::services::Kit;
use super::site::{Port, Site};
use super::sketch::Sketch;
use super::stimulus::{Coin, Stimulus, TimerChange};
use crate::panics;

/// A message that a step sent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sent {
    /// The port that it leaves on, which the sender has.
    pub port: Port,
    /// See [`Processor::kind`].
    pub kind: &'static str,
    /// Its canonical bytes.
    pub bytes: Vec<u8>,
    /// Its size in reports, which leaves out what the host adds to a plugin's message.
    pub size: usize,
}

/// All that a step asks of its host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// Its messages, in the order of sending.
    pub sent: Vec<Sent>,
    /// The last that it did to each timer, by name.
    pub timers: Vec<TimerChange>,
    /// Its random choices, in order.
    pub coins: Vec<Coin>,
}

/// One processor of any algorithm. A panic in the algorithm comes back as a [`Fault`].
pub struct Stepper(Box<dyn Erased>);

impl Stepper {
    pub(super) fn new<P: Processor>(
        profile: &Profile,
        site: Site<'_>,
        make: impl FnOnce(&Site) -> P,
    ) -> Result<Stepper, Fault> {
        let (rules, kit) = (Rules::of(profile), (!profile.is_classic()).then(|| Box::new(Kit::new(0, site.true_id()))));
        guarded(|| Ok(Stepper(Box::new(Typed { running: Running::new(make(&rules.site(site))), rules, kit }))))
    }

    /// Starts the processor as an initiator. Its coins come from a stream of its own; for its timers, use
    /// [`step`](Self::step).
    pub fn start(&mut self, site: Site<'_>) -> Result<Vec<Sent>, Fault> {
        guarded(|| Ok(self.0.step(site, Stimulus::Start, None)?.sent))
    }

    /// Hands it the message that came in on `from`. Coins and timers are as for [`start`](Self::start).
    pub fn receive(&mut self, site: Site<'_>, from: Port, message: &[u8]) -> Result<Vec<Sent>, Fault> {
        guarded(|| Ok(self.0.step(site, Stimulus::Message(from, message), None)?.sent))
    }

    /// Takes any step. Its random choices fall as `coins` says, and past the end of those as 0. The host keeps the
    /// timers.
    pub fn step(&mut self, site: Site<'_>, stimulus: Stimulus<&[u8]>, coins: &[u32]) -> Result<Effects, Fault> {
        guarded(|| self.0.step(site, stimulus, Some(coins)))
    }

    /// Its stable state, which is all that a crash leaves.
    pub fn saved(&self) -> Option<&[u8]> {
        self.0.saved()
    }

    /// Gives a fresh processor what an earlier one [`saved`](Self::saved), before its [`Stimulus::Recover`].
    pub fn restore(&mut self, saved: &[u8]) {
        self.0.restore(saved);
    }

    /// The leader that it has decided for.
    pub fn leader(&self) -> Option<u64> {
        self.0.leader()
    }

    /// How it would stand if the run ended now.
    pub fn ending(&self) -> Result<Ending, Fault> {
        guarded(|| Ok(self.0.ending()))
    }

    /// An independent copy.
    pub fn duplicate(&self) -> Result<Stepper, Fault> {
        guarded(|| Ok(Stepper(self.0.duplicate())))
    }

    /// Its state, decision, term and stable state as canonical bytes: equal bytes at one site mean equal futures.
    pub fn state_bytes(&self) -> Result<Vec<u8>, Fault> {
        guarded(|| self.0.state_bytes())
    }

    /// Its state, for people to read.
    pub fn describe_state(&self) -> Result<Value, Fault> {
        guarded(|| self.0.describe_state())
    }

    /// How to draw it now.
    pub fn sketch(&self, site: Site<'_>) -> Result<Sketch, Fault> {
        guarded(|| Ok(self.0.sketch(site)))
    }

    /// A message of its algorithm, for people to read.
    pub fn describe_message(&self, message: &[u8]) -> Result<Value, Fault> {
        guarded(|| self.0.describe_message(message))
    }
}

trait Erased: Send {
    fn step(&mut self, site: Site<'_>, stimulus: Stimulus<&[u8]>, coins: Option<&[u32]>) -> Result<Effects, Fault>;
    fn saved(&self) -> Option<&[u8]>;
    fn restore(&mut self, saved: &[u8]);
    fn leader(&self) -> Option<u64>;
    fn ending(&self) -> Ending;
    fn sketch(&self, site: Site<'_>) -> Sketch;
    fn duplicate(&self) -> Box<dyn Erased>;
    fn state_bytes(&self) -> Result<Vec<u8>, Fault>;
    fn describe_state(&self) -> Result<Value, Fault>;
    fn describe_message(&self, message: &[u8]) -> Result<Value, Fault>;
}

#[derive(Clone)]
struct Typed<P> {
    running: Running<P>,
    rules: Rules,
    /// `None` for a classic algorithm.
    kit: Option<Box<Kit>>,
}

impl<P: Processor> Erased for Typed<P> {
    fn step(&mut self, site: Site<'_>, stimulus: Stimulus<&[u8]>, coins: Option<&[u32]>) -> Result<Effects, Fault> {
        let stimulus = match stimulus {
            Stimulus::Message(from, bytes) => Stimulus::Message(from, postcard::from_bytes(bytes).map_err(encoding)?),
            Stimulus::Start => Stimulus::Start,
            Stimulus::Timer(timer) => Stimulus::Timer(timer),
            Stimulus::Recover => Stimulus::Recover,
        };
        let (mut outbox, mut effects) = (Vec::new(), Effects::default());
        if let Some(kit) = &mut self.kit {
            kit.begin_step(coins);
            self.running.step_with(site, self.rules, stimulus, &mut outbox, &mut **kit).map_err(|e| *e)?;
            (effects.timers, effects.coins, kit.script) = (take(&mut kit.timers), take(&mut kit.coins), None);
        } else {
            self.running.take(site, self.rules, stimulus, &mut outbox, None).map_err(|e| *e)?;
        }
        let encode = |(port, message): (Port, P::Message)| {
            let kind = self.running.standing.count(P::kind(&message), site.degree());
            Ok(Sent { port, kind, bytes: postcard::to_stdvec(&message).map_err(encoding)?, size: P::size(&message) })
        };
        effects.sent = outbox.into_iter().map(encode).collect::<Result<_, _>>()?;
        Ok(effects)
    }

    fn saved(&self) -> Option<&[u8]> {
        self.kit.as_ref()?.saved.as_deref()
    }

    fn restore(&mut self, saved: &[u8]) {
        if let Some(kit) = &mut self.kit {
            kit.saved = Some(saved.to_vec());
        }
    }

    fn leader(&self) -> Option<u64> {
        self.running.standing.leader()
    }

    fn ending(&self) -> Ending {
        Ending::of(&self.running, self.kit.as_ref().map_or(0, |kit| kit.term))
    }

    fn sketch(&self, site: Site<'_>) -> Sketch {
        self.running.sketch(site)
    }

    fn duplicate(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn state_bytes(&self) -> Result<Vec<u8>, Fault> {
        match &self.kit {
            Some(kit) => postcard::to_stdvec(&(&self.running, kit.term, &kit.saved)).map_err(encoding),
            None => postcard::to_stdvec(&self.running).map_err(encoding),
        }
    }

    fn describe_state(&self) -> Result<Value, Fault> {
        Ok(shown(&self.running.state))
    }

    fn describe_message(&self, message: &[u8]) -> Result<Value, Fault> {
        Ok(shown(&postcard::from_bytes::<P::Message>(message).map_err(encoding)?))
    }
}

fn encoding(cause: impl Display) -> Fault {
    Fault::Encoding { cause: cause.to_string() }
}

/// Runs an author's code, and turns its panic into a fault.
pub(super) fn guarded<T>(body: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    panics::catch(body).unwrap_or_else(|message| Err(Fault::Panicked { message }))
}
