//! The cluster against real NATS servers on loopback, which `.ci/checks/cluster.sh` provides.

mod faults;
mod jobs;
mod leaders;
mod nats;
mod process;
mod refusals;
mod support;
