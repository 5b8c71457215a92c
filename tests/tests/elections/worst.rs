//! The orders of ids and the weights that a network can be given.

use rootmesh_core::election::{Algorithm, ElectionError, Options};
use rootmesh_lab::sweep::{Family, Placing, Sweep};

use crate::support::{algorithm, ascending, simulated};

fn worst(name: &str, network: &str, options: &Options) -> u64 {
    let algorithm = algorithm(name);
    algorithm.elect(&algorithm.worst_case(ascending(network), options).unwrap(), options).unwrap().messages
}

#[test]
fn on_a_ring_of_128_the_worst_orders_meet_the_bounds() {
    let messages = ["chang-roberts", "peterson", "franklin"].map(|name| worst(name, "ring:128", &simulated(0)));
    assert_eq!(messages, [8256, 1920, 2048]);
}

#[test]
fn they_meet_the_bounds_at_every_size_and_with_any_initiators() {
    for name in ["lelann", "chang-roberts", "peterson", "franklin"] {
        for (nodes, step) in (1..=24).flat_map(|nodes| [(nodes, 1), (nodes, 3)]) {
            let options = simulated(0).initiators((1..=nodes).rev().step_by(step));
            let ring = format!("ring:{nodes}");
            let bound = algorithm(name).elect(&ascending(&ring), &options).unwrap().bound;
            assert_eq!(Some(worst(name, &ring, &options)), bound, "{name} on {ring}, every {step}");
        }
    }
}

#[test]
fn an_unknown_worst_order_is_refused() {
    let error = algorithm("ghs").worst_case(ascending("ring:4"), &Options::new()).unwrap_err();
    assert_eq!(error, ElectionError::NoWorstOrder { algorithm: "ghs".into() });
}

#[test]
fn random_weights_are_distinct_follow_the_seed_and_keep_the_network() {
    for text in ["ring:1", "ring:2", "ring:9", "torus:3x4", "complete:6"] {
        let (plain, weighted) = (ascending(text), ascending(text).with_random_weights(1));
        let mut weights = Vec::from_iter(weighted.each_link().map(|link| link.weight as usize));
        weights.sort_unstable();
        assert!(weights.into_iter().eq(1..=plain.links()), "{text}");
        assert_eq!(weighted.shape(), plain.shape(), "{text}");
        assert!(algorithm("ghs").elect(&weighted, &simulated(0)).is_ok(), "{text}");
    }
    let links = |seed| Vec::from_iter(ascending("complete:6").with_random_weights(seed).each_link());
    assert_eq!(links(1), links(1));
    assert_ne!(links(1), links(2));
}

#[test]
fn a_sweep_takes_the_worst_order_initiators_and_weights() {
    let sweep = Sweep::new(Family::Ring, [16]).trials(2).orders([Placing::Worst]).initiators([3, 5, 8, 9]);
    let row = &sweep.run(&[&algorithm("peterson")]).unwrap().rows[0];
    assert_eq!((&*row.order, row.initiators, row.min_messages, row.bound), ("worst", 4, 80, Some(80)));
    assert_eq!((row.lower_bound, row.largest_message_bytes), (None, 2));

    let (ghs, sweep) = (algorithm("ghs"), Sweep::new(Family::Complete, [12]).trials(1));
    let network = ascending("complete:12").with_random_weights(0);
    let row =
        &sweep.orders([rootmesh_core::election::Order::Ascending]).random_weights(true).run(&[&ghs]).unwrap().rows[0];
    assert_eq!(row.max_messages, ghs.elect(&network, &simulated(0)).unwrap().messages);
    assert_ne!(row.max_messages, ghs.elect(&ascending("complete:12"), &simulated(0)).unwrap().messages);
}
