//! What this process holds of its children, across all its meshes.
//!
//! A fork, Ctrl-Z and the limit on open files each concern the whole process, so this one list is global. A forked
//! helper would keep our pipes open: a child would then never see its input end, nor die with the host.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock};

use rustix::io::fcntl_dupfd_cloexec;
use rustix::process::{Pid, WaitOptions, waitpid};

use crate::platform::launch::Errand;

pub(super) struct Census {
    descriptors: Vec<RawFd>,
    /// Each group's leader. A worker process has no errand.
    pub groups: Vec<(Pid, Option<Errand>)>,
    /// Children that could not be killed, and are yet to be reaped.
    pub strays: Vec<Pid>,
}

// The standard mutex is one that a forked child can unlock. That of `parking_lot` has a table behind it.
static CENSUS: Mutex<Census> = Mutex::new(Census { descriptors: Vec::new(), groups: Vec::new(), strays: Vec::new() });

/// Held for reading from the start of a child until its group is in the census.
pub(super) static STARTING: RwLock<()> = RwLock::new(());

thread_local! {
    static HELD_FOR_FORK: Cell<ManuallyDrop<Option<MutexGuard<'static, Census>>>> =
        const { Cell::new(ManuallyDrop::new(None)) };
    /// The one descriptor that a fork on this thread keeps, because that fork becomes a child of ours.
    pub(super) static SPARED: Cell<Option<RawFd>> = const { Cell::new(None) };
}

pub(super) fn census() -> MutexGuard<'static, Census> {
    CENSUS.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn before_fork() {
    HELD_FOR_FORK.set(ManuallyDrop::new(Some(census())));
}

extern "C" fn after_fork_in_parent() {
    drop(ManuallyDrop::into_inner(HELD_FOR_FORK.take()));
}

extern "C" fn after_fork_in_child() {
    let Some(mut census) = ManuallyDrop::into_inner(HELD_FOR_FORK.take()) else { return };
    for descriptor in census.descriptors.drain(..).filter(|&descriptor| Some(descriptor) != SPARED.get()) {
        // SAFETY: it is open. Its owner closes it only if it is still on the list.
        unsafe { rustix::io::close(descriptor) };
    }
    census.groups.clear();
    census.strays.clear();
}

/// Whether `test` holds for the errand of any command that is still there.
pub(in crate::platform) fn any_errand(test: impl Fn(Errand) -> bool) -> bool {
    census().groups.iter().filter_map(|(_, errand)| *errand).any(test)
}

pub(super) fn reap_strays() {
    census().strays.retain(|&stray| matches!(waitpid(Some(stray), WaitOptions::NOHANG), Ok(None)));
}

/// A descriptor that no fork of the host keeps, and that is none of the standard streams even if the host closed those.
pub(in crate::platform) struct Private(RawFd);

impl Private {
    /// No fork comes between `open` and the entry on the list.
    pub fn open<const N: usize>(open: impl FnOnce() -> io::Result<[OwnedFd; N]>) -> io::Result<[Private; N]> {
        static WATCHING: Once = Once::new();
        // SAFETY: in the child the handler only closes descriptors and unlocks a mutex, which is allowed there.
        WATCHING.call_once(|| unsafe {
            libc::pthread_atfork(Some(before_fork), Some(after_fork_in_parent), Some(after_fork_in_child));
        });
        let mut census = census();
        census.enter(open()?)
    }

    /// Closes this, and opens another before any other child's descriptor can take its place.
    #[cfg(all(target_os = "linux", not(rootmesh_portable)))]
    pub fn replace(self, open: impl FnOnce() -> io::Result<OwnedFd>) -> io::Result<Private> {
        let (old, mut census) = (ManuallyDrop::new(self), census());
        census.close(old.0);
        census.enter([open()?]).map(|[new]| new)
    }

    /// `/dev/null`, to read.
    pub fn nothing() -> io::Result<Private> {
        Private::open(|| Ok([File::open("/dev/null")?.into()])).map(|[nothing]| nothing)
    }

    /// The end to read, and the end to write.
    pub fn pipe() -> io::Result<[Private; 2]> {
        Private::open(|| io::pipe().map(|(reader, writer)| [reader.into(), writer.into()]))
    }
}

impl AsFd for Private {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: it is open until this is dropped. A fork closes it sooner, but has none of the mesh's threads.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        census().close(self.0);
    }
}

impl Census {
    fn enter<const N: usize>(&mut self, mut descriptors: [OwnedFd; N]) -> io::Result<[Private; N]> {
        for descriptor in descriptors.iter_mut().filter(|descriptor| descriptor.as_raw_fd() <= libc::STDERR_FILENO) {
            *descriptor = fcntl_dupfd_cloexec(&*descriptor, libc::STDERR_FILENO + 1)?;
        }
        self.descriptors.extend(descriptors.iter().map(AsRawFd::as_raw_fd));
        Ok(descriptors.map(|descriptor| Private(descriptor.into_raw_fd())))
    }

    fn close(&mut self, descriptor: RawFd) {
        if let Some(at) = self.descriptors.iter().rposition(|&listed| listed == descriptor) {
            // SAFETY: it is on the list, so it is open and ours.
            unsafe { rustix::io::close(self.descriptors.swap_remove(at)) };
        }
    }
}
