//! The limits of one handler over all members of a store, in one register.
//!
//! Each member writes down how many of the handler's jobs it runs, and whether it has more that wait. It starts one only
//! after a conditional write that counts it. Members that wait are served in turn. An entry that has not changed for a
//! whole lease is a dead member's, and whoever sees that drops it.
//!
//! This is a state machine with no I/O: the caller reads, asks what to write, and reports how that went.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::mesh::handlers::{Rate, Window};

/// How often a member looks whether a place has come free.
const LOOK_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Share {
    member: String,
    running: usize,
    is_waiting: bool,
    /// Rises with each write of its member.
    beat: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LimitsRecord {
    /// In the order in which they are served.
    shares: Vec<Share>,
    starts: Window,
}

/// What a member is to do.
#[derive(Debug)]
pub(super) struct Plan {
    /// What to write first, if anything.
    pub record: Option<LimitsRecord>,
    /// The jobs that it may then start.
    pub starts: usize,
    /// When to read again, unless one of its jobs comes or ends before.
    pub next: Option<Duration>,
}

pub(super) struct Limits {
    me: String,
    most_running: Option<usize>,
    rate: Option<Rate>,
    lease: Duration,
    /// Each member's beat, and when it was first seen.
    seen: HashMap<String, (u64, Instant)>,
    beats: u64,
}

impl Limits {
    pub fn new(me: String, most_running: Option<usize>, rate: Option<Rate>, lease: Duration) -> Limits {
        Limits { me, most_running, rate, lease, seen: HashMap::new(), beats: 0 }
    }

    /// `clock` is the microseconds since 1970.
    pub fn plan(
        &mut self,
        mut record: LimitsRecord,
        (running, waiting): (usize, usize),
        has_died: impl Fn(&str) -> bool,
        (now, clock): (Instant, u64),
    ) -> Plan {
        let since =
            |share: &Share| self.seen.get(&share.member).filter(|seen| seen.0 == share.beat).map_or(now, |seen| seen.1);
        self.seen = record.shares.iter().map(|share| (share.member.clone(), (share.beat, since(share)))).collect();
        let age = |share: &Share| now.saturating_duration_since(self.seen[&share.member].1);
        record.shares.retain(|share| share.member == self.me || (age(share) < self.lease && !has_died(&share.member)));
        let place = record.shares.iter().position(|share| share.member == self.me);
        let before = place.map(|place| record.shares.remove(place));
        let place =
            place.filter(|_| before.as_ref().is_some_and(|share| share.is_waiting)).unwrap_or(record.shares.len());

        let taken: usize = running + record.shares.iter().map(|share| share.running).sum::<usize>();
        let ahead = record.shares[..place].iter().filter(|share| share.is_waiting).count();
        let places = self.most_running.map_or(usize::MAX, |most| most.saturating_sub(taken + ahead));
        let allowance = self.rate.map_or(Ok(usize::MAX), |rate| record.starts.allowance(rate, clock));
        let starts = waiting.min(places).min(allowance.unwrap_or(0));
        if let Some(rate) = self.rate.filter(|_| starts > 0) {
            record.starts.record(rate, clock, starts);
        }

        // Under a rate alone, nobody needs to know who runs what.
        let (running, is_waiting) = (running + starts, waiting > starts);
        let wanted = Some((running, is_waiting)).filter(|_| self.most_running.is_some() && (running > 0 || is_waiting));
        let is_stale = before.as_ref().is_some_and(|share| age(share) >= self.lease / 5);
        let must_write = starts > 0 || is_stale || wanted != before.map(|share| (share.running, share.is_waiting));
        if wanted.is_some() {
            self.beats += 1;
            let share = Share { member: self.me.clone(), running, is_waiting, beat: self.beats };
            record.shares.insert(if starts > 0 { record.shares.len() } else { place }, share);
        }
        let until_a_start = is_waiting.then(|| allowance.err().unwrap_or(LOOK_EVERY));
        let next = until_a_start.into_iter().chain(wanted.map(|_| self.lease / 4)).min();
        Plan { record: must_write.then_some(record), starts, next }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Play(Instant, LimitsRecord);

    impl Play {
        /// How many jobs a member starts at that second, with so many running and waiting.
        fn turn(&mut self, member: &mut Limits, second: u64, jobs: (usize, usize)) -> usize {
            let time = (self.0 + Duration::from_secs(second), second * 1_000_000);
            let plan = member.plan(self.1.clone(), jobs, |_| false, time);
            self.1 = plan.record.unwrap_or(self.1.clone());
            plan.starts
        }
    }

    fn members(most_running: Option<usize>, rate: Option<Rate>) -> (Play, [Limits; 2]) {
        let member = |name: &str| Limits::new(name.to_owned(), most_running, rate, Duration::from_secs(20));
        (Play(Instant::now(), LimitsRecord::default()), ["a", "b"].map(member))
    }

    #[test]
    fn members_share_the_places_and_are_served_in_turn() {
        let (play, [a, b]) = &mut members(Some(1), None);
        assert_eq!([play.turn(a, 0, (0, 1)), play.turn(b, 0, (0, 1))], [1, 0]);
        assert_eq!([play.turn(a, 1, (0, 1)), play.turn(b, 1, (0, 1))], [0, 1]);
        assert_eq!([play.turn(b, 2, (0, 1)), play.turn(a, 2, (0, 1))], [0, 1]);
    }

    #[test]
    fn a_member_keeps_its_place_while_it_renews_it_and_loses_it_a_lease_after() {
        let (play, [a, b]) = &mut members(Some(1), None);
        play.turn(a, 0, (0, 1));
        for second in [5, 10, 15, 20, 25, 30] {
            assert_eq!([play.turn(a, second, (1, 0)), play.turn(b, second, (0, 1))], [0, 0]);
        }
        assert_eq!([49, 50].map(|second| play.turn(b, second, (0, 1))), [0, 1]);
    }

    #[test]
    fn members_share_a_rate() {
        let (play, [a, b]) = &mut members(None, Some(Rate { starts: 3, period: Duration::from_secs(10) }));
        let starts =
            [play.turn(a, 0, (0, 2)), play.turn(b, 1, (0, 2)), play.turn(b, 9, (0, 4)), play.turn(b, 10, (0, 4))];
        assert_eq!(starts, [2, 1, 0, 2]);
    }
}
