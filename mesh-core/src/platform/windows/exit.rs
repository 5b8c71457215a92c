//! What an exit status means. Windows has no signals: a process that crashes exits with the code of its exception.

use std::process::ExitStatus;

use windows_sys::Win32::Foundation::{
    STATUS_ACCESS_VIOLATION, STATUS_BREAKPOINT, STATUS_CONTROL_C_EXIT, STATUS_DLL_NOT_FOUND, STATUS_HEAP_CORRUPTION,
    STATUS_ILLEGAL_INSTRUCTION, STATUS_INTEGER_DIVIDE_BY_ZERO, STATUS_NO_MEMORY, STATUS_STACK_BUFFER_OVERRUN,
    STATUS_STACK_OVERFLOW,
};

/// The status of a process that we have killed.
pub(super) const KILLED: u32 = STATUS_CONTROL_C_EXIT as u32;

/// Whether a process ended with one of the system's own errors, and did not choose its status. `exit(-1)` is none.
pub(crate) fn is_crash(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code as u32 >> 16 == 0xC000 || code == STATUS_BREAKPOINT)
}

/// The signal that killed a process, which is never any, and how it ended in words.
pub(crate) fn describe_exit(status: ExitStatus) -> (Option<i32>, String) {
    let code = status.code().unwrap_or_default();
    let cause = match code {
        _ if !is_crash(status) => return (None, format!("exited with status {code}")),
        STATUS_CONTROL_C_EXIT => return (None, "was killed".to_owned()),
        STATUS_ACCESS_VIOLATION => " (access violation)",
        STATUS_BREAKPOINT => " (breakpoint)",
        STATUS_DLL_NOT_FOUND => " (a DLL is missing)",
        STATUS_HEAP_CORRUPTION => " (heap corruption)",
        STATUS_ILLEGAL_INSTRUCTION => " (illegal instruction)",
        STATUS_INTEGER_DIVIDE_BY_ZERO => " (division by zero)",
        STATUS_NO_MEMORY => " (out of memory)",
        STATUS_STACK_BUFFER_OVERRUN => " (abort)",
        STATUS_STACK_OVERFLOW => " (stack overflow)",
        _ => "",
    };
    (None, format!("was killed by exception {code:#010X}{cause}"))
}
