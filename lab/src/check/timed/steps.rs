//! The algorithm's own states and steps, by number. Each step is taken once for each way that its coins can fall.

use std::ops::Range;

use hashbrown::HashMap;
use rootmesh_core::election::{Coin, Effects, Ending, Fault, Port, Stepper, Stimulus};

use crate::check::audit::Remembered;
use crate::check::cases::Case;
use crate::check::interner::Interner;
use crate::check::limit::Limit;

/// The most ways that the coins of one step may fall.
const MOST_WAYS: u32 = 1 << 16;

/// Why a processor takes a step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    Start,
    Letter(u32),
    Timer(&'static str),
    Recover,
}

/// A step, with its coins fallen one way.
pub(super) struct Taken {
    from: u32,
    cause: Cause,
    /// The state afterwards, unless the step broke the rules. Then the effects hold only the coins that lead to that.
    pub to: Option<u32>,
    pub effects: Effects,
}

pub(super) struct Steps<'a> {
    case: &'a Case<'a>,
    /// Each state's bytes, followed by its processor's position.
    states: Interner<u8>,
    steppers: Vec<Stepper>,
    pub endings: Vec<Ending>,
    /// Each message's bytes, followed by the port that it arrives on.
    letters: Interner<u8>,
    pub taken: Vec<Taken>,
    ways: HashMap<(u32, Cause), Range<usize>>,
    pub largest_message: usize,
    effects_memory: usize,
}

fn joined(bytes: &[u8], suffix: u32) -> Vec<u8> {
    [bytes, &suffix.to_le_bytes()].concat()
}

fn split(key: &[u8]) -> (&[u8], u32) {
    let (bytes, suffix) = key.split_last_chunk().expect("a number ends each key");
    (bytes, u32::from_le_bytes(*suffix))
}

impl<'a> Steps<'a> {
    /// With a fresh processor for each position, whose state has that number.
    pub fn new(case: &'a Case<'a>) -> Result<Self, Fault> {
        let mut steps = Steps {
            case,
            states: Interner::new(),
            steppers: Vec::new(),
            endings: Vec::new(),
            letters: Interner::new(),
            taken: Vec::new(),
            ways: HashMap::new(),
            largest_message: 0,
            effects_memory: 0,
        };
        for node in 0..case.network.nodes() {
            steps.number(node, case.algorithm.stepper(case.network.site(node))?)?;
        }
        Ok(steps)
    }

    pub fn number_letter(&mut self, port: Port, message: &[u8]) -> u32 {
        self.letters.number(&joined(message, port.0))
    }

    pub fn letter(&self, letter: u32) -> (Port, &[u8]) {
        let (message, port) = split(self.letters.get(letter));
        (Port(port), message)
    }

    /// What a crash leaves of `local`: a fresh state, with what was saved.
    pub fn crashed(&mut self, local: u32) -> Result<u32, Fault> {
        let node = self.node(local);
        let mut fresh = self.copy(node as u32)?;
        self.steppers[local as usize].saved().into_iter().for_each(|saved| fresh.restore(saved));
        self.number(node, fresh)
    }

    /// The places in `taken` of all the ways that a step can go, up to the first that breaks the rules.
    pub fn ways(&mut self, from: u32, cause: Cause) -> Result<Range<usize>, Limit> {
        if let Some(known) = self.ways.get(&(from, cause)) {
            return Ok(known.clone());
        }
        let (first, mut coins) = (self.taken.len(), Vec::new());
        for _ in 0..MOST_WAYS {
            self.case.deadline.check()?;
            let taken = self.take(from, cause, coins);
            let next = taken.to.and_then(|_| next_fall(&taken.effects.coins));
            self.taken.push(taken);
            let Some(next) = next else {
                self.ways.insert((from, cause), first..self.taken.len());
                return Ok(first..self.taken.len());
            };
            coins = next;
        }
        self.taken.truncate(first);
        Err(Limit::Coins(MOST_WAYS.into()))
    }

    /// What a stepper holds is hidden. It is taken to be two small allocations and four times its canonical bytes.
    pub fn memory(&self) -> usize {
        let states = self.steppers.len() * 256 + size_of_val(&*self.endings) + 5 * self.states.memory();
        states + self.letters.memory() + size_of_val(&*self.taken) + self.effects_memory + self.ways.allocation_size()
    }

    fn take(&mut self, from: u32, cause: Cause, coins: Vec<Coin>) -> Taken {
        let stepped = self.copy(from).and_then(|mut stepper| {
            let effects = self.step(&mut stepper, from, cause, &coins)?;
            Ok((self.number(self.node(from), stepper)?, effects))
        });
        let Ok((to, effects)) = stepped else {
            let mut effects = Effects::default();
            effects.coins = coins;
            return Taken { from, cause, to: None, effects };
        };
        for sent in &effects.sent {
            self.largest_message = self.largest_message.max(sent.size);
            self.effects_memory += size_of_val(sent) + sent.bytes.len().max(32);
        }
        self.effects_memory += 64 + 4 * size_of_val(&*effects.timers) + size_of_val(&*effects.coins);
        Taken { from, cause, to: Some(to), effects }
    }

    fn step(&self, stepper: &mut Stepper, from: u32, cause: Cause, coins: &[Coin]) -> Result<Effects, Fault> {
        let stimulus = match cause {
            Cause::Start => Stimulus::Start,
            Cause::Letter(letter) => {
                let (port, message) = self.letter(letter);
                Stimulus::Message(port, message)
            }
            Cause::Timer(name) => Stimulus::Timer(name),
            Cause::Recover => Stimulus::Recover,
        };
        let values = Vec::from_iter(coins.iter().map(|coin| coin.value));
        stepper.step(self.case.network.site(self.node(from)), stimulus, &values)
    }

    fn number(&mut self, node: usize, stepper: Stepper) -> Result<u32, Fault> {
        let (bytes, ending) = (stepper.state_bytes()?, stepper.ending()?);
        let number = self.states.number(&joined(&bytes, node as u32));
        if number == self.len() {
            self.endings.push(ending);
            self.steppers.push(stepper);
        }
        Ok(number)
    }

    fn is_in(&self, stepper: &Stepper, local: u32) -> bool {
        stepper.state_bytes().is_ok_and(|bytes| bytes == split(self.states.get(local)).0)
            && stepper.ending().is_ok_and(|ending| ending == self.endings[local as usize])
    }
}

/// The beginning of the next way for coins to fall, as an odometer turns.
fn next_fall(coins: &[Coin]) -> Option<Vec<Coin>> {
    let turning = coins.iter().rposition(|coin| coin.value + 1 < coin.of)?;
    let mut next = coins[..=turning].to_vec();
    next[turning].value += 1;
    Some(next)
}

impl Remembered for Steps<'_> {
    type Step = usize;

    fn len(&self) -> u32 {
        self.endings.len() as u32
    }

    fn node(&self, local: u32) -> usize {
        split(self.states.get(local)).1 as usize
    }

    fn copy(&self, local: u32) -> Result<Stepper, Fault> {
        self.steppers[local as usize].duplicate()
    }

    fn steps(&self) -> Vec<usize> {
        let mut steps = Vec::from_iter(0..self.taken.len());
        steps.sort_by_key(|&step| self.origin(step));
        steps
    }

    fn origin(&self, step: usize) -> u32 {
        self.taken[step].from
    }

    fn begin_again(&self, case: &Case, node: usize) -> Option<(Stepper, u32)> {
        let stepper = case.algorithm.stepper(case.network.site(node)).ok()?;
        self.is_in(&stepper, node as u32).then_some((stepper, node as u32))
    }

    fn take_again(&self, stepper: &mut Stepper, step: usize) -> Option<u32> {
        let Taken { from, cause, to, effects } = &self.taken[step];
        let again = self.step(stepper, *from, *cause, &effects.coins).ok()?;
        to.filter(|&to| again == *effects && self.is_in(stepper, to))
    }
}
