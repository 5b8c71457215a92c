//! The two threads of a process in a cluster: one talks to NATS, and one gives tickets their outcomes.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures_util::future::{join_all, try_join_all};
use rootmesh_core::host::without_signals;
use rootmesh_core::outside::{Outside, Planner};
use rootmesh_core::{Error as MeshError, Term};
use tokio::runtime::Handle;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::complaints::Complaints;
use crate::config::Config;
use crate::connect::connect;
use crate::error::Error;
use crate::layout::{Queue, Tries};
use crate::names::Names;
use crate::periodic::Periodic;
use crate::pull::Puller;
use crate::run::Runner;
use crate::server::Server;
use crate::session::{Phase, Session};
use crate::submit::Submitter;
use crate::waiting::{Delivery, Waiting};
use crate::{health, layout, lease, presence};

/// How long leaving waits for a server that does not answer.
const FAREWELL: Duration = Duration::from_secs(3);
pub(crate) const COURIER: &str = "rm-outcomes";
const LONGEST_MEMBER_NAME: usize = 255;

pub(crate) type Local = (Arc<Outside>, Vec<(String, Planner)>);

/// What a handle needs to get work done on the NATS thread.
pub(crate) struct Link {
    pub submitter: Arc<Submitter>,
    pub runtime: Handle,
    process: u32,
}

impl Link {
    /// In a forked child the threads are gone.
    pub fn is_forked(&self) -> bool {
        self.process != std::process::id()
    }
}

/// Starts the threads, and returns once the process is part of the cluster.
pub(crate) fn start(config: Config, local: Option<Local>) -> Result<(Arc<Link>, [JoinHandle<()>; 2]), Error> {
    let refused = |cause: std::io::Error| Error::from(MeshError::ThreadRefused { cause: cause.to_string() });
    let (deliveries, delivered) = mpsc::channel::<Delivery>();
    let deliver = move || delivered.into_iter().for_each(|delivery| delivery());
    let courier =
        without_signals(|| thread::Builder::new().name(COURIER.to_owned()).spawn(deliver)).map_err(refused)?;
    let (tell, told) = mpsc::channel();
    let talk = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            runtime.block_on(live(config, local, deliveries, tell));
            runtime.shutdown_background();
        }
        Err(cause) => _ = tell.send(Err(refused(cause))),
    };
    let talker =
        without_signals(|| thread::Builder::new().name("rm-cluster".to_owned()).spawn(talk)).map_err(refused)?;
    Ok((told.recv().unwrap_or(Err(Error::LEFT))?, [talker, courier]))
}

async fn live(
    config: Config,
    local: Option<Local>,
    deliveries: mpsc::Sender<Delivery>,
    tell: mpsc::Sender<Result<Arc<Link>, Error>>,
) {
    let duties = TaskTracker::new();
    let link = open(config, local, deliveries, &duties).await;
    let _ = tell.send(link.clone());
    let Ok(link) = link else { return };
    let Submitter { session, waiting, .. } = &*link.submitter;
    session.reaches(Phase::Stopping).await;
    duties.close();
    waiting.withdrawals.close();
    let farewell = async {
        tokio::join!(duties.wait(), waiting.withdrawals.wait());
        session.server.confirm().await;
    };
    if session.server.is_connected() && timeout(FAREWELL, farewell).await.is_err() {
        log::warn!("left the cluster without the server's answer; what this process held is taken over in time");
    }
    waiting.close();
}

async fn open(
    config: Config,
    local: Option<Local>,
    deliveries: mpsc::Sender<Delivery>,
    duties: &TaskTracker,
) -> Result<Arc<Link>, Error> {
    let Config { servers, name, member, expected, access, connect_options, settings } = config;
    let (local, schedules) = local.unzip();
    let names = Names::new(&name)?;
    settings.check()?;
    if member.len() > LONGEST_MEMBER_NAME {
        return Err(Error::setting("member_name", format!("it is past the limit of {LONGEST_MEMBER_NAME} bytes")));
    }
    let offered = local.as_ref().map(|local| local.mesh.handlers()).unwrap_or_default();
    let handlers: Vec<String> = offered.iter().cloned().chain(expected).collect();
    let queues = handlers.iter().map(|handler| Queue::new(&names, handler).map(Arc::new));
    let queues = queues.collect::<Result<Vec<_>, _>>()?;

    let complaints = Arc::<Complaints>::default();
    let client = connect(&servers, access, connect_options, &settings, &complaints).await?;
    let server = Server::new(client, complaints, &settings);
    let session = Arc::new(Session::new(server, names, settings, local, &member));
    let Session { server, names, settings, .. } = &*session;
    let waiting = Arc::new(Waiting::new(Arc::clone(&session), deliveries));
    let submitter = Arc::new(Submitter::new(Arc::clone(&session), Arc::clone(&waiting), handlers.iter().cloned()));
    let schedules: Arc<[Periodic]> = Periodic::all(schedules.unwrap_or_default(), &submitter)?.into();
    layout::check_jetstream(server).await?;
    session.handle_streams(&layout::provide_streams(server, names, settings, Tries::ForServerTimeout).await?);
    try_join_all(queues.iter().map(|queue| queue.provide(server, names, settings, Tries::ForServerTimeout))).await?;
    let presence = presence::start(Arc::clone(&session)).await?;
    server.patiently(|| session.read_lease()).await.map_err(|failure| failure.during("read the lease"))?;
    *session.finding.lock() = health::round(&session, &queues).await.err();

    let link =
        Arc::new(Link { submitter: Arc::clone(&submitter), runtime: Handle::current(), process: std::process::id() });
    if let Some(local) = &session.local {
        local.set_grantor(Arc::downgrade(&link) as _);
        let runner = Runner { session: Arc::clone(&session), local: Arc::clone(local), company: Default::default() };
        duties.spawn(Puller::start(runner, queues[..offered.len()].to_vec()).await?);
    }
    let lead = move |term: Term| {
        let (schedules, submitter) = (Arc::clone(&schedules), Arc::clone(&submitter));
        async move { drop(join_all(schedules.iter().map(|periodic| periodic.lead(&submitter, &term))).await) }
    };
    duties.spawn(lease::follow(Arc::clone(&session), lead));
    duties.spawn(presence);
    tokio::spawn(waiting.sweep());
    tokio::spawn(health::watch(Arc::clone(&session), queues));
    duties.spawn(async move { session.give_receipts().await });
    Ok(link)
}
