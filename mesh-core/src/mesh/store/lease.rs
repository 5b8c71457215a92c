//! The leadership among a store's members: one register, written only on condition that it has not changed.
//!
//! A candidate takes the register once it has seen one write stand for a whole lease. The holder's term ends three
//! quarters of a lease after it *sent* its last successful write, which is before anyone saw that write. So terms cannot
//! overlap unless one process's clock runs a third faster than another's.
//!
//! Revisions go back when a store loses writes, and every member that remembers an epoch may be gone by then. So an epoch
//! is the highest of the winning write's revision, the last epoch plus one, and the milliseconds since 1970.
//!
//! This is a state machine with no I/O: the caller takes each step, and reports how it went.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::seam::Revision;
use crate::mesh::ids::Epoch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct LeaseRecord {
    /// `None` once it has been handed back.
    pub holder: Option<String>,
    /// In the write that wins the lease, the least that the epoch may be. It is then that write's revision, if higher.
    pub epoch: Epoch,
    pub winning: bool,
    /// The holder's own setting, which is what others must wait.
    #[serde(with = "humantime_serde")]
    pub lease: Duration,
    /// The writer's clock. It tells two writes apart that have the same revision, after the store has gone back.
    #[serde(default)]
    pub sent: u64,
}

impl LeaseRecord {
    pub fn epoch_at(&self, revision: Revision) -> Epoch {
        if self.winning { self.epoch.max(Epoch(revision)) } else { self.epoch }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Read,
    Write {
        record: LeaseRecord,
        after: Revision,
    },
    Sleep {
        until: Instant,
    },
    /// It has left, and holds nothing.
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// It only follows the lease.
    Onlooker,
    Candidate,
    Leader {
        epoch: Epoch,
        until: Instant,
    },
    Leaving,
}

pub(super) struct Lease {
    me: String,
    length: Duration,
    role: Role,
    /// The register as it was last read or written. Without a record, it is empty or cannot be read.
    seen: (Revision, Option<LeaseRecord>),
    /// When its holder has surely stopped.
    lapses: Instant,
    /// The highest ever seen.
    epoch: Epoch,
    /// Whether `seen` was learnt in the last step, and so is worth writing after.
    is_fresh: bool,
    next: Instant,
    /// The write under way, and when it was sent.
    sent: Option<(LeaseRecord, Instant)>,
}

impl Lease {
    pub fn new(me: String, length: Duration, stands: bool, now: Instant) -> Lease {
        let role = if stands { Role::Candidate } else { Role::Onlooker };
        Lease {
            me,
            length,
            role,
            seen: (0, None),
            lapses: now,
            epoch: Epoch(0),
            is_fresh: false,
            next: now,
            sent: None,
        }
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// This member's term, and when it ends unless it is renewed.
    pub fn term(&self, now: Instant) -> Option<(Epoch, Instant)> {
        if let Role::Leader { epoch, until } = self.role { (now < until).then_some((epoch, until)) } else { None }
    }

    /// Who seems to lead.
    pub fn leader(&self, now: Instant) -> Option<&str> {
        self.holder().filter(|&holder| if holder == self.me { self.term(now).is_some() } else { now < self.lapses })
    }

    pub fn holder(&self) -> Option<&str> {
        self.seen.1.as_ref()?.holder.as_deref()
    }

    /// `clock` is the milliseconds since 1970.
    pub fn poll_step(&mut self, now: Instant, clock: u64) -> Step {
        if matches!(self.role, Role::Leader { until, .. } if until <= now) {
            self.handle_term_ended();
        }
        // A record in our own name is left from a term that has ended, or from a write that was confirmed too late.
        let is_mine = self.holder() == Some(&self.me);
        let (holder, epoch, winning) = match self.role {
            Role::Leader { until, .. } if self.is_fresh && now < self.next => {
                return Step::Sleep { until: self.next.min(until) };
            }
            Role::Leader { epoch, .. } if self.is_fresh => (Some(self.me.clone()), epoch, false),
            Role::Candidate if self.is_fresh && (is_mine || self.lapses <= now) => {
                (Some(self.me.clone()), Epoch(self.epoch.0.saturating_add(1).max(clock)), true)
            }
            Role::Leaving if self.is_fresh && is_mine => (None, self.epoch, false),
            Role::Leaving if self.is_fresh => return Step::Stop,
            _ => {
                self.is_fresh = false;
                return if now < self.next { Step::Sleep { until: self.next } } else { Step::Read };
            }
        };
        let record = LeaseRecord { holder, epoch, winning, lease: self.length, sent: clock };
        self.sent = Some((record.clone(), now));
        Step::Write { record, after: self.seen.0 }
    }

    /// A write that timed out may have landed. Its revision is then adopted here, but earns no time.
    pub fn handle_read(&mut self, revision: Revision, record: Option<LeaseRecord>, now: Instant) {
        self.see(revision, record, now);
        if matches!(self.role, Role::Leader { epoch, .. } if epoch != self.epoch || self.holder() != Some(&self.me)) {
            self.role = Role::Candidate;
        }
        self.next = now + self.length / 20;
    }

    pub fn handle_written(&mut self, revision: Revision, now: Instant) {
        let Some((record, sent)) = self.sent.take() else { return };
        let (epoch, is_claim) = (record.epoch_at(revision), record.winning);
        self.see(revision, Some(record), now);
        if (is_claim && self.role == Role::Candidate) || self.term(now).is_some() {
            self.role = Role::Leader { epoch, until: sent + self.length * 3 / 4 };
        }
        self.next = now + self.length / 10;
    }

    /// A read or a write has failed, or another member wrote first.
    pub fn handle_failure(&mut self, now: Instant) {
        let was_write = self.sent.take().is_some();
        let reads_at_once = was_write && self.role != Role::Candidate;
        (self.is_fresh, self.next) = (false, if reads_at_once { now } else { now + self.length / 20 });
    }

    /// The register may have changed.
    pub fn handle_hint(&mut self, now: Instant) {
        if !matches!(self.role, Role::Leader { .. }) {
            self.next = now;
        }
    }

    pub fn handle_holder_died(&mut self, now: Instant) {
        self.lapses = self.lapses.min(now);
    }

    pub fn handle_term_ended(&mut self) {
        if matches!(self.role, Role::Leader { .. }) {
            (self.role, self.is_fresh) = (Role::Candidate, false);
        }
    }

    /// It reads once more, as a write of its own may have been cut off on its way.
    pub fn handle_leaving(&mut self, now: Instant) {
        (self.is_fresh, self.next) = (self.role == Role::Onlooker, now);
        self.role = Role::Leaving;
    }

    fn see(&mut self, revision: Revision, record: Option<LeaseRecord>, now: Instant) {
        self.is_fresh = true;
        if (revision, &record) == (self.seen.0, &self.seen.1) {
            return;
        }
        // Without a record, whoever held the lease may still think so.
        let before = self.seen.1.as_ref().map_or(self.length, |record| record.lease.max(self.length));
        let lasts =
            record.as_ref().map_or(before, |record| record.holder.as_ref().map_or(Duration::ZERO, |_| record.lease));
        self.lapses = now.checked_add(lasts).unwrap_or(now + self.length);
        self.epoch = record.as_ref().map_or(self.epoch, |record| self.epoch.max(record.epoch_at(revision)));
        self.seen = (revision, record);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Members and a register on a clock that counts seconds, with a lease of 20.
    struct Play {
        start: Instant,
        register: (Revision, Option<LeaseRecord>),
    }

    impl Play {
        fn new() -> Play {
            Play { start: Instant::now(), register: (0, None) }
        }

        fn at(&self, second: u64) -> Instant {
            self.start + Duration::from_secs(second)
        }

        fn member(&self, name: &str) -> Lease {
            Lease::new(name.to_owned(), Duration::from_secs(20), true, self.start)
        }

        /// What `member` does at that second, until it sleeps.
        fn turn(&mut self, member: &mut Lease, second: u64) -> String {
            let (now, mut said) = (self.at(second), Vec::new());
            loop {
                match member.poll_step(now, second) {
                    Step::Read => {
                        member.handle_read(self.register.0, self.register.1.clone(), now);
                        said.push("reads".to_owned());
                    }
                    Step::Write { record, after } if after == self.register.0 => {
                        said.push(match (&record.holder, record.winning) {
                            (None, _) => "hands back".to_owned(),
                            (_, true) => format!("wins {}", record.epoch_at(after + 1)),
                            (_, false) => "renews".to_owned(),
                        });
                        self.register = (after + 1, Some(record));
                        member.handle_written(after + 1, now);
                    }
                    Step::Write { .. } => {
                        member.handle_failure(now);
                        said.push("is refused".to_owned());
                    }
                    Step::Sleep { .. } | Step::Stop => return said.join(", "),
                }
            }
        }
    }

    #[test]
    fn a_silent_leader_stops_before_its_successor_begins() {
        let mut play = Play::new();
        let (mut a, mut b) = (play.member("a"), play.member("b"));
        assert_eq!(play.turn(&mut a, 0), "reads, wins 1");
        assert_eq!(play.turn(&mut a, 2), "renews");
        assert_eq!(play.turn(&mut b, 3), "reads");
        assert_eq!([16, 17].map(|second| a.term(play.at(second)).is_some()), [true, false]);
        assert_eq!(play.turn(&mut b, 22), "reads");
        assert_eq!(play.turn(&mut b, 23), "reads, wins 23");
        assert_eq!(play.turn(&mut a, 24), "reads");
        assert_eq!(a.leader(play.at(24)), Some("b"));
    }

    #[test]
    fn a_lease_that_is_handed_back_or_whose_holder_has_died_is_taken_at_once() {
        let mut play = Play::new();
        let (mut a, mut b, mut c) = (play.member("a"), play.member("b"), play.member("c"));
        play.turn(&mut a, 0);
        a.handle_leaving(play.at(1));
        assert_eq!(play.turn(&mut a, 1), "reads, hands back");
        assert_eq!(play.turn(&mut b, 1), "reads, wins 3");
        assert_eq!(play.turn(&mut c, 1), "reads");
        c.handle_holder_died(play.at(2));
        assert_eq!(play.turn(&mut c, 2), "reads, wins 4");
        assert_eq!(play.turn(&mut b, 3), "is refused, reads");
        assert_eq!(b.term(play.at(3)), None);
    }

    #[test]
    fn a_renewal_that_timed_out_but_landed_is_adopted_and_earns_no_time() {
        let mut play = Play::new();
        let mut a = play.member("a");
        play.turn(&mut a, 0);
        let Step::Write { record, .. } = a.poll_step(play.at(2), 2) else { panic!("it does not renew") };
        play.register = (2, Some(record));
        a.handle_failure(play.at(3));
        assert_eq!(play.turn(&mut a, 3), "reads");
        assert_eq!(a.term(play.at(3)), Some((Epoch(1), play.at(15))));
        assert_eq!(play.turn(&mut a, 4), "renews");
    }

    #[test]
    fn after_the_store_has_lost_the_lease_its_holder_is_waited_for_and_epochs_still_rise() {
        let mut play = Play::new();
        let (mut a, mut b) = (play.member("a"), play.member("b"));
        assert_eq!(play.turn(&mut a, 100), "reads, wins 100");
        play.turn(&mut b, 100);
        play.register = (0, None);
        assert_eq!([101, 120, 121].map(|second| play.turn(&mut b, second)), ["reads", "reads", "reads, wins 121"]);
    }
}
