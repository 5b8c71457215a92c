//! Where idle workers learn of pending jobs, and sleep when there are none.
//!
//! With stealing, all nodes share one board; without, each has its own. A pending list is on the board, for a priority,
//! exactly while it has jobs of that priority.
//!
//! # Why no job is left waiting beside a sleeping worker
//! A worker is *busy*, *searching* or *asleep*. Under the board's lock this always holds:
//!
//! > If a list is posted and a worker is asleep, then some worker is searching.
//!
//! Three things could break it, and each mends it before it unlocks. Posting a list, and the last searcher's turning
//! busy or going away, each wake a sleeper, who counts as searching from that moment. And while anything is posted,
//! the last searcher does not fall asleep. A searcher runs no user's code, so it always comes to take a job or to pass the
//! search on, unless it sees that a [pacer](super::pace) takes them all.
//!
//! Pushing to a list that is already posted therefore wakes nobody and does not touch the board. That is what makes a
//! stream of small jobs cheap.

use std::collections::VecDeque;
use std::sync::Arc;

use super::pace::{Pace, Part};
use crate::mesh::job::Priority;
use crate::mesh::sync::{self, AtomicBool, AtomicU8, CachePadded, Latch, Mutex, Ordering, Thread};

/// A worker's means of being woken.
#[derive(Default)]
pub(crate) struct Sleeper {
    thread: Mutex<Option<Thread>>,
    /// Whether it is among a board's sleepers. Written under that board's lock.
    asleep: AtomicBool,
}

impl Sleeper {
    /// Called by the worker before it first looks at its node.
    pub fn arrive(&self) {
        *self.thread.lock() = Some(sync::current());
    }

    /// Makes the worker look at its node again.
    pub fn nudge(&self) {
        let thread = self.thread.lock().clone();
        if let Some(thread) = thread {
            thread.unpark();
        }
    }
}

/// Wakes a worker when it is dropped, so that the system call comes after the caller's locks are released.
#[derive(Default)]
pub(crate) struct Wake(Option<Arc<Sleeper>>);

impl Drop for Wake {
    #[inline]
    fn drop(&mut self) {
        if let Some(sleeper) = &self.0 {
            sleeper.nudge();
        }
    }
}

struct State<L> {
    posted: [VecDeque<Arc<L>>; 3],
    /// The last to fall asleep is the first to be woken: its caches and its child processes are warm.
    sleepers: Vec<Arc<Sleeper>>,
    searching: usize,
}

impl<L> State<L> {
    fn has_work(&self) -> bool {
        self.posted.iter().any(|lists| !lists.is_empty())
    }

    fn keep_up_the_search(&mut self) -> Wake {
        let sleeper = if self.searching == 0 && self.has_work() { self.sleepers.pop() } else { None };
        if let Some(sleeper) = &sleeper {
            sleeper.asleep.store(false, Ordering::Release);
            self.searching += 1;
        }
        Wake(sleeper)
    }
}

pub(crate) struct Board<L> {
    state: CachePadded<Latch<State<L>>>,
    /// Bit `p` says whether a list is posted for priority `p`. A hint that can be read without the lock.
    priorities: CachePadded<AtomicU8>,
    pub pace: CachePadded<Pace>,
}

impl<L> Board<L> {
    pub fn new() -> Self {
        let state = State { posted: Default::default(), sleepers: Vec::new(), searching: 0 };
        let (priorities, pace) = Default::default();
        Board { state: CachePadded::new(Latch::new(state)), priorities, pace }
    }

    /// The highest priority of any pending job.
    #[inline]
    pub fn top_priority(&self) -> Option<Priority> {
        let bits = self.priorities.load(Ordering::Relaxed);
        Priority::HIGHEST_FIRST.into_iter().find(|&priority| bits & 1 << priority as u8 != 0)
    }

    /// Called under the list's lock, when it gets its first job of `priority`.
    pub fn post(&self, list: &Arc<L>, priority: Priority) -> Wake {
        let mut state = self.state.lock();
        state.posted[priority as usize].push_back(Arc::clone(list));
        if state.posted[priority as usize].len() == 1 {
            self.priorities.fetch_or(1 << priority as u8, Ordering::Relaxed);
        }
        state.keep_up_the_search()
    }

    /// Called under the list's lock, when it loses its last job of `priority`.
    pub fn unpost(&self, list: &L, priority: Priority) {
        let mut state = self.state.lock();
        let lists = &mut state.posted[priority as usize];
        if let Some(at) = lists.iter().rposition(|posted| std::ptr::eq(&**posted, list)) {
            lists.remove(at);
        }
        if lists.is_empty() {
            self.priorities.fetch_and(!(1 << priority as u8), Ordering::Relaxed);
        }
    }

    /// A list with jobs of the highest priority. Lists take turns.
    pub fn pick(&self) -> Option<(Arc<L>, Priority)> {
        let mut state = self.state.lock();
        Priority::HIGHEST_FIRST.into_iter().find_map(|priority| {
            let lists = &mut state.posted[priority as usize];
            let list = Arc::clone(lists.front()?);
            lists.rotate_left(1);
            Some((list, priority))
        })
    }

    pub fn start_searching(&self) {
        self.state.lock().searching += 1;
    }

    pub fn stop_searching(&self) -> Wake {
        let mut state = self.state.lock();
        state.searching -= 1;
        state.keep_up_the_search()
    }

    /// Lets a searching worker sleep until there may be work, or until a nudge finds it no longer `wanted`. It is
    /// searching again on return.
    pub fn sleep(&self, sleeper: &Arc<Sleeper>, part: Part, wanted: impl Fn() -> bool) {
        let mut state = self.state.lock();
        if state.has_work() && (part == Part::Take || state.searching == 1) {
            return;
        }
        state.searching -= 1;
        sleeper.asleep.store(true, Ordering::Relaxed);
        state.sleepers.push(Arc::clone(sleeper));
        drop(state);
        while sleeper.asleep.load(Ordering::Acquire) {
            if wanted() {
                sync::park();
                continue;
            }
            let mut state = self.state.lock();
            if let Some(at) = state.sleepers.iter().rposition(|other| Arc::ptr_eq(other, sleeper)) {
                state.sleepers.remove(at);
                state.searching += 1;
            }
            return;
        }
    }
}
