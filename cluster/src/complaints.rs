//! What the server and the client report outside any reply: denied subjects, expired credentials, failed handshakes.
//!
//! A denied request gets no reply, so only these reports tell it from an outage.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Different complaints that are remembered. It also bounds how many are logged in `REPEAT_AFTER`.
const KEPT: usize = 16;
const REPEAT_AFTER: Duration = Duration::from_secs(30);

struct Complaint {
    text: String,
    logged: Instant,
    heard: Instant,
}

/// The latest is last.
#[derive(Default)]
pub(crate) struct Complaints(Mutex<VecDeque<Complaint>>);

impl Complaints {
    pub fn note(&self, text: String) {
        if self.is_news(&text, Instant::now()) {
            log::warn!("NATS: {text}");
        }
    }

    /// Remembers it, and returns whether to log it. A denied subject has a job's numbers, which make it no other.
    fn is_news(&self, text: &str, now: Instant) -> bool {
        let words = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
        let mut all = self.0.lock();
        let same = all.iter().position(|earlier| words(&earlier.text) == words(text));
        let earlier = same.or((all.len() == KEPT).then_some(0)).and_then(|place| all.remove(place));
        let logged = earlier.map(|earlier| earlier.logged).filter(|&logged| now - logged < REPEAT_AFTER);
        all.push_back(Complaint { text: text.to_owned(), logged: logged.unwrap_or(now), heard: now });
        logged.is_none()
    }

    /// The latest complaint of the last `time` that is `wanted`.
    pub fn within(&self, time: Duration, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let all = self.0.lock();
        let mut recent = all.iter().rev().take_while(|complaint| complaint.heard.elapsed() <= time);
        recent.find(|complaint| wanted(&complaint.text)).map(|complaint| complaint.text.clone())
    }
}

/// The subject, if the complaint is that the server did not let this process publish to one.
pub(crate) fn denied_subject(complaint: &str) -> Option<&str> {
    complaint.split_once("Permissions Violation for Publish to \"")?.1.split('"').next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_is_logged_once_in_a_while_whatever_job_it_names() {
        let (complaints, now) = (Complaints::default(), Instant::now());
        assert!(complaints.is_news("denied job.1", now));
        assert!(!complaints.is_news("denied job.22", now));
        assert!(complaints.is_news("expired", now));
        assert!(complaints.is_news("denied job.3", now + REPEAT_AFTER));
    }
}
