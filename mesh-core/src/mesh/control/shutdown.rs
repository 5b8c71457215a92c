//! Takes a mesh down. Any thread may ask; the timer thread does it, so that the asker need not wait.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::membership;
use crate::mesh::dispatch::outcome;
use crate::mesh::error::JobError;
use crate::mesh::job::Life;
use crate::mesh::observe::{Departure, Tracer};
use crate::mesh::settings::UNLIMITED;
use crate::mesh::state::{Alarm, CLEAN_UP_TIME, Phase, Shared, ShutdownReport};
use crate::panics;

/// Without a `shutdown_timeout`, the delays and back-offs that end within this time are waited for.
const DEFAULT_HORIZON: Duration = Duration::from_secs(30);

/// A runtime that takes longer than this to begin a future is taken to be blocked by whoever waits for the shutdown.
const RUNTIME_PATIENCE: Duration = Duration::from_secs(5);

/// Refuses the host's jobs from now on, ends the term, and gives accepted jobs `timeout` to finish.
pub(crate) fn begin_shutdown(shared: &Shared, timeout: Duration) {
    let end = shared.timer.now().after(timeout);
    shared.intake.drain_until(end, if timeout == UNLIMITED { shared.timer.now().after(DEFAULT_HORIZON) } else { end });
    shared.mandate.iter().for_each(|mandate| mandate.close());
    membership::change(shared, |registry| registry.office.close());
    shared.custodian.get().into_iter().for_each(|custodian| custodian.handle_shutdown());
    shared.timer.set(end, Alarm::Shutdown, None);
    shared.timer.poke();
}

/// Blocks until the shutdown has ended, unless that very wait keeps the host's runtime from ending its async jobs.
pub(crate) fn await_report(shared: &Shared) -> Option<ShutdownReport> {
    let report = || shared.report.get().copied();
    let Some(spawn) = &shared.spawner else { return Some(shared.changed.wait(report)) };
    let has_flights = || shared.registry.read().nodes().any(|node| node.flights.load(SeqCst) > 0);
    let probe = Arc::new(());
    loop {
        if has_flights() {
            let held = Arc::clone(&probe);
            panics::contain("the spawner", || spawn(Box::pin(async move { drop(held) })));
        }
        if let Some(report) = shared.changed.wait_for(RUNTIME_PATIENCE, report) {
            return Some(report);
        }
        if Arc::strong_count(&probe) > 1 && has_flights() {
            log::warn!("async jobs cannot end while their runtime waits for the shutdown; call `shutdown_async`");
            return None;
        }
    }
}

/// Whether the time is up, or no accepted job can still finish in it.
pub(crate) fn has_drained(shared: &Shared) -> bool {
    let Phase::Draining { end, horizon } = shared.intake.phase() else { return false };
    let unfinished = shared.intake.unfinished();
    if unfinished == 0 || shared.timer.now() >= end {
        return true;
    }
    let registry = shared.registry.read();
    let can_work = registry.nodes().len() > 1 || registry.nodes().any(|node| shared.intake.runs_any_on(node.holder()));
    // A step is as far off as the jobs that it follows, but only in a quiet mesh can none be about to set it off.
    let steps = if registry.nodes().any(|node| node.is_busy()) { 0 } else { shared.timer.steps() };
    drop(registry);
    let paused: u64 = shared.handlers.iter().map(|entry| entry.pause.jobs()).sum();
    let others = unfinished.saturating_sub(steps + paused);
    !can_work || ((others > 0 || paused > 0 || horizon < end) && shared.timer.releases_after(horizon, others))
}

pub(crate) fn tear_down(shared: &Arc<Shared>) {
    let ended = shared.intake.close().filter(|job| !job.is_done() && outcome::abort(shared, job, JobError::ShutDown));
    // A store's jobs are handed back.
    let cut_short = ended.filter(|job| job.label().is_none()).count() as u64;
    membership::change(shared, |registry| registry.closed = true);
    let nodes: Vec<_> = shared.registry.read().nodes().cloned().collect();
    loop {
        let ids: Vec<_> = shared.registry.read().nodes().map(|node| node.id).collect();
        // It fails if one of them has gone by itself meanwhile.
        if membership::bury(shared, &ids, Departure::ShutDown).is_ok() {
            break;
        }
    }
    shared.listeners.end();
    shared.handlers.iter().filter_map(|entry| entry.handler.close.as_ref()).for_each(|close| close());
    Life::await_children(nodes.iter().map(|node| &node.life));
    shared.custodian.get().into_iter().for_each(|custodian| custodian.close(shared));
    shared.errands.close(CLEAN_UP_TIME);
    shared.roster.wait_for_others(shared.settings.abandon_after);
    shared.job_listeners.end();
    let tracer = shared.tracer.lock().take();
    tracer.into_iter().for_each(Tracer::finish);
    let abandoned = shared.roster.abandoned();
    if cut_short > 0 {
        log::warn!("the shutdown cut {cut_short} of the mesh's jobs short");
    }
    if abandoned > 0 {
        log::warn!("the shutdown left {abandoned} of the mesh's threads stuck in a job, callback or destructor");
    }
    let _ = shared.report.set(ShutdownReport { complete: true, cut_short, abandoned });
    shared.changed.notify();
}
