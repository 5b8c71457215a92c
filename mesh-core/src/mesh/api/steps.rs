//! Jobs that follow others. A step is accepted at once, is held by nobody, and is set off by the last of its inputs.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::draft::Draft;
use super::gate::Gate;
use super::handle::Mesh;
use super::kin::Handover;
use super::stored::{Accepted, Intent};
use super::ticket::Ticket;
use crate::mesh::error::{Error, StoreError, StoreErrorKind};
use crate::mesh::handlers::CLOSURES;
use crate::mesh::ids::JobId;
use crate::mesh::job::{Closure, Job, JobOptions, JobRef, Late};
use crate::mesh::state::Shared;
use crate::mesh::store::{Answer, Inputs, Link};

/// The tickets of the jobs that a step follows.
pub(super) struct Sources {
    pub tickets: Vec<Ticket>,
    pub is_list: bool,
}

/// The results that a step has so far.
struct Gathering {
    gate: Option<Gate>,
    results: Vec<Vec<u8>>,
    missing: usize,
}

/// A step of this mesh that has not been accepted yet.
struct Wiring {
    mesh: Weak<Shared>,
    step: JobRef,
    payload: Arc<OnceLock<Vec<u8>>>,
    sources: Sources,
}

impl Wiring {
    /// Has the inputs report to the step, once it has been accepted.
    fn connect(self) {
        let Wiring { mesh, step, payload, sources: Sources { tickets, is_list } } = self;
        // Its key stood for another job.
        if step.id() == JobId(0) {
            return;
        }
        let (count, gate) = (tickets.len(), Gate::new(mesh, step));
        let finish = Arc::new(move |gate: Gate, results| {
            payload.get_or_init(|| Inputs::payload(is_list, results));
            gate.open();
        });
        if count == 0 {
            return finish(gate, Vec::new());
        }
        let gathering =
            Arc::new(Mutex::new(Gathering { gate: Some(gate), results: vec![Vec::new(); count], missing: count }));
        for (place, ticket) in tickets.into_iter().enumerate() {
            let (gathering, finish) = (Arc::clone(&gathering), Arc::clone(&finish));
            ticket.on_done(move |outcome| {
                let mut state = gathering.lock();
                state.missing -= 1;
                let keep = |result| state.results.get_mut(place).map(|kept| *kept = result);
                let failure = outcome.map(keep).err();
                let Some(gate) = (failure.is_some() || state.missing == 0).then(|| state.gate.take()).flatten() else {
                    return;
                };
                let results = std::mem::take(&mut state.results);
                drop(state);
                match failure {
                    Some(error) => gate.fail(error),
                    None => finish(gate, results),
                }
            });
        }
    }
}

impl Mesh {
    /// Submits a step for the handler called `handler`. Its payload is the one input's result, or with `is_list` a JSON
    /// array of them all. It is for the C API.
    #[doc(hidden)]
    pub fn submit_step(&self, handler: &str, tickets: Vec<Ticket>, is_list: bool) -> Result<Ticket, Error> {
        self.submit_after(handler, Sources { tickets, is_list }, true)
    }

    /// If the mesh is full, it waits only if `is_patient`.
    pub(super) fn submit_after(&self, handler: &str, sources: Sources, is_patient: bool) -> Result<Ticket, Error> {
        let handover = Handover::of(self, &sources.tickets);
        if let Some(link) = self.link() {
            let intent = Intent { is_bounded: !is_patient, ..Intent::default() };
            return Ok(handover.to(self.send_step(link, handler, &sources, intent)?.wait()?.into_ticket()));
        }
        let (draft, wiring) = self.draft_step(handler, sources)?;
        let step = handover.to(draft.submit_with_extras(is_patient)?.0);
        wiring.connect();
        Ok(step)
    }

    pub(super) async fn submit_after_async(&self, handler: &str, sources: Sources) -> Result<Ticket, Error> {
        let handover = Handover::of(self, &sources.tickets);
        if let Some(link) = self.link() {
            let answer = self.send_step(link, handler, &sources, Intent::default())?;
            return Ok(handover.to(answer.arrival().await?.into_ticket()));
        }
        let (draft, wiring) = self.draft_step(handler, sources)?;
        let step = handover.to(draft.submit_async().await?);
        wiring.connect();
        Ok(step)
    }

    /// Submits a closure that waits for its gate to open, and holds no thread meanwhile. It is for the C API.
    #[doc(hidden)]
    pub fn submit_fn_gated<T: Send>(
        &self,
        f: impl Fn(&Job<'_>) -> T + Send + Sync + 'static,
    ) -> Result<(Ticket<T>, Gate), Error> {
        let mesh = self.with(JobOptions { is_step: true, ..JobOptions::new() });
        let draft = Draft::new(&mesh, CLOSURES, mesh.options_of(CLOSURES, false)?, Closure(f));
        let step = draft.record();
        let ticket = draft.submit()?;
        Ok((ticket, Gate::new(Arc::downgrade(&self.shared), step)))
    }

    fn draft_step(&self, handler: &str, sources: Sources) -> Result<(Draft<'_, Vec<u8>>, Wiring), Error> {
        let (handler, payload) = (self.shared.handlers.find(handler)?, Arc::default());
        let options =
            JobOptions { is_step: true, ..self.options_of(handler, true)?.as_deref().cloned().unwrap_or_default() };
        let draft = Draft::named(self, handler, Some(Arc::new(options)), Late(Arc::clone(&payload)))?;
        let wiring = Wiring { mesh: Arc::downgrade(&self.shared), step: draft.record(), payload, sources };
        Ok((draft, wiring))
    }

    fn send_step(
        &self,
        link: &Link,
        handler: &str,
        sources: &Sources,
        intent: Intent,
    ) -> Result<Answer<Accepted>, Error> {
        if !link.abilities().has_steps {
            let cause = "`after` and `after_all` cannot work on this store; await the jobs, and then submit the next";
            return Err(StoreError::new(StoreErrorKind::Unsupported, cause).into());
        }
        let foreign = || Error::setting("after", "a step in a store can follow only jobs that this mesh has put there");
        let jobs = sources.tickets.iter().map(|ticket| ticket.id_in_store_of(&self.shared).ok_or_else(foreign));
        let inputs = Inputs { jobs: jobs.collect::<Result<_, _>>()?, is_list: sources.is_list };
        self.send(link, handler, Vec::new().into(), Intent { inputs: Some(inputs), ..intent })
    }
}
