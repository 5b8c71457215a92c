//! So many starts in any period.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Starts that are this close, as a share of the period, are remembered as one lot.
const LOTS: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rate {
    pub starts: usize,
    pub period: Duration,
}

/// The starts of the last period: for each lot the time of its last start in microseconds, and their number.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window(VecDeque<(u64, usize)>);

impl Rate {
    fn micros(self) -> u64 {
        u64::try_from(self.period.as_micros()).unwrap_or(u64::MAX)
    }
}

impl Window {
    /// How many may start at `now`, or else how long it is until one may.
    pub fn allowance(&mut self, rate: Rate, now: u64) -> Result<usize, Duration> {
        // A clock that has gone back must not stop the handler for longer than one period.
        self.0.iter_mut().for_each(|(time, _)| *time = now.min(*time));
        while self.0.front().is_some_and(|(time, _)| now - time >= rate.micros()) {
            self.0.pop_front();
        }
        match (rate.starts.saturating_sub(self.0.iter().map(|(_, starts)| starts).sum()), self.0.front()) {
            (0, Some((oldest, _))) => Err(Duration::from_micros(rate.micros() - (now - oldest))),
            (allowance, _) => Ok(allowance),
        }
    }

    pub fn record(&mut self, rate: Rate, now: u64, starts: usize) {
        let lot = |time: u64| time / rate.micros().div_ceil(LOTS);
        match self.0.back_mut().filter(|(time, _)| lot(*time) == lot(now)) {
            Some(last) => *last = (now, last.1 + starts),
            None => self.0.push_back((now, starts)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_period_holds_more_starts_than_the_rate_and_little_of_it_goes_unused() {
        let (rate, mut window) = (Rate { starts: 10, period: Duration::from_micros(6400) }, Window::default());
        let mut starts = Vec::new();
        for now in (0..640_000).step_by(7) {
            if window.allowance(rate, now).is_ok() {
                window.record(rate, now, 1);
                starts.push(now);
            }
        }
        assert!(starts.windows(11).all(|run| run[10] - run[0] >= 6400));
        assert!(starts.len() > 980, "{}", starts.len());
    }
}
