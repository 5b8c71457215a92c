//! The cluster against real NATS servers on loopback, which `.ci/checks/cluster.sh` provides.

mod access;
mod faults;
mod health;
mod jobs;
mod leaders;
mod log;
mod lost_writes;
mod nats;
mod process;
mod refusals;
mod support;
