//! The speed of an algorithm behind the plugin ABI, beside the same one built in.

use std::io;
use std::sync::Arc;

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Delays, Generator, Network, Options, Order, Runner};
use rootmesh_lab::check::Checker;
use rootmesh_tests::bench::{Comparison, nanoseconds_per};
use rootmesh_tests::plugins::{compile_plugin, in_repository, rust_plugin};

fn cost(algorithm: &Arc<dyn Algorithm>, network: &Network, options: &Options) -> f64 {
    let mut messages = 0;
    let whole = nanoseconds_per(1, || {
        // A small run is repeated, as in a sweep.
        while messages < 50_000 {
            let election = algorithm.elect(network, options).unwrap();
            messages += election.messages + election.announcements;
        }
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
    let both = |name: &str| {
        let plugin = exported.iter().find(|algorithm| algorithm.declaration().name == name).unwrap();
        (plugin, Catalogue::built_in().get(name).unwrap())
    };
    let generate = |topology: &str, order| topology.parse::<Generator>().unwrap().build(order, 1).unwrap();
    for (name, topology, order) in [
        ("chang-roberts", "ring:100000", Order::Random),
        ("chang-roberts", "ring:2000", Order::Ascending),
        ("chang-roberts", "ring:16", Order::Random),
        ("hirschberg-sinclair", "ring:20000", Order::Random),
        ("ghs", "random:20000,80000", Order::Random),
    ] {
        let ((plugin, built_in), network) = (both(name), generate(topology, order));
        compare(&format!("{name} in Rust on {topology}"), (plugin, &network), (&built_in, &network));
    }

    // A plugin takes the runs above whole. In those below, each step crosses the ABI.
    let simulated = || Options::new().runner(Runner::Simulator);
    for (name, topology, how, options) in [
        ("raft", "complete:5", "with timers", simulated().until(5_000_000)),
        ("chang-roberts", "ring:1000", "with a time limit", simulated().until(1_000_000)),
        ("chang-roberts", "ring:200", "traced", simulated().trace(io::sink())),
        ("chang-roberts", "ring:200", "on threads", Options::new().runner(Runner::Threads)),
    ] {
        let ((plugin, built_in), network) = (both(name), generate(topology, Order::Ascending));
        Comparison::new(format!("{name} in Rust on {topology}, {how}"), "ns/msg")
            .with("plugin", || cost(plugin, &network, &options))
            .with("built in", || cost(&built_in, &network, &options))
            .run(5);
    }
    let ((plugin, built_in), network) = (both("ghs"), generate("ring:5", Order::Ascending));
    let check = |algorithm: &Arc<dyn Algorithm>| {
        let checker = Checker::new().every_initiator_set(true);
        nanoseconds_per(1000, || assert!(checker.run(algorithm, &network).unwrap().is_ok()))
    };
    Comparison::new("ghs in Rust on ring:5, under the checker", "µs")
        .with("plugin", || check(plugin))
        .with("built in", || check(&built_in))
        .run(5);
}
