//! Who led when, in a run with timers or faults.

use std::mem::MaybeUninit;

use super::run::{present, rootmesh_election, rootmesh_reign};
use crate::arguments::{give, need, offer};
use crate::status::{guard, rootmesh_status};

const NO_HISTORY: &str = "the run has no terms, as it had no timers, chance, faults or limit in time";

/// Each term's leader, in the order of their coming, or ROOTMESH_NOT_FOUND after a run with no timers, chance, faults
/// or limit in time. The election owns `*terms`. Each of `terms` and `count` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_terms(
    election: Option<&rootmesh_election>,
    terms: Option<&mut MaybeUninit<*const rootmesh_reign>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> rootmesh_status {
    guard(|| {
        let election = need(election, "election")?;
        present(election.history.as_ref(), NO_HISTORY)?;
        offer(terms, election.terms.as_ptr());
        offer(count, election.terms.len());
        Ok(())
    })
}

/// The ticks for which no live processor led, or ROOTMESH_NOT_FOUND as for the terms.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_election_leaderless(
    election: Option<&rootmesh_election>,
    ticks: Option<&mut MaybeUninit<u64>>,
) -> rootmesh_status {
    give(ticks, "ticks", || Ok(present(need(election, "election")?.history.as_ref(), NO_HISTORY)?.leaderless))
}
