//! The figures of a check, summed over its cases.

use std::ops::RangeInclusive;

use super::audit::Doubt;
use super::limit::Limit;
use super::report::Verdict;
use super::violation::CheckError;

/// What came of one case.
pub(super) struct Decided {
    pub states: u64,
    /// The bytes that its search last held.
    pub memory: usize,
    pub result: Result<Right, Halt>,
}

/// What the runs of a right case have in common.
pub(super) struct Right {
    /// The fewest and the most own messages, unless runs may go on for ever.
    pub messages: Option<RangeInclusive<u64>>,
    pub largest_message: usize,
}

/// Why a check goes no further than some case.
pub(super) enum Halt {
    Verdict(Verdict),
    Error(CheckError),
}

impl From<Limit> for Halt {
    fn from(limit: Limit) -> Halt {
        Halt::Verdict(Verdict::Limit(limit))
    }
}

impl From<CheckError> for Halt {
    fn from(error: CheckError) -> Halt {
        Halt::Error(error)
    }
}

impl From<Doubt> for Halt {
    fn from(doubt: Doubt) -> Halt {
        match doubt {
            Doubt::Limit(limit) => limit.into(),
            Doubt::Error(error) => error.into(),
        }
    }
}

/// The figures of one pass over the cases.
pub(super) struct Totals {
    max_states: u64,
    pub states: u64,
    pub cases: u64,
    pub fewest: u64,
    pub most: u64,
    pub largest_message: usize,
}

impl Totals {
    pub fn within(max_states: u64) -> Totals {
        Totals { max_states, states: 0, cases: 0, fewest: u64::MAX, most: 0, largest_message: 0 }
    }

    pub fn states_left(&self) -> u64 {
        self.max_states - self.states
    }

    /// Adds the next case. One that was searched beside earlier ones may have used more states than they have left it.
    pub fn add(&mut self, Decided { states, result, .. }: Decided) -> Result<(), Halt> {
        self.cases += 1;
        if states > self.states_left() || matches!(result, Err(Halt::Verdict(Verdict::Limit(Limit::States(_))))) {
            self.states = self.max_states;
            return Err(Limit::States(self.max_states).into());
        }
        self.states += states;
        let Right { messages, largest_message } = result?;
        if let Some((fewest, most)) = messages.map(RangeInclusive::into_inner) {
            (self.fewest, self.most) = (self.fewest.min(fewest), self.most.max(most));
        }
        self.largest_message = self.largest_message.max(largest_message);
        Ok(())
    }
}
