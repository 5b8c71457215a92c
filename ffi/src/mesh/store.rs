//! The file that a mesh keeps its named jobs in.

use std::path::PathBuf;

use rootmesh_core::{Builder, Error};
use rootmesh_sqlite::{Durability, Options};

use crate::arguments::duration;
use crate::status::{Answer, Failure};

/// Durability: an accepted job survives a power cut. Each commit waits for the disk.
pub const ROOTMESH_DURABILITY_POWER_CUT: u64 = 0;
/// Durability: it survives a crash of the process. A power cut leaves a sound file, but may undo its last commits.
pub const ROOTMESH_DURABILITY_PROCESS_CRASH: u64 = 1;

#[derive(Default)]
pub(super) struct StoreConfig {
    pub path: Option<PathBuf>,
    options: Options,
}

impl StoreConfig {
    pub fn set(&mut self, name: &str, value: u64) -> Answer {
        let options = self.options.clone();
        self.options = match (name, value) {
            ("durability", ROOTMESH_DURABILITY_POWER_CUT) => options.durability(Durability::PowerCut),
            ("durability", ROOTMESH_DURABILITY_PROCESS_CRASH) => options.durability(Durability::ProcessCrash),
            ("durability", _) => {
                return Err(Failure::invalid(format!("`durability` is {value}; use a ROOTMESH_DURABILITY_ constant")));
            }
            ("keep_results", _) => options.keep_results(duration(value)),
            ("max_wal_bytes", _) => options.max_wal_bytes(value),
            ("adopt", _) => options.adopt(value != 0),
            ("trust_file_system", _) => options.trust_file_system(value != 0),
            _ => {
                let known = "durability, keep_results, max_wal_bytes, adopt, trust_file_system";
                return Err(Failure::invalid(format!("a store has no option named {name:?}; pick one of {known}")));
            }
        };
        Ok(())
    }

    pub fn add_to(&self, builder: Builder) -> Answer<Builder> {
        let Some(path) = &self.path else { return Ok(builder) };
        Ok(builder.store(self.options.clone().open(path).map_err(Error::from)?))
    }
}
