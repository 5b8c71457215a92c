//! Takes a mesh down. Any thread may ask; the timer thread does it, so that the asker need not wait.

use std::time::Duration;

use crate::mesh::error::JobError;
use crate::mesh::intake::Phase;
use crate::mesh::job::Life;
use crate::mesh::observe::Departure;
use crate::mesh::roster::CLEAN_UP_TIME;
use crate::mesh::settings::UNLIMITED;
use crate::mesh::shared::{Shared, ShutdownReport};
use crate::mesh::timer::Alarm;

/// Without a `shutdown_timeout`, the delays and back-offs that end within this time are waited for.
const DEFAULT_HORIZON: Duration = Duration::from_secs(30);

impl Shared {
    /// Refuses the host's jobs from now on, ends the term, and gives accepted jobs `timeout` to finish.
    pub fn begin_shutdown(&self, timeout: Duration) {
        let end = self.timer.now().after(timeout);
        self.intake.drain_until(end, if timeout == UNLIMITED { self.timer.now().after(DEFAULT_HORIZON) } else { end });
        self.change(|registry| registry.office.close());
        self.mandate.iter().for_each(|mandate| mandate.close());
        self.timer.set(end, Alarm::Shutdown, None);
        self.timer.poke();
    }

    /// Whether the time is up, or no accepted job can still finish in it.
    pub(super) fn has_drained(&self) -> bool {
        let Phase::Draining { end, horizon } = self.intake.phase() else { return false };
        let unfinished = self.intake.unfinished();
        if unfinished == 0 || self.timer.now() >= end {
            return true;
        }
        let registry = self.registry.read();
        let can_work = registry.nodes().len() > 1 || registry.nodes().any(|node| node.holds_running_jobs());
        drop(registry);
        !can_work || self.timer.releases_after(horizon, unfinished)
    }

    pub(super) fn tear_down(&self) {
        let cut_short = self.intake.close().filter(|job| self.abort(job, JobError::ShutDown)).count() as u64;
        self.change(|registry| registry.closed = true);
        let nodes: Vec<_> = self.registry.read().nodes().cloned().collect();
        loop {
            let ids: Vec<_> = self.registry.read().nodes().map(|node| node.id).collect();
            // It fails if one of them has gone by itself meanwhile.
            if self.bury(&ids, Departure::ShutDown).is_ok() {
                break;
            }
        }
        self.listeners.end();
        Life::await_children(nodes.iter().map(|node| &node.life));
        self.errands.close(CLEAN_UP_TIME);
        self.roster.wait_for_others(self.settings.abandon_after);
        let abandoned = self.roster.abandoned();
        if cut_short > 0 {
            log::warn!("the shutdown cut {cut_short} of the mesh's jobs short");
        }
        if abandoned > 0 {
            log::warn!("the shutdown left {abandoned} of the mesh's threads stuck in a job, callback or destructor");
        }
        let _ = self.report.set(ShutdownReport { complete: true, cut_short, abandoned });
        self.changed.notify();
    }
}
