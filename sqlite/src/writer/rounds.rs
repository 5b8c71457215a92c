//! The writer's loop: wait, read, commit.

use std::mem::take;
use std::time::{Duration, Instant, SystemTime};

use rootmesh_core::store::End;

use super::commit::Sequel;
use super::state::Writer;
use crate::error::SqliteError;
use crate::platform::Bell;

/// How often it asks whether another connection has committed, and how often while one has lately.
const POLL: Duration = Duration::from_millis(12);
const BUSY_POLL: Duration = Duration::from_millis(2);
const LATELY: Duration = Duration::from_millis(50);
/// After this long with no write, it relies on its bell, and wakes only for its checks.
const WATCHFUL: Duration = Duration::from_millis(200);
const MEMBER_CHECK: Duration = Duration::from_millis(50);
const FILE_CHECK: Duration = Duration::from_millis(250);
/// A commit's quick jobs soon end, and those who hear of its outcomes often submit again. The next commit waits for them
/// for as long as a commit of their own would take, and no longer than this.
const LONGEST_GATHERING: Duration = Duration::from_millis(1);
/// How long a stop waits for what is unwritten.
const FAREWELL: Duration = Duration::from_secs(5);

/// SQLite's lock has no queue, so a writer that is never idle would starve the others. After each stint it pauses: for
/// long enough that a member's next try gets in, or for so long that a host's few tries do.
const STINT: Duration = Duration::from_millis(15);
const PAUSE_FOR_MEMBERS: Duration = Duration::from_micros(500);
const PAUSE_FOR_HOST: Duration = Duration::from_millis(5);

/// When each thing is next due.
struct Timing {
    poll: Instant,
    members: Instant,
    file: Instant,
    busy_until: Instant,
    last_ring: Instant,
    /// Whether anyone has committed since the members were read.
    has_changed: bool,
    /// The time in commits that no time outside them has made up for.
    stint: Duration,
    last_commit: Instant,
}

fn is_due(next: &mut Instant, period: Duration, now: Instant) -> bool {
    let is_due = *next <= now;
    if is_due {
        *next = now + period;
    }
    is_due
}

impl Writer {
    pub fn run(mut self) {
        let now = Instant::now();
        let (has_changed, stint) = (true, Duration::ZERO);
        let mut timing = Timing {
            poll: now,
            members: now,
            file: now,
            busy_until: now,
            last_ring: now,
            has_changed,
            stint,
            last_commit: now,
        };
        let counter = self.counter();
        let bell = Bell::new(self.location.beside("-wal"), move || counter.post(|work| work.has_rung = true)).ok();
        loop {
            let wait = self.time_to_wait(&timing);
            if self.counter.take(&mut self.work, wait) {
                return self.finish();
            }
            self.drop_watches();
            self.answer_reads();
            if let Err(error) = self.look_around(&mut timing, bell.as_ref()) {
                self.health.handle_error(&error, Instant::now());
                self.publish();
            }
            if let Some(ruin) = self.health.ruin.clone() {
                self.refuse_requests(&ruin);
                self.end_watches();
            } else if self.time_to_commit().is_some_and(|wait| wait.is_zero()) {
                self.take_turn(&mut timing);
            }
        }
    }

    /// `None` if there is nothing to commit.
    fn time_to_commit(&self) -> Option<Duration> {
        let (chores, health) = (&self.chores, &self.health);
        if health.ruin.is_some() {
            return None;
        } else if self.work.has_requests() && !health.is_locked() {
            return Some(Duration::ZERO);
        }
        let has_work = self.work.has_writes() || chores.claim || chores.tidy || chores.prune || chores.probe;
        let wait = match has_work || health.is_locked() {
            true => Duration::ZERO,
            false => self.next_due?.duration_since(SystemTime::now()).unwrap_or_default(),
        };
        Some(health.next_try.map_or(wait, |next| wait.max(next.saturating_duration_since(Instant::now()))))
    }

    fn time_to_wait(&self, timing: &Timing) -> Duration {
        let poll = timing.poll.saturating_duration_since(Instant::now());
        self.time_to_commit().map_or(poll, |commit| commit.min(poll))
    }

    /// It arms the bell, so call it before asking for news.
    fn time_to_next_poll(&self, timing: &Timing, bell: Option<&Bell>, now: Instant) -> Duration {
        if now < timing.busy_until {
            BUSY_POLL
        } else if now < timing.busy_until.max(timing.last_ring).max(timing.last_commit) + WATCHFUL
            || !bell.is_some_and(Bell::arm)
        {
            POLL
        } else if self.company.is_alone() {
            FILE_CHECK
        } else {
            MEMBER_CHECK
        }
    }

    fn look_around(&mut self, timing: &mut Timing, bell: Option<&Bell>) -> Result<(), SqliteError> {
        let now = Instant::now();
        // A commit looks at the room anyway.
        let mut must_read = take(&mut self.work.has_room) && !self.work.has_writes();
        if take(&mut self.work.has_rung) {
            (timing.last_ring, timing.poll) = (now, timing.poll.min(now + BUSY_POLL));
        }
        let is_polling = timing.poll <= now;
        if is_polling {
            timing.poll = now + self.time_to_next_poll(timing, bell, now);
        }
        if self.health.ruin.is_some() {
            return Ok(());
        }
        if is_polling {
            self.work.ends.extend(self.counter.reserve.take_stale(now).into_iter().map(|id| (id, End::HandBack)));
            if self.has_news().map_err(|error| self.location.error(error))? {
                (must_read, timing.has_changed, timing.busy_until, timing.poll) =
                    (true, true, now + LATELY, now + BUSY_POLL);
            }
        }
        let checks_file = is_polling && is_due(&mut timing.file, FILE_CHECK, now);
        if must_read || checks_file {
            self.read_news().map_err(|error| self.location.error(error))?;
        }
        if is_polling && is_due(&mut timing.members, MEMBER_CHECK, now) {
            self.check_members(take(&mut timing.has_changed)).map_err(|error| self.location.error(error))?;
        }
        if checks_file {
            self.check_file()?;
            self.publish();
        }
        Ok(())
    }

    fn take_turn(&mut self, timing: &mut Timing) {
        if let Some(long_log) = self.health.long_log.clone() {
            self.refuse_inserts(&long_log);
        }
        let start = Instant::now();
        let Some(sequel) = self.try_to_commit() else { return };
        let (idle, end) = (start - timing.last_commit, Instant::now());
        (timing.stint, timing.last_commit) = (timing.stint.saturating_sub(3 * idle) + (end - start), end);
        timing.has_changed = true;
        if timing.stint >= STINT && (self.company.has_host || !self.company.is_alone()) {
            std::thread::sleep(if self.company.has_host { PAUSE_FOR_HOST } else { PAUSE_FOR_MEMBERS });
            timing.stint = Duration::ZERO;
        } else if sequel.jobs > 1 && !self.work.has_writes() {
            self.counter.gather(sequel.jobs, sequel.cost.min(LONGEST_GATHERING));
        }
    }

    fn try_to_commit(&mut self) -> Option<Sequel> {
        let error = match self.commit() {
            Ok(sequel) => return Some(sequel),
            Err(error) => error,
        };
        let refuses = self.health.handle_error(&error, Instant::now());
        self.publish();
        if refuses {
            self.refuse_requests(&error);
        }
        None
    }

    fn finish(mut self) {
        let deadline = Instant::now() + FAREWELL;
        self.answer_reads();
        while self.health.ruin.is_none() && Instant::now() < deadline {
            let is_written = !self.work.has_writes() || (self.try_to_commit().is_some() && !self.work.has_writes());
            if is_written && self.leave().is_ok() {
                return;
            } else if is_written || self.health.next_try.is_some() {
                std::thread::sleep(POLL);
            }
        }
        log::warn!(
            "{:?} could not be written at the stop; the jobs that this process held will run again",
            self.location.path
        );
    }
}
