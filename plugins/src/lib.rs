//! Election algorithms as shared libraries: [`load`] reads one, and [`export!`] makes one.
//!
//! The ABI is plain C, and `rootmesh_plugin.h` defines it. A plugin is trusted code: it runs inside the host, with all
//! of the host's rights.
//!
//! ```no_run
//! use rootmesh_core::election::{Network, Options};
//!
//! for algorithm in rootmesh_plugins::load("libyo_yo.so")? {
//!     let election = algorithm.elect(&Network::ring([5, 2, 9])?, &Options::new())?;
//!     println!("{algorithm:?} elects {}", election.leader);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![allow(unsafe_code)] // Every call across a C ABI is unsafe.

#[doc(hidden)]
pub mod abi;
#[doc(hidden)]
pub mod export;
mod host;
#[cfg(feature = "sources")]
#[doc(hidden)]
pub mod sources;

pub use host::{LoadError, LoadProblem, load};
