//! Time per job, with 1,024 in flight and every result collected.

use std::hint::black_box;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use rayon::prelude::*;
use rootmesh_core::Mesh;
use rootmesh_tests::bench::{Comparison, nanoseconds_per};

use crate::pools::{self, Batches, Map, Pool, Work};

pub const IN_FLIGHT: u64 = 1024;

fn churn(rounds: u64) {
    (0..rounds).fold(1u64, |x, _| black_box(x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1)));
}

/// Jobs do a fixed amount of work, not a fixed time: watching the clock would count the time that they are preempted.
fn compute<const MICROSECONDS: u64>(n: u64) -> u64 {
    static ROUNDS_PER_MICROSECOND: LazyLock<f64> = LazyLock::new(|| {
        1000.0 / (0..20).map(|_| nanoseconds_per(100_000, || churn(100_000))).fold(f64::MAX, f64::min)
    });
    churn((MICROSECONDS as f64 * *ROUNDS_PER_MICROSECOND) as u64);
    n
}

fn per_job(pool: &dyn Pool, submitters: u64, jobs: u64, work: Work) -> f64 {
    per_job_with(pool, submitters, jobs, IN_FLIGHT, work)
}

pub fn per_job_with(pool: &dyn Pool, submitters: u64, jobs: u64, in_flight: u64, work: Work) -> f64 {
    let each = jobs / submitters;
    nanoseconds_per(jobs as usize, || {
        let sum: u64 = thread::scope(|scope| {
            let threads: Vec<_> =
                (0..submitters).map(|_| scope.spawn(|| pool.run(each, in_flight / submitters, work))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        assert_eq!(sum, submitters * each * (each - 1) / 2);
    })
}

pub fn compare(workers: usize) {
    let (mesh, peers, rayon) = (pools::mesh(workers), pools::peers(workers), pools::rayon_pool(workers));
    let (batches, map, unordered) = (Batches(mesh.clone()), Map(mesh.clone()), pools::unordered(mesh.clone()));
    let beside_peers = |title: &str, ours, submitters, jobs: u64, work| {
        let comparison = Comparison::new(format!("{title}, {workers} workers"), "ns/job")
            .with("rootmesh", move || per_job(ours, submitters, jobs, work));
        peers.iter().fold(comparison, |comparison, (name, peer)| {
            let jobs = if name.starts_with("ractor") { jobs.min(20_000) } else { jobs };
            comparison.with(*name, move || per_job(&**peer, submitters, jobs, work))
        })
    };
    let (single, empty): (&dyn Pool, Work) = (&mesh, |n| n);
    for (title, ours) in [("empty jobs", single), ("batches of empty jobs", &batches), ("map of empty items", &map)] {
        beside_peers(&format!("{title}, 1 submitter"), ours, 1, 200_000, empty).run(9);
        beside_peers(&format!("{title}, 4 submitters"), ours, 4, 200_000, empty).run(9);
    }
    loops(&mesh, &rayon, workers);
    compute::<1>(0);
    beside_peers("10 µs jobs, 1 submitter", single, 1, 10_000, compute::<10>).run(9);
    beside_peers("10 µs jobs, 4 submitters", single, 4, 10_000, compute::<10>).run(9);
    beside_peers("10 µs jobs, results in any order", &*unordered, 1, 10_000, compute::<10>).run(9);
    beside_peers("100 µs jobs", single, 1, 1500, compute::<100>).run(7);

    let skewed: Work = |n| {
        thread::sleep(Duration::from_millis(if fastrand::Rng::with_seed(n).u8(..100) < 5 { 50 } else { 1 }));
        n
    };
    let jobs = 100 * workers as u64;
    let makespan = |pool: &dyn Pool| per_job(pool, 1, jobs, skewed) * jobs as f64 / 1e6;
    Comparison::new(format!("makespan of 95% 1 ms and 5% 50 ms jobs, {workers} workers"), "ms")
        .with("rootmesh", || makespan(&mesh))
        .with(peers[0].0, || makespan(&*peers[0].1))
        .run(3);
}

/// A loop over cheap items, which makes a few jobs for each worker.
fn loops(mesh: &Mesh, rayon: &rayon::ThreadPool, workers: usize) {
    const ITEMS: usize = 10_000_000;
    let root = |n: usize| (n as f64).sqrt() as u64;
    let per_item = |work: &dyn Fn()| 1000.0 * nanoseconds_per(ITEMS, work);
    let all = || (0..ITEMS).into_par_iter();
    Comparison::new(format!("for_each over 10 million items, {workers} workers"), "ps/item")
        .with("rootmesh", || per_item(&|| mesh.for_each(0..ITEMS, move |n| _ = black_box(root(n))).unwrap()))
        .with("rayon par_iter", || per_item(&|| rayon.install(|| all().for_each(|n| _ = black_box(root(n))))))
        .run(15);
    Comparison::new(format!("reduce over 10 million items, {workers} workers"), "ps/item")
        .with("rootmesh", || per_item(&|| _ = black_box(mesh.reduce(0..ITEMS, root, |a, b| a + b).unwrap())))
        .with("rayon par_iter", || per_item(&|| _ = black_box(rayon.install(|| all().map(root).sum::<u64>()))))
        .run(15);
}
