//! The recent past, for the dashboard: a sample of throughput and latency for each second, and the last events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rootmesh_core::{Counters, Event, Mesh};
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
    counters: Counters,
    /// Each bucket's upper bound in seconds, and its jobs.
    latencies: Vec<(f64, u64)>,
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
        let totals = || Totals { counters: mesh.snapshot().counters, latencies: mesh.latencies() };
        let mut last = (Instant::now(), totals());
        let mut ticks = interval_at((last.0 + SAMPLE_EVERY).into(), SAMPLE_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(event) = events.next_async() => self.note(event, SystemTime::now()),
                _ = ticks.tick() => {
                    let now = (Instant::now(), totals());
                    self.sample(&last.1, &now.1, now.0 - last.0);
                    last = now;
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
        let rise = |count: fn(&Counters) -> u64| count(&after.counters) - count(&before.counters);
        let rate = |count| rise(count) as f64 / elapsed.as_secs_f64();
        let buckets = after.latencies.iter().zip(&before.latencies);
        let counts: Vec<_> = buckets.map(|(&(bound, now), &(_, then))| (bound, now - then)).collect();
        let samples = &mut self.history.lock().samples;
        if samples.len() == SAMPLES_KEPT {
            samples.pop_front();
        }
        samples.push_back(Sample {
            succeeded: rate(|counters| counters.succeeded),
            failed: rate(|counters| counters.failed + counters.crashed + counters.timed_out),
            median: percentile(&counts, 50),
            p99: percentile(&counts, 99),
        });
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
        let counters = serde_json::from_value(json!({ "succeeded": 900, "failed": 60, "timed_out": 40 })).unwrap();
        let after = Totals { counters, latencies: latencies([1000, 400, 300]) };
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
