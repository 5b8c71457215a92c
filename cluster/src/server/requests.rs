//! One message or request to NATS, within a time limit.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_nats::client::traits::Publisher;
use async_nats::connection::State;
use async_nats::message::OutboundMessage;
use async_nats::{Client, Request, RequestErrorKind, Subscriber};
use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::task::unconstrained;
use tokio::time::Instant;

use super::replies::{Failure, parse};
use crate::complaints::{Complaints, denied_subject};
use crate::config::Settings;
use crate::error::Error;

/// Of the server's `max_payload`, what is kept for the headers that it and we add.
const HEADER_ROOM: usize = 1024;
const LONGEST_REQUEST: Duration = Duration::from_secs(5);

pub(crate) struct Server {
    pub client: Client,
    /// For one request. It is short enough for several tries within a lease, and within a job's `ack_wait`.
    pub timeout: Duration,
    pub complaints: Arc<Complaints>,
    /// Rung by any sign that a stream or a consumer is gone, or out of reach.
    pub trouble: Notify,
    domain: Option<String>,
    pub(super) patience: Duration,
    pub(super) last_warning: Mutex<Option<Instant>>,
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
}
