//! The server as a member of a cluster.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use axum::http::StatusCode;
use rootmesh_cluster::{Access, Cluster, Config, Error, Join, Status};
use rootmesh_core::{Builder, Error as MeshError, JobOptions, Mesh, Promise, Ticket};
use tokio::sync::{Semaphore, oneshot, watch};

use super::guard::NATS_URL;
use super::problem::Problem;

const DEFAULT_NAME: &str = "rootmesh";
const FILE_FLAGS: [(&str, &str); 4] = [
    ("credentials_file", "--nats-credentials"),
    ("ca_file", "--nats-ca"),
    ("cert_file", "--nats-cert"),
    ("key_file", "--nats-key"),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
#[command(group = clap::ArgGroup::new("joins").args(["nats", "cluster"]).multiple(true))]
pub struct ClusterOptions {
    /// Share jobs with other processes through these NATS servers, with commas between them
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// The cluster to join [default: rootmesh]
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE", requires = "joins")]
    nats_credentials: Option<PathBuf>,
    /// The authority that signed the servers' certificates, in PEM. It makes TLS a must
    #[arg(long, value_name = "FILE", requires = "joins")]
    nats_ca: Option<PathBuf>,
    /// This client's certificate, in PEM. It makes TLS a must
    #[arg(long, value_name = "FILE", requires_all = ["joins", "nats_key"])]
    nats_cert: Option<PathBuf>,
    /// The private key of that certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "nats_cert")]
    nats_key: Option<PathBuf>,
}

impl ClusterOptions {
    /// The cluster to join, if the flags name one. `settings` is the `cluster` table of the settings file.
    pub fn read(&self, settings: toml::Table) -> anyhow::Result<Option<Config>> {
        let settings = settings.try_into().context("in the table `cluster`")?;
        let servers = match (&self.nats, &self.cluster) {
            (None, None) => return Ok(None),
            (Some(servers), _) => servers.clone(),
            (None, Some(_)) => env::var(NATS_URL).ok().context(format!("--cluster needs --nats URL, or {NATS_URL}"))?,
        };
        let config = Config::new(servers, self.cluster.as_deref().unwrap_or(DEFAULT_NAME)).settings(settings);
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let mut access = Access::default();
        (access.credentials_file, access.ca_file) = (self.nats_credentials.clone(), self.nats_ca.clone());
        access.cert_and_key_files = self.nats_cert.clone().zip(self.nats_key.clone());
        Ok(Some(config.member_name(host).access(access)))
    }
}

/// Names the flags for what the library knows by other names.
fn with_flags(error: Error) -> anyhow::Error {
    let flag_of = |name| FILE_FLAGS.iter().find(|(setting, _)| *setting == name).map(|(_, flag)| flag);
    match &error {
        Error::Tls { .. } => anyhow!("{error} (the flags for TLS are --nats-ca, --nats-cert and --nats-key)"),
        Error::Mesh(MeshError::BadSetting { name, problem }) => match flag_of(*name) {
            Some(flag) => anyhow!("{flag}: {problem}"),
            None => error.into(),
        },
        _ => error.into(),
    }
}

/// Jobs wait in the cluster's queue, not in the mesh, so the mesh's limits and its draining are repeated here.
pub struct Membership {
    cluster: Cluster,
    pub mesh: Mesh,
    /// Each unfinished job that came through this server holds a receiver.
    unfinished: watch::Sender<()>,
    /// A permit for each byte on its way to the queue.
    sending: Arc<Semaphore>,
}

impl Membership {
    pub fn join(builder: Builder, config: Config) -> anyhow::Result<Membership> {
        let cluster = builder.join(config).map_err(with_flags)?;
        let mesh = cluster.mesh().context("a member has a mesh")?.clone();
        let sending = Arc::new(Semaphore::new(mesh.settings().max_bytes.min(Semaphore::MAX_PERMITS)));
        Ok(Membership { cluster, mesh, unfinished: watch::Sender::new(()), sending })
    }

    pub fn status(&self) -> Status {
        self.cluster.status()
    }

    pub async fn submit(&self, handler: &str, payload: Vec<u8>, key: Option<&str>) -> Result<Ticket, Problem> {
        let (settings, receipt) = (self.mesh.settings(), self.unfinished.subscribe());
        if self.unfinished.receiver_count() > settings.max_jobs {
            return Err(MeshError::Full { limit: "max_jobs", value: settings.max_jobs }.into());
        }
        let room = Arc::clone(&self.sending).try_acquire_many_owned(payload.len() as u32);
        let room = room.map_err(|_| MeshError::Full { limit: "max_bytes", value: settings.max_bytes })?;
        let cluster = key.map_or_else(|| self.cluster.clone(), |key| self.cluster.with(JobOptions::new().key(key)));
        let (handler, has_key, (answer, answered)) = (handler.to_owned(), key.is_some(), oneshot::channel());
        // A job that is on its way cannot be held back, so a task stays to cancel it if its client has gone.
        tokio::spawn(async move {
            let ticket = cluster.submit_async(&handler, payload).await.map(|ticket| holding(ticket, receipt));
            drop(room);
            if let (Err(Ok(unwanted)), false) = (answer.send(ticket), has_key) {
                unwanted.cancel();
            }
        });
        Ok(answered.await.map_err(|_| Problem::stopping())??)
    }

    /// Stays a member until this server's jobs have their outcomes, since it may be the only one that can run them.
    /// Then it hands back all others. Returns how many had no outcome by the deadline.
    pub async fn leave(&self, deadline: Duration) -> u64 {
        let _ = tokio::time::timeout(deadline, self.unfinished.closed()).await;
        let (unfinished, cluster) = (self.unfinished.receiver_count(), self.cluster.clone());
        let _ = tokio::task::spawn_blocking(move || cluster.leave()).await;
        unfinished as u64
    }
}

/// A ticket for the same job, which drops `receipt` once the job has its outcome.
fn holding(ticket: Ticket, receipt: watch::Receiver<()>) -> Ticket {
    let canceller = ticket.canceller();
    let (promise, outer) = Promise::new(ticket.id(), move || _ = canceller.cancel());
    ticket.on_done(move |outcome| {
        drop(receipt);
        promise.fulfil(outcome);
    });
    outer
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        match error {
            Error::Mesh(error) => error.into(),
            Error::PayloadTooLarge { .. } => Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", error),
            Error::QueueFull { .. } => Problem::unavailable("full", error),
            Error::Unconfirmed { .. } => Problem::unavailable("unconfirmed", error),
            _ => Problem::unavailable("no_cluster", error),
        }
    }
}

/// The cluster's part of `/metrics`.
pub fn prometheus_text(status: &Status) -> String {
    let of_member =
        |id: &str| format!("{{member=\"{}\"}}", id.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"));
    let single = |value: u64| vec![(String::new(), value)];
    let each = |value: fn(&rootmesh_cluster::Member) -> usize| -> Vec<_> {
        status.members.iter().map(|member| (of_member(&member.id), value(member) as u64)).collect()
    };
    let leads = status.leader.is_some() && status.leader == status.member;
    let families = [
        ("connected", "gauge", "1 while this member is connected to a NATS server.", single(status.connected.into())),
        ("healthy", "gauge", "1 while a job could run.", single(status.problem.is_none().into())),
        ("members", "gauge", "Live members.", single(status.members.len() as u64)),
        ("member_workers", "gauge", "Jobs that a member can run at once.", each(|member| member.workers)),
        ("member_jobs", "gauge", "The cluster's jobs that a member holds.", each(|member| member.jobs)),
        (
            "leader",
            "gauge",
            "1 for the member that leads.",
            status.leader.iter().map(|id| (of_member(id), 1)).collect(),
        ),
        ("is_leader", "gauge", "1 while this member leads.", single(leads.into())),
        ("epoch", "gauge", "The epoch of the cluster's latest term.", single(status.epoch.0)),
        ("set_aside_total", "counter", "Jobs that this member could not read.", single(status.set_aside)),
    ];
    let mut text = String::new();
    for (name, kind, help, samples) in families {
        text += &format!("# HELP rootmesh_cluster_{name} {help}\n# TYPE rootmesh_cluster_{name} {kind}\n");
        text.extend(samples.iter().map(|(labels, value)| format!("rootmesh_cluster_{name}{labels} {value}\n")));
    }
    text
}
