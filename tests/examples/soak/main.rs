//! Runs jobs through a mesh whose nodes keep dying, and fails if one is lost or answered twice, or if memory or threads
//! grow.
//!
//! ```text
//! cargo run --release -p rootmesh-tests --example soak -- --jobs 50000000 --deaths 10000
//! ```

mod answers;
mod chaos;
mod usage;
mod work;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::Mesh;

use answers::Answers;
use chaos::Reaper;
use usage::Usage;
use work::Round;

/// The mesh comes to rest after each round, and is measured.
const ROUNDS: u64 = 10;
/// What takes longer than this is taken never to happen.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Parser)]
#[command(about = "Runs jobs through a mesh whose nodes keep dying")]
struct Plan {
    /// Jobs to run
    #[arg(long, default_value_t = 50_000_000, value_parser = clap::value_parser!(u64).range(ROUNDS..=10_000_000_000))]
    jobs: u64,
    /// The fewest nodes to crash or kill, spread evenly over the jobs
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(..=1_000_000_000))]
    deaths: u64,
    /// Nodes in the mesh, with one worker each
    #[arg(long, default_value_t = 12)]
    nodes: usize,
    /// Chooses the faults
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<()> {
    let plan = Plan::parse();
    let start = Instant::now();
    let answers: &'static Answers = Box::leak(Box::new(Answers::new(plan.jobs)));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build()?;
    let alone = Usage::now()?;
    // No restart budget: nodes crash faster here than any supervisor should put up with.
    let builder = Mesh::builder().nodes(plan.nodes).workers_per_node(1).max_jobs(8192).max_restarts(usize::MAX);
    let mesh = work::add_tasks(builder, runtime.handle().clone(), answers).elect_with(ChangRoberts).start()?;
    let reaper = Reaper::start(mesh.clone(), plan.seed);
    let threads = Usage::now()?.threads;
    let deaths_after = |jobs: u64| plan.deaths * jobs / plan.jobs;

    println!("{:>12} {:>8} {:>8} {:>8} {:>8}", "jobs", "deaths", "threads", "MiB", "seconds");
    let (mut memory, mut inputs) = (Vec::new(), 0);
    for round in 1..=ROUNDS {
        let (end, mut submitter) = (plan.jobs * round / ROUNDS, Round::new(&mesh));
        for number in plan.jobs * (round - 1) / ROUNDS..end {
            submitter.submit(&mesh, answers, number)?;
            if deaths_after(number + 1) > deaths_after(number) {
                reaper.demand(deaths_after(number + 1))?;
            }
        }
        let deaths = reaper.rest()?;
        mesh.wait_until_settled(PATIENCE)?;
        mesh.wait_for_leader(PATIENCE)?;
        ensure!(soon(|| answers.heard() >= end), "{} jobs are lost", end - answers.heard());
        submitter.check_group()?;
        inputs += submitter.inputs;
        answers.check(end + inputs, &mesh.snapshot().counters)?;
        let usage = rest_at(threads)?;
        let seconds = start.elapsed().as_secs_f64();
        println!("{end:>12} {deaths:>8} {:>8} {:>8.1} {seconds:>8.1}", usage.threads, usage.mebibytes);
        memory.push(usage.mebibytes);
    }

    drop(reaper);
    let counters = mesh.snapshot().counters;
    let report = mesh.shutdown();
    ensure!(report.cut_short == 0 && report.abandoned == 0, "the shutdown was not clean: {report:?}");
    rest_at(alone.threads)?;
    usage::check_flat(&memory)?;
    ensure!(counters.crashes + counters.kills >= plan.deaths, "too few nodes died");
    println!(
        "none lost, none answered twice; {} reassigned, {} resent, {} stolen, {} ran again; {} elections",
        counters.reassigned,
        counters.resent,
        counters.stolen,
        answers.runs.load(Relaxed) - plan.jobs,
        counters.elections,
    );
    Ok(())
}

/// Waits for the threads of dead nodes to end.
fn rest_at(threads: u64) -> Result<Usage> {
    let rests = soon(|| Usage::now().is_ok_and(|usage| usage.threads == threads));
    let usage = Usage::now()?;
    ensure!(rests, "there are {} threads, where there were {threads}", usage.threads);
    Ok(usage)
}

fn soon(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !holds() && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(1));
    }
    holds()
}
