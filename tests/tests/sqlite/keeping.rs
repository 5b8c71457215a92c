//! How long jobs are kept, and how large the files get.

use std::time::Duration;

use rootmesh_core::{Builder, Error, JobError, JobId, JobOptions, Mesh};
use rootmesh_sqlite::{Durability, Options, Sqlite, SqliteError};

use crate::support::{File, HOUR, builder, cause, collect, eventually, outcome, run};

fn start(file: &File, options: Options, builder: Builder) -> Mesh {
    builder.store(options.durability(Durability::ProcessCrash).open(&file.path).unwrap()).start().unwrap()
}

fn keyed(mesh: &Mesh, key: &str) -> Mesh {
    mesh.with(JobOptions::new().key(key))
}

fn is_gone(mesh: &Mesh, id: JobId) -> bool {
    mesh.find(id) == Err(Error::UnknownJob { id })
}

fn gauge(mesh: &Mesh, name: &str) -> u64 {
    mesh.metrics().lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

#[test]
fn results_and_failures_go_when_their_own_times_are_up() {
    let (file, now) = (File::new(), Duration::ZERO);
    let mesh = start(&file, Sqlite::options().keep_results(now), builder().keep_keys(now));
    let [failed, succeeded] = ["fail", "echo"].map(|handler| run(&mesh, handler, [0; 5000]));
    eventually("the result went", || is_gone(&mesh, succeeded));
    assert!(!is_gone(&mesh, failed));
    drop(mesh);

    let mesh = file.start(builder().keep_keys(now).keep_failed(now));
    let newer = run(&mesh, "echo", "");
    eventually("the failure went", || is_gone(&mesh, failed));
    assert!(newer > succeeded);
    assert!(!is_gone(&mesh, newer));
    file.assert_sound();
}

#[test]
fn a_result_can_be_collected_after_a_long_downtime() {
    let file = File::new();
    let id = run(&file.start(builder()), "echo", "old");
    file.connect().execute("UPDATE rootmesh_jobs SET ended = ended - 30 * 86400 * 1000000000", []).unwrap();
    let mesh = file.start(builder().keep_failed(Duration::ZERO));
    let failed = run(&mesh, "fail", "");
    eventually("it pruned", || is_gone(&mesh, failed));
    assert_eq!(collect(&mesh, id).unwrap(), b"old");
}

#[test]
fn under_pressure_the_oldest_go_and_their_keys_stay() {
    let file = File::new();
    let mesh = file.start(builder().max_key_bytes(25_000).max_failed_bytes(25_000));
    for (handler, remains) in [("echo", JobError::ResultGone), ("fail", JobError::failed("no"))] {
        let [first, second, third, _] =
            [&keyed(&mesh, "k"), &mesh, &mesh, &mesh].map(|mesh| run(mesh, handler, [0; 10_000]));
        assert_eq!([first, second, third].map(|id| is_gone(&mesh, id)), [false, true, false]);
        let again = keyed(&mesh, "k").submit(handler, [0; 10_000]).unwrap();
        assert_eq!((again.id(), outcome(again), mesh.find(first).unwrap().payload), (first, Err(remains), None));
    }
    file.assert_sound();
}

#[test]
fn a_key_holds_for_the_longer_of_two_members_times_and_then_gives_a_new_job() {
    let file = File::new();
    let with_keys_for = |time, key| run(&keyed(&file.start(builder().keep_keys(time)), key), "echo", "");
    assert_eq!(with_keys_for(HOUR, "a"), with_keys_for(Duration::ZERO, "a"));
    let first = with_keys_for(Duration::ZERO, "b");
    assert_eq!(with_keys_for(HOUR, "b"), first);
    assert!(with_keys_for(Duration::ZERO, "b") > first);
    assert_eq!(collect(&file.start(builder()), first), Ok(vec![]));
}

#[test]
fn a_member_without_handlers_prunes_nothing() {
    let file = File::new();
    let id = run(&file.start(builder()), "echo", "kept");
    let onlooker = file.start(Mesh::builder().workers(1).max_key_bytes(1));
    onlooker.submit("echo", "").unwrap();
    assert_eq!(collect(&onlooker, id).unwrap(), b"kept");
}

#[test]
fn under_steady_load_the_file_and_its_log_stop_growing() {
    let file = File::new();
    let mesh = start(&file, Sqlite::options(), builder().max_key_bytes(1 << 20));
    let mut largest = [0; 2];
    // 100 MB in all, as payloads and again as results.
    for _ in 0..100 {
        mesh.submit_batch("echo", vec![[1; 20_000]; 50]).unwrap().into_iter().for_each(|ticket| drop(outcome(ticket)));
        let sizes = ["rootmesh_sqlite_file_bytes", "rootmesh_sqlite_wal_bytes"].map(|name| gauge(&mesh, name));
        largest = [0, 1].map(|place| sizes[place].max(largest[place]));
    }
    assert!((1 << 20..4 << 20).contains(&largest[0]), "{largest:?}");
    assert!((1 << 20..24 << 20).contains(&largest[1]), "{largest:?}");
}

#[test]
fn a_read_that_holds_the_log_past_its_limit_stops_new_jobs_until_it_ends() {
    let file = File::new();
    let mesh = start(&file, Sqlite::options().max_wal_bytes(1 << 20), builder());
    let mut reader = file.connect();
    let read = reader.transaction().unwrap();
    read.query_row("SELECT count(*) FROM rootmesh_jobs", [], |_| Ok(())).unwrap();
    let id = run(&mesh, "echo", vec![1; 2 << 20]);
    eventually("it noticed", || mesh.snapshot().problem.is_some());
    assert!(matches!(cause(mesh.submit("echo", "").unwrap_err()), SqliteError::LogFull { .. }));
    drop(read);
    eventually("it was well again", || mesh.snapshot().problem.is_none());
    assert!(gauge(&mesh, "rootmesh_sqlite_wal_bytes") < 1 << 20);
    assert!(run(&mesh, "echo", "") > id);
}
