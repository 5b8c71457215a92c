//! A seeded simulator of a whole mesh, with no threads.
//!
//! The managers, registry, ledgers, claims and job path are the real ones. The simulator stands in for the threads: at
//! each step it draws one thing that a manager, supervisor, worker, the timer or the host could do next. A run is a few
//! storms of faults, each followed by a calm in which the mesh must mend itself.
//!
//! `ROOTMESH_SEEDS=10000` sets the number of runs, and `ROOTMESH_SEED=17` replays one.

mod jobs;
mod leaders;
mod model;
mod nodes;
mod quiet;
mod steps;
mod tasks;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;

use crate::mesh::testing::setup::number_in;
use crate::panics;
use world::World;

const DEFAULT_SEEDS: u64 = 300;

/// What the runs must reach between them, or their passing would show little.
const PATHS: [&str; 32] = [
    "a future overruns",
    "a group's job is cancelled with it",
    "a job is cancelled while it runs",
    "a job crashes on every attempt",
    "a job is parked",
    "a job is refused by a root with no leaves",
    "a job is resent after a leaf and its root die",
    "a job is resent after an orphan or a new root dies",
    "a job is retried",
    "a job is stolen",
    "a job misses its deadline",
    "a leader dies",
    "a leader resigns",
    "a leaf is promoted",
    "a leaf that has rejoined dies with jobs",
    "a node dies before it has joined",
    "a node dies under a future",
    "a node leaves",
    "a result from a dead node is dropped",
    "a root dies during an election",
    "a root is demoted",
    "a root reassigns the jobs of a dead leaf",
    "a shutdown cuts jobs short",
    "a step fails with its input",
    "a step runs",
    "a thief dies with stolen jobs",
    "a vote of an older election is dropped",
    "an attempt overruns",
    "an election times out",
    "an orphan becomes a root and reassigns its jobs",
    "an orphan dies before it has rejoined",
    "an orphan rejoins",
];

fn seeds() -> Range<u64> {
    number_in("ROOTMESH_SEED").map_or(0..number_in("ROOTMESH_SEEDS").unwrap_or(DEFAULT_SEEDS), |seed| seed..seed + 1)
}

fn run(seed: u64) -> World {
    let mut world = World::new(seed);
    if let Err(failure) = panics::catch(|| world.run()) {
        let steps: String = world.transcript.iter().map(|step| format!("  {step:?}\n")).collect();
        println!("{:?}, stealing: {}\n{steps}", world.shared.layout, world.shared.settings.work_stealing);
        panic!("ROOTMESH_SEED={seed} fails: {failure}");
    }
    world
}

#[test]
fn the_mesh_keeps_its_promises_under_any_order_of_faults() {
    let (mut runs_by_path, mut steps) = (BTreeMap::from(PATHS.map(|path| (path, 0))), 0);
    for seed in seeds() {
        let world = run(seed);
        steps += world.transcript.len();
        for path in world.reached {
            *runs_by_path.get_mut(path).unwrap_or_else(|| panic!("{path:?} is not in `PATHS`")) += 1;
        }
    }
    println!("{} seeds, {steps} steps. Runs in which: {runs_by_path:#?}", seeds().count());
    if seeds().count() as u64 >= DEFAULT_SEEDS {
        runs_by_path.retain(|_, runs| *runs == 0);
        assert!(runs_by_path.is_empty(), "no run reached {:?}", runs_by_path.keys());
    }
}

#[test]
fn a_seed_replays_the_same_run() {
    for seed in 0..20 {
        let (first, second) = (run(seed), run(seed));
        assert_eq!(first.transcript, second.transcript, "seed {seed}");
        assert_eq!(first.shared.counters(), second.shared.counters(), "seed {seed}");
    }
}
