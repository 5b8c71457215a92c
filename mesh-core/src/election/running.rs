//! One step of a processor, held to the rules of the model. Every host takes its steps through this.

use serde::Serialize;

use super::context::{Context, MAX_MESSAGE_BYTES};
use super::error::Fault;
use super::needs::Needs;
use super::powers::Powers;
use super::profile::Profile;
use super::protocol::Processor;
use super::services::Services;
use super::site::{Port, Site};
use super::size::size_of_encoding;
use super::sketch::Sketch;
use super::standing::Standing;
use super::stimulus::Stimulus;

/// What an algorithm's profile allows each of its steps.
#[derive(Clone, Copy)]
pub struct Rules {
    one_way: bool,
    powers: Powers,
}

impl Rules {
    /// The rules of an algorithm with that profile.
    pub fn of(profile: &Profile) -> Rules {
        let powers = Powers::granted([
            (Powers::ID, !profile.anonymous),
            (Powers::KEYS, profile.knows_neighbours || profile.predates_declarations),
            (Powers::SIZE, profile.knows_size),
            (Powers::DIAMETER, profile.knows_diameter),
            (Powers::TIMERS, profile.timers),
            (Powers::CHANCE, profile.chance),
            (Powers::STABLE_STATE, profile.stable_state),
            (Powers::REELECTION, profile.reelects),
            (Powers::TERMS, profile.terms),
        ]);
        Rules { one_way: profile.needs == Needs::OneWayRing, powers }
    }

    /// What the algorithm may know of `site`.
    #[inline(always)]
    pub fn site(self, site: Site<'_>) -> Site<'_> {
        site.limited_to(self.powers)
    }
}

/// A processor with what it has decided.
#[derive(Clone, Serialize)]
pub struct Running<P> {
    /// The author's state.
    pub state: P,
    /// What its host keeps.
    pub standing: Standing,
}

impl<P: Processor> Running<P> {
    /// A processor that has not decided.
    pub fn new(state: P) -> Self {
        Running { state, standing: Standing::default() }
    }

    /// How to draw it now. The caller catches panics.
    pub(super) fn sketch(&self, site: Site<'_>) -> Sketch {
        let mut sketch = Sketch::default();
        self.state.sketch(&site, &mut sketch);
        sketch.tidy(site.degree());
        sketch
    }

    /// Takes one step of a classic algorithm: the start if `arrival` is `None`.
    /// Its sends go to `outbox`, which must be empty. The caller catches panics.
    #[inline(always)]
    pub fn step(
        &mut self,
        site: Site<'_>,
        rules: Rules,
        arrival: Option<(Port, P::Message)>,
        outbox: &mut Vec<(Port, P::Message)>,
    ) -> Result<(), Box<Fault>> {
        let stimulus = arrival.map_or(Stimulus::Start, |(from, message)| Stimulus::Message(from, message));
        self.take(site, rules, stimulus, outbox, None)
    }

    /// As [`Running::step`], for any algorithm.
    #[inline(always)]
    pub fn step_with(
        &mut self,
        site: Site<'_>,
        rules: Rules,
        stimulus: Stimulus<P::Message>,
        outbox: &mut Vec<(Port, P::Message)>,
        services: &mut dyn Services,
    ) -> Result<(), Box<Fault>> {
        self.take(site, rules, stimulus, outbox, Some(services))
    }

    #[inline(always)]
    pub(super) fn take(
        &mut self,
        site: Site<'_>,
        rules: Rules,
        stimulus: Stimulus<P::Message>,
        outbox: &mut Vec<(Port, P::Message)>,
        services: Option<&mut dyn Services>,
    ) -> Result<(), Box<Fault>> {
        let mut node = Context::new(rules.site(site), &mut self.standing, outbox, services);
        match stimulus {
            Stimulus::Message(from, message) => self.state.receive(from, message, &mut node),
            Stimulus::Start => self.state.start(&mut node),
            Stimulus::Timer(timer) => self.state.timeout(timer, &mut node),
            Stimulus::Recover => self.state.recover(&mut node),
        }
        if let Some(fault) = node.fault {
            return Err(fault);
        }
        for &(port, ref message) in outbox.iter() {
            if port.0 >= site.degree() {
                return Err(Fault::BadPort { port, degree: site.degree() }.into());
            }
            if rules.one_way && port != Port::NEXT {
                return Err(Fault::WrongWay { port }.into());
            }
            refuse_oversized(message)?;
        }
        Ok(())
    }
}

/// A small value that owns no heap memory cannot reach the limit, so most messages are never measured.
#[inline(always)]
fn refuse_oversized<M: Serialize>(message: &M) -> Result<(), Box<Fault>> {
    if std::mem::needs_drop::<M>() || size_of::<M>() > MAX_MESSAGE_BYTES / 2 {
        let bytes = size_of_encoding(message).map_err(|cause| Fault::Encoding { cause: cause.to_string() })?;
        if bytes > MAX_MESSAGE_BYTES {
            return Err(Fault::MessageTooLarge { bytes }.into());
        }
    }
    Ok(())
}
