//! What a host holds: the builder, the handle and tickets.

mod accept;
mod batch;
mod builder;
mod handle;
mod keyed;
mod nodes;
mod outside;
mod periodic;
mod promise;
mod submit;
mod ticket;

pub use builder::Builder;
pub use handle::Mesh;
pub use outside::Outside;
pub use promise::Promise;
pub use ticket::{Canceller, Ticket};
