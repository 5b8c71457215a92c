//! One run with timers, chance or faults, on fresh processors. It is recorded, and judged after every step.

use std::collections::BTreeMap;

use rootmesh_core::election::{
    ElectionError, Ending, Fault, LossCause, Port, Safety, Stepper, Stimulus, TraceEvent, TraceStep,
};

use super::event::{Event, Kind, flaw};
use crate::check::cases::Case;
use crate::check::post::{Post, Stuck};
use crate::check::run::{blame, describe};
use crate::check::violation::Violation;

struct Node {
    stepper: Stepper,
    /// `None` while it is down.
    ending: Option<Ending>,
    must_start: bool,
    /// The tick at which each timer ends.
    timers: BTreeMap<&'static str, u64>,
}

pub(in crate::check) struct TimedRun<'a> {
    case: &'a Case<'a>,
    pub steps: Vec<TraceStep>,
    pub(super) events: Vec<Event>,
    nodes: Vec<Node>,
    post: Post<'a>,
    safety: Safety,
    /// It stays out of the trace, where most steps would share a tick and so be drawn on top of each other.
    now: u64,
    /// Whether there has been a fault, after which no bound holds.
    has_suffered: bool,
}

impl<'a> TimedRun<'a> {
    pub fn new(case: &'a Case<'a>) -> Result<Self, Violation> {
        let create = |node: usize| {
            let stepper = case.algorithm.stepper(case.network.site(node))?;
            stepper.state_bytes()?;
            Ok(Node {
                ending: Some(stepper.ending()?),
                stepper,
                must_start: case.initiators[node],
                timers: BTreeMap::new(),
            })
        };
        let nodes = (0..case.network.nodes()).map(|node| create(node).map_err(|fault| blame(case, node, fault)));
        let (nodes, post, safety) = (nodes.collect::<Result<_, _>>()?, Post::new(case), Safety::default());
        Ok(TimedRun { case, steps: Vec::new(), events: Vec::new(), nodes, post, safety, now: 0, has_suffered: false })
    }

    /// Lets `event` happen. Of equal messages on one channel, it takes the oldest.
    pub(super) fn happen(&mut self, Event { node, kind, coins }: &Event) -> Result<(), Stuck> {
        let cause = if self.nodes[*node].ending.is_some() { LossCause::Chance } else { LossCause::Down };
        let (event, received) = match kind {
            Kind::Start => (None, None),
            Kind::Receive(port, bytes) => (None, Some(self.post.find(*node, *port, bytes)?)),
            Kind::Lose(port, bytes) => (Some(TraceEvent::Loss { cause }), Some(self.post.find(*node, *port, bytes)?)),
            Kind::Timeout(timer) => (Some(TraceEvent::Timeout { timer: (*timer).to_owned() }), None),
            Kind::Crash => (Some(TraceEvent::Crash), None),
            Kind::Restart => (Some(TraceEvent::Restart), None),
        };
        let mut step = TraceStep::new(*node, received);
        (step.event, step.coins) = (event, coins.clone());
        self.follow(&step)
    }

    /// Takes a step of a trace. Only its node, its cause and its coins are read.
    pub fn follow(&mut self, planned: &TraceStep) -> Result<(), Stuck> {
        let (node, mut step) = (planned.node, TraceStep::new(planned.node, planned.received));
        (step.event, step.coins) = (planned.event.clone(), planned.coins.clone());
        let kind = self.begin(planned)?;
        let acted = match &kind {
            Some(Kind::Start) => self.act(Stimulus::Start, &mut step),
            Some(Kind::Receive(port, bytes)) => self.act(Stimulus::Message(*port, bytes), &mut step),
            Some(Kind::Timeout(timer)) => self.act(Stimulus::Timer(timer), &mut step),
            Some(Kind::Restart) => self.act(Stimulus::Recover, &mut step),
            Some(Kind::Crash) => self.crash(node),
            Some(Kind::Lose(..)) | None => Ok(()),
        };
        self.events.extend(kind.map(|kind| Event { node, kind, coins: step.coins.clone() }));
        self.steps.push(step);
        acted.map_err(|fault| Stuck::Wrong(blame(self.case, node, fault)))?;
        let noted = self.safety.note(self.case.profile, self.case.network, node, self.nodes[node].ending.as_ref());
        noted.map_err(|error| Stuck::Wrong(error.into()))
    }

    /// What is wrong with the run as a whole, now that its steps are over.
    pub fn judge(&self) -> Option<Violation> {
        let is_silent = self.is_quiet() && self.nodes.iter().all(|node| node.timers.is_empty());
        let wrong = is_silent.then(|| self.flaw()).flatten().map(Violation::from);
        wrong.or(self.post.past_bound().filter(|_| !self.has_suffered))
    }

    /// What is wrong, given that the run can always come back to where it is now.
    pub fn judge_as_trap(&self) -> Option<Violation> {
        let why = match (self.flaw(), self.case.profile.reelects) {
            (None, true) => return None,
            (None, false) => "messages or timers still go on".to_owned(),
            (Some(ElectionError::NoLeader), _) => "no node leads".to_owned(),
            (Some(ElectionError::Undecided { node } | ElectionError::NeitherLostNorTold { node }), _) => {
                format!("node {node:?} has not learned the leader")
            }
            (Some(ElectionError::PutAside { node, messages }), _) => format!("node {node:?} has {messages} put aside"),
            (Some(error), _) => error.in_names(self.case.network),
        };
        Some(Violation::NoGoodEnding { why })
    }

    fn flaw(&self) -> Option<ElectionError> {
        flaw(self.case, &Vec::from_iter(self.nodes.iter().map(|node| node.ending.as_ref())))
    }

    fn is_quiet(&self) -> bool {
        self.post.is_empty() && self.nodes.iter().all(|node| !node.must_start)
    }

    /// Takes away the message or timer that causes `step`, if the rules let it happen now. It is `None` for a step that
    /// changes nothing here, as a partition shows in the messages that it loses.
    fn begin(&mut self, step: &TraceStep) -> Result<Option<Kind>, Stuck> {
        let Node { ending, must_start, .. } = self.nodes.get(step.node).ok_or(Stuck::Impossible)?;
        let kind = match (&step.event, step.received, ending.is_some(), *must_start) {
            (None, None, _, true) => Kind::Start,
            (None, Some(number), true, false) => self.take(step.node, number, Kind::Receive)?,
            (Some(TraceEvent::Loss { .. }), Some(number), ..) => self.take(step.node, number, Kind::Lose)?,
            (Some(TraceEvent::Timeout { timer }), ..) => Kind::Timeout(self.end_timer(step.node, timer)?),
            (Some(TraceEvent::Crash), _, true, _) => Kind::Crash,
            (Some(TraceEvent::Restart), _, false, _) => Kind::Restart,
            (Some(TraceEvent::Partition { .. } | TraceEvent::Heal { .. }), ..) => return Ok(None),
            _ => return Err(Stuck::Impossible),
        };
        self.nodes[step.node].must_start &= !step.acts();
        self.has_suffered |= matches!(kind, Kind::Lose(..) | Kind::Crash);
        Ok(Some(kind))
    }

    fn take(&mut self, node: usize, number: u64, kind: fn(Port, Vec<u8>) -> Kind) -> Result<Kind, Stuck> {
        self.post.take(node, number).map(|(port, bytes)| kind(port, bytes))
    }

    /// The clock moves on to the timer's end, unless that comes early.
    fn end_timer(&mut self, node: usize, timer: &str) -> Result<&'static str, Stuck> {
        let (name, ends) = self.nodes[node].timers.remove_entry(timer).ok_or(Stuck::Impossible)?;
        if self.is_quiet() && self.nodes.iter().flat_map(|node| node.timers.values()).all(|&other| other >= ends) {
            self.now = ends;
        } else {
            self.has_suffered = true;
        }
        Ok(name)
    }

    fn crash(&mut self, position: usize) -> Result<(), Fault> {
        let (node, mut fresh) =
            (&mut self.nodes[position], self.case.algorithm.stepper(self.case.network.site(position))?);
        node.stepper.saved().into_iter().for_each(|saved| fresh.restore(saved));
        *node = Node { stepper: fresh, ending: None, must_start: false, timers: BTreeMap::new() };
        Ok(())
    }

    /// Calls the algorithm just as the search does, so that whatever failed there fails here.
    fn act(&mut self, stimulus: Stimulus<&[u8]>, step: &mut TraceStep) -> Result<(), Fault> {
        let (node, site) = (&mut self.nodes[step.node], self.case.network.site(step.node));
        let mut stepper = node.stepper.duplicate()?;
        let effects = stepper.step(site, stimulus, &Vec::from_iter(step.coins.iter().map(|coin| coin.value)))?;
        let (_, ending) = (stepper.state_bytes()?, stepper.ending()?);
        describe(step, &stepper, site, &ending);
        (step.coins, step.term) = (effects.coins, self.case.profile.terms.then_some(ending.term));
        self.post.send(step, &stepper, effects.sent);
        for change in effects.timers {
            step.timers.push(change.into());
            _ = match change.ticks {
                Some(ticks) => node.timers.insert(change.name, self.now + ticks),
                None => node.timers.remove(change.name),
            };
        }
        (node.stepper, node.ending) = (stepper, Some(ending));
        Ok(())
    }
}
