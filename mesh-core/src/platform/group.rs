//! A child's process group, which any thread can ask to end. The child's own thread sees to the rest.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::launch::Errand;
use super::system::{Group, any_errand};

/// The time between `SIGTERM` and `SIGKILL`. Windows has only the second.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Spared,
    /// It has been signalled, and is killed at this time.
    Doomed(Instant),
    /// It belongs to another user by now.
    Unreachable,
}

struct State {
    fate: Fate,
    /// Once it is forgotten, its number may be a stranger's, and gets no more signals.
    is_known: bool,
}

pub(crate) struct ProcessGroup {
    pub(super) members: Group,
    state: Mutex<State>,
}

impl ProcessGroup {
    pub(super) fn new(members: Group) -> ProcessGroup {
        ProcessGroup { members, state: Mutex::new(State { fate: Fate::Spared, is_known: true }) }
    }

    pub fn id(&self) -> u32 {
        self.members.id()
    }

    pub(super) fn fate(&self) -> Fate {
        self.state.lock().fate
    }

    pub fn is_spared(&self) -> bool {
        self.fate() == Fate::Spared
    }

    /// Asks it to end, once. It never waits.
    pub fn terminate(&self) {
        let mut state = self.state.lock();
        if state.fate == Fate::Spared {
            state.fate = self.send(&state, Group::terminate, GRACE);
        }
    }

    pub fn kill(&self) {
        let mut state = self.state.lock();
        state.fate = self.send(&state, Group::kill, Duration::ZERO);
    }

    /// `signal` returns whether it was permitted.
    fn send(&self, state: &State, signal: fn(&Group) -> bool, grace: Duration) -> Fate {
        let is_refused = state.is_known && !signal(&self.members);
        if is_refused { Fate::Unreachable } else { Fate::Doomed(Instant::now() + grace) }
    }

    /// Whether it has a process, if only a dead one that awaits its parent. Its number is ours for as long as it has.
    pub(super) fn has_members(&self) -> bool {
        let has_members = self.state.lock().is_known && !self.members.is_empty();
        if !has_members {
            self.forget();
        }
        has_members
    }

    pub(super) fn forget(&self) {
        if std::mem::take(&mut self.state.lock().is_known) {
            self.members.forget();
        }
    }
}

/// Whether a command is running, whose end will free descriptors and a process.
pub(crate) fn has_commands() -> bool {
    any_errand(|_| true)
}

/// Whether a command of another attempt at the same job is still there.
pub(crate) fn has_rival(own: Errand) -> bool {
    any_errand(|other| other.job == own.job && other != own)
}
