//! `rootmesh jobs`.

mod source;
mod submit;
mod tables;

use std::io::{self, Write};

use anyhow::Context;
use clap::{ArgGroup, Args, Subcommand};
use rootmesh_core::{Filter, JobId, JobState, Mesh};
use serde_json::{Value, json};

use self::source::Source;
use crate::exit::Exit;
use crate::job_views;
use crate::output::{self, say};
use crate::platform::Blocking;

#[derive(Subcommand)]
pub enum Command {
    /// List a page of jobs, newest first
    List(With<Listing>),
    /// Group the failed jobs by handler and error
    Failures(With<Selection>),
    /// Show one job, with its payload and each attempt's error
    Show(With<Showing>),
    /// Submit a failed job again, or all that match. No job is retried twice
    Retry(With<Target>),
    /// Cancel an unfinished job, or all that match
    Cancel(With<Target>),
    /// Add a job, and print its id
    Submit(With<submit::Submission>),
}

#[derive(Args)]
pub struct With<T: Args> {
    #[command(flatten)]
    own: T,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Args)]
pub struct Selection {
    /// Only jobs that are waiting, scheduled, running, failed or succeeded
    #[arg(long, value_parser = job_views::state_in)]
    state: Option<JobState>,
    /// Only jobs of this handler
    #[arg(long, value_name = "NAME")]
    handler: Option<String>,
    /// Only the failed jobs that `rootmesh jobs failures` groups under this error
    #[arg(long, value_name = "TEXT")]
    error: Option<String>,
}

#[derive(Args)]
pub struct Listing {
    #[command(flatten)]
    selection: Selection,
    /// Jobs on the page, up to 1000
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
    /// The page that follows the one that gave this
    #[arg(long, value_name = "NEXT")]
    after: Option<String>,
}

#[derive(Args)]
pub struct Showing {
    /// The job's id
    #[arg(value_parser = job_views::id_in)]
    id: JobId,
    /// Print only its payload's bytes, all of them
    #[arg(long, conflicts_with = "json")]
    payload: bool,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["id", "all"]).required(true))]
pub struct Target {
    /// The job's id
    #[arg(value_parser = job_views::id_in, conflicts_with_all = ["state", "handler", "error"])]
    id: Option<JobId>,
    /// Every job that the other flags admit
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Selection {
    fn filter(self) -> Filter {
        let mut filter = Filter::new();
        (filter.state, filter.handler, filter.error) = (self.state, self.handler, self.error);
        filter
    }
}

impl<T: Args> With<T> {
    fn run(self, act: fn(&Mesh, T, bool) -> anyhow::Result<Exit>) -> anyhow::Result<Exit> {
        act(&self.source.open(false)?, self.own, self.json)
    }
}

pub fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::List(with) => with.run(list),
        Command::Failures(with) => with.run(failures),
        Command::Show(with) => with.run(show),
        Command::Retry(with) => with.run(retry),
        Command::Cancel(with) => with.run(cancel),
        Command::Submit(With { own, json, source }) => submit::run(&source.open(true)?, own, json),
    }
}

fn print(view: &Value, json: bool, for_people: impl FnOnce(&Value) -> io::Result<()>) -> anyhow::Result<Exit> {
    if json { output::json(view) } else { for_people(view) }?;
    Ok(Exit::Success)
}

fn line(text: String) -> impl FnOnce(&Value) -> io::Result<()> {
    move |_| writeln!(Blocking(io::stdout().lock()), "{text}")
}

fn list(mesh: &Mesh, Listing { selection, limit, after }: Listing, json: bool) -> anyhow::Result<Exit> {
    let mut filter = selection.filter().limit(limit);
    filter.after = after;
    let page = mesh.jobs(&filter)?;
    let exit = print(&job_views::page(&page), json, tables::page)?;
    match page.next {
        _ if json => {}
        Some(next) => say(format_args!("for more, add --after {next}")),
        None if !page.jobs.is_empty() => {}
        None if filter.error.is_some() => say("no jobs; --error takes a whole ERROR of `rootmesh jobs failures`"),
        None => say("no jobs"),
    }
    Ok(exit)
}

fn failures(mesh: &Mesh, selection: Selection, json: bool) -> anyhow::Result<Exit> {
    let failures = mesh.failures(&selection.filter())?;
    if !json && !failures.complete {
        say(format_args!("these are the newest {} failures only", failures.total));
    }
    print(&job_views::failures(&failures), json, tables::failures)
}

fn show(mesh: &Mesh, Showing { id, payload }: Showing, json: bool) -> anyhow::Result<Exit> {
    let job = mesh.find(id)?;
    if !payload {
        return print(&job_views::job(&job), json, tables::job);
    }
    let bytes =
        job.payload.context("its payload is not kept: it has succeeded, or has made room for later failures")?;
    let mut out = Blocking(io::stdout().lock());
    out.write_all(&bytes).and_then(|()| out.flush())?;
    Ok(Exit::Success)
}

fn retry(mesh: &Mesh, target: Target, json: bool) -> anyhow::Result<Exit> {
    if let Some(id) = target.id {
        let id = mesh.retry(id)?.to_string();
        return print(&json!({ "id": id }), json, line(id));
    }
    let done = mesh.retry_all(&target.selection.filter())?;
    let words =
        format!("retried {}; skipped {} that were retried before or have no payload", done.retried, done.skipped);
    print(&json!(done), json, line(words))
}

fn cancel(mesh: &Mesh, target: Target, json: bool) -> anyhow::Result<Exit> {
    let cancelled = match target.id {
        Some(id) => u64::from(mesh.cancel(id)?),
        None => mesh.cancel_all(&target.selection.filter())?,
    };
    if let Some(id) = target.id.filter(|_| cancelled == 0) {
        say(format_args!("error: job {id} has its outcome already"));
        return Ok(Exit::Failed);
    }
    print(&json!({ "cancelled": cancelled }), json, line(format!("cancelled {cancelled}")))
}
