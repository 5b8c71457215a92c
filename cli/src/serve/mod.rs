//! The web front. Each module builds only on those listed before it.
//!
//! | Module | Holds |
//! |---|---|
//! | `options`, `problem`, `guard` | The server's flags, its error replies, and who may ask what. |
//! | `handlers`, `cluster`, `store`, `backend` | What the operator named, where jobs are kept, and the mesh that runs them. |
//! | `bodies`, `activity` | Bodies on their way in and out, and the recent past. |
//! | `front` | All of that, for one server. |
//! | `routes` | What each request does. |
//! | `threads`, `connections` | Who serves a connection, the socket, and the limits on clients. |

mod activity;
mod backend;
mod bodies;
mod cluster;
mod connections;
mod front;
mod guard;
mod handlers;
mod options;
mod problem;
mod routes;
mod store;
mod threads;

use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rootmesh_core::Builder;

use self::backend::Backend;
pub use self::cluster::{ClusterOptions, with_flags};
use self::connections::Connections;
use self::front::Front;
use self::guard::Guard;
pub use self::handlers::HandlerOptions;
use self::handlers::NamedHandler;
pub use self::options::ServerOptions;
pub use self::store::{Store, StoreOptions};
pub use self::threads::Threads;
use crate::exit::Exit;
use crate::output::say;
use crate::platform::Stops;

/// Serves until a signal or Ctrl-C, and then lets the accepted jobs finish.
pub async fn until_stopped(
    options: &ServerOptions,
    builder: Builder,
    handlers: Vec<NamedHandler>,
    store: Store,
    threads: &Threads,
) -> anyhow::Result<Exit> {
    let connections = Connections::listen(options)?;
    let address = connections.address()?;
    let guard = Guard::from_environment(address.ip(), &options.allowed_hosts)?;
    let (builder, file) = store.add_to(builder)?;
    let backend = Backend::start(builder, handlers).map_err(with_flags)?;
    let front = Arc::new(Front::new(backend, guard, options));
    let mut stops = Stops::listen()?;
    announce(address, &front.guard, file.as_deref())?;

    let backend = &front.backend;
    let draining = async {
        stops.next().await;
        let deadline = backend.mesh.settings().shutdown_timeout;
        say(format_args!("stopping: accepted jobs have {deadline:?} to finish; a second signal ends them now"));
        tokio::select! {
            cut_short = backend.stop(deadline) => cut_short,
            () = stops.next() => backend.stop(Duration::ZERO).await,
        }
    };
    // The socket stays open while jobs drain, so that tickets can be collected and `/healthz` can say why not.
    let cut_short = tokio::select! {
        cut_short = draining => cut_short,
        never = connections.serve(&front, threads) => match never {},
        never = front.activity.record(&backend.mesh) => match never {},
    };
    connections.close().await;
    if cut_short > 0 {
        say(format_args!("error: the stop cut {cut_short} of the jobs short; `shutdown_timeout` sets their time"));
    }
    Ok(if cut_short > 0 { Exit::Failed } else { Exit::Success })
}

/// Writes once, so that a reader may close the pipe after the first line.
fn announce(listening: SocketAddr, guard: &Guard, file: Option<&Path>) -> io::Result<()> {
    let mut address = listening;
    if listening.ip().is_unspecified() {
        address.set_ip(if listening.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let mut text = format!("Serving on http://{address}\n");
    if let Some(token) = guard.generated_token() {
        text += &format!("Admin token: {token}\n");
    }
    if !listening.ip().is_loopback() {
        text += &format!("Other machines can reach {listening}, so jobs need a token too\n");
    }
    if let Some(file) = file {
        text += &format!("Keeping jobs in {}\n", file.display());
    }
    io::stdout().write_all(text.as_bytes())
}
