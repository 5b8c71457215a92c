//! Where the server keeps its jobs: in a file, in memory or in a cluster.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use bytesize::ByteSize;
use rootmesh_cluster::Nats;
use rootmesh_core::Builder;
use rootmesh_sqlite::{Durability, Options, Sqlite};
use serde::Deserialize;

use super::cluster::ClusterOptions;

const MEMORY: &str = "memory";

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct StoreOptions {
    /// The SQLite file that keeps jobs through a restart, or `memory` [default: rootmesh-PORT.db; with port 0, memory]
    #[arg(long, value_name = "FILE|memory", conflicts_with = "joins")]
    store: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// The `store` table of the settings file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileSettings {
    durability: Durability,
    #[serde(with = "humantime_serde")]
    keep_results: Option<Duration>,
    max_wal_bytes: Option<ByteSize>,
    adopt: bool,
    trust_file_system: bool,
}

/// A choice that has touched nothing yet.
pub enum Store {
    Memory,
    Cluster(Box<Nats>),
    File { path: PathBuf, options: Options, is_default: bool },
}

impl StoreOptions {
    /// `port` is the one that was asked for. The tables are those of the settings file.
    pub fn read(&self, port: u16, store: toml::Table, cluster: toml::Table) -> anyhow::Result<Store> {
        let options = options_in(store)?;
        Ok(match (self.cluster.read(cluster)?, &self.store) {
            (Some(nats), _) => Store::Cluster(nats.into()),
            (None, Some(path)) if path.as_os_str() == MEMORY => Store::Memory,
            (None, Some(path)) => Store::File { path: path.clone(), options, is_default: false },
            // Nothing would tell the next life of this server from another.
            (None, None) if port == 0 => Store::Memory,
            (None, None) => Store::File { path: format!("rootmesh-{port}.db").into(), options, is_default: true },
        })
    }
}

fn options_in(table: toml::Table) -> anyhow::Result<Options> {
    let FileSettings { durability, keep_results, max_wal_bytes, adopt, trust_file_system } =
        table.try_into().context("in the table `store`")?;
    let options = Sqlite::options().durability(durability).adopt(adopt).trust_file_system(trust_file_system);
    let options = keep_results.into_iter().fold(options, Options::keep_results);
    Ok(max_wal_bytes.iter().map(ByteSize::as_u64).fold(options, Options::max_wal_bytes))
}

impl Store {
    /// `settings` is the `store` table of the settings file.
    pub fn file(path: PathBuf, settings: toml::Table) -> anyhow::Result<Store> {
        Ok(Store::File { path, options: options_in(settings)?, is_default: false })
    }

    /// Returns the file's path too, if there is one.
    pub fn add_to(self, builder: Builder) -> anyhow::Result<(Builder, Option<PathBuf>)> {
        match self {
            Store::Memory => Ok((builder, None)),
            Store::Cluster(nats) => Ok((builder.store(*nats), None)),
            Store::File { path, options, is_default } => {
                let advice =
                    "give --store FILE to keep jobs elsewhere, or --store memory to keep none through a restart";
                let file = options.open(path);
                let file =
                    file.map_err(|error| if is_default { anyhow!("{error}\n{advice}") } else { error.into() })?;
                let path = Path::to_owned(file.path());
                Ok((builder.store(file), Some(path)))
            }
        }
    }
}
