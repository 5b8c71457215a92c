use std::io::{Read, Seek};
use std::sync::Arc;

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{
    Algorithm, Election, ElectionError, Faults, Generator, History, Network, Options, Order, Runner,
};

pub const RUNNERS: [Runner; 2] = [Runner::Threads, Runner::Simulator];

pub fn algorithm(name: &str) -> Arc<dyn Algorithm> {
    Catalogue::built_in().get(name).unwrap()
}

pub fn generate(text: &str, order: Order, seed: u64) -> Network {
    text.parse::<Generator>().unwrap().build(order, seed).unwrap()
}

pub fn ascending(text: &str) -> Network {
    generate(text, Order::Ascending, 0)
}

pub fn simulated(seed: u64) -> Options {
    Options::new().runner(Runner::Simulator).seed(seed)
}

/// The result of a run, and the text of its trace.
pub fn traced(
    algorithm: &dyn Algorithm,
    network: &Network,
    options: Options,
) -> (Result<Election, ElectionError>, String) {
    let mut file = Arc::new(tempfile::tempfile().unwrap());
    let result = algorithm.elect(network, &options.trace(file.clone()));
    let mut text = String::new();
    file.rewind().unwrap();
    file.read_to_string(&mut text).unwrap();
    (result, text)
}

/// A simulated run with faults, on ascending ids.
pub fn suffer(name: &str, network: &str, seed: u64, faults: Faults) -> (Result<Election, ElectionError>, History) {
    let outcome = algorithm(name).run(&ascending(network), &simulated(seed).faults(faults));
    (outcome.result, outcome.history.unwrap())
}
