//! A self-healing job mesh and leader elections, on the threads of one program.
//!
//! A [`Mesh`] is a pool of supervised nodes. Roots take jobs and leaves run them, and the mesh keeps answering when
//! workers, leaves and roots die. A job may run more than once; every accepted job gets exactly one outcome.
//!
//! ```
//! use rootmesh_core::{JobError, Mesh};
//!
//! let mesh = Mesh::builder().workers(4).start()?;
//! let poison = mesh.submit_fn(|_job| -> u64 { panic!("poison") })?;
//! let sum = mesh.submit_fn(|_job| (1..=100u64).sum::<u64>())?;
//! mesh.crash(mesh.snapshot().nodes[3].id)?;
//!
//! assert!(matches!(poison.wait(), Err(JobError::Crashed { attempts: 3, .. })));
//! assert_eq!(sum.wait()?, 5050);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`election`] module has the traits that election algorithms are written on, and runs them on threads and in a
//! simulator. The same algorithms elect the mesh's leader; the `rootmesh-algorithms` crate has the classic ones.

pub mod election;
#[doc(hidden)]
pub mod internal;
mod mesh;
mod panics;
mod platform;

pub use mesh::*;
#[doc(hidden)]
pub use platform::{anchor_main_thread, host};
