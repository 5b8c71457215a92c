//! Sweeps with faults: which seeds fail, and how long it takes to replace a leader.

mod plot;
mod report;

use std::collections::{BTreeMap, HashMap};
use std::mem::{Discriminant, discriminant};

use rootmesh_core::election::{Algorithm, ElectionError, Faults, Outcome};

pub use self::report::{FailoverReport, FailoverRow, Failure};
use super::batch::{Batch, Ids};
use super::error::SweepError;
use super::runs::{Sweep, Trial};
use super::sharing::{Sum, share};

/// Runs go by their numbers in the row.
#[derive(Clone, Default)]
struct Findings {
    /// How often a new leader took each number of ticks.
    times: BTreeMap<u64, u64>,
    unreplaced: u64,
    /// Each with its seed.
    failed: Vec<(u64, u64)>,
    /// The earliest failure of each kind, so that many runs out of time do not hide one with two leaders.
    earliest: HashMap<Discriminant<ElectionError>, (u64, Failure)>,
}

impl Sum for Findings {
    fn add(&mut self, other: Findings) {
        for (ticks, count) in other.times {
            *self.times.entry(ticks).or_default() += count;
        }
        self.unreplaced += other.unreplaced;
        self.failed.extend(other.failed);
        for (kind, (run, failure)) in other.earliest {
            if self.earliest.get(&kind).is_none_or(|(known, _)| run < *known) {
                self.earliest.insert(kind, (run, failure));
            }
        }
    }
}

impl Sweep {
    /// Lets `faults` strike every run, and measures the time to a new leader. A run that fails is listed in the report,
    /// and the sweep goes on. The report is the same on any number of cores.
    ///
    /// ```
    /// use rootmesh_algorithms::Raft;
    /// use rootmesh_core::election::Faults;
    /// use rootmesh_lab::sweep::{Family, Sweep};
    ///
    /// let report = Sweep::new(Family::Complete, [5]).failovers(&[&Raft::new()], &Faults::new().crash_leader(2000))?;
    /// assert_eq!((report.rows[0].failovers, report.rows[0].failed_seeds.len()), (20, 0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn failovers(&self, algorithms: &[&dyn Algorithm], faults: &Faults) -> Result<FailoverReport, SweepError> {
        self.failovers_with_progress(algorithms, faults, |_, _| {})
    }

    /// Like [`failovers`](Self::failovers), and calls `progress` from any thread with the runs done and the runs in all.
    pub fn failovers_with_progress(
        &self,
        algorithms: &[&dyn Algorithm],
        faults: &Faults,
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<FailoverReport, SweepError> {
        let batches = self.batches(algorithms)?;
        if batches.iter().any(|batch| batch.placing == Ids::Every) {
            return Err(SweepError::EveryOrderWithFaults);
        }
        let runs = Vec::from_iter(batches.iter().map(|batch| batch.runs));
        let findings = share(&runs, |row, run| self.suffer(&batches[row], run, faults), progress)?;
        let rows = Batch::ranked(&batches, findings).map(|(batch, findings)| row(batch, findings));
        Ok(FailoverReport { family: self.family.to_string(), seed: self.seed, rows: rows.collect() })
    }

    fn suffer(&self, batch: &Batch<'_>, run: u64, faults: &Faults) -> Result<Findings, SweepError> {
        let Trial { network, options, seed } = self.trial(batch, run)?;
        let Outcome { result, history, .. } = batch.algorithm.run(&network, &options.faults(faults.clone()));
        let mut findings = Findings::default();
        if let Some(history) = history {
            history.failovers().for_each(|ticks| *findings.times.entry(ticks).or_default() += 1);
            findings.unreplaced = history.vacancies.iter().skip(1).filter(|gap| gap.to.is_none()).count() as u64;
        }
        match result.map_or_else(Some, |election| election.broken_bound()) {
            Some(cause) if cause.is_refusal() => return Err(SweepError::Refused { network: batch.generator, cause }),
            Some(cause) => {
                findings.failed.push((run, seed));
                findings.earliest.insert(discriminant(&cause), (run, Failure { seed, cause: cause.to_string() }));
            }
            None => {}
        }
        Ok(findings)
    }
}

fn row(batch: &Batch<'_>, Findings { times, unreplaced, mut failed, earliest }: Findings) -> FailoverRow {
    let failovers = times.values().sum::<u64>();
    let ticks = times.iter().map(|(&ticks, &count)| ticks as f64 * count as f64).sum::<f64>();
    let mut earliest = Vec::from_iter(earliest.into_values());
    earliest.sort_unstable_by_key(|&(run, _)| run);
    failed.sort_unstable();
    let mut row = FailoverRow {
        algorithm: batch.algorithm.declaration().name.into_owned(),
        order: batch.order(),
        topology: batch.generator.to_string(),
        nodes: batch.nodes,
        runs: batch.runs,
        failed_seeds: failed.into_iter().map(|(_, seed)| seed).collect(),
        failures: earliest.into_iter().map(|(_, failure)| failure).collect(),
        failovers,
        unreplaced,
        mean_ticks: (failovers > 0).then(|| ticks / failovers as f64),
        median_ticks: None,
        p99_ticks: None,
        distribution: times.into_iter().collect(),
    };
    (row.median_ticks, row.p99_ticks) = (row.percentile(50), row.percentile(99));
    row
}
