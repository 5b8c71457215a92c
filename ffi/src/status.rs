//! Statuses, the last error of each thread, and the guard that every entry runs in.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;

use rootmesh_algorithms::CatalogueError;
use rootmesh_core::election::{ElectionError, NetworkError};
use rootmesh_core::internal::catch;
use rootmesh_core::{Error, JobError, StoreErrorKind, anchor_main_thread, host};

/// ROOTMESH_OK, or why a call failed or a job has no result.
pub type rootmesh_status = i32;

/// The call succeeded.
pub const ROOTMESH_OK: rootmesh_status = 0;
/// An argument or a setting is wrong.
pub const ROOTMESH_INVALID: rootmesh_status = 1;
/// There is no such handler, job, node, algorithm, program or figure.
pub const ROOTMESH_NOT_FOUND: rootmesh_status = 2;
/// A payload, result, network or mesh is past its limit.
pub const ROOTMESH_TOO_LARGE: rootmesh_status = 3;
/// The mesh is full and the job was not to wait for room, or the store is full.
pub const ROOTMESH_FULL: rootmesh_status = 4;
/// What you asked for is not there yet. Nothing has changed, so you can ask again.
pub const ROOTMESH_PENDING: rootmesh_status = 5;
/// The job's handler failed, or its command exited with another status than 0.
pub const ROOTMESH_FAILED: rootmesh_status = 6;
/// The job crashed on its last attempt.
pub const ROOTMESH_CRASHED: rootmesh_status = 7;
/// The job's deadline passed, or its last attempt ran past its time-out.
pub const ROOTMESH_TIMED_OUT: rootmesh_status = 8;
/// The job was cancelled.
pub const ROOTMESH_CANCELLED: rootmesh_status = 9;
/// A later epoch has begun than the one that the job is fenced with.
pub const ROOTMESH_FENCED: rootmesh_status = 10;
/// The mesh has been shut down.
pub const ROOTMESH_SHUT_DOWN: rootmesh_status = 11;
/// The mesh belongs to the process that this one was forked from.
pub const ROOTMESH_FORKED: rootmesh_status = 12;
/// An election ran, and its algorithm went wrong.
pub const ROOTMESH_ELECTION_FAILED: rootmesh_status = 13;
/// A plugin cannot be loaded.
pub const ROOTMESH_BAD_PLUGIN: rootmesh_status = 14;
/// The system refused a thread, a descriptor or a file.
pub const ROOTMESH_SYSTEM: rootmesh_status = 15;
/// A bug in Rootmesh.
pub const ROOTMESH_INTERNAL: rootmesh_status = 16;
/// A cluster's NATS server is unreachable or too old, has no JetStream, or refused the credentials or a request.
pub const ROOTMESH_SERVER: rootmesh_status = 17;
/// A store or a cluster's NATS server did not confirm a job, which may yet run. With a key, it is safe to submit it
/// again.
pub const ROOTMESH_UNCONFIRMED: rootmesh_status = 18;
/// The job succeeded, but its result was dropped to make room. Its key still stands for it.
pub const ROOTMESH_RESULT_GONE: rootmesh_status = 19;
/// The mesh has shut down, and its store keeps the job. A later mesh runs it, and can collect it by its id.
pub const ROOTMESH_KEPT: rootmesh_status = 20;
/// The store cannot be opened, read or written.
pub const ROOTMESH_STORE: rootmesh_status = 21;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Why the last call that failed on this thread did. It is never NULL, and lasts until the next call that fails on this
/// thread. A call that succeeds leaves it as it is.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_last_error() -> *const c_char {
    const GONE: &CStr = c"no message is kept on a thread that is ending; see the status";
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(GONE.as_ptr())
}

/// The name of a status, such as "ROOTMESH_FULL". It is never NULL, and lasts for good.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_status_name(status: rootmesh_status) -> *const c_char {
    macro_rules! names {
        ($($name:ident)*) => {
            match status {
                $($name => concat!(stringify!($name), "\0").as_ptr().cast(),)*
                _ => c"an unknown status".as_ptr(),
            }
        };
    }
    names! {
        ROOTMESH_OK ROOTMESH_INVALID ROOTMESH_NOT_FOUND ROOTMESH_TOO_LARGE ROOTMESH_FULL ROOTMESH_PENDING
        ROOTMESH_FAILED ROOTMESH_CRASHED ROOTMESH_TIMED_OUT ROOTMESH_CANCELLED ROOTMESH_FENCED ROOTMESH_SHUT_DOWN
        ROOTMESH_FORKED ROOTMESH_ELECTION_FAILED ROOTMESH_BAD_PLUGIN ROOTMESH_SYSTEM ROOTMESH_INTERNAL
        ROOTMESH_SERVER ROOTMESH_UNCONFIRMED ROOTMESH_RESULT_GONE ROOTMESH_KEPT ROOTMESH_STORE
    }
}

/// Why an entry fails.
pub(crate) struct Failure {
    pub status: rootmesh_status,
    pub message: String,
}

pub(crate) type Answer<T = ()> = Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(status: rootmesh_status, message: impl Display) -> Failure {
        Failure { status, message: message.to_string() }
    }

    pub fn invalid(message: impl Display) -> Failure {
        Failure::new(ROOTMESH_INVALID, message)
    }

    #[cold]
    fn publish(self) -> rootmesh_status {
        let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&self.message)));
        self.status
    }
}

/// A zero byte, which a child's error output may hold, is spelled out so that it cuts nothing off.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

#[inline]
fn contain<T>(body: impl FnOnce() -> Answer<T>) -> Result<T, rootmesh_status> {
    let bug = |message| Err(Failure::new(ROOTMESH_INTERNAL, format_args!("a bug in Rootmesh: {message}")));
    let body = || {
        anchor_main_thread();
        host::stay_loaded();
        body()
    };
    catch(body).unwrap_or_else(bug).map_err(Failure::publish)
}

/// Runs the body of an entry that returns a status.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Answer) -> rootmesh_status {
    contain(body).err().unwrap_or(ROOTMESH_OK)
}

/// Runs the body of an entry that returns a value, which is zero if it fails.
#[inline]
pub(crate) fn guard_value<T: Default>(body: impl FnOnce() -> Answer<T>) -> T {
    contain(body).unwrap_or_default()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::UnknownHandler { .. } | Error::UnknownNode { .. } | Error::UnknownProgram { .. } => {
                ROOTMESH_NOT_FOUND
            }
            Error::UnknownJob { .. } | Error::OutcomeNotKept { .. } => ROOTMESH_NOT_FOUND,
            Error::Store(ref refusal) => match refusal.kind() {
                StoreErrorKind::Full => ROOTMESH_FULL,
                StoreErrorKind::Unconfirmed => ROOTMESH_UNCONFIRMED,
                StoreErrorKind::TooLarge => ROOTMESH_TOO_LARGE,
                StoreErrorKind::Unsupported => ROOTMESH_INVALID,
                _ => ROOTMESH_STORE,
            },
            Error::PayloadTooLarge { .. } | Error::TooManyNodes { .. } => ROOTMESH_TOO_LARGE,
            Error::Full { .. } => ROOTMESH_FULL,
            Error::Fenced { .. } => ROOTMESH_FENCED,
            Error::ElectionFailed { .. } => ROOTMESH_ELECTION_FAILED,
            Error::WaitTimedOut { .. } => ROOTMESH_PENDING,
            Error::ThreadRefused { .. } => ROOTMESH_SYSTEM,
            Error::ShutDown => ROOTMESH_SHUT_DOWN,
            Error::Forked => ROOTMESH_FORKED,
            Error::NoAlgorithm => {
                return Failure::invalid("this mesh elects no leader; name one with rootmesh_config_set_algorithm");
            }
            _ => ROOTMESH_INVALID,
        };
        Failure::new(status, error)
    }
}

impl From<&JobError> for Failure {
    fn from(error: &JobError) -> Failure {
        let status = match error {
            JobError::Crashed { .. } => ROOTMESH_CRASHED,
            JobError::TimedOut => ROOTMESH_TIMED_OUT,
            JobError::Cancelled => ROOTMESH_CANCELLED,
            JobError::Fenced => ROOTMESH_FENCED,
            JobError::ShutDown => ROOTMESH_SHUT_DOWN,
            JobError::ResultGone => ROOTMESH_RESULT_GONE,
            JobError::Kept => ROOTMESH_KEPT,
            _ => ROOTMESH_FAILED,
        };
        Failure::new(status, error)
    }
}

impl From<NetworkError> for Failure {
    fn from(error: NetworkError) -> Failure {
        let too_large = matches!(error, NetworkError::TooManyProcessors { .. } | NetworkError::TooManyLinks { .. });
        Failure::new(if too_large { ROOTMESH_TOO_LARGE } else { ROOTMESH_INVALID }, error)
    }
}

impl From<ElectionError> for Failure {
    fn from(error: ElectionError) -> Failure {
        let status = match error {
            ElectionError::TooManyThreads { .. } => ROOTMESH_TOO_LARGE,
            ElectionError::ThreadRefused { .. } | ElectionError::TraceUnwritten { .. } => ROOTMESH_SYSTEM,
            _ if error.is_refusal() => ROOTMESH_INVALID,
            _ => ROOTMESH_ELECTION_FAILED,
        };
        Failure::new(status, error)
    }
}

impl From<CatalogueError> for Failure {
    fn from(error: CatalogueError) -> Failure {
        let status = match error {
            CatalogueError::Unknown { .. } => ROOTMESH_NOT_FOUND,
            CatalogueError::Taken { .. } => ROOTMESH_BAD_PLUGIN,
            _ => ROOTMESH_INVALID,
        };
        Failure::new(status, error)
    }
}
