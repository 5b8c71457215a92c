//! What every store must do. A store's tests include this file, and call `tests!` with an expression that makes a `Rig`.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use rootmesh_core::store::{Answer, Register, ScheduleName};
use rootmesh_core::{
    Builder, Epoch, Error, Filter, Handler, HandlerError, Job, JobError, JobId, JobOptions, JobState, Mesh, Priority,
    Program, Schedule, Store, StoredJob, Task, TaskError, TaskTicket, Ticket,
};
use serde_json::json;

const PATIENCE: Duration = Duration::from_secs(60);
const MOMENT: Duration = Duration::from_millis(50);
const HOUR: Duration = Duration::from_secs(3600);

/// An empty store.
pub trait Rig {
    type Store: Store;
    const HAS_PRIORITIES: bool;
    const HAS_STEPS: bool = false;

    /// A way to it for one more mesh.
    fn store(&self) -> Self::Store;
}

macro_rules! tests {
    ($rig:expr $(, #[$attribute:meta])?) => {
        suite::tests! { @each [$(#[$attribute])?] $rig;
            every_job_gets_its_own_result_and_an_id_that_no_other_has
            a_job_outlives_the_mesh_that_submitted_it
            a_key_gives_one_job_in_every_mesh_and_refuses_another_payload
            a_job_keeps_its_identity_from_one_attempt_to_the_next
            a_failed_job_is_kept_whole_and_can_be_retried
            a_call_on_a_job_that_cannot_serve_it_says_why
            a_pause_from_another_mesh_holds_back_one_handler_and_costs_no_attempt
            jobs_are_listed_by_state_and_handler_in_pages
            a_job_in_back_off_holds_no_place_and_keeps_its_attempts_through_a_restart
            a_delayed_job_starts_no_sooner
            a_cancellation_from_another_mesh_ends_a_job_that_waits_or_runs
            a_deadline_ends_a_job_that_nobody_runs
            a_shutdown_hands_a_running_job_back_at_no_cost
            a_job_that_a_stop_signal_ends_is_handed_back_only_if_its_host_stops
            a_job_may_wait_for_a_child_in_the_store_on_one_worker_and_under_a_cap
            many_jobs_that_wait_for_the_store_share_a_bounded_number_of_threads
            a_receipt_answers_in_every_mesh_and_a_wrong_one_in_none
            the_backlog_of_each_handler_shows
            the_most_urgent_job_goes_first_or_priorities_are_refused
            the_failure_hook_hears_of_a_dropped_ticket
            a_workflow_outlives_its_mesh_or_is_refused_by_name
            a_step_whose_input_has_failed_fails_with_it
            a_job_may_wait_for_a_workflow_during_a_stop
            async_jobs_outnumber_the_workers_and_finish_their_children_during_a_stop
            a_snoozed_job_spends_no_attempt
            a_group_covers_the_children_of_its_jobs
            the_meshes_share_a_handlers_cap_and_its_waiting_jobs_hold_up_no_other
            the_meshes_share_a_handlers_rate
            a_register_is_written_only_after_its_latest_revision
            one_mesh_leads_at_a_time_and_fences_off_the_last
            each_slot_runs_once_across_a_change_of_leader
        }
    };
    (@each $attributes:tt $rig:expr; $($name:ident)*) => { $(suite::tests! { @one $attributes $rig; $name })* };
    (@one [$($attribute:tt)*] $rig:expr; $name:ident) => {
        #[test]
        $($attribute)*
        fn $name() {
            suite::$name(&$rig);
        }
    };
}
pub(crate) use tests;

fn echo(job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    Ok(job.payload().to_vec())
}

fn builder() -> Builder {
    Mesh::builder().workers(1).shutdown_timeout(Duration::ZERO).handler("echo", echo)
}

fn start(rig: &impl Rig, builder: Builder) -> Mesh {
    builder.store(rig.store()).start().unwrap()
}

fn outcome(ticket: Ticket) -> Result<Vec<u8>, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

fn next<T>(receiver: &Receiver<T>) -> T {
    receiver.recv_timeout(PATIENCE).expect("it never came")
}

/// For a state of the store that no event announces.
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn options() -> JobOptions {
    JobOptions::new()
}

/// A handler that tells its attempt, runs until it is cancelled, and then tells 0.
fn stubborn(tell: Sender<u32>) -> Handler {
    Handler::new(move |job| {
        tell.send(job.attempt())?;
        eventually("the job was cancelled", || job.is_cancelled());
        Ok(tell.send(0).map(|()| vec![])?)
    })
}

fn failing(job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    Err(format!("down on attempt {}", job.attempt()).into())
}

fn find_when(mesh: &Mesh, id: JobId, state: JobState) -> StoredJob {
    eventually(&format!("job {id} was {state:?}"), || mesh.find(id).unwrap().state == state);
    mesh.find(id).unwrap()
}

pub fn every_job_gets_its_own_result_and_an_id_that_no_other_has(rig: &impl Rig) {
    let mut ids = BTreeSet::new();
    for _ in 0..2 {
        let meshes = [(); 2].map(|()| start(rig, builder()));
        let batches = meshes.each_ref().map(|mesh| mesh.submit_batch("echo", (0..100).map(|n| vec![n])).unwrap());
        for (n, ticket) in batches.into_iter().flat_map(|tickets| (0..).zip(tickets)) {
            assert!(ids.insert(ticket.id()));
            assert_eq!(outcome(ticket), Ok(vec![n]));
        }
    }
}

pub fn a_job_outlives_the_mesh_that_submitted_it(rig: &impl Rig) {
    let (tell, told) = channel();
    let first = start(rig, builder().add_handler("slow", stubborn(tell)));
    let done = first.submit("echo", "done").unwrap();
    let done = (done.id(), outcome(done)).0;
    first.submit("slow", "").unwrap();
    next(&told);
    let waiting = first.submit("echo", "waiting").unwrap();
    let id = waiting.id();
    assert_eq!(first.shutdown().cut_short, 0);
    assert!(matches!(outcome(waiting), Err(JobError::Kept | JobError::ShutDown)));

    let second = start(rig, builder());
    assert_eq!([done, id].map(|id| outcome(second.collect(id).unwrap()).unwrap()), [&b"done"[..], b"waiting"]);
}

pub fn a_key_gives_one_job_in_every_mesh_and_refuses_another_payload(rig: &impl Rig) {
    let (tell, told) = channel();
    let counted = |tell: Sender<()>| builder().handler("count", move |job| tell.send(()).map(|()| echo(job))?);
    let meshes = [(); 2].map(|()| start(rig, counted(tell.clone())).with(options().key("k")));
    let tickets = meshes.each_ref().map(|mesh| mesh.submit("count", "once").unwrap());
    assert_eq!(tickets[0].id(), tickets[1].id());
    assert_eq!(tickets.map(|ticket| outcome(ticket).unwrap()), [b"once"; 2]);
    assert_eq!(outcome(meshes[1].submit("count", "once").unwrap()).unwrap(), b"once");
    assert_eq!(meshes[1].submit("count", "other").unwrap_err(), Error::KeyReused { key: "k".into() });
    assert_eq!(outcome(meshes[1].submit("echo", "its own").unwrap()).unwrap(), b"its own");
    assert_eq!(told.try_iter().count(), 1);
}

pub fn a_job_keeps_its_identity_from_one_attempt_to_the_next(rig: &impl Rig) {
    let (tell, told) = channel();
    let mesh = start(
        rig,
        builder().handler("flaky", move |job| {
            tell.send((job.attempt(), job.id(), job.uid(), job.key().map(str::to_owned)))?;
            if job.attempt() == 1 { failing(job) } else { echo(job) }
        }),
    );
    let ticket = mesh.with(options().key("k").retry_on_error(true)).submit("flaky", "second").unwrap();
    let (id, first) = (ticket.id(), next(&told));
    assert_eq!([first.clone(), next(&told)], [1, 2].map(|attempt| (attempt, id, first.2, Some("k".to_owned()))));
    assert_eq!(outcome(ticket).unwrap(), b"second");
    let counters = mesh.snapshot().counters;
    assert_eq!((counters.submitted, counters.retried, counters.failed, counters.succeeded), (1, 1, 0, 1));
}

pub fn a_failed_job_is_kept_whole_and_can_be_retried(rig: &impl Rig) {
    let (before, given) = (SystemTime::now() - MOMENT, options().attempts(2).retry_on_error(true).key("k"));
    let first = start(rig, builder().handler("mail", failing));
    let ticket = first.with(given.clone()).submit("mail", "letter").unwrap();
    let (id, error) = (ticket.id(), outcome(ticket).unwrap_err());
    drop(first);

    // A retry has no key.
    let second =
        start(rig, builder().handler("mail", |job| job.key().map_or_else(|| echo(job), |key| Err(key.into()))));
    let job = second.find(id).unwrap();
    assert_eq!((&*job.handler, job.state, job.payload.as_deref()), ("mail", JobState::Failed, Some(&b"letter"[..])));
    assert_eq!((job.options, job.attempts, job.error), (given, 2, Some(error.clone())));
    let errors: Vec<_> = job.errors.iter().map(|attempt| (attempt.attempt, attempt.error.to_string())).collect();
    assert_eq!(errors, [1, 2].map(|attempt| (attempt, format!("down on attempt {attempt}"))));
    assert!([before, job.accepted.unwrap(), job.errors[1].at + MOMENT, job.ended.unwrap() + 2 * MOMENT].is_sorted());

    let again = second.retry(id).unwrap();
    assert_eq!(outcome(second.collect(again).unwrap()).unwrap(), b"letter");
    assert_eq!((second.find(again).unwrap().retry_of, second.find(id).unwrap().retried_as), (Some(id), Some(again)));
    assert_eq!(second.retry(id), Ok(again));
    assert_eq!(outcome(second.collect(id).unwrap()), Err(error));
}

pub fn a_call_on_a_job_that_cannot_serve_it_says_why(rig: &impl Rig) {
    let (mesh, id) = (start(rig, builder()), JobId(12_345));
    let answers = [mesh.find(id).err(), mesh.cancel(id).err(), mesh.retry(id).err(), mesh.collect(id).err()];
    assert_eq!(answers, [(); 4].map(|()| Some(Error::UnknownJob { id })));
    let unfinished = mesh.with(options().delay(HOUR)).submit("echo", "").unwrap().id();
    assert!(mesh.retry(unfinished).unwrap_err().to_string().contains("unfinished"));
    let done = mesh.submit("echo", "").unwrap();
    let done = (done.id(), outcome(done)).0;
    assert!(mesh.retry(done).unwrap_err().to_string().contains("succeeded"));
    assert_eq!(mesh.cancel(done), Ok(false));
    assert!(matches!(mesh.jobs(&Filter::new().after("nonsense")), Err(Error::BadSetting { name: "after", .. })));
}

pub fn a_pause_from_another_mesh_holds_back_one_handler_and_costs_no_attempt(rig: &impl Rig) {
    let (tell, told) = channel();
    let count = Handler::new(move |job| Ok(tell.send(job.attempt()).map(|()| vec![])?)).max_running(1);
    let (runner, operator) =
        (start(rig, builder().add_handler("count", count)), start(rig, Mesh::builder().workers(1)));
    // A store may claim the jobs of a quick handler ahead.
    let submit = || (0..20).map(|_| runner.submit("count", "").unwrap()).collect::<Vec<_>>();
    submit().into_iter().for_each(|ticket| _ = (outcome(ticket).unwrap(), next(&told)));
    eventually("the operator knows the handler", || operator.pause("count").is_ok());
    eventually("the runner has heard", || runner.snapshot().by_handler["count"].paused);

    let held = submit();
    assert_eq!(outcome(runner.submit("echo", "free").unwrap()).unwrap(), b"free");
    eventually("all wait", || operator.jobs(&Filter::new().state(JobState::Waiting)).unwrap().jobs.len() == 20);
    eventually("they have an age", || operator.snapshot().by_handler["count"].oldest_age.is_some());
    assert_eq!(told.try_iter().count(), 0);
    operator.resume("count").unwrap();
    held.into_iter().for_each(|ticket| assert_eq!((outcome(ticket), next(&told)), (Ok(vec![]), 1)));
}

pub fn jobs_are_listed_by_state_and_handler_in_pages(rig: &impl Rig) {
    let (tell, told) = channel();
    let mesh = start(rig, builder().handler("bad", failing).add_handler("slow", stubborn(tell)));
    let ended = |handler| mesh.submit(handler, "").map(|ticket| (ticket.id(), outcome(ticket)).0).unwrap();
    let (failed, succeeded) = ([(); 5].map(|()| ended("bad")), ended("echo"));
    let running = mesh.submit("slow", "").unwrap().id();
    next(&told);
    let [waiting, scheduled] =
        [options(), options().delay(HOUR)].map(|options| mesh.with(options).submit("echo", "").unwrap().id());
    let all = |filter: Filter| {
        let page = |filter: &Filter| mesh.jobs(&filter.clone().limit(2)).unwrap();
        let pages =
            std::iter::successors(Some(page(&filter)), |last| Some(page(&filter.clone().after(last.next.clone()?))));
        let pages: Vec<_> = pages.collect();
        assert!(pages.iter().all(|page| page.jobs.len() <= 2));
        pages.into_iter().flat_map(|page| page.jobs).map(|job| job.id).collect::<Vec<_>>()
    };
    assert_eq!(all(Filter::new().state(JobState::Failed)), failed.into_iter().rev().collect::<Vec<_>>());
    eventually("the running job was listed", || all(Filter::new().state(JobState::Running)) == [running]);
    let states = [JobState::Waiting, JobState::Scheduled, JobState::Succeeded];
    assert_eq!(states.map(|state| all(Filter::new().state(state))), [[waiting], [scheduled], [succeeded]]);
    assert_eq!(all(Filter::new().handler("echo")), [scheduled, waiting, succeeded]);
    assert_eq!(all(Filter::new().handler("echo").state(JobState::Failed)), []);
    assert_eq!(all(Filter::new()).len(), 9);
}

pub fn a_job_in_back_off_holds_no_place_and_keeps_its_attempts_through_a_restart(rig: &impl Rig) {
    let (tell, told) = channel();
    let member = || {
        let tell = tell.clone();
        let mail = Handler::new(move |job| tell.send(()).map(|()| failing(job))?);
        start(
            rig,
            builder().add_handler("mail", mail.options(options().attempts(2).retry_on_error(true).backoff(HOUR))),
        )
    };
    let id = member().submit("mail", "").map(|ticket| ticket.id()).unwrap();
    let first = member();
    find_when(&first, id, JobState::Scheduled);
    told.try_iter().for_each(drop);
    for mesh in [first, member()] {
        assert_eq!(outcome(mesh.submit("echo", "free").unwrap()).unwrap(), b"free");
    }
    let mesh = member();
    assert_eq!(outcome(mesh.submit("echo", "").unwrap()), Ok(vec![]));
    let job = find_when(&mesh, id, JobState::Scheduled);
    assert_eq!((job.attempts, job.errors.len(), told.try_iter().count()), (1, 1, 0));
    assert!(job.due.unwrap() > SystemTime::now() + HOUR / 2);
}

pub fn a_delayed_job_starts_no_sooner(rig: &impl Rig) {
    let (tell, told) = channel();
    let mesh = start(rig, builder().handler("when", move |_| Ok(tell.send(SystemTime::now()).map(|()| vec![])?)));
    let before = SystemTime::now();
    mesh.with(options().delay(6 * MOMENT)).submit("when", "").unwrap();
    assert!(next(&told) >= before + 6 * MOMENT);
}

pub fn a_cancellation_from_another_mesh_ends_a_job_that_waits_or_runs(rig: &impl Rig) {
    let (tell, told) = channel();
    let (mesh, other) = (start(rig, builder().add_handler("slow", stubborn(tell))), start(rig, builder()));
    let running = mesh.submit("slow", "first").unwrap();
    assert_eq!(next(&told), 1);
    let waiting = mesh.submit("slow", "second").unwrap();
    for ticket in [waiting, running] {
        let id = ticket.id();
        assert_eq!(
            (other.cancel(id), outcome(ticket), other.cancel(id)),
            (Ok(true), Err(JobError::Cancelled), Ok(false))
        );
        assert!(other.find(id).unwrap().payload.is_some());
    }
    assert_eq!(next(&told), 0);
}

pub fn a_deadline_ends_a_job_that_nobody_runs(rig: &impl Rig) {
    drop(start(rig, builder().handler("gone", echo)));
    let mesh = start(rig, builder());
    let ticket = mesh.with(options().deadline(MOMENT)).submit("gone", "").unwrap();
    let id = ticket.id();
    assert_eq!(outcome(ticket), Err(JobError::TimedOut));
    assert_eq!(find_when(&mesh, id, JobState::Failed).error, Some(JobError::TimedOut));
}

pub fn a_shutdown_hands_a_running_job_back_at_no_cost(rig: &impl Rig) {
    let mut id = None;
    for _ in 0..7 {
        let (tell, told) = channel();
        let mesh = start(rig, builder().add_handler("work", stubborn(tell)));
        id.get_or_insert_with(|| mesh.with(options().attempts(1)).submit("work", "at last").unwrap().id());
        assert_eq!(next(&told), 1);
    }
    let mesh = start(rig, builder().handler("work", echo));
    assert_eq!(outcome(mesh.collect(id.unwrap()).unwrap()).unwrap(), b"at last");
}

pub fn a_job_that_a_stop_signal_ends_is_handed_back_only_if_its_host_stops(rig: &impl Rig) {
    let (tell, told) = channel();
    let stopped = Handler::command(Program::new("sh").args(["-c", "exit 143"]));
    let once = Mutex::new(Some(tell));
    let stopped_once = Handler::new(move |job| {
        if let Some(tell) = once.lock().unwrap().take() {
            tell.send(())?;
            let mut command = std::process::Command::new("sh");
            command.args(["-c", "kill $$"]);
            job.run_command(command, b"")?;
        }
        Ok(job.attempt().to_string().into())
    });
    let mesh = start(rig, builder().add_handler("stopped", stopped).add_handler("once", stopped_once));
    let mesh = mesh.with(options().attempts(1));
    assert!(matches!(outcome(mesh.submit("stopped", "").unwrap()), Err(JobError::Failed { exit_code: Some(143), .. })));
    mesh.expect_stop();
    assert_eq!(outcome(mesh.submit("once", "").unwrap()).unwrap(), b"1");
    next(&told);
}

pub fn a_job_may_wait_for_a_child_in_the_store_on_one_worker_and_under_a_cap(rig: &impl Rig) {
    let descend = Handler::new(|job| match job.payload().split_first() {
        Some((_, rest)) => Ok([&Mesh::current().unwrap().submit("descend", rest)?.wait()?, &b"."[..]].concat()),
        None => Ok(vec![]),
    });
    let mesh = start(rig, builder().add_handler("descend", descend.max_running(1)));
    assert_eq!(outcome(mesh.submit("descend", "123").unwrap()).unwrap(), b"...");
}

pub fn many_jobs_that_wait_for_the_store_share_a_bounded_number_of_threads(rig: &impl Rig) {
    let mesh = start(rig, builder());
    let parents = (0..200).map(|_| {
        |_: &Job<'_>| Mesh::current().unwrap().submit("echo", "").unwrap().wait().map(|_| std::thread::current().id())
    });
    let threads = mesh.submit_fn_batch(parents).unwrap().into_iter().map(|parent| {
        assert!(parent.done_within(PATIENCE));
        parent.wait().unwrap().unwrap()
    });
    let threads: std::collections::HashSet<_> = threads.collect();
    assert!(threads.len() <= 40, "they took {} threads", threads.len());
}

pub fn a_receipt_answers_in_every_mesh_and_a_wrong_one_in_none(rig: &impl Rig) {
    let first = start(rig, builder());
    let offer = |key| pollster::block_on(first.offer("echo", "kept", key, true)).unwrap().1.unwrap();
    let (plain, keyed) = (offer(None), offer(Some("k")));
    assert_eq!(offer(Some("k")), keyed);
    drop(first);
    let second = start(rig, builder());
    let redeem = |receipt: &str| pollster::block_on(second.redeem(receipt)).unwrap().map(outcome);
    assert_eq!([&plain, &keyed].map(|receipt| redeem(receipt)), [(); 2].map(|()| Some(Ok(b"kept".to_vec()))));
    let crossed = format!("{}{}", &plain[..16], &keyed[16..]);
    assert_eq!([&crossed, &plain[..16], "", "é"].map(redeem), [None, None, None, None]);
}

pub fn the_backlog_of_each_handler_shows(rig: &impl Rig) {
    drop(start(rig, builder().handler("gone", echo)));
    let mesh = start(rig, builder());
    mesh.submit_batch("gone", ["1", "2", "3"]).unwrap();
    outcome(mesh.submit("echo", "").unwrap()).unwrap();
    let backlog = [("echo".to_owned(), 0), ("gone".to_owned(), 3)].into();
    eventually("the backlog showed", || mesh.snapshot().backlog == backlog);
    assert!(mesh.metrics().contains("rootmesh_backlog{handler=\"gone\"} 3\n"));
    eventually("the queue had their depth", || mesh.metrics().contains("rootmesh_queue_depth 3\n"));
}

pub fn the_most_urgent_job_goes_first_or_priorities_are_refused<R: Rig>(rig: &R) {
    drop(start(rig, builder().handler("note", echo)));
    let front = start(rig, builder());
    let submit = |priority| front.with(options().priority(priority)).submit("note", [priority as u8]);
    let tickets = [Priority::Low, Priority::High, Priority::Normal].map(submit);
    if !R::HAS_PRIORITIES {
        return assert!(tickets[1].as_ref().unwrap_err().to_string().contains("priority"));
    }
    let (tell, told) = channel();
    let _mesh = start(rig, builder().handler("note", move |job| Ok(tell.send(job.payload()[0]).map(|()| vec![])?)));
    assert_eq!([(); 3].map(|()| next(&told)), [Priority::High, Priority::Normal, Priority::Low].map(|it| it as u8));
}

pub fn the_failure_hook_hears_of_a_dropped_ticket(rig: &impl Rig) {
    let (tell, told) = channel();
    let hook = move |id, handler: &str, error: &JobError| drop(tell.send((id, handler.to_owned(), error.to_string())));
    let mesh = start(rig, builder().handler("bad", failing).on_failure(hook));
    outcome(mesh.submit("bad", "").unwrap()).unwrap_err();
    let id = mesh.submit("bad", "").unwrap().id();
    assert_eq!(next(&told), (id, "bad".to_owned(), "down on attempt 1".to_owned()));
    drop(mesh);
    assert_eq!(told.try_iter().count(), 0);
}

const DOUBLE: Task<u64, u64> = Task::new("double");
const JOIN: Task<Vec<u64>, String> = Task::new("join");

fn with_tasks() -> Builder {
    let double = DOUBLE.run(|n, _| if n == 13 { Err(TaskError::permanent("unlucky")) } else { Ok(2 * n) });
    builder().task(double).task(JOIN.run(|all, _| Ok(format!("{all:?}"))))
}

fn output<T: serde::de::DeserializeOwned>(ticket: TaskTicket<T>) -> Result<T, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

/// Gives each future a thread of its own.
fn with_futures(builder: Builder) -> Builder {
    builder.spawner(|future| drop(std::thread::spawn(|| pollster::block_on(future))))
}

pub fn a_workflow_outlives_its_mesh_or_is_refused_by_name<R: Rig>(rig: &R) {
    let first = start(rig, with_tasks());
    let done = first.job(DOUBLE, &1).submit().unwrap();
    assert!(done.done_within(PATIENCE));
    let twin = first.collect_task(DOUBLE, done.id()).unwrap();
    if !R::HAS_STEPS {
        return assert!(first.after(done, DOUBLE).submit().unwrap_err().to_string().contains("`after`"));
    }
    drop(start(rig, builder().handler("later", echo)));
    let later = first.job(Task::<u64, u64>::new("later"), &10).submit().unwrap();
    let inputs = [first.after(later, DOUBLE).delay(MOMENT).submit().unwrap(), done, twin];
    let last = first.after_all(inputs, JOIN).submit().unwrap().id();
    assert_eq!(output(first.after_all([], JOIN).submit().unwrap()).unwrap(), "[]");
    assert_eq!(first.find(last).map(|job| (job.state, job.payload)), Ok((JobState::Waiting, None)));
    drop(first);
    let second = start(rig, with_tasks().handler("later", echo));
    assert_eq!(output(second.collect_task(JOIN, last).unwrap()).unwrap(), "[20, 2, 2]");
}

pub fn a_step_whose_input_has_failed_fails_with_it<R: Rig>(rig: &R) {
    let mesh = start(rig, with_tasks());
    let cancelled = mesh.job(DOUBLE, &1).delay(HOUR).submit().unwrap();
    let (cancel, failed) = (cancelled.canceller(), mesh.job(DOUBLE, &13).submit().unwrap());
    assert!(failed.done_within(PATIENCE));
    let steps = [failed, cancelled].map(|input| (0..3).try_fold(input, |input, _| mesh.after(input, DOUBLE).submit()));
    assert_eq!(steps.each_ref().map(Result::is_ok), [R::HAS_STEPS; 2]);
    cancel.cancel();
    for (step, error) in steps.into_iter().flatten().zip([JobError::failed("unlucky"), JobError::Cancelled]) {
        let id = step.id();
        assert_eq!((output(step), mesh.find(id).unwrap().attempts), (Err(error), 0));
    }
}

pub fn a_job_may_wait_for_a_workflow_during_a_stop(rig: &impl Rig) {
    let ((tell, told), go) = (channel(), Arc::new(AtomicBool::new(false)));
    let may_go = Arc::clone(&go);
    let parent = Task::<(), ()>::new("parent").run(move |(), job| {
        tell.send(None)?;
        eventually("the stop began", || may_go.load(SeqCst));
        let input = job.mesh().job(DOUBLE, &1).submit()?;
        Ok(tell.send(Some(job.mesh().after_all([input], JOIN).submit()?.wait()))?)
    });
    let mesh = start(rig, with_tasks().task(parent));
    mesh.submit("parent", "null").unwrap();
    next(&told);
    std::thread::scope(|scope| {
        scope.spawn(|| mesh.shutdown_within(PATIENCE));
        eventually("the stop began", || mesh.submit_fn(|_| ()).is_err());
        go.store(true, SeqCst);
    });
    assert_eq!(next(&told), Some(Ok("[2]".to_owned())));
}

pub fn async_jobs_outnumber_the_workers_and_finish_their_children_during_a_stop(rig: &impl Rig) {
    const PARENT: Task<u64, u64> = Task::new("parent");
    let ((tell, told), go) = (channel(), Arc::new(AtomicBool::new(false)));
    let may_go = Arc::clone(&go);
    let parent = PARENT.run_async(move |n, job| {
        let (tell, go) = (tell.clone(), Arc::clone(&may_go));
        async move {
            tell.send(0)?;
            eventually("the stop began", || go.load(SeqCst));
            Ok(tell.send(job.mesh().job(DOUBLE, &n).submit_async().await?.await?).map(|()| n)?)
        }
    });
    let mesh = start(rig, with_futures(with_tasks()).task(parent));
    (1..=5).for_each(|n| drop(mesh.job(PARENT, &n).submit().unwrap()));
    (1..=5).for_each(|_| _ = next(&told));
    std::thread::scope(|scope| {
        scope.spawn(|| mesh.shutdown_within(PATIENCE));
        eventually("the stop began", || mesh.submit_fn(|_| ()).is_err());
        go.store(true, SeqCst);
    });
    assert_eq!(told.try_iter().sum::<u64>(), 30);
}

pub fn a_snoozed_job_spends_no_attempt(rig: &impl Rig) {
    let runs = AtomicUsize::new(0);
    let sleepy = DOUBLE.run(move |_, job| match runs.fetch_add(1, SeqCst) {
        0..3 => Err(TaskError::snooze(MOMENT)),
        _ => Ok(job.attempt().into()),
    });
    assert_eq!(output(start(rig, builder().task(sleepy)).job(DOUBLE, &0).attempts(1).submit().unwrap()), Ok(1));
}

pub fn a_group_covers_the_children_of_its_jobs(rig: &impl Rig) {
    const PARENT: Task<(), JobId> = Task::new("parent");
    let (tell, told) = channel();
    let parent = PARENT.run(move |(), job| {
        // In a cluster a child stays in its process, so only this handle finds it.
        tell.send(job.mesh()).unwrap();
        Ok(job.mesh().job(DOUBLE, &1).delay(HOUR).submit()?.id())
    });
    let mesh = start(rig, with_tasks().task(parent));
    let group = mesh.group();
    let child = output(mesh.job(PARENT, &()).group(&group).submit().unwrap()).unwrap();
    let own = mesh.job(DOUBLE, &1).delay(HOUR).group(&group).submit().unwrap().id();
    assert_eq!((group.counts().succeeded, group.counts().unfinished), (1, 2));
    group.cancel();
    assert_eq!(group.wait().cancelled, 2);
    for (mesh, id) in [(&next(&told), child), (&mesh, own)] {
        assert_eq!(find_when(mesh, id, JobState::Failed).error, Some(JobError::Cancelled));
    }
}

pub fn the_meshes_share_a_handlers_cap_and_its_waiting_jobs_hold_up_no_other(rig: &impl Rig) {
    let ((tell, told), (open, gate)) = (channel(), channel());
    let (gate, running) = (Arc::new(Mutex::new(gate)), Arc::new(AtomicUsize::new(0)));
    let member = || {
        let (tell, gate, running) = (tell.clone(), Arc::clone(&gate), Arc::clone(&running));
        let alone = Handler::new(move |_| {
            tell.send(running.fetch_add(1, SeqCst))?;
            gate.lock().unwrap().recv()?;
            running.fetch_sub(1, SeqCst);
            Ok(vec![])
        });
        start(rig, builder().add_handler("alone", alone.global_max_running(1)))
    };
    let meshes = [member(), member()];
    let tickets = meshes[0].submit_batch("alone", [""; 6]).unwrap();
    for _ in &tickets {
        assert_eq!(next(&told), 0, "it ran beside another");
        assert_eq!(outcome(meshes[1].submit("echo", "").unwrap()), Ok(vec![]));
        open.send(()).unwrap();
    }
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket), Ok(vec![])));
}

pub fn the_meshes_share_a_handlers_rate(rig: &impl Rig) {
    let (tell, told) = channel();
    let member = || {
        let tell = tell.clone();
        let limited = Handler::new(move |_| Ok(tell.send(()).map(|()| vec![])?));
        start(rig, builder().add_handler("limited", limited.rate(3, HOUR)))
    };
    let first = member();
    first.submit_batch("limited", [""; 20]).unwrap();
    (0..3).for_each(|_| next(&told));
    let second = member();
    eventually("both held jobs back", || first.jobs(&Filter::new().state(JobState::Running)).unwrap().jobs.len() >= 8);
    assert_eq!([first, second].map(|mesh| outcome(mesh.submit("echo", "").unwrap())), [Ok(vec![]), Ok(vec![])]);
    assert_eq!(told.try_iter().count(), 0);
}

pub fn a_register_is_written_only_after_its_latest_revision<R: Rig>(rig: &R) {
    let meshes = [(); 2].map(|()| start(rig, builder()));
    let [a, b] = meshes.each_ref().map(|mesh| mesh.attached::<R::Store>().unwrap().1);
    let register =
        Register::Schedule(ScheduleName { handler: "echo".into(), times: "never".into(), payload: vec![], twin: 0 });
    let value = |owed| json!({ "served_until": "2027-01-01T00:00:00Z", "owed": owed, "job": 1 });
    let swap = |store: &Arc<R::Store>, after, owed| {
        Answer::to(|reply| store.swap(&register, after, value(owed), reply)).wait()
    };
    let read = |store: &Arc<R::Store>| Answer::to(|reply| store.read(&register, reply)).wait().unwrap();
    assert_eq!(read(&a), None);
    let first = swap(&a, 0, true).unwrap().unwrap();
    assert_eq!((swap(&b, 0, false), read(&b)), (Ok(None), Some((first, value(true)))));
    let second = swap(&b, first, false).unwrap().unwrap();
    assert!(second > first);
    assert_eq!((swap(&a, first, true), read(&a)), (Ok(None), Some((second, value(false)))));
}

pub fn one_mesh_leads_at_a_time_and_fences_off_the_last(rig: &impl Rig) {
    let (tell, told) = channel();
    let member = |name: &'static str| {
        let tell = tell.clone();
        start(
            rig,
            builder().leader_task(move |term| {
                tell.send((name, "leads", term.epoch())).unwrap();
                term.ends_within(HOUR);
                let _ = tell.send((name, "stops", term.epoch()));
            }),
        )
    };
    let a = member("a");
    let (_, _, first) = next(&told);
    let b = member("b");
    let submit = |epoch: Epoch| b.with(options().fence(epoch)).submit("echo", "").map(outcome);
    assert_eq!(submit(first), Ok(Ok(vec![])));
    drop(a);
    assert_eq!(next(&told), ("a", "stops", first));
    let (name, _, second) = next(&told);
    assert_eq!((name, submit(second)), ("b", Ok(Ok(vec![]))));
    assert_eq!(submit(first), Err(Error::Fenced { epoch: first, current: second }));
}

pub fn each_slot_runs_once_across_a_change_of_leader(rig: &impl Rig) {
    let (tell, told) = channel();
    let mut slots = Vec::new();
    for _ in 0..3 {
        let (tell, schedule) = (tell.clone(), Schedule::every(2 * MOMENT).unwrap().catch_up(true));
        let tick = move |job: &Job<'_>| Ok(tell.send(job.slot().unwrap()).map(|()| vec![])?);
        let mesh = start(rig, builder().handler("tick", tick).schedule("tick", schedule));
        slots.extend([(); 3].map(|()| next(&told)));
        mesh.shutdown_within(PATIENCE);
    }
    assert!(slots.windows(2).all(|pair| pair[1] == pair[0] + 2 * MOMENT), "{slots:?}");
}
