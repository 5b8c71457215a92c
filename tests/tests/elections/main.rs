//! Elections: the algorithms, their networks, both runners and traces.

mod catalogue;
mod networks;
mod properties;
mod simulator;
mod support;
mod time;
mod traces;
mod traversals;
mod vectors;
mod wrong;
