use std::time::Duration;

use rootmesh_core::{Builder, Error, JobError, Mesh, Task, TaskError, TaskTicket};
use rootmesh_tests::procfs::thread_folders;

use crate::support::*;

const NEXT: Task<u64, u64> = Task::new("next");
const REFUSE: Task<u64, u64> = Task::new("refuse");
const LIST: Task<Vec<u64>, Vec<u64>> = Task::new("list");

fn start(builder: Builder) -> Mesh {
    let builder = builder.task(NEXT.run(|n, _| Ok(n + 1))).task(LIST.run(|all, _| Ok(all)));
    builder.task(REFUSE.run(|_, _| Err(TaskError::permanent("declined")))).start().unwrap()
}

fn chain(mesh: &Mesh, first: TaskTicket<u64>, steps: usize) -> TaskTicket<u64> {
    (0..steps).fold(first, |last, _| mesh.after(last, NEXT).submit().unwrap())
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn a_long_chain_adds_no_thread_whether_it_succeeds_or_fails() {
    alone(|| {
        let mesh = start(one_worker());
        for first in [NEXT, REFUSE] {
            let gate = Gate::new();
            gate.occupy(&mesh);
            let threads = thread_folders().count();
            let last = chain(&mesh, mesh.job(first, &0).submit().unwrap(), 30_000);
            gate.open();
            match output(last) {
                Ok(steps) => assert_eq!((first.name(), steps), ("next", 30_001)),
                Err(error) => assert_eq!((first.name(), error), ("refuse", JobError::failed("declined"))),
            }
            assert_eq!(thread_folders().count(), threads);
        }
        assert_eq!(mesh.snapshot().counters.succeeded, 30_001 + 2, "a step ran though its input had failed");
    });
}

#[test]
fn a_step_gets_its_inputs_in_their_order_however_they_end() {
    let mesh = start(one_worker());
    let done = mesh.job(NEXT, &30).submit().unwrap();
    assert!(done.done_within(PATIENCE));
    let inputs = [mesh.job(NEXT, &10).delay(MOMENT).submit().unwrap(), mesh.job(NEXT, &20).submit().unwrap(), done];
    assert_eq!(output(mesh.after_all(inputs, LIST).submit().unwrap()), Ok(vec![11, 21, 31]));
    assert_eq!(output(mesh.after_all([], LIST).submit().unwrap()), Ok(vec![]));
}

#[test]
fn one_failed_input_ends_a_step_at_once_and_its_callback_may_cancel_the_others() {
    let (mesh, (tell, told)) = (start(one_worker()), crossbeam_channel::unbounded());
    let [first, second] = [1, 2].map(|n| mesh.job(NEXT, &n).delay(NEVER).submit().unwrap());
    let cancellers = (first.canceller(), second.canceller());
    let step = mesh.after_all([first, second], LIST).submit().unwrap();
    step.on_done(move |outcome| tell.send((outcome, cancellers.1.cancel())).unwrap());
    cancellers.0.cancel();
    assert_eq!(next(&told), (Err(JobError::Cancelled), true));
}

#[test]
fn a_cancelled_step_leaves_its_input_running() {
    let mesh = start(one_worker());
    let input = mesh.job(NEXT, &0).delay(NEVER).submit().unwrap();
    let canceller = input.canceller();
    assert!(mesh.after(input, NEXT).submit().unwrap().cancel());
    assert!(canceller.cancel());
    assert_eq!(mesh.snapshot().unfinished, 0);
}

#[test]
fn a_step_that_runs_again_still_has_its_input() {
    const FLAKY: Task<u64, u64> = Task::new("flaky");
    let flaky = FLAKY.run(|n, job| if job.attempt() < 3 { Err("busy".into()) } else { Ok(n) });
    let mesh = start(one_worker().task(flaky));
    assert_eq!(output(mesh.after(mesh.job(NEXT, &6).submit().unwrap(), FLAKY).submit().unwrap()), Ok(7));
}

#[test]
fn a_key_gives_the_same_step() {
    let mesh = start(one_worker());
    let [first, second] =
        [1, 2].map(|n| mesh.after(mesh.job(NEXT, &n).submit().unwrap(), NEXT).key("k").submit().unwrap());
    assert_eq!([output(first), output(second)], [Ok(3), Ok(3)]);
}

#[test]
fn a_step_counts_towards_the_bounds() {
    let mesh = start(one_worker().max_jobs(1));
    let input = mesh.job(NEXT, &0).delay(NEVER).submit().unwrap();
    assert!(matches!(mesh.after(input, NEXT).try_submit(), Err(Error::Full { .. })));
}

#[test]
fn a_graceful_stop_runs_the_steps_of_accepted_jobs_and_waits_for_none_that_is_far_off() {
    let mesh = start(Mesh::builder().workers(1));
    let near = chain(&mesh, mesh.job(NEXT, &0).delay(Duration::from_millis(20)).submit().unwrap(), 500);
    let far = chain(&mesh, mesh.job(NEXT, &0).delay(NEVER).submit().unwrap(), 2);
    mesh.shutdown();
    assert_eq!([output(near), output(far)], [Ok(501), Err(JobError::ShutDown)]);
}

#[test]
fn a_job_may_wait_for_a_workflow_on_one_worker() {
    let mesh = start(one_worker().max_jobs(2));
    let parent = mesh.submit_fn(|_| {
        let mesh = Mesh::current().unwrap();
        chain(&mesh, mesh.job(NEXT, &0).submit().unwrap(), 20).wait()
    });
    assert_eq!(outcome(parent.unwrap()), Ok(Ok(21)));
}
