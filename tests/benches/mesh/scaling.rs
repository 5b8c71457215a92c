//! How the time per job grows with ten times as much of something.

use rootmesh_core::{Builder, Mesh};
use rootmesh_tests::bench::{Comparison, cores, wanted};

use crate::pools::{Named, Pool};
use crate::throughput::{IN_FLIGHT, per_job_with};

/// `make` gives a mesh for an amount, and the jobs to keep in flight.
fn tenfold<P: Pool>(what: &str, small: usize, make: impl Fn(usize) -> (P, u64)) {
    let title = format!("scaling: empty jobs with {} {what} beside {small}", 10 * small);
    if wanted(&title) {
        let [many, few] = [10 * small, small].map(make);
        let cost = |(pool, in_flight): &(P, u64)| per_job_with(pool, 1, 200_000.max(2 * in_flight), *in_flight, |n| n);
        Comparison::new(title, "ns/job").with("more", || cost(&many)).with("fewer", || cost(&few)).run(9);
    }
}

fn with_handlers(count: usize) -> Named {
    let names = Vec::from_iter((0..count).map(|number| format!("handler-{number}")));
    let add = |builder: Builder, name: &String| builder.handler(name, |job| Ok(job.payload().to_vec()));
    Named(names.iter().fold(Mesh::builder(), add).start().unwrap(), names)
}

pub fn compare() {
    tenfold("workers", 4 * cores(), |workers| (Mesh::builder().workers(workers).start().unwrap(), IN_FLIGHT));
    for nodes in [10, 100] {
        tenfold("nodes", nodes, |nodes| (Mesh::builder().nodes(nodes).workers_per_node(1).start().unwrap(), IN_FLIGHT));
    }
    tenfold("in flight", 100_000, |jobs| (Mesh::builder().max_jobs(jobs).start().unwrap(), jobs as u64));
    tenfold("handlers", 1000, |handlers| (with_handlers(handlers), IN_FLIGHT));
}
