use rootmesh_algorithms::traversal::{Best, Complete, DepthFirst, Hypercube, Ring, Tarry, Torus, Traversal};
use rootmesh_core::election::{Link, Network, Scale};

use crate::support::ascending;

/// The positions that the token visits from position 0.
fn walk<T: Traversal>(network: &Network) -> Vec<usize> {
    let (mut states, mut visits) = (vec![None; network.nodes()], vec![0]);
    let (mut at, mut from) = (0, None);
    loop {
        let site = network.site(at);
        let state: &mut T = states[at].get_or_insert_with(|| T::first_visit(&site, from));
        let Some(port) = state.next(&site, from, visits.len() as u64 - 1) else { break };
        let (to, arrival) = network.far_end(at, port);
        (at, from) = (to, Some(arrival));
        visits.push(at);
    }
    assert_eq!(visits.len() as u64 - 1, T::moves(Scale::of(network, &[true])));
    visits
}

#[test]
fn the_shaped_traversals_take_their_known_routes() {
    assert_eq!(walk::<Ring>(&ascending("ring:4")), [0, 1, 2, 3, 0]);
    assert_eq!(walk::<Torus>(&ascending("torus:3x3")), [0, 1, 2, 5, 3, 4, 7, 8, 6, 0]);
    assert_eq!(walk::<Torus>(&ascending("torus:2x3")), [0, 1, 2, 5, 3, 4, 1]);
    assert_eq!(walk::<Hypercube>(&ascending("hypercube:3")), [0, 1, 3, 2, 6, 7, 5, 4, 0]);
    assert_eq!(walk::<Complete>(&ascending("complete:4")), [0, 1, 0, 2, 0, 3, 0]);
}

#[test]
fn depth_first_goes_straight_back_where_tarry_goes_on() {
    let links = [(0, 1), (1, 2), (0, 3), (2, 0), (2, 3)].map(|(from, to)| Link::new(from, to));
    let network = Network::from_links(1..=4, &links).unwrap();
    assert_eq!(walk::<Tarry>(&network), [0, 1, 2, 0, 3, 2, 3, 0, 2, 1, 0]);
    assert_eq!(walk::<DepthFirst>(&network), [0, 1, 2, 0, 2, 3, 0, 3, 2, 1, 0]);
}

#[test]
fn the_best_traversal_follows_the_shape() {
    for (text, name, moves) in [
        ("ring:9", "ring", 9),
        ("torus:3x3", "torus", 9),
        ("hypercube:3", "hypercube", 8),
        ("complete:9", "complete", 16),
        ("random:9,36", "complete", 16),
        ("random:9,20", "tarry", 40),
    ] {
        let network = ascending(text);
        assert_eq!((Best::name_on(network.shape()), walk::<Best>(&network).len() - 1), (name, moves), "{text}");
    }
}
