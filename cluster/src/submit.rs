//! Puts jobs on the queue, and finds them again by id.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rootmesh_core::outside::Outside;
use rootmesh_core::{Error as MeshError, JobId, JobOptions, Priority, Ticket};

use crate::error::Error;
use crate::ids::{block_of, derived_id, digest, draw_ids, new_uid};
use crate::layout;
use crate::names::{escape, unescape};
use crate::outcomes::{Whereabouts, read_outcome};
use crate::records::{JobRecord, encode};
use crate::server::{Failure, code};
use crate::session::Session;
use crate::waiting::{Interest, Waiting};

pub(crate) struct Submitter {
    pub session: Arc<Session>,
    pub waiting: Arc<Waiting>,
    known: Mutex<HashSet<String>>,
    ids: tokio::sync::Mutex<Range<u64>>,
}

/// Refuses what no mesh would take, and what cannot work across a cluster.
pub(crate) fn check_options(options: &JobOptions) -> Result<(), Error> {
    Outside::check_options(options)?;
    if options.priority.is_some_and(|priority| priority != Priority::Normal) {
        return Err(Error::Unsupported { option: "priority", reason: "each handler's queue is served in order" });
    }
    if options.delay.is_some_and(|delay| !delay.is_zero()) {
        return Err(Error::Unsupported { option: "delay", reason: "the queue cannot hold a job back" });
    }
    Ok(())
}

impl Submitter {
    pub fn new(session: Arc<Session>, waiting: Arc<Waiting>, known: impl IntoIterator<Item = String>) -> Submitter {
        Submitter {
            session,
            waiting,
            known: Mutex::new(known.into_iter().collect()),
            ids: tokio::sync::Mutex::new(0..0),
        }
    }

    /// What holds for all jobs of one call: the options, the handler and the fence.
    pub async fn check(&self, handler: &str, options: &JobOptions) -> Result<(), Error> {
        let Session { server, names, .. } = &*self.session;
        check_options(options)?;
        // The server would take a job for any name, and keep it for ever.
        if !self.known.lock().contains(handler) {
            let known = layout::handlers(server, names).await?;
            self.known.lock().extend(known.iter().cloned());
            if !known.iter().any(|name| name == handler) {
                return Err(MeshError::UnknownHandler { name: handler.to_owned(), known }.into());
            }
        }
        if let Some(epoch) = options.fence {
            let current = server.patiently(|| self.session.current_epoch()).await;
            let current = current.map_err(|failure| failure.during("tell the current epoch"))?;
            let current = self.session.local.as_ref().map_or(current, |local| local.epoch().max(current));
            if epoch < current {
                return Err(MeshError::Fenced { epoch, current }.into());
            }
        }
        Ok(())
    }

    /// Leaves room for the record to be marked as a repeat.
    pub fn check_size(&self, record: &mut JobRecord, payload: &[u8]) -> Result<(), Error> {
        let max_record = self.session.server.max_record();
        // Spares small jobs a second encoding: no record's first line is this long, even with a key that is all escapes.
        if payload.len() + 8192 <= max_record {
            return Ok(());
        }
        let repeat = std::mem::replace(&mut record.repeat, true);
        let limit = max_record.saturating_sub(encode(record, &[]).len());
        record.repeat = repeat;
        if payload.len() > limit { Err(Error::PayloadTooLarge { bytes: payload.len(), limit }) } else { Ok(()) }
    }

    pub async fn submit(&self, handler: &Arc<str>, options: &JobOptions, payload: &[u8]) -> Result<Ticket, Error> {
        let mut record = JobRecord { options: options.clone(), uid: Some(new_uid()), ..JobRecord::default() };
        if let Some(key) = record.options.key.take() {
            let id = derived_id(&[b"key", handler.as_bytes(), key.as_bytes()]);
            record.fingerprint = Some(digest(&[handler.as_bytes(), key.as_bytes(), payload]));
            record.key = Some(key.clone());
            return Box::pin(self.submit_once(id, handler, record, payload, &key)).await;
        }
        self.check_size(&mut record, payload)?;
        let interest = Interest { id: self.next_id().await?, handler: Arc::clone(handler), fingerprint: None };
        let ticket = self.waiting.enlist(&interest);
        self.send(&interest, &mut record, payload).await.inspect_err(|_| self.waiting.dismiss(interest.id))?;
        self.waiting.handle_accepted(&interest, record.options.deadline);
        Ok(ticket)
    }

    /// Submits the job with this id, unless the cluster has it or its outcome already.
    pub async fn submit_once(
        &self,
        id: JobId,
        handler: &Arc<str>,
        mut record: JobRecord,
        payload: &[u8],
        key: &str,
    ) -> Result<Ticket, Error> {
        record.repeat = true;
        self.check_size(&mut record, payload)?;
        let interest = Interest { id, handler: Arc::clone(handler), fingerprint: record.fingerprint };
        let ticket = self.waiting.follow(&interest).await?;
        let accepted = async {
            let mut found = self.locate(id).await?;
            if matches!(found, Whereabouts::Nowhere) {
                self.send(&interest, &mut record, payload).await?;
                // Another job with this id may have been queued, or even finished, just before.
                found = self.locate(id).await.map_err(|cause| Error::Unconfirmed { id, cause: cause.to_string() })?;
            }
            if found.fingerprint().is_some_and(|theirs| Some(theirs) != interest.fingerprint) {
                return Err(MeshError::KeyReused { key: key.to_owned() }.into());
            }
            Ok::<_, Error>(found)
        };
        let found = accepted.await.inspect_err(|_| self.waiting.dismiss(id))?;
        self.settle(&interest, &found);
        Ok(ticket)
    }

    pub async fn collect(&self, id: JobId) -> Result<Ticket, Error> {
        let found = self.locate(id).await?;
        let handler = match &found {
            Whereabouts::Nowhere => return Err(Error::UnknownJob { id }),
            Whereabouts::Queued(job) => job.subject.rsplit('.').nth(1).and_then(unescape),
            Whereabouts::Finished(_) => None,
        };
        let handler = handler.as_deref().unwrap_or("the cluster").into();
        let interest = Interest { id, handler, fingerprint: found.fingerprint() };
        let ticket = self.waiting.follow(&interest).await?;
        self.settle(&interest, &found);
        // It may have finished before the subscription began. If this look fails, the sweep has another.
        if let (Whereabouts::Queued(_), Ok(Some(bytes))) = (&found, self.session.find_outcome(id).await) {
            self.waiting.deliver(id, read_outcome(&bytes));
        }
        Ok(ticket)
    }

    pub async fn is_queued(&self, id: JobId) -> Result<bool, Error> {
        Ok(matches!(self.locate(id).await?, Whereabouts::Queued(_)))
    }

    fn settle(&self, interest: &Interest, found: &Whereabouts) {
        match found {
            Whereabouts::Finished(bytes) => self.waiting.deliver(interest.id, read_outcome(bytes)),
            _ => self.waiting.handle_accepted(interest, found.time_left()),
        }
    }

    async fn locate(&self, id: JobId) -> Result<Whereabouts, Error> {
        let found = self.session.server.patiently(|| self.session.locate(id)).await;
        found.map_err(|failure| failure.during(format!("look for job {id}")))
    }

    /// A job is sent again only on condition that the queue does not hold it. It may have left the queue by then, so it
    /// is marked as a repeat.
    async fn send(&self, interest: &Interest, record: &mut JobRecord, payload: &[u8]) -> Result<(), Error> {
        let Session { server, names, .. } = &*self.session;
        let subject = names.job(&escape(&interest.handler)?, interest.id);
        let mut tries = 0;
        let attempt = || {
            let sent = server.store(subject.clone(), encode(record, payload), record.repeat.then_some(0));
            (record.repeat, tries) = (true, tries + 1);
            sent
        };
        match server.patiently(attempt).await {
            Ok(_) => Ok(()),
            Err(failure) if failure.is(code::WRONG_SEQUENCE) => Ok(()),
            // An earlier try may have been stored, whatever became of the last.
            Err(failure) if tries > 1 || failure.may_pass() => {
                Err(Error::Unconfirmed { id: interest.id, cause: failure.to_string() })
            }
            Err(Failure::Refused { code: code::STORE_FAILED, description }) => {
                Err(Error::QueueFull { stream: names.jobs.clone(), cause: description })
            }
            Err(failure) => Err(failure.during("queue a job")),
        }
    }

    async fn next_id(&self) -> Result<JobId, Error> {
        match self.ids.try_lock().ok().and_then(|mut ids| ids.next()) {
            Some(id) => Ok(JobId(id)),
            None => Box::pin(self.begin_block()).await,
        }
    }

    async fn begin_block(&self) -> Result<JobId, Error> {
        let Session { names, settings, .. } = &*self.session;
        let ids = tokio::time::timeout(settings.server_timeout, self.ids.lock()).await;
        let mut ids = ids.map_err(|cause| Failure::Silent(cause.to_string()).during("take a subscription"))?;
        if ids.is_empty() {
            let drawn = draw_ids();
            let block = block_of(JobId(drawn.start));
            tokio::spawn(self.waiting.listen(names.subject(format!("done.{block}.*"))).await?);
            *ids = drawn;
        }
        ids.start += 1;
        Ok(JobId(ids.start - 1))
    }
}
