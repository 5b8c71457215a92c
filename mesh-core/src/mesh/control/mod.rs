//! The control path: joins, deaths, recovery and elections, and the threads that a mesh is made of.

mod campaign;
pub(crate) mod manager;
pub(crate) mod membership;
pub(crate) mod shutdown;
mod streak;
mod stuck;
pub(crate) mod supervisor;
pub(crate) mod timekeeper;
mod watchdog;
pub(crate) mod worker;
