//! `rootmesh run`, as a shell would use it. `.ci/checks/recipes.sh` compares it with xargs and GNU parallel.
#![cfg(unix)] // The commands are those of Unix. The modules for Linux need GNU's, and `script`.

#[cfg(target_os = "linux")]
mod commands;
#[cfg(target_os = "linux")]
mod control;
mod input;
#[cfg(target_os = "linux")]
mod joblog;
mod lines;
#[cfg(target_os = "linux")]
mod output;
#[cfg(target_os = "linux")]
mod processes;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
mod rig;
#[path = "../support/mod.rs"]
mod support;
#[cfg(target_os = "linux")]
mod terminal;
