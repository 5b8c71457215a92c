//! The store that `rootmesh jobs` works on.

use std::path::PathBuf;

use anyhow::{Context, bail};
use rootmesh_core::Mesh;

use crate::mesh_options::MeshConfig;
use crate::output::say;
use crate::serve::{ClusterOptions, Store, with_flags};

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct Source {
    /// The SQLite file of a server, which need not be running
    #[arg(long, value_name = "FILE", conflicts_with = "joins")]
    store: Option<PathBuf>,
    /// The server's TOML file of settings, for its limits and its tables `store` and `cluster`
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Source {
    /// A mesh that runs no job. A file that is not there is made only if it `may_create` one.
    pub fn open(&self, may_create: bool) -> anyhow::Result<Mesh> {
        let MeshConfig { mut settings, store, cluster, .. } = MeshConfig::read(self.config.as_deref())?;
        (settings.workers, settings.nodes, settings.workers_per_node) = (Some(1), None, None);
        (settings.min_roots, settings.max_children) = (None, None);
        let store = match (self.cluster.read(cluster)?, &self.store) {
            (Some(nats), _) => Store::Cluster(nats.submit_only().into()),
            (None, None) => bail!("say where the jobs are: --store FILE, such as rootmesh-8080.db, or --nats URL"),
            (None, Some(path)) if path.as_os_str() == "memory" => {
                bail!("only a server can reach its own memory; use its routes under /admin/jobs")
            }
            (None, Some(path)) => {
                match path.metadata() {
                    Err(_) if may_create => say(format_args!("making a new store, {}", path.display())),
                    found => _ = found.with_context(|| format!("there is no store at {}", path.display()))?,
                }
                Store::file(path.clone(), store)?
            }
        };
        store.add_to(Mesh::builder().settings(settings))?.0.start().map_err(with_flags)
    }
}
