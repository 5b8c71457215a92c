use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;

use rootmesh_core::Error;
use rootmesh_tests::procfs::resident_bytes;

use crate::support::*;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn ten_million_jobs_offered_to_blocked_workers_leave_memory_bounded() {
    alone(|| {
        let mesh = one_worker().start().unwrap();
        let (gate, before) = (Gate::new(), resident_bytes());
        gate.occupy(&mesh);
        let accepted = (0..10_000_000).filter(|_| mesh.try_submit_fn(|_| ()).is_ok()).count();
        assert_eq!(accepted, 65_535);
        assert!(resident_bytes() < before + (32 << 20));
        assert_eq!(mesh.try_submit_fn(|_| ()).unwrap_err(), Error::Full { limit: "max_jobs", value: 65_536 });
    });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn jobs_cancelled_behind_a_blocked_worker_do_not_pile_up() {
    alone(|| {
        let mesh = one_worker().start().unwrap().with(options().deadline(NEVER));
        let (gate, before) = (Gate::new(), resident_bytes());
        gate.occupy(&mesh);
        (0..200_000).for_each(|_| assert!(mesh.submit_fn(|_| ()).unwrap().cancel()));
        assert!(resident_bytes() < before + (8 << 20));
    });
}

#[test]
fn payload_bytes_fill_the_mesh_too_and_come_back_with_the_outcome() {
    let mesh = one_worker().max_bytes(10).handler("echo", echo).start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    let first = mesh.try_submit("echo", "123456").unwrap();
    assert_eq!(mesh.try_submit("echo", "123456").unwrap_err(), Error::Full { limit: "max_bytes", value: 10 });
    first.cancel();
    assert!(mesh.try_submit("echo", "1234567890").is_ok());
}

#[test]
fn submit_waits_for_room_and_every_waiter_gets_its_turn() {
    let mesh = one_worker().max_jobs(1).start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    thread::scope(|scope| {
        let submit_many = || (0..100).map(|n| mesh.submit_fn(move |_| n).unwrap()).map(outcome).sum::<Result<u32, _>>();
        let submitters: Vec<_> = (0..4).map(|_| scope.spawn(submit_many)).collect();
        assert_eq!(mesh.snapshot().counters.submitted, 1);
        gate.open();
        assert!(submitters.into_iter().all(|submitter| submitter.join().unwrap() == Ok(4950)));
    });
}

#[test]
fn room_can_be_awaited_and_a_dropped_future_submits_nothing() {
    fn is_send<T: Send>(future: T) -> T {
        future
    }
    let mesh = one_worker().max_jobs(1).handler("echo", echo).start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    let context = &mut Context::from_waker(Waker::noop());
    let mut dropped = Box::pin(is_send(mesh.submit_fn_async(|_| ())));
    let mut kept = pin!(is_send(mesh.submit_async("echo", "kept")));
    assert!(dropped.as_mut().poll(context).is_pending());
    assert!(kept.as_mut().poll(context).is_pending());
    gate.open();
    drop(dropped);
    assert_eq!(block_on(async { kept.await.unwrap().await }).unwrap(), b"kept");
    assert_eq!(mesh.snapshot().counters.submitted, 2);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn jobs_that_end_during_their_back_off_do_not_pile_up() {
    alone(|| {
        let mesh = one_worker().max_failed_bytes(1 << 20).handler("down", |_| Err("down".into())).start().unwrap();
        let (patient, before) = (mesh.with(options().retry_on_error(true).backoff(NEVER)), resident_bytes());
        for round in 1..=100 {
            let tickets = patient.submit_batch("down", vec![""; 1000]).unwrap();
            eventually("all backed off", || mesh.snapshot().counters.retried == round * 1000);
            tickets.iter().for_each(|ticket| assert!(ticket.cancel()));
        }
        assert!(resident_bytes() < before + (8 << 20));
    });
}
