//! When a run stops before its input ends.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Counted {
    Failures,
    Successes,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halt {
    /// Whether the commands that run are ended.
    pub is_at_once: bool,
    counted: Counted,
    limit: u64,
}

impl Halt {
    pub const NEVER: Halt = Halt { is_at_once: false, counted: Counted::Both, limit: u64::MAX };

    pub fn is_due(self, succeeded: u64, failed: u64) -> bool {
        self.limit
            <= match self.counted {
                Counted::Failures => failed,
                Counted::Successes => succeeded,
                Counted::Both => succeeded + failed,
            }
    }

    /// Whether a run that halts so has found what it looked for, whatever failed on the way.
    pub fn awaits_success(self) -> bool {
        self.counted == Counted::Successes
    }
}

impl FromStr for Halt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Halt, &'static str> {
        const HELP: &str = "give now, soon or never, or one such as now,fail=3, soon,success=1 or now,done=5; a \
                            percentage is not supported";
        let (when, why) = text.split_once(',').unwrap_or((text, "fail=1"));
        let (counted, limit) = why.split_once('=').ok_or(HELP)?;
        let is_at_once = match when {
            "never" | "0" => return Ok(Halt::NEVER),
            "soon" | "1" => false,
            "now" | "2" => true,
            _ => return Err(HELP),
        };
        let counted = match counted {
            "fail" => Counted::Failures,
            "success" => Counted::Successes,
            "done" => Counted::Both,
            _ => return Err(HELP),
        };
        Ok(Halt { is_at_once, counted, limit: limit.parse().ok().filter(|&limit| limit > 0).ok_or(HELP)? })
    }
}
