//! `rootmesh run`, as a shell would use it. `.ci/checks/recipes.sh` compares it with xargs and GNU parallel.

mod commands;
mod control;
mod input;
mod joblog;
mod lines;
mod output;
mod processes;
mod rig;
#[path = "../support/mod.rs"]
mod support;
mod terminal;
