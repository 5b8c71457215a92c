//! What a depth-first search keeps of the states on its path, and what it finds.

use std::ops::RangeInclusive;

use super::locals::Locals;
use super::model::Delivery;

/// The fewest and the most own messages over all runs, and the steps taken.
pub(super) type Found<'a> = (RangeInclusive<u64>, Locals<'a>);

/// The fewest and the most own messages that are sent after some state.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub fewest: u32,
    pub most: u32,
}

/// The span of no runs at all. It also marks the states on the current path.
pub(super) const OPEN: Span = Span { fewest: u32::MAX, most: 0 };

/// A state on the current path.
pub(super) struct Frame {
    pub state: u32,
    /// The own messages sent on the way here.
    pub sent: u64,
    /// The deliveries left to try are those of the search's list from this index on.
    pub untried_from: usize,
    /// The delivery that is being tried.
    pub trying: Delivery,
    /// Over the deliveries tried so far.
    pub span: Span,
}

impl Frame {
    /// Takes in a finished successor, which was reached with `sent` own messages.
    #[inline]
    pub fn count(&mut self, sent: u64, after: Span) {
        let (own, span) = ((sent - self.sent) as u32, self.span);
        self.span = Span { fewest: span.fewest.min(own + after.fewest), most: span.most.max(own + after.most) };
    }
}
