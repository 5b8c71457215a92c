//! The C API of Rootmesh. The doc comments here become `include/rootmesh.h`, which is its reference.
//!
//! | Module | Holds |
//! |---|---|
//! | `status` | Statuses, the last error, and the guard that every entry runs in. |
//! | `arguments` | What crosses the boundary: text, buffers, handles, user data. |
//! | `library` | What belongs to the process: the version, the log, algorithms and plugins. |
//! | `mesh`, `election`, `cluster` | One file for each kind of handle. |
//!
//! Only C calls this crate, and the header is its contract. So a nullable pointer to one value is written as an
//! `Option` of a reference or `Box`, which has the same ABI, and a callback as a safe function.
//!
//! To add calls, write them out in a module (cbindgen expands no macros), run `make header`, and add their names to
//! `tests/c/abi/symbols.txt`. A module behind a cargo feature needs its line under `[defines]` in `cbindgen.toml`.

#![allow(unsafe_code)] // Every exported symbol is unsafe code.
#![allow(non_camel_case_types)] // Types have their C names.

// The header follows this order.
mod status;

mod arguments;
mod library;
mod mesh;

mod election;

#[cfg(feature = "cluster")]
mod cluster;
