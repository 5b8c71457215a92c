//! Sees a child and its group to their end.

use std::time::{Duration, Instant};

use super::state::{Child, Leader};
use crate::platform::group::Fate;
use crate::platform::leftovers::Looks;

/// How long a killed group may take to go.
const TIME_TO_DIE: Duration = Duration::from_secs(1);

impl Child {
    /// Ends whatever is left of the group: by asking, and after the grace by force. Meanwhile output is
    /// collected up to `max_output` bytes. The error says why a process is still there.
    pub fn end(&mut self, max_output: usize) -> Result<(), &'static str> {
        self.input = None;
        let mut result = Ok(());
        if !self.is_gone(None) {
            self.group.terminate();
            if !matches!(self.group.fate(), Fate::Doomed(time) if self.goes_by(time, max_output)) {
                result = self.kill(max_output);
            }
        }
        let _ = (self.output.read_rest(), self.errors.lock().flush());
        self.output.bytes.truncate(max_output);
        self.group.forget();
        result
    }

    fn kill(&mut self, max_output: usize) -> Result<(), &'static str> {
        self.group.kill();
        if let Some(process) = self.leader.process() {
            // It may have moved to another group.
            process.kill();
        }
        let time = if self.group.fate() == Fate::Unreachable { Duration::ZERO } else { TIME_TO_DIE };
        if self.goes_by(Instant::now() + time, max_output) {
            return Ok(());
        }
        if let Some(process) = self.leader.process() {
            process.abandon();
            self.leader = Leader::Astray;
        }
        // A signal to a group succeeds if it reaches anyone. Now only the others are left.
        self.group.kill();
        Err(match self.group.fate() {
            Fate::Unreachable => "the operation is not permitted, since it runs as another user",
            _ => "it does not react to being killed, and may be waiting for a device",
        })
    }

    fn goes_by(&mut self, deadline: Instant, max_output: usize) -> bool {
        let mut looks = Looks::new();
        loop {
            let wait = deadline.saturating_duration_since(Instant::now());
            // Output that its taker refuses is no reason to cut the wait short.
            let _ = self.take_news(false, wait.min(looks.pause));
            self.output.bytes.truncate(max_output);
            let survey = self.survey_if_due(&mut looks);
            if self.is_gone(survey.as_ref()) {
                return true;
            } else if wait.is_zero() {
                return false;
            }
        }
    }
}
