//! How many faults one run may have.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

/// The most faults of each kind in one run. It displays as `1 crash, 2 losses`, or as `no faults`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Budgets {
    /// Crashes of a processor.
    pub crashes: u8,
    /// Restarts of one that has crashed.
    pub restarts: u8,
    /// Messages that a link loses.
    pub losses: u8,
    /// Timers that end early.
    pub timeouts: u8,
}

impl Budgets {
    /// Whether they allow no fault at all.
    pub fn is_empty(&self) -> bool {
        *self == Budgets::default()
    }
}

impl fmt::Display for Budgets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.crashes, "crash", "es"),
            (self.restarts, "restart", "s"),
            (self.losses, "loss", "es"),
            (self.timeouts, "early time-out", "s"),
        ];
        let counted = |&(count, kind, plural)| format!("{count} {kind}{}", if count == 1 { "" } else { plural });
        let listed = kinds.iter().filter(|(count, ..)| *count > 0).map(counted).join(", ");
        f.write_str(if self.is_empty() { "no faults" } else { &listed })
    }
}
