//! The processors' states and steps, by number. A step is pure, so each is taken only once and then remembered.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rootmesh_core::election::{Algorithm, Ending, Fault, Network, Port, Sent, Stepper, is_announcement};

use super::audit::Remembered;
use super::cases::Case;
use super::interner::Interner;

/// A message's arrival on a port, in one state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step {
    pub local: u32,
    pub from: Port,
    pub message: u32,
}

/// What a step does.
#[derive(Clone)]
pub(super) struct Effect {
    /// The processor's state afterwards.
    pub local: u32,
    /// How many of its sends are the algorithm's own messages.
    pub own: u32,
    /// Whether this is the step in which it becomes a leader.
    pub takes_lead: bool,
    sends: Range<usize>,
}

pub(super) struct Locals<'a> {
    network: &'a Network,
    /// Each state's bytes, followed by its processor's position.
    numbers: Interner<u8>,
    steppers: Vec<Stepper>,
    endings: Vec<Ending>,
    pub messages: Interner<u8>,
    effects: HashMap<Step, Effect>,
    /// By position.
    starts: HashMap<usize, Effect>,
    sends: Vec<(Port, u32)>,
    /// The size of the largest message so far.
    pub largest_message: usize,
    /// If this is one thread's cache: where steps are really taken. Its lock keeps each processor to one thread at a
    /// time, as plugins are promised.
    common: Option<Arc<Mutex<Locals<'a>>>>,
}

impl<'a> Locals<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (numbers, messages) = (Interner::new(), Interner::new());
        Locals {
            network,
            numbers,
            steppers: Vec::new(),
            endings: Vec::new(),
            messages,
            effects: HashMap::new(),
            starts: HashMap::new(),
            sends: Vec::new(),
            largest_message: 0,
            common: None,
        }
    }

    /// A cache of these for another thread, which can receive but not create or start. This becomes one too.
    pub fn share(&mut self) -> Locals<'a> {
        let network = self.network;
        if self.common.is_none() {
            let common = std::mem::replace(self, Locals::new(network));
            self.catch_up(&common);
            self.common = Some(Arc::new(Mutex::new(common)));
        }
        let mut cache = Locals { common: self.common.clone(), ..Locals::new(network) };
        cache.catch_up(self);
        cache
    }

    /// All that the threads have learned, once they are done.
    pub fn into_whole(self) -> Locals<'a> {
        let Some(common) = &self.common else { return self };
        std::mem::replace(&mut common.lock(), Locals::new(self.network))
    }

    /// The bytes that the threads hold in common.
    pub fn shared_memory(&self) -> usize {
        self.common.as_ref().map_or(0, |common| common.lock().memory())
    }

    /// The state of the processor at `node` before anything has happened. Created in order, each gets its
    /// position as its number.
    pub fn create(&mut self, algorithm: &dyn Algorithm, node: usize) -> Result<u32, Fault> {
        self.number(node, algorithm.stepper(self.network.site(node))?)
    }

    pub fn start(&mut self, node: usize, local: u32) -> Result<Effect, Fault> {
        let mut stepper = self.copy(local)?;
        let sent = stepper.start(self.network.site(node))?;
        let effect = self.effect(node, local, stepper, &sent)?;
        self.starts.insert(node, effect.clone());
        Ok(effect)
    }

    #[inline]
    pub fn receive(&mut self, node: usize, step: Step) -> Result<Effect, Fault> {
        match self.effects.get(&step) {
            Some(effect) => Ok(effect.clone()),
            None => self.receive_afresh(node, step),
        }
    }

    /// A step's messages with their ports. They are sorted by port, and on each port in the order of sending.
    #[inline]
    pub fn sends(&self, effect: &Effect) -> &[(Port, u32)] {
        &self.sends[effect.sends.clone()]
    }

    pub fn ending(&self, local: u32) -> &Ending {
        &self.endings[local as usize]
    }

    pub fn leads(&self, node: usize, local: u32) -> bool {
        self.ending(local).leader == Some(self.network.ids()[node])
    }

    pub fn message(&self, number: u32) -> &[u8] {
        self.messages.get(number)
    }

    /// What a step that has been taken does.
    pub fn effect_of(&self, step: Step) -> &Effect {
        &self.effects[&step]
    }

    fn has_had(&self, stepper: &Stepper, mut sent: Vec<Sent>, effect: &Effect) -> bool {
        sent.sort_by_key(|sent| sent.port);
        let remembered = self.sends(effect).iter().map(|&(port, message)| (port, self.message(message)));
        remembered.eq(sent.iter().map(|sent| (sent.port, &*sent.bytes))) && self.is_in(stepper, effect.local)
    }

    fn is_in(&self, stepper: &Stepper, local: u32) -> bool {
        stepper.state_bytes().is_ok_and(|bytes| bytes == self.written(local).0)
            && stepper.ending().is_ok_and(|ending| ending == *self.ending(local))
    }

    /// A state's bytes, and its processor's position.
    fn written(&self, local: u32) -> (&[u8], usize) {
        let (bytes, node) = self.numbers.get(local).split_last_chunk().expect("a position ends each key");
        (bytes, u32::from_le_bytes(*node) as usize)
    }

    /// What a stepper holds is hidden. It is taken to be a small allocation and four times its canonical bytes, whose
    /// numbers are packed.
    pub fn memory(&self) -> usize {
        let steppers =
            self.steppers.len() * (size_of::<Stepper>() + 64) + size_of_val(&*self.endings) + 4 * self.numbers.memory();
        let effects = self.effects.allocation_size() + size_of_val(&*self.sends);
        steppers + effects + self.numbers.memory() + self.messages.memory()
    }

    #[cold]
    fn receive_afresh(&mut self, node: usize, Step { local, from, message }: Step) -> Result<Effect, Fault> {
        let effect = if let Some(common) = self.common.clone() {
            let mut common = common.lock();
            let (effect, first) = (common.receive(node, Step { local, from, message })?, self.sends.len());
            self.sends.extend_from_slice(common.sends(&effect));
            self.catch_up(&common);
            Effect { sends: first..self.sends.len(), ..effect }
        } else {
            let mut stepper = self.copy(local)?;
            let sent = stepper.receive(self.network.site(node), from, self.messages.get(message))?;
            self.effect(node, local, stepper, &sent)?
        };
        self.effects.insert(Step { local, from, message }, effect.clone());
        Ok(effect)
    }

    fn catch_up(&mut self, ahead: &Locals) {
        self.endings.extend_from_slice(&ahead.endings[self.endings.len()..]);
        self.messages.catch_up(&ahead.messages);
    }

    fn effect(&mut self, node: usize, before: u32, after: Stepper, sent: &[Sent]) -> Result<Effect, Fault> {
        let local = self.number(node, after)?;
        self.largest_message = sent.iter().map(|sent| sent.size).fold(self.largest_message, usize::max);
        let first = self.sends.len();
        self.sends.extend(sent.iter().map(|sent| (sent.port, self.messages.number(&sent.bytes))));
        self.sends[first..].sort_by_key(|&(port, _)| port);
        Ok(Effect {
            local,
            own: sent.iter().filter(|sent| !is_announcement(sent.kind)).count() as u32,
            takes_lead: self.leads(node, local) && !self.leads(node, before),
            sends: first..self.sends.len(),
        })
    }

    fn number(&mut self, node: usize, stepper: Stepper) -> Result<u32, Fault> {
        let mut key = stepper.state_bytes()?;
        key.extend((node as u32).to_le_bytes());
        let number = self.numbers.number(&key);
        if number as usize == self.endings.len() {
            self.endings.push(stepper.ending()?);
            self.steppers.push(stepper);
        }
        Ok(number)
    }
}

impl Remembered for Locals<'_> {
    type Step = Step;

    fn origin(&self, step: Step) -> u32 {
        step.local
    }

    fn len(&self) -> u32 {
        self.endings.len() as u32
    }

    fn node(&self, local: u32) -> usize {
        self.written(local).1
    }

    fn copy(&self, local: u32) -> Result<Stepper, Fault> {
        self.steppers[local as usize].duplicate()
    }

    fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::from_iter(self.effects.keys().copied());
        steps.sort_unstable();
        steps
    }

    fn begin_again(&self, case: &Case, node: usize) -> Option<(Stepper, u32)> {
        let site = self.network.site(node);
        let mut stepper = case.algorithm.stepper(site).ok().filter(|stepper| self.is_in(stepper, node as u32))?;
        let Some(effect) = self.starts.get(&node) else { return Some((stepper, node as u32)) };
        let sent = stepper.start(site).ok()?;
        self.has_had(&stepper, sent, effect).then_some((stepper, effect.local))
    }

    fn take_again(&self, stepper: &mut Stepper, step: Step) -> Option<u32> {
        let sent = stepper.receive(self.network.site(self.node(step.local)), step.from, self.message(step.message));
        let effect = self.effect_of(step);
        self.has_had(stepper, sent.ok()?, effect).then_some(effect.local)
    }
}
