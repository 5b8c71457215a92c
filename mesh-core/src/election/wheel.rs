//! The simulator's queue of messages on their way: a timing wheel.
//!
//! No delay exceeds [`LONGEST_DELAY`] ticks, so one bucket for each of the next ticks holds everything, and one word
//! says which buckets are occupied. Adding an event and finding the next cost the same however many are waiting.

/// The longest link delay, in ticks.
pub(super) const LONGEST_DELAY: u64 = super::stimulus::TICKS_PER_DELAY;
const _: () = assert!(LONGEST_DELAY == u64::BITS as u64);

pub(super) struct Wheel<T> {
    now: u64,
    /// Bucket `t % LONGEST_DELAY` holds the events of tick `t`, for `t` after `now`, in the order of adding.
    buckets: [Vec<T>; LONGEST_DELAY as usize],
    occupied: u64,
}

impl<T> Wheel<T> {
    pub fn new() -> Self {
        Wheel { now: 0, buckets: std::array::from_fn(|_| Vec::new()), occupied: 0 }
    }

    #[inline]
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Adds an event that is due in 1..=[`LONGEST_DELAY`] ticks.
    #[inline(always)]
    pub fn push(&mut self, delay: u64, event: T) {
        debug_assert!((1..=LONGEST_DELAY).contains(&delay));
        let bucket = (self.now + delay) % LONGEST_DELAY;
        self.occupied |= 1 << bucket;
        self.buckets[bucket as usize].push(event);
    }

    /// Moves on to the next tick that has events, if there is one, and swaps them into the empty `due`.
    #[inline]
    pub fn advance(&mut self, due: &mut Vec<T>) -> bool {
        if self.occupied == 0 {
            return false;
        }
        self.now = self.next();
        let bucket = self.now % LONGEST_DELAY;
        self.occupied &= !(1 << bucket);
        std::mem::swap(due, &mut self.buckets[bucket as usize]);
        true
    }

    /// As [`Wheel::advance`], but moves on to the tick `limit`, and takes nothing, if that comes first.
    pub fn advance_until(&mut self, limit: u64, due: &mut Vec<T>) {
        if self.occupied == 0 || limit < self.next() {
            self.now = self.now.max(limit);
        } else {
            self.advance(due);
        }
    }

    /// The next tick that has events, of which there must be some.
    #[inline(always)]
    fn next(&self) -> u64 {
        let ahead = self.occupied.rotate_right(((self.now + 1) % LONGEST_DELAY) as u32);
        self.now + 1 + u64::from(ahead.trailing_zeros())
    }
}
