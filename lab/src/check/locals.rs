//! The processors' states and steps, by number. A step is pure, so each is taken only once and then remembered.

use std::ops::Range;

use hashbrown::HashMap;
use rootmesh_core::election::{Algorithm, Ending, Fault, Network, Port, Sent, Stepper, is_announcement};

use super::interner::Interner;

/// One state of one processor.
struct Local {
    stepper: Stepper,
    ending: Ending,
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
    locals: Vec<Local>,
    messages: Interner<u8>,
    /// By state, port and message.
    effects: HashMap<(u32, Port, u32), Effect>,
    sends: Vec<(Port, u32)>,
}

impl<'a> Locals<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (numbers, messages) = (Interner::new(), Interner::new());
        Locals { network, numbers, locals: Vec::new(), messages, effects: HashMap::new(), sends: Vec::new() }
    }

    /// The state of the processor at `node` before anything has happened.
    pub fn create(&mut self, algorithm: &dyn Algorithm, node: usize) -> Result<u32, Fault> {
        self.number(node, algorithm.stepper(self.network.site(node))?)
    }

    pub fn start(&mut self, node: usize, local: u32) -> Result<Effect, Fault> {
        let mut stepper = self.locals[local as usize].stepper.duplicate()?;
        let sent = stepper.start(self.network.site(node))?;
        self.effect(node, local, stepper, &sent)
    }

    #[inline]
    pub fn receive(&mut self, node: usize, local: u32, from: Port, message: u32) -> Result<Effect, Fault> {
        match self.effects.get(&(local, from, message)) {
            Some(effect) => Ok(effect.clone()),
            None => self.receive_afresh(node, local, from, message),
        }
    }

    /// A step's messages with their ports. They are sorted by port, and on each port in the order of sending.
    #[inline]
    pub fn sends(&self, effect: &Effect) -> &[(Port, u32)] {
        &self.sends[effect.sends.clone()]
    }

    pub fn ending(&self, local: u32) -> &Ending {
        &self.locals[local as usize].ending
    }

    pub fn leads(&self, node: usize, local: u32) -> bool {
        self.ending(local).leader == Some(self.network.ids()[node])
    }

    pub fn message(&self, number: u32) -> &[u8] {
        self.messages.get(number)
    }

    /// What a stepper holds is hidden. It is taken to be a small allocation and four times its canonical bytes, whose
    /// numbers are packed.
    pub fn memory(&self) -> usize {
        let steppers = self.locals.len() * (size_of::<Local>() + 64) + 4 * self.numbers.memory();
        let effects = self.effects.allocation_size() + size_of_val(&*self.sends);
        steppers + effects + self.numbers.memory() + self.messages.memory()
    }

    #[cold]
    fn receive_afresh(&mut self, node: usize, local: u32, from: Port, message: u32) -> Result<Effect, Fault> {
        let mut stepper = self.locals[local as usize].stepper.duplicate()?;
        let sent = stepper.receive(self.network.site(node), from, self.messages.get(message))?;
        let effect = self.effect(node, local, stepper, &sent)?;
        self.effects.insert((local, from, message), effect.clone());
        Ok(effect)
    }

    fn effect(&mut self, node: usize, before: u32, after: Stepper, sent: &[Sent]) -> Result<Effect, Fault> {
        let local = self.number(node, after)?;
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
        if number as usize == self.locals.len() {
            self.locals.push(Local { ending: stepper.ending()?, stepper });
        }
        Ok(number)
    }
}
