//! The SQLite store beside a hand-written loop and other queues, and under idleness, size and steady load.
//!
//! Its files go in `$TMPDIR`, which should be on a disk. `run.sh` builds the other queues into `$QUEUES`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use futures_util::future::join_all;
use rootmesh_core::{Builder, Filter, JobError, JobState, Mesh};
use rootmesh_sqlite::rusqlite::Connection;
use rootmesh_sqlite::{Durability, Sqlite};
use rootmesh_tests::bench::{Comparison, nanoseconds_per, quantile, wanted};
use rootmesh_tests::member::Member;
use rootmesh_tests::procfs::status_figure;

const TIME: Duration = Duration::from_secs(1);

fn in_folder<T>(work: impl FnOnce(&Path) -> T) -> T {
    work(&tempfile::tempdir().unwrap().path().join("jobs.db"))
}

fn builder() -> Builder {
    Mesh::builder().workers(2).handler("empty", |_| Ok(Vec::new()))
}

fn start(builder: Builder, path: &Path, durability: Durability) -> Mesh {
    builder.store(Sqlite::options().durability(durability).open(path).unwrap()).start().unwrap()
}

fn member(path: &Path) -> Member {
    let mut member =
        Member::spawn(Command::new(env!("CARGO_BIN_EXE_sqlite-member")).arg(path).args(["power_cut", "clock"]));
    member.next("started").unwrap();
    member
}

/// Microseconds for each job, while each lane submits one and waits for its outcome, over and over.
fn ours(mesh: &Mesh, in_flight: usize) -> f64 {
    let start = Instant::now();
    let lanes = (0..in_flight).map(|_| async {
        let mut jobs = 0;
        while start.elapsed() < TIME {
            mesh.submit_async("empty", []).await.unwrap().await.unwrap();
            jobs += 1;
        }
        jobs
    });
    let jobs: u32 = pollster::block_on(join_all(lanes)).into_iter().sum();
    start.elapsed().as_secs_f64() * 1e6 / f64::from(jobs)
}

/// One thread inserts a batch, claims it and finishes it, with a commit for each.
fn by_hand(path: &Path, sync: &str, batch: usize) -> f64 {
    let db = Connection::open(path).unwrap();
    db.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = {sync}; PRAGMA wal_autocheckpoint = 4000;
         CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, state INTEGER, handler TEXT, payload BLOB, result BLOB);
         CREATE INDEX ready ON jobs (id) WHERE state = 0"
    ))
    .unwrap();
    let [mut begin, mut commit, mut insert, mut claim, mut finish] = [
        "BEGIN IMMEDIATE",
        "COMMIT",
        "INSERT INTO jobs VALUES (NULL, 0, 'empty', x'', NULL)",
        "UPDATE jobs SET state = 1 WHERE id IN (SELECT id FROM jobs WHERE state = 0 ORDER BY id LIMIT 64) RETURNING id, payload",
        "UPDATE jobs SET state = 2, result = ?2 WHERE id = ?1",
    ]
    .map(|sql| db.prepare(sql).unwrap());
    let (start, mut jobs) = (Instant::now(), 0);
    while start.elapsed() < TIME {
        begin.execute([]).unwrap();
        (0..batch).for_each(|_| _ = insert.execute([]).unwrap());
        commit.execute([]).unwrap();
        let claimed: Vec<(i64, Vec<u8>)> =
            claim.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
        begin.execute([]).unwrap();
        claimed.into_iter().for_each(|job| jobs += finish.execute(job).unwrap());
        commit.execute([]).unwrap();
    }
    start.elapsed().as_secs_f64() * 1e6 / jobs as f64
}

fn other_queue(program: &Path, queue: &str, sync: &str, in_flight: usize) -> f64 {
    let run = |path: &Path| Command::new(program).arg(queue).arg(path).arg(sync).arg(in_flight.to_string()).output();
    let output = in_folder(run).unwrap();
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap_or_else(|_| panic!("{queue}: {output:?}"))
}

fn rates() {
    for (durability, sync) in [(Durability::PowerCut, "full"), (Durability::ProcessCrash, "normal")] {
        for in_flight in [1, 64] {
            let mut comparison =
                Comparison::new(format!("sqlite rates: {in_flight} in flight, {durability:?}"), "us/job")
                    .with("rootmesh", || in_folder(|path| ours(&start(builder(), path, durability), in_flight)))
                    .with("hand-written loop", || in_folder(|path| by_hand(path, sync, in_flight)));
            for (package, queue) in [("effectum", "effectum"), ("sqlx", "apalis"), ("sqlx", "river")] {
                let Some(folder) = std::env::var_os("QUEUES") else { continue };
                let program = PathBuf::from(folder).join(format!("{package}-queues"));
                comparison = comparison.with(queue, move || other_queue(&program, queue, sync, in_flight));
            }
            comparison.run(3);
        }
    }
}

fn idle(path: &Path) {
    let members = [member(path), member(path)];
    let nanoseconds = || {
        let threads =
            members.iter().flat_map(|member| std::fs::read_dir(format!("/proc/{}/task", member.id())).unwrap());
        let times = threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
        times.map(|times| times.split(' ').next().unwrap().parse::<f64>().unwrap()).sum::<f64>()
    };
    std::thread::sleep(TIME);
    let before = nanoseconds();
    std::thread::sleep(6 * TIME);
    println!("sqlite idle: {:.3}% of a core for each of two processes", (nanoseconds() - before) / 12e9 * 100.0);
}

/// From the call of `submit`, so with the commit, to the start of the job. Each job finds the store idle.
fn latency(path: &Path) {
    let measure = |place: &str, mesh: &Mesh| {
        let mut samples = [(); 2].map(|()| Vec::new());
        for _ in 0..100 {
            std::thread::sleep(Duration::from_millis(fastrand::u64(60..80)));
            let (called, ticket, returned) = (SystemTime::now(), mesh.submit("clock", []).unwrap(), SystemTime::now());
            let began =
                UNIX_EPOCH + Duration::from_nanos(str::from_utf8(&ticket.wait().unwrap()).unwrap().parse().unwrap());
            for (samples, since) in samples.iter_mut().zip([called, returned]) {
                samples.push(began.duration_since(since).unwrap_or_default().as_secs_f64() * 1e3);
            }
        }
        for (samples, since) in samples.iter_mut().zip(["the call of submit", "its return"]) {
            let [median, tail] = [0.5, 0.99].map(|fraction| quantile(samples, fraction));
            println!("sqlite latency {place}, from {since}: median {median:.3} ms, p99 {tail:.3} ms");
        }
    };
    let clock = builder().handler("clock", |_| Ok(UNIX_EPOCH.elapsed()?.as_nanos().to_string().into()));
    measure("in the same process", &start(clock, path, Durability::PowerCut));
    let _other = member(path);
    measure("in another process", &start(builder(), path, Durability::PowerCut));
}

/// Adds jobs of `empty` that wait, or that have succeeded, far faster than a mesh could.
fn fill(path: &Path, jobs: usize, have_ended: bool) {
    let db = Connection::open(Sqlite::open(path).unwrap().path()).unwrap();
    let now = UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let (values, counts) = match have_ended {
        true => (
            format!("4, {now}, id, 0, 138, NULL, x''"),
            format!("('last_ending', '', {jobs}), ('result_bytes', '', {jobs} * 138)"),
        ),
        false => ("0, NULL, NULL, NULL, NULL, x'', NULL".to_owned(), format!("('unfinished', 'empty', {jobs})")),
    };
    db.execute_batch(&format!(
        "PRAGMA journal_mode = OFF;
         WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < {jobs})
         INSERT INTO rootmesh_jobs (id, handler, rank, accepted, uid, state, ended, ending, shelf, bytes, payload, result)
         SELECT id, 'empty', 1, {now}, randomblob(16), {values} FROM ids;
         INSERT INTO rootmesh_counts VALUES ('last_id', '', {jobs}), {counts}"
    ))
    .unwrap();
}

/// Microseconds for each of the first 50,000 jobs of a backlog.
fn drain(path: &Path, backlog: usize) -> f64 {
    fill(path, backlog, false);
    let (tell, told) = channel();
    let counting = Mesh::builder().workers(2).handler("empty", move |_| Ok(tell.send(()).map(|()| Vec::new())?));
    let _mesh = start(counting, path, Durability::PowerCut);
    nanoseconds_per(50_000, || told.iter().take(50_000).for_each(drop)) / 1e3
}

fn sizes(path: &Path) {
    Comparison::new("sqlite sizes: draining a backlog", "us/job")
        .with("1,000,000 jobs", || in_folder(|path| drain(path, 1_000_000)))
        .with("50,000 jobs", || in_folder(|path| drain(path, 50_000)))
        .run(3);
    fill(path, 10_000_000, true);
    // At its bound, so that it prunes as much as it adds.
    let full = start(builder().max_key_bytes(10_000_000 * 138), path, Durability::PowerCut);
    Comparison::new("sqlite sizes: 64 in flight", "us/job")
        .with("10,000,000 kept rows", || ours(&full, 64))
        .with("a new file", || in_folder(|path| ours(&start(builder(), path, Durability::PowerCut), 64)))
        .run(5);
    let filters =
        [Filter::new(), Filter::new().state(JobState::Failed), Filter::new().handler("empty").after("5000000")];
    let pages = filters.map(|filter| nanoseconds_per(1, || drop(full.jobs(&filter).unwrap())) / 1e6);
    println!("sqlite sizes: pages of the list take {pages:.1?} ms");
    println!(
        "sqlite sizes: at most {} MB were resident",
        status_figure("/proc/self", "VmHWM").unwrap() * 1024 / 1_000_000
    );
}

fn growth(path: &Path) {
    let mesh = start(builder().max_key_bytes(16 << 20), path, Durability::ProcessCrash);
    let other = start(builder().max_key_bytes(16 << 20), path, Durability::ProcessCrash);
    for seconds in (4..=20).step_by(4) {
        std::thread::scope(|scope| {
            [&mesh, &other].map(|mesh| drop(scope.spawn(move || [(); 4].map(|()| ours(mesh, 64)))))
        });
        let jobs = [&mesh, &other].map(|mesh| mesh.snapshot().counters.succeeded);
        let megabytes = [path, &path.with_extension("db-wal")].map(|path| path.metadata().unwrap().len() as f64 / 1e6);
        println!(
            "sqlite growth: after {seconds} s two members have run {jobs:?} jobs; file and log have {megabytes:.1?} MB"
        );
    }
}

/// Microseconds for each input, from their submit to the outcome of the step that follows them all.
fn fan_in(path: &Path, inputs: usize) -> f64 {
    let front = start(Mesh::builder().workers(1), path, Durability::ProcessCrash);
    nanoseconds_per(inputs, || {
        let step = front.submit_step("empty", front.submit_batch("empty", vec![[]; inputs]).unwrap(), true).unwrap();
        let _mesh = start(builder(), path, Durability::ProcessCrash);
        step.wait().unwrap();
    }) / 1e3
}

/// Microseconds for each step of a chain, from the cancellation of its first job to the failure of its last.
fn chain(path: &Path, steps: usize) -> f64 {
    let mesh = start(builder(), path, Durability::ProcessCrash);
    let first = mesh.submit("nobody's", []).unwrap();
    let id = first.id();
    let last = (0..steps).fold(first, |input, _| mesh.submit_step("empty", vec![input], false).unwrap());
    nanoseconds_per(steps, || assert_eq!((mesh.cancel(id), last.wait()), (Ok(true), Err(JobError::Cancelled)))) / 1e3
}

fn workflows() {
    for (name, measure) in [("a fan-in", fan_in as fn(&Path, usize) -> f64), ("a chain that fails", chain)] {
        Comparison::new(format!("sqlite workflows: {name}"), "us/job")
            .with("100,000 jobs", || in_folder(|path| measure(path, 100_000)))
            .with("10,000 jobs", || in_folder(|path| measure(path, 10_000)))
            .run(1);
    }
}

fn main() {
    rates();
    let others: [(&str, fn(&Path)); 4] = [("idle", idle), ("latency", latency), ("sizes", sizes), ("growth", growth)];
    for (_, measure) in others.into_iter().filter(|(name, _)| wanted(&format!("sqlite {name}"))) {
        in_folder(measure);
    }
    workflows();
}
