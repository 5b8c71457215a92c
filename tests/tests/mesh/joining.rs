use std::thread;

use rootmesh_core::{Event, Mesh, NodeId, Role};

use crate::support::*;

#[test]
fn newcomers_become_roots_until_there_are_min_roots() {
    let mesh = shaped(4, 3, 8).start().unwrap();
    assert_eq!(groups(&mesh), [(1, vec![4]), (2, vec![]), (3, vec![])]);
    assert_eq!(mesh.snapshot().counters.joins, 4);
}

#[test]
fn a_newcomer_becomes_a_leaf_of_the_hungry_root_with_the_fewest_leaves() {
    let mesh = shaped(6, 2, 3).start().unwrap();
    mesh.kill(NodeId(4)).unwrap();
    mesh.add_node().unwrap();
    assert_eq!(groups(&mesh), [(1, vec![3, 5]), (2, vec![6, 7])]);
    assert_eq!(mesh.snapshot().counters.joins, 7);
}

#[test]
fn a_newcomer_becomes_a_root_when_every_root_is_saturated() {
    let mesh = shaped(3, 1, 2).start().unwrap();
    assert!(mesh.snapshot().nodes.iter().all(|node| !node.hungry));
    let events = mesh.events();
    let newcomer = mesh.add_node().unwrap();
    assert!(
        matches!(events.next_within(PATIENCE), Some(Event::Joined { node, role: Role::Root, .. }) if node == newcomer)
    );
    assert_eq!(groups(&mesh), [(1, vec![2, 3]), (4, vec![])]);
    assert_eq!(mesh.snapshot().counters.promotions, 0);
}

#[test]
fn simultaneous_joins_never_overfill_a_root() {
    let mesh = shaped(2, 1, 3).start().unwrap();
    thread::scope(|scope| (0..30).for_each(|_| drop(scope.spawn(|| mesh.add_node().unwrap()))));
    let sizes: Vec<usize> = groups(&mesh).iter().map(|(_, leaves)| leaves.len()).collect();
    assert_eq!((sizes, mesh.snapshot().counters.joins), (vec![3; 8], 32));
}

#[test]
fn the_death_of_a_root_with_no_leaves_takes_it_out_of_the_registry() {
    let mesh = shaped(3, 2, 8).start().unwrap();
    mesh.kill(NodeId(2)).unwrap();
    assert_eq!(mesh.snapshot().nodes.len(), 2);
    assert_eq!(groups(&mesh), [(1, vec![3])]);
}

#[test]
fn a_leaf_is_promoted_to_keep_min_roots_but_never_the_last() {
    let mesh = shaped(5, 2, 8).start().unwrap();
    mesh.kill_many(&[NodeId(2), NodeId(4)]).unwrap();
    assert_eq!(groups(&mesh), [(1, vec![3]), (5, vec![])]);
    mesh.kill(NodeId(5)).unwrap();
    assert_eq!(groups(&mesh), [(1, vec![3])]);
    assert_eq!(mesh.snapshot().counters.promotions, 1);
}

#[test]
fn a_root_that_is_not_the_leader_is_demoted_when_no_leaf_is_left() {
    let mesh = shaped(3, 2, 8).elect_with(rootmesh_algorithms::ChangRoberts).start().unwrap();
    mesh.resign(mesh.wait_for_leader(PATIENCE).unwrap().node).unwrap();
    let leader = mesh.wait_for_leader(PATIENCE).unwrap();
    mesh.kill(NodeId(3)).unwrap();
    assert_eq!(groups(&mesh), [(2, vec![1])]);
    assert_eq!((mesh.leader(), mesh.snapshot().counters.demotions), (Some(leader), 1));
    assert_eq!(outcome(mesh.submit_fn(|job| job.node()).unwrap()), Ok(NodeId(1)));
}

#[test]
fn a_surplus_root_with_no_leaves_is_demoted_once_another_is_hungry() {
    let mesh = shaped(4, 1, 2).start().unwrap();
    mesh.kill(NodeId(2)).unwrap();
    assert_eq!(groups(&mesh), [(1, vec![3, 4])]);
    assert_eq!(mesh.snapshot().counters.demotions, 1);
}

#[test]
fn workers_alone_gives_exactly_that_many() {
    for workers in [1, 2, 3, 8, 9, 19] {
        let nodes = Mesh::builder().workers(workers).start().unwrap().snapshot().nodes;
        assert_eq!(
            nodes.iter().filter(|node| node.role == Role::Leaf).map(|leaf| leaf.workers).sum::<usize>(),
            workers
        );
    }
}
