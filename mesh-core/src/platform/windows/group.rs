//! A child's job object, which holds all that it starts. Only we have a handle to it, and the system kills its members
//! when that closes, so they end with the host however it ends.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::Child;
use std::ptr;
use std::time::Duration;

use parking_lot::Mutex;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};

use super::exit::KILLED;
use crate::platform::launch::Errand;
use crate::platform::leftovers::Leftovers;

pub(crate) const CAN_LIMIT_MEMORY: bool = true;

/// Those of the commands that are still there, across all meshes.
static ERRANDS: Mutex<Vec<Errand>> = Mutex::new(Vec::new());

pub(in crate::platform) fn any_errand(test: impl Fn(Errand) -> bool) -> bool {
    ERRANDS.lock().iter().copied().any(test)
}

pub(in crate::platform) struct Group {
    job: OwnedHandle,
    leader: u32,
    errand: Option<Errand>,
}

impl Group {
    /// One with no member yet. `max_memory` is what each may commit.
    pub(super) fn new(max_memory: Option<u64>) -> io::Result<Group> {
        // SAFETY: both arguments are optional, and the result is null or a new handle.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without the second, a crash waits for somebody to close its dialog.
        let flags = &mut limits.BasicLimitInformation.LimitFlags;
        *flags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        if let Some(bytes) = max_memory {
            *flags |= JOB_OBJECT_LIMIT_PROCESS_MEMORY;
            limits.ProcessMemoryLimit = bytes.try_into().unwrap_or(usize::MAX);
        }
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the handle is open, and the structure is that of the class.
        if unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) } == 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Group { job, leader: 0, errand: None })
    }

    pub(super) fn admit(&mut self, leader: &Child, errand: Option<Errand>) -> io::Result<()> {
        // SAFETY: both handles are open.
        if unsafe { AssignProcessToJobObject(self.job.as_raw_handle(), leader.as_raw_handle()) } == 0 {
            return Err(io::Error::last_os_error());
        }
        (self.leader, self.errand) = (leader.id(), errand);
        ERRANDS.lock().extend(errand);
        Ok(())
    }

    pub fn id(&self) -> u32 {
        self.leader
    }

    /// Kills it, since Windows has no way to ask a process with another console to end.
    pub fn terminate(&self) -> bool {
        self.kill()
    }

    /// Returns whether that was permitted.
    pub fn kill(&self) -> bool {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), KILLED) != 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.accounts().ActiveProcesses == 0
    }

    pub fn forget(&self) {
        let mut errands = ERRANDS.lock();
        if let Some(at) = errands.iter().position(|&errand| Some(errand) == self.errand) {
            errands.swap_remove(at);
        }
    }

    /// The processor time that its members have used, those that have ended too.
    pub fn time(&self) -> Duration {
        let accounts = self.accounts();
        Duration::from_nanos(100 * (accounts.TotalUserTime + accounts.TotalKernelTime).unsigned_abs())
    }

    /// Windows does not say which pipes a process holds, so only processor time shows that it works.
    pub fn survey(&self) -> Leftovers {
        Leftovers { time: self.time(), ..Leftovers::default() }
    }

    fn accounts(&self) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
        let mut accounts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, class, size) =
            (self.job.as_raw_handle(), JobObjectBasicAccountingInformation, size_of_val(&accounts));
        // SAFETY: the handle is open and has every right, and the structure is that of the class.
        unsafe { QueryInformationJobObject(job, class, (&raw mut accounts).cast(), size as u32, ptr::null_mut()) };
        accounts
    }
}
