//! The thread that talks to NATS, from connecting to leaving.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures_util::future::try_join_all;
use rootmesh_core::Error as MeshError;
use rootmesh_core::host::without_signals;
use rootmesh_core::store::Host;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::complaints::Complaints;
use crate::config::Config;
use crate::connect::connect;
use crate::error::Error;
use crate::layout::{Queue, Tries};
use crate::names::Names;
use crate::pull::{News, Puller};
use crate::server::Server;
use crate::session::{Phase, Session};
use crate::submit::Submitter;
use crate::waiting::Waiting;
use crate::{health, layout, presence};

/// How long leaving waits for a server that does not answer.
const FAREWELL: Duration = Duration::from_secs(3);
const LONGEST_MEMBER_NAME: usize = 255;

/// What it takes to get work done on the NATS thread.
#[derive(Clone)]
pub(crate) struct Link {
    pub submitter: Arc<Submitter>,
    pub puller: UnboundedSender<News>,
    pub runtime: Handle,
    /// The tasks that leaving waits for.
    pub duties: TaskTracker,
}

/// Starts the thread, and returns once the process is part of the cluster.
pub(crate) fn start(config: Config, host: Arc<dyn Host>, runs_jobs: bool) -> Result<(Link, JoinHandle<()>), Error> {
    let refused = |cause: std::io::Error| Error::from(MeshError::ThreadRefused { cause: cause.to_string() });
    let (tell, told) = mpsc::channel();
    let talk = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let link = runtime.block_on(open(config, host, runs_jobs));
            let _ = tell.send(link.clone());
            if let Ok(link) = link {
                runtime.block_on(stay(&link));
            }
            runtime.shutdown_background();
        }
        Err(cause) => _ = tell.send(Err(refused(cause))),
    };
    let talker =
        without_signals(|| thread::Builder::new().name("rm-cluster".to_owned()).spawn(talk)).map_err(refused)?;
    Ok((told.recv().unwrap_or(Err(Error::LEFT))?, talker))
}

async fn stay(Link { submitter, duties, .. }: &Link) {
    let session = &submitter.session;
    session.reaches(Phase::Stopping).await;
    duties.close();
    let farewell = async {
        duties.wait().await;
        session.server.confirm().await;
        session.store_receipts().await;
    };
    if session.server.is_connected() && timeout(FAREWELL, farewell).await.is_err() {
        log::warn!("left the cluster without the server's answer; what this process held is taken over in time");
    }
}

async fn open(config: Config, host: Arc<dyn Host>, runs_jobs: bool) -> Result<Link, Error> {
    let Config { servers, name, member, expected, access, connect_options, settings } = config;
    let names = Names::new(&name)?;
    settings.check()?;
    if member.len() > LONGEST_MEMBER_NAME {
        return Err(Error::setting("member_name", format!("it is past the limit of {LONGEST_MEMBER_NAME} bytes")));
    }
    let handlers: Vec<String> = host.handlers().iter().cloned().chain(expected).collect();
    let queues = handlers.iter().map(|handler| Queue::new(&names, handler).map(Arc::new));
    let queues = queues.collect::<Result<Vec<_>, _>>()?;

    let complaints = Arc::<Complaints>::default();
    let client = connect(&servers, access, connect_options, &settings, &complaints).await?;
    let server = Server::new(client, complaints, &settings);
    let session = Arc::new(Session::new(server, names, settings, host, runs_jobs, &member));
    let Session { server, names, settings, host, .. } = &*session;
    layout::check_jetstream(server, settings).await?;
    session.provide_streams(Tries::ForServerTimeout).await?;
    try_join_all(queues.iter().map(|queue| queue.provide(server, names, settings, Tries::ForServerTimeout))).await?;
    let presence = presence::start(Arc::clone(&session)).await?;
    *session.finding.lock() = health::round(&session, &queues).await.err();

    let (duties, (puller, news)) = (TaskTracker::new(), unbounded_channel());
    if runs_jobs {
        let offered = queues[..host.handlers().len()].to_vec();
        duties.spawn(Puller::start(Arc::clone(&session), offered, (puller.clone(), news)).await?);
    }
    duties.spawn(presence);
    let waiting = Arc::new(Waiting::new(Arc::clone(&session)));
    let submitter = Arc::new(Submitter::new(Arc::clone(&session), Arc::clone(&waiting), handlers));
    tokio::spawn(waiting.sweep());
    tokio::spawn(health::watch(Arc::clone(&session), queues));
    duties.spawn(async move { session.give_receipts().await });
    Ok(Link { submitter, puller, runtime: Handle::current(), duties })
}
