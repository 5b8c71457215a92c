//! Jobs that fail, wait for their next attempt, or are handed back.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::time::SystemTime;

use rootmesh_core::{Handler, JobError, JobState, Program, TaskError};

use super::Rig;
use super::support::*;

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

pub fn a_snoozed_job_spends_no_attempt(rig: &impl Rig) {
    let runs = AtomicUsize::new(0);
    let sleepy = DOUBLE.run(move |_, job| match runs.fetch_add(1, SeqCst) {
        0..3 => Err(TaskError::snooze(MOMENT)),
        _ => Ok(job.attempt().into()),
    });
    assert_eq!(output(start(rig, builder().task(sleepy)).job(DOUBLE, &0).attempts(1).submit().unwrap()), Ok(1));
}

pub fn the_failure_hook_hears_of_a_dropped_ticket(rig: &impl Rig) {
    let (tell, told) = channel();
    let hook = move |id, handler: &str, error: &JobError| drop(tell.send((id, handler.to_owned(), error.to_string())));
    let mesh = start(rig, builder().handler("bad", failing).on_failure(hook));
    assert_eq!(outcome(mesh.submit("bad", "").unwrap()), Err(JobError::failed("down on attempt 1")));
    let id = mesh.submit("bad", "").unwrap().id();
    assert_eq!(next(&told), (id, "bad".to_owned(), "down on attempt 1".to_owned()));
    drop(mesh);
    assert_eq!(told.try_iter().count(), 0);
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
