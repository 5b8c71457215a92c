//! The mesh beside other pools. An argument picks the comparisons whose titles contain it.

mod latency;
mod pools;
mod processes;
mod resources;
mod scaling;
mod tasks;
mod throughput;

use rootmesh_tests::bench::cores;

fn main() {
    tasks::waiting();
    for workers in [cores(), 4 * cores()] {
        throughput::compare(workers);
        latency::compare(workers);
        resources::compare(workers);
        tasks::compare(workers);
    }
    latency::recovery();
    scaling::compare();
    processes::compare();
    resources::memory();
}
