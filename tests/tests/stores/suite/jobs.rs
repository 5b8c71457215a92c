//! Submitting: ids, results, keys, receipts, times and order.

use std::collections::BTreeSet;
use std::sync::mpsc::{Sender, channel};
use std::time::SystemTime;

use rootmesh_core::{Error, JobError, JobState, Priority};

use super::Rig;
use super::support::*;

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

pub fn a_delayed_job_starts_no_sooner(rig: &impl Rig) {
    let (tell, told) = channel();
    let mesh = start(rig, builder().handler("when", move |_| Ok(tell.send(SystemTime::now()).map(|()| vec![])?)));
    let before = SystemTime::now();
    mesh.with(options().delay(6 * MOMENT)).submit("when", "").unwrap();
    assert!(next(&told) >= before + 6 * MOMENT);
}

pub fn a_deadline_ends_a_job_that_nobody_runs(rig: &impl Rig) {
    drop(start(rig, builder().handler("gone", echo)));
    let mesh = start(rig, builder());
    let ticket = mesh.with(options().deadline(MOMENT)).submit("gone", "").unwrap();
    let id = ticket.id();
    assert_eq!(outcome(ticket), Err(JobError::TimedOut));
    assert_eq!(find_when(&mesh, id, JobState::Failed).error, Some(JobError::TimedOut));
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
