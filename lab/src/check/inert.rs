//! The reduction for unordered links, where any message may be overtaken by one that is yet to be sent.
//!
//! # The rule
//! A delivery is *inert* if it leaves its processor's state as it was: the message is dropped, or passed on. A state
//! that has an inert delivery tries only that one. The search thereby assumes that the message would have done just the
//! same later on. Afterwards it tests that, in every state that the processor has been seen to reach from there. If a
//! message fails the test, the search is made again, and never hurries that message.
//!
//! # Why nothing is missed
//! A violation is a real run, whatever was assumed. So let the search end with none, and so with no cycle, and let the
//! test pass. The claim is that any run from an explored state has the steps of an explored run, or of part of one, with
//! the changes of state in the same order at each processor. Use induction from the silent states backwards. A state
//! that tries every delivery inherits the claim. Otherwise it tries one inert delivery, of m. What a run does before it
//! delivers m is possible after that delivery too, as all states are the same and more messages block nothing. By
//! induction, then, the processor is in a state that has been seen when m reaches it, and by the test m does the same
//! there. So the delivery can be moved to the front. Explored runs are finite, hence all runs are, and each has the
//! ending and the messages of an explored one.

use hashbrown::HashSet;
use itertools::Itertools;
use rootmesh_core::election::Port;

use super::audit::Remembered;
use super::interner::Interner;
use super::limit::{Deadline, Limit};
use super::locals::{Locals, Step};
use super::model::{Delivery, Model};

/// The messages, each at one position and port, whose delivery must not be hurried.
pub(super) struct Unhurried {
    arrivals: HashSet<(usize, Port, u32)>,
    /// What those numbers mean. The next search must begin with them.
    pub messages: Interner<u8>,
}

impl Unhurried {
    pub fn new() -> Unhurried {
        Unhurried { arrivals: HashSet::new(), messages: Interner::new() }
    }

    /// An inert delivery in the current state. Taking it from the longest queue keeps the queues short.
    pub fn inert_delivery(&self, model: &mut Model) -> Option<Delivery> {
        let (mut best, mut longest) = (None, 0);
        for channel in 0..model.channels.len() {
            if model.is_empty(channel) || model.queue(channel).len() <= longest {
                continue;
            }
            let (node, length) = (model.channels[channel].to, model.queue(channel).len());
            for place in 0..length {
                let delivery = Delivery { channel: channel as u32, place: place as u32 };
                let step = model.step_of(delivery);
                let is_inert = model.locals.receive(node, step).is_ok_and(|effect| effect.local == step.local);
                if is_inert && !self.arrivals.contains(&(node, step.from, step.message)) {
                    (best, longest) = (Some(delivery), length);
                    break;
                }
            }
        }
        best
    }

    /// Tests what a finished search assumed, and adds the messages that fail. Returns whether all passed.
    pub fn confirm(&mut self, locals: &mut Locals, deadline: Deadline) -> Result<bool, Limit> {
        let (mut inert, mut successors) = (Vec::new(), vec![Vec::new(); locals.len() as usize]);
        for step in locals.steps() {
            match locals.effect_of(step).local {
                same if same == step.local => inert.push(step),
                next => successors[step.local as usize].push(next),
            }
        }
        for next in &mut successors {
            *next = next.drain(..).unique().collect();
        }
        let (known_before, mut seen) = (self.arrivals.len(), HashSet::<Step>::from_iter(inert.iter().copied()));
        while let Some(step) = inert.pop() {
            deadline.check()?;
            let node = locals.node(step.local);
            let (arrival, effect) = ((node, step.from, step.message), locals.effect_of(step).clone());
            for &local in &successors[step.local as usize] {
                if self.arrivals.contains(&arrival) {
                    break;
                }
                let later = Step { local, ..step };
                match locals.receive(node, later) {
                    Ok(then) if then.local == local && locals.sends(&then) == locals.sends(&effect) => {
                        inert.extend(seen.insert(later).then_some(later));
                    }
                    _ => _ = self.arrivals.insert(arrival),
                }
            }
        }
        self.messages.catch_up(&locals.messages);
        Ok(self.arrivals.len() == known_before)
    }
}
