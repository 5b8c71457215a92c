//! `rootmesh serve`, as a real process on loopback.
#![cfg(unix)] // The handlers are shell scripts, and signals stop the server.

mod admin;
mod client;
mod clients;
mod cluster;
mod handlers;
mod jobs;
mod lifetime;
mod logs;
mod nodes;
mod operators;
mod safety;
mod server;
mod stores;
#[path = "../support/mod.rs"]
mod support;
