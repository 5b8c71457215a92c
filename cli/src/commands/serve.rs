//! `rootmesh serve`.

use std::time::Duration;

use anyhow::Context;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::Settings;

use crate::exit::Exit;
use crate::mesh_options::MeshOptions;
use crate::platform;
use crate::serve::{self, HandlerOptions, ServerOptions, StoreOptions, Threads};

/// Whoever stops a service expects it to end, where a library waits for every job.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(after_help = "\
Environment:
  ROOTMESH_ADMIN_TOKEN  The token that shows jobs and controls the mesh [default: a random one, printed at the start]
  ROOTMESH_JOB_TOKEN    A token that can only submit jobs. With it, jobs need a token on loopback too
  ROOTMESH_NATS_URL     With --cluster, it stands in for --nats, and keeps a password off the command line")]
pub struct Arguments {
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    handlers: HandlerOptions,
    #[command(flatten)]
    mesh: MeshOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let mut config = arguments.mesh.read()?;
    if config.settings.shutdown_timeout == Settings::default().shutdown_timeout {
        config.settings.shutdown_timeout = SHUTDOWN_TIMEOUT;
    }
    platform::share_ctrl_z()?;
    let handlers = arguments.handlers.read(config.handlers.clone())?;
    let builder = config.builder(catalogue)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let (runtime, threads) =
        runtime.and_then(|it| Ok((it, Threads::start()?))).context("cannot start the server's threads")?;
    let store = arguments.store.read(arguments.server.port(), config.store, config.cluster)?;
    runtime.block_on(serve::until_stopped(&arguments.server, builder, handlers, store, &threads))
}
