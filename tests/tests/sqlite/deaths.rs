//! What follows the death of one process.

use rootmesh_core::{JobError, JobId, JobState};
use rootmesh_tests::member::Member;

use crate::support::{File, builder, collect, eventually, id_and_rest, run};

/// It has returned once the member runs the job.
fn hang(member: &mut Member) -> JobId {
    id_and_rest(&member.tell("submit hang x").next("ran").unwrap()).0
}

#[test]
fn a_survivor_takes_the_job_and_the_lead_of_a_dead_member_and_not_of_a_live_one() {
    let file = File::new();
    let mut first = file.member(&["hang", "tick"]);
    let epoch: u64 = first.next("leads").unwrap().parse().unwrap();
    let id = hang(&mut first);
    let (tell, told) = std::sync::mpsc::channel();
    let survivor = builder().handler("hang", |job| Ok(vec![job.attempt() as u8]));
    let survivor = file.start(survivor.leader_task(move |term| _ = tell.send(term.epoch())));
    run(&survivor, "echo", "");
    assert_eq!((survivor.find(id).unwrap().state, told.try_recv().ok()), (JobState::Running, None));
    first.kill();
    assert_eq!(collect(&survivor, id), Ok(vec![1]));
    // Half the lease, so that waiting it out would fail.
    assert!(told.recv_timeout(std::time::Duration::from_secs(15)).unwrap().0 > epoch);
    drop(survivor);
    assert_eq!(file.names(), ["jobs.db", "jobs.db.leaders"]);
}

#[test]
fn a_job_that_keeps_killing_its_process_crashes_and_takes_no_other_with_it() {
    let file = File::new();
    let front = file.start(builder());
    let [before, poison, after] =
        ["slow", "poison", "slow"].map(|handler| front.submit(handler, "spared").unwrap().id());
    let lives = std::iter::repeat_with(|| file.member(&["slow", "poison"])).take(10);
    let mut lives = lives.enumerate().filter_map(|(deaths, mut member)| {
        member.tell(&format!("collect {poison}")).next("error").map(|_| (deaths, member))
    });
    let (deaths, _survivor) = lives.next().unwrap();
    assert_eq!(deaths, 5);
    assert!(matches!(collect(&front, poison), Err(JobError::Crashed { attempts: 5, .. })));
    assert_eq!([before, after].map(|id| collect(&front, id).unwrap()), [b"spared"; 2]);
}

#[test]
#[cfg_attr(windows, ignore = "forks")]
fn a_forked_child_neither_uses_the_file_nor_hides_its_parents_death() {
    let file = File::new();
    let mut parent = file.member(&["hang", "echo"]);
    let id = hang(&mut parent);
    let refusals = parent.tell("fork").next("child").unwrap();
    assert_eq!(refusals, format!("Some(Forked) Some(Forked {{ path: {:?} }})", file.path));
    assert!(parent.tell("run echo after").next("result").unwrap().ends_with("after"));
    parent.kill();
    assert_eq!(collect(&file.start(builder().handler("hang", |_| Ok(vec![]))), id), Ok(vec![]));
    file.assert_sound();
}

#[test]
fn a_second_mesh_in_a_process_does_not_drop_the_lock_of_the_first() {
    let file = File::new();
    let first = file.start(builder());
    drop(file.start(builder()));
    file.member(&[]).tell("stop").tell("problem").next("problem").unwrap();
    assert_eq!(file.count("rootmesh_members"), 1);
    drop(first);
}

#[test]
#[cfg_attr(windows, ignore = "an open file cannot be deleted")]
fn a_member_whose_lock_file_is_deleted_makes_another() {
    let file = File::new();
    let mesh = file.start(builder());
    let lock = file.folder.path().join(file.names().into_iter().find(|name| name.contains("member")).unwrap());
    std::fs::remove_file(&lock).unwrap();
    file.connect().execute("DELETE FROM rootmesh_members", []).unwrap();
    eventually("it was back", || lock.exists() && file.count("rootmesh_members") == 1);
    drop(mesh);
}
