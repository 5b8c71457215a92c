//! How long one job takes there and back, and how long the mesh takes to mend.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::unbounded;
use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::Mesh;
use rootmesh_tests::bench::{Comparison, nanoseconds_per, quantile, wanted};

use crate::pools::{self, Pool};

/// Long enough for every thread to fall asleep.
const PAUSE: Duration = Duration::from_millis(1);
const PATIENCE: Duration = Duration::from_secs(10);

/// A quantile of the round trips, in microseconds, of as many as fit in a tenth of a second.
fn round_trip(pool: &dyn Pool, pause: Duration, fraction: f64) -> f64 {
    let (start, mut trips) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_millis(100) && trips.len() < 10_000 {
        thread::sleep(pause);
        trips.push(nanoseconds_per(1000, || _ = pool.run(1, 1, |n| n)));
    }
    quantile(&mut trips, fraction)
}

fn with_every_core_busy(busy: bool, body: impl FnOnce()) {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..if busy { thread::available_parallelism().unwrap().get() } else { 0 } {
            scope.spawn(|| while !std::hint::black_box(&done).load(Relaxed) {});
        }
        body();
        done.store(true, Relaxed);
    });
}

pub fn compare(workers: usize) {
    let (mesh, peers) = (pools::mesh(workers), pools::peers(workers));
    for (host, busy) in [("idle host", false), ("busy host", true)] {
        for (spacing, pause) in [("back to back", Duration::ZERO), ("after a pause", PAUSE)] {
            for (statistic, fraction) in [("median", 0.5), ("p99", 0.99)] {
                let title = format!("round trip {spacing}, {statistic}, {host}, {workers} workers");
                let ours = Comparison::new(title, "µs").with("rootmesh", || round_trip(&mesh, pause, fraction));
                let all = peers.iter().fold(ours, |comparison, (name, peer)| {
                    comparison.with(*name, move || round_trip(&**peer, pause, fraction))
                });
                with_every_core_busy(busy, || all.run(3));
            }
        }
    }
}

/// From the call to `kill` until the job that the leaf was running starts again.
fn leaf_death(mesh: &Mesh) -> f64 {
    let ((starts, started), (release, released)) = (unbounded(), unbounded::<()>());
    let ticket = mesh.submit_fn(move |job| {
        starts.send((job.node(), Instant::now())).unwrap();
        released.recv().ok();
    });
    let (leaf, _) = started.recv().unwrap();
    thread::sleep(PAUSE);
    let death = Instant::now();
    mesh.kill(leaf).unwrap();
    let (_, again) = started.recv().unwrap();
    drop(release);
    ticket.unwrap().wait().unwrap();
    mesh.add_node().unwrap();
    (again - death).as_secs_f64() * 1e6
}

fn leader_death(mesh: &Mesh) -> f64 {
    mesh.wait_until_settled(PATIENCE).unwrap();
    let leader = mesh.wait_for_leader(PATIENCE).unwrap();
    thread::sleep(PAUSE);
    let took = nanoseconds_per(1000, || {
        mesh.kill(leader.node).unwrap();
        mesh.wait_for_leader(PATIENCE).unwrap();
    });
    mesh.add_node().unwrap();
    took
}

pub fn recovery() {
    let deaths = [
        ("recovery from a leaf's death to its job running again", leaf_death as fn(&Mesh) -> f64),
        ("recovery from the leader's death to the next leader, 4 roots", leader_death),
    ];
    for (title, death) in deaths.into_iter().filter(|(title, _)| wanted(title)) {
        let mesh = Mesh::builder().nodes(10).min_roots(4).workers_per_node(1).elect_with(ChangRoberts).start().unwrap();
        Comparison::new(title, "µs")
            .with("recovery", || quantile(&mut Vec::from_iter((0..41).map(|_| death(&mesh))), 0.5))
            .with("round trip after a pause", || round_trip(&mesh, PAUSE, 0.5))
            .run(5);
    }
}
