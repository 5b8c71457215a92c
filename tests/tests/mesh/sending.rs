use std::collections::BTreeSet;

use rootmesh_core::{Mesh, NodeId};

use crate::support::*;

fn nodes_that_run(mesh: &Mesh, jobs: usize) -> BTreeSet<u64> {
    (0..jobs).map(|_| outcome(mesh.submit_fn(|job| job.node().0).unwrap()).unwrap()).collect()
}

#[test]
fn jobs_go_to_random_roots_and_roots_run_none() {
    let mesh = shaped(6, 3, 1).work_stealing(false).start().unwrap();
    assert_eq!(nodes_that_run(&mesh, 60), BTreeSet::from([4, 5, 6]));
    assert_eq!((mesh.snapshot().counters.refused, mesh.snapshot().counters.stolen), (0, 0));
}

#[test]
fn a_root_with_no_leaves_refuses_and_the_job_goes_to_another() {
    let mesh = shaped(3, 2, 8).start().unwrap();
    assert_eq!(nodes_that_run(&mesh, 40), BTreeSet::from([3]));
    assert!((1..40).contains(&mesh.snapshot().counters.refused));
}

#[test]
fn a_root_passes_each_job_to_its_least_occupied_leaf() {
    let mesh = shaped(4, 1, 3).work_stealing(false).start().unwrap();
    let gate = Gate::new();
    let running: BTreeSet<NodeId> = (0..3).map(|_| gate.occupy(&mesh).1).collect();
    (0..6).for_each(|_| drop(gate.submit(&mesh)));
    let loads: Vec<_> = mesh.snapshot().nodes.iter().map(|node| (node.running, node.pending)).collect();
    assert_eq!((running.len(), loads), (3, vec![(0, 0), (1, 2), (1, 2), (1, 2)]));
}

#[test]
fn jobs_pending_behind_a_stuck_worker_are_stolen_and_finish_elsewhere() {
    let mesh = shaped(4, 2, 1).start().unwrap();
    let gate = Gate::new();
    let (_stuck, leaf) = gate.occupy(&mesh);
    assert_eq!(nodes_that_run(&mesh, 40), BTreeSet::from([7 - leaf.0]));
    assert!(mesh.snapshot().counters.stolen > 0);
}

#[test]
fn jobs_behind_a_stuck_worker_finish_even_if_no_other_leaf_is_ever_idle() {
    fn keep_busy(job: &rootmesh_core::Job<'_>) {
        // Refused once the mesh shuts down.
        let _ = (!job.is_cancelled()).then(|| Mesh::current().unwrap().submit_fn(keep_busy));
    }
    let mesh = shaped(3, 1, 2).start().unwrap();
    let (stuck, other) = (Gate::new(), Gate::new());
    stuck.occupy(&mesh);
    other.occupy(&mesh);
    let tickets: Vec<_> = (0..200).map(|_| mesh.submit_fn(keep_busy).unwrap()).collect();
    other.open();
    tickets.into_iter().for_each(|ticket| outcome(ticket).unwrap());
}

#[test]
fn with_no_leaf_anywhere_jobs_are_parked_until_one_opens() {
    let mesh = one_worker().start().unwrap();
    mesh.kill(NodeId(2)).unwrap();
    let ticket = mesh.submit_fn(|job| job.node()).unwrap();
    assert_eq!((mesh.snapshot().counters.parked, ticket.is_done()), (1, false));
    assert_eq!(mesh.add_node().ok(), outcome(ticket).ok());
}

#[test]
fn two_meshes_share_nothing() {
    let (first, second) = (one_worker().start().unwrap(), one_worker().start().unwrap());
    first.kill_many(&[NodeId(1), NodeId(2)]).unwrap();
    assert_eq!(outcome(second.submit_fn(|job| job.id().0).unwrap()), Ok(1));
    assert_eq!((first.snapshot().counters.submitted, second.snapshot().counters.kills), (0, 0));
}
