//! The processors of one run, and their steps.

use super::alarms::{Alarm, Alarms};
use super::chronicle::Chronicle;
use super::patience::{Patience, Stop};
use super::weather::Weather;
use crate::election::error::{ElectionError, Fault};
use crate::election::options::{Plan, Runner};
use crate::election::protocol::{Processor, Protocol};
use crate::election::recorder::Recorder;
use crate::election::running::Running;
use crate::election::services::Kit;
use crate::election::site::Port;
use crate::election::stepper::guarded;
use crate::election::stimulus::{Stimulus, TICKS_PER_DELAY};
use crate::election::tally::Tally;
use crate::election::trace::{TraceEvent, TraceStep};
use crate::panics;

pub(super) type MessageOf<P> = <<P as Protocol>::Processor as Processor>::Message;

/// A message on its way, from a port of the processor at `from`.
pub(super) struct Letter<M> {
    pub from: usize,
    pub port: Port,
    number: u64,
    message: M,
}

pub(super) struct Actor<P> {
    /// `None` while it is down.
    pub running: Option<Running<P>>,
    pub kit: Kit,
    pub must_start: bool,
}

/// The id that a processor names, whether it has lost, and its term.
type View = (Option<u64>, bool, u64);

impl<P> Actor<P> {
    fn view(&self) -> Option<View> {
        self.running.as_ref().map(|running| (running.standing.leader(), running.standing.has_lost(), self.kit.term))
    }
}

/// Once it has a `stop`, nothing more happens in it.
pub(super) struct World<'a, P: Protocol> {
    pub protocol: &'a P,
    pub plan: &'a Plan<'a>,
    pub recorder: Option<&'a Recorder<'a>>,
    pub now: u64,
    pub actors: Vec<Actor<P::Processor>>,
    pub alarms: Alarms,
    /// What has been sent, for the runner to take and carry.
    pub posted: Vec<Letter<MessageOf<P>>>,
    /// The starts and messages that are still to be handled.
    pub unfinished: usize,
    pub weather: Weather<'a>,
    pub chronicle: Chronicle,
    pub patience: Patience,
    pub tally: Tally,
    pub stop: Option<Stop>,
    outbox: Vec<(Port, MessageOf<P>)>,
}

impl<'a, P: Protocol> World<'a, P> {
    pub fn new(protocol: &'a P, plan: &'a Plan<'a>, recorder: Option<&'a Recorder<'a>>) -> Self {
        let mut world = World {
            protocol,
            plan,
            recorder,
            now: 0,
            actors: Vec::with_capacity(plan.network.nodes()),
            alarms: Alarms::default(),
            posted: Vec::new(),
            unfinished: plan.initiators.iter().filter(|&&starts| starts).count(),
            weather: Weather::new(plan),
            chronicle: Chronicle::new(),
            patience: Patience::new(plan),
            tally: Tally::default(),
            stop: None,
            outbox: Vec::new(),
        };
        for (position, &must_start) in plan.initiators.iter().enumerate() {
            let Some(running) = world.create(position) else { break };
            world.actors.push(Actor { running: Some(running), kit: Kit::new(plan.seed, position as u64), must_start });
        }
        world
    }

    /// Starts the processor at `position`, if it is an initiator that has neither started nor crashed.
    pub fn start(&mut self, position: usize) {
        if self.stop.is_none() && std::mem::take(&mut self.actors[position].must_start) {
            self.unfinished -= 1;
            self.step(position, Stimulus::Start, None);
        }
    }

    /// Hands over a message that has reached the far end of its link, or loses it.
    pub fn deliver(&mut self, Letter { from, port, number, message }: Letter<MessageOf<P>>) {
        if self.stop.is_some() {
            return;
        }
        self.unfinished -= 1;
        let (to, port) = self.plan.network.far_end(from, port);
        match self.weather.loses(from, to, self.actors[to].running.is_none()) {
            Some(cause) => {
                self.chronicle.history.lost += 1;
                self.record(to, TraceEvent::Loss { cause }, Some(number));
            }
            None => self.step(to, Stimulus::Message(port, message), Some(number)),
        }
    }

    /// Ends the timer, if its time has come. Returns whether it did.
    pub fn ring(&mut self, alarm: Option<Alarm>) -> bool {
        let Some((_, position, name)) = alarm.filter(|&(ends, ..)| ends <= self.now && self.stop.is_none()) else {
            return false;
        };
        self.alarms.set(position, name, None);
        self.step(position, Stimulus::Timer(name), None);
        true
    }

    pub fn create(&mut self, position: usize) -> Option<Running<P::Processor>> {
        let site = self.plan.rules.site(self.plan.network.site(position));
        let created = guarded(|| Ok(Running::new(self.protocol.processor(&site))));
        created.map_err(|fault| self.fail(self.plan.blame(position, fault))).ok()
    }

    pub fn step(&mut self, position: usize, stimulus: Stimulus<MessageOf<P>>, received: Option<u64>) {
        let line = self.recorder.map(|_| {
            let event = match stimulus {
                Stimulus::Timer(timer) => Some(TraceEvent::Timeout { timer: timer.to_owned() }),
                Stimulus::Recover => Some(TraceEvent::Restart),
                Stimulus::Start | Stimulus::Message(..) => None,
            };
            self.line(position, event, received)
        });
        let (before, sent) = (self.actors[position].view(), self.chronicle.history.sent);
        let timed_out = matches!(stimulus, Stimulus::Timer(_));
        let mut unwritten = line;
        let acted = panics::catch(|| self.act(position, stimulus, &mut unwritten));
        if let Err(error) = acted.unwrap_or_else(|message| Err(self.plan.blame(position, Fault::Panicked { message })))
        {
            if let (Some(recorder), Some(line)) = (self.recorder, unwritten) {
                recorder.faulty_step(line);
            }
            return self.fail(error);
        }
        if let Err(error) = self.patience.spend(self.plan, self.now, self.chronicle.history.sent - sent, timed_out) {
            self.fail(error);
        }
        self.notice(position, before);
        self.ambush();
    }

    /// The part of a step that runs an author's code. It takes `line` once that is written.
    fn act(
        &mut self,
        position: usize,
        stimulus: Stimulus<MessageOf<P>>,
        line: &mut Option<TraceStep>,
    ) -> Result<(), ElectionError> {
        let Actor { running: Some(running), kit, .. } = &mut self.actors[position] else { return Ok(()) };
        let site = self.plan.network.site(position);
        kit.begin_step(None);
        let stepped = running.step_with(site, self.plan.rules, stimulus, &mut self.outbox, kit);
        stepped.map_err(|fault| self.plan.blame(position, *fault))?;
        if let (Some(recorder), Some(mut step)) = (self.recorder, line.clone()) {
            step.timers = kit.timers.iter().map(|&change| change.into()).collect();
            (step.coins, step.term) = (kit.coins.clone(), self.plan.profile.terms.then_some(kit.term));
            recorder.step(step, running, &self.outbox)?;
            *line = None;
        }
        for change in &kit.timers {
            self.alarms.set(position, change.name, change.ticks.map(|ticks| self.now + ticks));
            self.patience.note_timer(self.now, change.ticks.unwrap_or(0));
        }
        for (port, message) in self.outbox.drain(..) {
            let kind = running.standing.count(P::Processor::kind(&message), site.degree());
            self.tally.count(kind, P::Processor::size(&message));
            self.posted.push(Letter { from: position, port, number: self.chronicle.history.sent, message });
            self.chronicle.history.sent += 1;
            self.unfinished += 1;
        }
        Ok(())
    }

    /// Takes the processor at `position` down. Returns whether it was up.
    pub fn crash(&mut self, position: usize) -> bool {
        let actor = &mut self.actors[position];
        let before = actor.view();
        let Some(running) = actor.running.take() else { return false };
        actor.kit.term = 0;
        self.unfinished -= usize::from(std::mem::take(&mut actor.must_start));
        self.alarms.clear(position);
        self.record(position, TraceEvent::Crash, None);
        self.notice(position, before);
        if let Err(message) = panics::catch(|| drop(running)) {
            self.fail(self.plan.blame(position, Fault::Panicked { message }));
        }
        true
    }

    /// Tells the chronicle how the processor at `position` has changed, after the trace has the step that changed it.
    fn notice(&mut self, position: usize, before: Option<View>) {
        let (after, own) = (self.actors[position].view(), self.plan.network.ids()[position]);
        if after == before {
            return;
        }
        self.patience.note_change(self.now);
        let leads = |view: Option<View>| view.and_then(|(leader, _, term)| (leader == Some(own)).then_some(term));
        if leads(after) != leads(before) {
            self.chronicle.note(self.plan, self.now, position, leads(after));
            if let (Some(recorder), Some(_)) = (self.recorder, &self.chronicle.breach) {
                recorder.blame_last_step();
            }
        }
    }

    /// Writes something that is no processor's doing to the trace.
    pub fn record(&mut self, position: usize, event: TraceEvent, received: Option<u64>) {
        let Some(recorder) = self.recorder else { return };
        if let Err(error) = recorder.write(self.line(position, Some(event), received)) {
            self.fail(error);
        }
    }

    fn line(&self, position: usize, event: Option<TraceEvent>, received: Option<u64>) -> TraceStep {
        let has_time = self.plan.runner == Runner::Simulator || self.plan.is_timed;
        let time = has_time.then(|| self.now as f64 / TICKS_PER_DELAY as f64);
        TraceStep { event, time, ..TraceStep::new(position, received) }
    }

    pub fn fail(&mut self, error: ElectionError) {
        self.stop.get_or_insert(Stop::Failed(error));
    }
}
