//! `rootmesh run`: one job for each line of standard input.

mod chaos;
mod lines;
mod pipeline;
mod report;
mod scripts;
mod summary;
mod template;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::Context;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::{JobOptions, Mesh, host};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use self::chaos::Chaos;
use self::summary::History;
use self::template::Template;
use crate::exit::Exit;
use crate::mesh_options::MeshOptions;
use crate::output::say;
use crate::process;

/// Enough for the pipes of the most workers that a mesh can have.
const OPEN_FILES: u64 = 8 * rootmesh_core::MAX_WORKERS as u64;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  git ls-files | rootmesh run --chaos -- sha256sum {}
  ls *.png | rootmesh run --workers 4 --timeout 30s -- convert {} small/{}")]
pub struct Arguments {
    /// Keep crashing nodes, the leader among them. A command may then run more than once for a line
    #[arg(long)]
    chaos: bool,
    /// End a command that has run for this long, such as 30s or 5m, and fail its line
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// How often to try a line whose command is killed by a signal
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    attempts: u16,
    /// Write the run's figures to this file, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The command. {} stands for the line, which is otherwise appended. No shell is involved
    #[arg(trailing_var_arg = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    mesh: MeshOptions,
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let template = Template::new(&arguments.command)?;
    // If the limit stays low, commands wait for each other's descriptors.
    let _ = host::allow_open_files(OPEN_FILES);
    process::share_ctrl_z()?;
    let mesh = arguments.mesh.read()?.builder(catalogue)?.shutdown_timeout(Duration::ZERO).start()?;
    let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let stats_file = arguments.stats.as_ref().map(create).transpose()?;
    let interrupts = stop_on_signals(&mesh)?;
    let history = History::record(&mesh);
    let chaos = arguments.chaos.then(|| Chaos::unleash(&mesh));

    let mut options = JobOptions::new().attempts(arguments.attempts.into()).retry_on_timeout(false);
    options.timeout = arguments.timeout;
    let totals = pipeline::run(&mesh.with(options), template, chaos.clone());

    if let Some(chaos) = chaos {
        chaos.stop();
        // The summary should name the last leader. A failed election has been logged already.
        let _ = mesh.wait_for_leader(mesh.settings().election_timeout);
    }
    let counters = mesh.snapshot().counters;
    mesh.shutdown();
    interrupts.end();

    let totals = totals?;
    if let Some(mut file) = stats_file {
        writeln!(file, "{:#}", summary::stats(totals, &counters)).context("cannot write the stats")?;
    }
    if totals.was_cut_off {
        say("error: the reader of the output has gone, so the run stopped early");
        return Ok(Exit::Failed);
    }
    say(history.summarise(totals, &counters));
    Ok(if totals.failed == 0 { Exit::Success } else { Exit::Failed })
}

struct Interrupts {
    handle: signal_hook::iterator::Handle,
    thread: thread::JoinHandle<()>,
}

impl Interrupts {
    /// If a signal has come, this never returns: the process dies of it.
    fn end(self) {
        self.handle.close();
        let _ = self.thread.join();
    }
}

/// Children have process groups of their own, so the terminal's Ctrl-C does not reach them. This ends and reaps them,
/// and then dies of the signal as the shell expects.
fn stop_on_signals(mesh: &Mesh) -> anyhow::Result<Interrupts> {
    let unless_ignored = [SIGHUP, SIGQUIT].into_iter().filter(|&signal| !host::is_ignored(signal));
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(unless_ignored))?;
    process::take_over_stops();
    let (handle, mesh) = (signals.handle(), mesh.clone());
    let thread = thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            mesh.shutdown();
            process::die_of(signal);
        }
    });
    Ok(Interrupts { handle, thread })
}
