//! A Rootmesh mesh across machines, on NATS JetStream.
//!
//! Each process embeds its own mesh and pulls jobs from a shared queue. One process at a time leads, and runs the leader
//! tasks and schedules. Keep the builder, and [`join`](Join::join) where it had `start`:
//!
//! ```no_run
//! use rootmesh_cluster::{Config, Join};
//! use rootmesh_core::Mesh;
//!
//! let cluster = Mesh::builder()
//!     .handler("upper", |job| Ok(job.payload().to_ascii_uppercase()))
//!     .join(Config::new("nats://127.0.0.1:4222", "demo"))?;
//! assert_eq!(cluster.submit("upper", "mesh")?.wait()?, b"MESH");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Nats`] is the same cluster as the store of a plain `Mesh`.
//!
//! A job runs **at least once**, so handlers must be safe to repeat. Every accepted job gets exactly one outcome.
//!
//! The crate runs its own Tokio runtime on one thread. Its futures work on any runtime, or none.

// Each module builds only on those before it:
//
// error, ids, names, records, job    vocabulary and stored formats
// complaints, access, config, tls    what a connection needs, and what it reports
// connect, server, writes, layout    the connection, and the streams on it
// session                            what the tasks of one process share
// outcomes, notes, failed, receipts  what is stored of a job after its record
// registers, listing                 the lease and the schedules; finding jobs
// health, presence                   whether a job could run, and who the members are
// waiting, submit, batch             the submitting side
// holding, lanes, pull               the working side
// driver, store                      the thread, and the store that a mesh sees
// status, handle                     the public front

mod access;
mod batch;
mod complaints;
mod config;
mod connect;
mod driver;
mod error;
mod failed;
mod handle;
mod health;
mod holding;
mod ids;
mod job;
mod lanes;
mod layout;
mod listing;
mod names;
mod notes;
mod outcomes;
mod presence;
mod pull;
mod receipts;
mod records;
mod registers;
mod retries;
mod server;
mod session;
mod status;
mod store;
mod submit;
mod tls;
mod waiting;
mod writes;

pub use access::Access;
/// The NATS client, for the [`ConnectOptions`](async_nats::ConnectOptions) that [`Access`] does not cover.
pub use async_nats;
pub use config::{Config, Settings};
pub use error::Error;
pub use handle::{Cluster, Join};
pub use status::{Member, Status};
pub use store::Nats;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
