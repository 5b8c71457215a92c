//! The fast way with children, by calls that only Linux has.

mod exit;
mod input;
mod launch;
mod lifeline;
mod signals;

pub(super) use exit::{Exit, Vigil};
pub(super) use input::take_back;
pub(super) use launch::launch;
pub(super) use lifeline::Lifeline;
pub(super) use signals::{reset_action, unblock_all};
