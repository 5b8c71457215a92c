//! Lays a sweep out as numbered runs, and shares them among threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{panic, thread};

use rootmesh_core::election::{Algorithm, Delays, Election, Generator, Needs, Options, Order};

use super::error::{MAX_RUNS, SweepError};
use super::family::Family;
use super::report::{Report, Row};

/// What to measure. Every processor starts, and links keep the order of messages.
#[derive(Clone, Debug)]
pub struct Sweep {
    family: Family,
    sizes: Vec<u64>,
    placings: Vec<Placing>,
    trials: u64,
    seed: u64,
    delays: Delays,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Placing {
    Trials(Order),
    Every,
}

/// The runs behind one row.
struct Batch<'a> {
    algorithm: &'a dyn Algorithm,
    placing: Placing,
    generator: Generator,
    nodes: u64,
    /// Where its row goes in the report, which is not the order of running.
    rank: [usize; 2],
    first_run: u64,
    runs: u64,
}

/// Messages are whole and times are multiples of 1/64, so these sums are exact, whichever thread took which run.
#[derive(Clone, Copy)]
struct Totals {
    links: u64,
    fewest: u64,
    most: u64,
    messages: u64,
    bound: Option<u64>,
    over_bound: u64,
    time: f64,
    longest: f64,
    time_bound: Option<u64>,
}

impl Sweep {
    /// A sweep over these numbers of nodes, with 20 trials of random ids and random delays at each.
    pub fn new(family: Family, sizes: impl IntoIterator<Item = u64>) -> Sweep {
        let mut sizes: Vec<u64> = sizes.into_iter().collect();
        sizes.sort_unstable();
        sizes.dedup();
        let placings = vec![Placing::Trials(Order::Random)];
        Sweep { family, sizes, placings, trials: 20, seed: 0, delays: Delays::Random }
    }

    /// Sets the number of runs for each row. They have consecutive seeds.
    pub fn trials(mut self, trials: u64) -> Sweep {
        self.trials = trials;
        self
    }

    /// Measures each of these placings of the ids in rows of its own.
    pub fn orders(mut self, orders: impl IntoIterator<Item = Order>) -> Sweep {
        self.placings.clear();
        for placing in orders.into_iter().map(Placing::Trials) {
            self.placings.extend((!self.placings.contains(&placing)).then_some(placing));
        }
        self
    }

    /// Runs every order of the ids once, in place of trials. On a ring, one rotation stands for all.
    pub fn every_order(mut self) -> Sweep {
        self.placings = vec![Placing::Every];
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

    fn runs(&self, placing: Placing, nodes: u64) -> Result<u64, SweepError> {
        match placing {
            Placing::Trials(_) if self.trials == 0 => Err(SweepError::Nothing { missing: "trial" }),
            Placing::Trials(_) if self.trials > MAX_RUNS => Err(SweepError::TooManyTrials { trials: self.trials }),
            Placing::Trials(_) => Ok(self.trials),
            Placing::Every => (1..=nodes - u64::from(self.family == Family::Ring))
                .try_fold(1, |orders, factor| Some(orders * factor).filter(|&orders| orders <= MAX_RUNS))
                .ok_or(SweepError::TooManyOrders { nodes }),
        }
    }

    fn measure(&self, batch: &Batch<'_>, run: u64) -> Result<Totals, SweepError> {
        let (ids, seed) = match batch.placing {
            Placing::Trials(order) => {
                let seed = self.seed.wrapping_add(run);
                (order.ids(batch.nodes as usize, seed), seed)
            }
            Placing::Every => (nth_order(batch.nodes, run), self.seed),
        };
        let network = batch.generator.build_with_ids(ids, seed)?;
        match batch.algorithm.elect(&network, &Options::new().delays(self.delays).seed(seed)) {
            Ok(election) => Ok(Totals::of(&election, network.links() as u64, batch.algorithm.time_bound_on(&network))),
            Err(cause) if cause.is_refusal() => Err(SweepError::Refused { network: batch.generator, cause }),
            Err(cause) => Err(SweepError::Failed {
                algorithm: batch.algorithm.declaration().name.into_owned(),
                network: batch.generator,
                ids: match batch.placing {
                    Placing::Trials(order) => format!("in {order} order"),
                    Placing::Every => network.ids().iter().map(u64::to_string).collect::<Vec<_>>().join(","),
                },
                seed,
                cause: Box::new(cause),
            }),
        }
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
    fn row(&self, totals: Totals) -> Row {
        let (profile, n) = (self.algorithm.declaration(), self.nodes as f64);
        Row {
            algorithm: profile.name.into_owned(),
            order: match self.placing {
                Placing::Trials(order) => order.to_string(),
                Placing::Every => "every".to_owned(),
            },
            nodes: self.nodes,
            links: totals.links,
            runs: self.runs,
            min_messages: totals.fewest,
            mean_messages: totals.messages as f64 / self.runs as f64,
            max_messages: totals.most,
            bound: totals.bound,
            runs_over_bound: totals.over_bound,
            lower_bound: (profile.needs == Needs::OneWayRing).then(|| n_harmonic(self.nodes)),
            lower_bound_shape: totals.links as f64 + n * n.log2(),
            mean_time: totals.time / self.runs as f64,
            max_time: totals.longest,
            time_bound: totals.time_bound,
        }
    }
}

/// N·H_N. Up to the sizes whose every order can be run it is one division of whole numbers, as a mean is, so that a
/// mean which meets it is the very same float.
fn n_harmonic(nodes: u64) -> f64 {
    let scale = if nodes <= 12 { (1..=nodes).product::<u64>() as f64 } else { 1.0 };
    (1..=nodes).rev().map(|j| nodes as f64 * scale / j as f64).sum::<f64>() / scale
}

impl Totals {
    const NONE: Totals = Totals {
        links: 0,
        fewest: u64::MAX,
        most: 0,
        messages: 0,
        bound: None,
        over_bound: 0,
        time: 0.0,
        longest: 0.0,
        time_bound: None,
    };

    fn of(election: &Election, links: u64, time_bound: Option<u64>) -> Totals {
        let (messages, bound, time) = (election.messages, election.bound, election.time.unwrap_or(0.0));
        let is_late = time_bound.is_some_and(|bound| time > bound as f64);
        let over_bound = (is_late || bound.is_some_and(|bound| messages > bound)).into();
        Totals { links, fewest: messages, most: messages, messages, bound, over_bound, time, longest: time, time_bound }
    }

    fn add(&mut self, other: Totals) {
        self.links = self.links.max(other.links);
        self.fewest = self.fewest.min(other.fewest);
        self.most = self.most.max(other.most);
        self.messages += other.messages;
        self.bound = self.bound.max(other.bound);
        self.over_bound += other.over_bound;
        self.time += other.time;
        self.longest = self.longest.max(other.longest);
        self.time_bound = self.time_bound.max(other.time_bound);
    }
}
