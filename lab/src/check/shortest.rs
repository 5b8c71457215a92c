//! A brief breadth-first search for a shorter wrong run than the one that the depth-first search met.

use super::cases::Case;
use super::model::{Delivery, Model};
use super::reduction::Chooser;
use super::run::Event;

/// The search gives up after this many deliveries, or at this many bytes.
const MOST_DELIVERIES: usize = 200_000;
const MOST_MEMORY: usize = 16 << 20;

/// A shortest run that breaks a rule or ends wrongly, if one of fewer than `events` events is quickly found.
pub(super) fn shorter_than(case: &Case, events: usize) -> Option<Vec<Event>> {
    let mut model = Model::new(case);
    let mut chooser = Chooser::new(&model, false, None);
    model.begin().ok()?;
    model.store.commit();
    // By state: the events that lead to it, and the state and delivery before it. States are numbered as they are
    // found, so this is also the queue.
    let mut found = vec![(case.starters().count(), None)];
    let (mut deliveries, mut tried) = (Vec::new(), 0);
    for state in 0.. {
        let (depth, _) = *found.get(state as usize).filter(|(depth, _)| depth + 1 < events)?;
        model.store.restore(state);
        chooser.choose(&mut model, &mut deliveries);
        while let Some(delivery) = deliveries.pop() {
            tried += 1;
            if tried > MOST_DELIVERIES || model.memory() > MOST_MEMORY {
                return None;
            }
            model.store.restore(state);
            if model.deliver(delivery).is_err() || (model.is_silent() && !model.ends_well()) {
                let back = std::iter::successors(Some((state, delivery)), |&(state, _)| found[state as usize].1);
                let path: Vec<(u32, Delivery)> = back.collect();
                return Some(model.events(path.into_iter().rev()));
            }
            if model.store.commit() as usize == found.len() {
                found.push((depth + 1, Some((state, delivery))));
            }
        }
    }
    None
}
