//! The recent past, for the dashboard: a sample of throughput and latency for each second, and the last events.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rootmesh_core::{Counters, Event, Mesh};
use serde::Serialize;
use tokio::time::{MissedTickBehavior, interval_at};

const SAMPLE_EVERY: Duration = Duration::from_secs(1);
const SAMPLES_KEPT: usize = 61;
const EVENTS_KEPT: usize = 100;
/// Latencies are counted in buckets that rise by 9% each, from a microsecond to 19 hours.
const BUCKETS_PER_DOUBLING: f64 = 8.0;
const BUCKETS: usize = 288;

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
    /// Seconds; none if no request's job ended.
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

pub struct Activity {
    latencies: [AtomicU64; BUCKETS],
    history: Mutex<History>,
}

impl Activity {
    pub fn new() -> Activity {
        Activity { latencies: [const { AtomicU64::new(0) }; BUCKETS], history: Mutex::default() }
    }

    /// Notes the time from a job's submission to its outcome.
    pub fn time(&self, latency: Duration) {
        let bucket = ((latency.as_secs_f64() * 1e6).log2() * BUCKETS_PER_DOUBLING).round() as usize;
        self.latencies[bucket.min(BUCKETS - 1)].fetch_add(1, Relaxed);
    }

    pub fn history(&self) -> History {
        self.history.lock().clone()
    }

    pub async fn record(&self, mesh: &Mesh) -> Infallible {
        let events = mesh.events();
        let mut last = (Instant::now(), Counters::default());
        let mut ticks = interval_at((last.0 + SAMPLE_EVERY).into(), SAMPLE_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(event) = events.next_async() => self.note(event, SystemTime::now()),
                _ = ticks.tick() => {
                    let now = (Instant::now(), mesh.snapshot().counters);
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

    fn sample(&self, before: &Counters, after: &Counters, elapsed: Duration) {
        let rate = |count: fn(&Counters) -> u64| (count(after) - count(before)) as f64 / elapsed.as_secs_f64();
        let counts = self.latencies.each_ref().map(|count| count.swap(0, Relaxed));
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

fn percentile(counts: &[u64], percent: u64) -> Option<f64> {
    let rank = (counts.iter().sum::<u64>() * percent).div_ceil(100).max(1);
    let mut so_far = 0;
    let bucket = counts.iter().position(|count| {
        so_far += count;
        so_far >= rank
    })?;
    Some((bucket as f64 / BUCKETS_PER_DOUBLING).exp2() / 1e6)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_sample_has_the_rates_and_percentiles_of_its_own_second() {
        let activity = Activity::new();
        (1..=1000).for_each(|milliseconds| activity.time(Duration::from_millis(milliseconds)));
        let after = serde_json::from_value(json!({ "succeeded": 900, "failed": 60, "timed_out": 40 })).unwrap();
        activity.sample(&Counters::default(), &after, Duration::from_secs(2));
        activity.sample(&after, &after, SAMPLE_EVERY);
        let [busy, idle] = [0, 1].map(|at| activity.history().samples[at].clone());
        assert_eq!((busy.succeeded, busy.failed, idle.succeeded, idle.median), (450.0, 50.0, 0.0, None));
        for (measured, exact) in [(busy.median, 0.5), (busy.p99, 0.99)] {
            assert!((measured.unwrap() / exact - 1.0).abs() < 0.05, "{measured:?} for {exact}");
        }
    }

    #[test]
    fn the_jobs_of_one_death_are_one_entry() {
        let activity = Activity::new();
        for (from, second) in [(3, 0), (4, 0), (3, 0), (3, 5)] {
            let event = json!({ "event": "job_reassigned", "job": 1, "from": from, "resent": false });
            activity.note(serde_json::from_value(event).unwrap(), UNIX_EPOCH + Duration::from_secs(second));
        }
        assert_eq!(activity.history().events.iter().map(|entry| entry.count).collect::<Vec<_>>(), [1, 1, 2]);
    }
}
