//! The jobs that are kept in memory, and the bounds on them.
//!
//! A job is kept for either of two reasons, each with its own time and bytes: its outcome can be asked for, or it has
//! failed. Old entries go when the archive is next used, so an idle mesh need not wake for them.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::RandomState;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::listing::{Filter, JobState, StoredJob};
use super::records::{History, Outcome};
use crate::mesh::error::{Error, JobError};
use crate::mesh::ids::{JobId, JobUid};
use crate::mesh::job::JobOptions;
use crate::mesh::settings::Settings;

/// What a job whose outcome can be asked for costs besides its key and that outcome, roughly.
const ENTRY_BYTES: usize = 512;
/// The least that a failed job counts for. So a storm of small failures stays far below the bound.
const LEAST_FAILURE_BYTES: usize = 4096;
/// An outcome's error is kept for as long as its key, whatever the pressure.
const LONGEST_ERROR: usize = 64 << 10;

const ROWS_AT_ONCE: usize = 256;

/// A result that has had to make room is `None`.
type KeptOutcome = Result<Option<Vec<u8>>, JobError>;

/// A handler's name, and the text.
pub(super) type Key = (Arc<str>, Arc<str>);

/// What it takes to ask for an outcome again.
#[derive(Default)]
pub(super) struct Claims {
    /// With a hash of the payload.
    pub key: Option<(Key, u64)>,
    pub token: Option<u128>,
}

impl Claims {
    fn bytes(&self) -> usize {
        ENTRY_BYTES + self.key.as_ref().map_or(0, |((_, text), _)| 2 * text.len())
    }
}

pub(super) struct Row {
    pub handler: Arc<str>,
    pub uid: JobUid,
    pub options: Option<Arc<JobOptions>>,
    pub payload: Option<Arc<[u8]>>,
    pub accepted: Option<SystemTime>,
    pub history: History,
    /// While its outcome can be asked for.
    pub claims: Option<Box<Claims>>,
    end: Option<(SystemTime, KeptOutcome)>,
    is_kept_as_failed: bool,
    retried_as: Option<JobId>,
}

impl Row {
    pub fn new(handler: Arc<str>, uid: JobUid, options: Option<Arc<JobOptions>>, accepted: Option<SystemTime>) -> Row {
        let (payload, history, claims, end) = Default::default();
        Row {
            handler,
            uid,
            options,
            payload,
            accepted,
            history,
            claims,
            end,
            is_kept_as_failed: false,
            retried_as: None,
        }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        let (_, outcome) = self.end.as_ref()?;
        Some(outcome.clone().and_then(|result| result.ok_or(JobError::ResultGone)))
    }

    /// `None` while it is unfinished.
    pub fn final_state(&self) -> Option<JobState> {
        self.end.as_ref().map(|(_, outcome)| if outcome.is_ok() { JobState::Succeeded } else { JobState::Failed })
    }

    pub fn describe(&self, id: JobId, state: JobState) -> StoredJob {
        let options = self.options.as_deref();
        StoredJob {
            id,
            uid: Some(self.uid),
            handler: self.handler.to_string(),
            state,
            payload: None,
            options: options.map(JobOptions::as_submitted).unwrap_or_default(),
            attempts: self.history.attempts,
            errors: self.history.errors.clone(),
            error: self.end.as_ref().and_then(|(_, outcome)| outcome.as_ref().err().cloned()),
            accepted: self.accepted,
            due: None,
            progress: None,
            ended: self.end.as_ref().map(|(time, _)| *time),
            retry_of: options.and_then(|options| options.retry_of),
            retried_as: self.retried_as,
        }
    }

    fn error_bytes(&self) -> usize {
        self.end.as_ref().and_then(|(_, outcome)| outcome.as_ref().err()).map_or(0, JobError::bytes)
    }

    fn history_bytes(&self) -> usize {
        self.history.errors.iter().map(|attempt| size_of_val(attempt) + attempt.error.bytes()).sum()
    }

    fn take_result(&mut self) -> usize {
        self.end.as_mut().and_then(|(_, outcome)| outcome.as_mut().ok()?.take()).map_or(0, |result| result.len())
    }
}

/// Jobs in the order of their ends, each with its size.
struct Shelf {
    jobs: VecDeque<(JobId, Instant, usize)>,
    keep: Duration,
    bytes: usize,
    max_bytes: usize,
}

impl Shelf {
    fn pop_if(&mut self, now: Instant, is_short: bool) -> Option<JobId> {
        let &(id, ended, size) = self.jobs.front()?;
        (is_short || now.saturating_duration_since(ended) >= self.keep).then(|| {
            self.jobs.pop_front();
            self.bytes -= size;
            id
        })
    }
}

pub(super) struct Archive {
    rows: BTreeMap<JobId, Box<Row>>,
    keys: HashMap<Key, JobId>,
    /// Its bytes are those of the entries, unfinished ones too, without their results.
    outcomes: Shelf,
    result_bytes: usize,
    /// So many of the oldest outcomes have given up their results.
    stripped: usize,
    failures: Shelf,
    /// For the payloads in [`Claims::key`]. No submitter knows its seed.
    pub hasher: RandomState,
}

impl Archive {
    pub fn new(settings: &Settings) -> Archive {
        let shelf = |keep, max_bytes| Shelf { jobs: VecDeque::new(), keep, bytes: 0, max_bytes };
        Archive {
            rows: BTreeMap::new(),
            keys: HashMap::new(),
            outcomes: shelf(settings.keep_keys, settings.max_key_bytes),
            result_bytes: 0,
            stripped: 0,
            failures: shelf(settings.keep_failed, settings.max_failed_bytes),
            hasher: RandomState::new(),
        }
    }

    /// The job that the key of `claims` stands for. If there is none, there is room for a new one.
    pub fn look_up(&mut self, claims: &Claims, now: Instant) -> Result<Option<JobId>, Error> {
        self.expire(now);
        if let Some((key, fingerprint)) = &claims.key
            && let Some(id) = self.keys.get(key)
        {
            let theirs = self.rows[id].claims.as_ref().and_then(|claims| claims.key.as_ref());
            let is_same = theirs.is_some_and(|(_, theirs)| theirs == fingerprint);
            return if is_same { Ok(Some(*id)) } else { Err(Error::KeyReused { key: key.1.to_string() }) };
        }
        let Shelf { bytes, max_bytes, .. } = self.outcomes;
        if bytes + claims.bytes() > max_bytes {
            Err(Error::Full { limit: "max_key_bytes", value: max_bytes })
        } else {
            Ok(None)
        }
    }

    /// Takes in an unfinished job.
    pub fn open(&mut self, id: JobId, row: Row) {
        if let Some(claims) = &row.claims {
            self.outcomes.bytes += claims.bytes();
            self.keys.extend(claims.key.iter().map(|(key, _)| (key.clone(), id)));
        }
        if let Some(failed) = row.options.as_ref().and_then(|options| self.rows.get_mut(&options.retry_of?)) {
            failed.retried_as = Some(id);
        }
        self.rows.insert(id, Box::new(row));
    }

    /// Gives a job its outcome. A failed one keeps its payload, unless that alone is past the bound.
    pub fn end(&mut self, id: JobId, outcome: &Outcome, now: Instant) {
        let Some(row) = self.rows.get_mut(&id) else { return };
        let kept = match outcome {
            Ok(result) => Ok((result.len() <= self.outcomes.max_bytes).then(|| result.clone())),
            Err(error) => Err(error.clipped(LONGEST_ERROR)),
        };
        self.result_bytes += kept.as_ref().map_or(0, |result| result.as_ref().map_or(0, Vec::len));
        row.end = Some((SystemTime::now(), kept));
        let failure_bytes = ENTRY_BYTES + row.error_bytes() + row.history_bytes();
        row.payload.take_if(|payload| outcome.is_ok() || failure_bytes + payload.len() > self.failures.max_bytes);
        if let Some(claims) = &row.claims {
            let more = if outcome.is_ok() { row.history_bytes() } else { row.error_bytes() };
            self.outcomes.bytes += more;
            self.outcomes.jobs.push_back((id, now, claims.bytes() + more));
        }
        if outcome.is_err() {
            let size = LEAST_FAILURE_BYTES.max(failure_bytes + row.payload.as_ref().map_or(0, |payload| payload.len()));
            row.is_kept_as_failed = true;
            self.failures.bytes += size;
            self.failures.jobs.push_back((id, now, size));
        }
        self.expire(now);
    }

    pub fn get(&self, id: JobId) -> Result<&Row, Error> {
        self.rows.get(&id).map(|row| &**row).ok_or(Error::UnknownJob { id })
    }

    pub fn get_mut(&mut self, id: JobId) -> Option<&mut Row> {
        self.rows.get_mut(&id).map(|row| &mut **row)
    }

    /// Adds the newest jobs that `filter` admits, up to one more than its limit. `unfinished` gives the state of those to
    /// include. It looks at a few only, and returns the next `below` if there is more to do.
    pub fn gather(
        &self,
        jobs: &mut Vec<StoredJob>,
        filter: &Filter,
        below: JobId,
        unfinished: impl Fn(JobId) -> Option<JobState>,
    ) -> Option<JobId> {
        let mut last = None;
        for (&id, row) in self.rows.range(..below).rev().take(ROWS_AT_ONCE) {
            let state = row.final_state().or_else(|| unfinished(id));
            jobs.extend(state.filter(|&state| filter.admits(state, &row.handler)).map(|state| row.describe(id, state)));
            if jobs.len() > filter.limit {
                return None;
            }
            last = Some(id);
        }
        last
    }

    /// A key goes only when its time is up. Under pressure it is the oldest results that go.
    pub fn expire(&mut self, now: Instant) {
        while let Some(id) = self.outcomes.pop_if(now, false) {
            self.stripped = self.stripped.saturating_sub(1);
            let Some(row) = self.rows.get_mut(&id) else { continue };
            self.result_bytes -= row.take_result();
            if let Some((key, _)) = row.claims.take().and_then(|claims| claims.key) {
                self.keys.remove(&key);
            }
            if !row.is_kept_as_failed {
                self.rows.remove(&id);
            }
        }
        while self.outcomes.bytes + self.result_bytes > self.outcomes.max_bytes
            && let Some((id, ..)) = self.outcomes.jobs.get(self.stripped)
        {
            self.stripped += 1;
            self.result_bytes -= self.rows.get_mut(id).map_or(0, |row| row.take_result());
        }
        while let Some(id) = self.failures.pop_if(now, self.failures.bytes > self.failures.max_bytes) {
            match self.rows.get_mut(&id).filter(|row| row.claims.is_some()) {
                Some(row) => (row.is_kept_as_failed, row.payload, row.history.errors) = (false, None, Vec::new()),
                None => drop(self.rows.remove(&id)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn archive(bytes: usize) -> Archive {
        let (keep_keys, keep_failed) = (MINUTE, 10 * MINUTE);
        Archive::new(&Settings {
            keep_keys,
            keep_failed,
            max_key_bytes: bytes,
            max_failed_bytes: bytes,
            ..Settings::default()
        })
    }

    fn claims(id: u64) -> Claims {
        Claims { key: Some((("handler".into(), id.to_string().into()), 0)), token: None }
    }

    fn keep(archive: &mut Archive, id: u64, outcome: Outcome, now: Instant) {
        let mut row = Row::new("handler".into(), JobUid(0), None, None);
        (row.claims, row.payload) = (Some(Box::new(claims(id))), Some(vec![0; 10_000].into()));
        archive.open(JobId(id), row);
        archive.end(JobId(id), &outcome, now);
    }

    #[test]
    fn a_key_is_kept_for_its_time_and_a_failed_job_for_its_own() {
        let (mut archive, start) = (archive(1 << 20), Instant::now());
        keep(&mut archive, 1, Err(JobError::TimedOut), start);
        let mut kept_after =
            |time| (archive.look_up(&claims(1), start + time).unwrap().is_some(), archive.get(JobId(1)).is_ok());
        assert_eq!(
            [MINUTE / 2, MINUTE, 10 * MINUTE].map(&mut kept_after),
            [(true, true), (false, true), (false, false)]
        );
        assert_eq!((archive.outcomes.bytes, archive.failures.bytes), (0, 0));
    }

    #[test]
    fn under_pressure_the_oldest_results_go_and_their_keys_stay() {
        let (mut archive, now) = (archive(25_000), Instant::now());
        (1..=3).for_each(|id| keep(&mut archive, id, Ok(vec![0; 10_000]), now));
        assert_eq!(archive.look_up(&claims(1), now), Ok(Some(JobId(1))));
        let sizes = [1, 2, 3].map(|id| archive.get(JobId(id)).unwrap().outcome().unwrap().map(|result| result.len()));
        assert_eq!(sizes, [Err(JobError::ResultGone), Ok(10_000), Ok(10_000)]);
    }

    #[test]
    fn under_pressure_the_oldest_failed_jobs_lose_their_payloads_and_their_keys_stay() {
        let (mut archive, now) = (archive(25_000), Instant::now());
        (1..=3).for_each(|id| keep(&mut archive, id, Err(JobError::TimedOut), now));
        assert_eq!(archive.look_up(&claims(1), now), Ok(Some(JobId(1))));
        assert_eq!([1, 2, 3].map(|id| archive.get(JobId(id)).unwrap().payload.is_some()), [false, true, true]);
    }

    #[test]
    fn when_keys_alone_fill_it_a_new_one_is_refused_until_some_expire() {
        let (mut archive, now) = (archive(1100), Instant::now());
        (1..=2).for_each(|id| keep(&mut archive, id, Ok(vec![]), now));
        assert_eq!(archive.look_up(&claims(3), now), Err(Error::Full { limit: "max_key_bytes", value: 1100 }));
        assert_eq!(archive.look_up(&claims(3), now + MINUTE), Ok(None));
    }
}
