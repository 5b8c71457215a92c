//! What JetStream answers, and why a request fails.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::error::Error;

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

pub(super) fn parse<T: DeserializeOwned>(reply: &[u8]) -> Result<T, Failure> {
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
