//! What an operator does: listing, pausing and cancelling.

use std::sync::mpsc::channel;

use rootmesh_core::{Error, Filter, Handler, JobError, JobId, JobState, Mesh};

use super::Rig;
use super::support::*;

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
