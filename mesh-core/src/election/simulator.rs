//! The simulator: a whole run on one thread, in virtual time.
//!
//! Every initiator starts at time 0, and a step takes no time. A run depends on nothing but its network and options.

use super::error::{ElectionError, Fault};
use super::judge::{Election, Ending};
use super::links::Links;
use super::options::Plan;
use super::prefetch::{prefetch, prefetch_remote};
use super::protocol::{Processor, Protocol};
use super::recorder::Recorder;
use super::running::Running;
use super::site::Port;
use super::tally::Tally;
use super::trace::TraceStep;
use super::wheel::{LONGEST_DELAY, Wheel};
use crate::panics;

/// From this many ports on, a network is taken to have outgrown the nearest caches.
const LARGE_NETWORK_PORTS: usize = 1 << 16;

/// About as many steps as run during one cache miss.
const STEPS_PER_STAGE: usize = 3;

/// A message on its way. `TRACED` is 0 or 1, so that its number takes no room unless a trace needs it.
struct Delivery<M, const TRACED: usize> {
    to: u32,
    port: Port,
    message: M,
    number: [u64; TRACED],
}

struct Simulation<'a, P: Processor, const TRACED: usize> {
    plan: &'a Plan<'a>,
    recorder: Option<&'a Recorder<'a>>,
    processors: Vec<Running<P>>,
    wheel: Wheel<Delivery<P::Message, TRACED>>,
    links: Links,
    outbox: Vec<(Port, P::Message)>,
    tally: Tally,
    sent: u64,
}

/// Whose code is running, so that one panic guard can serve the whole run.
#[derive(Default)]
struct Culprit {
    position: usize,
    /// The step under way, if the run is traced.
    step: Option<TraceStep>,
}

/// A run that has fallen silent, and is still to be judged.
pub(super) struct Silence {
    pub endings: Vec<Ending>,
    pub tally: Tally,
    pub time: f64,
}

pub(super) fn run<P: Protocol>(
    protocol: &P,
    plan: &Plan<'_>,
    recorder: Option<&Recorder<'_>>,
) -> Result<Election, ElectionError> {
    let Silence { endings, tally, time } = match recorder {
        None => until_silent::<P, 0>(protocol, plan, None),
        Some(_) => until_silent::<P, 1>(protocol, plan, recorder),
    }?;
    Election::judged(plan, &endings, &tally, Some(time))
}

pub(super) fn until_silent<P: Protocol, const TRACED: usize>(
    protocol: &P,
    plan: &Plan<'_>,
    recorder: Option<&Recorder<'_>>,
) -> Result<Silence, ElectionError> {
    let mut culprit = Culprit::default();
    let result =
        panics::catch(|| Simulation::<_, TRACED>::new(protocol, plan, recorder, &mut culprit).run(&mut culprit));
    if let (Some(recorder), Some(step)) = (recorder, culprit.step) {
        recorder.faulty_step(step);
    }
    result.unwrap_or_else(|message| Err(plan.blame(culprit.position, Fault::Panicked { message })))
}

impl<'a, P: Processor, const TRACED: usize> Simulation<'a, P, TRACED> {
    fn new(
        protocol: &impl Protocol<Processor = P>,
        plan: &'a Plan<'a>,
        recorder: Option<&'a Recorder<'a>>,
        culprit: &mut Culprit,
    ) -> Self {
        let processor = |position| {
            culprit.position = position;
            Running::new(protocol.processor(&plan.rules.site(plan.network.site(position))))
        };
        Simulation {
            plan,
            recorder,
            processors: (0..plan.network.nodes()).map(processor).collect(),
            wheel: Wheel::new(),
            links: Links::new(plan),
            outbox: Vec::new(),
            tally: Tally::default(),
            sent: 0,
        }
    }

    fn run(mut self, culprit: &mut Culprit) -> Result<Silence, ElectionError> {
        let plan = self.plan;
        for position in (0..plan.network.nodes()).filter(|&position| plan.initiators[position]) {
            self.step(position, None, None, culprit)?;
        }
        let mut due = Vec::new();
        // A plugin's states and messages fill the caches sooner.
        let bulk = if self.processors[0].state.remote_state().is_some() { 8 } else { 1 };
        let is_large = bulk * 2 * plan.network.links() >= LARGE_NETWORK_PORTS;
        while self.wheel.advance(&mut due) {
            let mut deliveries = due.drain(..);
            while let Some(Delivery { to, port, message, number }) = deliveries.next() {
                if is_large {
                    self.look_ahead(deliveries.as_slice());
                }
                self.step(to as usize, Some((port, message)), number.first().copied(), culprit)?;
            }
        }
        let time = self.time();
        drop((due, self.wheel, self.links));
        let ending = |(position, running)| {
            culprit.position = position;
            Ending::of(&running, 0)
        };
        let mut endings: Vec<Ending> = self.processors.into_iter().enumerate().map(ending).collect();
        endings.shrink_to_fit(); // They lie in the processors' memory, whose rest the judge needs.
        Ok(Silence { endings, tally: self.tally, time })
    }

    /// On a large network each step would wait for several cache misses in turn. So its memory is asked for while
    /// earlier steps run, in three stages, each of which finds its addresses in what the one before fetched.
    #[inline(always)]
    fn look_ahead(&self, upcoming: &[Delivery<P::Message, TRACED>]) {
        let network = self.plan.network;
        if let Some(&Delivery { to, .. }) = upcoming.get(3 * STEPS_PER_STAGE) {
            prefetch(self.processors.get(to as usize));
            network.prefetch_site(to as usize);
        }
        if let Some(&Delivery { to, port, .. }) = upcoming.get(2 * STEPS_PER_STAGE) {
            prefetch(self.links.latest.get(network.slots(to as usize)));
            network.prefetch_ports(to as usize, port);
            prefetch_remote(self.processors.get(to as usize).and_then(|running| running.state.remote_state()));
        }
        if let Some(&Delivery { to, port, .. }) = upcoming.get(STEPS_PER_STAGE) {
            // A link's key holds the id at its far end.
            prefetch(network.ids().get(network.far_end(to as usize, port).0));
        }
    }

    #[inline(always)]
    fn step(
        &mut self,
        position: usize,
        arrival: Option<(Port, P::Message)>,
        received: Option<u64>,
        culprit: &mut Culprit,
    ) -> Result<(), ElectionError> {
        let (plan, network) = (self.plan, self.plan.network);
        culprit.position = position;
        if TRACED > 0 {
            culprit.step.insert(TraceStep::new(position, received)).time = Some(self.time());
        }
        let running = &mut self.processors[position];
        let (site, first_slot) = (network.site(position), network.slot(position, Port(0)));
        if let Err(fault) = running.step(site, plan.rules, arrival, &mut self.outbox) {
            return Err(plan.blame(position, *fault));
        }
        if TRACED > 0
            && let (Some(recorder), Some(step)) = (self.recorder, culprit.step.take())
        {
            recorder.step(step, running, &self.outbox)?;
        }
        for (port, message) in self.outbox.drain(..) {
            self.tally.count(running.standing.count(P::kind(&message), site.degree()), P::size(&message));
            let slot = first_slot + port.index();
            let (delay, (to, port)) = (self.links.delay(slot, self.wheel.now()), network.far_end_of(slot));
            self.wheel.push(delay, Delivery { to: to as u32, port, message, number: [self.sent; TRACED] });
            self.sent += 1;
        }
        if self.sent > plan.max_messages { Err(ElectionError::Endless { messages: self.sent }) } else { Ok(()) }
    }

    fn time(&self) -> f64 {
        self.wheel.now() as f64 / LONGEST_DELAY as f64
    }
}
