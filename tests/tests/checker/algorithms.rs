//! The built-in algorithms under every schedule.

use rootmesh_algorithms::{Catalogue, ChangRoberts, Franklin};
use rootmesh_core::election::{ElectionError, Link, Network};
use rootmesh_lab::check::{Checker, Violation};

use crate::elections::{algorithm, ascending};
use crate::support::{check, thorough, violation};

#[test]
fn all_are_right_for_every_order_and_set_of_initiators() {
    assert_eq!(Catalogue::built_in().iter().count(), 15);
    for algorithm in Catalogue::built_in().iter().filter(|algorithm| algorithm.declaration().is_classic()) {
        let networks = ["ring:1", "ring:2", "ring:3", "path:1", "path:2", "path:3"].map(ascending);
        let fitting = networks.iter().filter(|network| algorithm.declaration().fits(network).is_ok());
        let reports = Vec::from_iter(fitting.map(|network| check(thorough(), algorithm, network)));
        assert!(reports.len() >= 3, "{algorithm:?}");
        reports.iter().for_each(|report| assert!(report.is_ok(), "{algorithm:?}: {report}"));
    }
}

#[test]
fn ghs_is_right_on_a_weighted_network_with_a_tie() {
    let links = [(0, 1, 2.0), (1, 2, 1.0), (2, 0, 2.0), (2, 3, -5.0)].map(|(a, b, w)| Link::weighted(a, b, w));
    let report = check(Checker::new(), &algorithm("ghs"), &Network::from_links([7, 0, u64::MAX, 3], &links).unwrap());
    assert!(report.is_ok(), "{report}");
}

#[test]
fn those_that_claim_not_to_need_fifo_links_do_not() {
    for name in ["tree", "tree-lean", "chang-roberts", "hirschberg-sinclair", "echo-extinction"] {
        let network = ascending(match name {
            "chang-roberts" => "ring:4",
            "hirschberg-sinclair" => "ring:2",
            _ => "path:3",
        });
        assert!(!algorithm(name).declaration().fifo);
        let report = check(thorough().unordered(true), &algorithm(name), &network);
        assert!(report.is_ok(), "{name}: {report}");
    }
}

#[test]
fn on_unordered_links_lelann_elects_two_and_peterson_ghs_and_kkm_deadlock() {
    let unordered = |name, network| check(thorough().unordered(true), &algorithm(name), &ascending(network));
    let report = unordered("lelann", "ring:2");
    assert!(matches!(violation(&report), Violation::Election(ElectionError::TwoLeaders { .. })), "{report}");
    for (name, network) in [("peterson", "ring:3"), ("ghs", "path:2"), ("kkm", "ring:2")] {
        let report = unordered(name, network);
        assert!(violation(&report).to_string().starts_with("the run fell silent"), "{name}: {report}");
    }
}

#[test]
fn the_fewest_and_most_messages_span_the_orders_and_the_initiators() {
    let ring = ascending("ring:5");
    let orders = check(Checker::new().every_order(true), &ChangRoberts, &ring);
    assert_eq!((orders.messages, orders.cases), (Some(9..=15), 24));
    let sets = check(Checker::new().every_initiator_set(true), &ChangRoberts, &ring);
    assert_eq!((sets.messages, sets.cases), (Some(5..=15), 31));
    assert_eq!(check(Checker::new().initiators([1, 4]), &ChangRoberts, &ring).messages, Some(7..=7));
    assert_eq!(check(Checker::new(), &Franklin, &ascending("ring:3")).messages, Some(12..=12));
}

#[test]
fn only_a_ring_of_equal_weights_has_its_rotations_left_out() {
    let uneven = [Link::new(0, 1), Link::new(1, 2), Link::weighted(2, 0, 9.0)];
    for (network, orders) in
        [(ascending("ring:3"), 2), (Network::from_links(1..=3, &uneven).unwrap(), 6), (ascending("path:3"), 6)]
    {
        assert_eq!(Checker::new().every_order(true).run(&algorithm("kkm"), &network).unwrap().cases, orders);
    }
}

/// With N = 12 the formula gives the 742,912 that stateright and Spin count.
#[test]
fn unreduced_chang_roberts_on_ascending_ids_has_catalan_many_states() {
    let catalan = |n: u64| (0..n).fold(1, |c, i| c * 2 * (2 * i + 1) / (i + 2));
    assert_eq!(catalan(13) + 12, 742_912);
    for n in 1..=9 {
        let report = Checker::new()
            .unordered(false)
            .reduction(false)
            .run(&ChangRoberts, &Network::ring(1..=n).unwrap())
            .unwrap();
        assert_eq!(report.states, catalan(n + 1) + n, "{n} ids");
    }
}

#[test]
fn reduced_it_takes_one_state_for_each_message() {
    for unordered in [false, true] {
        let report = Checker::new().unordered(unordered).run(&ChangRoberts, &ascending("ring:100")).unwrap();
        assert_eq!((report.states, report.messages), (5151, Some(5050..=5050)), "unordered: {unordered}");
    }
}
