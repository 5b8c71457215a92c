//! A function over a stream of items, with an outcome for each, in order.
//!
//! A job costs far more than a short item, so items first go in *lots*: one job runs a lot's items in turn. A lot is only
//! for items that are quick and go well. When one is slow, panics or loses its node, the lots are closed, and each item
//! that they have not finished gets a job of its own.

use std::collections::VecDeque;
use std::iter::Fuse;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::batch::as_outcome;
use super::draft::Draft;
use super::handle::Mesh;
use super::ticket::Ticket;
use crate::mesh::dispatch::Here;
use crate::mesh::error::JobError;
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Closure, Job, JobOptions};
use crate::mesh::sync::{self, Latch};

/// The fewest items that are kept in flight. There are at least four for each worker.
const WINDOW: usize = 256;
const LOT: usize = 64;
/// A lot ends once it has run for this long, so that it holds up no other job. It looks at the clock after its first item,
/// and then after each few.
const SLICE: Duration = Duration::from_micros(100);
const BETWEEN_LOOKS: usize = 8;
/// How long the reader waits for a lot before it spreads the items over the workers.
const PATIENCE: Duration = Duration::from_micros(300);
/// The windows of items that go singly after a lot has been closed.
const WINDOWS_SINGLY: usize = 4;

impl Mesh {
    /// Applies `f` to each item in parallel, and yields the outcomes in the order of the items.
    ///
    /// It is lazy: it reads only a few hundred items ahead, so `items` may be endless. Dropping it cancels those. Each item
    /// has its own attempts and outcome, though very short ones share a job.
    ///
    /// ```
    /// let mesh = rootmesh_core::Mesh::builder().start()?;
    /// let squares: Result<Vec<u64>, _> = mesh.map(1u64.., |n| n * n).take(4).collect();
    /// assert_eq!(squares?, [1, 4, 9, 16]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map<I, T, F>(&self, items: I, f: F) -> impl Iterator<Item = Result<T, JobError>> + use<I, T, F>
    where
        I: IntoIterator<Item: Send + Sync + 'static>,
        T: Send + 'static,
        F: Fn(&I::Item) -> T + Send + Sync + 'static,
    {
        // Options hold for each item, and a job that waits for its own items runs them on its stack.
        let may_share = self.options.is_none() && self.parent.is_none() && Here::get().is_none();
        let mut map = Map {
            mesh: self.clone(),
            for_lots: self.with(JobOptions::new().attempts(1)),
            f: Arc::new(f),
            items: items.into_iter().fuse(),
            window: WINDOW.max(4 * self.shared.layout.all_workers()),
            to_go_singly: if may_share { 0 } else { usize::MAX },
            in_flight: 0,
            ready: Vec::new().into_iter(),
            queue: VecDeque::new(),
        };
        std::iter::from_fn(move || map.next())
    }
}

struct Lot<I, T, F> {
    f: Arc<F>,
    items: Vec<I>,
    progress: Latch<Progress<T>>,
}

struct Progress<T> {
    /// Those that the reader has not taken yet.
    results: Vec<T>,
    begun: usize,
    is_closed: bool,
}

impl<I, T, F: Fn(&I) -> T> Lot<I, T, F> {
    /// A second run follows the death of a node, and does nothing: the reader finds an item without a result.
    fn run(&self, job: &Job<'_>) {
        let mut progress = self.progress.lock();
        let began = Instant::now();
        if progress.begun > 0 {
            return;
        }
        let mut is_late = false;
        for (at, item) in self.items.iter().enumerate() {
            if progress.is_closed || is_late {
                return;
            }
            progress.begun += 1;
            drop(progress);
            let result = (self.f)(item);
            if job.is_cancelled() {
                return;
            }
            is_late = at % BETWEEN_LOOKS == 0 && sync::has_passed(SLICE, began);
            progress = self.progress.lock();
            progress.results.push(result);
        }
    }
}

enum Entry<I, T: 'static, F> {
    Single(Result<Ticket<T>, JobError>),
    /// `owed` are the items whose outcomes this entry has yet to give.
    Lot {
        lot: Arc<Lot<I, T, F>>,
        ticket: Ticket<()>,
        owed: Range<usize>,
    },
}

struct Map<S: Iterator, T: 'static, F> {
    mesh: Mesh,
    for_lots: Mesh,
    f: Arc<F>,
    items: Fuse<S>,
    window: usize,
    to_go_singly: usize,
    /// The items that have been read, and whose outcomes have not been yielded.
    in_flight: usize,
    ready: std::vec::IntoIter<T>,
    queue: VecDeque<Entry<S::Item, T, F>>,
}

impl<S, T, F> Map<S, T, F>
where
    S: Iterator<Item: Send + Sync + 'static>,
    T: Send + 'static,
    F: Fn(&S::Item) -> T + Send + Sync + 'static,
{
    #[inline]
    fn next(&mut self) -> Option<Result<T, JobError>> {
        let outcome = self.ready.next().map(Ok).or_else(|| self.wait())?;
        self.in_flight -= 1;
        Some(outcome)
    }

    fn wait(&mut self) -> Option<Result<T, JobError>> {
        self.read_ahead();
        if let Entry::Lot { lot, ticket, owed } = self.queue.front()?
            && !(ticket.done_within(PATIENCE) && lot.progress.lock().results.len() == owed.len())
        {
            self.close_lots();
        }
        let (lot, ticket, mut owed) = match self.queue.pop_front()? {
            Entry::Single(ticket) => return Some(ticket.and_then(Ticket::wait)),
            Entry::Lot { lot, ticket, owed } => (lot, ticket, owed),
        };
        let take_results = || std::mem::take(&mut lot.progress.lock().results).into_iter();
        self.ready = take_results();
        owed.start += self.ready.len();
        if let Some(result) = self.ready.next() {
            if !owed.is_empty() {
                self.queue.push_front(Entry::Lot { lot, ticket, owed });
            }
            return Some(Ok(result));
        }
        // The lot is closed, so only the item that it was running is owed.
        let ending = ticket.wait();
        Some(match (take_results().next(), ending) {
            (Some(result), _) => Ok(result),
            (None, Ok(())) => self.run_again(lot, owed.start, 0),
            (None, Err(JobError::Crashed { .. })) => self.run_again(lot, owed.start, 1),
            (None, Err(error)) => Err(error),
        })
    }

    fn read_ahead(&mut self) {
        if self.to_go_singly > 0 && self.in_flight <= self.window / 2 {
            let items: Vec<_> = self.items.by_ref().take(self.window - self.in_flight).collect();
            self.in_flight += items.len();
            self.to_go_singly = self.to_go_singly.saturating_sub(items.len());
            let closures = items.into_iter().map(|item| {
                let f = Arc::clone(&self.f);
                move |_: &Job<'_>| f(&item)
            });
            submit_singly(&self.mesh, closures, &mut self.queue);
        }
        while self.to_go_singly == 0 && self.in_flight + LOT <= self.window {
            let items: Vec<_> = self.items.by_ref().take(LOT).collect();
            let owed = 0..items.len();
            if owed.is_empty() {
                return;
            }
            self.in_flight += owed.len();
            let progress = Latch::new(Progress { results: Vec::with_capacity(owed.len()), begun: 0, is_closed: false });
            let lot = Arc::new(Lot { f: Arc::clone(&self.f), items, progress });
            let shared = Arc::clone(&lot);
            match self.for_lots.submit_fn(move |job| shared.run(job)) {
                Ok(ticket) => self.queue.push_back(Entry::Lot { lot, ticket, owed }),
                Err(error) => self.queue.extend(owed.map(|_| Entry::Single(Err(as_outcome(&error))))),
            }
        }
    }

    /// Gives a job of its own to each item that no lot has begun.
    fn close_lots(&mut self) {
        self.to_go_singly = WINDOWS_SINGLY * self.window;
        for entry in std::mem::take(&mut self.queue) {
            let Entry::Lot { lot, ticket, owed } = entry else {
                self.queue.push_back(entry);
                continue;
            };
            let mut progress = lot.progress.lock();
            progress.is_closed = true;
            let begun = progress.begun;
            drop(progress);
            if owed.start < begun {
                self.queue.push_back(Entry::Lot { lot: Arc::clone(&lot), ticket, owed: owed.start..begun });
            } else {
                ticket.on_done(drop);
            }
            submit_singly(&self.mesh, (begun..owed.end).map(|at| one_of(Arc::clone(&lot), at)), &mut self.queue);
        }
    }

    fn run_again(&self, lot: Arc<Lot<S::Item, T, F>>, at: usize, spent: u32) -> Result<T, JobError> {
        let draft = Draft::resumed(&self.mesh, CLOSURES, None, spent, Closure(one_of(lot, at)));
        draft.submit().map_err(|refusal| as_outcome(&refusal))?.wait()
    }
}

fn one_of<I, T, F: Fn(&I) -> T>(lot: Arc<Lot<I, T, F>>, at: usize) -> impl Fn(&Job<'_>) -> T {
    move |_| (lot.f)(&lot.items[at])
}

fn submit_singly<I, T: Send, F>(
    mesh: &Mesh,
    closures: impl ExactSizeIterator<Item = impl Fn(&Job<'_>) -> T + Send + Sync + 'static>,
    queue: &mut VecDeque<Entry<I, T, F>>,
) {
    let count = closures.len();
    match mesh.submit_fn_batch(closures) {
        Ok(tickets) => queue.extend(tickets.into_iter().map(|ticket| Entry::Single(Ok(ticket)))),
        Err(error) => queue.extend((0..count).map(|_| Entry::Single(Err(as_outcome(&error))))),
    }
}

impl<S: Iterator, T, F> Drop for Map<S, T, F> {
    fn drop(&mut self) {
        for entry in &self.queue {
            match entry {
                Entry::Single(ticket) => ticket.iter().for_each(|ticket| _ = ticket.cancel()),
                Entry::Lot { ticket, .. } => _ = ticket.cancel(),
            }
        }
    }
}
