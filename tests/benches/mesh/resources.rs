//! The processor time and memory that a mesh uses.

use std::fs;
use std::thread;
use std::time::Duration;

use rootmesh_core::{Mesh, Role};
use rootmesh_tests::bench::{Comparison, wanted};
use rootmesh_tests::procfs::{resident_bytes, thread_folders};

use crate::pools::{self, Pool};

/// The nanoseconds that all threads have spent on a core.
fn processor_time() -> f64 {
    let of_thread = |stats: String| stats.split(' ').next()?.parse::<f64>().ok();
    thread_folders().filter_map(|thread| of_thread(fs::read_to_string(thread.join("schedstat")).ok()?)).sum()
}

fn one_job_per_millisecond(pool: &dyn Pool) -> f64 {
    const JOBS: u32 = 250;
    let before = processor_time();
    for _ in 0..JOBS {
        pool.run(1, 1, |n| n);
        thread::sleep(Duration::from_millis(1));
    }
    (processor_time() - before) / 1000.0 / f64::from(JOBS)
}

pub fn compare(workers: usize) {
    let (mesh, bare) = (pools::mesh(workers), pools::bare(workers));
    Comparison::new(format!("processor time at one job per ms, {workers} workers"), "µs/job")
        .with("rootmesh", || one_job_per_millisecond(&mesh))
        .with("bare crossbeam pool", || one_job_per_millisecond(&*bare))
        .run(5);
}

pub fn memory() {
    const JOBS: usize = 1_000_000;
    let title = "memory per waiting job";
    if !wanted(title) {
        return;
    }
    let builder = Mesh::builder().nodes(2).workers_per_node(1).max_jobs(3 * JOBS).shutdown_timeout(Duration::ZERO);
    let mesh = builder.handler("empty", |_| Ok(Vec::new())).start().unwrap();
    assert_eq!(mesh.snapshot().nodes.iter().filter(|node| node.role == Role::Leaf).count(), 1);
    let (_release, released) = crossbeam_channel::bounded::<()>(0);
    mesh.submit_fn(move |_| released.recv()).unwrap();
    let growth = |submit: &dyn Fn(u64)| {
        let before = resident_bytes();
        (0..JOBS as u64).for_each(submit);
        (resident_bytes() - before) as f64 / JOBS as f64
    };
    let closure = growth(&|n| drop(mesh.submit_fn(move |_| n).unwrap()));
    let named = growth(&|_| drop(mesh.submit("empty", "").unwrap()));
    println!("{title}: {closure:.0} bytes for a closure, {named:.0} for a named job, payload aside");
}
