//! The checker beside stateright, and on one thread beside several.
//!
//! Each measurement is a child process, so that its peak memory is its own.

mod chang_roberts;
mod raft;

use std::cell::Cell;
use std::process::Command;
use std::time::Instant;

use rootmesh_algorithms::{ChangRoberts, Ghs, Peterson, Raft};
use rootmesh_core::election::{Generator, Network};
use rootmesh_lab::check::Checker;
use rootmesh_tests::bench::{Comparison, wanted};

const CHILD: &str = "ROOTMESH_BENCH_CHILD";

/// The number of states of one job.
fn search(job: &str, threads: usize) -> u64 {
    let checker = Checker::new().threads(threads);
    let ring = |nodes: usize| Network::ring(1..=nodes as u64).unwrap();
    let complete = |nodes: u64| Generator::Complete(nodes).build_with_ids(Vec::from_iter(1..=nodes), 0).unwrap();
    let report = match job {
        "their ring" => return chang_roberts::check(),
        "their raft" => return raft::check(threads),
        "ring" => checker.unordered(false).reduction(false).run(&ChangRoberts, &ring(chang_roberts::NODES)),
        "raft" => checker.crashes(1).restarts(1).losses(1).timeouts(1).run(&Raft::new(), &complete(raft::NODES as u64)),
        "ghs" => checker.run(&Ghs, &complete(6)),
        "orders" => checker.every_order(true).other_ids(false).run(&Peterson, &ring(8)),
        nodes => checker.unordered(false).run(&ChangRoberts, &ring(nodes.parse().unwrap())),
    };
    Some(report.unwrap()).filter(|report| report.is_ok()).unwrap().states
}

/// Prints the states, the milliseconds and the peak megabytes of one job.
fn child(order: &str) {
    let (job, threads) = order.split_once('/').unwrap();
    let start = Instant::now();
    let states = search(job, threads.parse().unwrap());
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    println!("{states} {milliseconds} {}", peak.trim().parse::<f64>().unwrap() * 1024.0 / 1e6);
}

fn measure(job: &str, threads: usize) -> [f64; 3] {
    let output =
        Command::new(std::env::current_exe().unwrap()).env(CHILD, format!("{job}/{threads}")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let numbers = Vec::from_iter(String::from_utf8(output.stdout).unwrap().split_whitespace().flat_map(str::parse));
    numbers.try_into().unwrap()
}

/// Compares two contenders, each a name, a job and its threads. They must count the same states.
fn compare(title: &str, rounds: usize, contenders: [(&str, &str, usize); 2]) {
    let last = [Cell::new([0.0; 3]), Cell::new([0.0; 3])];
    let mut comparison = Comparison::new(title, "ms");
    for ((name, job, threads), last) in contenders.into_iter().zip(&last) {
        comparison = comparison.with(name, move || {
            last.set(measure(job, threads));
            last.get()[1]
        });
    }
    comparison.run(rounds);
    if wanted(title) {
        let [[states, _, peak], [other_states, _, other_peak]] = last.map(Cell::into_inner);
        println!("  states: {states} and {other_states}; peak memory: {peak:.0} MB and {other_peak:.0} MB");
        assert_eq!(states, other_states);
    }
}

fn main() {
    if let Ok(order) = std::env::var(CHILD) {
        return child(&order);
    }
    let cores = std::thread::available_parallelism().unwrap().get();
    println!("{cores} cores");
    compare(
        "peer, unreduced chang-roberts, 12 ids, 1 thread",
        3,
        [("rootmesh", "ring", 1), ("stateright", "their ring", 1)],
    );
    for threads in std::collections::BTreeSet::from([1, cores]) {
        let title = format!("peer, raft, 3 nodes, one fault of each kind, threads: {threads}");
        compare(&title, 1, [("rootmesh", "raft", threads), ("stateright", "their raft", threads)]);
    }
    for (title, job) in [
        ("raft, 3 nodes, one fault of each kind", "raft"),
        ("unreduced chang-roberts, 12 ids", "ring"),
        ("ghs, 6 nodes all linked", "ghs"),
        ("peterson, every order of 8 ids", "orders"),
    ] {
        compare(&format!("cores, {title}"), 3, [("1 thread", job, 1), (&format!("{cores} threads"), job, cores)]);
    }
    for nodes in ["100", "1000"].into_iter().filter(|_| wanted("with reduction")) {
        let [states, milliseconds, megabytes] = measure(nodes, 1);
        println!("with reduction, {nodes} ids: {states} states, {milliseconds:.1} ms, {megabytes:.0} MB");
    }
}
