//! What an algorithm has declared that it knows and does, as one word that each step carries.

/// A set of things that a processor may know or do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Powers(u16);

impl Powers {
    pub const ID: Powers = Powers(1);
    pub const KEYS: Powers = Powers(1 << 1);
    pub const SIZE: Powers = Powers(1 << 2);
    pub const DIAMETER: Powers = Powers(1 << 3);
    pub const TIMERS: Powers = Powers(1 << 4);
    pub const CHANCE: Powers = Powers(1 << 5);
    pub const STABLE_STATE: Powers = Powers(1 << 6);
    pub const REELECTION: Powers = Powers(1 << 7);
    pub const TERMS: Powers = Powers(1 << 8);
    pub const ALL: Powers = Powers(u16::MAX);

    pub fn granted(powers: impl IntoIterator<Item = (Powers, bool)>) -> Powers {
        Powers(powers.into_iter().filter(|&(_, granted)| granted).fold(0, |all, (power, _)| all | power.0))
    }

    #[inline(always)]
    pub fn has(self, power: Powers) -> bool {
        self.0 & power.0 != 0
    }

    #[inline(always)]
    pub fn within(self, other: Powers) -> Powers {
        Powers(self.0 & other.0)
    }
}
