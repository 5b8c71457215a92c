use std::hint::black_box;
use std::time::{Duration, Instant};

use crossbeam_channel::unbounded;
use rootmesh_core::{Handler, Job, JobError, NodeId, Payload};

use crate::support::*;

fn until_cancelled(job: &Job<'_>) {
    eventually("the job was told", || job.is_cancelled());
}

#[test]
fn a_job_sees_its_id_attempt_and_node() {
    let mesh = one_worker().start().unwrap();
    let ticket = mesh.submit_fn(|job| (job.id(), job.attempt(), job.node(), job.is_cancelled())).unwrap();
    assert_eq!(Ok((ticket.id(), 1, NodeId(2), false)), outcome(ticket));
}

#[test]
fn a_handlers_error_is_final_unless_the_handler_or_the_job_asks_for_retries() {
    let flaky =
        |job: &Job<'_>| if job.attempt() < 3 { Err(format!("try {}", job.attempt()).into()) } else { Ok(vec![3]) };
    let patient = Handler::new(flaky).options(options().retry_on_error(true));
    let mesh = one_worker().handler("plain", flaky).add_handler("patient", patient).start().unwrap();
    assert_eq!(outcome(mesh.submit("plain", "").unwrap()), Err(JobError::failed("try 1")));
    assert_eq!(outcome(mesh.submit("patient", "").unwrap()), Ok(vec![3]));
    assert_eq!(
        outcome(mesh.with(options().attempts(2)).submit("patient", "").unwrap()),
        Err(JobError::failed("try 2"))
    );
    assert_eq!(mesh.snapshot().counters.worker_restarts, 0);
}

#[test]
fn a_job_in_back_off_or_delay_holds_no_worker_and_starts_no_sooner_than_it_should() {
    let mesh = one_worker().start().unwrap();
    let waiting = mesh.with(options().backoff(NEVER)).submit_fn(|job| job.crash("later")).unwrap();
    let delayed = mesh.with(options().delay(NEVER)).submit_fn(|_| ()).unwrap();
    let submitted = Instant::now();
    let ticket = mesh.with(options().delay(MOMENT).backoff(MOMENT)).submit_fn(|job| {
        if job.attempt() < 3 {
            job.crash("again");
        }
        Instant::now()
    });
    assert!(outcome(ticket.unwrap()).unwrap() >= submitted + 4 * MOMENT);
    assert!(waiting.cancel());
    assert!(delayed.cancel());
}

#[test]
fn a_job_can_give_up_its_worker_without_panicking() {
    let mesh = one_worker().start().unwrap();
    assert_eq!(outcome(mesh.submit_fn(|job| job.crash("corrupt")).unwrap()), Err(JobError::crashed(3, "corrupt")));
    assert_eq!(mesh.snapshot().counters.worker_restarts, 3);
}

#[test]
fn a_job_past_its_deadline_times_out_at_once_whether_it_waits_or_runs() {
    let mesh = one_worker().abandon_after(NEVER).start().unwrap();
    let (hasty, gate) = (mesh.with(options().deadline(MOMENT)), Gate::new());
    assert_eq!(outcome(gate.submit(&hasty)), Err(JobError::TimedOut));
    gate.submit(&mesh);
    gate.arrival();
    assert_eq!(outcome(hasty.submit_fn(|_| ()).unwrap()), Err(JobError::TimedOut));
    assert_eq!(mesh.snapshot().counters.timed_out, 2);
}

#[test]
fn a_job_whose_deadline_has_passed_never_starts() {
    let mesh = one_worker().start().unwrap().with(options().deadline(Duration::ZERO));
    let tickets = mesh.submit_fn_batch([|_: &Job<'_>| (); 1000]).unwrap();
    assert!(tickets.into_iter().all(|ticket| outcome(ticket) == Err(JobError::TimedOut)));
}

#[test]
fn an_attempt_past_its_timeout_is_followed_by_another_unless_that_is_turned_off() {
    let mesh = one_worker().start().unwrap().with(options().timeout(MOMENT));
    assert_eq!(outcome(mesh.submit_fn(until_cancelled).unwrap()), Err(JobError::TimedOut));
    assert_eq!(mesh.snapshot().counters.retried, 2);
    let once = mesh.with(options().retry_on_timeout(false));
    assert_eq!(outcome(once.submit_fn(until_cancelled).unwrap()), Err(JobError::TimedOut));
    assert_eq!(mesh.snapshot().counters.retried, 2);
}

#[test]
fn a_worker_that_ignores_cancellation_is_abandoned_and_replaced_up_to_the_limit() {
    let mesh = one_worker().abandon_after(MOMENT).max_abandoned(2).start().unwrap();
    let gate = Gate::new();
    for _ in 0..3 {
        assert!(gate.occupy(&mesh).0.cancel());
    }
    // The timer serves this deadline after it has looked at the third stuck worker.
    let behind = mesh.with(options().deadline(4 * MOMENT)).submit_fn(|_| ()).unwrap();
    assert_eq!((outcome(behind), mesh.snapshot().counters.abandoned), (Err(JobError::TimedOut), 2));
    assert_eq!(mesh.shutdown().abandoned, 3);
}

#[test]
fn a_payload_is_freed_at_completion_though_the_ticket_lives() {
    struct Buffer(#[expect(dead_code)] crossbeam_channel::Sender<()>);
    impl AsRef<[u8]> for Buffer {
        fn as_ref(&self) -> &[u8] {
            b"lent"
        }
    }
    let mesh = one_worker().handler("echo", echo).start().unwrap();
    let (alive, watch) = unbounded();
    let ticket = mesh.submit("echo", Payload::from_owner(Buffer(alive))).unwrap();
    assert!(ticket.done_within(PATIENCE));
    assert!(watch.recv_timeout(Duration::ZERO).unwrap_err().is_disconnected());
    assert_eq!(ticket.wait().unwrap(), b"lent");
}

#[test]
fn workers_have_names_and_large_stacks_whose_size_is_a_setting() {
    fn use_stack(mebibytes: usize) -> usize {
        let frame = [0u8; 1 << 20];
        let deeper = if mebibytes > 1 { use_stack(mebibytes - 1) } else { 0 };
        deeper + black_box(&frame).len()
    }
    for (builder, mebibytes) in [(one_worker(), 6), (one_worker().stack_size(32 << 20), 24)] {
        let mesh = builder.start().unwrap();
        let ticket = mesh.submit_fn(move |_| (use_stack(mebibytes), std::thread::current().name().map(String::from)));
        assert_eq!(outcome(ticket.unwrap()), Ok((mebibytes << 20, Some("rm-worker-2".into()))));
    }
}
