//! Why a plugin cannot be loaded.

use std::path::PathBuf;

use crate::abi::{ABI, MAX_KINDS};

/// A plugin that cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot load the plugin {}: {problem}", path.display())]
#[non_exhaustive]
pub struct LoadError {
    /// The path as it was given.
    pub path: PathBuf,
    /// What is wrong.
    pub problem: LoadProblem,
}

/// What is wrong with a plugin.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum LoadProblem {
    #[error("{cause}; build it, and give the path of the shared library")]
    Missing { cause: String },
    #[error("the system cannot open it as a shared library: {cause}")]
    NotALibrary { cause: String },
    #[error(
        "the library is not a plugin, as it has no symbol rootmesh_plugin_v{ABI}; \
         add `rootmesh_plugins::export!` in Rust, or ROOTMESH_PLUGIN_EXPORT in C"
    )]
    NotAPlugin,
    #[error("it was built for plugin ABI {abi}, but this host has ABI {ABI}; upgrade the host, or rebuild the plugin")]
    OtherAbi { abi: u32 },
    #[error("its {table} is too short, with {size} bytes of at least {least}; set `size` to sizeof({table})")]
    ShortTable { table: &'static str, size: usize, least: usize },
    #[error("it has no {entry}, which every plugin must give")]
    MissingEntry { entry: &'static str },
    #[error("{name:?} cannot name an algorithm; use 1 to 64 ASCII letters, digits, '-' and '_'")]
    BadName { name: String },
    #[error("it has two algorithms named {name:?}; give one of them another name")]
    RepeatedName { name: String },
    #[error("{algorithm} has `{field}` = {value}, which this host does not know; use a constant of its header")]
    UnknownValue { algorithm: String, field: &'static str, value: u32 },
    #[error("{algorithm} has {kinds} kinds of message, past the limit of {MAX_KINDS}")]
    TooManyKinds { algorithm: String, kinds: u32 },
    #[error("{reason}")]
    Refused { reason: String },
    #[error("{algorithm} has {timers} timers, past the limit of {MAX_KINDS}")]
    TooManyTimers { algorithm: String, timers: u32 },
    #[error("{algorithm} declares ROOTMESH_PLUGIN_TIMERS, but has no `{entry}`; add that to its table")]
    UnmetTimers { algorithm: String, entry: &'static str },
}
