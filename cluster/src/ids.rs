//! The ids and uids of jobs. None rests on a counter in the store, which goes back when NATS loses its latest writes.

use std::time::{SystemTime, UNIX_EPOCH};

use ring::digest::{Context, SHA256};
use rootmesh_core::{JobId, JobUid};
use uuid::Uuid;

/// A submitter numbers its jobs within a block, and hears of all that block's outcomes by one subscription.
const BLOCK_BITS: u32 = 20;
/// Set in the ids that are derived from a key or a time slot, and in no others.
const DERIVED: u64 = 1 << 63;
/// The highest bit of a drawn id. Stores may also hold small ids, whose blocks were counted from 1.
const DRAWN: u64 = 1 << 62;

/// 62 bits of the system's randomness.
pub(crate) fn random() -> u64 {
    Uuid::new_v4().as_u64_pair().1 % DRAWN
}

/// The ids from a random one to the end of its block. As submitters that draw one block still begin at different places,
/// a job shares its id with one of `n` others no more often than if each were drawn by itself: `n` times in 2^62.
pub(crate) fn draw_ids() -> std::ops::Range<u64> {
    let first = DRAWN | random();
    first..(block_of(JobId(first)) + 1) << BLOCK_BITS
}

pub(crate) fn block_of(id: JobId) -> u64 {
    id.0 >> BLOCK_BITS
}

pub(crate) fn derived_id(parts: &[&[u8]]) -> JobId {
    JobId(digest(parts) | DERIVED)
}

/// For a job whose record has no uid. The server's stamp is the same in every delivery, and tells equal ids apart.
pub(crate) fn implied_uid(subject: &str, accepted: SystemTime) -> JobUid {
    let stamp = accepted.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().to_le_bytes();
    JobUid(uuid::Builder::from_custom_bytes(hash(&[subject.as_bytes(), &stamp]).to_be_bytes()).into_uuid().as_u128())
}

/// The same number in every process and every version.
pub(crate) fn digest(parts: &[&[u8]]) -> u64 {
    (hash(parts) >> 64) as u64
}

fn hash(parts: &[&[u8]]) -> u128 {
    let mut hash = Context::new(&SHA256);
    for part in parts {
        hash.update(&(part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finish().as_ref()[..16].iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_the_start_of_sha_256_and_tells_parts_apart() {
        assert_eq!(digest(&[]), 0xe3b0_c442_98fc_1c14);
        assert_ne!(digest(&[b"ab", b"c"]), digest(&[b"a", b"bc"]));
    }

    #[test]
    fn drawn_ids_lie_in_one_block_and_apart_from_counted_and_derived_ones() {
        let ids = draw_ids();
        assert_eq!(block_of(JobId(ids.start)), block_of(JobId(ids.end - 1)));
        assert!(DRAWN <= ids.start);
        assert!(ids.end <= DERIVED);
    }
}
