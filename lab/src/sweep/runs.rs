//! Lays a sweep out as numbered runs, and measures each.

use itertools::Itertools;
use rootmesh_core::election::{Algorithm, Delays, Network, Options, Order, Scale};

use super::batch::{Batch, Ids, SMALL};
use super::error::{MAX_RUNS, SweepError};
use super::family::Family;
use super::placing::Placing;
use super::report::Report;
use super::sharing::share;
use super::totals::Totals;

/// What to measure. By default every processor starts. Links keep the order of messages.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub(super) family: Family,
    sizes: Vec<u64>,
    placings: Vec<Ids>,
    trials: u64,
    pub(super) seed: u64,
    until: Option<u64>,
    delays: Delays,
    initiators: Option<Vec<u64>>,
    random_weights: bool,
}

/// One run, ready to begin.
pub(super) struct Trial {
    pub network: Network,
    pub options: Options,
    pub seed: u64,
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
            until: None,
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

    /// Ends each run at this tick, as [`Options::until`] does.
    pub fn until(self, tick: u64) -> Sweep {
        Sweep { until: Some(tick), ..self }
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
        let runs = Vec::from_iter(batches.iter().map(|batch| batch.runs));
        let totals = share(&runs, |row, run| self.measure(&batches[row], run), progress)?;
        let rows = Batch::ranked(&batches, totals).map(|(batch, totals)| batch.row(totals));
        Ok(Report { family: self.family.to_string(), seed: self.seed, rows: rows.collect() })
    }

    /// Small sizes come first, so that a wrong algorithm fails early and on a small network.
    pub(super) fn batches<'a>(&self, algorithms: &[&'a dyn Algorithm]) -> Result<Vec<Batch<'a>>, SweepError> {
        let counts = [("algorithm", algorithms.len()), ("size", self.sizes.len()), ("order", self.placings.len())];
        if let Some((missing, _)) = counts.into_iter().find(|&(_, count)| count == 0) {
            return Err(SweepError::Nothing { missing });
        }
        let mut batches = Vec::new();
        for &nodes in &self.sizes {
            let generator = self.family.generator(nodes)?;
            for (second, &placing) in self.placings.iter().enumerate() {
                let runs = self.runs(placing, nodes)?;
                for (first, &algorithm) in algorithms.iter().enumerate() {
                    batches.push(Batch { algorithm, placing, generator, nodes, rank: [first, second], runs });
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

    pub(super) fn trial(&self, batch: &Batch<'_>, run: u64) -> Result<Trial, SweepError> {
        let (ids, seed) = match batch.placing {
            Ids::Trials(placing) => {
                let seed = self.seed.wrapping_add(run);
                (placing.initial_order().ids(batch.nodes as usize, seed), seed)
            }
            Ids::Every => (nth_order(batch.nodes, run), self.seed),
        };
        let refused = |cause| SweepError::Refused { network: batch.generator, cause };
        let options = self.until.into_iter().fold(Options::new().delays(self.delays).seed(seed), Options::until);
        let options = self.initiators.iter().fold(options, |options, ids| options.initiators(ids.iter().copied()));
        let mut network = batch.generator.build_with_ids(ids, seed)?;
        if self.random_weights {
            network = network.with_random_weights(seed);
        }
        if batch.placing == Ids::Trials(Placing::Worst) {
            network = batch.algorithm.worst_case(network, &options).map_err(refused)?;
        }
        Ok(Trial { network, options, seed })
    }

    fn measure(&self, batch: &Batch<'_>, run: u64) -> Result<Totals, SweepError> {
        let Trial { network, options, seed } = self.trial(batch, run)?;
        let refused = |cause| SweepError::Refused { network: batch.generator, cause };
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
