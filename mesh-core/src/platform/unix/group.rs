//! A child's process group, which any thread can ask to end. The child's own thread sees to the rest.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::census::{Errand, census};

/// The time between `SIGTERM` and `SIGKILL`.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Spared,
    /// It has been signalled, and gets `SIGKILL` at this time.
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
    pub(super) leader: Pid,
    state: Mutex<State>,
}

impl ProcessGroup {
    pub(super) fn new(leader: Pid, errand: Option<Errand>) -> ProcessGroup {
        census().groups.push((leader, errand));
        ProcessGroup { leader, state: Mutex::new(State { fate: Fate::Spared, is_known: true }) }
    }

    pub fn id(&self) -> i32 {
        self.leader.as_raw_nonzero().get()
    }

    pub(super) fn fate(&self) -> Fate {
        self.state.lock().fate
    }

    pub fn is_spared(&self) -> bool {
        self.fate() == Fate::Spared
    }

    /// Sends `SIGTERM`, once. It never waits.
    pub fn terminate(&self) {
        let mut state = self.state.lock();
        if state.fate == Fate::Spared {
            state.fate = self.send(&state, Signal::TERM, GRACE);
            // A stopped process cleans up only once it runs.
            self.send(&state, Signal::CONT, GRACE);
        }
    }

    pub fn kill(&self) {
        let mut state = self.state.lock();
        state.fate = self.send(&state, Signal::KILL, Duration::ZERO);
    }

    fn send(&self, state: &State, signal: Signal, grace: Duration) -> Fate {
        let is_refused = state.is_known && kill_process_group(self.leader, signal) == Err(Errno::PERM);
        if is_refused { Fate::Unreachable } else { Fate::Doomed(Instant::now() + grace) }
    }

    /// Whether it has a process, if only a dead one that awaits its parent. Its number is ours for as long as it has.
    pub(super) fn has_members(&self) -> bool {
        let has_members = self.state.lock().is_known && test_kill_process_group(self.leader) != Err(Errno::SRCH);
        if !has_members {
            self.forget();
        }
        has_members
    }

    pub(super) fn forget(&self) {
        if std::mem::take(&mut self.state.lock().is_known) {
            census().groups.retain(|&(leader, _)| leader != self.leader);
        }
    }
}
