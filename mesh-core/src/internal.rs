//! What the plugins and lab crates build on. It is no part of the public API.

pub use crate::election::{Milestones, Rules, Running, Services, simulate_for_host};
pub use crate::panics::catch;

/// The source of [`crate::election`].
#[cfg(feature = "sources")]
pub static ELECTION_SOURCE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src/election");

/// The other files that it needs, and this one.
#[cfg(feature = "sources")]
pub static OTHER_SOURCES: [(&str, &str); 2] =
    [("internal.rs", include_str!("internal.rs")), ("panics.rs", include_str!("panics.rs"))];
