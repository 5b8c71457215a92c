//! The simulator's queue of messages on their way: a timing wheel.
//!
//! No delay exceeds [`LONGEST_DELAY`] ticks, so one bucket for each of the next ticks holds everything, and one word
//! says which buckets are occupied. Adding an event and finding the next cost the same however many are waiting.
//!
//! A large bucket is a list of pages, which any bucket may use again. Otherwise each would keep the room of its fullest
//! moment, which in all is twice what the events need.

use std::collections::VecDeque;
use std::mem::{replace, swap};

/// The longest link delay, in ticks.
pub(super) const LONGEST_DELAY: u64 = super::stimulus::TICKS_PER_DELAY;
const _: () = assert!(LONGEST_DELAY == u64::BITS as u64);

const EVENTS_PER_PAGE: usize = 1024;

pub(super) struct Wheel<T> {
    now: u64,
    /// Bucket `t % LONGEST_DELAY` holds the events of tick `t`, for `t` after `now`, in the order of adding: first those
    /// on its `full` pages, and then those on its `open` one.
    open: [Vec<T>; LONGEST_DELAY as usize],
    full: [VecDeque<Vec<T>>; LONGEST_DELAY as usize],
    occupied: u64,
    /// The pages of the tick `now` that have not been handed out.
    rest: VecDeque<Vec<T>>,
    spare: Vec<Vec<T>>,
}

impl<T> Wheel<T> {
    pub fn new() -> Self {
        let (open, full) = (std::array::from_fn(|_| Vec::new()), std::array::from_fn(|_| VecDeque::new()));
        Wheel { now: 0, open, full, occupied: 0, rest: VecDeque::new(), spare: Vec::new() }
    }

    #[inline]
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Adds an event that is due in 1..=[`LONGEST_DELAY`] ticks.
    #[inline(always)]
    pub fn push(&mut self, delay: u64, event: T) {
        debug_assert!((1..=LONGEST_DELAY).contains(&delay));
        let bucket = ((self.now + delay) % LONGEST_DELAY) as usize;
        self.occupied |= 1 << bucket;
        let page = &mut self.open[bucket];
        if page.len() < page.capacity() { page.push(event) } else { self.push_with_room(bucket, event) }
    }

    #[cold]
    fn push_with_room(&mut self, bucket: usize, event: T) {
        if self.open[bucket].len() >= EVENTS_PER_PAGE {
            let blank = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(EVENTS_PER_PAGE));
            self.full[bucket].push_back(replace(&mut self.open[bucket], blank));
        }
        self.open[bucket].push(event);
    }

    /// Swaps the next events, if there are any, into the empty `due`, and moves on to their tick.
    #[inline]
    pub fn advance(&mut self, due: &mut Vec<T>) -> bool {
        if self.more_now(due) {
            return true;
        }
        if self.occupied == 0 {
            return false;
        }
        self.now = self.next();
        let bucket = (self.now % LONGEST_DELAY) as usize;
        self.occupied &= !(1 << bucket);
        swap(due, &mut self.open[bucket]);
        if let Some(first) = self.full[bucket].pop_front() {
            swap(&mut self.rest, &mut self.full[bucket]);
            self.rest.push_back(replace(due, first));
        }
        true
    }

    /// As [`Wheel::advance`], for further events of this tick alone.
    #[inline]
    pub fn more_now(&mut self, due: &mut Vec<T>) -> bool {
        let Some(page) = self.rest.pop_front() else { return false };
        self.spare.push(replace(due, page));
        true
    }

    /// As [`Wheel::advance`], once this tick has no more, but moves on to the tick `limit`, and takes nothing, if that
    /// comes first.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_by_tick_and_then_in_the_order_of_adding_however_many_pages_they_fill() {
        let (mut wheel, mut rng, mut due) = (Wheel::new(), fastrand::Rng::with_seed(1), Vec::new());
        let (mut added, mut taken) = (0, Vec::new());
        let mut add = |wheel: &mut Wheel<(u64, usize)>| {
            if added < 30 * EVENTS_PER_PAGE {
                let delay = [1, 2, LONGEST_DELAY][rng.usize(..3)];
                wheel.push(delay, (wheel.now() + delay, added));
                added += 1;
            }
        };
        (0..10 * EVENTS_PER_PAGE).for_each(|_| add(&mut wheel));
        while wheel.advance(&mut due) {
            for event in due.drain(..) {
                assert_eq!(event.0, wheel.now());
                taken.push(event);
                add(&mut wheel);
            }
        }
        assert_eq!(taken.len(), 30 * EVENTS_PER_PAGE);
        assert!(taken.is_sorted());
    }
}
