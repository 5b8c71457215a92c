//! Tells of the next write to the log, so that an idle process need not keep asking.

use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use rootmesh_core::host::without_signals;
use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use rustix::io::Errno;

struct Descriptors {
    writes: OwnedFd,
    stop: OwnedFd,
}

/// A write is only a hint: its commit shows later, or never.
pub(crate) struct Bell {
    log: PathBuf,
    descriptors: Arc<Descriptors>,
    thread: Option<JoinHandle<()>>,
}

impl Bell {
    /// It fails if the user has no inotify instance left.
    pub fn new(log: PathBuf, ring: impl Fn() + Send + 'static) -> io::Result<Bell> {
        let (writes, stop) = (inotify::init(CreateFlags::CLOEXEC)?, eventfd(0, EventfdFlags::CLOEXEC)?);
        let descriptors = Arc::new(Descriptors { writes, stop });
        let own = Arc::clone(&descriptors);
        let thread = thread::Builder::new().name("rm-sqlite-bell".to_owned());
        let thread = without_signals(|| thread.spawn(move || listen(&own, ring)))?;
        Ok(Bell { log, descriptors, thread: Some(thread) })
    }

    /// Returns whether the next write will ring. Later ones do not, so a busy store pays nothing.
    pub fn arm(&self) -> bool {
        let once = WatchFlags::MODIFY | WatchFlags::ONESHOT;
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
            && inotify::add_watch(&self.descriptors.writes, &self.log, once).is_ok()
    }
}

fn listen(Descriptors { writes, stop }: &Descriptors, ring: impl Fn()) {
    loop {
        let mut waits = [PollFd::new(writes, PollFlags::IN), PollFd::new(stop, PollFlags::IN)];
        let polled = poll(&mut waits, None);
        if !waits[1].revents().is_empty() {
            return;
        }
        match polled.and_then(|_| rustix::io::read(writes, &mut [0; 512])) {
            Ok(_) => ring(),
            Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        if rustix::io::write(&self.descriptors.stop, &1u64.to_ne_bytes()).is_ok() {
            self.thread.take().into_iter().for_each(|thread| _ = thread.join());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_write_rings_an_armed_bell_and_its_thread_ends_with_it() {
        let (mut log, (ring, rung)) = (tempfile::NamedTempFile::new().unwrap(), channel());
        let bell = Bell::new(log.path().into(), move || ring.send(()).unwrap()).unwrap();
        assert!(bell.arm());
        log.write_all(b"frame").unwrap();
        rung.recv_timeout(Duration::from_secs(60)).unwrap();
        drop(log);
        assert!(!bell.arm());
        drop(bell);
        rung.try_iter().for_each(drop);
        assert_eq!(rung.try_recv(), Err(std::sync::mpsc::TryRecvError::Disconnected));
    }
}
