//! The timers that are set, of all processors.

use std::collections::{BTreeMap, BTreeSet};

/// The tick at which a timer ends, its processor's position, and its name.
pub(super) type Alarm = (u64, usize, &'static str);

#[derive(Default)]
pub(super) struct Alarms {
    by_time: BTreeSet<Alarm>,
    by_owner: BTreeMap<(usize, &'static str), u64>,
}

impl Alarms {
    /// Sets a timer to end at a tick, or with `None` cancels it.
    pub fn set(&mut self, position: usize, name: &'static str, ends: Option<u64>) {
        let earlier = match ends {
            Some(ends) => self.by_owner.insert((position, name), ends),
            None => self.by_owner.remove(&(position, name)),
        };
        if let Some(earlier) = earlier {
            self.by_time.remove(&(earlier, position, name));
        }
        self.by_time.extend(ends.map(|ends| (ends, position, name)));
    }

    pub fn first(&self) -> Option<Alarm> {
        self.by_time.first().copied()
    }

    pub fn first_of(&self, position: usize) -> Option<Alarm> {
        let own = self.by_owner.range((position, "")..(position + 1, ""));
        own.map(|(&(position, name), &ends)| (ends, position, name)).min()
    }

    pub fn clear(&mut self, position: usize) {
        while let Some((_, _, name)) = self.first_of(position) {
            self.set(position, name, None);
        }
    }
}
