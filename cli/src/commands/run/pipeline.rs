//! Feeds lines to the mesh, and writes their outputs whole and in input order.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Output;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use crossbeam_channel::{Sender, bounded, never, select, unbounded};
use indicatif::{ProgressBar, ProgressStyle};
use rootmesh_core::{Error, Job, JobError, Mesh};

use super::chaos::Chaos;
use super::lines::{self, Line};
use super::template::Template;

/// Reading pauses while this much output waits behind a slow line.
const MAX_WAITING_BYTES: usize = 64 << 20;
/// What a waiting line costs besides its text, roughly.
const LINE_BYTES: usize = 512;
const JOBS_PER_WORKER: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub jobs: u64,
    pub failed: u64,
}

/// What is to be written for one line.
#[derive(Default)]
struct Report {
    output: Vec<u8>,
    errors: Vec<u8>,
    /// The line that says why it failed.
    failure: Option<String>,
}

impl Report {
    fn failed(line: &str, cause: impl std::fmt::Display) -> Report {
        Report { failure: Some(format!("error: {line}: {cause}")), ..Report::default() }
    }

    fn of(line: &str, outcome: Result<Result<Output, String>, JobError>) -> Report {
        match outcome {
            Ok(Ok(Output { status, stdout, stderr })) => {
                let code = status.code().filter(|&code| code != 0);
                let failure = code.and_then(|code| Report::failed(line, format!("exited with status {code}")).failure);
                Report { output: stdout, errors: stderr, failure }
            }
            Ok(Err(cause)) => Report::failed(line, cause),
            Err(error) => Report::failed(line, error),
        }
    }

    fn bytes(&self) -> usize {
        LINE_BYTES + self.output.len() + self.errors.len() + self.failure.as_ref().map_or(0, String::len)
    }

    fn write(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        out.write_all(&self.output).and_then(|()| out.flush())?;
        let mut errors = io::stderr().lock();
        let _ = self.failure.as_ref().map(|failure| writeln!(errors, "{failure}"));
        let end: &[u8] = if self.errors.last().is_none_or(|&last| last == b'\n') { b"" } else { b"\n" };
        let _ = errors.write_all(&[&self.errors, end].concat());
        Ok(())
    }
}

/// A line's place in the order, and its report; none if the mesh was shut down under it.
type Finished = (u64, Option<Report>);

struct Submitter<'a> {
    mesh: &'a Mesh,
    template: Arc<Template>,
    chaos: Option<Arc<Chaos>>,
    finished: Sender<Finished>,
}

impl Submitter<'_> {
    fn submit(&self, place: u64, Line { number, text }: Line) -> Result<(), Error> {
        let finished = self.finished.clone();
        let text = match text {
            Ok(text) => text,
            Err(cause) => {
                let _ = finished.send((place, Some(Report::failed(&format!("line {number}"), cause))));
                return Ok(());
            }
        };
        let line = format!("line {number} ({:?})", text.to_string_lossy().chars().take(200).collect::<String>());
        let (template, chaos) = (Arc::clone(&self.template), self.chaos.clone());
        let ticket = self.mesh.submit_fn(move |job| run_line(job, &template, &text, chaos.as_deref()))?;
        let (id, chaos) = (ticket.id(), self.chaos.clone());
        ticket.on_done(move |outcome| {
            chaos.inspect(|chaos| chaos.handle_done(id));
            let interrupted = matches!(outcome, Err(JobError::ShutDown));
            let _ = finished.send((place, (!interrupted).then(|| Report::of(&line, outcome))));
        });
        Ok(())
    }
}

fn run_line(job: &Job<'_>, template: &Template, text: &OsString, chaos: Option<&Chaos>) -> Result<Output, String> {
    chaos.inspect(|chaos| chaos.handle_start(job));
    if job.is_cancelled() {
        return Err("its node died".to_owned());
    }
    let command = template.command(text);
    let program = command.get_program().to_owned();
    job.run_command(command, &[]).map_err(|cause| format!("{}: {cause}", program.display()))
}

pub fn run(mesh: &Mesh, template: Template, chaos: Option<Arc<Chaos>>) -> anyhow::Result<Totals> {
    let window = JOBS_PER_WORKER * mesh.snapshot().nodes.iter().map(|node| node.workers).sum::<usize>();
    // Reading has a thread of its own, so that outputs appear while the input is silent.
    let (line_sender, lines) = bounded(64);
    thread::spawn(move || lines::read(io::stdin().lock()).try_for_each(|line| line_sender.send(line)).is_ok());
    let (finished, reports) = unbounded();
    let submitter = Submitter { mesh, template: Arc::new(template), chaos, finished };
    let progress = progress_line();

    let (mut totals, mut written, mut reading, paused) = (Totals::default(), 0, true, never());
    let (mut unfinished, mut waiting, mut waiting_bytes) = (0, BTreeMap::new(), 0);
    while reading || written < totals.jobs {
        let has_room = reading && unfinished < window && waiting_bytes < MAX_WAITING_BYTES;
        select! {
            recv(if has_room { &lines } else { &paused }) -> line => match line {
                Ok(line) => {
                    submitter.submit(totals.jobs, line.context("cannot read standard input")?)?;
                    totals.jobs += 1;
                    unfinished += 1;
                }
                Err(_) => reading = false,
            },
            recv(reports) -> report => {
                let Ok((place, Some(report))) = report else { bail!("interrupted") };
                unfinished -= 1;
                totals.failed += u64::from(report.failure.is_some());
                waiting_bytes += report.bytes();
                waiting.insert(place, report);
                progress.set_message(format!("{} failed", totals.failed));
                progress.inc(1);
            }
        }
        while let Some(report) = waiting.remove(&written) {
            if report.bytes() > LINE_BYTES {
                progress.suspend(|| report.write())?;
            }
            waiting_bytes -= report.bytes();
            written += 1;
        }
    }
    Ok(totals)
}

/// It is drawn only on a terminal, and clears itself when dropped.
fn progress_line() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {human_pos} lines done, {msg}, {elapsed}");
    let progress =
        ProgressBar::new_spinner().with_style(style.expect("the template is valid")).with_message("0 failed");
    if !progress.is_hidden() {
        progress.enable_steady_tick(Duration::from_millis(200));
    }
    progress.with_finish(indicatif::ProgressFinish::AndClear)
}
