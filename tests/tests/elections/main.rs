//! Elections: the algorithms, their networks, both runners and traces.

mod catalogue;
mod networks;
mod properties;
mod simulator;
mod sketches;
mod support;
mod time;
mod traces;
mod traversals;
mod vectors;
mod waves;
mod worst;
mod wrong;
