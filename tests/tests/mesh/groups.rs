use crossbeam_channel::unbounded;
use rootmesh_core::{Job, JobError, Mesh};

use crate::support::*;

#[test]
fn a_group_counts_its_jobs_and_their_descendants_by_outcome() {
    let mesh = one_worker().on_failure(|_, _, _| ()).start().unwrap();
    let group = mesh.group();
    let member = mesh.with(options().group(&group).attempts(1));
    member.submit_fn(|_| drop(Mesh::current().unwrap().submit_fn_batch([|_: &Job<'_>| (); 3]))).unwrap();
    member.submit_fn(|_| blow_up::<()>("poison")).unwrap();
    member.with(options().delay(NEVER)).submit_fn(|_| ()).unwrap().cancel();
    mesh.with(options().delay(NEVER)).submit_fn(|_| ()).unwrap();
    assert!(group.done_within(PATIENCE));
    let counts = block_on(group.wait_async());
    assert_eq!((counts.unfinished, counts.succeeded, counts.failed, counts.cancelled), (0, 4, 1, 1));
}

#[test]
fn a_cancelled_group_ends_its_running_waiting_and_later_jobs_and_no_other() {
    let (mesh, gate) = (one_worker().start().unwrap(), Gate::new());
    let group = mesh.group();
    let member = mesh.with(options().group(&group));
    let (running, waiting, outsider) = (gate.occupy(&member).0, gate.submit(&member), gate.submit(&mesh));
    group.cancel();
    let later = gate.submit(&member);
    gate.open();
    [running, waiting, later].into_iter().for_each(|ticket| assert_eq!(outcome(ticket), Err(JobError::Cancelled)));
    assert!(outcome(outsider).is_ok());
    assert_eq!(group.wait().cancelled, 3);
}

#[test]
fn a_job_may_wait_for_a_group_on_one_worker() {
    let mesh = one_worker().start().unwrap();
    let parent = mesh.submit_fn(|_| {
        let mesh = Mesh::current().unwrap();
        let group = mesh.group();
        (0..10).for_each(|_| drop(mesh.with(options().group(&group)).submit_fn(|_| ())));
        group.wait().succeeded
    });
    assert_eq!(outcome(parent.unwrap()), Ok(10));
}

#[test]
fn the_failure_hook_hears_of_a_member_whose_ticket_was_dropped() {
    let (tell, told) = unbounded();
    let builder = one_worker().on_failure(move |_, handler, _| tell.send(handler.to_owned()).unwrap());
    let mesh = builder.handler("refuse", |_| Err("no".into())).start().unwrap();
    mesh.with(options().group(&mesh.group())).submit("refuse", "").unwrap();
    assert_eq!(next(&told), "refuse");
}
