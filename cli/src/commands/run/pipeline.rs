//! Feeds lines to the mesh, and writes their outputs whole and in input order.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, bail};
use crossbeam_channel::{Sender, bounded, never, select, unbounded};
use indicatif::{ProgressBar, ProgressStyle};
use rootmesh_core::{Error, Mesh};

use super::chaos::Chaos;
use super::lines::{self, Line};
use super::report::{Finished, Pending, Report};
use super::template::Template;
use crate::output::Blocking;

/// Reading pauses while this much output waits behind a slow line.
const MAX_WAITING_BYTES: usize = 64 << 20;
const JOBS_PER_WORKER: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub jobs: u64,
    pub failed: u64,
    /// The reader of our output went away, and the run stopped there.
    pub was_cut_off: bool,
}

struct Submitter<'a> {
    mesh: &'a Mesh,
    template: Template,
    chaos: Option<Arc<Chaos>>,
    finished: Sender<Finished>,
}

impl Submitter<'_> {
    fn submit(&self, place: u64, Line { number, text }: Line) -> Result<(), Error> {
        let refuse = |line: &str, cause| _ = self.finished.send((place, Some(Report::failed(line, cause))));
        let text = match text {
            Ok(text) => text,
            Err(cause) => {
                refuse(&format!("line {number}"), cause);
                return Ok(());
            }
        };
        let line = format!("line {number} ({:?})", text.to_string_lossy().chars().take(200).collect::<String>());
        let (name, program) = match self.template.program(&text) {
            Ok(command) => command,
            Err(cause) => {
                refuse(&line, cause);
                return Ok(());
            }
        };
        let pending = Arc::new(Pending::new(place, line, self.finished.clone()));
        let (own, chaos) = (Arc::clone(&pending), self.chaos.clone());
        let ticket = self.mesh.submit_fn(move |job| {
            chaos.as_ref().inspect(|chaos| chaos.handle_start(job));
            let run = |written: &mut _| job.run_program(&program, written);
            let ending = own.attempt(
                || !job.is_cancelled(),
                |written| run(written).map_err(|cause| format!("{}: {cause}", name.display())),
            );
            // So the mesh, and with it the trace, knows that the line has failed.
            match ending.map(|status| status.code()) {
                Ok(Some(0) | None) => {}
                Ok(Some(code)) => job.fail(format!("exited with status {code}")),
                Err(cause) => job.fail(cause),
            }
        })?;
        let (id, chaos) = (ticket.id(), self.chaos.clone());
        ticket.on_done(move |outcome| {
            chaos.inspect(|chaos| chaos.handle_done(id));
            pending.handle_outcome(outcome);
        });
        Ok(())
    }
}

pub fn run(mesh: &Mesh, template: Template, chaos: Option<Arc<Chaos>>) -> anyhow::Result<Totals> {
    let window = JOBS_PER_WORKER * mesh.snapshot().nodes.iter().map(|node| node.workers).sum::<usize>();
    // Reading has a thread of its own, so that outputs appear while the input is silent.
    let (line_sender, lines) = bounded(64);
    thread::spawn(move || {
        lines::read(io::BufReader::new(Blocking(io::stdin().lock())))
            .try_for_each(|line| line_sender.send(line))
            .is_ok()
    });
    let (finished, reports) = unbounded();
    let submitter = Submitter { mesh, template, chaos, finished };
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
            match if report.is_empty() { Ok(()) } else { progress.suspend(|| report.write()) } {
                Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {
                    return Ok(Totals { jobs: totals.jobs - unfinished as u64, was_cut_off: true, ..totals });
                }
                written => written.context("cannot write standard output")?,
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
