//! What a leader task sees of its term.

use std::ffi::c_void;

use rootmesh_core::Term;

use crate::arguments::{duration, need};
use crate::status::guard_value;

/// One term of leadership. It is valid until the task that was given it returns.
pub struct rootmesh_term<'a>(pub(super) &'a Term);

/// A leader task. It runs on a thread of its own for each term, and should return when the term ends. The next term
/// does not wait for it, so it should fence the jobs that it submits with the term's epoch.
pub type rootmesh_leader_fn = Option<extern "C" fn(term: &rootmesh_term, user_data: *mut c_void)>;

/// The term's epoch. Epochs only rise.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_term_epoch(term: Option<&rootmesh_term>) -> u64 {
    guard_value(|| Ok(need(term, "term")?.0.epoch().0))
}

/// The root that leads in this term.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_term_node(term: Option<&rootmesh_term>) -> u64 {
    guard_value(|| Ok(need(term, "term")?.0.node().0))
}

/// Sleeps until the term ends, for `timeout` at most, and returns whether it has ended.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_term_ends_within(term: Option<&rootmesh_term>, timeout: u64) -> bool {
    guard_value(|| Ok(need(term, "term")?.0.ends_within(duration(timeout))))
}
