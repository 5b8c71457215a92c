//! Idempotency keys: which job each key stands for, and the outcomes that are kept for them.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use super::timer::Moment;
use crate::mesh::error::JobError;
use crate::mesh::job::JobRef;

/// What an entry costs besides its key and outcome, roughly.
const ENTRY_BYTES: usize = 384;

/// A handler's number, and the text.
pub(crate) type Key = (u16, Arc<str>);
pub(crate) type KeptOutcome = Arc<Result<Vec<u8>, JobError>>;
/// Hands an outcome to one ticket.
pub(crate) type Follower = Box<dyn FnOnce(&KeptOutcome) + Send>;

pub(crate) struct Entry {
    pub job: JobRef,
    /// A hash of the payload, with a seed that no submitter knows.
    pub fingerprint: u64,
    pub outcome: Option<KeptOutcome>,
    pub followers: Vec<Follower>,
}

/// Old entries go when the table is next used, so an idle mesh need not wake for them.
pub(crate) struct Keys {
    entries: HashMap<Key, Entry>,
    /// The finished entries, oldest first, each with its time of expiry and its size.
    finished: VecDeque<(Moment, Key, usize)>,
    bytes: usize,
    max_bytes: usize,
}

impl Keys {
    pub fn new(max_bytes: usize) -> Keys {
        Keys { entries: HashMap::new(), finished: VecDeque::new(), bytes: 0, max_bytes }
    }

    pub fn fingerprint(payload: &[u8]) -> u64 {
        static SEED: std::sync::LazyLock<RandomState> = std::sync::LazyLock::new(RandomState::new);
        SEED.hash_one(payload)
    }

    pub fn get(&mut self, key: &Key, now: Moment) -> Option<&mut Entry> {
        self.expire(now);
        self.entries.get_mut(key)
    }

    pub fn insert(&mut self, key: Key, job: JobRef, fingerprint: u64, follower: Follower) {
        self.entries.insert(key, Entry { job, fingerprint, outcome: None, followers: vec![follower] });
    }

    /// Keeps `outcome` until `expiry`, and returns those who wait for it.
    pub fn finish(&mut self, key: Key, outcome: &KeptOutcome, now: Moment, expiry: Moment) -> Vec<Follower> {
        let Some(entry) = self.entries.get_mut(&key) else { return Vec::new() };
        entry.outcome = Some(Arc::clone(outcome));
        let followers = std::mem::take(&mut entry.followers);
        let size = (**outcome).as_ref().map_or_else(|error| error.to_string().len(), Vec::capacity);
        let size = size + key.1.len() + ENTRY_BYTES;
        self.bytes += size;
        self.finished.push_back((expiry, key, size));
        self.expire(now);
        followers
    }

    fn expire(&mut self, now: Moment) {
        while self.finished.front().is_some_and(|(expiry, ..)| *expiry <= now || self.bytes > self.max_bytes) {
            let Some((_, key, size)) = self.finished.pop_front() else { break };
            self.entries.remove(&key);
            self.bytes -= size;
        }
    }
}

#[cfg(all(test, not(feature = "model-check")))]
mod tests {
    use super::*;
    use crate::mesh::job::{Header, Payload, Task};

    fn finish(keys: &mut Keys, text: &str, bytes: usize, expiry: u64) -> Key {
        let key = (1, Arc::from(text));
        keys.insert(key.clone(), Task::record(Header::new(1, 0, None), Payload::from("")), 0, Box::new(|_| {}));
        keys.finish(key.clone(), &Arc::new(Ok(vec![0; bytes])), Moment(0), Moment(expiry));
        key
    }

    #[test]
    fn a_key_is_kept_until_its_expiry_and_no_longer() {
        let mut keys = Keys::new(1 << 20);
        let key = finish(&mut keys, "a", 1, 100);
        assert!(keys.get(&key, Moment(99)).is_some());
        assert!(keys.get(&key, Moment(100)).is_none());
    }

    #[test]
    fn the_oldest_keys_go_early_when_memory_is_short() {
        let mut keys = Keys::new(25_000);
        let all = ["a", "b", "c"].map(|text| finish(&mut keys, text, 10_000, 100));
        assert_eq!(all.map(|key| keys.get(&key, Moment(1)).is_some()), [false, true, true]);
    }
}
