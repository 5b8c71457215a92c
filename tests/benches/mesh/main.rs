//! The mesh beside other pools. An argument picks the comparisons whose titles contain it.

mod latency;
mod pools;
mod processes;
mod resources;
mod tasks;
mod throughput;

fn main() {
    tasks::waiting();
    for workers in [2, 8] {
        throughput::compare(workers);
        latency::compare(workers);
        resources::compare(workers);
        tasks::compare(workers);
    }
    latency::recovery();
    throughput::routing();
    processes::compare();
    resources::memory();
}
