//! What the tasks of one process share.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use rootmesh_core::outside::Outside;
use rootmesh_core::{Epoch, JobId, Role, Snapshot, Term};
use tokio::sync::{Notify, watch};

use crate::complaints::denied_subject;
use crate::config::Settings;
use crate::ids;
use crate::layout::Streams;
use crate::names::Names;
use crate::records::{LeaseRecord, decode};
use crate::server::{Failure, Server};
use crate::status::{Member, Status};

pub(crate) const LEASE_KEY: &str = "leader";
/// Heartbeats and checks slow down as members grow in number, so that the cluster has at most one of each in this time.
const SPACING: Duration = Duration::from_millis(50);
/// How long a refused outcome counts as a problem. Its next try comes sooner.
const REFUSAL_LASTS: Duration = Duration::from_secs(1);

/// How far a process has got with leaving.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Open,
    /// It takes no more jobs and hands back the lease. The jobs that it runs may finish.
    Leaving,
    /// It hands back its jobs.
    Stopping,
}

/// The lease as this process last read or wrote it.
#[derive(Clone)]
pub(crate) struct Sighting {
    /// 0 if there is no record.
    pub revision: u64,
    /// The server's, which tells equal revisions apart after its store has gone back. A write does not learn it.
    pub stamp: Option<SystemTime>,
    /// When this revision was first seen, which is after it was sent.
    pub since: Instant,
    /// How long after that the holder has surely stopped.
    pub lasts: Duration,
    pub holder: Option<String>,
    /// The highest ever seen.
    pub epoch: Epoch,
}

impl Sighting {
    pub fn has_lapsed(&self) -> bool {
        self.since.elapsed() >= self.lasts
    }
}

pub(crate) struct Session {
    pub server: Server,
    pub names: Names,
    pub settings: Settings,
    /// `None` in a process that only submits.
    pub local: Option<Arc<Outside>>,
    pub id: String,
    pub phase: watch::Sender<Phase>,
    pub lease: Mutex<Sighting>,
    /// Rung when a leader hands the lease back, so that it need not be found out by the next read.
    pub vacated: Notify,
    pub term: Mutex<Option<Term>>,
    /// Each with the time when it counts as gone.
    pub members: Mutex<BTreeMap<String, (Member, Instant)>>,
    pub held: AtomicUsize,
    pub set_aside: AtomicU64,
    /// Jobs whose results have reached a ticket, and are in no receipt yet.
    pub delivered: Mutex<VecDeque<JobId>>,
    /// Set by an outcome that did not fit.
    pub wants_room: AtomicBool,
    /// The `max_bytes` of the stream of results.
    pub result_bytes: AtomicU64,
    /// Why the server keeps refusing an outcome, and when it last did.
    pub refusal: Mutex<Option<(String, Instant)>>,
    /// What the last check of health found wrong.
    pub finding: Mutex<Option<String>>,
    /// The last of the server's `connections` on which the streams were found in order.
    pub checked_connection: AtomicU64,
    /// A digest of the time when the stream of jobs was made.
    queue_made: AtomicU64,
}

impl Session {
    pub fn new(server: Server, names: Names, settings: Settings, local: Option<Arc<Outside>>, name: &str) -> Session {
        let lease = Sighting {
            revision: 0,
            stamp: None,
            since: Instant::now(),
            lasts: Duration::ZERO,
            holder: None,
            epoch: Epoch(0),
        };
        Session {
            id: format!("{name}-{:010x}", ids::random() >> 22),
            phase: watch::Sender::new(Phase::Open),
            lease: Mutex::new(lease),
            vacated: Notify::new(),
            term: Mutex::default(),
            members: Mutex::default(),
            held: AtomicUsize::new(0),
            set_aside: AtomicU64::new(0),
            delivered: Mutex::default(),
            wants_room: AtomicBool::new(false),
            result_bytes: AtomicU64::new(u64::MAX),
            refusal: Mutex::default(),
            finding: Mutex::default(),
            checked_connection: AtomicU64::new(server.connections()),
            queue_made: AtomicU64::new(0),
            server,
            names,
            settings,
            local,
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

    pub fn handle_streams(&self, streams: &Streams) {
        self.result_bytes.store(streams.results.max_bytes(), Ordering::Relaxed);
        self.queue_made.store(ids::digest(&[streams.jobs.created().as_bytes()]), Ordering::Relaxed);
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
        let needed = ["$JS.ACK.".to_owned(), "$JS.API.CONSUMER.MSG.".to_owned(), names.subject("job.")];
        let is_needed = |subject: &str| needed.iter().any(|start| subject.starts_with(start));
        // A job that may not be acknowledged shows it again only when it comes back.
        let denial =
            server.complaints.within(settings.ack_wait * 2, |text| denied_subject(text).is_some_and(is_needed));
        let is_checked = self.checked_connection.load(Ordering::Relaxed) == server.connections();
        let unchecked = (!is_checked).then(|| "the connection to NATS is new, and not checked yet".to_owned());
        self.finding.lock().clone().or(refusal.map(|(why, _)| why)).or(denial).or(unchecked)
    }

    /// Reads the lease, and notes what it says.
    pub async fn read_lease(&self) -> Result<Sighting, Failure> {
        let stored = self.server.last(&self.names.lead, &self.names.key(LEASE_KEY)).await?;
        let revision = stored.as_ref().map_or(0, |stored| stored.sequence);
        let (stamp, seen) = (stored.as_ref().map(|stored| stored.time), self.lease.lock().clone());
        if (revision, stamp) == (seen.revision, seen.stamp) {
            return Ok(seen);
        }
        let record = stored.map(|stored| decode::<LeaseRecord>(&stored.bytes).map(|(record, _)| record));
        let record =
            record.and_then(|record| record.inspect_err(|cause| log::error!("cannot read the lease: {cause}")).ok());
        Ok(self.note_lease(revision, stamp, record))
    }

    /// Without a record, whoever held the lease may still think so, and is waited for.
    pub fn note_lease(&self, revision: u64, stamp: Option<SystemTime>, record: Option<LeaseRecord>) -> Sighting {
        let mut seen = self.lease.lock();
        let (holder, lasts, epoch) = match record {
            Some(LeaseRecord { holder, epoch, winning, lease }) => {
                let lasts = if holder.is_some() { lease } else { Duration::ZERO };
                (holder, lasts, if winning { epoch.max(Epoch(revision)) } else { epoch })
            }
            None => (None, seen.lasts.max(self.settings.lease), seen.epoch),
        };
        *seen = Sighting { revision, stamp, since: Instant::now(), lasts, holder, epoch: seen.epoch.max(epoch) };
        seen.clone()
    }

    /// The latest epoch, as of a read that began after this call.
    pub async fn current_epoch(&self) -> Result<Epoch, Failure> {
        Ok(self.read_lease().await?.epoch)
    }

    pub fn describe(&self, local: &Outside) -> Member {
        let (workers, jobs) = (workers_in(&local.mesh.snapshot()), self.held.load(Ordering::Relaxed));
        Member { id: self.id.clone(), handlers: local.mesh.handlers(), workers, jobs }
    }

    pub fn status(&self) -> Status {
        let (lease, now) = (self.lease.lock().clone(), Instant::now());
        let leads = self.term.lock().as_ref().is_some_and(|term| !term.has_ended());
        let mut members = self.members.lock().clone();
        members.retain(|id, (_, until)| *until > now && *id != self.id);
        if let Some(local) = self.local.as_ref().filter(|_| *self.phase.borrow() == Phase::Open) {
            members.insert(self.id.clone(), (self.describe(local), now));
        }
        let lapsed = lease.has_lapsed();
        Status {
            name: self.names.cluster.clone(),
            member: self.local.as_ref().map(|_| self.id.clone()),
            members: members.into_values().map(|(member, _)| member).collect(),
            leader: lease.holder.filter(|holder| if *holder == self.id { leads } else { !lapsed }),
            epoch: lease.epoch,
            connected: self.server.is_connected() && *self.phase.borrow() < Phase::Stopping,
            problem: match *self.phase.borrow() {
                Phase::Stopping => Some("this process has left the cluster".to_owned()),
                _ => self.problem(),
            },
            set_aside: self.set_aside.load(Ordering::Relaxed),
        }
    }
}

/// How many jobs a mesh can run at once.
pub(crate) fn workers_in(snapshot: &Snapshot) -> usize {
    snapshot.nodes.iter().filter(|node| node.role == Role::Leaf).map(|node| node.workers).sum()
}
