//! What a host can choose about its file.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What an accepted job survives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Durability {
    /// A power cut, or a crash of the system. Each commit waits for the disk.
    #[default]
    PowerCut,
    /// A crash of the process only. A power cut leaves a sound file, but may undo its last commits.
    ProcessCrash,
}

/// How to open a file: see [`Sqlite::options`](crate::Sqlite::options).
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) durability: Durability,
    pub(crate) keep_results: Duration,
    pub(crate) max_wal_bytes: u64,
    pub(crate) adopt: bool,
    pub(crate) trust_file_system: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            durability: Durability::default(),
            keep_results: Duration::from_secs(7 * 24 * 3600),
            max_wal_bytes: 1 << 30,
            adopt: false,
            trust_file_system: false,
        }
    }
}

impl Options {
    /// What an accepted job survives. Default: a power cut.
    pub fn durability(self, durability: Durability) -> Options {
        Options { durability, ..self }
    }

    /// How long a job that has succeeded can be collected, or `keep_keys` if that is longer. Past `max_key_bytes`, the
    /// oldest go early. Default: 7 days.
    pub fn keep_results(self, keep_results: Duration) -> Options {
        Options { keep_results, ..self }
    }

    /// New jobs are refused while another connection's open read keeps the log larger than this. Default: 1 GiB.
    pub fn max_wal_bytes(self, max_wal_bytes: u64) -> Options {
        Options { max_wal_bytes, ..self }
    }

    /// Whether to add the store's tables to a database that is not a store yet, and put it in WAL mode. Its
    /// `application_id` and `user_version` stay its own. Default: such a file is refused.
    pub fn adopt(self, adopt: bool) -> Options {
        Options { adopt, ..self }
    }

    /// Whether to use a file system that looks remote. It must have working locks and `mmap`, and no other machine may
    /// open the file. Default: it is refused.
    pub fn trust_file_system(self, trust_file_system: bool) -> Options {
        Options { trust_file_system, ..self }
    }
}
