//! Periodic jobs: when they are due, with time as a parameter.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::calendar::Calendar;
use crate::mesh::error::Error;
use crate::mesh::job::JobOptions;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(100 * 366 * 24 * 3600);
/// A smaller step back is taken for two machines' clocks that differ, and waited out.
const LARGEST_SKEW: Duration = Duration::from_secs(2);
/// A job for certain hours of the day is not repeated after a smaller step back, as in Vixie cron.
const LARGEST_ADJUSTMENT: Duration = Duration::from_secs(3 * 3600);

#[derive(Clone, Debug)]
enum Slots {
    Every(Duration),
    Cron(Box<Calendar>),
}

/// When the leader submits a periodic job. Each time slot is submitted once, whoever leads.
///
/// ```
/// use rootmesh_core::Schedule;
///
/// let nightly = Schedule::cron("30 2 * * *")?.timezone("Europe/Berlin")?.payload("full").catch_up(true);
/// # Ok::<(), rootmesh_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Schedule {
    slots: Slots,
    catch_up: bool,
    overlap: bool,
    pub(crate) payload: Vec<u8>,
    pub(crate) options: JobOptions,
}

impl Schedule {
    fn of(slots: Slots) -> Schedule {
        Schedule { slots, catch_up: false, overlap: false, payload: Vec::new(), options: JobOptions::new() }
    }

    /// A slot at each multiple of `interval` since the Unix epoch: hourly slots are on the hour. From 1 ms to 100 years.
    pub fn every(interval: Duration) -> Result<Schedule, Error> {
        if !(SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(&interval) {
            return Err(Error::setting("every", format!("{interval:?} is not from 1 ms to 100 years")));
        }
        Ok(Schedule::of(Slots::Every(interval)))
    }

    /// The slots of a cron expression, in UTC or in a [`timezone`](Schedule::timezone): five fields from minute to
    /// weekday, or six with the second first.
    ///
    /// As in Vixie cron, a day must match both the day and the weekday if either begins with `*`, and otherwise one.
    pub fn cron(expression: &str) -> Result<Schedule, Error> {
        Ok(Schedule::of(Slots::Cron(Box::new(Calendar::parse(expression)?))))
    }

    /// Reads its cron expression by the clocks of an IANA time zone, such as `"Europe/Berlin"`.
    ///
    /// A slot in an hour that the clocks repeat runs the first time only, and those in an hour that they skip run once,
    /// as that ends. An expression that matches every hour keeps its pace through both.
    pub fn timezone(mut self, name: &str) -> Result<Schedule, Error> {
        let Slots::Cron(calendar) = &mut self.slots else {
            return Err(Error::setting("timezone", "an interval is the same in every zone; use a `cron` expression"));
        };
        calendar.set_zone(name)?;
        Ok(self)
    }

    /// Whether every slot is submitted, however late. By default, when several are due only the latest is, and a slot
    /// that may not overlap a run is skipped.
    pub fn catch_up(mut self, catch_up: bool) -> Schedule {
        self.catch_up = catch_up;
        self
    }

    /// Whether a slot is submitted while the job of an earlier one is unfinished. Default: false.
    pub fn overlap(mut self, overlap: bool) -> Schedule {
        self.overlap = overlap;
        self
    }

    /// The payload of each job. Default: empty.
    pub fn payload(mut self, payload: impl Into<Vec<u8>>) -> Schedule {
        self.payload = payload.into();
        self
    }

    /// The options of each job.
    pub fn options(mut self, options: JobOptions) -> Schedule {
        self.options = options;
        self
    }

    /// Its slots, in words that are the same in every process.
    pub(crate) fn times(&self) -> String {
        match &self.slots {
            Slots::Every(interval) => format!("every {} ns", interval.as_nanos()),
            Slots::Cron(calendar) => format!("cron {calendar}"),
        }
    }

    /// As [`Schedule::times`], for people.
    pub(crate) fn in_words(&self) -> String {
        match &self.slots {
            Slots::Every(interval) => format!("every {}", humantime_serde::re::humantime::format_duration(*interval)),
            _ => self.times(),
        }
    }

    pub(crate) fn first_after(&self, time: SystemTime) -> Option<SystemTime> {
        match &self.slots {
            Slots::Every(interval) => self.last_until(time)?.checked_add(*interval),
            Slots::Cron(calendar) => calendar.first_after(time),
        }
    }

    /// Whether the clock has gone back so far from `served_until` that to wait for it would be to stop the schedule.
    fn has_lost_its_place(&self, served_until: SystemTime, now: SystemTime) -> bool {
        let has_fixed_hours = match &self.slots {
            Slots::Every(_) => false,
            Slots::Cron(calendar) => calendar.names_its_hours(),
        };
        let tolerated = if has_fixed_hours { LARGEST_ADJUSTMENT } else { LARGEST_SKEW };
        served_until.duration_since(now).is_ok_and(|step| step > tolerated)
            && self
                .first_after(now)
                .and_then(|next| self.first_after(next))
                .is_some_and(|second| second <= served_until)
    }

    fn last_until(&self, time: SystemTime) -> Option<SystemTime> {
        match &self.slots {
            Slots::Every(interval) => {
                let past = time.duration_since(UNIX_EPOCH).ok()?.as_nanos() % interval.as_nanos();
                Some(time - Duration::from_nanos(past as u64))
            }
            Slots::Cron(calendar) => calendar.last_until(time),
        }
    }
}

/// How long to sleep for a slot. Slots are in the system's time, which can be set or suspended meanwhile.
pub(crate) fn time_until(due: Option<SystemTime>) -> Duration {
    due.map_or(Duration::MAX, |due| {
        due.duration_since(SystemTime::now()).unwrap_or_default().min(Duration::from_secs(60))
    })
}

/// How far one schedule has got. It outlives any one leader.
#[derive(Debug)]
pub(crate) struct Planner {
    pub(crate) schedule: Schedule,
    /// Every slot up to this time has been submitted or skipped.
    pub served_until: SystemTime,
    pub unfinished: usize,
}

impl Planner {
    pub(crate) fn new(schedule: Schedule, now: SystemTime) -> Planner {
        Planner { schedule, served_until: now, unfinished: 0 }
    }

    pub fn first_after(&self, time: SystemTime) -> Option<SystemTime> {
        self.schedule.first_after(time)
    }

    /// When the next slot is due. `None` if there is none, or if it must wait for a job to finish.
    pub fn next_due(&self) -> Option<SystemTime> {
        let blocked = self.unfinished > 0 && !self.schedule.overlap;
        if blocked { None } else { self.schedule.first_after(self.served_until) }
    }

    /// Takes the slot to submit at `now`, if there is one. No slot is given twice, unless the clock has gone far back.
    pub fn poll_slot(&mut self, now: SystemTime) -> Option<SystemTime> {
        if self.schedule.has_lost_its_place(self.served_until, now) {
            let step = self.served_until.duration_since(now).unwrap_or_default().as_secs();
            log::warn!("the clock has gone back by {step} s or more; a schedule goes on from the new time");
            self.served_until = now;
        }
        let first = self.next_due().filter(|&due| due <= now)?;
        self.served_until = if self.schedule.catch_up { first } else { self.schedule.last_until(now)? };
        self.unfinished += 1;
        Some(self.served_until)
    }

    /// The job of a slot has its outcome.
    pub fn handle_finished(&mut self, now: SystemTime) {
        self.unfinished = self.unfinished.saturating_sub(1);
        if !self.schedule.overlap && !self.schedule.catch_up {
            self.served_until = self.served_until.max(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(seconds)
    }

    fn every_ten_seconds() -> Schedule {
        Schedule::every(Duration::from_secs(10)).unwrap()
    }

    fn due(planner: &mut Planner, now: u64) -> Vec<u64> {
        let slots = std::iter::from_fn(|| planner.poll_slot(at(now)));
        slots.map(|slot| slot.duration_since(UNIX_EPOCH).unwrap().as_secs()).collect()
    }

    #[test]
    fn each_slot_is_given_once_even_if_the_clock_goes_back() {
        let mut planner = Planner::new(every_ten_seconds().overlap(true), at(3));
        let given: Vec<_> = [9, 10, 10, 19, 21, 12, 20, 30].iter().flat_map(|&now| due(&mut planner, now)).collect();
        assert_eq!(given, [10, 20, 30]);
    }

    #[test]
    fn a_schedule_goes_on_after_the_clock_steps_far_back() {
        for schedule in [every_ten_seconds(), Schedule::cron("*/10 * * * * *").unwrap()] {
            let mut planner = Planner::new(schedule.overlap(true), at(10_000));
            let given = [10_010, 2_815, 2_820, 2_830].iter().flat_map(|&now| due(&mut planner, now));
            assert_eq!(given.collect::<Vec<_>>(), [10_010, 2_820, 2_830]);
        }
    }

    #[test]
    fn a_job_for_a_certain_hour_is_not_repeated_after_the_clock_steps_two_hours_back() {
        let mut planner = Planner::new(Schedule::cron("0,5 2 * * *").unwrap().overlap(true), at(0));
        let given = [7200, 7500, 400, 7200, 7500].iter().flat_map(|&now| due(&mut planner, now));
        assert_eq!(given.collect::<Vec<_>>(), [7200, 7500]);
    }

    #[test]
    fn a_day_field_that_begins_with_a_star_is_anded_with_the_other() {
        const START_OF_2027: u64 = 1_798_761_600;
        let runs_in_2027 = |expression| {
            let schedule = Schedule::cron(expression).unwrap().overlap(true).catch_up(true);
            due(&mut Planner::new(schedule, at(START_OF_2027 - 1)), START_OF_2027 + 365 * 86_400 - 1).len()
        };
        let expressions = ["0 0 */2 * MON", "0 0 0 */2 * MON", "0 0 1 * */7", "0 0 1-31/2 * MON"];
        assert_eq!(expressions.map(runs_in_2027), [27, 27, 1, 211]);
    }

    #[test]
    fn missed_slots_are_skipped_or_caught_up() {
        assert_eq!(due(&mut Planner::new(every_ten_seconds().overlap(true), at(0)), 45), [40]);
        assert_eq!(
            due(&mut Planner::new(every_ten_seconds().overlap(true).catch_up(true), at(0)), 45),
            [10, 20, 30, 40]
        );
    }

    #[test]
    fn slots_during_a_run_are_skipped_without_overlap() {
        let mut planner = Planner::new(every_ten_seconds(), at(0));
        assert_eq!((due(&mut planner, 10), due(&mut planner, 25)), (vec![10], vec![]));
        planner.handle_finished(at(35));
        assert_eq!((due(&mut planner, 35), due(&mut planner, 40)), (vec![], vec![40]));
    }

    #[test]
    fn slots_during_a_run_follow_one_by_one_when_caught_up() {
        let mut planner = Planner::new(every_ten_seconds().catch_up(true), at(0));
        for slot in [10, 20, 30] {
            assert_eq!(due(&mut planner, 35), [slot]);
            planner.handle_finished(at(35));
        }
        assert_eq!(planner.next_due(), Some(at(40)));
    }

    #[test]
    fn cron_counts_in_utc_with_monday_as_1() {
        // The Unix epoch began on a Thursday.
        const DAY: u64 = 86_400;
        let mondays = Schedule::cron("30 2 * * 1").unwrap().overlap(true);
        let half_past_two = |day: u64| day * DAY + 9000;
        let mut planner = Planner::new(mondays.clone().catch_up(true), at(0));
        assert_eq!(due(&mut planner, 12 * DAY), [half_past_two(4), half_past_two(11)]);
        assert_eq!(due(&mut Planner::new(mondays, at(0)), 12 * DAY), [half_past_two(11)]);
    }

    #[test]
    fn a_schedule_that_cannot_work_is_refused_by_name() {
        for expression in ["61 * * * *", "nightly", "0 0 30 2 *"] {
            assert!(Schedule::cron(expression).unwrap_err().to_string().contains(expression));
        }
        assert!(matches!(Schedule::every(Duration::ZERO), Err(Error::BadSetting { name: "every", .. })));
    }
}
