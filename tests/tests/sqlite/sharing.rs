//! Several meshes, and the host's own connection, on one file.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier};

use rootmesh_core::{Error, Filter, Handler, JobOptions, JobState, Mesh, Priority};
use rootmesh_sqlite::rusqlite::TransactionBehavior::Immediate;
use rootmesh_sqlite::{Sqlite, SqliteError};

use crate::support::{File, PATIENCE, builder, cause, collect, eventually, outcome, run};

/// After this, the mesh claims jobs ahead of its workers.
fn warm_up(mesh: &Mesh, handler: &str) {
    mesh.submit_batch(handler, vec![[]; 300]).unwrap().into_iter().for_each(|ticket| drop(outcome(ticket)));
}

#[test]
fn a_job_commits_or_rolls_back_with_the_hosts_transaction() {
    let file = File::new();
    let (mesh, mut shop) = (file.start(builder()), file.connect());
    shop.execute_batch("CREATE TABLE orders (item)").unwrap();
    let mut order = |item: &str, commits| {
        let transaction = shop.transaction_with_behavior(Immediate).unwrap();
        transaction.execute("INSERT INTO orders VALUES (?)", [item]).unwrap();
        let id = Sqlite::enqueue(&transaction, "echo", item, JobOptions::new().key("k"));
        assert_eq!(mesh.jobs(&Filter::new().state(JobState::Waiting)).unwrap().jobs, []);
        if commits { transaction.commit() } else { transaction.rollback() }.unwrap();
        id
    };
    order("coffee", false).unwrap();
    let id = order("tea", true).unwrap();
    assert_eq!(collect(&mesh, id).unwrap(), b"tea");
    assert_eq!((order("tea", false), order("milk", false)), (Ok(id), Err(Error::KeyReused { key: "k".into() })));
    assert_eq!([file.count("orders"), file.count("rootmesh_jobs")], [1, 1]);
    file.assert_sound();
}

#[test]
fn a_host_that_enqueues_first_in_a_plain_transaction_waits_for_the_lock() {
    static IS_WAITING: AtomicBool = AtomicBool::new(false);
    let file = File::new();
    let (mesh, mut shop, mut other) = (file.start(builder()), file.connect(), file.connect());
    shop.busy_handler(Some(|_| IS_WAITING.swap(true, SeqCst) | true)).unwrap();
    let lock = other.transaction_with_behavior(Immediate).unwrap();
    let host = std::thread::spawn(move || {
        let order = shop.transaction().unwrap();
        let id = Sqlite::enqueue(&order, "echo", "tea", JobOptions::new()).unwrap();
        order.commit().map(|()| id).unwrap()
    });
    eventually("it waited", || IS_WAITING.load(SeqCst) || host.is_finished());
    drop(lock);
    assert_eq!(collect(&mesh, host.join().unwrap()).unwrap(), b"tea");
}

#[test]
fn a_writer_that_is_never_idle_lets_the_host_in() {
    let file = File::new();
    file.start(builder()).submit_batch("again", vec![[]; 100]).unwrap();
    let shop = file.connect();
    shop.execute_batch("CREATE TABLE orders (item); PRAGMA busy_timeout = 20000").unwrap();
    let again = Handler::new(|_| Err("again".into())).options(JobOptions::new().attempts(65_535).retry_on_error(true));
    let mesh = file.start(builder().add_handler("again", again));
    for order in 0..10 {
        let retried = mesh.snapshot().counters.retried;
        eventually("the writer was busy", || mesh.snapshot().counters.retried > retried + 100);
        shop.execute("INSERT INTO orders VALUES (?)", [order]).unwrap();
    }
}

#[test]
fn a_hosts_database_takes_jobs_only_once_it_is_adopted_and_keeps_its_version() {
    let file = File::new();
    let mut shop = file.connect();
    shop.execute_batch("CREATE TABLE orders (item); PRAGMA user_version = 41").unwrap();
    let mut enqueue = |options| {
        let transaction = shop.transaction().unwrap();
        let id = Sqlite::enqueue(&transaction, "echo", "tea", options);
        transaction.commit().unwrap();
        id
    };
    assert!(matches!(cause(enqueue(JobOptions::new()).unwrap_err()), SqliteError::NotOurs { .. }));
    Sqlite::options().adopt(true).open(&file.path).unwrap();
    assert!(matches!(enqueue(JobOptions::new().attempts(0)), Err(Error::BadSetting { name: "attempts", .. })));
    let id = enqueue(JobOptions::new()).unwrap();
    assert_eq!(collect(&file.start(builder()), id).unwrap(), b"tea");
    assert_eq!(file.count("pragma_user_version WHERE user_version = 41"), 1);
}

#[test]
fn a_long_lock_is_a_problem_but_fails_no_job_and_holds_up_no_read() {
    let file = File::new();
    let (mesh, mut other) = (file.start(builder()), file.connect());
    let earlier = run(&mesh, "echo", "earlier");
    let lock = other.transaction_with_behavior(Immediate).unwrap();
    std::thread::scope(|scope| {
        let submitter = scope.spawn(|| mesh.submit("echo", "patient").map(outcome));
        eventually("the lock was a problem", || {
            mesh.snapshot().problem.is_some_and(|problem| problem.contains("locked"))
        });
        assert_eq!(collect(&mesh, earlier).unwrap(), b"earlier");
        drop(lock);
        assert_eq!(submitter.join().unwrap(), Ok(Ok(b"patient".into())));
    });
    assert_eq!(mesh.snapshot().problem, None);
}

#[test]
fn a_job_whose_handler_is_missing_waits_for_a_member_that_has_it() {
    let file = File::new();
    let mesh = file.start(builder());
    let ticket = mesh.submit("new", "").unwrap();
    run(&mesh, "echo", "");
    assert_eq!((mesh.find(ticket.id()).unwrap().state, mesh.snapshot().backlog["new"]), (JobState::Waiting, 1));
    let _newer = file.start(builder().handler("new", |_| Ok(b"at last".into())));
    assert_eq!(outcome(ticket).unwrap(), b"at last");
}

#[test]
fn jobs_claimed_ahead_go_to_an_idle_member_when_their_own_is_held_up() {
    let (file, all) = (File::new(), Arc::new(Barrier::new(2)));
    let member = || {
        let all = Arc::clone(&all);
        file.start(
            builder()
                .handler("meet", move |job| Ok(job.payload().iter().map(|_| all.wait().is_leader().into()).collect())),
        )
    };
    let first = member();
    warm_up(&first, "meet");
    let tickets = first.submit_batch("meet", ["x", "x"]).unwrap();
    let _second = member();
    assert!(tickets.into_iter().all(|ticket| outcome(ticket).is_ok()));
}

#[test]
fn an_urgent_job_passes_those_claimed_ahead_and_a_cancelled_one_never_starts() {
    let (file, gate, (tell, told)) = (File::new(), Arc::new(Barrier::new(2)), channel());
    let other_side = Arc::clone(&gate);
    let note = Handler::new(move |job| {
        if job.payload() == b"gate" {
            other_side.wait();
            other_side.wait();
        } else if !job.payload().is_empty() {
            tell.send(job.payload().to_vec())?;
        }
        Ok(vec![])
    });
    let mesh = file.start(builder().add_handler("note", note));
    warm_up(&mesh, "note");
    let tickets = mesh.submit_batch("note", ["gate", "cancelled", "normal"]).unwrap();
    gate.wait();
    mesh.with(JobOptions::new().priority(Priority::High)).submit("note", "high").unwrap();
    assert_eq!(mesh.cancel(tickets[1].id()), Ok(true));
    gate.wait();
    assert_eq!([(); 2].map(|()| told.recv_timeout(PATIENCE).unwrap()), [&b"high"[..], b"normal"]);
}
