//! The runs behind one row of a report.

use itertools::Itertools;
use rootmesh_core::election::{Algorithm, ElectionError, Generator, Needs, Network, Options};

use super::error::SweepError;
use super::placing::Placing;
use super::report::Row;
use super::totals::Totals;
use crate::other_ids::{SPREADS, other_ids};

/// Rows of up to this many nodes, and those of the smallest size, are tried with other ids too. An error lists as many.
pub(super) const SMALL: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ids {
    Trials(Placing),
    Every,
}

/// The runs behind one row.
pub(super) struct Batch<'a> {
    pub algorithm: &'a dyn Algorithm,
    pub placing: Ids,
    pub generator: Generator,
    pub nodes: u64,
    /// Where its row goes in the report, which is not the order of running.
    pub rank: [usize; 2],
    pub runs: u64,
}

impl Batch<'_> {
    /// Each batch with its figures, in the order of the report.
    pub fn ranked<T>(batches: &[Self], figures: Vec<T>) -> impl Iterator<Item = (&Self, T)> {
        batches.iter().zip(figures).sorted_by_key(|(batch, _)| batch.rank)
    }

    pub fn order(&self) -> String {
        match self.placing {
            Ids::Trials(order) => order.to_string(),
            Ids::Every => "every".to_owned(),
        }
    }

    /// Runs the election again with ids other than 1..=N. Those runs are judged, but not measured.
    pub fn try_other_ids(
        &self,
        network: &Network,
        starts: &[bool],
        options: &Options,
        seed: u64,
    ) -> Result<(), SweepError> {
        for spread in SPREADS {
            let other = network.clone().with_ids(other_ids(network.ids(), spread))?;
            let initiators = || other.ids().iter().zip(starts).filter_map(|(&id, &starts)| starts.then_some(id));
            let result = self.algorithm.elect(&other, &options.clone().initiators(initiators()));
            if let Some(cause) = result.map_or_else(Some, |election| election.broken_bound()) {
                let ids = match (self.nodes <= SMALL, starts.contains(&false)) {
                    (true, true) => format!("{} (initiators {})", other.ids().iter().join(","), initiators().join(",")),
                    (true, false) => other.ids().iter().join(","),
                    (false, _) => format!("other than 1 to {}, which a size up to {SMALL} would list,", self.nodes),
                };
                return Err(self.failure(ids, seed, cause));
            }
        }
        Ok(())
    }

    pub fn failure(&self, ids: String, seed: u64, cause: ElectionError) -> SweepError {
        if cause.is_refusal() {
            return SweepError::Refused { network: self.generator, cause };
        }
        let algorithm = self.algorithm.declaration().name.into_owned();
        SweepError::Failed { algorithm, network: self.generator, ids, seed, cause: Box::new(cause) }
    }

    pub fn row(&self, totals: Totals) -> Row {
        let (profile, n) = (self.algorithm.declaration(), self.nodes as f64);
        let knows_more = profile.knows_neighbours || profile.knows_size || profile.knows_diameter;
        let is_bound_below = profile.needs == Needs::OneWayRing && totals.initiators == self.nodes && !knows_more;
        Row {
            algorithm: profile.name.into_owned(),
            order: self.order(),
            nodes: self.nodes,
            links: totals.links,
            runs: self.runs,
            min_messages: totals.fewest,
            mean_messages: totals.messages as f64 / self.runs as f64,
            max_messages: totals.most,
            bound: totals.bound,
            runs_over_bound: totals.over_bound,
            lower_bound: is_bound_below.then(|| n_harmonic(self.nodes)),
            lower_bound_shape: totals.links as f64 + n * n.log2(),
            mean_time: totals.time / self.runs as f64,
            max_time: totals.longest,
            time_bound: totals.time_bound,
            initiators: totals.initiators,
            largest_message_bytes: totals.largest_message,
            knows_neighbours: profile.knows_neighbours,
        }
    }
}

/// N·H_N. Up to the sizes whose every order can be run it is one division of whole numbers, as a mean is, so that a
/// mean which meets it is the very same float.
fn n_harmonic(nodes: u64) -> f64 {
    let scale = if nodes <= 12 { (1..=nodes).product::<u64>() as f64 } else { 1.0 };
    (1..=nodes).rev().map(|j| nodes as f64 * scale / j as f64).sum::<f64>() / scale
}
