//! The whole-number logarithms that bounds are written in.

/// `lg x`: log2 x, rounded down.
pub fn lg(x: u64) -> u64 {
    x.checked_ilog2().unwrap_or(0).into()
}

/// `Lg x`: log2 x, rounded up.
pub fn lg_up(x: u64) -> u64 {
    lg(x.next_power_of_two())
}
