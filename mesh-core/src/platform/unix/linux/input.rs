//! Takes back what a child has not read.

use std::fs::File;

use rustix::pipe::{SpliceFlags, splice};

use crate::platform::unix::census::Private;

/// Returns our end if all the bytes were still there.
pub(in crate::platform::unix) fn take_back(theirs: &Private, ours: Private, bytes: usize) -> Option<Private> {
    let [sink] = Private::open(|| Ok([File::options().write(true).open("/dev/null")?.into()])).ok()?;
    // A `read` would block if the child got there first, since the descriptor's flags are the child's too.
    (splice(theirs, None, &sink, None, bytes, SpliceFlags::NONBLOCK) == Ok(bytes)).then_some(ours)
}
