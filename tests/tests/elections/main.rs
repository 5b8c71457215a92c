//! Elections: the algorithms, their networks, both runners and traces.

mod bully;
mod catalogue;
mod faults;
mod knowledge;
mod networks;
mod properties;
mod raft;
mod simulator;
mod sketches;
mod support;
mod time;
mod timers;
mod traces;
mod traversals;
mod vectors;
mod waves;
mod worst;
mod wrong;
