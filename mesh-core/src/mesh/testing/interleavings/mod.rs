//! The real job path under shuttle, which may switch threads at every lock, atomic and wake-up.
//!
//! A lost job or a lost wake-up shows as a deadlock, since the model has no clock to end a wait. Run it with
//! `--features model-check`; `ROOTMESH_SCHEDULES` sets the number of schedules for each scenario.

mod outcomes;
mod recovery;
mod schedules;
mod shutdown;
mod support;
mod wake_ups;
