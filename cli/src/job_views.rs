//! Kept jobs as JSON, and the words for them in a request. The admin routes and `rootmesh jobs` share both.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use rootmesh_core::{Failures, JobError, JobId, JobState, Page, Priority, StoredJob};
use serde::Deserialize;
use serde::de::value::{Error as WordError, StrDeserializer};
use serde_json::{Value, json};

/// Characters of an error in a list, and bytes of a payload beside its job.
const LISTED_ERROR: usize = 1000;
const SHOWN_PAYLOAD: usize = 4096;
const MOST_GROUPS: usize = 100;
const LONGEST_DELAY: Duration = Duration::from_secs(36_525 * 24 * 3600);

pub fn id_in(text: &str) -> Result<JobId, String> {
    let id = text.parse().ok().filter(|_| !text.starts_with('+'));
    id.map(JobId).ok_or_else(|| {
        format!("{text:?} is not a job's id, which is a number from the list of jobs, or the `job` of a 202")
    })
}

pub fn state_in(text: &str) -> Result<JobState, String> {
    JobState::deserialize(StrDeserializer::<WordError>::new(text))
        .map_err(|_| format!("{text:?} is no state; use waiting, scheduled, running, failed or succeeded"))
}

pub fn priority_in(text: &str) -> Result<Priority, String> {
    Priority::deserialize(StrDeserializer::<WordError>::new(text))
        .map_err(|_| format!("{text:?} is no priority; use low, normal or high"))
}

pub fn delay_in(text: &str) -> Result<Duration, String> {
    let delay = humantime::parse_duration(text);
    let delay = delay.map_err(|cause| format!("{text:?} is no delay such as 30s or 2h: {cause}"))?;
    if delay > LONGEST_DELAY { Err(format!("a delay of {text} is past the limit of 100 years")) } else { Ok(delay) }
}

/// Null past the year 9999, which RFC 3339 cannot write.
pub fn time(time: Option<SystemTime>) -> Value {
    let mut text = String::new();
    let time = time.filter(|&time| time >= SystemTime::UNIX_EPOCH);
    time.and_then(|time| write!(text, "{}", humantime::format_rfc3339_millis(time)).ok()).map(|()| text).into()
}

/// Leaves out the middle, since an error often ends with its cause.
pub fn cut(text: &str, characters: usize) -> String {
    if text.chars().nth(characters).is_none() {
        return text.to_owned();
    }
    let mut places = text.char_indices().map(|(place, _)| place);
    let (head, tail) = (places.nth(characters / 2), places.nth_back((characters / 2).saturating_sub(2)));
    format!("{}…{}", &text[..head.unwrap_or(0)], &text[tail.unwrap_or(text.len())..])
}

fn kind(error: &JobError) -> &'static str {
    match error {
        JobError::Crashed { .. } => "crashed",
        JobError::TimedOut => "timed_out",
        JobError::Cancelled => "cancelled",
        JobError::Fenced => "fenced",
        _ => "failed",
    }
}

fn summary(job: &StoredJob, error_length: usize) -> Value {
    let id = |id: Option<JobId>| id.map(|id| id.to_string());
    json!({
        "id": job.id.to_string(),
        "uid": job.uid,
        "handler": job.handler,
        "state": job.state,
        "attempts": job.attempts,
        "error": job.error.as_ref().map(|error| cut(&error.to_string(), error_length)),
        "error_kind": job.error.as_ref().map(kind),
        "accepted": time(job.accepted),
        "due": time(job.due),
        "ended": time(job.ended),
        "retry_of": id(job.retry_of),
        "retried_as": id(job.retried_as),
        "progress": job.progress,
    })
}

pub fn page(page: &Page) -> Value {
    let jobs: Value = page.jobs.iter().map(|job| summary(job, LISTED_ERROR)).collect();
    Value::from_iter([("jobs", jobs), ("next", page.next.clone().into())])
}

pub fn job(job: &StoredJob) -> Value {
    let mut view = summary(job, usize::MAX);
    let attempts = job.errors.iter().map(|failed| {
        let (at, error) = (time(Some(failed.at)), &failed.error);
        json!({ "attempt": failed.attempt, "at": at, "error": error.to_string(), "error_kind": kind(error) })
    });
    let start = job.payload.as_deref().map(start_of);
    view["errors"] = attempts.collect();
    view["options"] = json!(job.options);
    view["payload_bytes"] = job.payload.as_ref().map(Vec::len).into();
    view["payload"] = start.clone().and_then(Result::ok).into();
    view["payload_hex"] = start.and_then(Result::err).into();
    view
}

/// As text, or else in hexadecimal digits.
fn start_of(payload: &[u8]) -> Result<&str, String> {
    let start = &payload[..payload.len().min(SHOWN_PAYLOAD)];
    let text = match str::from_utf8(start) {
        // The cut may fall inside a character.
        Err(fault) if fault.error_len().is_none() && start.len() < payload.len() => {
            str::from_utf8(&start[..fault.valid_up_to()])
        }
        text => text,
    };
    text.ok()
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| start.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub fn failures(failures: &Failures) -> Value {
    let groups = failures.groups.iter().take(MOST_GROUPS).map(|group| {
        json!({
            "handler": group.handler,
            "error": group.error,
            "count": group.count,
            "retried": group.retried,
            "example": cut(&group.example.to_string(), LISTED_ERROR),
            "newest": group.newest.to_string(),
            "last": time(group.last),
        })
    });
    json!({ "groups": groups.collect::<Value>(), "total": failures.total, "complete": failures.complete })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_keeps_both_its_ends() {
        assert_eq!(["äbcdëf", "äbcdëfg"].map(|text| cut(text, 6)), ["äbcdëf", "äbc…fg"]);
    }

    #[test]
    fn a_payload_that_is_cut_inside_a_character_is_still_text() {
        let payload = format!("a{}", "é".repeat(SHOWN_PAYLOAD));
        assert_eq!(start_of(payload.as_bytes()), Ok(&payload[..SHOWN_PAYLOAD - 1]));
        assert_eq!(start_of(b"a\xc3"), Err("61c3".to_owned()));
    }
}
