//! Which cluster to join, and how.

use std::fmt;
use std::time::Duration;

use async_nats::ConnectOptions;
use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize};

use crate::access::Access;
use crate::error::Error;

const SHORTEST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(10 * 366 * 24 * 3600);

macro_rules! settings {
    ($($(#[doc = $doc:literal])* $(#[serde($($serde:tt)*)])? $name:ident: $kind:ty = $default:expr,)*) => {
        /// The plain data of a [`Config`], as a file would hold it. Durations are written like `"30s"`, and are at least
        /// 200 ms. Sizes are numbers of bytes, or written like `"1 GiB"`.
        ///
        /// The first process to connect makes the cluster's streams with its `replicas`, `keep_results` and sizes. The
        /// first to offer a handler fixes that handler's `ack_wait`. Later processes follow what is there.
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Settings {
            $($(#[doc = $doc])* $(#[serde($($serde)*)])? pub $name: $kind,)*
            /// See [`Config::domain`].
            #[serde(skip_serializing_if = "Option::is_none")]
            pub domain: Option<String>,
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings { $($name: $default,)* domain: None }
            }
        }

        impl Config {
            $(
                $(#[doc = $doc])*
                pub fn $name(mut self, $name: $kind) -> Config {
                    self.settings.$name = $name;
                    self
                }
            )*
        }
    };
}

settings! {
    /// How long a silent leader is waited for. It stops by itself after three quarters of that. Default: 20 s.
    #[serde(with = "humantime_serde")]
    lease: Duration = Duration::from_secs(20),
    /// How long a silent process keeps its jobs before others get them. Default: 30 s.
    #[serde(with = "humantime_serde")]
    ack_wait: Duration = Duration::from_secs(30),
    /// How long connecting, submitting and collecting keep trying while the servers cannot answer. Default: 30 s.
    #[serde(with = "humantime_serde")]
    server_timeout: Duration = Duration::from_secs(30),
    /// How long an outcome can be collected, and its idempotency key gives the same job. Default: 24 hours.
    #[serde(with = "humantime_serde")]
    keep_results: Duration = Duration::from_secs(24 * 3600),
    /// Jobs that a process holds beyond one for each worker. It speeds up jobs shorter than a round trip. Default: 0.
    prefetch: usize = 0,
    /// Processes that may die while running one job, before it ends as `Crashed`. Default: 5.
    max_crashes: u32 = 5,
    /// Servers that keep a copy of the data, up to 5. Default: 0, which means 3 if JetStream runs on a NATS cluster,
    /// and otherwise 1.
    replicas: usize = 0,
    /// Bytes of unfinished jobs that fill the queue. Default: 1 GiB.
    #[serde(deserialize_with = "size")]
    max_queue_bytes: usize = 1 << 30,
    /// Bytes of kept outcomes. When they run short, results that have been delivered are dropped. While the others
    /// use them up, no job can finish. Default: 1 GiB.
    #[serde(deserialize_with = "size")]
    max_result_bytes: usize = 1 << 30,
}

fn size<'de, D: Deserializer<'de>>(written: D) -> Result<usize, D::Error> {
    ByteSize::deserialize(written).map(|size| size.as_u64().try_into().unwrap_or(usize::MAX))
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let Settings { lease, ack_wait, server_timeout, keep_results, .. } = *self;
        let times = [
            ("lease", lease),
            ("ack_wait", ack_wait),
            ("server_timeout", server_timeout),
            ("keep_results", keep_results),
        ];
        if let Some((name, time)) = times.into_iter().find(|(_, time)| !(SHORTEST..=LONGEST).contains(time)) {
            return Err(Error::setting(name, format!("{time:?} is not from 200 ms to 10 years")));
        }
        let is_word = |text: &str| {
            !text.is_empty() && text.chars().all(|letter| letter.is_ascii_graphic() && !".*>".contains(letter))
        };
        if let Some(domain) = self.domain.as_deref().filter(|domain| !is_word(domain)) {
            return Err(Error::setting("domain", format!("{domain:?} is not one word without `.`, `*` and `>`")));
        }
        let numbers = [
            ("prefetch", self.prefetch, 0, 16_384),
            ("max_crashes", self.max_crashes as usize, 1, 65_535),
            ("replicas", self.replicas, 0, 5),
            ("max_queue_bytes", self.max_queue_bytes, 1024, isize::MAX as usize),
            ("max_result_bytes", self.max_result_bytes, 1024, isize::MAX as usize),
        ];
        match numbers.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((name, value, least, most)) => {
                Err(Error::setting(name, format!("{value} is not from {least} to {most}")))
            }
            None => Ok(()),
        }
    }
}

/// Which cluster to join or connect to, and how.
#[must_use]
pub struct Config {
    pub(crate) servers: String,
    pub(crate) name: String,
    pub(crate) member: String,
    pub(crate) expected: Vec<String>,
    pub(crate) access: Access,
    pub(crate) connect_options: Option<ConnectOptions>,
    pub(crate) settings: Settings,
}

impl Config {
    /// The cluster called `name`, on the NATS servers whose URLs `servers` lists with commas between them. A name is up
    /// to 64 letters, digits, `_` and `-`.
    ///
    /// A URL may carry `user:password@` or `token@`.
    pub fn new(servers: impl Into<String>, name: impl Into<String>) -> Config {
        Config {
            servers: servers.into(),
            name: name.into(),
            member: "member".to_owned(),
            expected: Vec::new(),
            access: Access::default(),
            connect_options: None,
            settings: Settings::default(),
        }
    }

    /// Replaces all settings.
    pub fn settings(mut self, settings: Settings) -> Config {
        self.settings = settings;
        self
    }

    /// The JetStream domain that holds the cluster, such as the hub's for a leaf node. Default: the server's own.
    pub fn domain(mut self, domain: impl Into<String>) -> Config {
        self.settings.domain = Some(domain.into());
        self
    }

    /// The credentials and the TLS files.
    pub fn access(mut self, access: Access) -> Config {
        self.access = access;
        self
    }

    /// Whatever else the NATS client takes. Its `ping_interval` is replaced by a tenth of the lease, so that a frozen
    /// server is left before the lease runs out, and its `event_callback` by one that logs the server's errors.
    ///
    /// Like anything that may ask for TLS, this makes ring the process's default provider for rustls, if it has none.
    pub fn connect_options(mut self, options: ConnectOptions) -> Config {
        self.connect_options = Some(options);
        self
    }

    /// How this member's id begins: a host name, say, of up to 255 bytes. A random ending keeps ids apart.
    pub fn member_name(mut self, name: impl Into<String>) -> Config {
        self.member = name.into();
        self
    }

    /// Lets jobs for `handler` be queued before any member has offered it. Otherwise they are refused.
    pub fn expect_handler(mut self, handler: impl Into<String>) -> Config {
        self.expected.push(handler.into());
        self
    }
}

impl fmt::Debug for Config {
    /// The servers' URLs are left out, as they may hold passwords.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("name", &self.name).field("settings", &self.settings).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_a_number_of_bytes_or_has_a_unit() {
        let settings: Settings =
            serde_json::from_str(r#"{"max_queue_bytes": "2 MiB", "max_result_bytes": 7}"#).unwrap();
        assert_eq!((settings.max_queue_bytes, settings.max_result_bytes), (2 << 20, 7));
    }
}
