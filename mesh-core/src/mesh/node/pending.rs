//! A leaf's pending list: the queue that its workers pull from, and that idle leaves steal from.

use std::sync::Arc;

use super::board::{Board, Wake};
use crate::mesh::ids::Holder;
use crate::mesh::job::{JobList, JobRef, Priority};
use crate::mesh::sync::{AtomicUsize, CachePadded, Mutex, Ordering};

/// The most jobs that one theft takes.
const MOST_STOLEN: usize = 256;

#[derive(Default)]
struct Queues {
    open: bool,
    by_priority: [JobList; 3],
}

pub(crate) struct Pending {
    pub holder: Holder,
    pub board: Arc<Board<Pending>>,
    queues: CachePadded<Mutex<Queues>>,
    /// The length of each queue, for readers that do without the lock.
    lengths: [AtomicUsize; 3],
}

impl Pending {
    /// A list that is closed until its node becomes a leaf.
    pub fn new(holder: Holder, board: Arc<Board<Pending>>) -> Pending {
        Pending { holder, board, queues: CachePadded::default(), lengths: Default::default() }
    }

    pub fn open(&self) {
        self.queues.lock().open = true;
    }

    /// Refuses pushes from now on, and gives up what it has, most urgent first.
    pub fn close(&self) -> Vec<JobRef> {
        let mut queues = self.queues.lock();
        queues.open = false;
        let mut jobs = Vec::new();
        for priority in Priority::HIGHEST_FIRST {
            let queue = &mut queues.by_priority[priority as usize];
            if !queue.is_empty() {
                jobs.extend(queue.take());
                self.shrunk(priority, queue);
            }
        }
        jobs
    }

    /// The entries that would start before a new job of `priority`.
    #[inline]
    pub fn ahead_of(&self, priority: Priority) -> usize {
        self.lengths[priority as usize..].iter().map(|length| length.load(Ordering::Relaxed)).sum()
    }

    #[inline]
    pub fn has(&self, priority: Priority) -> bool {
        self.lengths[priority as usize].load(Ordering::Relaxed) > 0
    }

    /// The jobs that are really waiting here.
    pub fn count(&self) -> usize {
        self.queues.lock().by_priority.iter().flat_map(JobList::iter).filter(|job| self.is_waiting(job)).count()
    }

    /// Adds one or more jobs of one priority, or gives them back if the list is closed.
    #[inline]
    pub fn push<J: IntoIterator<Item = JobRef>>(self: &Arc<Self>, priority: Priority, jobs: J) -> Result<Wake, J> {
        let mut queues = self.queues.lock();
        if !queues.open {
            return Err(jobs);
        }
        let queue = &mut queues.by_priority[priority as usize];
        let was_empty = queue.is_empty();
        jobs.into_iter().for_each(|job| queue.push(job, |job| self.is_waiting(job)));
        self.lengths[priority as usize].store(queue.len(), Ordering::Relaxed);
        Ok(if was_empty { self.board.post(self, priority) } else { Wake::default() })
    }

    #[inline]
    pub fn pop(&self, priority: Priority) -> Option<JobRef> {
        let mut queues = self.queues.lock();
        let queue = &mut queues.by_priority[priority as usize];
        let job = queue.pop()?;
        self.shrunk(priority, queue);
        Some(job)
    }

    /// Takes the older half of the jobs of `priority`: the oldest, and the rest.
    pub fn steal(&self, priority: Priority) -> Option<(JobRef, Vec<JobRef>)> {
        let mut queues = self.queues.lock();
        let queue = &mut queues.by_priority[priority as usize];
        let first = queue.pop()?;
        let mut rest = Vec::with_capacity((queue.len() / 2).min(MOST_STOLEN));
        rest.extend((0..rest.capacity()).map_while(|_| queue.pop()));
        self.shrunk(priority, queue);
        Some((first, rest))
    }

    #[inline]
    fn shrunk(&self, priority: Priority, queue: &JobList) {
        self.lengths[priority as usize].store(queue.len(), Ordering::Relaxed);
        if queue.is_empty() {
            self.board.unpost(self, priority);
        }
    }

    fn is_waiting(&self, job: &JobRef) -> bool {
        let claim = job.claim();
        claim.holder() == self.holder && !claim.is_running()
    }
}
