use std::pin::pin;
use std::task::{Context, Waker};

use crossbeam_channel::{RecvError, unbounded};
use rootmesh_core::{Job, JobError, JobId, NodeId, Promise};

use crate::support::*;

#[test]
fn a_ticket_can_be_polled_waited_on_with_a_timeout_and_awaited() {
    let mesh = one_worker().start().unwrap();
    let gate = Gate::new();
    let (mut ticket, _) = gate.occupy(&mesh);
    assert!(!ticket.is_done());
    assert!(!ticket.done_within(MOMENT));
    assert!(pin!(&mut ticket).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    std::thread::spawn(|| gate.open());
    assert_eq!(block_on(ticket), Ok(NodeId(2)));
}

#[test]
fn a_ticket_that_was_awaited_by_reference_can_still_be_asked_and_cancelled() {
    let mesh = one_worker().start().unwrap();
    let mut ticket = mesh.submit_fn(|job| job.id()).unwrap();
    assert_eq!(block_on(&mut ticket), Ok(ticket.id()));
    assert!(ticket.is_done());
    assert!(ticket.done_within(PATIENCE));
    assert!(!ticket.cancel());
    let (tell, told) = unbounded();
    ticket.on_done(move |outcome| tell.send(outcome).unwrap());
    assert_eq!(told.try_recv(), Ok(Err(JobError::Taken)));
}

#[test]
fn a_second_poll_or_wait_says_that_the_outcome_was_taken() {
    let mut ticket = one_worker().start().unwrap().submit_fn(|_| ()).unwrap();
    let _ = block_on(&mut ticket);
    assert_eq!(block_on(&mut ticket), Err(JobError::Taken));
    assert_eq!(ticket.wait(), Err(JobError::Taken));
}

#[test]
fn a_callback_gets_the_outcome_whether_it_is_given_before_or_after() {
    let mesh = one_worker().start().unwrap();
    let (gate, (tell, told)) = (Gate::new(), unbounded());
    let (early, late, tell_too) = (gate.submit(&mesh), gate.submit(&mesh), tell.clone());
    early.on_done(move |outcome| tell.send(outcome).unwrap());
    gate.open();
    assert!(late.done_within(PATIENCE));
    late.on_done(move |outcome| tell_too.send(outcome).unwrap());
    assert_eq!([next(&told), next(&told)], [Ok(NodeId(2)), Ok(NodeId(2))]);
}

#[test]
fn a_cancelled_job_never_starts_and_a_finished_one_cannot_be_cancelled() {
    let mesh = one_worker().start().unwrap();
    let (gate, (tell, told)) = (Gate::new(), unbounded());
    gate.occupy(&mesh);
    let (cancelled, after) = (mesh.submit_fn(move |_| tell.send(())).unwrap(), gate.submit(&mesh));
    assert!(cancelled.cancel());
    assert!(!cancelled.cancel());
    gate.open();
    assert!(after.done_within(PATIENCE));
    assert!(!after.cancel());
    assert_eq!(outcome(cancelled), Err(JobError::Cancelled));
    assert_eq!(told.recv(), Err(RecvError));
}

#[test]
fn dropping_a_ticket_lets_the_job_run_and_the_hook_hears_only_of_failures_that_nobody_saw() {
    let (tell, told) = unbounded();
    let builder =
        one_worker().on_failure(move |job, handler, error| tell.send(format!("{job} {handler} {error}")).unwrap());
    let mesh = builder.handler("fail", |_| Err("no".into())).start().unwrap();
    let gate = Gate::new();
    drop(gate.occupy(&mesh));
    drop(mesh.submit("fail", "dropped before it fails"));
    let (late, seen) = (mesh.submit("fail", "dropped after").unwrap(), mesh.submit("fail", "seen").unwrap());
    gate.open();
    assert_eq!(outcome(seen), Err(JobError::failed("no")));
    drop((late, mesh));
    assert_eq!(told.try_iter().collect::<Vec<_>>(), ["2 fail no", "3 fail no"]);
}

#[test]
fn a_panic_in_a_callback_a_hook_or_a_destructor_harms_nothing() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            blow_up("destructor")
        }
    }
    let mesh =
        one_worker().on_failure(|_, _, _| blow_up("hook")).handler("fail", |_| Err("no".into())).start().unwrap();
    let (gate, bomb) = (Gate::new(), Bomb);
    gate.occupy(&mesh).0.on_done(|_| blow_up("callback"));
    drop((mesh.submit("fail", ""), mesh.submit_fn(|_| Bomb)));
    let (tell, told) = unbounded::<()>();
    let timed_out = mesh.with(options().deadline(MOMENT)).submit_fn(|_| ()).unwrap();
    timed_out.on_done(move |_| (drop(tell), blow_up("callback on the timer's thread")).1);
    assert_eq!(told.recv(), Err(RecvError));
    let captures_a_bomb = mesh.submit_fn(move |_| size_of_val(&bomb)).unwrap();
    gate.open();
    assert_eq!(outcome(captures_a_bomb), Ok(0));
    assert_eq!(outcome(mesh.with(options().delay(MOMENT)).submit_fn(|_| "fine").unwrap()), Ok("fine"));
    assert_eq!(mesh.snapshot().counters.worker_restarts, 0);
}

#[test]
fn a_batch_larger_than_the_mesh_gives_its_tickets_in_order() {
    let mesh = shaped(4, 2, 1).max_jobs(100).handler("echo", echo).start().unwrap();
    let payloads: Vec<Vec<u8>> = (0..1000).map(|n| format!("{n}").into_bytes()).collect();
    let tickets = mesh.submit_batch("echo", payloads.clone()).unwrap();
    assert_eq!(tickets.into_iter().map(outcome).collect::<Result<Vec<_>, _>>(), Ok(payloads));
    assert!(mesh.submit_fn_batch(None::<fn(&Job<'_>)>).unwrap().is_empty());
}

#[test]
fn a_promise_gives_its_ticket_one_outcome() {
    let (tell, told) = unbounded();
    let (promise, ticket) = Promise::new(JobId(9), move || tell.send(()).unwrap());
    assert!(ticket.cancel());
    assert!(told.try_recv().is_ok());
    promise.fulfil(Ok(1));
    assert_eq!((ticket.id(), outcome(ticket)), (JobId(9), Err(JobError::Cancelled)));
    let (broken, ticket) = Promise::<u8>::new(JobId(1), || ());
    drop(broken);
    assert_eq!(outcome(ticket), Err(JobError::ShutDown));
}
