//! Pauses and retries in a mesh with no store.

use std::sync::mpsc::channel;
use std::time::Duration;

use rootmesh_core::{Builder, Error, Filter, Handler, JobError, JobOptions, JobState, Mesh};

const PATIENCE: Duration = Duration::from_secs(60);

fn builder() -> Builder {
    Mesh::builder().workers(1).handler("echo", |job| Ok(job.payload().to_vec()))
}

#[test]
fn a_pause_lets_the_running_job_finish_and_holds_those_behind_it_under_a_cap() {
    let ((tell, told), (open, gate)) = (channel(), crossbeam_channel::unbounded::<()>());
    let capped = Handler::new(move |job| {
        tell.send(job.attempt())?;
        let _ = gate.recv();
        Ok(vec![])
    });
    let mesh = builder().workers(2).add_handler("capped", capped.max_running(1)).start().unwrap();
    let running = mesh.submit("capped", "").unwrap();
    told.recv_timeout(PATIENCE).unwrap();
    let held = [(); 3].map(|()| mesh.submit("capped", "").unwrap());
    mesh.pause("capped").unwrap();
    drop(open);
    running.wait().unwrap();
    mesh.submit("echo", "").unwrap().wait().unwrap();
    assert_eq!(told.try_iter().count(), 0);
    mesh.resume("capped").unwrap();
    assert!(held.iter().all(|ticket| ticket.done_within(PATIENCE)));
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [1; 3]);
}

#[test]
fn a_paused_job_can_time_out_or_be_cancelled_and_no_shutdown_waits_for_it() {
    let mesh = builder().start().unwrap();
    mesh.pause("echo").unwrap();
    let [left, cancelled] = [(); 2].map(|()| mesh.submit("echo", "").unwrap());
    let late = mesh.with(JobOptions::new().deadline(Duration::from_millis(20))).submit("echo", "").unwrap();
    assert_eq!(late.wait(), Err(JobError::TimedOut));
    assert_eq!(mesh.cancel(cancelled.id()), Ok(true));
    assert_eq!(mesh.shutdown().cut_short, 1);
    assert_eq!(left.wait(), Err(JobError::ShutDown));
}

#[test]
fn a_job_is_retried_once_even_after_keys_have_expired() {
    let mesh = builder().keep_keys(Duration::ZERO).handler("deny", |_| Err("no".into())).start().unwrap();
    let ticket = mesh.submit("deny", "").unwrap();
    let id = (ticket.id(), ticket.wait()).0;
    let again = mesh.retry(id).unwrap();
    assert_eq!(mesh.collect(again).unwrap().wait(), Err(JobError::failed("no")));
    assert_eq!(mesh.retry(id), Ok(again));
    assert_eq!(mesh.find(again).unwrap().options, JobOptions::new());
}

#[test]
fn a_filter_reaches_past_many_pages_of_other_jobs() {
    let deny = |job: &rootmesh_core::Job<'_>| Err(String::from_utf8_lossy(job.payload()).into());
    let mesh = builder().handler("deny", deny).handler("refuse", deny).start().unwrap();
    assert_eq!(mesh.submit("refuse", "rare").unwrap().wait(), Err(JobError::failed("rare")));
    (0..1200).for_each(|number| _ = mesh.submit("deny", format!("user {number}")).unwrap().wait());
    assert_eq!(mesh.jobs(&Filter::new().handler("refuse")).unwrap().jobs.len(), 1);
    let groups = mesh.failures(&Filter::new()).unwrap().groups;
    assert_eq!(groups.iter().map(|it| (&*it.error, it.count)).collect::<Vec<_>>(), [("user #", 1200), ("rare", 1)]);

    mesh.pause("deny").unwrap();
    mesh.pause("refuse").unwrap();
    assert_eq!(mesh.retry_all(&Filter::new().error("rare")).unwrap().retried, 1);
    assert_eq!(mesh.retry_all(&Filter::new()).map(|done| (done.retried, done.skipped)), Ok((1200, 1)));
    assert_eq!(mesh.cancel_all(&Filter::new().handler("deny")), Ok(1200));
    assert!(matches!(
        mesh.cancel_all(&Filter::new().state(JobState::Failed)),
        Err(Error::BadSetting { name: "state", .. })
    ));
}
