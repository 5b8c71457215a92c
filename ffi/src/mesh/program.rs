//! The settings of a command's or process handler's program.

use rootmesh_core::Program;

use super::handler::rootmesh_handler;
use crate::arguments::{Text, change, duration};
use crate::status::{Answer, rootmesh_status};

fn set(handler: Option<&mut rootmesh_handler>, with: impl FnOnce(Program) -> Answer<Program>) -> rootmesh_status {
    change(handler, "handler", |handler| handler.change_program(with))
}

/// Sets a variable for a command's or process handler's children, on top of the host's environment.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_env(
    handler: Option<&mut rootmesh_handler>,
    name: Text,
    value: Text,
) -> rootmesh_status {
    set(handler, |program| Ok(program.env(name.native("name")?, value.native("value")?)))
}

/// Sets the working directory of a command's or process handler's children.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_directory(
    handler: Option<&mut rootmesh_handler>,
    path: Text,
) -> rootmesh_status {
    set(handler, |program| Ok(program.current_dir(path.native("path")?)))
}

/// Replaces each child of a process handler after this many jobs, which bounds what it can leak.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_retire_after(
    handler: Option<&mut rootmesh_handler>,
    jobs: u64,
) -> rootmesh_status {
    set(handler, |program| Ok(program.retire_after(jobs)))
}

/// How long a child of a process handler may load: from its start until it first reads its input. A job's timeout
/// counts only from then. Default: a minute, or the timeout if that is longer; with no timeout, no limit.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_start_timeout(
    handler: Option<&mut rootmesh_handler>,
    milliseconds: u64,
) -> rootmesh_status {
    set(handler, |program| Ok(program.start_timeout(duration(milliseconds))))
}

/// The most children of a process handler, which all workers then share. Default: one for each worker.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_processes(
    handler: Option<&mut rootmesh_handler>,
    children: usize,
) -> rootmesh_status {
    set(handler, |program| Ok(program.processes(children)))
}

/// Whether a process handler speaks version 2 of the frames, which carries deadlines, progress and permanent errors.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_extended_frames(
    handler: Option<&mut rootmesh_handler>,
    extended: bool,
) -> rootmesh_status {
    set(handler, |program| Ok(program.extended_frames(extended)))
}

/// The bytes that each process of a command or process handler may allocate, from 1 MiB.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_max_memory(
    handler: Option<&mut rootmesh_handler>,
    bytes: u64,
) -> rootmesh_status {
    set(handler, |program| Ok(program.max_memory(bytes)))
}

/// The processor time that a child and all that it starts may use for one attempt, which crashes past that.
#[unsafe(no_mangle)]
pub extern "C" fn rootmesh_handler_set_max_cpu_time(
    handler: Option<&mut rootmesh_handler>,
    milliseconds: u64,
) -> rootmesh_status {
    set(handler, |program| Ok(program.max_cpu_time(duration(milliseconds))))
}
