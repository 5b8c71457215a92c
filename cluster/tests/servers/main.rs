//! The cluster against real NATS servers on loopback, which `.ci/checks/cluster.sh` provides.
#![cfg(unix)] // They stop and kill processes by signals.

mod access;
mod conformance;
mod faults;
mod health;
mod jobs;
mod kept;
mod leaders;
mod log;
mod lost_writes;
mod nats;
mod process;
mod refusals;
#[path = "../../../tests/tests/stores/suite/mod.rs"]
mod suite;
mod support;
