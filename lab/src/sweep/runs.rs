//! Lays a sweep out as numbered runs, and shares them among threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{panic, thread};

use itertools::Itertools;
use rootmesh_core::election::{Algorithm, Delays, ElectionError, Generator, Needs, Network, Options, Order, Scale};

use super::error::{MAX_RUNS, SweepError};
use super::family::Family;
use super::placing::Placing;
use super::report::{Report, Row};
use super::totals::Totals;
use crate::other_ids::{SPREADS, other_ids};

/// Rows of up to this many nodes, and those of the smallest size, are tried with other ids too. An error lists as many.
const SMALL: u64 = 256;

/// What to measure. By default every processor starts. Links keep the order of messages.
#[derive(Clone, Debug)]
pub struct Sweep {
    family: Family,
    sizes: Vec<u64>,
    placings: Vec<Ids>,
    trials: u64,
    seed: u64,
    delays: Delays,
    initiators: Option<Vec<u64>>,
    random_weights: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ids {
    Trials(Placing),
    Every,
}

/// The runs behind one row.
struct Batch<'a> {
    algorithm: &'a dyn Algorithm,
    placing: Ids,
    generator: Generator,
    nodes: u64,
    /// Where its row goes in the report, which is not the order of running.
    rank: [usize; 2],
    first_run: u64,
    runs: u64,
}

impl Sweep {
    /// A sweep over these numbers of nodes, with 20 trials of random ids and random delays at each.
    pub fn new(family: Family, sizes: impl IntoIterator<Item = u64>) -> Sweep {
        let mut sizes: Vec<u64> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        let placings = vec![Ids::Trials(Order::Random.into())];
        Sweep {
            family,
            sizes,
            placings,
            trials: 20,
            seed: 0,
            delays: Delays::Random,
            initiators: None,
            random_weights: false,
        }
    }

    /// Sets the number of runs for each row. They have consecutive seeds.
    pub fn trials(mut self, trials: u64) -> Sweep {
        self.trials = trials;
        self
    }

    /// Measures each of these placings of the ids in rows of its own.
    pub fn orders(mut self, orders: impl IntoIterator<Item = impl Into<Placing>>) -> Sweep {
        self.placings.clear();
        for placing in orders.into_iter().map(|order| Ids::Trials(order.into())) {
            self.placings.extend((!self.placings.contains(&placing)).then_some(placing));
        }
        self
    }

    /// Runs every order of the ids once, in place of trials. On a ring, one rotation stands for all.
    pub fn every_order(mut self) -> Sweep {
        self.placings = vec![Ids::Every];
        self
    }

    /// Sets the seed of each row's first run. The default is 0.
    pub fn seed(mut self, seed: u64) -> Sweep {
        self.seed = seed;
        self
    }

    /// Sets the links' delays.
    pub fn delays(mut self, delays: Delays) -> Sweep {
        self.delays = delays;
        self
    }

    /// Only the processors with these ids start. Every size must have them.
    pub fn initiators(mut self, ids: impl IntoIterator<Item = u64>) -> Sweep {
        self.initiators = Some(ids.into_iter().collect());
        self
    }

    /// Gives the links of each run distinct weights, shuffled by its seed. By default every weight is 1.
    pub fn random_weights(mut self, random_weights: bool) -> Sweep {
        self.random_weights = random_weights;
        self
    }

    /// Measures the algorithms. The report, or the error, is the same on any number of cores.
    pub fn run(&self, algorithms: &[&dyn Algorithm]) -> Result<Report, SweepError> {
        self.run_with_progress(algorithms, |_, _| {})
    }

    /// Like [`run`](Self::run), and calls `progress` from any thread with the runs done and the runs in all.
    pub fn run_with_progress(
        &self,
        algorithms: &[&dyn Algorithm],
        progress: impl Fn(u64, u64) + Sync,
    ) -> Result<Report, SweepError> {
        let batches = self.batches(algorithms)?;
        let runs = batches.iter().map(|batch| batch.runs).sum();
        let (next, done) = (AtomicU64::new(0), AtomicU64::new(0));
        // Runs are taken in order and always finished, so the earliest failure is among those found.
        let work = || {
            let mut totals = vec![Totals::NONE; batches.len()];
            while let Ok(run) = next.fetch_update(Relaxed, Relaxed, |run| (run < runs).then_some(run + 1)) {
                let index = batches.partition_point(|batch| batch.first_run <= run) - 1;
                let measured = self.measure(&batches[index], run - batches[index].first_run);
                totals[index].add(measured.inspect_err(|_| next.store(runs, Relaxed)).map_err(|error| (run, error))?);
                progress(done.fetch_add(1, Relaxed) + 1, runs);
            }
            Ok(totals)
        };
        let shares: Vec<Result<Vec<Totals>, (u64, SweepError)>> = thread::scope(|scope| {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            let others: Vec<_> = (1..cores).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
            let own = work();
            let joined =
                others.into_iter().map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            joined.chain([own]).collect()
        });
        if let Some((_, error)) = shares.iter().filter_map(|share| share.as_ref().err()).min_by_key(|(run, _)| run) {
            return Err(error.clone());
        }
        let mut indices: Vec<usize> = (0..batches.len()).collect();
        indices.sort_by_key(|&index| batches[index].rank);
        let rows = indices.into_iter().map(|index| {
            let mut totals = Totals::NONE;
            shares.iter().flatten().for_each(|share| totals.add(share[index]));
            batches[index].row(totals)
        });
        Ok(Report { family: self.family.to_string(), seed: self.seed, rows: rows.collect() })
    }

    /// Small sizes come first, so that a wrong algorithm fails early and on a small network.
    fn batches<'a>(&self, algorithms: &[&'a dyn Algorithm]) -> Result<Vec<Batch<'a>>, SweepError> {
        let counts = [("algorithm", algorithms.len()), ("size", self.sizes.len()), ("order", self.placings.len())];
        if let Some((missing, _)) = counts.into_iter().find(|&(_, count)| count == 0) {
            return Err(SweepError::Nothing { missing });
        }
        let (mut batches, mut first_run) = (Vec::new(), 0);
        for &nodes in &self.sizes {
            let generator = self.family.generator(nodes)?;
            for (second, &placing) in self.placings.iter().enumerate() {
                let runs = self.runs(placing, nodes)?;
                for (first, &algorithm) in algorithms.iter().enumerate() {
                    batches.push(Batch {
                        algorithm,
                        placing,
                        generator,
                        nodes,
                        rank: [first, second],
                        first_run,
                        runs,
                    });
                    first_run += runs;
                }
            }
        }
        Ok(batches)
    }

    fn runs(&self, placing: Ids, nodes: u64) -> Result<u64, SweepError> {
        match placing {
            Ids::Trials(_) if self.trials == 0 => Err(SweepError::Nothing { missing: "trial" }),
            Ids::Trials(_) if self.trials > MAX_RUNS => Err(SweepError::TooManyTrials { trials: self.trials }),
            Ids::Trials(_) => Ok(self.trials),
            Ids::Every => (1..=nodes - u64::from(self.family == Family::Ring))
                .try_fold(1, |orders, factor| Some(orders * factor).filter(|&orders| orders <= MAX_RUNS))
                .ok_or(SweepError::TooManyOrders { nodes }),
        }
    }

    fn measure(&self, batch: &Batch<'_>, run: u64) -> Result<Totals, SweepError> {
        let (ids, seed) = match batch.placing {
            Ids::Trials(placing) => {
                let seed = self.seed.wrapping_add(run);
                (placing.initial_order().ids(batch.nodes as usize, seed), seed)
            }
            Ids::Every => (nth_order(batch.nodes, run), self.seed),
        };
        let refused = |cause| SweepError::Refused { network: batch.generator, cause };
        let options = Options::new().delays(self.delays).seed(seed);
        let options = self.initiators.iter().fold(options, |options, ids| options.initiators(ids.iter().copied()));
        let mut network = batch.generator.build_with_ids(ids, seed)?;
        if self.random_weights {
            network = network.with_random_weights(seed);
        }
        if batch.placing == Ids::Trials(Placing::Worst) {
            network = batch.algorithm.worst_case(network, &options).map_err(refused)?;
        }
        let initiators = options.initiators_of(&batch.algorithm.declaration(), &network).map_err(refused)?;
        let election = batch.algorithm.elect(&network, &options).map_err(|cause| match batch.placing {
            Ids::Trials(placing) => batch.failure(format!("in {placing} order"), seed, cause),
            Ids::Every => batch.failure(network.ids().iter().join(","), seed, cause),
        })?;
        if run == 0 && batch.nodes <= SMALL.max(self.sizes[0]) && election.broken_bound().is_none() {
            batch.try_other_ids(&network, &initiators, &options, seed)?;
        }
        Ok(Totals::of(&election, Scale::of(&network, &initiators), batch.algorithm.time_bound_on(&network)))
    }
}

/// One order of the ids 1..=`nodes` for each `number` below their factorial. The first (`nodes` − 1)! all end in the
/// largest id, and so are the orders on a ring.
fn nth_order(nodes: u64, mut number: u64) -> Vec<u64> {
    let mut ids = Vec::new();
    for id in 1..=nodes {
        ids.insert((id - 1 - number % id) as usize, id);
        number /= id;
    }
    ids
}

impl Batch<'_> {
    /// Runs the election again with ids other than 1..=N. Those runs are judged, but not measured.
    fn try_other_ids(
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

    fn failure(&self, ids: String, seed: u64, cause: ElectionError) -> SweepError {
        if cause.is_refusal() {
            return SweepError::Refused { network: self.generator, cause };
        }
        let algorithm = self.algorithm.declaration().name.into_owned();
        SweepError::Failed { algorithm, network: self.generator, ids, seed, cause: Box::new(cause) }
    }

    fn row(&self, totals: Totals) -> Row {
        let (profile, n) = (self.algorithm.declaration(), self.nodes as f64);
        let is_bound_below =
            profile.needs == Needs::OneWayRing && totals.initiators == self.nodes && !profile.knows_neighbours;
        Row {
            algorithm: profile.name.into_owned(),
            order: match self.placing {
                Ids::Trials(order) => order.to_string(),
                Ids::Every => "every".to_owned(),
            },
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
