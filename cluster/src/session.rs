//! What the tasks of one process share.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use rootmesh_core::JobId;
use rootmesh_core::store::{Host, Member, Status};
use tokio::sync::watch;

use crate::complaints::denied_subject;
use crate::config::Settings;
use crate::error::Error;
use crate::ids;
use crate::layout::{self, Stream, Tries};
use crate::names::Names;
use crate::server::Server;

/// Heartbeats and checks slow down as members grow in number, so that the cluster has at most one of each in this time.
const SPACING: Duration = Duration::from_millis(50);
/// How long a refused outcome counts as a problem. Its next try comes sooner.
const REFUSAL_LASTS: Duration = Duration::from_secs(1);

/// How far a process has got with joining and leaving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// Its mesh has no workers yet.
    Joining,
    Open,
    /// Its mesh is shutting down. The jobs that it runs may finish.
    Leaving,
    /// It finishes its writes.
    Stopping,
}

pub(crate) struct Session {
    pub server: Server,
    pub names: Names,
    pub settings: Settings,
    pub host: Arc<dyn Host>,
    /// False in a process that only submits.
    pub runs_jobs: bool,
    pub id: String,
    pub phase: watch::Sender<Phase>,
    /// Whether running jobs are to be handed back as soon as the mesh shuts down.
    pub recalls: AtomicBool,
    /// Each with the time when it counts as gone.
    pub members: Mutex<BTreeMap<String, (Member, Instant)>>,
    pub backlog: Mutex<BTreeMap<String, u64>>,
    pub oldest: Mutex<BTreeMap<String, SystemTime>>,
    pub set_aside: AtomicU64,
    /// Jobs whose results have reached a ticket, and are in no receipt yet.
    pub delivered: Mutex<VecDeque<JobId>>,
    /// Set by an outcome that did not fit.
    pub wants_room: AtomicBool,
    /// The `max_bytes` of the streams of results and of failed jobs.
    pub result_bytes: AtomicU64,
    pub failed_bytes: AtomicU64,
    /// Why the server keeps refusing an outcome, and when it last did.
    pub refusal: Mutex<Option<(String, Instant)>>,
    /// What the last check of health found wrong.
    pub finding: Mutex<Option<String>>,
    /// The last of the server's `connections` on which the streams were found in order.
    pub checked_connection: AtomicU64,
    note_life: Mutex<Duration>,
    /// A digest of the time when the stream of jobs was made.
    queue_made: AtomicU64,
}

impl Session {
    pub fn new(
        server: Server,
        names: Names,
        settings: Settings,
        host: Arc<dyn Host>,
        runs_jobs: bool,
        name: &str,
    ) -> Session {
        Session {
            id: format!("{name}-{:010x}", ids::random() >> 22),
            phase: watch::Sender::new(Phase::Joining),
            recalls: AtomicBool::new(false),
            members: Mutex::default(),
            backlog: Mutex::default(),
            oldest: Mutex::default(),
            set_aside: AtomicU64::new(0),
            delivered: Mutex::default(),
            wants_room: AtomicBool::new(false),
            result_bytes: AtomicU64::new(u64::MAX),
            failed_bytes: AtomicU64::new(u64::MAX),
            refusal: Mutex::default(),
            finding: Mutex::default(),
            checked_connection: AtomicU64::new(server.connections()),
            note_life: Mutex::new(settings.keep_results),
            queue_made: AtomicU64::new(0),
            server,
            names,
            settings,
            host,
            runs_jobs,
        }
    }

    pub fn advance(&self, phase: Phase) {
        self.phase.send_if_modified(|now| std::mem::replace(now, phase.max(*now)) < phase);
    }

    pub async fn reaches(&self, phase: Phase) {
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }

    pub fn crowd_period(&self) -> Duration {
        SPACING * self.members.lock().len() as u32
    }

    pub fn heartbeat_period(&self) -> Duration {
        (self.settings.lease / 10).max(self.crowd_period())
    }

    /// Makes the streams that are not there, notes their limits, and returns that of the results.
    pub async fn provide_streams(&self, tries: Tries) -> Result<Stream, Error> {
        let Session { server, names, settings, host, .. } = self;
        let streams = layout::provide_streams(server, names, (settings, host.settings()), tries).await?;
        self.result_bytes.store(streams.results.max_bytes(), Ordering::Relaxed);
        self.failed_bytes.store(streams.failed.max_bytes(), Ordering::Relaxed);
        *self.note_life.lock() = streams.results.max_age();
        self.queue_made.store(ids::digest(&[streams.jobs.created().as_bytes()]), Ordering::Relaxed);
        Ok(streams.results)
    }

    /// How long the server keeps a job's note, or its outcome.
    pub fn note_life(&self) -> Duration {
        *self.note_life.lock()
    }

    /// It changes whenever the queue's sequence numbers may have gone back.
    pub fn era(&self) -> (u64, u64) {
        (self.server.connections(), self.queue_made.load(Ordering::Relaxed))
    }

    pub fn results_are_full(&self) -> String {
        let advice = "collect them, wait for `keep_results`, or raise the stream's `max_bytes`";
        format!("the stream {} is full of results that must be kept; {advice}", self.names.results)
    }

    /// Why no job could run now.
    pub fn problem(&self) -> Option<String> {
        let Session { server, names, settings, .. } = self;
        if !server.is_connected() {
            let cause = server.complaints.within(Duration::from_secs(30), |_| true).map(|text| format!(": {text}"));
            let info = server.client.server_info();
            let has_hidden_peers = info.tls_required && !info.connect_urls.is_empty();
            let advice = "; over TLS, list the URL of every server, as others may be unknown or lack a certificate";
            let (cause, advice) = (cause.unwrap_or_default(), if has_hidden_peers { advice } else { "" });
            return Some(format!("the connection to NATS is lost, and is being tried again{cause}{advice}"));
        }
        let refusal = self.refusal.lock().clone().filter(|(_, when)| when.elapsed() < REFUSAL_LASTS + server.timeout);
        let needed = ["$JS.ACK.".to_owned(), server.api("CONSUMER.MSG."), names.subject("job.")];
        let is_needed = |subject: &str| needed.iter().any(|start| subject.starts_with(start));
        // A job that may not be acknowledged shows it again only when it comes back.
        let denial =
            server.complaints.within(settings.ack_wait * 2, |text| denied_subject(text).is_some_and(is_needed));
        let is_checked = self.checked_connection.load(Ordering::Relaxed) == server.connections();
        let unchecked = (!is_checked).then(|| "the connection to NATS is new, and not checked yet".to_owned());
        self.finding.lock().clone().or(refusal.map(|(why, _)| why)).or(denial).or(unchecked)
    }

    /// This process among the members, if it is one now.
    pub fn describe(&self) -> Option<Member> {
        let room = self.runs_jobs.then(|| self.host.room())?;
        Some(Member {
            id: self.id.clone(),
            handlers: self.host.handlers().to_vec(),
            workers: room.workers,
            jobs: room.held,
        })
    }

    pub fn status(&self) -> Status {
        let (now, phase) = (Instant::now(), *self.phase.borrow());
        let mut members = self.members.lock().clone();
        members.retain(|id, (_, until)| *until > now && *id != self.id);
        members.extend(self.describe().filter(|_| phase < Phase::Leaving).map(|me| (self.id.clone(), (me, now))));
        let has_left = phase == Phase::Stopping;
        Status {
            members: members.into_values().map(|(member, _)| member).collect(),
            backlog: self.backlog.lock().clone(),
            oldest: self.oldest.lock().clone(),
            connected: self.server.is_connected() && !has_left,
            problem: if has_left { Some("this process has left the cluster".to_owned()) } else { self.problem() },
            set_aside: self.set_aside.load(Ordering::Relaxed),
        }
    }
}
