//! Windows, from version 10 on. A child's group is a job object, and its pipes are named ones with overlapped I/O.

mod absent;
mod exit;
mod group;
pub mod host;
mod inlet;
mod launch;
mod outlet;
mod overlapped;
mod process;
mod streams;

pub use absent::anchor_main_thread;
pub(crate) use absent::{Generation, without_signals};
pub(crate) use exit::{describe_exit, is_crash};
pub(crate) use group::CAN_LIMIT_MEMORY;
pub(super) use group::{Group, any_errand};
pub(super) use inlet::Inlet;
pub(super) use launch::start;
pub(crate) use launch::{is_same_variable, is_shortage};
pub(super) use outlet::{End, Outlet};
pub(super) use process::{Process, wait_for_news};
pub(crate) use streams::take_standard_streams;
