//! Takes back what a child has not read.

use std::thread;
use std::time::Duration;

use rustix::io::{read, retry_on_intr};

use crate::platform::unix::census::Private;

/// A read that takes this long has found the pipe empty.
const PATIENCE: Duration = Duration::from_secs(1);

/// Returns our end if all the bytes were still there.
///
/// The descriptor's flags are the child's too, so it must stay blocking, and our read blocks if the child got there
/// first. Then closing our end is no loss, and ends the read.
pub(in crate::platform::unix) fn take_back(theirs: &Private, ours: Private, bytes: usize) -> Option<Private> {
    let (tell, told) = crossbeam_channel::bounded(1);
    let mut buffer = vec![0; bytes];
    thread::scope(|scope| {
        let take = move || tell.send(retry_on_intr(|| read(theirs, &mut buffer)));
        thread::Builder::new().name("rm-input".to_owned()).spawn_scoped(scope, take).ok()?;
        (told.recv_timeout(PATIENCE) == Ok(Ok(bytes))).then_some(ours)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_only_if_the_child_has_read_none() {
        for (read_by_child, come_back) in [(0, true), (1, false), (4, false)] {
            let [theirs, ours] = Private::pipe().unwrap();
            rustix::io::write(&ours, b"four").unwrap();
            read(&theirs, &mut vec![0; read_by_child]).unwrap();
            assert_eq!(take_back(&theirs, ours, 4).is_some(), come_back, "{read_by_child} read");
        }
    }
}
