//! What a member does with one job that the queue has given it.
//!
//! The outcome is stored before the job is acknowledged, so a death between the two only has the job looked at again.
//!
//! A job that comes back unacknowledged may have killed its process, or only shared one with a job that did. So deaths
//! are counted for each job just before it runs, and a job's last chance is taken with no other job in the process.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_nats::{Message, Request};
use bytes::Bytes;
use rootmesh_core::outside::{Label, Outside};
use rootmesh_core::{Error as MeshError, JobError, JobId, Payload};
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use crate::ids::implied_uid;
use crate::names::id_in;
use crate::outcomes::{Outcome, time_left};
use crate::records::{CrashRecord, JobRecord, decode, encode};
use crate::session::{Phase, Session};

/// A job as the queue gave it.
pub(crate) struct Held {
    pub subject: async_nats::Subject,
    pub reply: String,
    pub id: Option<JobId>,
    /// How often the queue has given it out.
    deliveries: u64,
    /// Its place in the queue, which is all that an acknowledgement names, and the session's `era` of that.
    sequence: u64,
    era: (u64, u64),
    accepted: SystemTime,
    bytes: Bytes,
    /// Set when the job has been cancelled, or has timed out, elsewhere.
    pub withdrawn: CancellationToken,
}

impl Held {
    /// `None` for a message that is not from the queue.
    pub fn new(message: Message, era: (u64, u64)) -> Option<Held> {
        // $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.sequence.time.pending[.more]
        let reply = message.reply?.into_string();
        let tokens: Vec<&str> = reply.strip_prefix("$JS.ACK.")?.split('.').collect();
        let number = |place: usize| tokens.get(place + if tokens.len() > 7 { 4 } else { 2 })?.parse::<u64>().ok();
        let (deliveries, accepted) = (number(0)?, UNIX_EPOCH + Duration::from_nanos(number(3)?));
        let (sequence, id, withdrawn) = (number(1)?, id_in(&message.subject), CancellationToken::new());
        Some(Held {
            subject: message.subject,
            reply,
            id,
            deliveries,
            sequence,
            era,
            accepted,
            bytes: message.payload,
            withdrawn,
        })
    }
}

/// What is left to do for a job that needs no worker any more.
pub(crate) enum Verdict {
    Store(JobId, Outcome, Option<u64>),
    /// It has an outcome already.
    Acknowledge,
    /// With the number of deaths that it has seen, if that must be written down.
    HandBack(Option<u32>),
    SetAside(String),
}

pub(crate) struct Runner {
    pub session: Arc<Session>,
    pub local: Arc<Outside>,
    /// Every job holds it to read, but one on its last chance to write.
    pub company: RwLock<()>,
}

impl Runner {
    /// For a job that this process never looked at. Its next holder would take the second delivery for a death.
    pub fn unstarted(job: &Held) -> Verdict {
        Verdict::HandBack((job.deliveries == 1).then_some(0))
    }

    pub async fn run(&self, handler: &str, job: &Held) -> Verdict {
        let Some(id) = job.id else { return Verdict::SetAside("its subject ends in no job id".to_owned()) };
        let (record, payload) = match decode::<JobRecord>(&job.bytes) {
            Ok(decoded) => decoded,
            Err(cause) => return Verdict::SetAside(cause),
        };
        let mut crashes = (job.deliveries == 1).then_some(0);
        let verdict = tokio::select! {
            biased;
            verdict = self.judge(handler, job, id, record, payload, &mut crashes) => Some(verdict),
            () = job.withdrawn.cancelled() => Some(Verdict::Acknowledge),
            () = self.session.reaches(Phase::Stopping) => None,
        };
        // Its submitter may be gone, or may never look at the ticket.
        if let Some(Verdict::Store(_, Err(error), _)) = &verdict
            && *error != JobError::Cancelled
        {
            log::warn!("job {id} of {handler} failed in this process: {error}");
        }
        verdict.unwrap_or(Verdict::HandBack(crashes))
    }

    async fn judge(
        &self,
        handler: &str,
        job: &Held,
        id: JobId,
        mut record: JobRecord,
        payload: Bytes,
        known_crashes: &mut Option<u32>,
    ) -> Verdict {
        let session = &*self.session;
        let end = |error| Verdict::Store(id, Err(error), record.fingerprint);
        if (record.repeat || job.deliveries > 1)
            && session.server.insist("look for an outcome", || session.find_outcome(id)).await.is_some()
        {
            return Verdict::Acknowledge;
        }
        let crashes = match *known_crashes {
            Some(crashes) => crashes,
            None => *known_crashes.insert(Box::pin(self.read_crashes(id)).await),
        };
        if crashes >= session.settings.max_crashes {
            return end(JobError::crashed(crashes, "the process that ran it died, or lost its server, each time"));
        }
        let is_last_chance = crashes > 0 && crashes + 1 == session.settings.max_crashes;
        let _alone = if is_last_chance { Some(self.company.write().await) } else { None };
        let _together = if is_last_chance { None } else { Some(self.company.read().await) };
        if job.deliveries > 1 {
            session.server.insist("count a job's runs", || self.write_crashes(id, crashes + 1)).await;
        }
        if record.options.fence.is_some() {
            self.local.handle_epoch(session.server.insist("tell the epoch", || session.current_epoch()).await);
        }
        record.options.deadline = record.options.deadline.map(|deadline| time_left(job.accepted, deadline));
        if record.options.deadline.is_some_and(|left| left.is_zero()) {
            return end(JobError::TimedOut);
        }
        let uid = record.uid.unwrap_or_else(|| implied_uid(&job.subject, job.accepted));
        let slot = record.slot.map(|slot| (slot.time, slot.epoch));
        let options = Outside::label(record.options, Label { id, uid, key: record.key, slot });
        let outcome = match self.local.mesh.with(options).submit_async(handler, Payload::from_owner(payload)).await {
            Ok(ticket) => {
                let _cancel_if_dropped = Leash(ticket.canceller());
                ticket.await
            }
            Err(MeshError::ShutDown) => Err(JobError::ShutDown),
            Err(MeshError::Fenced { .. }) => Err(JobError::Fenced),
            Err(refusal) => Err(JobError::failed(format!("member {} refused the job: {refusal}", session.id))),
        };
        match outcome {
            Err(JobError::ShutDown) => Verdict::HandBack(Some(crashes)),
            outcome => Verdict::Store(id, outcome, record.fingerprint),
        }
    }

    pub async fn conclude(&self, job: &Held, verdict: Verdict) {
        let Session { server, names, .. } = &*self.session;
        match verdict {
            Verdict::Store(id, outcome, fingerprint) => _ = self.session.store_outcome(id, &outcome, fingerprint).await,
            Verdict::Acknowledge => {}
            Verdict::HandBack(crashes) => {
                if let (Some(id), Some(crashes)) = (job.id, crashes) {
                    let _ = self.write_crashes(id, crashes).await;
                }
                if self.keeps_its_place(job).await {
                    server.tell(job.reply.clone(), Bytes::from_static(b"-NAK")).await;
                }
                return;
            }
            Verdict::SetAside(cause) => {
                let place = names.subject(format_args!("aside{}", &job.subject[names.cluster.len()..]));
                // If there is no room for it, the queue keeps it, and gives it out again after `ack_wait`.
                if let Err(failure) = server.store(place.clone(), job.bytes.clone(), None).await {
                    return log::error!(
                        "the job at {} cannot be read ({cause}), nor set aside: {failure}",
                        job.subject
                    );
                }
                let report = format!("the job was set aside as {place} in the stream {}, because {cause}", names.aside);
                log::error!("{report}");
                self.session.set_aside.fetch_add(1, Ordering::Relaxed);
                if let Some(id) = job.id {
                    self.session.store_outcome(id, &Err(JobError::failed(report)), None).await;
                }
            }
        }
        if !self.keeps_its_place(job).await {
            return;
        }
        // If this is lost, the job comes again and its outcome is found.
        if *self.session.phase.borrow() == Phase::Open {
            server.tell(job.reply.clone(), Bytes::new()).await;
        } else {
            let _ = server.request(job.reply.clone(), Request::new().payload(Bytes::new())).await;
        }
    }

    /// If the store has gone back, another job may have this one's place, and an acknowledgement would remove that one.
    async fn keeps_its_place(&self, job: &Held) -> bool {
        let Session { server, names, .. } = &*self.session;
        if job.era == self.session.era() {
            return true;
        }
        let queued = Box::pin(server.patiently(|| server.first(&names.jobs, &job.subject))).await;
        queued.is_ok_and(|queued| {
            queued.is_some_and(|queued| (queued.sequence, queued.time) == (job.sequence, job.accepted))
        })
    }

    fn crashes_subject(&self, id: JobId) -> String {
        self.session.names.subject(format_args!("note.crashes.{id}"))
    }

    /// Nothing is written before a job's first run, so no record means one death.
    async fn read_crashes(&self, id: JobId) -> u32 {
        let (Session { server, names, .. }, subject) = (&*self.session, self.crashes_subject(id));
        let stored = server.insist("count a job's runs", || server.last(&names.results, &subject)).await;
        stored.and_then(|stored| decode::<CrashRecord>(&stored.bytes).ok()).map_or(1, |(record, _)| record.crashes)
    }

    async fn write_crashes(&self, id: JobId, crashes: u32) -> Result<u64, crate::server::Failure> {
        self.session.server.store(self.crashes_subject(id), encode(&CrashRecord { crashes }, &[]), None).await
    }
}

/// Cancels the local job when its cluster job is no longer ours.
struct Leash(rootmesh_core::Canceller);

impl Drop for Leash {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
