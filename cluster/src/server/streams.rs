//! Stores, reads and deletes the messages of a stream.

use std::time::SystemTime;

use async_nats::header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE;
use async_nats::jetstream::stream::RawMessage;
use async_nats::{HeaderMap, Request};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::replies::{Failure, code, sequence_in};
use super::requests::Server;

/// A message of a stream.
pub(crate) struct Stored {
    pub subject: String,
    pub sequence: u64,
    pub time: SystemTime,
    pub bytes: Bytes,
}

impl Server {
    /// Stores a message and returns its sequence. With `after`, only if that is the subject's last; 0 stands for none.
    ///
    /// This condition takes the place of `Nats-Msg-Id`, which the server forgets early and can honour for a message that
    /// it refused.
    pub async fn store(&self, subject: String, bytes: Bytes, after: Option<u64>) -> Result<u64, Failure> {
        let mut request = Request::new().payload(bytes);
        if let Some(after) = after {
            request = request.headers(only_after(after));
        }
        sequence_in(&self.request(subject, request).await?)
    }

    /// Reads from the stream's leader: a direct read, as the key-value API makes, can miss the latest write.
    pub async fn last(&self, stream: &str, subject: &str) -> Result<Option<Stored>, Failure> {
        self.read(stream, json!({ "last_by_subj": subject })).await
    }

    pub async fn first(&self, stream: &str, subject: &str) -> Result<Option<Stored>, Failure> {
        self.next(stream, subject, 1).await
    }

    pub async fn next(&self, stream: &str, subject: &str, from: u64) -> Result<Option<Stored>, Failure> {
        self.read(stream, json!({ "seq": from, "next_by_subj": subject })).await
    }

    /// The last message on `subject` below the sequence `end`. The server only reads forwards, so this looks back in steps
    /// that double, and then halves the span that is left.
    pub async fn before(&self, stream: &str, subject: &str, mut end: u64) -> Result<Option<Stored>, Failure> {
        if end == u64::MAX {
            return self.last(stream, subject).await;
        }
        let (mut best, mut step) = (None::<Stored>, 1_u64);
        loop {
            let start = best.as_ref().map_or(1, |best| best.sequence + 1);
            if start >= end {
                return Ok(best);
            }
            let from = if best.is_some() { start.midpoint(end) } else { end.saturating_sub(step).max(start) };
            match self.next(stream, subject, from).await?.filter(|found| found.sequence < end) {
                Some(found) => best = Some(found),
                None => (end, step) = (from, step.saturating_mul(2)),
            }
        }
    }

    /// It is no failure if the message has gone already.
    pub async fn delete(&self, stream: &str, sequence: u64) -> Result<(), Failure> {
        let body = json!({ "seq": sequence, "no_erase": true });
        match self.call::<IgnoredAny>(format!("STREAM.MSG.DELETE.{stream}"), &body).await {
            Err(failure) if failure.is(code::NO_SEQUENCE) => Ok(()),
            Err(Failure::Refused { code: code::DELETE_FAILED, description }) if description.contains("found") => Ok(()),
            answer => answer.map(drop),
        }
    }

    async fn read(&self, stream: &str, query: Value) -> Result<Option<Stored>, Failure> {
        #[derive(Deserialize)]
        struct Reply {
            message: RawMessage,
        }
        match self.call(format!("STREAM.MSG.GET.{stream}"), &query).await {
            Ok(Reply { message: RawMessage { subject, sequence, payload, time, .. } }) => {
                let bytes = BASE64_STANDARD.decode(payload).map_err(|cause| Failure::Silent(cause.to_string()))?;
                Ok(Some(Stored { subject, sequence, time: time.into(), bytes: bytes.into() }))
            }
            Err(failure) if failure.is(code::NO_MESSAGE) => Ok(None),
            Err(failure) => {
                self.trouble.notify_one();
                Err(failure)
            }
        }
    }
}

pub(crate) fn only_after(sequence: u64) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, sequence.to_string());
    headers
}
