use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, unbounded};
use rootmesh_algorithms::{Catalogue, ChangRoberts};
use rootmesh_core::election::{Context, Needs, Port, Processor, Profile, Protocol, Site};
use rootmesh_core::{Builder, Error, Event, JobError, Mesh, NodeId, Schedule, Task};

use crate::support::*;

fn three_roots() -> Builder {
    shaped(7, 3, 8).elect_with(ChangRoberts)
}

#[test]
fn every_algorithm_elects_the_next_leader_by_messages_between_roots() {
    for algorithm in Catalogue::built_in().iter().filter(|algorithm| !algorithm.declaration().timers) {
        let mesh = shaped(10, 5, 8).elect_with(Arc::clone(algorithm)).start().unwrap();
        let first = mesh.wait_for_leader(PATIENCE).unwrap();
        let before = mesh.snapshot().counters;
        mesh.kill(first.node).unwrap();
        assert_ne!(mesh.snapshot().leader, Some(first.node));
        let second = mesh.wait_for_leader(PATIENCE).unwrap();
        assert!(second.epoch > first.epoch, "{algorithm:?}");
        assert_ne!(second.node, first.node, "{algorithm:?}");
        assert!(mesh.snapshot().counters.election_messages >= before.election_messages + 4, "{algorithm:?}");
    }
}

#[test]
fn an_algorithm_with_timers_is_refused_by_name() {
    for name in ["bully", "raft"] {
        let error = one_worker().elect_with(Catalogue::built_in().get(name).unwrap()).start().unwrap_err();
        assert!(error.to_string().contains(&format!("{name} has timers or elects again by itself")), "{error}");
    }
}

#[test]
fn the_first_election_is_among_all_the_first_roots() {
    let counters = settled(&three_roots().start().unwrap()).counters;
    assert_eq!((counters.elections, counters.election_messages), (1, 6 + 3));
}

#[test]
fn neither_a_joining_root_nor_the_death_of_another_unseats_the_leader() {
    let mesh = shaped(4, 2, 1).elect_with(ChangRoberts).start().unwrap();
    let leader = mesh.wait_for_leader(PATIENCE).unwrap();
    let root = mesh.add_node().unwrap();
    mesh.kill(root).unwrap();
    assert_eq!((settled(&mesh).leader, mesh.snapshot().epoch), (Some(leader.node), leader.epoch));
}

#[test]
fn without_an_algorithm_waiting_for_a_leader_says_so() {
    assert_eq!(one_worker().start().unwrap().wait_for_leader(NEVER), Err(Error::NoAlgorithm));
}

#[test]
fn gained_and_lost_alternate_and_epochs_only_rise() {
    let mesh = three_roots().max_restarts(usize::MAX).start().unwrap();
    let events = mesh.events();
    (0..30).for_each(|_| mesh.crash(mesh.wait_for_leader(PATIENCE).unwrap().node).unwrap());
    mesh.shutdown();
    let changes = events.filter_map(|event| match event {
        Event::LeadershipGained { node, epoch, .. } => Some((true, node, epoch)),
        Event::LeadershipLost { node, epoch, .. } => Some((false, node, epoch)),
        _ => None,
    });
    let changes: Vec<_> = changes.collect();
    assert!(changes.len() >= 60);
    for term in changes.chunks(2) {
        let (_, node, epoch) = term[0];
        assert_eq!(term, [(true, node, epoch), (false, node, epoch)]);
    }
    assert!(changes.iter().step_by(2).is_sorted_by(|earlier, later| earlier.2 < later.2));
}

#[test]
fn a_slow_listener_blocks_nothing_and_is_told_what_it_missed() {
    let mesh = one_worker().start().unwrap();
    let (events, gate) = (mesh.events(), Gate::new());
    let (_, leaf) = gate.occupy(&mesh);
    let tickets = mesh.submit_fn_batch((0..5000).map(|_| |_: &rootmesh_core::Job<'_>| ())).unwrap();
    mesh.crash(leaf).unwrap();
    gate.open();
    tickets.into_iter().for_each(|ticket| outcome(ticket).unwrap());
    assert!(matches!(events.next_within(PATIENCE), Some(Event::Missed { events: 900.., .. })));
}

#[test]
fn resign_hands_over_to_another_root_and_a_sole_root_begins_a_new_term() {
    for (roots, same_node) in [(3, false), (1, true)] {
        let mesh = shaped(5, roots, 8).elect_with(ChangRoberts).start().unwrap();
        let first = mesh.wait_for_leader(PATIENCE).unwrap();
        assert_eq!(mesh.resign(NodeId(5)), Err(Error::NotLeader { id: NodeId(5) }));
        mesh.resign(first.node).unwrap();
        let second = mesh.wait_for_leader(PATIENCE).unwrap();
        assert_eq!((second.node == first.node, second.epoch > first.epoch), (same_node, true));
    }
}

#[test]
fn a_leader_task_starts_for_each_term_and_hears_of_its_end() {
    let (tell, told) = unbounded();
    let builder = three_roots().leader_task(move |term| {
        tell.send(("began", term.epoch())).unwrap();
        block_on(term.ended());
        tell.send(("ended", term.epoch())).unwrap();
    });
    let mesh = builder.start().unwrap();
    let first = mesh.wait_for_leader(PATIENCE).unwrap();
    assert_eq!(next(&told), ("began", first.epoch));
    mesh.kill(first.node).unwrap();
    let second = mesh.wait_for_leader(PATIENCE).unwrap();
    let mut heard = [next(&told), next(&told)];
    heard.sort();
    assert_eq!(heard, [("began", second.epoch), ("ended", first.epoch)]);
}

#[test]
fn a_fenced_job_is_neither_accepted_nor_started_once_a_later_term_exists() {
    let mesh = one_worker().elect_with(ChangRoberts).start().unwrap();
    let first = mesh.wait_for_leader(PATIENCE).unwrap();
    let (fenced, gate) = (mesh.with(options().fence(first.epoch)), Gate::new());
    let (running, _) = gate.occupy(&fenced);
    let pending = gate.submit(&fenced);
    mesh.resign(first.node).unwrap();
    assert!(matches!(fenced.submit_fn(|_| ()), Err(Error::Fenced { epoch, .. }) if epoch == first.epoch));
    gate.open();
    assert_eq!((outcome(running), outcome(pending)), (Ok(NodeId(2)), Err(JobError::Fenced)));
}

#[test]
fn a_task_reads_the_epoch_that_its_job_is_fenced_with() {
    const FENCE: Task<(), Option<u64>> = Task::new("fence");
    let builder = one_worker().task(FENCE.run(|(), job| Ok(job.fence().map(|epoch| epoch.0))));
    let mesh = builder.elect_with(ChangRoberts).start().unwrap();
    let epoch = mesh.wait_for_leader(PATIENCE).unwrap().epoch;
    assert_eq!(mesh.job(FENCE, &()).fence(epoch).submit().unwrap().wait(), Ok(Some(epoch.0)));
    assert_eq!(mesh.job(FENCE, &()).submit().unwrap().wait(), Ok(None));
}

#[test]
fn each_slot_of_a_schedule_is_submitted_once_across_changes_of_leader() {
    const INTERVAL: Duration = Duration::from_millis(2);
    let (tell, told) = unbounded();
    let builder =
        three_roots().handler("tick", move |job| Ok(tell.send((job.slot(), job.fence())).map(|()| vec![])?));
    let mesh = builder.schedule("tick", Schedule::every(INTERVAL).unwrap().catch_up(true)).start().unwrap();
    let mut slots = Vec::new();
    for _ in 0..5 {
        let leader = mesh.wait_for_leader(PATIENCE).unwrap();
        let runs = std::iter::repeat_with(|| next(&told)).inspect(|(slot, _)| slots.push(slot.unwrap()));
        assert_eq!(runs.filter(|(_, epoch)| *epoch == Some(leader.epoch)).take(3).count(), 3);
        mesh.resign(leader.node).unwrap();
    }
    assert!(slots.windows(2).all(|pair| pair[0] + INTERVAL == pair[1]), "{slots:?}");
}

/// Does the same wrong thing at its start and on each message.
#[derive(Clone)]
struct Wrong(Arc<Step>);

type Step = dyn Fn(&mut Context<()>) + Send + Sync;

impl serde::Serialize for Wrong {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl Protocol for Wrong {
    type Processor = Wrong;
    fn profile(&self) -> Profile {
        Profile::new("wrong", Needs::Ring)
    }
    fn processor(&self, _: &Site) -> Wrong {
        self.clone()
    }
}

impl Processor for Wrong {
    type Message = ();
    fn start(&mut self, node: &mut Context<()>) {
        self.0(node);
    }
    fn receive(&mut self, _: Port, (): (), node: &mut Context<()>) {
        self.0(node);
    }
}

fn failure_of(builder: Builder, step: impl Fn(&mut Context<()>) + Send + Sync + 'static) -> (String, Mesh) {
    let mesh = builder.elect_with(Wrong(Arc::new(step))).start().unwrap();
    let failure = mesh.wait_for_leader(PATIENCE).unwrap_err().to_string();
    assert_eq!(outcome(mesh.submit_fn(|_| "jobs go on").unwrap()), Ok("jobs go on"));
    (failure, mesh)
}

#[test]
fn a_wrong_algorithm_is_reported_and_jobs_go_on() {
    let cases: [(&Step, &str); 4] = [
        (&|_| (), "no leader"),
        (&|node| _ = (node.decide(1), node.decide(2)), "decided twice"),
        (&|_| blow_up("lost count"), "panicked: lost count"),
        (&|node| node.send(Port::NEXT, ()), "still talking"),
    ];
    for (step, cause) in cases {
        let (failure, _) = failure_of(one_worker(), step);
        assert!(failure.contains(cause), "{failure}");
    }
}

#[test]
fn a_failed_election_is_tried_again_though_the_roots_stay_the_same() {
    let has_failed = std::sync::atomic::AtomicBool::new(false);
    let step = move |node: &mut Context<()>| {
        if has_failed.swap(true, std::sync::atomic::Ordering::SeqCst) {
            node.decide(node.id());
        }
    };
    let mesh = one_worker().elect_with(Wrong(Arc::new(step))).start().unwrap();
    let events = mesh.events();
    while !matches!(events.next_within(PATIENCE).unwrap(), Event::LeadershipGained { .. }) {}
    assert_eq!(mesh.leader().unwrap().epoch.0, 2);
}

#[test]
fn two_leaders_in_one_election_are_reported_and_neither_leads() {
    let mesh = three_roots().elect_with(Wrong(Arc::new(|node| _ = node.decide(node.id())))).start().unwrap();
    assert!(mesh.wait_for_leader(PATIENCE).unwrap_err().to_string().contains("two leaders"));
    assert_eq!(mesh.leader(), None);
}

#[test]
fn an_algorithm_that_hangs_is_reported_at_the_time_limit() {
    let (_key, lock): (_, Receiver<()>) = unbounded();
    let (failure, mesh) = failure_of(shaped(3, 1, 8).election_timeout(MOMENT), move |_| _ = lock.recv());
    assert!(failure.contains("had not ended after 5ms"), "{failure}");
    assert_eq!(mesh.shutdown().abandoned, 1);
}
