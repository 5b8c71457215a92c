//! The simulator's speed on an algorithm behind the plugin ABI, beside the same one built in.

use std::sync::Arc;

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Delays, Generator, Network, Options, Order};
use rootmesh_tests::bench::{Comparison, nanoseconds_per};
use rootmesh_tests::plugins::{compile_plugin, in_repository, rust_plugin};

fn cost(algorithm: &Arc<dyn Algorithm>, network: &Network, options: &Options) -> f64 {
    let mut messages = 0;
    let whole = nanoseconds_per(1, || {
        let election = algorithm.elect(network, options).unwrap();
        messages = election.messages + election.announcements;
    });
    whole / messages as f64
}

/// The algorithm of a new C project: Chang-Roberts, with the largest id as the winner.
fn chang_roberts_in_c() -> Arc<dyn Algorithm> {
    let folder = tempfile::tempdir().unwrap();
    let (source, library) = (folder.path().join("ring.c"), folder.path().join("libring.so"));
    let template = std::fs::read_to_string(in_repository("cli/templates/c/plugin.c")).unwrap();
    std::fs::write(&source, template.replace("@NAME@", "ring")).unwrap();
    compile_plugin(source.to_str().unwrap(), "include", &["-O2"], &library);
    rootmesh_plugins::load(library).unwrap().remove(0)
}

type Contender<'a> = (&'a Arc<dyn Algorithm>, &'a Network);

fn compare(title: &str, plugin: Contender<'_>, built_in: Contender<'_>) {
    for delays in [Delays::Random, Delays::Unit] {
        let options = Options::new().delays(delays);
        Comparison::new(format!("{title}, {delays:?} delays"), "ns/msg")
            .with("plugin", || cost(plugin.0, plugin.1, &options))
            .with("built in", || cost(built_in.0, built_in.1, &options))
            .run(5);
    }
}

fn main() {
    let (in_c, built_in) = (chang_roberts_in_c(), Catalogue::built_in().get("chang-roberts").unwrap());
    let (falling, rising) = (Network::ring((1..=2000).rev()).unwrap(), Network::ring(1..=2000).unwrap());
    compare("chang-roberts in C on ring:2000", (&in_c, &falling), (&built_in, &rising));

    let exported = rootmesh_plugins::load(rust_plugin("exported")).unwrap();
    for (name, topology, order) in [
        ("chang-roberts", "ring:100000", Order::Random),
        ("chang-roberts", "ring:2000", Order::Ascending),
        ("hirschberg-sinclair", "ring:20000", Order::Random),
        ("ghs", "random:20000,80000", Order::Random),
    ] {
        let plugin = exported.iter().find(|algorithm| algorithm.declaration().name == name).unwrap();
        let built_in = Catalogue::built_in().get(name).unwrap();
        let network = topology.parse::<Generator>().unwrap().build(order, 1).unwrap();
        compare(&format!("{name} in Rust on {topology}"), (plugin, &network), (&built_in, &network));
    }

    // A plugin takes the runs above whole. With timers or faults, each step crosses the ABI.
    let plugin = exported.iter().find(|algorithm| algorithm.declaration().name == "raft").unwrap();
    let (built_in, options) = (Catalogue::built_in().get("raft").unwrap(), Options::new().until(5_000_000));
    let network = "complete:5".parse::<Generator>().unwrap().build(Order::Random, 1).unwrap();
    Comparison::new("raft in Rust on complete:5", "ns/msg")
        .with("plugin", || cost(plugin, &network, &options))
        .with("built in", || cost(&built_in, &network, &options))
        .run(5);
}
