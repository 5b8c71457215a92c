//! The algorithms that know the network's size or diameter.

use std::collections::BTreeSet;

use petgraph::algo::dijkstra;
use petgraph::graph::UnGraph;
use rootmesh_algorithms::{FloodMax, ItaiRodeh};
use rootmesh_core::election::{Algorithm, ElectionError, Options, Order};

use crate::support::{RUNNERS, ascending, generate, simulated};

#[test]
fn floodmax_sends_64_messages_on_a_ring_of_8_and_72_on_a_cube() {
    for (network, messages) in [("ring:8", 64), ("hypercube:3", 72)] {
        for runner in RUNNERS {
            let election = FloodMax.elect(&ascending(network), &Options::new().runner(runner)).unwrap();
            assert_eq!((election.leader, election.messages, election.announcements), (8, messages, 0));
        }
    }
}

#[test]
fn floodmax_sends_exactly_2ed_messages_whoever_starts_and_in_any_order() {
    let shapes = "ring:1 ring:2 ring:7 path:1 path:6 star:5 tree:12 complete:5 torus:3x4 torus:1x5 random:12,15";
    for (shape, seed) in shapes.split(' ').flat_map(|shape| (0..10).map(move |seed| (shape, seed))) {
        let network = generate(shape, Order::Random, seed);
        let graph = UnGraph::<(), ()>::from_edges(network.each_link().map(|link| (link.from as u32, link.to as u32)));
        let distances = graph.node_indices().flat_map(|from| dijkstra(&graph, from, None, |_| 1).into_values());
        let messages = 2 * network.links() as u64 * distances.max().unwrap_or(0);
        for options in [simulated(seed), simulated(seed).unordered(true).initiators([1])] {
            let election = FloodMax.elect(&network, &options).unwrap();
            assert_eq!((election.messages, election.bound), (messages, Some(messages)), "{shape}, seed {seed}");
        }
    }
}

#[test]
fn floodmax_refuses_a_network_whose_diameter_takes_too_long_to_find() {
    let error = FloodMax.elect(&ascending("random:30000,40000"), &simulated(0)).unwrap_err();
    assert!(matches!(&error, ElectionError::WrongNetwork { needs, .. } if needs == "the diameter"), "{error}");
}

#[test]
fn itai_rodeh_lets_any_initiator_win_and_no_other() {
    let winners = |options: fn(u64) -> Options| {
        BTreeSet::from_iter((0..100).map(|seed| ItaiRodeh.elect(&ascending("ring:4"), &options(seed)).unwrap().leader))
    };
    assert_eq!(winners(simulated), [1, 2, 3, 4].into());
    assert_eq!(winners(|seed| simulated(seed).initiators([2, 3])), [2, 3].into());
}

#[test]
fn itai_rodeh_elects_on_rings_of_any_size_on_both_runners() {
    for (nodes, runner) in [1, 2, 3, 50].into_iter().flat_map(|nodes| RUNNERS.map(|runner| (nodes, runner))) {
        let election = ItaiRodeh.elect(&ascending(&format!("ring:{nodes}")), &Options::new().runner(runner)).unwrap();
        assert!(election.messages >= nodes);
    }
}
