//! Which mesh, if any, the calling thread belongs to.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use crate::mesh::handlers::Run;
use crate::mesh::job::{Claim, JobRef};
use crate::mesh::node::{Node, Worker};
use crate::mesh::state::Shared;
use crate::mesh::sync::thread_local;

thread_local! {
    static HERE: RefCell<Option<Rc<Here>>> = const { RefCell::new(None) };
}

/// What a thread is to its mesh.
pub(crate) enum Seat {
    Worker(Arc<Node>, Arc<Worker>),
    /// A leader task, which submits and waits as the host does.
    Leader,
    /// A manager, supervisor or courier, which must never wait for a job.
    Staff,
    /// The timer, which runs no user's code either.
    Timer,
}

pub(crate) struct Here {
    pub shared: Arc<Shared>,
    pub seat: Seat,
    /// The job that the worker has taken. It is borrowed for as long as it runs.
    pub taken: RefCell<Option<(JobRef, Claim)>>,
    /// The children that it is running inside that job, the innermost last.
    pub(super) guests: RefCell<Vec<(JobRef, Claim)>>,
    /// The place that the running job has under a cap, with the number of its handler.
    pub(super) place: Cell<Option<(u16, Run)>>,
    /// The child that the running job last submitted past the bounds, with the worker's task at the time.
    pub(super) overdraft: Cell<Option<(u64, JobRef)>>,
}

impl Here {
    /// Runs `body` as a thread of `shared`.
    pub fn enter(shared: &Arc<Shared>, seat: Seat, body: impl FnOnce()) {
        let (taken, guests, place, overdraft) = Default::default();
        let here = Here { shared: Arc::clone(shared), seat, taken, guests, place, overdraft };
        HERE.with(|slot| slot.replace(Some(Rc::new(here))));
        body();
        HERE.with(RefCell::take);
    }

    /// `None` on a host's thread, even while its thread-local values are being destroyed.
    #[inline]
    pub fn get() -> Option<Rc<Here>> {
        HERE.try_with(|slot| slot.borrow().clone()).ok().flatten().filter(|here| here.shared.generation.is_current())
    }

    #[inline]
    pub fn within(shared: *const Shared) -> Option<Rc<Here>> {
        Here::get().filter(|here| Arc::as_ptr(&here.shared) == shared)
    }

    /// As [`Here::within`], unless the thread is a leader task's, which submits and waits as the host does.
    pub fn insider(shared: *const Shared) -> Option<Rc<Here>> {
        Here::within(shared).filter(|here| !matches!(here.seat, Seat::Leader))
    }

    pub fn note_overdraft(&self, child: &JobRef) {
        if let Seat::Worker(_, worker) = &self.seat {
            self.overdraft.set(Some((worker.duty.task(), JobRef::clone(child))));
        }
    }
}
