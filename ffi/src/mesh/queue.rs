//! A descriptor that signals finished jobs.

use std::collections::VecDeque;
use std::ffi::c_int;
use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;

use parking_lot::Mutex;
use rootmesh_core::host::Beacon;

use super::ticket::{rootmesh_ticket, watch};
use crate::arguments::{free, give, give_handle, need};
use crate::status::{Failure, ROOTMESH_PENDING, ROOTMESH_SYSTEM, guard, guard_value, rootmesh_status};

/// The beacon is lit exactly while there are tags, and both change under the lock.
struct Finished {
    tags: Mutex<VecDeque<u64>>,
    beacon: Beacon,
}

impl Finished {
    fn push(&self, tag: u64) {
        let mut tags = self.tags.lock();
        tags.push_back(tag);
        let signalled = if tags.len() == 1 { self.beacon.light() } else { Ok(()) };
        drop(tags);
        if let Err(cause) = signalled {
            log::error!("cannot signal a queue's descriptor: {cause}");
        }
    }

    fn pop(&self) -> io::Result<Option<u64>> {
        let mut tags = self.tags.lock();
        if tags.len() == 1 {
            self.beacon.darken()?;
        }
        Ok(tags.pop_front())
    }
}

/// Tells an event loop which jobs are done, through a file descriptor. It can watch the tickets of several meshes.
pub struct rootmesh_queue(Arc<Finished>);

/// An empty queue.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_queue_new(queue: Option<&mut MaybeUninit<*mut rootmesh_queue>>) -> rootmesh_status {
    give_handle(queue, "queue", || {
        let refused = |cause| Failure::new(ROOTMESH_SYSTEM, format!("the system refused a descriptor: {cause}"));
        let beacon = Beacon::new().map_err(refused)?;
        Ok(rootmesh_queue(Arc::new(Finished { tags: Mutex::default(), beacon })))
    })
}

/// Frees a queue and closes its descriptor. The jobs that it watches go on.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_queue_free(queue: Option<Box<rootmesh_queue>>) {
    free(queue);
}

/// A descriptor that is readable exactly while rootmesh_queue_next has a tag to give, or -1 for NULL. Pass it to poll,
/// epoll or select; never read or close it. On Windows it is a SOCKET, for WSAPoll or select.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_queue_fd(queue: Option<&rootmesh_queue>) -> c_int {
    guard_value(|| Ok(Some(need(queue, "queue")?.0.beacon.descriptor()))).unwrap_or(-1)
}

/// Puts `tag` in the queue, once, when the ticket's job is done. The ticket is still yours, to read the outcome from
/// and to free. A ticket can have one callback or one queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_queue_watch(
    queue: Option<&rootmesh_queue>,
    ticket: *const rootmesh_ticket,
    tag: u64,
) -> rootmesh_status {
    guard(|| {
        let finished = Arc::downgrade(&need(queue, "queue")?.0);
        // SAFETY: the header requires a live ticket.
        unsafe { watch(ticket, move |_| finished.upgrade().into_iter().for_each(|finished| finished.push(tag))) }
    })
}

/// Takes the tag of the job that finished first, or returns ROOTMESH_PENDING. It never blocks.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_queue_next(
    queue: Option<&rootmesh_queue>,
    tag: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(tag, "tag", || {
        let next = need(queue, "queue")?.0.pop().map_err(|cause| Failure::new(ROOTMESH_SYSTEM, cause))?;
        next.ok_or_else(|| Failure::new(ROOTMESH_PENDING, "no job in the queue is done"))
    })
}
