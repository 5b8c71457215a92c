//! What a command has left behind: is it finishing the command's work, or only lying about?
//!
//! A filter behind `>(…)` outlives the shell that fed it, and its output is lost if it is killed. A forgotten
//! `sleep 1000 &` or server would hold the job for ever if it were waited for.

use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// Most groups are empty before the pause has grown to this, and cost no walk through the table of processes.
const SURVEY_PAUSE: Duration = Duration::from_millis(16);

/// The kernel tells nobody when a group empties, so we look, and less often as time goes by.
pub(super) struct Looks {
    pub pause: Duration,
    next: Instant,
}

impl Looks {
    pub fn new() -> Looks {
        Looks { pause: FIRST_PAUSE, next: Instant::now() + FIRST_PAUSE }
    }

    pub fn is_survey_due(&mut self) -> bool {
        if Instant::now() < self.next {
            return false;
        }
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
        self.next = Instant::now() + self.pause;
        self.pause >= SURVEY_PAUSE
    }
}

/// The processes in a group, and those outside it that write to its pipes.
#[derive(Default)]
pub(super) struct Leftovers {
    /// The group has members, and all of them are dead and wait for a parent to reap them.
    pub are_all_dead: bool,
    /// One of them waits for a processor or the disk, or reads a pipe that none of them feeds and whose end is near.
    pub are_finishing: bool,
    /// The processor time that they have used.
    pub time: Duration,
}
