//! Scenarios for the job mesh, on real threads and real child processes.

mod bad_input;
mod bounds;
mod caps;
mod children;
#[cfg(unix)]
mod commands;
mod futures;
mod groups;
#[cfg(target_os = "linux")]
mod host;
mod jobs;
mod joining;
mod kept;
mod keys;
mod leadership;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod loading;
mod loops;
mod metrics;
mod nesting;
mod operating;
mod priorities;
#[cfg(unix)]
mod processes;
mod recovery;
mod sending;
mod shutdown;
mod storm;
mod stuck;
mod support;
mod tasks;
mod tickets;
mod traces;
mod worker_state;
mod workflows;
