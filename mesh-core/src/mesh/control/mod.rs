//! The control path: joins, deaths, recovery and elections, and the threads that a mesh is made of.

mod campaign;
#[cfg(all(test, feature = "model-check"))]
mod interleavings;
mod manager;
mod membership;
mod shutdown;
#[cfg(all(test, not(feature = "model-check")))]
mod simulation;
mod stuck;
mod supervisor;
#[cfg(test)]
mod testing;
mod timekeeper;
mod watchdog;
mod worker;

pub(crate) use supervisor::{add_nodes, start_leader_tasks};
pub(crate) use timekeeper::start_timer;
