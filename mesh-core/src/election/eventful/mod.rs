//! Runs that have timers, chance or faults. A [`World`](world::World) holds the processors and applies the model; the
//! two runners only say what time it is, and carry messages. Classic runs take the leaner paths of `simulator` and
//! `threads`.
//!
//! Within one tick, faults come first, then messages, then timers.

mod alarms;
mod chronicle;
mod ending;
mod patience;
mod strikes;
mod weather;
mod world;

pub(super) mod simulator;
pub(super) mod threads;
