//! What the meshes of a store share: limits, registers, the leader and schedules.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};

use rootmesh_core::store::{Answer, Register, ScheduleName};
use rootmesh_core::{Epoch, Error, Filter, Handler, Job, JobState, Schedule, Store};
use serde_json::json;

use super::Rig;
use super::support::*;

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
