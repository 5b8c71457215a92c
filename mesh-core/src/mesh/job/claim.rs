//! Who holds a job.
//!
//! One word says who holds the job, whether it is running, how many attempts it has spent, and whether it is done.
//! Every move of a job is a compare-and-swap on that word, so there is never a second live copy, and result, time-out
//! and cancellation cannot both win. Ledgers and pending lists only say where to look: an entry whose job has moved on
//! is stale, and whoever finds it drops it.
//!
//! Whoever swaps in [`Holder::NOBODY`] owns the job, and must route it or leave it where it will be found.

use std::sync::Arc;

use super::heritage::Heritage;
use super::options::{JobOptions, Label, Priority};
use crate::mesh::ids::{Epoch, Holder, JobId, JobUid};
use crate::mesh::sync::{AtomicU64, Ordering};
use crate::platform::Generation;

/// The holder in 47 bits, the attempts spent in 16, and whether it is running in the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Claim(u64);

impl Claim {
    const DONE: Claim = Claim(u64::MAX);

    #[inline]
    fn new(holder: Holder, spent: u32, running: bool) -> Claim {
        Claim(holder.0 << 17 | u64::from(spent) << 1 | u64::from(running))
    }

    /// For a job that is done, a holder that no node ever is.
    #[inline]
    pub fn holder(self) -> Holder {
        Holder(self.0 >> 17)
    }

    #[inline]
    pub fn is_running(self) -> bool {
        self.0 & 1 == 1
    }

    /// The node in whose pending list the job waits, if it does.
    pub fn pending_at(self) -> Option<Holder> {
        Some(self.holder()).filter(|&holder| !self.is_running() && holder != Holder::NOBODY)
    }

    /// The number of the attempt that is running or next, from 1.
    #[inline]
    pub fn attempt(self) -> u32 {
        self.spent() + 1
    }

    /// A waiting job changes hands or starts on a node. A running one ends, or goes back to nobody at the cost of one
    /// attempt at most. One that is done stays so.
    fn may_become(self, next: Claim) -> bool {
        let (is_held, is_given) = (self.holder() != Holder::NOBODY, next.holder() != Holder::NOBODY);
        match (self.is_running(), next.is_running()) {
            _ if self == Claim::DONE => false,
            (false, false) => self.holder() != next.holder() && next.spent() == self.spent(),
            (false, true) => is_held && is_given && next != Claim::DONE && next.spent() == self.spent(),
            (true, false) => is_held && !is_given && matches!(next.spent().checked_sub(self.spent()), Some(0 | 1)),
            (true, true) => is_held && next == Claim::DONE,
        }
    }

    #[inline]
    fn spent(self) -> u32 {
        u32::from((self.0 >> 1) as u16)
    }
}

/// The part of a job that does not depend on its type.
pub(crate) struct Header {
    claim: AtomicU64,
    id: AtomicU64,
    /// When it was accepted, in the timer's nanoseconds; 0 if no option or metric needs to know.
    pub accepted: AtomicU64,
    pub options: Option<Arc<JobOptions>>,
    pub bytes: u32,
    /// Its place in the mesh's table of handlers.
    pub handler: u16,
    pub priority: Priority,
    pub generation: Generation,
}

impl Header {
    /// In place of a handler: the record only follows a job.
    pub const FOLLOWER: u16 = u16::MAX;

    #[inline]
    pub fn new(handler: u16, bytes: u32, options: Option<Arc<JobOptions>>) -> Header {
        Header {
            claim: AtomicU64::new(0),
            id: AtomicU64::new(0),
            accepted: AtomicU64::new(0),
            priority: options.as_ref().and_then(|options| options.priority).unwrap_or_default(),
            generation: Generation::current(),
            options,
            bytes,
            handler,
        }
    }

    #[inline]
    pub fn id(&self) -> JobId {
        JobId(self.id.load(Ordering::Relaxed))
    }

    /// For a job that has had attempts elsewhere.
    #[inline]
    pub fn with_spent(self, attempts: u32) -> Header {
        Header {
            claim: AtomicU64::new(Claim::new(Holder::NOBODY, attempts.min(u32::from(u16::MAX - 1)), false).0),
            ..self
        }
    }

    #[inline]
    pub fn is_follower(&self) -> bool {
        self.handler == Header::FOLLOWER
    }

    #[inline]
    pub fn label(&self) -> Option<&Label> {
        self.options.as_deref()?.label.as_deref()
    }

    #[inline]
    pub fn heritage(&self) -> Option<&Heritage> {
        self.options.as_deref()?.heritage.as_ref()
    }

    /// `uids` is what those of its mesh are made from.
    pub fn uid(&self, uids: &JobUid) -> JobUid {
        self.label().map_or_else(|| uids.of(self.id()), |label| label.uid)
    }

    /// The id that its submitter knows.
    pub fn known_as(&self) -> JobId {
        self.label().map_or(self.id(), |label| label.id)
    }

    /// Called once, before any other thread can see the job.
    #[inline]
    pub fn set_id(&self, id: JobId) {
        self.id.store(id.0, Ordering::Relaxed);
    }

    #[inline]
    pub fn option<T>(&self, field: impl FnOnce(&JobOptions) -> Option<T>) -> Option<T> {
        self.options.as_deref().and_then(field)
    }

    /// That of its fence, or of the term that submitted its slot.
    pub fn epoch(&self) -> Option<Epoch> {
        self.option(|options| options.fence.or(options.slot.map(|slot| slot.epoch)))
    }

    #[inline]
    pub fn claim(&self) -> Claim {
        Claim(self.claim.load(Ordering::SeqCst))
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.claim() == Claim::DONE
    }

    #[inline]
    fn swap(&self, from: Claim, to: Claim) -> bool {
        debug_assert!(from.may_become(to), "{from:?} cannot become {to:?}");
        self.claim.compare_exchange(from.0, to.0, Ordering::SeqCst, Ordering::SeqCst).is_ok()
    }

    /// Gives a new job its first holder. No other thread can see it yet, so nothing need be compared.
    #[inline]
    pub fn set_holder(&self, holder: Holder) {
        let before = Claim(self.claim.load(Ordering::Relaxed));
        debug_assert_eq!(before.holder(), Holder::NOBODY, "only a new job has no rival for its claim");
        self.claim.store(Claim::new(holder, before.spent(), false).0, Ordering::Relaxed);
    }

    /// Gives the job to `to`, if it is waiting at `from`.
    #[inline]
    pub fn pass(&self, from: Holder, to: Holder) -> bool {
        let spent = self.claim().spent();
        self.swap(Claim::new(from, spent, false), Claim::new(to, spent, false))
    }

    /// Begins an attempt on `runner`, if the job is waiting at `from`.
    #[inline]
    pub fn start(&self, from: Holder, runner: Holder) -> Option<Claim> {
        let spent = self.claim().spent();
        let running = Claim::new(runner, spent, true);
        self.swap(Claim::new(from, spent, false), running).then_some(running)
    }

    /// Takes the job from a dead holder, running or not, at no cost in attempts. Returns the claim that it had.
    pub fn recover(&self, dead: Holder) -> Option<Claim> {
        let take = |word: u64| {
            (Claim(word).holder() == dead).then(|| Claim::new(Holder::NOBODY, Claim(word).spent(), false).0)
        };
        self.claim.fetch_update(Ordering::SeqCst, Ordering::SeqCst, take).ok().map(Claim)
    }

    /// Takes the job back from an attempt that did not get to run.
    pub fn withdraw(&self, attempt: Claim) -> bool {
        self.swap(attempt, Claim::new(Holder::NOBODY, attempt.spent(), false))
    }

    /// Takes the job back from an attempt that failed.
    pub fn spend(&self, attempt: Claim) -> bool {
        self.swap(attempt, Claim::new(Holder::NOBODY, attempt.spent() + 1, false))
    }

    /// Marks the job done, if `attempt` is still the live one.
    #[inline]
    pub fn finish(&self, attempt: Claim) -> bool {
        self.swap(attempt, Claim::DONE)
    }

    /// Marks the job done, if it is unfinished and its claim is still `seen`, whether it waits or runs.
    pub fn abort_at(&self, seen: Claim) -> bool {
        seen != Claim::DONE
            && self.claim.compare_exchange(seen.0, Claim::DONE.0, Ordering::SeqCst, Ordering::SeqCst).is_ok()
    }

    /// Marks the job done wherever it is, and says where that was. `None` if it was done already.
    pub fn abort(&self) -> Option<Claim> {
        Some(Claim(self.claim.swap(Claim::DONE.0, Ordering::SeqCst))).filter(|&before| before != Claim::DONE)
    }
}
