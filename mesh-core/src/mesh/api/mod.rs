//! What a host holds: the builder, the handle and tickets.

mod accept;
mod batch;
mod builder;
mod draft;
mod fronts;
mod handle;
mod kept;
mod nodes;
mod periodic;
mod promise;
mod stored;
mod submit;
mod ticket;

pub use builder::Builder;
pub use handle::Mesh;
pub use promise::Promise;
pub use ticket::{Canceller, Ticket};
