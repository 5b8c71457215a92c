//! The leader task that submits periodic jobs in a mesh without a store.

use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::accept;
use super::handle::Mesh;
use crate::mesh::dispatch::outcome;
use crate::mesh::error::Error;
use crate::mesh::job::{JobOptions, TimeSlot};
use crate::mesh::leadership::{Planner, Schedule, Term, time_until};
use crate::mesh::state::Shared;
use crate::mesh::store::Planned;

/// One schedule. Every term's task takes slots from the same planner, so none is submitted twice or passed over, even
/// if an old leader's task is still at work.
pub(super) struct Periodic {
    handler: String,
    planner: Arc<Mutex<Planner>>,
    last: Arc<Mutex<Option<SystemTime>>>,
}

impl Periodic {
    pub fn new(Planned { handler, schedule, last }: Planned) -> Periodic {
        Periodic { handler, planner: Arc::new(Mutex::new(Planner::new(schedule, SystemTime::now()))), last }
    }

    /// Refuses at the start what every slot would be refused for.
    pub fn check(&self, shared: &Shared) -> Result<(), Error> {
        let Schedule { options, payload, .. } = &self.planner.lock().schedule;
        shared.handlers.find(&self.handler)?;
        options.check()?;
        if options.key.is_some() {
            return Err(Error::setting("key", "it would make all slots of a schedule one job; leave it out"));
        }
        accept::check_payload(shared, payload.len())
    }

    fn submit(&self, mesh: &Mesh, term: &Term, time: SystemTime) {
        let Schedule { options, payload, .. } = self.planner.lock().schedule.clone();
        let options = JobOptions { slot: Some(TimeSlot { time, epoch: term.epoch() }), ..options };
        let (planner, changed) = (Arc::clone(&self.planner), Arc::clone(&term.changed));
        let finished = move || {
            planner.lock().handle_finished(SystemTime::now());
            changed.notify();
        };
        match mesh.with(options).submit(&self.handler, payload) {
            Ok(ticket) => {
                let (id, handler, mesh) = (ticket.id(), self.handler.clone(), Arc::downgrade(&mesh.shared));
                ticket.on_done(move |outcome| {
                    finished();
                    if let (Err(error), Some(mesh)) = (outcome, mesh.upgrade()) {
                        outcome::report_unheard(&mesh, id, &handler, &error);
                    }
                });
            }
            Err(refusal) => {
                log::warn!("a periodic job of {} was refused: {refusal}", self.handler);
                finished();
            }
        }
    }
}

/// Submits the slots of `schedules` for as long as `term` lasts.
pub(super) fn lead(schedules: &[Periodic], mesh: &Mesh, term: &Term) {
    let next_due = || schedules.iter().filter_map(|periodic| periodic.planner.lock().next_due()).min();
    while !term.has_ended() {
        for periodic in schedules {
            let slot = periodic.planner.lock().poll_slot(SystemTime::now());
            if let Some(time) = slot {
                *periodic.last.lock() = slot;
                periodic.submit(mesh, term, time);
            }
        }
        let due = next_due();
        let news = || (term.has_ended() || next_due() != due).then_some(());
        term.changed.wait_for(time_until(due), news);
    }
}
