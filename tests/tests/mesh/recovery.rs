use std::thread;
use std::time::Duration;

use crossbeam_channel::unbounded;
use rootmesh_core::{Counters, Departure, Event, JobError, Mesh, NodeId, Role};

use crate::support::*;

fn moves(mesh: &Mesh) -> (u64, u64) {
    let Counters { reassigned, resent, .. } = mesh.snapshot().counters;
    (reassigned, resent)
}

#[test]
fn a_worker_that_panics_is_replaced_and_its_job_runs_again() {
    let mesh = one_worker().start().unwrap();
    let (ran, threads) = unbounded();
    let ticket = mesh.submit_fn(move |job| {
        ran.send(thread::current().id()).unwrap();
        if job.attempt() == 1 { blow_up("first try") } else { job.attempt() }
    });
    assert_eq!(outcome(ticket.unwrap()), Ok(2));
    assert_ne!(next(&threads), next(&threads));
    assert_eq!((mesh.snapshot().counters.worker_restarts, mesh.snapshot().counters.retried), (1, 1));
}

#[test]
fn a_job_that_always_panics_crashes_after_three_attempts() {
    let mesh = one_worker().start().unwrap();
    let error = outcome(mesh.submit_fn(|_| blow_up::<()>("poison")).unwrap()).unwrap_err();
    assert_eq!(error, JobError::crashed(3, "panicked: poison"));
    assert_eq!((mesh.snapshot().counters.worker_restarts, mesh.snapshot().counters.crashed), (3, 1));
}

#[test]
fn no_run_of_poison_jobs_ends_the_mesh_or_costs_its_neighbours_an_attempt() {
    let mesh = one_worker().max_restarts(0).start().unwrap();
    let submit = |n: u32| {
        mesh.submit_fn(move |job| if n.is_multiple_of(2) { blow_up("poison") } else { job.attempt() }).unwrap()
    };
    let outcomes: Vec<_> = (0..200).map(submit).collect::<Vec<_>>().into_iter().map(outcome).collect();
    for pair in outcomes.chunks(2) {
        assert_eq!(pair, [Err(JobError::crashed(3, "panicked: poison")), Ok(1)]);
    }
    assert_eq!(settled(&mesh).nodes.len(), 2);
}

#[test]
fn leaf_death_makes_its_root_reassign_running_and_pending_jobs_at_no_cost_in_attempts() {
    let mesh = shaped(3, 1, 2).work_stealing(false).start().unwrap().with(options().attempts(1));
    let gate = Gate::new();
    let mut tickets = vec![gate.occupy(&mesh).0, gate.occupy(&mesh).0];
    tickets.extend((0..4).map(|_| gate.submit(&mesh)));
    let events = mesh.events();
    mesh.kill(NodeId(2)).unwrap();
    gate.open();
    assert!(tickets.into_iter().all(|ticket| outcome(ticket) == Ok(NodeId(3))));
    assert_eq!(moves(&mesh), (3, 0));
    assert!(mesh.snapshot().nodes[0].hungry);
    assert!(matches!(events.next_within(PATIENCE), Some(Event::Left { node: NodeId(2), why: Departure::Killed, .. })));
    assert!(matches!(events.next_within(PATIENCE), Some(Event::JobReassigned { from: NodeId(2), resent: false, .. })));
}

#[test]
fn a_job_on_a_dead_node_is_told_and_its_result_is_dropped() {
    let mesh = one_worker().start().unwrap();
    let (gate, (tell, told)) = (Gate::new(), unbounded());
    let post = gate.post();
    let ticket = mesh.submit_fn(move |job| (post.wait(job), tell.send(job.is_cancelled())).0).unwrap();
    mesh.kill_many(&[NodeId(1), gate.arrival()]).unwrap();
    gate.let_one_through();
    assert!(next(&told));
    mesh.shutdown();
    assert_eq!(outcome(ticket), Err(JobError::ShutDown));
}

#[test]
fn root_crash_makes_its_leaves_rejoin_and_keep_their_work() {
    let mesh = shaped(7, 2, 8).start().unwrap();
    let gate = Gate::new();
    let (ticket, leaf) = gate.occupy(&mesh);
    let root = root_of(&mesh, leaf);
    let orphans = settled(&mesh).nodes.iter().filter(|node| node.root == Some(root)).count() as u64;
    mesh.crash(root).unwrap();
    let after = settled(&mesh);
    gate.open();
    assert_eq!((outcome(ticket), moves(&mesh)), (Ok(leaf), (0, 0)));
    assert_eq!((after.nodes.len(), after.counters.rejoins, after.counters.restarts), (7, orphans, 1));
}

#[test]
fn an_orphan_that_becomes_a_root_reassigns_its_pending_jobs_and_finishes_its_running_one() {
    let mesh = shaped(3, 1, 2).work_stealing(false).start().unwrap();
    let gate = Gate::new();
    let running = [gate.occupy(&mesh), gate.occupy(&mesh)];
    let pending: Vec<_> = (0..4).map(|_| gate.submit(&mesh)).collect();
    mesh.kill(NodeId(1)).unwrap();
    let leaf = NodeId(groups(&mesh)[0].1[0]);
    gate.open();
    assert!(running.into_iter().all(|(ticket, node)| outcome(ticket) == Ok(node)));
    assert!(pending.into_iter().all(|ticket| outcome(ticket) == Ok(leaf)));
    assert_eq!(moves(&mesh), (2, 0));
}

#[test]
fn a_rejoined_leaf_has_recorded_its_jobs_with_its_new_root() {
    let mesh = shaped(7, 1, 3).work_stealing(false).start().unwrap();
    mesh.kill_many(&[NodeId(3), NodeId(4), NodeId(7)]).unwrap();
    assert_eq!(groups(&mesh), [(1, vec![2]), (5, vec![6])]);
    let gate = Gate::new();
    let (ticket, leaf) = gate.occupy(&mesh);
    mesh.kill(root_of(&mesh, leaf)).unwrap();
    root_of(&mesh, leaf);
    mesh.kill(leaf).unwrap();
    gate.open();
    assert_eq!((outcome(ticket), moves(&mesh)), (Ok(NodeId(8 - leaf.0)), (1, 0)));
}

#[test]
fn a_thief_records_the_job_in_its_own_roots_ledger() {
    let mesh = shaped(4, 2, 1).start().unwrap();
    let (stuck, gate) = (Gate::new(), Gate::new());
    let (_, victim) = stuck.occupy(&mesh);
    let (ticket, thief) = loop {
        let before = mesh.snapshot().counters.stolen;
        let (ticket, node) = gate.occupy(&mesh);
        if mesh.snapshot().counters.stolen > before {
            break (ticket, node);
        }
        gate.let_one_through();
    };
    assert_ne!(thief, victim);
    mesh.kill(thief).unwrap();
    drop((stuck, gate));
    assert_eq!((outcome(ticket), moves(&mesh)), (Ok(victim), (1, 0)));
}

#[test]
fn a_leaf_and_its_root_dying_at_one_instant_make_the_submitting_side_resend() {
    let mesh = shaped(6, 2, 2).resend_after(MOMENT).start().unwrap();
    let gate = Gate::new();
    let (ticket, leaf) = gate.occupy(&mesh);
    mesh.kill_many(&[leaf, root_of(&mesh, leaf)]).unwrap();
    let second = gate.arrival();
    gate.open();
    assert_eq!((outcome(ticket), mesh.snapshot().counters.resent), (Ok(second), 1));
    assert_ne!(second, leaf);
}

#[test]
fn a_job_much_longer_than_resend_after_runs_once() {
    let mesh = shaped(6, 2, 2).resend_after(Duration::from_micros(1)).start().unwrap();
    let (slow, lost) = (Gate::new(), Gate::new());
    let (ticket, home) = slow.occupy(&mesh);
    let (_, leaf) = lost.occupy(&mesh);
    mesh.kill_many(&[leaf, root_of(&mesh, leaf)]).unwrap();
    lost.arrival();
    slow.open();
    assert_eq!((outcome(ticket), mesh.snapshot().counters.resent), (Ok(home), 1));
}

#[test]
fn a_crashed_node_comes_back_under_its_id_and_pending_jobs_finish_with_no_further_submit() {
    let mesh = one_worker().resend_after(MOMENT).start().unwrap();
    for victims in [&[NodeId(1)][..], &[NodeId(2)], &[NodeId(1), NodeId(2)]] {
        let gate = Gate::new();
        let tickets = [gate.occupy(&mesh).0, gate.submit(&mesh), gate.submit(&mesh)];
        mesh.crash_many(victims).unwrap();
        gate.open();
        assert!(tickets.into_iter().all(|ticket| outcome(ticket).is_ok()));
        settled(&mesh);
    }
    let nodes: Vec<_> = settled(&mesh).nodes.iter().map(|node| (node.id.0, node.incarnation)).collect();
    assert_eq!(nodes, [(1, 2), (2, 2)]);
}

#[test]
fn a_manager_that_keeps_crashing_is_given_up_on_and_reported() {
    let mesh = shaped(3, 1, 2).max_restarts(2).restart_window(NEVER).start().unwrap();
    let mut events = mesh.events();
    (0..3).for_each(|_| mesh.crash(NodeId(3)).unwrap());
    assert!(events.any(|event| matches!(event, Event::Left { node: NodeId(3), why: Departure::GivenUp, .. })));
    assert_eq!(groups(&mesh), [(1, vec![2])]);
    assert_eq!((mesh.snapshot().counters.restarts, mesh.snapshot().counters.given_up), (2, 1));
}

#[test]
fn leave_hands_on_pending_jobs_and_waits_for_the_running_one() {
    let mesh = shaped(3, 1, 2).work_stealing(false).start().unwrap();
    let (gate, other) = (Gate::new(), Gate::new());
    let (running, leaver) = gate.occupy(&mesh);
    let (_, stayer) = other.occupy(&mesh);
    let pending: Vec<_> = (0..4).map(|_| other.submit(&mesh)).collect();
    let mut events = mesh.events();
    thread::scope(|scope| {
        let leaving = scope.spawn(|| mesh.leave(leaver));
        assert!(events.any(|event| matches!(event, Event::RoleChanged { role: Role::Leaving, .. })));
        other.open();
        assert!(pending.into_iter().all(|ticket| outcome(ticket) == Ok(stayer)));
        assert!(!leaving.is_finished());
        gate.open();
    });
    assert_eq!((outcome(running), moves(&mesh)), (Ok(leaver), (2, 0)));
    assert_eq!(groups(&mesh), [(1, vec![stayer.0])]);
}

#[test]
fn a_root_that_leaves_sends_its_leaves_to_rejoin() {
    let mesh = shaped(3, 1, 2).start().unwrap();
    mesh.leave(NodeId(1)).unwrap();
    assert_eq!((settled(&mesh).nodes.len(), mesh.snapshot().counters.rejoins), (2, 2));
}

#[test]
fn a_mesh_keeps_its_number_of_workers_as_it_loses_and_regains_nodes() {
    let mesh = rootmesh_core::Mesh::builder().workers(6).workers_per_node(2).start().unwrap();
    let all_six_work = || {
        let leaves = || settled(&mesh).nodes.into_iter().filter(|node| node.role == rootmesh_core::Role::Leaf);
        eventually("the leaves had six workers", || leaves().map(|leaf| leaf.workers).sum::<usize>() == 6);
        let gate = Gate::new();
        let tickets: Vec<_> = (0..6).map(|_| gate.occupy(&mesh).0).collect();
        gate.open();
        tickets.into_iter().for_each(|ticket| _ = outcome(ticket).unwrap());
    };
    for _ in 0..3 {
        mesh.kill(NodeId(groups(&mesh)[0].0)).unwrap();
        all_six_work();
    }
    for _ in 0..3 {
        mesh.add_node().unwrap();
        all_six_work();
    }
}
