//! Finds one job, and lists many.
//!
//! A page merges three streams, each read backwards: the queue, the failed jobs and the results. Its `next` has a place in
//! each.

use std::collections::HashMap;
use std::time::SystemTime;

use futures_util::future::try_join_all;
use rootmesh_core::{Error as MeshError, Filter, JobId, JobState, Page, StoredJob};

use crate::error::Error;
use crate::job::Job;
use crate::layout::Queue;
use crate::names::{escape, id_in};
use crate::outcomes::Whereabouts;
use crate::records::{Account, ResultRecord, decode};
use crate::server::{Failure, Stored};
use crate::session::Session;

/// Messages read for one page, beyond its limit. The page is then cut short.
const MOST_SKIPPED: usize = 2000;
const READ_AHEAD: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Queue,
    Failed,
    Results,
}

/// For each handler, the last place in the queue that has been given out.
type Given = HashMap<String, u64>;

fn described(id: JobId, state: JobState, account: Option<Account>) -> StoredJob {
    let mut job = StoredJob::default();
    (job.id, job.state) = (id, state);
    if let Some(Account { handler, uid, accepted, options, retry_of, history }) = account {
        (job.handler, job.uid, job.accepted, job.options, job.retry_of) =
            (handler, uid, Some(accepted), options, retry_of);
        (job.attempts, job.errors) = (history.attempts, history.errors);
    }
    job
}

fn ended(id: JobId, record: ResultRecord, time: SystemTime) -> StoredJob {
    let error = record.error.filter(|_| !record.gone);
    let mut job = described(id, if error.is_some() { JobState::Failed } else { JobState::Succeeded }, record.job);
    (job.error, job.ended) = (error, Some(time));
    job
}

fn record_in(stored: &Stored) -> Option<(ResultRecord, SystemTime)> {
    Some((decode(&stored.bytes).ok()?.0, stored.time))
}

impl Session {
    pub async fn find(&self, id: JobId) -> Result<StoredJob, Error> {
        let found = self.server.patiently(|| self.try_find(id)).await;
        found.map_err(|failure| failure.during(format!("look for job {id}")))?.ok_or(Error::UnknownJob { id })
    }

    async fn try_find(&self, id: JobId) -> Result<Option<StoredJob>, Failure> {
        let outcome = match self.locate(id).await? {
            Whereabouts::Queued(queued) => {
                let Ok(job) = Job::read(&queued.subject, queued.time, &queued.bytes) else { return Ok(None) };
                let mut found = self.unfinished(&job, queued.sequence, &mut Given::new()).await?;
                found.payload = Some(job.payload.into());
                return Ok(Some(found));
            }
            Whereabouts::Finished(outcome) => record_in(&outcome),
            Whereabouts::Nowhere => None,
        };
        let is_this = |(kept, _): &(ResultRecord, _)| {
            let has_failed = |outcome: &ResultRecord| outcome.error.is_some() && !outcome.gone;
            let is_same = |outcome: &ResultRecord| outcome.job.is_none() || outcome.uid() == kept.uid();
            outcome.as_ref().is_none_or(|(outcome, _)| has_failed(outcome) && is_same(outcome))
        };
        let Some((mut kept, time)) = self.find_failed(id).await?.as_ref().and_then(record_in).filter(is_this) else {
            return Ok(outcome.map(|(record, time)| ended(id, record, time)));
        };
        let payload = self.failed_payload(id, &kept).await?;
        kept.error = outcome.and_then(|(outcome, _)| outcome.error).or(kept.error);
        let mut found = ended(id, kept, time);
        found.payload = payload.map(Vec::from);
        self.add_retry(&mut found).await?;
        Ok(Some(found))
    }

    /// A job that has been given out is running, unless its note says when it is due again.
    pub async fn unfinished(&self, job: &Job, sequence: u64, given: &mut Given) -> Result<StoredJob, Failure> {
        if let (false, Ok(queue)) = (given.contains_key(&job.handler), Queue::new(&self.names, &job.handler)) {
            given.insert(job.handler.clone(), queue.progress(&self.server).await?.given);
        }
        let is_given = given.get(&job.handler).is_some_and(|&last| sequence <= last);
        let note = if is_given { self.read_note(job.id).await? } else { None }.unzip().0.unwrap_or_default();
        let due = note.due.or(job.first_due()).filter(|&due| due > SystemTime::now());
        let state = match due {
            Some(_) => JobState::Scheduled,
            None if is_given && note.due.is_none() => JobState::Running,
            None => JobState::Waiting,
        };
        let mut found = described(job.id, state, Some(job.account(note.history)));
        found.due = due;
        Ok(found)
    }

    pub async fn list(&self, filter: &Filter) -> Result<Page, Error> {
        let places = match &filter.after {
            None => [u64::MAX; 3],
            Some(after) => {
                let places = after.split('-').map(|place| place.parse().ok()).collect::<Option<Vec<u64>>>();
                let problem = format!("{after:?} is not the `next` of a page");
                places
                    .and_then(|places| places.try_into().ok())
                    .ok_or(MeshError::BadSetting { name: "after", problem })?
            }
        };
        // No job has a name that the cluster cannot hold.
        let Ok(token) = filter.handler.as_deref().map_or(Ok("*".to_owned()), escape) else {
            return Ok(Page::default());
        };
        let page = self.server.patiently(|| self.try_list(filter, &token, places)).await;
        page.map_err(|failure| failure.during("list jobs"))
    }

    async fn try_list(&self, filter: &Filter, token: &str, places: [u64; 3]) -> Result<Page, Failure> {
        let Session { server, names, .. } = self;
        let sources = [
            (Source::Queue, &names.jobs, names.subject(format_args!("job.{token}.*"))),
            (Source::Failed, &names.failed, names.subject(format_args!("failed.job.{token}.*"))),
            (Source::Results, &names.results, names.subject("res.>")),
        ];
        let only = filter.state.map(|state| match state {
            JobState::Failed => Source::Failed,
            JobState::Succeeded => Source::Results,
            _ => Source::Queue,
        });
        let mut heads = Vec::new();
        for ((source, stream, subject), place) in sources.iter().zip(places) {
            let is_read = only.is_none_or(|only| only == *source);
            heads.push(if is_read { server.before(stream, subject, place).await? } else { None });
        }
        let (mut page, mut given, mut read_ahead) = (Page::default(), Given::new(), Vec::new());
        for _ in 0..filter.limit + MOST_SKIPPED {
            let newest = heads.iter().zip(0..).filter_map(|(head, at)| Some((head.as_ref()?.time, at, head.as_ref()?)));
            let Some((_, at, head)) = newest.max_by_key(|&(time, ..)| time) else { break };
            let (source, stream, subject): &(Source, &String, String) = &sources[at];
            let job = self.listed(*source, head, &mut given).await?;
            match job.filter(|job| filter.admits(job.state, &job.handler)) {
                Some(_) if page.jobs.len() == filter.limit => break,
                Some(job) if page.jobs.iter().all(|other| other.id != job.id) => page.jobs.push(job),
                _ => {}
            }
            let end = head.sequence;
            if *source == Source::Failed && read_ahead.is_empty() {
                read_ahead = self.failed_just_before(subject, end).await?;
            }
            heads[at] = match (*source == Source::Failed).then(|| read_ahead.pop()).flatten() {
                None => server.before(stream, subject, end).await?,
                next => next,
            };
        }
        let places = heads.iter().map(|head| head.as_ref().map_or(0, |head| head.sequence + 1).to_string());
        page.next = heads.iter().any(Option::is_some).then(|| places.collect::<Vec<_>>().join("-"));
        self.add_retries(&mut page.jobs).await?;
        page.jobs.sort_by_key(|job| std::cmp::Reverse(job.accepted.or(job.ended)));
        Ok(page)
    }

    /// All that the few places below `end` hold on `subject`, oldest first, for the time of one round trip.
    async fn failed_just_before(&self, subject: &str, end: u64) -> Result<Vec<Stored>, Failure> {
        let places = end.saturating_sub(READ_AHEAD).max(1)..end;
        let reads = places.map(|from| self.server.next(&self.names.failed, subject, from));
        let mut found: Vec<Stored> = try_join_all(reads).await?.into_iter().flatten().collect();
        found.retain(|message| message.sequence < end);
        found.sort_by_key(|message| message.sequence);
        found.dedup_by_key(|message| message.sequence);
        Ok(found)
    }

    /// `None` for a message that cannot be read, or whose job is listed from another stream.
    async fn listed(&self, source: Source, message: &Stored, given: &mut Given) -> Result<Option<StoredJob>, Failure> {
        if source == Source::Queue {
            let Ok(job) = Job::read(&message.subject, message.time, &message.bytes) else { return Ok(None) };
            let found = self.unfinished(&job, message.sequence, given).await?;
            // A job leaves the queue a moment after it has ended.
            let has_ended = found.state == JobState::Running && self.find_outcome(job.id).await?.is_some();
            return Ok(Some(found).filter(|_| !has_ended));
        }
        let job = id_in(&message.subject).zip(record_in(message)).map(|(id, (record, time))| ended(id, record, time));
        Ok(job.filter(|job| source == Source::Failed || job.state == JobState::Succeeded || job.uid.is_none()))
    }
}
