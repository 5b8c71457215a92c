//! Works out from the command line what is to run, and refuses bad usage before anything does.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use anyhow::{bail, ensure};

use super::command::{Syntax, Template};
use super::delivery::Delivery;
use super::flags::{Arguments, Halt};
use super::input::{Batches, List, Lists, Rows, Stream};
use super::joblog::{self, Held, JobLog, Past};
use super::output::{Channel, Console, Order, Results, Spill, write_to};
use super::task::{Row, Task};
use crate::exit::Exit;
use crate::output::say;
use crate::overwriting::{spare_input, spare_standard_input};

/// Linux passes no longer argument to a program.
const MAX_ARGUMENT_BYTES: usize = (128 << 10) - 1;

/// The jobs that a resumed run does not repeat.
#[derive(Clone, Copy, Default)]
pub struct Skipped {
    pub jobs: usize,
    pub failed: usize,
}

pub struct Plan<'a> {
    arguments: &'a Arguments,
    /// As it was given, without its lists.
    pub command: &'a [OsString],
    pub template: Arc<Template>,
    /// Those of the columns.
    pub names: Vec<Vec<u8>>,
    spill: Arc<Spill>,
    /// Whether the items come from a terminal.
    is_typed: bool,
}

impl<'a> Plan<'a> {
    pub fn new(arguments: &'a Arguments, max_payload: usize) -> anyhow::Result<(Plan<'a>, Stream<Row>)> {
        let Arguments { input, command: flags, control, output, .. } = arguments;
        let (command, lists) = Lists::find(&arguments.words, input)?;
        if let Some(word) = command.first().and_then(|word| word.to_str())
            && control.halt.is_some()
            && (word.parse::<Halt>().is_ok() || word.starts_with("now,") || word.starts_with("soon,"))
        {
            bail!("--halt takes its value after an equals sign: --halt={word}");
        }
        let log = control.joblog.as_deref().map(|value| JobLog::named(value).0);
        for (flag, file) in [("--joblog", log), ("--stats", output.stats.as_deref())] {
            let Some(file) = file else { continue };
            lists.paths().try_for_each(|input| spare_input(input, flag, file))?;
            if lists.reads_standard_input() {
                spare_standard_input(flag, file)?;
            }
        }
        let folder = output.tmpdir.clone().unwrap_or_else(std::env::temp_dir);
        ensure!(output.tmpdir.is_none() || folder.is_dir(), "--tmpdir {} is no folder", folder.display());

        let is_typed = lists.reads_standard_input() && std::io::stdin().is_terminal();
        let is_one_stream = matches!(&lists.0[..], [group] if matches!(group[..], [List::File(_)]));
        let is_split = input.colsep.is_some() || input.csv || input.header.is_some();
        let has_columns = !is_one_stream || is_split || flags.max_args.is_some_and(|items| items > 1);
        let Rows { names, rows } =
            Rows::open(lists, input, if flags.worker { max_payload } else { MAX_ARGUMENT_BYTES })?;
        let custom = flags.placeholder.as_deref().or(flags.replace.as_deref());
        let template = Template::new(command, &Syntax { custom, names: &names, has_columns }, flags, output)?;
        if !control.dry_run {
            template.check_program()?;
        }
        Ok((
            Plan { arguments, command, template: Arc::new(template), names, spill: Spill::new(folder), is_typed },
            rows,
        ))
    }

    fn log_path(&self) -> Option<(&'a Path, bool)> {
        self.arguments.control.joblog.as_deref().map(JobLog::named)
    }

    fn resumes(&self) -> bool {
        self.arguments.control.resume || self.arguments.control.resume_failed
    }

    /// The tasks that are to run, and what the log has that stays.
    fn tasks(&self, rows: Stream<Row>, workers: usize) -> anyhow::Result<(Stream<Task>, Past)> {
        let tasks = Box::new(Batches::new(rows, Arc::clone(&self.template), workers));
        let kept = self.log_path().filter(|&(_, appends)| appends || self.resumes());
        let past = kept.map(|(path, _)| Past::read(path)).transpose()?.unwrap_or_default();
        if !self.resumes() {
            return Ok((tasks, past));
        }
        let repeats_failed = self.arguments.control.resume_failed;
        Ok((joblog::remaining(tasks, &self.template, &past, repeats_failed, &self.spill.folder)?, past))
    }

    /// Makes the files that the run writes, and returns its tasks.
    pub fn begin(&self, rows: Stream<Row>, workers: usize) -> anyhow::Result<(Stream<Task>, Delivery, Skipped)> {
        let Arguments { control, output, .. } = self.arguments;
        let results = output.results.as_deref().map(|root| Results::create(root, self.names.clone())).transpose()?;
        let mut log = self.log_path().map(|(path, _)| JobLog::open(path)).transpose()?;
        let (tasks, past) = self.tasks(rows, workers)?;
        let is_skipped = |has_failed: bool| self.resumes() && !(has_failed && control.resume_failed);
        let skipped = past.jobs.iter().filter(|logged| is_skipped(logged.has_failed));
        let skipped = Skipped { jobs: skipped.clone().count(), failed: skipped.filter(|job| job.has_failed).count() };

        let (mut order, mut held) = (Order::default(), None);
        if let Some(log) = &mut log {
            if log.is_regular {
                let is_done = |job| past.find(job).is_some_and(|logged| is_skipped(logged.has_failed));
                held = Some(Held::open(&log.path, is_done, &self.spill, &mut order)?);
            }
            log.begin_after(&past)?;
        }
        let (console, spill) = (Arc::new(Console::new(self.is_typed)), Arc::clone(&self.spill));
        let (is_ordered, is_by_line) = (output.is_ordered(), output.line_buffer);
        Ok((tasks, Delivery { console, spill, results, is_ordered, is_by_line, order, log, held }, skipped))
    }

    /// Prints the commands. Slots take turns.
    pub fn show(&self, rows: Stream<Row>, workers: usize) -> anyhow::Result<Exit> {
        let mut exit = Exit::Success;
        for (task, slot) in self.tasks(rows, workers)?.0.zip((1..=workers).cycle()) {
            let task = task?;
            let command = self.template.command(&task, Some(slot));
            match command.and_then(|command| Ok([self.template.tag(&task, slot)?, command.text, vec![b'\n']])) {
                Ok(line) => write_to(Channel::Output, &line.concat())?,
                Err(cause) => {
                    say(format_args!("error: {}: {cause}", task.label()));
                    exit = Exit::Failed;
                }
            }
        }
        Ok(exit)
    }
}
