//! Measures Rootmesh beside its peers, interleaved in one run, and prints the ratios.

use std::time::Instant;

/// Whether the command line asks for the benchmark called `title`: it does if it names no part of any title.
pub fn wanted(title: &str) -> bool {
    let mut filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    filters.peek().is_none() || filters.any(|filter| title.contains(&filter))
}

/// The cores that this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The nanoseconds that `work` takes for each of its `items`.
pub fn nanoseconds_per(items: usize, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64 / items as f64
}

/// The value below which `fraction` of the samples lie.
pub fn quantile(samples: &mut [f64], fraction: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * fraction).round() as usize]
}

type Contender<'a> = (String, Box<dyn FnMut() -> f64 + 'a>);

/// Contenders that each measure a cost: lower is better. The first is ours.
pub struct Comparison<'a> {
    title: String,
    unit: &'static str,
    contenders: Vec<Contender<'a>>,
}

impl<'a> Comparison<'a> {
    /// A comparison whose costs are in `unit`.
    pub fn new(title: impl Into<String>, unit: &'static str) -> Self {
        Comparison { title: title.into(), unit, contenders: Vec::new() }
    }

    /// Adds a contender, which takes one measurement each time that it is called.
    pub fn with(mut self, name: impl Into<String>, measure: impl FnMut() -> f64 + 'a) -> Self {
        self.contenders.push((name.into(), Box::new(measure)));
        self
    }

    /// Lets the contenders take turns for `rounds` rounds. Prints each one's median cost, and ours as a multiple of it.
    pub fn run(mut self, rounds: usize) {
        if !wanted(&self.title) {
            return;
        }
        let mut samples = vec![Vec::new(); self.contenders.len()];
        for _ in 0..rounds {
            for ((_, measure), samples) in self.contenders.iter_mut().zip(&mut samples) {
                samples.push(measure());
            }
        }
        let medians: Vec<f64> = samples.iter_mut().map(|samples| quantile(samples, 0.5)).collect();
        println!("{} (median of {rounds}, on {} cores)", self.title, cores());
        for (rank, ((name, _), median)) in self.contenders.iter().zip(&medians).enumerate() {
            let ratio = if rank == 0 { String::new() } else { format!("ours / this = {:.3}", medians[0] / median) };
            println!("  {name:<28} {median:>12.1} {:<8} {ratio}", self.unit);
        }
    }
}
