//! What the tasks of one process share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rootmesh_core::outside::Outside;
use rootmesh_core::{Epoch, Role, Snapshot, Term};
use tokio::sync::{Notify, watch};

use crate::config::Settings;
use crate::names::Names;
use crate::records::{LeaseRecord, decode};
use crate::server::{Failure, Server};
use crate::status::{Member, Status};

pub(crate) const LEASE_KEY: &str = "leader";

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
}

impl Session {
    pub fn new(server: Server, names: Names, settings: Settings, local: Option<Arc<Outside>>, name: &str) -> Session {
        let lease =
            Sighting { revision: 0, since: Instant::now(), lasts: Duration::ZERO, holder: None, epoch: Epoch(0) };
        let ending = crate::names::digest(&[server.client.new_inbox().as_bytes(), &std::process::id().to_le_bytes()]);
        Session {
            id: format!("{name}-{:010x}", ending >> 24),
            phase: watch::Sender::new(Phase::Open),
            lease: Mutex::new(lease),
            vacated: Notify::new(),
            term: Mutex::default(),
            members: Mutex::default(),
            held: AtomicUsize::new(0),
            set_aside: AtomicU64::new(0),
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

    /// Reads the lease, and notes what it says.
    pub async fn read_lease(&self) -> Result<Sighting, Failure> {
        let stored = self.server.last(&self.names.lead, &self.names.key(LEASE_KEY)).await?;
        let revision = stored.as_ref().map_or(0, |stored| stored.sequence);
        if revision == self.lease.lock().revision {
            return Ok(self.lease.lock().clone());
        }
        let record = stored.map(|stored| decode::<LeaseRecord>(&stored.bytes).map(|(record, _)| record));
        let record =
            record.and_then(|record| record.inspect_err(|cause| log::error!("cannot read the lease: {cause}")).ok());
        Ok(self.note_lease(revision, record))
    }

    /// Without a record, whoever held the lease may still think so, and is waited for.
    pub fn note_lease(&self, revision: u64, record: Option<LeaseRecord>) -> Sighting {
        let mut seen = self.lease.lock();
        let (holder, lasts, epoch) = match record {
            Some(LeaseRecord { holder, epoch, winning, lease }) => {
                let lasts = if holder.is_some() { lease } else { Duration::ZERO };
                (holder, lasts, if winning { epoch.max(Epoch(revision)) } else { epoch })
            }
            None => (None, seen.lasts.max(self.settings.lease), seen.epoch),
        };
        *seen = Sighting { revision, since: Instant::now(), lasts, holder, epoch: seen.epoch.max(epoch) };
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
            set_aside: self.set_aside.load(Ordering::Relaxed),
        }
    }
}

/// How many jobs a mesh can run at once.
pub(crate) fn workers_in(snapshot: &Snapshot) -> usize {
    snapshot.nodes.iter().filter(|node| node.role == Role::Leaf).map(|node| node.workers).sum()
}
