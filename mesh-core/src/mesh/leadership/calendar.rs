//! The times of a cron expression, by the clocks of a time zone.

use std::fmt;
use std::time::SystemTime;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, ZonedDateTime};

use crate::mesh::error::Error;

const HOUR: usize = 1;
const DAY: usize = 2;
const WEEKDAY: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Calendar {
    cron: Cron,
    zone: TimeZone,
}

impl Calendar {
    /// In UTC.
    pub fn parse(expression: &str) -> Result<Calendar, Error> {
        let refuse = |cause: String| Error::setting("cron", format!("{expression:?}: {cause}"));
        let is_starred = |field| field_of(expression, field).is_some_and(|text| text.starts_with('*'));
        let parse = |rule| {
            let parser = CronParser::builder().dom_and_dow(is_starred(DAY) || is_starred(WEEKDAY));
            parser.fixed_time_rule(rule).build().parse(expression).map_err(|cause| refuse(cause.to_string()))
        };
        let mut cron = parse(FixedTimeRule::All)?;
        // Held to the clock's face, it would stand still for the hour that is repeated.
        if (0..24).all(|hour| cron.pattern.hour_match(hour).unwrap_or(false)) {
            cron = parse(FixedTimeRule::SingleValue)?;
        }
        let calendar = Calendar { cron, zone: TimeZone::UTC };
        calendar.first_after(SystemTime::now()).ok_or_else(|| refuse("no time to come matches it".to_owned()))?;
        Ok(calendar)
    }

    pub fn set_zone(&mut self, name: &str) -> Result<(), Error> {
        let zone = TimeZoneDatabase::from_env().get(name).or_else(|_| TimeZoneDatabase::bundled().get(name));
        self.zone = zone.ok().filter(|zone| zone.iana_name().is_some()).ok_or_else(|| {
            let advice = "use a name such as \"Europe/Berlin\" or \"America/New_York\"";
            Error::setting("timezone", format!("the IANA database has no zone {name:?}; {advice}"))
        })?;
        Ok(())
    }

    pub fn names_its_hours(&self) -> bool {
        field_of(self.cron.as_str(), HOUR).is_none_or(|hours| !hours.starts_with('*'))
    }

    pub fn first_after(&self, time: SystemTime) -> Option<SystemTime> {
        self.cron.find_next_occurrence(&self.whole_second(time)?, false).ok()?.try_into().ok()
    }

    pub fn last_until(&self, time: SystemTime) -> Option<SystemTime> {
        self.cron.find_previous_occurrence(&self.whole_second(time)?, true).ok()?.try_into().ok()
    }

    fn whole_second(&self, time: SystemTime) -> Option<ZonedDateTime> {
        let second = Timestamp::new(Timestamp::try_from(time).ok()?.as_second(), 0).ok()?;
        Some(second.to_zoned_datetime(self.zone.clone()))
    }
}

/// Stores know a schedule by these words, so those of one in UTC name no zone.
impl fmt::Display for Calendar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cron.as_str())?;
        self.zone.iana_name().filter(|&name| name != "UTC").map_or(Ok(()), |name| write!(f, " in {name}"))
    }
}

/// A field of an expression, counted from the minute.
fn field_of(expression: &str, field: usize) -> Option<&str> {
    let fields: Vec<&str> = expression.split_whitespace().collect();
    fields.get(field + usize::from(fields.len() > 5)).copied()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::mesh::leadership::{Planner, Schedule};

    /// Berlin skips 02:00 to 03:00 at 01:00 UTC on this day, and on the other repeats it from 01:00 UTC.
    const SPRING: &str = "2027-03-28";
    const AUTUMN: &str = "2027-10-31";

    /// The slots of that day's first three hours in UTC, for a leader that looks every minute.
    fn runs(expression: &str, day: &str) -> Vec<String> {
        let midnight = SystemTime::try_from(format!("{day}T00:00Z").parse::<Timestamp>().unwrap()).unwrap();
        let [catching_up, skipping] = [true, false].map(|catch_up| {
            let schedule = Schedule::cron(expression).unwrap().timezone("Europe/Berlin").unwrap();
            let mut planner =
                Planner::new(schedule.overlap(true).catch_up(catch_up), midnight - Duration::from_secs(1));
            let slots =
                (0..180).filter_map(|minute| planner.poll_slot(midnight + Duration::from_secs(60 * minute + 7)));
            slots.map(|slot| Timestamp::try_from(slot).unwrap().to_string()[11..16].to_owned()).collect::<Vec<_>>()
        });
        assert_eq!(catching_up, skipping, "{expression}");
        skipping
    }

    #[test]
    fn slots_in_an_hour_that_the_clocks_skip_run_once_as_it_ends() {
        for expression in ["30 2 * * *", "0 2,3 * * *", "*/20 2 * * *", "0 */2 * * *"] {
            assert_eq!(
                runs(expression, SPRING).iter().filter(|time| time.as_str() < "02:00").collect::<Vec<_>>(),
                ["01:00"]
            );
        }
        assert_eq!(runs("30 1-3 * * *", SPRING), ["00:30", "01:00", "01:30"]);
    }

    #[test]
    fn a_slot_in_an_hour_that_the_clocks_repeat_runs_the_first_time_only() {
        assert_eq!(runs("30 2 * * *", AUTUMN), ["00:30"]);
        assert_eq!(runs("*/30 2,3 * * *", AUTUMN), ["00:00", "00:30", "02:00", "02:30"]);
        assert_eq!(runs("0 */2 * * *", AUTUMN), ["00:00"]);
    }

    #[test]
    fn an_expression_for_every_hour_keeps_its_pace_through_both() {
        for day in [SPRING, AUTUMN] {
            assert_eq!(runs("30 * * * *", day), ["00:30", "01:30", "02:30"]);
            assert_eq!(runs("@hourly", day), ["00:00", "01:00", "02:00"]);
        }
    }

    #[test]
    fn a_store_tells_schedules_apart_by_their_zones() {
        let times = |zone| Schedule::cron("0 3 * * *").unwrap().timezone(zone).unwrap().times();
        assert_eq!([times("UTC"), times("asia/tokyo")], ["cron 0 3 * * *", "cron 0 3 * * * in Asia/Tokyo"]);
    }

    #[test]
    fn a_zone_that_cannot_work_is_refused_with_the_cause() {
        for name in ["Europe/Berln", "", "+02:00", "Europe", "Etc/Unknown", "../zoneinfo/UTC"] {
            let refusal = Schedule::cron("0 3 * * *").unwrap().timezone(name).unwrap_err().to_string();
            assert!(refusal.contains(&format!("has no zone {name:?}")), "{refusal}");
        }
        let interval = Schedule::every(Duration::from_secs(60)).unwrap();
        assert!(interval.timezone("Asia/Tokyo").unwrap_err().to_string().contains("use a `cron`"));
    }
}
