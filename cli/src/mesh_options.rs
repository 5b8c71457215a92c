//! The flags and the settings file that shape a mesh, for `run` and `serve`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::{Builder, Mesh, Settings};
use serde::Deserialize;

const DEFAULT_ALGORITHM: &str = "chang-roberts";

#[derive(clap::Args)]
#[command(next_help_heading = "Mesh")]
pub struct MeshOptions {
    /// Jobs that run at once, in all [default: one for each core]
    #[arg(long, value_name = "N", conflicts_with = "nodes")]
    workers: Option<usize>,
    /// Nodes to start with, roots included
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,
    /// Worker threads of each node
    #[arg(long, value_name = "N")]
    workers_per_node: Option<usize>,
    /// Roots to keep [default: 2]
    #[arg(long, value_name = "N")]
    min_roots: Option<usize>,
    /// Leaves that saturate a root [default: 8]
    #[arg(long, value_name = "N")]
    max_children: Option<usize>,
    /// How the roots elect their leader [default: chang-roberts]
    #[arg(long, value_name = "NAME")]
    algorithm: Option<String>,
    /// A TOML file of settings. Flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write each job's way through the mesh to this file, for Perfetto to show. The newest 64 MiB are kept
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// What the flags and the file come to.
#[derive(Default)]
pub struct MeshConfig {
    pub settings: Settings,
    algorithm: Option<String>,
    trace: Option<PathBuf>,
    /// The file's `handlers`, `store` and `cluster` tables, which `run` does not read.
    pub handlers: toml::Table,
    pub store: toml::Table,
    pub cluster: toml::Table,
}

impl MeshOptions {
    pub fn read(&self) -> anyhow::Result<MeshConfig> {
        let mut config = MeshConfig::read(self.config.as_deref())?;
        let settings = &mut config.settings;
        // Either flag replaces the file's way of giving the size.
        if self.workers.is_some() || self.nodes.is_some() {
            (settings.workers, settings.nodes) = (self.workers, self.nodes);
        }
        settings.workers_per_node = self.workers_per_node.or(settings.workers_per_node);
        settings.min_roots = self.min_roots.or(settings.min_roots);
        settings.max_children = self.max_children.or(settings.max_children);
        config.algorithm = self.algorithm.clone().or(config.algorithm);
        config.trace = self.trace.clone();
        Ok(config)
    }
}

impl MeshConfig {
    pub fn read(file: Option<&Path>) -> anyhow::Result<MeshConfig> {
        let read = |path: &Path| MeshConfig::from_file(path).with_context(|| format!("cannot use {}", path.display()));
        Ok(file.map(read).transpose()?.unwrap_or_default())
    }

    fn from_file(path: &Path) -> anyhow::Result<MeshConfig> {
        let mut table: toml::Table = std::fs::read_to_string(path)?.parse()?;
        let algorithm = table.remove("algorithm").map(String::deserialize).transpose().context("in `algorithm`")?;
        let mut take = |key| table.remove(key).map(toml::Table::deserialize).transpose().context(format!("in `{key}`"));
        let (handlers, cluster) = (take("handlers")?.unwrap_or_default(), take("cluster")?.unwrap_or_default());
        let store = take("store").context("`store` is a table of options; --store names the file")?.unwrap_or_default();
        Ok(MeshConfig { settings: table.try_into()?, algorithm, trace: None, handlers, store, cluster })
    }

    pub fn builder(&self, catalogue: &Catalogue) -> anyhow::Result<Builder> {
        let algorithm = catalogue.get(self.algorithm.as_deref().unwrap_or(DEFAULT_ALGORITHM))?;
        let builder = Mesh::builder().settings(self.settings.clone()).elect_with(algorithm);
        Ok(self.trace.iter().fold(builder, Builder::trace))
    }
}
