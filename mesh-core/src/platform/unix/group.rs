//! A child's process group: signals to it, and what its members do.

use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

use super::census::census;
use super::table::Entry;
use super::way::Lifeline;
use crate::platform::launch::Errand;
use crate::platform::leftovers::Leftovers;

pub(in crate::platform) struct Group {
    leader: Pid,
    /// The child's standard streams, as far as they are pipes.
    pipes: [Option<u64>; 3],
    _lifeline: Lifeline,
}

impl Group {
    pub(super) fn new(leader: Pid, errand: Option<Errand>, lifeline: Lifeline, pipes: [Option<u64>; 3]) -> Group {
        census().groups.push((leader, errand));
        Group { leader, pipes, _lifeline: lifeline }
    }

    pub fn id(&self) -> u32 {
        self.leader.as_raw_nonzero().get().unsigned_abs()
    }

    /// Returns whether that was permitted.
    pub fn terminate(&self) -> bool {
        let is_permitted = self.send(Signal::TERM);
        // A stopped process cleans up only once it runs.
        self.send(Signal::CONT);
        is_permitted
    }

    /// Returns whether that was permitted.
    pub fn kill(&self) -> bool {
        self.send(Signal::KILL)
    }

    fn send(&self, signal: Signal) -> bool {
        // macOS also refuses a signal to a group whose members are all dead.
        kill_process_group(self.leader, signal) != Err(Errno::PERM)
            || cfg!(target_os = "macos") && self.members().all(|member| member.is_dead)
    }

    pub fn is_empty(&self) -> bool {
        test_kill_process_group(self.leader) == Err(Errno::SRCH)
    }

    pub fn forget(&self) {
        census().groups.retain(|&(leader, _)| leader != self.leader);
    }

    fn members(&self) -> impl Iterator<Item = Entry> {
        Entry::all().filter(|process| process.group == self.id())
    }

    /// The processor time that its members have used, with that of the children that they have waited for.
    pub fn time(&self) -> Duration {
        self.members().map(|member| member.time()).sum()
    }

    pub fn survey(&self) -> Leftovers {
        let (mut found, mut dead, mut living) = (Leftovers::default(), 0, 0);
        let (mut read, mut fed) = (Vec::new(), Vec::from_iter(self.pipes.into_iter().flatten()));
        for process in Entry::all() {
            let is_member = process.group == self.id();
            let mut outputs = [1, 2].into_iter().filter_map(|stream| process.pipe(stream));
            if is_member && process.is_dead {
                dead += 1;
            } else if is_member || outputs.clone().any(|pipe| self.pipes[1..].contains(&Some(pipe))) {
                living += usize::from(is_member);
                found.time += process.time();
                found.are_finishing |= process.is_working();
                read.extend(process.pipe(0));
                fed.extend(&mut outputs);
            }
        }
        found.are_all_dead = dead > 0 && living == 0;
        found.are_finishing |= read.iter().any(|pipe| !fed.contains(pipe));
        found
    }
}
