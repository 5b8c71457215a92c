//! The streams and consumers that a cluster is made of. What exists is never overwritten.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::future::try_join_all;
use rootmesh_core::Settings as MeshSettings;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::config::Settings;
use crate::error::Error;
use crate::names::{Names, escape, unescape};
use crate::server::{Failure, Server, code};

const ASIDE_BYTES: usize = 64 << 20;
const LEAD_BYTES: usize = 16 << 20;
/// The server takes 0 for no limit, refuses a shorter time, and counts nanoseconds in 63 bits.
const AGES: (Duration, Duration) = (Duration::from_millis(200), Duration::from_secs(100 * 366 * 24 * 3600));
const CONSUMER_PREFIX: &str = "h-";

/// How often the server is asked while it cannot answer.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tries {
    One,
    ForServerTimeout,
}

/// What the server says of a stream.
pub(crate) struct Stream(Value);

impl Stream {
    pub fn max_bytes(&self) -> u64 {
        self.0["config"]["max_bytes"].as_u64().unwrap_or(u64::MAX)
    }

    pub fn max_age(&self) -> Duration {
        self.0["config"]["max_age"].as_u64().filter(|&age| age > 0).map_or(AGES.1, Duration::from_nanos)
    }

    pub fn room(&self) -> u64 {
        self.max_bytes().saturating_sub(self.0["state"]["bytes"].as_u64().unwrap_or(0))
    }

    pub fn created(&self) -> &str {
        self.0["created"].as_str().unwrap_or_default()
    }
}

pub(crate) struct Streams {
    pub jobs: Stream,
    pub results: Stream,
    pub failed: Stream,
}

pub(crate) async fn check_jetstream(server: &Server, settings: &Settings) -> Result<(), Error> {
    let info = server.client.server_info();
    // A server without JetStream may still be a way to others that have it.
    let account = server.call::<IgnoredAny>("INFO".to_owned(), &Value::Null).await;
    if let (Err(Failure::NoResponders), Some(domain)) = (&account, &settings.domain) {
        log::warn!("no JetStream answers in the domain {domain:?} yet; check its name, and the leaf node's link");
        return Ok(());
    }
    if account.is_err_and(|failure| {
        failure.is(code::NOT_ENABLED)
            || failure.is(code::NOT_FOR_ACCOUNT)
            || (failure == Failure::NoResponders && !info.jetstream)
    }) {
        return Err(Error::NoJetStream);
    }
    Ok(())
}

/// Makes those that are not there.
pub(crate) async fn provide_streams(
    server: &Server,
    names: &Names,
    (settings, host): (&Settings, &MeshSettings),
    tries: Tries,
) -> Result<Streams, Error> {
    let replicas = if settings.replicas == 0 { 3 } else { settings.replicas };
    let streams = [
        json!({
            "name": names.jobs, "subjects": [names.subject("job.>")], "retention": "workqueue",
            "max_bytes": settings.max_queue_bytes,
        }),
        json!({
            "name": names.results, "subjects": [names.subject("res.>"), names.subject("note.>")],
            "max_bytes": settings.max_result_bytes, "max_age": settings.keep_results.as_nanos() as u64,
            "republish": { "src": names.subject("res.>"), "dest": names.subject("done.>") },
        }),
        json!({
            "name": names.failed, "subjects": [names.subject("failed.>")], "discard": "old", "max_msgs_per_subject": 1,
            "max_bytes": i64::try_from(host.max_failed_bytes.max(1)).unwrap_or(-1),
            "max_age": host.keep_failed.clamp(AGES.0, AGES.1).as_nanos() as u64,
        }),
        json!({ "name": names.aside, "subjects": [names.subject("aside.>")], "max_bytes": ASIDE_BYTES }),
        // A key-value bucket with no time to live: the server ends such a time late, and tells nobody.
        json!({
            "name": names.lead, "subjects": [names.key(">")], "max_bytes": LEAD_BYTES, "max_msgs_per_subject": 1,
            "allow_rollup_hdrs": true, "deny_delete": true, "allow_direct": true,
        }),
    ];
    let made = streams.map(|mut config| async move {
        config["storage"] = "file".into();
        config["num_replicas"] = replicas.into();
        // The default would make room by dropping accepted jobs.
        if config["discard"].is_null() {
            config["discard"] = "new".into();
        }
        let name = config["name"].as_str().unwrap_or_default().to_owned();
        let (get, create) = (format!("STREAM.INFO.{name}"), format!("STREAM.CREATE.{name}"));
        let mut found = get_or_create(server, &get, &create, &config, tries).await;
        // Only JetStream can tell: a lone leaf node has a cluster's name, and a hub's cluster is out of sight.
        if settings.replicas == 0 && found.as_ref().is_err_and(|failure| failure.is(code::NOT_CLUSTERED)) {
            config["num_replicas"] = 1.into();
            found = get_or_create(server, &get, &create, &config, tries).await;
        }
        let found = found.map_err(|failure| {
            let hint = if failure.is(code::NO_PEERS) {
                format!(" on {replicas} servers (see `replicas`)")
            } else {
                String::new()
            };
            failure.during(format!("provide the stream {name}{hint}"))
        })?;
        check_stream(&name, &config, &found["config"]).map(|()| Stream(found))
    });
    let mut found = try_join_all(made).await?;
    Ok(Streams { jobs: found.remove(0), results: found.remove(0), failed: found.remove(0) })
}

/// Refuses a stream of our name that would lose jobs or outcomes.
fn check_stream(name: &str, wanted: &Value, found: &Value) -> Result<(), Error> {
    let mut fields = ["discard", "retention", "subjects"].into_iter();
    match fields.find(|field| !wanted[field].is_null() && wanted[field] != found[field]) {
        Some(field) => Err(Error::Server {
            action: format!("provide the stream {name}"),
            cause: format!("its `{field}` is {}, not {}; mend it, or use another name", found[field], wanted[field]),
        }),
        None => Ok(()),
    }
}

async fn get_or_create(server: &Server, get: &str, create: &str, body: &Value, tries: Tries) -> Result<Value, Failure> {
    let attempt = || async move {
        let found: Value = match server.call(get.to_owned(), &Value::Null).await {
            Err(failure) if failure.is(code::NO_STREAM) || failure.is(code::NO_CONSUMER) => {
                let made: Value = server.call(create.to_owned(), body).await.map_err(|failure| {
                    let raced = failure.is(code::STREAM_EXISTS) || failure.is(code::CONSUMER_EXISTS);
                    if raced { Failure::Silent("another process is making it".to_owned()) } else { failure }
                })?;
                if tries == Tries::One {
                    log::warn!("{} was gone from the NATS server, and has been made again", describe(&made));
                }
                made
            }
            answer => answer?,
        };
        if found["cluster"]["replicas"].is_array() && found["cluster"]["leader"].as_str().is_none_or(str::is_empty) {
            return Err(Failure::Silent("its servers have no leader; a majority must be up".to_owned()));
        }
        Ok(found)
    };
    match tries {
        Tries::One => attempt().await,
        Tries::ForServerTimeout => server.patiently(attempt).await,
    }
}

fn describe(info: &Value) -> String {
    let kind = if info["stream_name"].is_string() { "consumer" } else { "stream" };
    format!("the {kind} {}", info["config"]["name"].as_str().unwrap_or_default())
}

/// The one consumer through which all members get a handler's jobs.
pub(crate) struct Queue {
    pub handler: String,
    /// The handler's name in subjects.
    pub token: String,
    /// The stream and the consumer, as the API's subjects end.
    pub path: String,
    /// In nanoseconds, as last read. Whoever makes the consumer again may give it another.
    ack_wait: AtomicU64,
}

/// How far a consumer has got.
#[derive(Default)]
pub(crate) struct Progress {
    /// The last place in the stream that it has given out.
    pub given: u64,
    pub unfinished: u64,
}

impl Progress {
    fn of(info: &Value) -> Progress {
        let number = |value: &Value| value.as_u64().unwrap_or_default();
        let unfinished = number(&info["num_pending"]) + number(&info["num_ack_pending"]);
        Progress { given: number(&info["delivered"]["stream_seq"]), unfinished }
    }
}

impl Queue {
    pub fn new(names: &Names, handler: &str) -> Result<Queue, Error> {
        let token = escape(handler)?;
        let path = format!("{}.{CONSUMER_PREFIX}{token}", names.jobs);
        Ok(Queue { handler: handler.to_owned(), token, path, ack_wait: AtomicU64::new(0) })
    }

    pub fn ack_wait(&self) -> Duration {
        Duration::from_nanos(self.ack_wait.load(Ordering::Relaxed))
    }

    pub async fn progress(&self, server: &Server) -> Result<Progress, Failure> {
        match server.call(format!("CONSUMER.INFO.{}", self.path), &Value::Null).await {
            Err(failure) if failure.is(code::NO_CONSUMER) => Ok(Progress::default()),
            info => info.map(|info| Progress::of(&info)),
        }
    }

    /// Makes the consumer if it is not there.
    pub async fn provide(
        &self,
        server: &Server,
        names: &Names,
        settings: &Settings,
        tries: Tries,
    ) -> Result<Progress, Error> {
        let Queue { handler, token, path, .. } = self;
        // No limit on deliveries, which would strand a job; no back-off, which would replace `ack_wait`; and no limit on
        // unacknowledged jobs, which all members would share, while each bounds itself.
        let body = json!({ "stream_name": names.jobs, "action": "create", "config": {
            "durable_name": format!("{CONSUMER_PREFIX}{token}"),
            "filter_subject": names.subject(format_args!("job.{token}.*")),
            "deliver_policy": "all", "ack_policy": "explicit", "ack_wait": settings.ack_wait.as_nanos() as u64,
            "max_deliver": -1, "max_ack_pending": -1, "max_waiting": 1 << 20,
        }});
        let (get, create) = (format!("CONSUMER.INFO.{path}"), format!("CONSUMER.CREATE.{path}"));
        let info = get_or_create(server, &get, &create, &body, tries).await;
        let info = info.map_err(|failure| failure.during(format!("provide the queue of {handler:?}")))?;
        self.ack_wait.store(info["config"]["ack_wait"].as_u64().unwrap_or_default(), Ordering::Relaxed);
        Ok(Progress::of(&info))
    }
}

/// Every handler that a member has ever offered, sorted.
pub(crate) async fn handlers(server: &Server, names: &Names) -> Result<Vec<String>, Error> {
    #[derive(Deserialize)]
    struct Page {
        total: usize,
        consumers: Option<Vec<String>>,
    }
    let mut all = Vec::new();
    loop {
        let body = json!({ "offset": all.len() });
        let page = server.patiently(|| server.call::<Page>(format!("CONSUMER.NAMES.{}", names.jobs), &body)).await;
        let Page { total, consumers } = page.map_err(|failure| failure.during("list the cluster's handlers"))?;
        let before = all.len();
        all.extend(consumers.unwrap_or_default());
        if all.len() >= total || all.len() == before {
            let mut handlers: Vec<_> =
                all.iter().filter_map(|name| unescape(name.strip_prefix(CONSUMER_PREFIX)?)).collect();
            handlers.sort();
            return Ok(handlers);
        }
    }
}
