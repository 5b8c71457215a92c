//! Async jobs beside the runtime's own tasks.

use std::collections::VecDeque;
use std::sync::Arc;

use rootmesh_core::{Builder, Mesh, Task};
use rootmesh_tests::bench::{Comparison, nanoseconds_per, wanted};
use rootmesh_tests::procfs::{resident_bytes, thread_folders};
use tokio::runtime::Runtime;
use tokio::sync::Barrier;

const ECHO: Task<u64, u64> = Task::new("echo");
const IN_FLIGHT: usize = 1024;

fn on_tokio(workers: usize) -> (Runtime, Builder) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).build().unwrap();
    let handle = runtime.handle().clone();
    (runtime, Mesh::builder().workers(workers).spawner(move |future| drop(handle.spawn(future))))
}

/// The submitter is the runtime's main future, or with `is_task` a task on it.
fn per_job<E: std::fmt::Debug, F: Future<Output = Result<u64, E>> + Send>(
    runtime: &Runtime,
    is_task: bool,
    start: impl Fn(u64) -> F + Send + 'static,
) -> f64 {
    const JOBS: u64 = 200_000;
    let submitter = async move {
        let (mut window, mut sum) = (VecDeque::new(), 0);
        for number in 0..JOBS {
            window.push_back(start(number));
            while window.len() >= IN_FLIGHT || (number == JOBS - 1 && !window.is_empty()) {
                sum += window.pop_front().unwrap().await.unwrap();
            }
        }
        assert_eq!(sum, JOBS * (JOBS - 1) / 2);
    };
    let run = async { if is_task { tokio::spawn(submitter).await.unwrap() } else { submitter.await } };
    nanoseconds_per(JOBS as usize, || runtime.block_on(run))
}

pub fn compare(workers: usize) {
    let (runtime, builder) = on_tokio(workers);
    let mesh = builder.task(ECHO.run_async(async |number, _job| Ok(number))).start().unwrap();
    for (is_task, submitter) in [(false, "main"), (true, "a task")] {
        let ours = || {
            let mesh = mesh.clone();
            per_job(&runtime, is_task, move |number| mesh.job(ECHO, &number).try_submit().unwrap())
        };
        Comparison::new(format!("empty async jobs from {submitter}, {workers} workers"), "ns/job")
            .with("rootmesh", ours)
            .with("tokio::spawn", || per_job(&runtime, is_task, |number| tokio::spawn(async move { number })))
            .run(9);
    }
}

pub fn waiting() {
    const JOBS: usize = 100_000;
    let title = "100,000 async jobs that wait at once";
    if !wanted(title) {
        return;
    }
    let ((runtime, builder), barrier) = (on_tokio(2), Arc::new(Barrier::new(JOBS + 1)));
    let own = Arc::clone(&barrier);
    let task = ECHO.run_async(move |number, _job| {
        let barrier = Arc::clone(&own);
        async move {
            // All have arrived at the first, and are measured before the second.
            barrier.wait().await;
            barrier.wait().await;
            Ok(number)
        }
    });
    let mesh = builder.max_jobs(JOBS).task(task).start().unwrap();
    let (threads, bytes) = (thread_folders().count() as i64, resident_bytes());
    let tickets: Vec<_> = (0..JOBS as u64).map(|number| mesh.job(ECHO, &number).submit().unwrap()).collect();
    runtime.block_on(barrier.wait());
    let (added, each) = (thread_folders().count() as i64 - threads, (resident_bytes() - bytes) / JOBS as u64);
    runtime.block_on(barrier.wait());
    assert!(tickets.into_iter().zip(0..).all(|(ticket, number)| ticket.wait() == Ok(number)));
    println!("{title}: {added} threads added, {each} bytes each");
}
