use std::time::Instant;

use crossbeam_channel::unbounded;
use rootmesh_core::{Error, JobContext, JobError, Mesh, Progress, Schedule, Task, TaskError};
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Serialize, Deserialize)]
struct Order {
    lines: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    cents: u64,
}

const TOTAL: Task<Order, u64> = Task::new("total");
const TRY: Task<(), u32> = Task::new("try");

fn with_total() -> Mesh {
    one_worker().task(TOTAL.run(|order, _| Ok(order.lines.iter().map(|line| line.cents).sum()))).start().unwrap()
}

fn trying(function: impl Fn(&JobContext) -> Result<u32, TaskError> + Send + Sync + 'static) -> Mesh {
    one_worker().task(TRY.run(move |(), job| function(job))).start().unwrap()
}

#[test]
fn a_task_and_a_named_job_share_json() {
    let mesh = with_total();
    assert_eq!(output(mesh.job(TOTAL, &Order { lines: vec![Line { cents: 7 }] }).submit().unwrap()), Ok(7));
    let with_a_new_field = r#"{"lines": [{"cents": 1}, {"cents": 2}], "note": "new"}"#;
    assert_eq!(outcome(mesh.submit("total", with_a_new_field).unwrap()).unwrap(), b"3");
}

#[test]
fn an_input_that_cannot_be_decoded_fails_for_good_with_its_field_and_is_kept() {
    let (mesh, payload) = (with_total(), r#"{"lines": [{"cents": "many"}]}"#);
    let ticket = mesh.submit("total", payload).unwrap();
    let id = ticket.id();
    let error = outcome(ticket).unwrap_err().to_string();
    assert!(error.contains("lines[0].cents"), "{error}");
    let kept = mesh.find(id).unwrap();
    assert_eq!((kept.attempts, kept.payload.as_deref()), (1, Some(payload.as_bytes())));
}

#[test]
fn two_tasks_of_one_name_or_an_async_task_with_no_spawner_fail_the_start() {
    let twice = one_worker().task(TRY.run(|(), _| Ok(1))).task(TRY.run(|(), _| Ok(2)));
    assert!(twice.start().unwrap_err().to_string().contains("\"try\""));
    let grounded = one_worker().task(TRY.run_async(async |(), _| Ok(1))).start();
    assert!(grounded.unwrap_err().to_string().contains("call `spawner`"));
}

#[test]
fn the_error_decides_how_often_a_job_is_tried() {
    let attempts_after = |error: fn() -> TaskError| {
        let mesh = trying(move |_| Err(error()));
        let ticket = mesh.job(TRY, &()).attempts(4).submit().unwrap();
        let id = ticket.id();
        assert!(matches!(output(ticket), Err(JobError::Failed { .. })));
        mesh.find(id).unwrap().attempts
    };
    assert_eq!(attempts_after(|| TaskError::new("busy")), 4);
    assert_eq!(attempts_after(|| anyhow::anyhow!("busy").into()), 4);
    assert_eq!(attempts_after(|| TaskError::permanent("declined")), 1);
}

#[test]
fn retry_after_stands_in_for_the_back_off() {
    let mesh = trying(|job| match job.attempt() {
        1 => Err(TaskError::new("throttled").retry_after(MOMENT)),
        attempt => Ok(attempt),
    });
    let start = Instant::now();
    assert_eq!(output(mesh.job(TRY, &()).backoff(NEVER).submit().unwrap()), Ok(2));
    assert!(start.elapsed() >= MOMENT);
}

#[test]
fn a_snooze_spends_no_attempt() {
    let (tell, told) = unbounded();
    (0..5).for_each(|_| tell.send(()).unwrap());
    let mesh = trying(move |job| told.try_recv().map_or(Ok(job.attempt()), |()| Err(TaskError::snooze(MOMENT))));
    assert_eq!(output(mesh.job(TRY, &()).attempts(1).submit().unwrap()), Ok(1));
}

#[test]
fn a_context_has_its_jobs_key_and_the_nearer_of_its_time_limits() {
    let (tell, told) = unbounded();
    let mesh = trying(move |job| Ok(tell.send((job.key().map(str::to_owned), job.deadline())).map(|()| 0)?));
    mesh.job(TRY, &()).submit().unwrap();
    assert_eq!(next(&told), (None, None));
    for (key, deadline, timeout) in [("a", PATIENCE, NEVER), ("b", NEVER, PATIENCE)] {
        let earliest = Instant::now() + PATIENCE - MOMENT;
        mesh.job(TRY, &()).key(key).deadline(deadline).timeout(timeout).submit().unwrap();
        let (seen, limit) = next(&told);
        assert_eq!(seen.as_deref(), Some(key));
        assert!((earliest..Instant::now() + PATIENCE + MOMENT).contains(&limit.unwrap()));
    }
}

#[test]
fn progress_shows_while_the_job_runs_and_a_cancellation_wakes_it() {
    let (tell, told) = unbounded();
    let mesh = trying(move |job| {
        job.progress(2, 5);
        tell.send("began")?;
        block_on(job.cancelled());
        Ok(tell.send("woke").map(|()| 0)?)
    });
    let ticket = mesh.job(TRY, &()).submit().unwrap();
    assert_eq!(next(&told), "began");
    assert_eq!(ticket.progress(), Some(Progress { done: 2, total: 5 }));
    assert_eq!(mesh.find(ticket.id()).unwrap().progress, ticket.progress());
    ticket.cancel();
    assert_eq!(next(&told), "woke");
    assert_eq!(ticket.progress(), None);
}

#[test]
fn a_tests_context_is_what_it_is_told_to_be() {
    let job = JobContext::for_test().with_attempt(3).with_key("k").with_cancellation();
    assert_eq!((job.attempt(), job.key(), job.is_cancelled()), (3, Some("k"), true));
    block_on(job.cancelled());
    assert_eq!(outcome(job.mesh().submit_fn(|_| 1).unwrap()), Ok(1));
    let job = job.with_mesh(one_worker().handler("echo", echo).start().unwrap());
    assert_eq!(outcome(job.mesh().submit("echo", "own").unwrap()), Ok(b"own".to_vec()));
}

#[test]
fn a_test_can_tell_a_permanent_error_from_another() {
    assert_eq!(
        [TaskError::permanent("declined"), TaskError::new("busy")].map(|error| error.is_permanent()),
        [true, false]
    );
}

#[test]
fn a_schedule_gives_a_task_its_input() {
    let (tell, told) = unbounded();
    let task = TOTAL.run(move |order, job| Ok(tell.send((order.lines.len(), job.slot().is_some())).map(|()| 0)?));
    let schedule = Schedule::every(4 * MOMENT).unwrap().input(&Order { lines: vec![Line { cents: 1 }] }).unwrap();
    let _mesh = one_worker().task(task).schedule(TOTAL, schedule).start().unwrap();
    assert_eq!(next(&told), (1, true));
}

#[test]
fn a_closure_that_consumes_what_it_holds_does_not_run_again_when_its_node_dies() {
    let (mesh, gate) = (shaped(3, 1, 2).start().unwrap(), Gate::new());
    let name = String::from("mesh");
    assert_eq!(outcome(mesh.submit_fn_once(move |_| name.into_bytes()).unwrap()).unwrap(), b"mesh");
    let post = gate.post();
    let ticket = mesh.submit_fn_once(move |job| post.wait(job)).unwrap();
    mesh.kill(gate.arrival()).unwrap();
    assert!(matches!(outcome(ticket), Err(JobError::Crashed { .. })));
}

#[test]
fn a_job_that_waits_for_its_rate_holds_no_worker_and_can_be_cancelled() {
    let mesh = one_worker().task(TRY.run(|(), _| Ok(0)).rate(2, NEVER)).start().unwrap();
    let [first, second, third] = [(); 3].map(|()| mesh.job(TRY, &()).submit().unwrap());
    assert_eq!([output(first), output(second)], [Ok(0), Ok(0)]);
    outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
    assert!(third.cancel());
}

#[test]
fn no_period_holds_more_starts_than_the_rate() {
    let start = Instant::now();
    let mesh = one_worker().task(TRY.run(|(), _| Ok(0)).rate(3, 4 * MOMENT)).start().unwrap();
    let tickets: Vec<_> = (0..10).map(|_| mesh.job(TRY, &()).submit().unwrap()).collect();
    tickets.into_iter().for_each(|ticket| assert_eq!(output(ticket), Ok(0)));
    assert!(start.elapsed() >= 3 * 4 * MOMENT);
}

#[test]
fn a_job_is_collected_only_with_its_own_task() {
    for builder in [one_worker(), one_worker().store(rootmesh_core::store::Memory::default())] {
        let mesh = builder.task(TRY.run(|(), _| Ok(7))).start().unwrap();
        let id = mesh.job(TRY, &()).key("k").submit().unwrap().id();
        assert_eq!(output(mesh.collect_task(TRY, id).unwrap()), Ok(7));
        let refusal = Error::OtherTask { id, task: "total", other: "try".to_owned() };
        assert_eq!(mesh.collect_task(TOTAL, id).unwrap_err(), refusal);
    }
}
