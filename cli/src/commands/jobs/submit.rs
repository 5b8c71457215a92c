//! `rootmesh jobs submit`.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::ensure;
use rootmesh_core::{JobOptions, Mesh, Priority};
use serde_json::json;

use super::tables;
use crate::exit::Exit;
use crate::job_views;
use crate::output::{self, say};
use crate::platform::Blocking;

#[derive(clap::Args)]
pub struct Submission {
    /// The name of the handler that is to run it
    handler: String,
    /// Its payload [default: standard input]
    payload: Option<OsString>,
    /// A repeat with this key gives the first job
    #[arg(long)]
    key: Option<String>,
    /// Start it no sooner than after this long
    #[arg(long, value_name = "DURATION", value_parser = job_views::delay_in)]
    delay: Option<Duration>,
    /// low, normal or high
    #[arg(long, value_parser = job_views::priority_in)]
    priority: Option<Priority>,
    /// Wait for the job, and print its result in place of its id
    #[arg(long, conflicts_with = "json")]
    wait: bool,
}

pub fn run(mesh: &Mesh, submission: Submission, json: bool) -> anyhow::Result<Exit> {
    let Submission { handler, payload, key, delay, priority, wait } = submission;
    let payload =
        payload.map_or_else(|| read_input(mesh.settings().max_payload), |payload| Ok(payload.into_encoded_bytes()))?;
    let mut options = JobOptions::new();
    (options.key, options.delay, options.priority) = (key, delay, priority);
    let (ticket, mut out) = (mesh.with(options).submit(&handler, payload)?, Blocking(io::stdout().lock()));
    let id = ticket.id();
    if json {
        output::json(&json!({ "id": id.to_string() }))?;
    } else if !wait {
        writeln!(out, "{id}")?;
    } else {
        match ticket.wait() {
            Ok(result) => out.write_all(&result).and_then(|()| out.flush())?,
            Err(error) => {
                say(format_args!("error: job {id} failed: {}", tables::error(&error.to_string())));
                return Ok(Exit::Failed);
            }
        }
    }
    Ok(Exit::Success)
}

fn read_input(limit: usize) -> anyhow::Result<Vec<u8>> {
    let mut payload = Vec::new();
    Blocking(io::stdin().lock()).take((limit as u64).saturating_add(1)).read_to_end(&mut payload)?;
    ensure!(
        payload.len() <= limit,
        "the payload is past the limit of {limit} bytes; raise `max_payload` with --config"
    );
    Ok(payload)
}
