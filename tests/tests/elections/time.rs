//! Time, in units of the longest link delay, up to the last message of any kind.

use rootmesh_core::election::{Delays, Network, Options, Order};

use crate::support::{algorithm, ascending, generate, simulated};

fn time(name: &str, network: &Network, options: Options) -> f64 {
    algorithm(name).elect(network, &options).unwrap().time.unwrap()
}

fn longest_time(name: &str, network: &Network, seed: u64) -> f64 {
    let schedules = [simulated(seed), Options::new().delays(Delays::Unit)];
    let runs = schedules
        .into_iter()
        .flat_map(|options| [options.clone().initiators([1 + seed % 3]), options.clone().initiators([1, 3]), options]);
    runs.map(|options| time(name, network, options)).fold(0.0, f64::max)
}

fn diameter(tree: &Network) -> usize {
    fn height(tree: &Network, at: usize, from: usize) -> usize {
        let below = tree.site(at).ports().map(|port| tree.far_end(at, port).0).filter(|&to| to != from);
        below.map(|to| 1 + height(tree, to, at)).max().unwrap_or(0)
    }
    (0..tree.nodes()).map(|at| height(tree, at, at)).max().unwrap()
}

#[test]
fn the_tree_algorithms_take_at_most_twice_the_diameter() {
    for name in ["tree", "tree-lean"] {
        for seed in 0..60 {
            let family = ["tree", "path", "star"][seed as usize % 3];
            let tree = generate(&format!("{family}:{}", 3 + seed), Order::Random, seed);
            assert!(longest_time(name, &tree, seed) <= 2.0 * diameter(&tree) as f64, "{name}, seed {seed}");
            assert_eq!(algorithm(name).time_bound_on(&tree), Some(2 * diameter(&tree) as u64));
        }
        let from_one_end = Options::new().delays(Delays::Unit).initiators([1]);
        assert_eq!(time(name, &ascending("path:11"), from_one_end), 20.0, "{name} meets the bound");
    }
}

#[test]
fn lelann_and_chang_roberts_take_at_most_twice_the_ring() {
    for name in ["lelann", "chang-roberts"] {
        for seed in 0..40 {
            let ring = generate(&format!("ring:{}", 3 + seed), Order::Random, seed);
            assert_eq!(longest_time(name, &ring, seed), 2.0 * ring.nodes() as f64, "{name}, seed {seed}");
        }
    }
}

#[test]
fn threads_report_no_time() {
    assert_eq!(algorithm("lelann").elect(&ascending("ring:3"), &Options::new()).unwrap().time, None);
}
