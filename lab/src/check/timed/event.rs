//! A move in terms that hold outside one search, and what makes an ending good.

use rootmesh_core::election::{Coin, ElectionError, Ending, Port};

use crate::check::cases::Case;

/// What happens to one processor.
#[derive(Clone, PartialEq)]
pub(super) struct Event {
    pub node: usize,
    pub kind: Kind,
    pub coins: Vec<Coin>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Start,
    Receive(Port, Vec<u8>),
    Lose(Port, Vec<u8>),
    Timeout(&'static str),
    Crash,
    Restart,
}

/// Why processors that stand so have no good ending, with `None` for each that is down. Nothing is asked if all are.
pub(super) fn flaw(case: &Case, endings: &[Option<&Ending>]) -> Option<ElectionError> {
    endings.iter().flatten().next()?;
    match endings.iter().map(|ending| ending.cloned()).collect::<Option<Vec<_>>>() {
        Some(all) if !case.profile.reelects => {
            case.profile.judge(case.network, &case.initiators, case.bound, &all).err()
        }
        _ => case.profile.judge_live(case.network, &case.initiators, endings).err(),
    }
}
