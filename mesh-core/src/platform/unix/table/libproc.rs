//! The processes that macOS's `libproc` lists.

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr;
use std::time::Duration;

use libc::{c_int, c_void, pid_t};
use mach2::mach_time::mach_timebase_info;

// From `sys/proc_info.h` and `sys/fcntl.h`; the `libc` crate lacks them.
const PROC_PIDFDPIPEINFO: c_int = 6;
const FWRITE: u32 = 2;

/// `struct pipe_fdinfo`.
#[repr(C)]
struct PipeInfo {
    open_flags: u32,
    _rest_of_file_info: [u32; 5],
    _status: libc::vinfo_stat,
    handle: u64,
    peer_handle: u64,
    _rest: [c_int; 2],
}

/// Room for the processes that start while we ask.
const SPARE_PLACES: usize = 64;

pub struct Entry {
    pub group: u32,
    pub is_dead: bool,
    id: pid_t,
}

impl Entry {
    pub fn all() -> impl Iterator<Item = Entry> {
        let list = |ids: *mut c_void, bytes: usize| {
            // SAFETY: it writes at most that many bytes. With no list, it only counts.
            usize::try_from(unsafe { libc::proc_listallpids(ids, bytes as c_int) }).unwrap_or(0)
        };
        let mut ids: Vec<pid_t> = vec![0; list(ptr::null_mut(), 0) + SPARE_PLACES];
        let count = list(ids.as_mut_ptr().cast(), size_of_val(&*ids));
        ids.into_iter().take(count).filter_map(Entry::read)
    }

    fn read(id: pid_t) -> Option<Entry> {
        // SAFETY: the structure is the flavour's. The argument 1 asks for dead processes too.
        let info: libc::proc_bsdshortinfo =
            unsafe { filled(|info, size| libc::proc_pidinfo(id, libc::PROC_PIDT_SHORTBSDINFO, 1, info, size)) }?;
        Some(Entry { group: info.pbsi_pgid, is_dead: info.pbsi_status == libc::SZOMB, id })
    }

    /// Whether it runs, or waits for a processor.
    pub fn is_working(&self) -> bool {
        // SAFETY: the structure is the flavour's.
        let info: Option<libc::proc_taskinfo> =
            unsafe { filled(|info, size| libc::proc_pidinfo(self.id, libc::PROC_PIDTASKINFO, 0, info, size)) };
        info.is_some_and(|info| info.pti_numrunning > 0)
    }

    /// The processor time that it has used, with that of the children that it has waited for.
    pub fn time(&self) -> Duration {
        let mut tick = mach_timebase_info { numer: 1, denom: 1 };
        // SAFETY: each call fills in its own structure, and zeros are valid where it fails.
        let usage = unsafe {
            let mut usage: libc::rusage_info_v2 = std::mem::zeroed();
            libc::proc_pid_rusage(self.id, libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
            mach_timebase_info(&mut tick);
            usage
        };
        let ticks = usage.ri_user_time + usage.ri_system_time + usage.ri_child_user_time + usage.ri_child_system_time;
        Duration::from_nanos(ticks) * tick.numer / tick.denom
    }

    /// A number for the pipe that is this standard stream, the same at both ends.
    pub fn pipe(&self, stream: i32) -> Option<u64> {
        pipe_of(self.id, stream)
    }
}

/// The number that [`Entry::pipe`] gives to this pipe.
pub fn own_pipe(end: BorrowedFd<'_>) -> Option<u64> {
    pipe_of(std::process::id() as pid_t, end.as_raw_fd())
}

/// Each end has a handle of its own, so a pipe goes by that of the end that is read.
fn pipe_of(id: pid_t, descriptor: c_int) -> Option<u64> {
    // SAFETY: the structure is the flavour's.
    let info: PipeInfo =
        unsafe { filled(|info, size| libc::proc_pidfdinfo(id, descriptor, PROC_PIDFDPIPEINFO, info, size)) }?;
    Some(if info.open_flags & FWRITE == 0 { info.handle } else { info.peer_handle })
}

/// # Safety
/// `fill` must write no more bytes than it is told, and return how many it wrote. Any bytes must make a valid `T`.
unsafe fn filled<T>(fill: impl FnOnce(*mut c_void, c_int) -> c_int) -> Option<T> {
    let (mut value, size) = (MaybeUninit::<T>::zeroed(), size_of::<T>() as c_int);
    // SAFETY: the caller vouches for it.
    (fill(value.as_mut_ptr().cast(), size) == size).then(|| unsafe { value.assume_init() })
}
