//! The names of a cluster's streams and subjects.

use std::fmt::Write;

use itoa::Buffer;
use rootmesh_core::JobId;

use crate::error::Error;
use crate::ids::block_of;

const LONGEST_NAME: usize = 64;
/// Escaped, it must fit in the name of a consumer's folder.
const LONGEST_HANDLER: usize = 80;

pub(crate) struct Names {
    pub cluster: String,
    pub jobs: String,
    pub results: String,
    pub aside: String,
    pub failed: String,
    /// The stream behind the key-value bucket.
    pub lead: String,
}

impl Names {
    pub fn new(cluster: &str) -> Result<Names, Error> {
        let allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        if !(1..=LONGEST_NAME).contains(&cluster.len()) || !cluster.chars().all(allowed) {
            let problem = format!("{cluster:?} is no name for a cluster; use 1 to {LONGEST_NAME} of A-Z a-z 0-9 _ -");
            return Err(Error::setting("cluster", problem));
        }
        Ok(Names {
            cluster: cluster.to_owned(),
            jobs: format!("{cluster}_JOBS"),
            results: format!("{cluster}_RESULTS"),
            aside: format!("{cluster}_ASIDE"),
            failed: format!("{cluster}_FAILED"),
            lead: format!("KV_{cluster}_LEAD"),
        })
    }

    pub fn subject(&self, rest: impl std::fmt::Display) -> String {
        format!("{}.{rest}", self.cluster)
    }

    /// `token` is an escaped handler name, or `*`.
    pub fn job(&self, token: &str, id: JobId) -> String {
        [&self.cluster, ".job.", token, ".", Buffer::new().format(id.0)].concat()
    }

    pub fn result(&self, id: JobId) -> String {
        [&self.cluster, ".res.", Buffer::new().format(block_of(id)), ".", Buffer::new().format(id.0)].concat()
    }

    /// Where the server repeats a result once it has stored it.
    pub fn done(&self, id: JobId) -> String {
        self.subject(format_args!("done.{}.{id}", block_of(id)))
    }

    pub fn note(&self, id: JobId) -> String {
        self.subject(format_args!("note.crashes.{id}"))
    }

    /// `token` is an escaped handler name, or `*`.
    pub fn failed_job(&self, token: &str, id: JobId) -> String {
        self.subject(format_args!("failed.job.{token}.{id}"))
    }

    pub fn failed_payload(&self, id: JobId) -> String {
        self.subject(format_args!("failed.payload.{id}"))
    }

    pub fn retried(&self, id: JobId) -> String {
        self.subject(format_args!("failed.retried.{id}"))
    }

    /// For the marker of a dropped result, when the results have no room for it.
    pub fn spare_marker(&self, id: JobId) -> String {
        self.subject(format_args!("failed.marker.{id}"))
    }

    pub fn receipts(&self) -> String {
        self.subject("note.receipt")
    }

    pub fn key(&self, key: &str) -> String {
        format!("$KV.{}_LEAD.{key}", self.cluster)
    }
}

/// The id that ends the subject of a job or a result.
pub(crate) fn id_in(subject: &str) -> Option<JobId> {
    subject.rsplit('.').next()?.parse().ok().map(JobId)
}

/// A handler's name as one token of a subject. NATS gives dots, spaces, `*` and `>` meanings of their own, so `_` and
/// two hex digits stand for each byte that is no letter, digit or `-`.
pub(crate) fn escape(handler: &str) -> Result<String, Error> {
    if !(1..=LONGEST_HANDLER).contains(&handler.len()) {
        let problem = format!("a name in a cluster has 1 to {LONGEST_HANDLER} bytes, not {}", handler.len());
        return Err(Error::setting("handler", problem));
    }
    Ok(handler.bytes().fold(String::new(), |mut token, byte| {
        if byte.is_ascii_alphanumeric() || byte == b'-' {
            token.push(byte.into());
        } else {
            let _ = write!(token, "_{byte:02x}");
        }
        token
    }))
}

pub(crate) fn unescape(token: &str) -> Option<String> {
    let mut parts = token.split('_');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (hex, plain) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(plain.bytes());
    }
    String::from_utf8(bytes).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_handler_name_becomes_one_plain_token_and_comes_back() {
        assert_eq!(escape("a.b *>_").unwrap(), "a_2eb_20_2a_3e_5f");
        for name in ["resize-2", "a_2e", "größe", "\r\n"] {
            assert_eq!(unescape(&escape(name).unwrap()).unwrap(), name);
        }
    }
}
