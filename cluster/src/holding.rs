//! What the server is told of one job that the queue has given this member, before and after the host has it.
//!
//! The outcome is stored before the job is acknowledged, so a death between the two only has the job looked at again.
//! A job that is put off or handed back gets a note before it is refused, so that its return is not taken for a death.

use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use async_nats::message::OutboundMessage;
use async_nats::{Message, Request};
use bytes::Bytes;
use rootmesh_core::JobError;
use rootmesh_core::store::{End, Held, History, Hold};
use rootmesh_core::{JobId, JobUid, Payload};

use crate::job::Job;
use crate::names::id_in;
use crate::records::{Note, encode_within};
use crate::session::{Phase, Session};

/// A message as the queue gave it.
pub(crate) struct Delivery {
    pub subject: async_nats::Subject,
    pub reply: async_nats::Subject,
    /// The job, or why it cannot be read.
    pub job: Result<Job, String>,
    is_first: bool,
    /// Its place in the queue, which is all that an acknowledgement names, and the session's `era` of that.
    sequence: u64,
    era: (u64, u64),
    accepted: SystemTime,
    bytes: Bytes,
}

/// What a job has been through.
#[derive(Clone, Default)]
pub(crate) struct Past {
    deaths: u32,
    history: History,
}

impl Past {
    fn note(&self, more_deaths: u32, due: Option<SystemTime>) -> Note {
        Note { crashes: self.deaths + more_deaths, history: self.history.clone(), due }
    }
}

/// The last word on a delivery.
pub(crate) enum Answer {
    Acknowledge,
    /// The queue gives it out again at this time.
    Refuse(SystemTime),
    /// The queue gives it out again after `ack_wait`.
    Silence,
}

impl Delivery {
    /// `None` for a message that is not from the queue.
    pub fn new(message: Message, era: (u64, u64)) -> Option<Delivery> {
        // $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.sequence.time.pending[.more]
        let (reply, subject, bytes) = (message.reply?, message.subject, message.payload);
        let tokens = reply.strip_prefix("$JS.ACK.")?;
        let has_domain = tokens.bytes().filter(|&byte| byte == b'.').count() >= 7;
        let mut numbers = tokens.split(['.']).skip(if has_domain { 4 } else { 2 }).map(str::parse::<u64>);
        let mut after = |skipped: usize| numbers.nth(skipped)?.ok();
        let (is_first, sequence, accepted) = (after(0)? == 1, after(0)?, UNIX_EPOCH + Duration::from_nanos(after(1)?));
        let job = Job::read(&subject, accepted, &bytes);
        Some(Delivery { subject, reply, job, is_first, sequence, era, accepted, bytes })
    }

    /// Whether the host can have it with no word to the server.
    pub fn is_plain(&self) -> bool {
        self.is_first && self.job.as_ref().is_ok_and(|job| !job.record.repeat && job.first_due().is_none())
    }

    pub fn held(&self, hold: Hold, past: Past) -> Option<Held> {
        let job = self.job.as_ref().ok()?;
        Some(Held {
            hold,
            id: job.id,
            uid: job.record.uid.unwrap_or(JobUid(0)),
            handler: job.handler.clone(),
            payload: Payload::from_owner(job.payload.clone()),
            options: job.options().clone(),
            slot: job.record.slot.map(|slot| (slot.time, slot.epoch)),
            accepted: job.accepted,
            history: past.history,
            deaths: past.deaths,
        })
    }

    /// Finds out what the job has been through, or else the answer for one that is not to run now.
    pub async fn prepare(&self, session: &Session) -> Result<Past, Answer> {
        let job = match &self.job {
            Ok(job) => job,
            Err(cause) => return Err(self.set_aside(session, cause).await),
        };
        let server = &session.server;
        if server.insist("look for an outcome", || session.find_outcome(job.id)).await.is_some() {
            return Err(Answer::Acknowledge);
        }
        let stored = match self.is_first {
            true => None,
            false => server.insist("read a job's attempts", || session.read_note(job.id)).await,
        };
        // Nothing is written before a job's first run, so a return with no note means one death.
        let (note, written) = stored.unzip();
        let note = note.unwrap_or(Note { crashes: (!self.is_first).into(), ..Note::default() });
        let (due, past) = (note.due.or(job.first_due()), Past { deaths: note.crashes, history: note.history });
        if let Some(due) = due.filter(|&due| due > SystemTime::now()) {
            if written.is_none_or(|written| written.elapsed().is_ok_and(|age| age > session.note_life() / 4)) {
                let deaths = if written.is_some() { past.deaths } else { 0 };
                session.write_note(job.id, Past { deaths, ..past }.note(0, Some(due))).await;
            }
            return Err(Answer::Refuse(due));
        }
        if !self.is_first && past.deaths == 0 {
            self.begin(session, &past).await;
        }
        Ok(past)
    }

    /// Notes the death that the job will have seen, if this process never comes back.
    pub async fn begin(&self, session: &Session, past: &Past) {
        if let Ok(job) = &self.job {
            session.write_note(job.id, past.note(1, None)).await;
        }
    }

    /// The job's id and the record of its result, if storing that is all that `end` calls for.
    pub fn lone_result(&self, session: &Session, end: &End) -> Option<(JobId, Bytes)> {
        let (Ok(job), End::Done(Ok(result), history)) = (&self.job, end) else { return None };
        let record = history.errors.is_empty().then(|| job.ending(history.clone()))?;
        Some((job.id, encode_within(record, result, session.max_outcome().0).ok()?))
    }

    /// Writes down how the hold has ended. Without a `past`, the job was never prepared.
    pub async fn settle(&self, session: &Session, end: End, past: Option<Past>) -> Answer {
        let (Ok(job), now) = (&self.job, SystemTime::now()) else { return Answer::Refuse(SystemTime::now()) };
        let (due, past) = match (end, past) {
            (End::Done(outcome, history), _) => {
                session.end(job, outcome, history).await;
                return Answer::Acknowledge;
            }
            (End::Forget, _) => return Answer::Acknowledge,
            (End::Retry(due, history), past) => (due, Past { history, ..past.unwrap_or_default() }),
            (End::HandBack, Some(past)) => (now, past),
            (End::HandBack, None) if self.is_first => (job.first_due().unwrap_or(now), Past::default()),
            (End::HandBack, None) => return Answer::Refuse(now),
        };
        Box::pin(session.write_note(job.id, past.note(0, Some(due)))).await;
        Answer::Refuse(due)
    }

    /// Acknowledges the job if that needs no wait, and returns whether it did.
    pub fn acknowledge_now(&self, session: &Session) -> bool {
        let message =
            OutboundMessage { subject: self.reply.clone(), reply: None, payload: Bytes::new(), headers: None };
        self.era == session.era() && *session.phase.borrow() < Phase::Leaving && session.server.send_now(message)
    }

    pub async fn answer(&self, session: &Session, answer: Answer) {
        let words = match answer {
            Answer::Acknowledge => Bytes::new(),
            // It comes back before its note expires, to have that written again.
            Answer::Refuse(due) => match due.duration_since(SystemTime::now()) {
                Ok(wait) => format!(r#"-NAK {{"delay":{}}}"#, wait.min(session.note_life() / 2).as_nanos()).into(),
                Err(_) => Bytes::from_static(b"-NAK"),
            },
            Answer::Silence => return,
        };
        if !self.keeps_its_place(session).await {
            return;
        }
        // If this is lost, the job comes again, and its outcome or its note is found.
        if *session.phase.borrow() < Phase::Leaving {
            session.server.tell(self.reply.to_string(), words).await;
        } else {
            let _ = session.server.request(self.reply.to_string(), Request::new().payload(words)).await;
        }
    }

    /// If the store has gone back, another job may have this one's place, and an acknowledgement would remove that one.
    async fn keeps_its_place(&self, session: &Session) -> bool {
        let Session { server, names, .. } = session;
        if self.era == session.era() {
            return true;
        }
        let queued = Box::pin(server.patiently(|| server.first(&names.jobs, &self.subject))).await;
        queued.ok().flatten().is_some_and(|queued| (queued.sequence, queued.time) == (self.sequence, self.accepted))
    }

    async fn set_aside(&self, session: &Session, cause: &str) -> Answer {
        let Session { server, names, .. } = session;
        let place = names.subject(format_args!("aside{}", &self.subject[names.cluster.len()..]));
        if let Err(failure) = server.store(place.clone(), self.bytes.clone(), None).await {
            log::error!("the job at {} cannot be read ({cause}), nor set aside: {failure}", self.subject);
            return Answer::Silence;
        }
        let report = format!("the job was set aside as {place} in the stream {}, because {cause}", names.aside);
        log::error!("{report}");
        session.set_aside.fetch_add(1, Ordering::Relaxed);
        if let Some(id) = id_in(&self.subject) {
            session.end_unknown(id, JobError::failed(report)).await;
        }
        Answer::Acknowledge
    }
}
