//! What a job has to do with where it is submitted: its parent, its group and its span.

use std::sync::Arc;

use super::group::Group;
use super::handle::Mesh;
use super::ticket::Ticket;
use crate::mesh::dispatch::{Here, Running, outcome};
use crate::mesh::job::{Heritage, JobOptions, JobRef, Priority};
use crate::mesh::node::Child;
use crate::mesh::state::Shared;

#[derive(Clone)]
pub(super) struct Kin {
    pub parent: Option<Arc<Running>>,
    group: Option<Group>,
}

impl Kin {
    /// The kin of a job that is submitted now, unless it has none. `options` get what the job inherits.
    #[inline]
    pub fn of(shared: &Shared, context: Option<&Arc<Running>>, options: &mut Option<Arc<JobOptions>>) -> Option<Kin> {
        let here = Here::within(shared);
        if here.is_none() && context.is_none() && options.is_none() && Heritage::here(None).is_none() {
            return None;
        }
        Kin::inherit(context.cloned().or_else(|| Running::of(&*here?).map(Arc::new)), options)
    }

    fn inherit(parent: Option<Arc<Running>>, options: &mut Option<Arc<JobOptions>>) -> Option<Kin> {
        // What a callback submits, once its job has ended, is no child of that job.
        let parent =
            parent.filter(|run| !run.job.is_done() || run.node.family.has_stopped(&run.job, run.claim.attempt()));
        let own = options.as_ref().and_then(|options| options.heritage.as_ref());
        let group =
            own.into_iter().chain(parent.as_ref().and_then(|run| run.job.heritage())).find_map(|it| it.group.clone());
        let priority = parent.as_ref().map(|run| run.job.priority).filter(|&priority| priority != Priority::Normal);
        let heritage = Heritage::here(group.clone());
        if heritage.is_some() || priority.is_some() {
            let options = Arc::make_mut(options.get_or_insert_default());
            (options.heritage, options.priority) = (heritage, options.priority.or(priority));
        }
        let group = group.and_then(Group::from_any);
        (parent.is_some() || group.is_some()).then_some(Kin { parent, group })
    }

    pub fn has_group(&self) -> bool {
        self.group.is_some()
    }

    /// The ticket of a job that need not be submitted at all, as its group has been cancelled.
    pub fn stillborn<T: Send>(&self) -> Option<Ticket<T>> {
        self.group.as_ref()?.refuse_if_cancelled()
    }

    /// Makes an accepted job a member of its group and a child of its parent, and returns the ticket for its submitter.
    pub fn adopt<T: Send>(&self, ticket: Ticket<T>, handler: &str, has_key: bool) -> Ticket<T> {
        let ticket = match &self.group {
            Some(group) => group.enrol(ticket, handler),
            None => ticket,
        };
        if let Some(Running { shared, node, job, claim, .. }) = self.parent.as_deref() {
            node.family.add(job.id(), claim.attempt(), Child { ticket: ticket.share(), has_key, inputs: Vec::new() });
            if job.work.marks().was_stopped(claim.attempt()) {
                outcome::cancel_children(shared, node.family.stop(job, claim.attempt(), || true).unwrap_or_default());
            }
        }
        ticket
    }
}

/// The tickets that a running job gives to a step. It still holds them for as long as it holds the step's.
pub(super) struct Handover(Option<(Arc<Running>, Vec<JobRef>)>);

impl Handover {
    pub fn of<T>(mesh: &Mesh, inputs: &[Ticket<T>]) -> Handover {
        // A step that has a key goes on without its parent, and so needs its inputs.
        let has_key = mesh.options.as_ref().is_some_and(|options| options.key.is_some());
        let parent = Kin::of(&mesh.shared, mesh.parent.as_ref(), &mut None).and_then(|kin| kin.parent);
        Handover(parent.filter(|_| !has_key).map(|parent| (parent, inputs.iter().map(Ticket::share).collect())))
    }

    pub fn to(self, step: Ticket) -> Ticket {
        self.note(&step);
        step
    }

    fn note<T>(self, step: &Ticket<T>) {
        if let Some((parent, inputs)) = self.0 {
            let child = Child { ticket: step.share(), has_key: false, inputs };
            parent.node.family.add(parent.job.id(), parent.claim.attempt(), child);
        }
    }
}

impl Mesh {
    /// Has `input` end with the running job if that holds `step`. It is for the C API, whose steps only borrow tickets.
    #[doc(hidden)]
    pub fn hand_over<T, U>(&self, input: &Ticket<T>, step: &Ticket<U>) {
        Handover::of(self, std::slice::from_ref(input)).note(step);
    }
}
