//! What a mesh without a store keeps of its jobs.

use std::time::Duration;

use rootmesh_core::{Error, Filter, JobError, JobId, JobState, Mesh};

use crate::support::*;

fn flaky() -> rootmesh_core::Builder {
    one_worker().handler("echo", echo).handler("mail", |job| match (job.id().0, job.attempt()) {
        (1, attempt) => Err(format!("down {attempt}").into()),
        _ => echo(job),
    })
}

fn ids(mesh: &Mesh, filter: Filter) -> Vec<u64> {
    mesh.jobs(&filter).unwrap().jobs.iter().map(|job| job.id.0).collect()
}

#[test]
fn a_failed_job_is_kept_whole_and_its_retry_is_a_new_job() {
    let (mesh, given) = (flaky().measure_latency(true).start().unwrap(), options().attempts(2).retry_on_error(true));
    assert_eq!(outcome(mesh.with(given.clone()).submit("mail", "letter").unwrap()), Err(JobError::failed("down 2")));
    let job = mesh.find(JobId(1)).unwrap();
    assert_eq!(
        (&*job.handler, job.payload.as_deref(), job.options, job.attempts),
        ("mail", Some(&b"letter"[..]), given, 2)
    );
    assert_eq!(Vec::from_iter(job.errors.iter().map(|attempt| attempt.error.to_string())), ["down 1", "down 2"]);
    assert!([job.accepted.unwrap() - MOMENT, job.errors[0].at, job.ended.unwrap()].is_sorted());

    let again = mesh.retry(job.id).unwrap();
    assert_eq!(outcome(mesh.collect(again).unwrap()).unwrap(), b"letter");
    assert_eq!(mesh.find(again).unwrap().retry_of, Some(job.id));
    assert_eq!(mesh.find(job.id).unwrap().error, Some(JobError::failed("down 2")));
}

#[test]
fn jobs_are_listed_by_state_and_handler_in_pages_and_cancelled_by_id() {
    let (mesh, gate) = (flaky().start().unwrap(), Gate::new());
    assert_eq!(outcome(mesh.submit("mail", "").unwrap()), Err(JobError::failed("down 1")));
    outcome(mesh.with(options().key("k")).submit("echo", "").unwrap()).unwrap();
    gate.occupy(&mesh);
    let waiting = mesh.submit("echo", "unfinished").unwrap();
    mesh.with(options().delay(NEVER)).submit("echo", "").unwrap();
    let states = [JobState::Failed, JobState::Succeeded, JobState::Running, JobState::Waiting, JobState::Scheduled];
    assert_eq!(states.map(|state| ids(&mesh, Filter::new().state(state))), [[1], [2], [3], [4], [5]]);
    assert_eq!(mesh.snapshot().backlog, [("echo".to_owned(), 2), ("mail".to_owned(), 0)].into());
    assert_eq!(mesh.find(JobId(4)).unwrap().payload.unwrap(), b"unfinished");

    let echoes = Filter::new().handler("echo").limit(2);
    let last = echoes.clone().after(mesh.jobs(&echoes).unwrap().next.unwrap());
    assert_eq!(
        (ids(&mesh, echoes), ids(&mesh, last.clone()), mesh.jobs(&last).unwrap().next),
        (vec![5, 4], vec![2], None)
    );
    assert_eq!(
        (mesh.cancel(JobId(4)), outcome(waiting), mesh.cancel(JobId(4))),
        (Ok(true), Err(JobError::Cancelled), Ok(false))
    );
}

#[test]
fn a_call_on_a_job_that_cannot_serve_it_says_why() {
    let mesh = flaky().max_failed_bytes(10_000).start().unwrap();
    assert_eq!(outcome(mesh.submit("mail", vec![0; 20_000]).unwrap()), Err(JobError::failed("down 1")));
    assert_eq!(
        outcome(mesh.submit_fn(|_| blow_up::<()>("closure")).unwrap()),
        Err(JobError::crashed(3, "panicked: closure"))
    );
    mesh.with(options().delay(NEVER)).submit("echo", "").unwrap();
    for (id, why) in [(1, "payload is gone"), (2, "closure"), (3, "unfinished"), (4, "there is no job 4")] {
        let refusal = mesh.retry(JobId(id)).unwrap_err().to_string();
        assert!(refusal.contains(why), "{refusal}");
    }
    assert_eq!(mesh.collect(JobId(3)).unwrap_err(), Error::OutcomeNotKept { id: JobId(3) });
}

#[test]
fn failed_jobs_go_when_their_time_is_up() {
    let mesh = flaky().keep_failed(Duration::ZERO).start().unwrap();
    assert_eq!(outcome(mesh.submit("mail", "").unwrap()), Err(JobError::failed("down 1")));
    assert_eq!(mesh.find(JobId(1)), Err(Error::UnknownJob { id: JobId(1) }));
}

#[test]
fn large_results_push_out_no_key_and_whoever_asks_for_a_dropped_one_is_told() {
    let mesh = flaky().max_key_bytes(100_000).start().unwrap();
    let submit = |key: u32| outcome(mesh.with(options().key(key.to_string())).submit("echo", vec![0; 30_000]).unwrap());
    (0..10).for_each(|key| assert!(submit(key).is_ok()));
    assert_eq!((submit(0), mesh.snapshot().counters.submitted), (Err(JobError::ResultGone), 10));
}

#[test]
fn a_mesh_that_is_full_of_keys_refuses_another_at_once() {
    let mesh = flaky().max_key_bytes(600).start().unwrap();
    let submit = |key| mesh.with(options().key(key)).submit("echo", "").map(outcome);
    assert_eq!([submit("a"), submit("b")], [Ok(Ok(vec![])), Err(Error::Full { limit: "max_key_bytes", value: 600 })]);
}

#[test]
fn a_lone_mesh_runs_its_schedules_with_no_election() {
    let (tell, told) = crossbeam_channel::unbounded();
    let builder = one_worker().handler("tick", move |job| Ok(tell.send(job.slot()).map(|()| vec![])?));
    let _mesh = builder.schedule("tick", rootmesh_core::Schedule::every(MOMENT).unwrap()).start().unwrap();
    assert!(next(&told) < next(&told));
}
