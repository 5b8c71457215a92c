//! Tests what the search assumes: that a step depends only on the written state and the event.
//!
//! The search keeps one processor for each written state, and takes each step once, on a copy. The audit takes those
//! steps again, in walks on which one processor is never copied or exchanged. So the processor carries along whatever
//! its written state leaves out, and must still do at each step what the search remembers. A real run first departs
//! from the search at such a step, so a departure always lies on some walk.
//!
//! There are too many walks to take all. A round takes every step at least once, and goes on from it at random.

use fastrand::Rng;
use rootmesh_core::election::{Fault, Stepper};

use super::cases::Case;
use super::limit::Limit;
use super::violation::CheckError;

/// More rounds than this find nothing new, even in a very small search.
const MOST_ROUNDS: u32 = 256;

/// How often a step that has differed is taken from one and the same state, to tell chance from hidden state.
const RETRIES: usize = 4096;

/// Why an audit has not passed.
pub(super) enum Doubt {
    Limit(Limit),
    Error(CheckError),
}

/// The processors' states that a search has met, numbered from 0, and the steps that it has taken from them.
pub(super) trait Remembered {
    type Step: Copy;

    /// The number of states.
    fn len(&self) -> u32;

    /// The position of the processor whose state this is.
    fn node(&self, local: u32) -> usize;

    /// A copy of the processor that was first found in this state.
    fn copy(&self, local: u32) -> Result<Stepper, Fault>;

    /// Every step that has been taken, by the state that it was taken from.
    fn steps(&self) -> Vec<Self::Step>;

    /// The state that `step` was taken from.
    fn origin(&self, step: Self::Step) -> u32;

    /// A new processor for `node`, ready for its first step, and its state; unless it does other than before.
    fn begin_again(&self, case: &Case, node: usize) -> Option<(Stepper, u32)>;

    /// Makes `stepper` take `step`. Returns its new state, unless it does other than is remembered.
    fn take_again(&self, stepper: &mut Stepper, step: Self::Step) -> Option<u32>;
}

struct Audit<'a, R: Remembered> {
    case: &'a Case<'a>,
    locals: &'a R,
    /// By state. Those from state `n` begin at `first[n]`, and this round has taken the ones before `untaken[n]`.
    steps: Vec<R::Step>,
    first: Vec<usize>,
    untaken: Vec<usize>,
    /// A walk ends after this many steps in a row that the round has taken before.
    patience: u32,
    random: Rng,
    spent: u64,
}

/// Audits a finished search: one round, and more until it has spent `effort` steps.
pub(super) fn audit(case: &Case, locals: &impl Remembered, effort: u64) -> Result<(), Doubt> {
    let steps = locals.steps();
    let first =
        Vec::from_iter((0..=locals.len()).map(|local| steps.partition_point(|&step| locals.origin(step) < local)));
    let mut audit =
        Audit { case, locals, steps, first, untaken: vec![], patience: 0, random: Rng::with_seed(0), spent: 0 };
    for round in 0..MOST_ROUNDS {
        audit.round(round)?;
        if audit.spent >= effort {
            break;
        }
    }
    Ok(())
}

impl<R: Remembered> Audit<'_, R> {
    fn round(&mut self, round: u32) -> Result<(), Doubt> {
        self.patience = 8 << (round % 5);
        self.untaken.clone_from(&self.first);
        self.first.windows(2).for_each(|range| self.random.shuffle(&mut self.steps[range[0]..range[1]]));
        for node in 0..self.case.network.nodes() {
            self.spent += 1;
            let (stepper, local) = self.locals.begin_again(self.case, node).ok_or_else(|| self.unrepeatable(node))?;
            self.walk(stepper, local)?;
        }
        for local in 0..self.locals.len() {
            while self.untaken[local as usize] < self.first[local as usize + 1] {
                let copy = self.locals.copy(local).map_err(|_| self.unrepeatable(self.locals.node(local)))?;
                self.walk(copy, local)?;
            }
        }
        Ok(())
    }

    /// Steps `stepper`, whose written state is `local`, onwards.
    fn walk(&mut self, mut stepper: Stepper, mut local: u32) -> Result<(), Doubt> {
        let mut repeats = 0;
        loop {
            self.case.deadline.check().map_err(Doubt::Limit)?;
            let (choices, untaken) =
                (self.first[local as usize]..self.first[local as usize + 1], &mut self.untaken[local as usize]);
            let index = if *untaken < choices.end {
                (repeats, *untaken) = (0, *untaken + 1);
                *untaken - 1
            } else if choices.is_empty() || repeats == self.patience {
                return Ok(());
            } else {
                repeats += 1;
                self.random.usize(choices)
            };
            self.spent += 1;
            let step = self.steps[index];
            local = self.locals.take_again(&mut stepper, step).ok_or_else(|| self.explain(step))?;
        }
    }

    /// Why `step` did not do what it did in the search.
    fn explain(&self, step: R::Step) -> Doubt {
        let local = self.locals.origin(step);
        let node = self.locals.node(local);
        let is_as_remembered =
            |_| self.locals.copy(local).is_ok_and(|mut copy| self.locals.take_again(&mut copy, step).is_some());
        if !(0..RETRIES).all(is_as_remembered) {
            return self.unrepeatable(node);
        }
        let (algorithm, node) = (self.case.profile.name.to_string(), self.case.network.name(node));
        Doubt::Error(CheckError::HiddenState { algorithm, node })
    }

    fn unrepeatable(&self, node: usize) -> Doubt {
        let (algorithm, node) = (self.case.profile.name.to_string(), self.case.network.name(node));
        Doubt::Error(CheckError::Unrepeatable { algorithm, node })
    }
}
