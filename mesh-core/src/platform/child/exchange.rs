//! Talks to a child over its three pipes, on one thread and without ever blocking on just one of them.

use std::io::{self, IoSlice};
use std::time::{Duration, Instant};

use super::state::Child;
use crate::platform::budget::Budget;
use crate::platform::leftovers::Looks;
use crate::platform::system::Inlet;

/// How long what a command leaves behind may do nothing before it is ended.
pub(crate) const IDLE_LIMIT: Duration = Duration::from_secs(3);
/// Less processor time than this within [`IDLE_LIMIT`] is doing nothing.
const BUSY_TIME: Duration = Duration::from_millis(30);
/// How often a wait looks whether another thread has signalled the child. It is well within the grace.
const GLANCE: Duration = Duration::from_millis(500);

/// Why a wait for a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The caller had seen enough of the output.
    Enough,
    /// The child has exited, and all that it wrote has been read.
    Exited,
    TimeUp,
    /// Another thread has signalled it.
    Interrupted,
    /// Its group has used more processor time than it may.
    Overspent,
}

impl Child {
    /// Writes `input` and collects output, until `enough` says so of the output, the child exits or time is up.
    /// With `last`, the child's input ends after `input`.
    pub fn exchange(
        &mut self,
        mut input: &mut [IoSlice<'_>],
        last: bool,
        deadline: Option<Instant>,
        enough: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Stop> {
        IoSlice::advance_slices(&mut input, 0);
        while self.is_running() {
            let writing = self.write(&mut input, last)?;
            let wait = deadline.map_or(GLANCE, |deadline| deadline.saturating_duration_since(Instant::now()));
            if wait.is_zero() {
                return Ok(Stop::TimeUp);
            }
            let glance = self.budget.as_ref().map_or(GLANCE, |budget| budget.until_next_look().min(GLANCE));
            self.take_news(writing, wait.min(glance))?;
            if let Some(stop) = self.reason_to_stop(&enough) {
                return Ok(stop);
            }
        }
        Ok(Stop::Exited)
    }

    /// Once the child has exited, collects output until what it left behind has ended too, or has been idle for
    /// [`IDLE_LIMIT`]. That may read the child's input too, so it gets what is unwritten of `input`.
    pub fn await_leftovers(&mut self, input: &[u8], enough: impl Fn(&[u8]) -> bool) -> io::Result<Stop> {
        let mut input = &mut [IoSlice::new(input)][..];
        IoSlice::advance_slices(&mut input, self.written as usize);
        // Idle time is summed from the pauses, so that time under Ctrl-Z does not count.
        let (mut looks, mut idle, mut time) = (Looks::new(), Duration::ZERO, Duration::ZERO);
        loop {
            let survey = self.survey_if_due(&mut looks);
            if self.is_gone(survey.as_ref()) && self.output.pipe.is_none() && self.errors_have_ended() {
                return Ok(Stop::Exited);
            }
            match survey {
                Some(survey) if survey.are_finishing || survey.time.abs_diff(time) >= BUSY_TIME => {
                    (idle, time) = (Duration::ZERO, survey.time);
                }
                Some(_) if idle >= IDLE_LIMIT => return Ok(Stop::TimeUp),
                Some(_) => idle += looks.pause,
                None => {}
            }
            let writing = self.write(&mut input, true)?;
            self.take_news(writing, looks.pause)?;
            if let Some(stop) = self.reason_to_stop(&enough) {
                return Ok(stop);
            }
        }
    }

    /// A spent budget comes first, or a child that keeps writing would never be held to it.
    fn reason_to_stop(&mut self, enough: impl Fn(&[u8]) -> bool) -> Option<Stop> {
        if self.budget.as_mut().is_some_and(|budget| budget.is_overspent(&self.group.members)) {
            Some(Stop::Overspent)
        } else if enough(&self.output.bytes) {
            Some(Stop::Enough)
        } else {
            (!self.group.is_spared()).then_some(Stop::Interrupted)
        }
    }

    /// Limits the processor time of its group: from now on, or since the child's birth.
    pub fn limit_time(&mut self, limit: Option<Duration>, counts_from_birth: bool) {
        self.budget = limit.map(|limit| Budget::new(limit, counts_from_birth));
    }

    /// Empties the child's input, and returns whether it had read none of it. If it had, its input ends.
    pub fn take_back_input(&mut self) -> bool {
        if self.written > 0 {
            self.input = self.input.take().and_then(|input| input.take_back(self.written as usize));
            if self.input.is_some() {
                self.written = 0;
            }
        }
        self.written == 0
    }

    fn errors_have_ended(&self) -> bool {
        self.errors.lock().stream.pipe.is_none()
    }

    /// Returns whether more is to be done once the child has room.
    fn write(&mut self, input: &mut &mut [IoSlice<'_>], last: bool) -> io::Result<bool> {
        let Some(pipe) = &mut self.input else { return Ok(false) };
        if !input.is_empty() {
            let bytes = pipe.write(input)?;
            self.written += bytes as u64;
            IoSlice::advance_slices(input, bytes);
        }
        if last && input.is_empty() && pipe.is_flushed() {
            self.input = None;
        }
        Ok(self.input.is_some() && (last || !input.is_empty()))
    }

    /// The bytes written to the child so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// The bytes that the child has read so far, while its input is open.
    pub fn consumed(&self) -> u64 {
        self.written - self.input.as_ref().map_or(0, Inlet::unread)
    }
}
