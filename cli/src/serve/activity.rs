//! The recent past, for the dashboard: a sample of throughput and latency for each second, and the last events.

use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rootmesh_core::{Event, HandlerSnapshot, Mesh, Snapshot};
use serde::Serialize;
use tokio::time::{MissedTickBehavior, interval_at};

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const SAMPLES_KEPT: usize = 61;
const EVENTS_KEPT: usize = 100;

#[derive(Clone, Default, Serialize)]
pub struct History {
    /// Oldest first.
    samples: VecDeque<Sample>,
    /// Newest first.
    events: VecDeque<Happening>,
    /// Each over the last minute.
    handlers: BTreeMap<String, Sample>,
}

#[derive(Clone, Serialize)]
struct Sample {
    /// Jobs a second.
    succeeded: f64,
    failed: f64,
    /// Seconds; none if no job ended.
    median: Option<f64>,
    p99: Option<f64>,
}

#[derive(Clone, Serialize)]
struct Happening {
    /// Milliseconds since the Unix epoch.
    time: u64,
    /// A dead node may have held thousands of jobs, whose moves are one entry.
    count: u64,
    #[serde(flatten)]
    event: Event,
}

/// What a mesh has done so far.
#[derive(Clone, Default)]
struct Totals {
    succeeded: u64,
    failed: u64,
    /// Each bucket's upper bound in seconds, and its jobs.
    latencies: Vec<(f64, u64)>,
}

impl Totals {
    fn since(&self, before: &Totals, elapsed: Duration) -> Sample {
        let buckets = self.latencies.iter().zip(&before.latencies);
        let counts: Vec<_> = buckets.map(|(&(bound, now), &(_, then))| (bound, now - then)).collect();
        Sample {
            succeeded: (self.succeeded - before.succeeded) as f64 / elapsed.as_secs_f64(),
            failed: (self.failed - before.failed) as f64 / elapsed.as_secs_f64(),
            median: percentile(&counts, 50),
            p99: percentile(&counts, 99),
        }
    }
}

struct Reading {
    time: Instant,
    all: Totals,
    /// Those of this process, which never change.
    by_handler: BTreeMap<String, Totals>,
}

impl Reading {
    fn of(mesh: &Mesh) -> Reading {
        let Snapshot { counters, by_handler, .. } = mesh.snapshot();
        let failed = counters.failed + counters.crashed + counters.timed_out;
        let all = Totals { succeeded: counters.succeeded, failed, latencies: mesh.latencies(None) };
        let by_handler = mesh.handlers().into_iter().filter_map(|name| {
            let HandlerSnapshot { succeeded, failed, .. } = *by_handler.get(&name)?;
            let latencies = mesh.latencies(Some(&name));
            Some((name, Totals { succeeded, failed, latencies }))
        });
        Reading { time: Instant::now(), all, by_handler: by_handler.collect() }
    }

    fn by_handler_since(&self, before: &Reading) -> BTreeMap<String, Sample> {
        let pairs = self.by_handler.iter().zip(before.by_handler.values());
        pairs.map(|((name, now), then)| (name.clone(), now.since(then, self.time - before.time))).collect()
    }
}

#[derive(Default)]
pub struct Activity {
    history: Mutex<History>,
}

impl Activity {
    pub fn history(&self) -> History {
        self.history.lock().clone()
    }

    pub async fn record(&self, mesh: &Mesh) -> Infallible {
        let events = mesh.events();
        let mut readings = VecDeque::from([Reading::of(mesh)]);
        let mut ticks = interval_at((readings[0].time + SAMPLE_EVERY).into(), SAMPLE_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(event) = events.next_async() => self.note(event, SystemTime::now()),
                _ = ticks.tick() => {
                    let (first, last, now) = (&readings[0], &readings[readings.len() - 1], Reading::of(mesh));
                    self.sample(&last.all, &now.all, now.time - last.time);
                    self.history.lock().handlers = now.by_handler_since(first);
                    readings.push_back(now);
                    readings.drain(..readings.len().saturating_sub(SAMPLES_KEPT - 1));
                }
            }
        }
    }

    fn note(&self, event: Event, now: SystemTime) {
        let time = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        let moved_from = |event: &Event| match *event {
            Event::JobReassigned { from, resent, .. } => Some((from, resent)),
            _ => None,
        };
        let events = &mut self.history.lock().events;
        let mut recent = events.iter_mut().take_while(|earlier| earlier.time + 1000 > time);
        match moved_from(&event).and_then(|from| recent.find(|earlier| moved_from(&earlier.event) == Some(from))) {
            Some(earlier) => earlier.count += 1,
            None => events.push_front(Happening { time, count: 1, event }),
        }
        events.truncate(EVENTS_KEPT);
    }

    fn sample(&self, before: &Totals, after: &Totals, elapsed: Duration) {
        let samples = &mut self.history.lock().samples;
        if samples.len() == SAMPLES_KEPT {
            samples.pop_front();
        }
        samples.push_back(after.since(before, elapsed));
    }
}

/// As Prometheus estimates it: a bucket's jobs are spread evenly, and the last bucket gives its lower bound.
fn percentile(buckets: &[(f64, u64)], percent: u64) -> Option<f64> {
    let mut rank = (buckets.iter().map(|bucket| bucket.1).sum::<u64>() * percent).div_ceil(100).max(1);
    let mut lower = 0.0;
    for &(upper, count) in buckets {
        if rank <= count {
            return Some(if upper.is_finite() { lower + (upper - lower) * rank as f64 / count as f64 } else { lower });
        }
        (rank, lower) = (rank - count, upper);
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sample_has_the_rates_and_percentiles_of_its_own_second() {
        let activity = Activity::default();
        let latencies = |counts: [u64; 3]| [1.0, 3.0, f64::INFINITY].into_iter().zip(counts).collect();
        let before = Totals { latencies: latencies([700, 0, 0]), ..Totals::default() };
        let after = Totals { succeeded: 900, failed: 100, latencies: latencies([1000, 400, 300]) };
        activity.sample(&before, &after, Duration::from_secs(2));
        activity.sample(&after, &after, SAMPLE_EVERY);
        let [busy, idle] = [0, 1].map(|at| activity.history().samples[at].clone());
        assert_eq!((busy.succeeded, busy.failed, idle.succeeded, idle.median), (450.0, 50.0, 0.0, None));
        assert_eq!((busy.median, busy.p99), (Some(2.0), Some(3.0)));
    }

    #[test]
    fn the_jobs_of_one_death_are_one_entry() {
        let activity = Activity::default();
        for (from, second) in [(3, 0), (4, 0), (3, 0), (3, 5)] {
            let event = json!({ "event": "job_reassigned", "job": 1, "from": from, "resent": false });
            activity.note(serde_json::from_value(event).unwrap(), UNIX_EPOCH + Duration::from_secs(second));
        }
        assert_eq!(activity.history().events.iter().map(|entry| entry.count).collect::<Vec<_>>(), [1, 1, 2]);
    }
}
