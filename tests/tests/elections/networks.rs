use rootmesh_core::election::{Generator, Link, Network, NetworkError, Order, Port, Shape};

use crate::support::{ascending, generate};

#[test]
fn each_generator_has_its_size_and_shape_and_its_ports_pair_up() {
    for (text, nodes, links, shape) in [
        ("ring:1", 1, 1, Shape::Ring),
        ("ring:2", 2, 2, Shape::Ring),
        ("ring:7", 7, 7, Shape::Ring),
        ("path:1", 1, 0, Shape::Tree),
        ("path:7", 7, 6, Shape::Tree),
        ("star:7", 7, 6, Shape::Tree),
        ("tree:70", 70, 69, Shape::Tree),
        ("complete:3", 3, 3, Shape::Ring),
        ("complete:7", 7, 21, Shape::Complete),
        ("torus:3x4", 12, 24, Shape::Torus { rows: 3, cols: 4 }),
        ("torus:2x3", 6, 9, Shape::Torus { rows: 2, cols: 3 }),
        ("torus:4x1", 4, 4, Shape::Torus { rows: 4, cols: 1 }),
        ("torus:1x1", 1, 0, Shape::Torus { rows: 1, cols: 1 }),
        ("hypercube:0", 1, 0, Shape::Hypercube),
        ("hypercube:4", 16, 32, Shape::Hypercube),
        ("random:1,0", 1, 0, Shape::Tree),
        ("random:30,217", 30, 217, Shape::Graph),
        ("random:30,434", 30, 434, Shape::Graph),
    ] {
        assert_eq!(text.parse::<Generator>().unwrap().to_string(), text);
        let network = generate(text, Order::Random, 5);
        assert_eq!((network.nodes(), network.links(), network.shape()), (nodes, links, shape), "{text}");
        for at in 0..nodes {
            for port in network.site(at).ports() {
                let (far, far_port) = network.far_end(at, port);
                assert_eq!(network.far_end(far, far_port), (at, port), "{text}");
            }
        }
    }
}

#[test]
fn ids_are_placed_by_the_order_and_ascend_along_next() {
    let ring = ascending("ring:4");
    assert_eq!((ring.ids(), ring.far_end(0, Port::NEXT)), (&[1, 2, 3, 4][..], (1, Port::PREV)));
    assert_eq!("Descending".parse::<Order>().unwrap().ids(4, 0), [4, 3, 2, 1]);
    let mut shuffled = Order::Random.ids(50, 1);
    assert_eq!(shuffled, Order::Random.ids(50, 1));
    assert_ne!(shuffled, Order::Random.ids(50, 2));
    shuffled.sort();
    assert_eq!(shuffled, Order::Ascending.ids(50, 0));
}

#[test]
fn the_seed_alone_picks_random_links() {
    for text in ["tree:20", "random:20,40", "random:20,150"] {
        let links = |order, seed| generate(text, order, seed).each_link().collect::<Vec<_>>();
        assert_eq!(links(Order::Random, 1), links(Order::Ascending, 1));
        assert_ne!(links(Order::Random, 1), links(Order::Random, 2));
    }
}

#[test]
fn a_bad_or_oversized_generator_is_refused_with_its_cause() {
    for (text, expected) in [
        ("ring:99999999999", "99999999999 nodes is past the limit of 10000000"),
        ("ring:99999999999999999999999", "past the limits of 10000000 nodes"),
        ("torus:99999999999x99999999999", "past the limit of 10000000 nodes"),
        ("hypercube:4294967297", "past the limit of 10000000 nodes"),
        ("hypercube:23", "96468992 links is past the limit of 50000000"),
        ("complete:100000", "4999950000 links is past the limit"),
        ("random:1000000,60000000", "60000000 links is past the limit"),
        ("random:5,3", "5 connected nodes have from 4 to 10 links"),
        ("random:5,11", "from 4 to 10 links"),
        ("ring:0", "no nodes"),
        ("ring:-1", "write it as ring:N"),
        ("torus:3", "write it as torus:RxC"),
        ("grid:3", "the generators are ring:N, path:N"),
    ] {
        let message = text.parse::<Generator>().unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
    let refusal = Generator::Complete(u64::MAX).build(Order::Random, 0).unwrap_err();
    assert!(refusal.to_string().contains("past the limit of 10000000 nodes"), "{refusal}");
}

#[test]
fn other_ids_keep_the_links_and_must_fit() {
    let star = ascending("star:3").with_ids([9, 0, 4]).unwrap();
    assert_eq!((star.ids(), star.degree(0), star.site(0).link_key(Port(1)).smaller), (&[9, 0, 4][..], 2, 4));
    assert_eq!(star.clone().with_ids([1, 2]).unwrap_err(), NetworkError::IdCount { ids: 2, nodes: 3 });
    assert_eq!(star.with_ids([1, 2, 1]).unwrap_err(), NetworkError::RepeatedId { id: 1 });
    let refusal = Generator::Ring(3).build_with_ids(vec![1, 2], 0).unwrap_err();
    assert_eq!(refusal, NetworkError::IdCount { ids: 2, nodes: 3 });
}

#[test]
fn bad_links_are_named() {
    let refusal = |links: &[Link]| Network::from_links([7, 8, 9], links).unwrap_err();
    assert_eq!(refusal(&[Link::new(1, 1)]), NetworkError::Loop { id: 8 });
    assert_eq!(refusal(&[Link::new(0, 3)]), NetworkError::NoSuchPosition { position: 3 });
    assert_eq!(refusal(&[Link::new(0, 1), Link::new(1, 0)]), NetworkError::ParallelLinks { from: 7, to: 8 });
    assert_eq!(refusal(&[Link::new(1, 2)]), NetworkError::Disconnected { sizes: vec![2, 1] });
    assert!(matches!(refusal(&[Link::weighted(0, 1, f64::NAN)]), NetworkError::BadWeight { from: 7, to: 8, .. }));
}
