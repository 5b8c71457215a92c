//! The faults that strike an election, and its limit in time.

use std::time::Duration;

use rootmesh_core::election::Faults;

use super::options::{rootmesh_elect_options, set};
use crate::arguments::{array, change};
use crate::status::{Answer, Failure, rootmesh_status};

/// Times in an election count ticks. This many are the longest that a message takes on a link.
pub const ROOTMESH_TICKS_PER_DELAY: u64 = 64;
const _: () = assert!(ROOTMESH_TICKS_PER_DELAY == rootmesh_core::election::TICKS_PER_DELAY);

fn add(options: Option<&mut rootmesh_elect_options>, with: impl FnOnce(Faults) -> Answer<Faults>) -> rootmesh_status {
    change(options, "options", |it| with(it.faults.clone()).map(|changed| it.faults = changed))
}

/// Crashes the processor with this id at the tick `at`. Faults pick the simulator, unless a runner is set. A run
/// returns ROOTMESH_INVALID for one that does not fit its network, such as a restart with no crash before it.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_add_crash(
    options: Option<&mut rootmesh_elect_options>,
    id: u64,
    at: u64,
) -> rootmesh_status {
    add(options, |faults| Ok(faults.crash(id, at)))
}

/// Crashes whoever leads at the tick `at`, or else the next to lead.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_add_crash_leader(
    options: Option<&mut rootmesh_elect_options>,
    at: u64,
) -> rootmesh_status {
    add(options, |faults| Ok(faults.crash_leader(at)))
}

/// Restarts a crashed processor from its stable state, at the tick `at`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_add_restart(
    options: Option<&mut rootmesh_elect_options>,
    id: u64,
    at: u64,
) -> rootmesh_status {
    add(options, |faults| Ok(faults.restart(id, at)))
}

/// Restarts the processor that crashed as the leader, at the tick `at`.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_add_restart_leader(
    options: Option<&mut rootmesh_elect_options>,
    at: u64,
) -> rootmesh_status {
    add(options, |faults| Ok(faults.restart_leader(at)))
}

/// Cuts the processors with these ids off from the rest, from the tick `from` up to `to`, which may be
/// ROOTMESH_FOREVER.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootmesh_elect_options_add_partition(
    options: Option<&mut rootmesh_elect_options>,
    ids: *const u64,
    count: usize,
    from: u64,
    to: u64,
) -> rootmesh_status {
    add(options, |faults| {
        // SAFETY: the header requires `count` ids.
        let ids = unsafe { array(ids, count, "ids") }?.iter().copied();
        Ok(faults.partition(ids, from..to))
    })
}

/// Loses each message with this chance, from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_loss(
    options: Option<&mut rootmesh_elect_options>,
    chance: f64,
) -> rootmesh_status {
    add(options, |faults| match (0.0..=1.0).contains(&chance) {
        true => Ok(faults.loss(chance)),
        false => Err(Failure::invalid(format!("{chance} is no chance of loss; give one from 0 to 1"))),
    })
}

/// Adds crashes, restarts, partitions and losses that are drawn from the seed, and that leave a majority up.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_add_random_faults(
    options: Option<&mut rootmesh_elect_options>,
) -> rootmesh_status {
    add(options, |faults| Ok(faults.random()))
}

/// Runs up to this tick, and judges the run there. Default: until it has settled, or is taken never to.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_until(
    options: Option<&mut rootmesh_elect_options>,
    ticks: u64,
) -> rootmesh_status {
    set(options, |options| Ok(options.until(ticks)))
}

/// How long a tick is on threads. Default: 1.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_elect_options_set_tick(
    options: Option<&mut rootmesh_elect_options>,
    milliseconds: u64,
) -> rootmesh_status {
    set(options, |options| match milliseconds {
        0 => Err(Failure::invalid("a tick cannot take no time; give it at least 1 millisecond")),
        _ => Ok(options.tick(Duration::from_millis(milliseconds))),
    })
}
