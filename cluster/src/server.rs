//! The few things that are asked of NATS: store, read, and ask again.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use async_nats::client::traits::Publisher;
use async_nats::connection::State;
use async_nats::header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE;
use async_nats::jetstream::stream::RawMessage;
use async_nats::message::OutboundMessage;
use async_nats::{Client, HeaderMap, Request, RequestErrorKind, Subscriber};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::task::unconstrained;
use tokio::time::{Instant, sleep};

use crate::complaints::{Complaints, denied_subject};
use crate::config::Settings;
use crate::error::Error;

/// Of the server's `max_payload`, what is kept for the headers that it and we add.
const HEADER_ROOM: usize = 1024;
const LONGEST_REQUEST: Duration = Duration::from_secs(5);
const WARN_EVERY: Duration = Duration::from_secs(5);

/// JetStream's error codes.
pub(crate) mod code {
    pub const NO_PEERS: u64 = 10005;
    pub const NO_CONSUMER: u64 = 10014;
    pub const NO_MESSAGE: u64 = 10037;
    pub const NOT_FOR_ACCOUNT: u64 = 10039;
    pub const NO_SEQUENCE: u64 = 10043;
    pub const DELETE_FAILED: u64 = 10057;
    pub const STREAM_EXISTS: u64 = 10058;
    pub const NO_STREAM: u64 = 10059;
    pub const WRONG_SEQUENCE: u64 = 10071;
    pub const NOT_CLUSTERED: u64 = 10074;
    pub const NOT_ENABLED: u64 = 10076;
    pub const STORE_FAILED: u64 = 10077;
    pub const CONSUMER_EXISTS: u64 = 10148;
    /// No leader, no peers yet, a stream that is about to be made again, an offline stream or consumer, and a write that
    /// raced with one not yet committed. The last says nothing of which write will win.
    pub const PASSING: [u64; 7] = [10008, 10009, NO_PEERS, NO_STREAM, 10118, 10119, 10164];
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    /// A write that got no answer may have happened, or may yet.
    #[error("no answer came ({0})")]
    Silent(String),
    #[error("no JetStream server answers for it")]
    NoResponders,
    #[error("{0}; give this NATS user that permission")]
    Denied(String),
    #[error("{description} (error {code})")]
    Refused { code: u64, description: String },
}

impl Failure {
    pub fn is(&self, wanted: u64) -> bool {
        matches!(self, Failure::Refused { code, .. } if *code == wanted)
    }

    pub fn may_pass(&self) -> bool {
        match self {
            Failure::Silent(_) | Failure::NoResponders => true,
            Failure::Denied(_) => false,
            Failure::Refused { code, .. } => code::PASSING.contains(code),
        }
    }

    pub fn during(self, action: impl Into<String>) -> Error {
        Error::Server { action: action.into(), cause: self.to_string() }
    }
}

/// A message of a stream.
pub(crate) struct Stored {
    pub subject: String,
    pub sequence: u64,
    pub time: SystemTime,
    pub bytes: Bytes,
}

pub(crate) struct Server {
    pub client: Client,
    /// For one request. It is short enough for several tries within a lease, and within a job's `ack_wait`.
    pub timeout: Duration,
    pub complaints: Arc<Complaints>,
    /// Rung by any sign that a stream or a consumer is gone, or out of reach.
    pub trouble: Notify,
    domain: Option<String>,
    patience: Duration,
    last_warning: Mutex<Option<Instant>>,
}

impl Server {
    pub fn new(client: Client, complaints: Arc<Complaints>, settings: &Settings) -> Server {
        let timeout = (settings.lease.min(settings.ack_wait) / 5).clamp(Duration::from_millis(500), LONGEST_REQUEST);
        let (trouble, last_warning) = Default::default();
        Server {
            client,
            timeout,
            complaints,
            trouble,
            domain: settings.domain.clone(),
            patience: settings.server_timeout,
            last_warning,
        }
    }

    /// The most bytes that a record may have.
    pub fn max_record(&self) -> usize {
        self.client.max_payload().saturating_sub(HEADER_ROOM)
    }

    pub async fn request(&self, subject: String, request: Request) -> Result<Bytes, Failure> {
        // The client's own time limit leaves out the wait for room in its queue, which fills while it is disconnected.
        // The box keeps every caller's future small, which matters as each job has a task.
        let (subject, start) = (async_nats::Subject::from(subject), Instant::now());
        let sent = self.client.send_request(subject.clone(), request.timeout(None));
        let failure = match Box::pin(tokio::time::timeout(self.timeout, sent)).await {
            Ok(Ok(reply)) => return Ok(reply.payload),
            Ok(Err(error)) if error.kind() == RequestErrorKind::NoResponders => Failure::NoResponders,
            Ok(Err(error)) => Failure::Silent(error.to_string()),
            Err(_) => self.explain_silence(&subject, start.elapsed()),
        };
        self.trouble.notify_one();
        Err(failure)
    }

    pub fn explain_silence(&self, subject: &str, waited: Duration) -> Failure {
        if let Some(denial) = self.complaints.within(waited, |text| denied_subject(text) == Some(subject)) {
            return Failure::Denied(denial);
        }
        let remark = self.complaints.within(self.patience + waited, |_| true).map(|text| format!("; lately, {text}"));
        Failure::Silent(format!("waited {:?}{}", self.timeout, remark.unwrap_or_default()))
    }

    /// How many connections the client has made. After each, the server may have an older store.
    pub fn connections(&self) -> u64 {
        self.client.statistics().connects.load(Ordering::Relaxed)
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    pub async fn subscribe(&self, subject: String) -> Result<Subscriber, Error> {
        let failed = |cause: String| Failure::Silent(cause).during("take a subscription");
        let subscribed = tokio::time::timeout(self.patience, self.client.subscribe(subject)).await;
        subscribed.map_err(|cause| failed(cause.to_string()))?.map_err(|cause| failed(cause.to_string()))
    }

    /// Returns once the server has read all that was sent: it answers in order, here that nobody listens.
    pub async fn confirm(&self) {
        let _ = self.request(self.client.new_inbox(), Request::new()).await;
    }

    /// Sends a message that nobody answers, unless the client's queue stays full.
    pub async fn tell(&self, subject: String, bytes: Bytes) {
        let _ = Box::pin(tokio::time::timeout(self.timeout, self.client.publish(subject, bytes))).await;
    }

    /// Sends a message if that needs no wait, and returns whether it did.
    pub fn send_now(&self, message: OutboundMessage) -> bool {
        matches!(unconstrained(self.client.publish_message(message)).now_or_never(), Some(Ok(())))
    }

    /// The subject of a method of JetStream's API.
    pub fn api(&self, method: impl std::fmt::Display) -> String {
        match &self.domain {
            Some(domain) => format!("$JS.{domain}.API.{method}"),
            None => format!("$JS.API.{method}"),
        }
    }

    /// The subject to write a key to. Those of buckets do not cross between domains by themselves.
    pub fn to_bucket(&self, key: String) -> String {
        if self.domain.is_some() { self.api(key) } else { key }
    }

    /// Calls JetStream's API.
    pub async fn call<T: DeserializeOwned>(&self, method: String, body: &Value) -> Result<T, Failure> {
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        parse(&self.request(self.api(method), Request::new().payload(body)).await?)
    }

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

    /// Repeats `attempt` while its failure may pass, for `server_timeout` at most.
    pub fn patiently<T, F>(&self, attempt: impl FnMut() -> F) -> impl Future<Output = Result<T, Failure>>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        self.patiently_since(Instant::now(), attempt)
    }

    pub async fn patiently_since<T, F>(&self, start: Instant, mut attempt: impl FnMut() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut pause = Pause::default();
        loop {
            match attempt().await {
                Err(failure) if failure.may_pass() && start.elapsed() < self.patience => pause.take().await,
                answer => return answer,
            }
        }
    }

    /// Repeats `attempt` until it succeeds.
    pub async fn insist<T, F>(&self, action: &str, mut attempt: impl FnMut() -> F) -> T
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut pause = Pause::default();
        loop {
            match attempt().await {
                Ok(value) => return value,
                Err(failure) => self.warn(action, &failure),
            }
            pause.take().await;
        }
    }

    /// An outage fails every request, so only one is logged every few seconds.
    pub fn warn(&self, action: &str, failure: &Failure) {
        let mut last = self.last_warning.lock();
        if last.is_none_or(|last| last.elapsed() >= WARN_EVERY) {
            *last = Some(Instant::now());
            log::warn!("the NATS server could not {action}, and will be asked again: {failure}");
        }
    }
}

/// Pauses that double from 10 ms to 640 ms, each cut by a random part so that processes fall out of step.
#[derive(Default)]
struct Pause(u32);

impl Pause {
    async fn take(&mut self) {
        Box::pin(sleep(Duration::from_millis(10 << self.0).mul_f64(0.5 + fastrand::f64() / 2.0))).await;
        self.0 = (self.0 + 1).min(6);
    }
}

fn parse<T: DeserializeOwned>(reply: &[u8]) -> Result<T, Failure> {
    #[derive(Deserialize)]
    struct Refusal {
        #[serde(default)]
        err_code: u64,
        description: String,
    }
    #[derive(Deserialize)]
    struct Reply {
        error: Option<Refusal>,
    }
    let unreadable = |cause: serde_json::Error| Failure::Silent(format!("none that can be read: {cause}"));
    match serde_json::from_slice::<Reply>(reply).map_err(unreadable)?.error {
        Some(Refusal { err_code, description }) => Err(Failure::Refused { code: err_code, description }),
        None => serde_json::from_slice(reply).map_err(unreadable),
    }
}

pub(crate) fn only_after(sequence: u64) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, sequence.to_string());
    headers
}

pub(crate) fn sequence_in(reply: &[u8]) -> Result<u64, Failure> {
    #[derive(Deserialize)]
    struct Ack {
        seq: u64,
        error: Option<IgnoredAny>,
    }
    if let Ok(Ack { seq: sequence @ 1.., error: None }) = serde_json::from_slice(reply) {
        return Ok(sequence);
    }
    parse::<Ack>(reply)?;
    Err(Failure::Silent("an acknowledgement that names no stored message".to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_acknowledgement_of_sequence_0_is_not_taken_for_stored() {
        assert_eq!(sequence_in(br#"{"stream":"s","seq":4}"#), Ok(4));
        assert!(sequence_in(br#"{"stream":"s","seq":0,"duplicate":true}"#).unwrap_err().may_pass());
    }

    #[test]
    fn a_race_with_an_uncommitted_write_is_tried_again_and_a_lost_one_is_not() {
        let refusal = |code| format!(r#"{{"error":{{"code":400,"err_code":{code},"description":"x"}},"seq":0}}"#);
        let [racing, lost] = [10164, 10071].map(|code| sequence_in(refusal(code).as_bytes()).unwrap_err());
        assert!(racing.may_pass());
        assert!(!racing.is(code::WRONG_SEQUENCE));
        assert!(!lost.may_pass());
        assert!(lost.is(code::WRONG_SEQUENCE));
    }
}
