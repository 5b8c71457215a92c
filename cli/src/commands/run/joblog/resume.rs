//! Holds the input against the log, before anything runs.

use std::io::{BufReader, BufWriter, Seek};
use std::path::Path;

use anyhow::{Context, bail};

use super::past::Past;
use crate::commands::run::command::Template;
use crate::commands::run::input::Stream;
use crate::commands::run::task::Task;

/// Past this, the tasks that are still to run wait in a temporary file.
const MAX_MEMORY: usize = 1 << 20;
const ADVICE: &str = "give the same command and input as then, and with -X the same -j; or another --joblog";

/// The tasks that are still to run: those that `past` lacks, and with `repeats_failed` those that failed.
pub fn remaining(
    mut tasks: Stream<Task>,
    template: &Template,
    past: &Past,
    repeats_failed: bool,
    temporary: &Path,
) -> anyhow::Result<Stream<Task>> {
    let no_room = || format!("cannot keep the input in {}; give --tmpdir a folder with room", temporary.display());
    let mut to_run = BufWriter::new(tempfile::spooled_tempfile_in(MAX_MEMORY, temporary));
    let last = past.jobs.last().map_or(0, |logged| logged.job);
    for number in 1..=last {
        let Some(task) = tasks.next().transpose()? else {
            bail!("cannot resume: the log has a job {last}, but the input makes only {}; {ADVICE}", number - 1);
        };
        if let Some(logged) = past.find(number) {
            let command = template.command(&task, None).map(|command| command.text).unwrap_or_default();
            if !logged.ran(&command) {
                let shown = String::from_utf8_lossy(&command[..command.len().min(200)]).into_owned();
                bail!("cannot resume: job {number} would now be {shown:?}, which is not what the log has; {ADVICE}");
            } else if !(repeats_failed && logged.has_failed) {
                continue;
            }
        }
        serde_json::to_writer(&mut to_run, &task).with_context(no_room)?;
    }
    let mut to_run = to_run.into_inner().map_err(|error| error.into_error()).with_context(no_room)?;
    to_run.rewind()?;
    let early = serde_json::Deserializer::from_reader(BufReader::new(to_run)).into_iter();
    Ok(Box::new(early.map(|task| task.context("cannot read the input that was kept")).chain(tasks)))
}
