//! The simulator's speed on an algorithm behind the plugin ABI, beside the same one built in.

use std::sync::Arc;

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Delays, Generator, Network, Options, Order};
use rootmesh_tests::bench::{Comparison, nanoseconds_per};
use rootmesh_tests::plugins::rust_plugin;

fn cost(algorithm: &Arc<dyn Algorithm>, network: &Network, options: &Options) -> f64 {
    let mut messages = 0;
    let whole = nanoseconds_per(1, || {
        let election = algorithm.elect(network, options).unwrap();
        messages = election.messages + election.announcements;
    });
    whole / messages as f64
}

fn main() {
    let exported = rootmesh_plugins::load(rust_plugin("exported")).unwrap();
    for (name, topology, order) in [
        ("chang-roberts", "ring:2000", Order::Ascending),
        ("hirschberg-sinclair", "ring:20000", Order::Random),
        ("ghs", "random:20000,80000", Order::Random),
    ] {
        let plugin = exported.iter().find(|algorithm| algorithm.declaration().name == name).unwrap();
        let built_in = Catalogue::built_in().get(name).unwrap();
        let network = topology.parse::<Generator>().unwrap().build(order, 1).unwrap();
        for delays in [Delays::Random, Delays::Unit] {
            let options = Options::new().delays(delays);
            Comparison::new(format!("{name} on {topology}, {delays:?} delays"), "ns/msg")
                .with("plugin", || cost(plugin, &network, &options))
                .with("built in", || cost(&built_in, &network, &options))
                .run(5);
        }
    }
}
