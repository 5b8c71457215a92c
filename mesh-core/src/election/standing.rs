//! What the host keeps of a processor, beside the author's state.

use serde::Serialize;

use super::error::Fault;
use super::tally::is_announcement;

/// The kind of the announcements that a processor sends past one for each of its ports. They count as its own messages.
const EXTRA_ANNOUNCEMENT: &str = "extra-announce";

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
enum Decision {
    #[default]
    Open,
    Lost,
    Named,
}

/// What a processor has decided and announced. It is two words, since there can be millions.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Standing {
    decision: Decision,
    /// Zero unless the decision names a leader.
    named: u64,
    /// It stops at the number of ports, so that a run which repeats itself comes back to the same state.
    announcements: u32,
    pub(super) announced_undecided: bool,
}

impl Standing {
    /// Whom it has decided for.
    #[inline]
    pub fn leader(&self) -> Option<u64> {
        (self.decision == Decision::Named).then_some(self.named)
    }

    /// Whether it knows that it does not lead, but not who does.
    #[inline]
    pub fn has_lost(&self) -> bool {
        self.decision == Decision::Lost
    }

    /// Returns whether that is news to the processor with the id `own`.
    #[inline]
    pub(super) fn decide(&mut self, own: u64, leader: u64) -> Result<bool, Fault> {
        match self.decision {
            Decision::Named if self.named != leader => Err(Fault::DecidedTwice { first: self.named, second: leader }),
            Decision::Named => Ok(false),
            Decision::Lost if leader == own => Err(Fault::LedAndLost),
            Decision::Open | Decision::Lost => {
                (self.decision, self.named) = (Decision::Named, leader);
                Ok(true)
            }
        }
    }

    /// Returns whether that is news to the processor with the id `own`.
    pub(super) fn lose(&mut self, own: u64) -> Result<bool, Fault> {
        match self.decision {
            Decision::Named if self.named == own => Err(Fault::LedAndLost),
            Decision::Named | Decision::Lost => Ok(false),
            Decision::Open => {
                self.decision = Decision::Lost;
                Ok(true)
            }
        }
    }

    /// Takes back the decision.
    pub(super) fn reopen(&mut self) {
        (self.decision, self.named) = (Decision::Open, 0);
    }

    /// The kind under which a message counts. Hosts call it after a step, once for each message, in order.
    #[inline(always)]
    pub(super) fn count(&mut self, kind: &'static str, ports: u32) -> &'static str {
        if is_announcement(kind) { self.count_announcement(kind, ports) } else { kind }
    }

    #[cold]
    fn count_announcement(&mut self, kind: &'static str, ports: u32) -> &'static str {
        self.announced_undecided |= self.decision == Decision::Open;
        if self.announcements == ports {
            return EXTRA_ANNOUNCEMENT;
        }
        self.announcements += 1;
        kind
    }
}
