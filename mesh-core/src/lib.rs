//! A self-healing job mesh and leader elections, on the threads of one program.

pub mod election;
mod panics;

/// What the plugin export macro builds on. It is no part of the public API.
#[doc(hidden)]
pub mod internal {
    pub use crate::election::Running;
    pub use crate::panics::catch;
}
