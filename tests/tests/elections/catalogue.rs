use std::sync::Arc;

use rootmesh_algorithms::traversal::Tarry;
use rootmesh_algorithms::{Catalogue, CatalogueError, Extinction, Ghs, TourWave};
use rootmesh_core::election::{Link, Network};

use crate::support::{algorithm, ascending, simulated};

fn objection(name: &str, network: &Network) -> String {
    Catalogue::built_in().get_for(name, network).unwrap_err().to_string()
}

#[test]
fn an_unknown_name_gets_the_known_ones() {
    assert_eq!(
        Catalogue::built_in().get("paxos").unwrap_err().to_string(),
        "there is no algorithm named \"paxos\"; pick one of tree, tree-lean, lelann, chang-roberts, \
         hirschberg-sinclair, franklin, peterson, echo-extinction, ghs, kkm, echo, itai-rodeh, floodmax, bully, raft"
    );
    assert!(Catalogue::built_in().get("kkm:bfs").unwrap_err().to_string().ends_with("kkm:tarry, kkm:dfs"));
}

#[test]
fn an_algorithm_on_the_wrong_network_says_why_and_which_ones_fit() {
    let links = [(0, 1), (1, 2), (2, 0), (1, 3)].map(|(from, to)| Link::new(from, to));
    let names = ["Reno", "Denver", "Omaha", "Tulsa"].map(String::from).to_vec();
    let cities = Network::from_links(1..=4, &links).unwrap().with_names(names).unwrap();
    assert_eq!(
        objection("peterson", &cities),
        r#"peterson needs a one-way ring, but node "Denver" has 3 links; try echo-extinction, ghs, kkm or floodmax"#
    );
    assert!(objection("tree", &ascending("ring:4")).contains("make a cycle; try lelann, chang-roberts,"));
    assert!(objection("franklin", &ascending("star:4")).contains("try tree, tree-lean, echo-extinction"));
    assert!(objection("kkm:torus", &cities).starts_with("kkm:torus needs a torus, but"));
    assert!(objection("kkm:hypercube", &cities).starts_with("kkm:hypercube needs a hypercube, but"));
    assert!(objection("kkm:complete", &cities).contains(r#"needs a complete network, but node "Reno" has 2 links"#));
    assert!(objection("lelann", &ascending("hypercube:2")).contains("not laid out as in ring:4"));
}

#[test]
fn links_that_make_a_ring_serve_the_ring_algorithms_in_any_order() {
    let links = [(3, 1), (0, 2), (4, 2), (0, 1), (3, 4)].map(|(from, to)| Link::new(from, to));
    let ring = Network::from_links([50, 40, 30, 20, 10], &links).unwrap();
    for name in ["lelann", "chang-roberts", "hirschberg-sinclair", "franklin", "peterson"] {
        assert_eq!(algorithm(name).elect(&ring, &simulated(0)).unwrap().leader, 10);
    }
}

#[test]
fn an_added_algorithm_is_found_and_offered_and_no_name_is_taken_twice() {
    let mut catalogue = Catalogue::built_in().clone();
    catalogue.add(Arc::new(Extinction::<TourWave<Tarry>>::new())).unwrap();
    assert_eq!(catalogue.get("Tarry-Extinction").unwrap().declaration().formula.unwrap(), "Tk");
    assert!(catalogue.get_for("tree", &ascending("ring:3")).unwrap_err().to_string().ends_with("or tarry-extinction"));
    assert_eq!(catalogue.add(Arc::new(Ghs)), Err(CatalogueError::Taken { name: "ghs".into() }));
}
