//! Elections on their own, outside a mesh. The header follows this order.

mod network;
mod options;

mod faults;
mod run;

mod history;
