//! `rootmesh run`: one job for each item of the input, as with xargs and GNU parallel.

mod attempts;
mod chaos;
mod command;
mod delivery;
mod failures;
mod flags;
mod input;
mod joblog;
mod output;
mod pipeline;
mod plan;
mod summary;
mod task;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::{Handler, JobOptions, Mesh, Program, host};

use self::attempts::{Runner, WORKER};
use self::chaos::Chaos;
use self::failures::CommandLine;
use self::flags::Halt;
pub use self::flags::{Arguments, explain};
use self::input::Feed;
use self::output::{Console, ReaderGone};
use self::pipeline::{Pipeline, Rules};
use self::plan::Plan;
use self::summary::{History, Totals};
use crate::exit::Exit;
use crate::mesh_options::MeshConfig;
use crate::output::say;
use crate::platform::{self, Interrupts};

/// Enough for the pipes and files of the most workers that a mesh can have.
const OPEN_FILES: u64 = 8 * rootmesh_core::MAX_WORKERS as u64;
const DEFAULT_ATTEMPTS: u16 = 3;
/// Where no flag needs to know which commands run, this many wait for each worker, which then never waits for us.
const JOBS_PER_WORKER: usize = 4;
/// How far the input is read ahead: a little, or far, so that a bar knows its end.
const READ_AHEAD_BYTES: usize = 1 << 20;
const READ_AHEAD_BYTES_FOR_BAR: usize = 32 << 20;
/// A longer delay is as good as for ever, and past what a clock can hold.
const MAX_DELAY: Duration = Duration::from_secs(1 << 32);

pub fn run(arguments: &Arguments, catalogue: &Catalogue, grammar: fn() -> clap::Command) -> anyhow::Result<Exit> {
    match run_all(arguments, catalogue, grammar) {
        Err(error) if error.is::<ReaderGone>() && arguments.control.dry_run => Ok(Exit::Success),
        Err(error) if error.is::<ReaderGone>() => {
            say(format_args!("error: {error}"));
            Ok(Exit::Failed)
        }
        ended => ended,
    }
}

fn run_all(arguments: &Arguments, catalogue: &Catalogue, grammar: fn() -> clap::Command) -> anyhow::Result<Exit> {
    let control = &arguments.control;
    let config = arguments.mesh.read()?;
    let (plan, rows) = Plan::new(arguments, config.settings.max_payload)?;
    let mesh = start_mesh(arguments, &plan, config, catalogue)?;
    let workers = mesh.workers()?;
    if control.dry_run {
        return plan.show(rows, workers);
    }
    let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let stats_file = arguments.output.stats.as_ref().map(create).transpose()?;
    let (tasks, delivery, skipped) = plan.begin(rows, workers)?;
    let mut totals = Totals { skipped, ..Totals::default() };
    let can_resume = delivery.held.is_some();
    let interrupts = stop_on_signals(&mesh, Arc::clone(&delivery.console))?;
    let history = History::record(&mesh);
    let chaos = control.chaos.then(|| Chaos::unleash(&mesh));

    let (console, own_console) = (Arc::clone(&delivery.console), Arc::clone(&delivery.console));
    console.show_bar();
    let ahead = if console.has_bar() { READ_AHEAD_BYTES_FOR_BAR } else { READ_AHEAD_BYTES };
    let feed = Feed::start(tasks, ahead, move |total| own_console.set_total(total));
    let (sender, endings) = crossbeam_channel::unbounded();
    let (has_worker, options) = (arguments.command.worker, job_options(arguments));
    let runner = Runner { mesh: mesh.with(options), has_worker, chaos: chaos.clone(), endings: sender };
    let rules = rules(arguments, &plan, workers);
    let ended = Pipeline::new(rules, &plan.template, runner, delivery, &mut totals).run(&feed, &endings);
    console.remove_bar();

    if let Some(chaos) = chaos {
        chaos.stop();
        // The summary should name the last leader. A failed election has been logged already.
        let _ = mesh.wait_for_leader(mesh.settings().election_timeout);
    }
    let counters = mesh.snapshot().counters;
    mesh.shutdown();
    interrupts.end();

    if let Some(mut file) = stats_file {
        writeln!(file, "{:#}", summary::stats(&totals, &counters)).context("cannot write the stats")?;
    }
    ended?;
    let line = CommandLine { grammar: grammar(), arguments, plan: &plan, can_resume };
    console.say(history.summarise(&totals, &counters, &line).as_bytes());
    let has_found = totals.is_halted && control.halt.is_some_and(Halt::awaits_success);
    Ok(if totals.failures.count == 0 || has_found { Exit::Success } else { Exit::Failed })
}

/// Children have process groups of their own, so the terminal's Ctrl-C does not reach them. This ends and reaps them.
fn stop_on_signals(mesh: &Mesh, console: Arc<Console>) -> std::io::Result<Interrupts> {
    let mesh = mesh.clone();
    Interrupts::listen(move || {
        console.remove_bar();
        mesh.shutdown();
    })
}

fn start_mesh(
    arguments: &Arguments,
    plan: &Plan<'_>,
    mut config: MeshConfig,
    catalogue: &Catalogue,
) -> anyhow::Result<Mesh> {
    // If the limit stays low, commands wait for each other's descriptors.
    let _ = host::allow_open_files(OPEN_FILES);
    platform::share_ctrl_z()?;
    if let Some(jobs) = arguments.control.jobs {
        (config.settings.workers, config.settings.nodes) = (Some(jobs), None);
    }
    // Nobody will ask this mesh for its failed jobs.
    config.settings.max_failed_bytes = 0;
    let mut builder = config.builder(catalogue)?.shutdown_timeout(Duration::ZERO);
    if arguments.command.worker {
        builder =
            builder.add_handler(WORKER, Handler::process(Program::new(&plan.command[0]).args(&plan.command[1..])));
    }
    Ok(builder.start()?)
}

/// With `--retries`, each try is a job of its own, which `--delay` and `--halt` can hold up.
fn job_options(Arguments { control, .. }: &Arguments) -> JobOptions {
    let attempts = control.attempts.unwrap_or(if control.retries.is_some() { 1 } else { DEFAULT_ATTEMPTS });
    let mut options = JobOptions::new().attempts(attempts.into()).retry_on_timeout(false);
    options.timeout = control.timeout;
    options
}

fn rules(Arguments { control, output, .. }: &Arguments, plan: &Plan<'_>, workers: usize) -> Rules {
    let halt = control.halt.unwrap_or(Halt::NEVER);
    let minds_starts = halt != Halt::NEVER
        || control.delay.is_some()
        || control.retries.is_some()
        || control.joblog.is_some()
        || output.show_commands
        || plan.template.uses_slot;
    Rules {
        window: if minds_starts { workers } else { JOBS_PER_WORKER * workers },
        tries: control.retries.map_or(1, |tries| if tries == 0 { u64::MAX } else { tries }),
        delay: control.delay.map(|delay| delay.min(MAX_DELAY)),
        halt,
        shows_commands: output.show_commands,
    }
}
