//! Scenarios for the job mesh, on real threads and real child processes.

mod bad_input;
mod bounds;
mod caps;
mod commands;
mod host;
mod jobs;
mod joining;
mod kept;
mod keys;
mod leadership;
mod metrics;
mod nesting;
mod operating;
mod priorities;
mod processes;
mod recovery;
mod sending;
mod shutdown;
mod storm;
mod stuck;
mod support;
mod tickets;
mod worker_state;
