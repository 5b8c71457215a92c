//! Rootmesh jobs that survive `kill -9` and power cuts, in one SQLite file that the processes of a machine can share.
//!
//! ```
//! use rootmesh_core::Mesh;
//! use rootmesh_sqlite::Sqlite;
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("jobs.db");
//! let first_life = Mesh::builder().store(Sqlite::open(&path)?).start()?;
//! let id = first_life.submit("shout", "hello")?.id(); // It is on disk now.
//! first_life.shutdown();
//!
//! let builder = Mesh::builder().handler("shout", |job| Ok(job.payload().to_ascii_uppercase()));
//! let second_life = builder.store(Sqlite::open(&path)?).start()?;
//! assert_eq!(second_life.collect(id)?.wait()?, b"HELLO");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Named jobs go to the file. Closures stay in memory, and die with their process.

// Each module builds only on those listed before it.
//
// | Module             | Answers                                                          |
// |--------------------|------------------------------------------------------------------|
// | `error`, `options` | What can go wrong, and what can a host choose?                   |
// | `platform`         | What does each operating system offer?                           |
// | `file`             | Is this a file that can be used, and which of its members live?  |
// | `tables`           | What is in it? All SQL on jobs is here, with no thread or clock. |
// | `writer`, `reader` | When is it written and read? One thread each.                    |
// | `store`, `enqueue` | What can a host and a mesh call?                                 |

mod enqueue;
mod error;
mod file;
mod options;
mod platform;
mod reader;
mod store;
mod tables;
mod writer;

pub use error::SqliteError;
pub use options::{Durability, Options};
/// The version whose transactions [`Sqlite::enqueue`] takes.
pub use rusqlite;
pub use store::Sqlite;
