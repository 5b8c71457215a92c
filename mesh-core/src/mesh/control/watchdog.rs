//! Looks once a second at a mesh that has work, and acts when jobs wait and none ends.
//!
//! It samples the workers, so that no job has to read the clock.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::stuck;
use crate::mesh::ids::JobId;
use crate::mesh::node::{Node, Worker};
use crate::mesh::state::{CLEAN_UP_TIME, Moment, Shared};

/// The first report of a stall comes after this long, and each further one after twice as long.
const REPORT_AFTER: Duration = Duration::from_secs(30);
const MOST_NAMED: usize = 10;

#[derive(Default)]
pub(super) struct Watchdog {
    /// When each job that a worker is in was first seen there.
    since: HashMap<JobId, Moment>,
    ended: u64,
    /// When the present stall began, and the length at which it is reported next.
    stall: Option<(Moment, Duration)>,
}

impl Watchdog {
    pub fn look(&mut self, shared: &Shared, now: Moment) {
        if let Some(report) = self.report(shared, now) {
            log::warn!("{report}");
        }
    }

    fn report(&mut self, shared: &Shared, now: Moment) -> Option<String> {
        shared.timer.end_watch();
        let nodes: Vec<Arc<Node>> = shared.registry.read().nodes().cloned().collect();
        let is_busy = nodes.iter().any(|node| node.is_busy());
        let paused: u64 = shared.handlers.iter().map(|entry| entry.pause.jobs()).sum();
        let (unfinished, delayed) = (shared.intake.unfinished(), shared.timer.releases() + paused);
        if is_busy || unfinished > delayed {
            shared.timer.keep_watch();
        }
        let held = held_workers(&nodes);
        self.since = held.iter().map(|(job, ..)| (*job, *self.since.get(job).unwrap_or(&now))).collect();

        let ended = shared.intake.submitted().saturating_sub(unfinished);
        let stall = self.stall.take();
        if std::mem::replace(&mut self.ended, ended) != ended {
            return None;
        }
        let mut running = shared
            .intake
            .unfinished_where(|job| !job.is_done() && (job.claim().is_running() || self.since.contains_key(&job.id())));
        let open: HashSet<JobId> = running.iter().map(|job| job.id()).collect();
        running.retain(|job| job.claim().is_running());
        let waiting = unfinished
            .checked_sub(delayed + shared.timer.steps() + running.len() as u64)
            .filter(|&waiting| waiting > 0)?;
        // Jobs that wait only for a rate, or behind futures, are in no stall.
        if held.is_empty() && nodes.iter().any(|node| node.is_serving()) {
            return None;
        }
        let (began, due) = stall.unwrap_or((now, REPORT_AFTER));
        for (job, node, worker) in &held {
            if now.since(began) >= CLEAN_UP_TIME.max(shared.settings.abandon_after)
                && !open.contains(job)
                && !node.life.is_ending_child_of(*job)
                && worker.duty.task() == job.0
                && stuck::abandon(
                    shared,
                    node,
                    worker,
                    &format!("job {job} has ended, but its code, callback or destructor does not return"),
                )
            {
                stuck::evict(shared, |run| run.0 == *job);
            }
        }
        let is_due = now.since(began) >= due;
        self.stall = Some((began, if is_due { 2 * due } else { due }));
        let mut holders: Vec<_> = running.iter().filter_map(|job| Some((*self.since.get(&job.id())?, job))).collect();
        holders.sort_by_key(|(since, job)| (*since, job.id()));
        is_due.then(|| {
            let named = holders.iter().take(MOST_NAMED).map(|(since, job)| {
                let (id, handler) = (job.known_as(), &shared.handlers.get(job.handler).name);
                format!("job {id} of {handler} for {} s", now.since(*since).as_secs())
            });
            let more = holders.len().checked_sub(MOST_NAMED + 1).map(|more| format!("{} more", more + 1));
            let cause = match named.chain(more).collect::<Vec<_>>().join(", ") {
                names if !names.is_empty() => format!("running: {names}. A `timeout` would end a job that hangs"),
                _ if held.is_empty() => "no leaf is left to run them; add a node".to_owned(),
                _ => "the workers are stuck in jobs that have ended; raise `max_abandoned`".to_owned(),
            };
            format!("no job has ended for {} s, with {waiting} waiting; {cause}", now.since(began).as_secs())
        })
    }
}

/// Each worker that is in a job, or in what follows its end.
fn held_workers(nodes: &[Arc<Node>]) -> Vec<(JobId, &Arc<Node>, Arc<Worker>)> {
    let workers =
        nodes.iter().flat_map(|node| node.workers.lock().clone().into_iter().map(move |worker| (node, worker)));
    workers.filter_map(|(node, worker)| Some((worker.duty.job()?, node, worker))).collect()
}

#[cfg(all(test, not(feature = "model-check")))]
mod tests {
    use crossbeam_channel::unbounded;

    use super::*;
    use crate::mesh::Mesh;

    #[test]
    fn a_stall_is_reported_with_the_jobs_that_hold_the_workers_and_then_ever_less_often() {
        let ((arrive, arrived), (release, released)) = (unbounded(), unbounded::<()>());
        let builder = Mesh::builder().workers(1).handler("fetch", move |_| {
            arrive.send(Mesh::current().unwrap())?;
            let _ = released.recv();
            Ok(Vec::new())
        });
        let mesh = builder.start().unwrap();
        mesh.submit("fetch", "").unwrap();
        let (inside, mut watchdog) = (arrived.recv().unwrap(), Watchdog::default());
        let mut reports = |seconds: std::ops::Range<u64>| -> Vec<String> {
            seconds.filter_map(|second| watchdog.report(&inside.shared, Moment(second * 1_000_000_000))).collect()
        };
        assert_eq!(reports(0..100), [""; 0], "a long job that keeps none waiting is no stall");
        mesh.submit_fn(|_| ()).unwrap();
        let report = |stalled, held| {
            format!(
                "no job has ended for {stalled} s, with 1 waiting; running: job 1 of fetch for {held} s. \
                 A `timeout` would end a job that hangs"
            )
        };
        assert_eq!(reports(100..200), [report(30, 130), report(60, 160)]);
        drop(release);
    }
}
