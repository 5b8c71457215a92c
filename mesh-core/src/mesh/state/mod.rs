//! What the threads of one mesh share. Each part owns its lock and its methods.

mod bounds;
mod custodian;
mod errands;
mod intake;
mod registry;
mod roster;
mod shared;
mod timer;
mod waits;

pub(crate) use bounds::Volume;
pub(crate) use custodian::Custodian;
pub(crate) use errands::Errand;
pub(crate) use intake::{Entrance, Pass, Phase};
pub(crate) use registry::{Move, Place, Registry, Root};
pub(crate) use roster::CLEAN_UP_TIME;
pub use shared::ShutdownReport;
pub(crate) use shared::{Parts, Shared};
pub(crate) use timer::{Alarm, Moment, TaskKey};
pub(crate) use waits::{Runs, Wait};
