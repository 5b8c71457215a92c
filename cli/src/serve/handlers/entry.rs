//! One handler's entry in the `handlers` table.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use bytesize::ByteSize;
use humantime_serde::re::humantime;
use rootmesh_core::{Handler, JobOptions, Program, Schedule};
use serde::Deserialize;
use toml::{Table, Value};

use super::built_in;

const KEYS: &str = "command, process, directory, env, retire_after, start_timeout, processes, extended_frames, \
    max_memory, max_cpu_time, max_running, global_max_running, rate, schedule, deadline, timeout, attempts, backoff, \
    max_backoff, jitter, retry_on_error, retry_on_timeout, priority, delay";
const PROCESS_KEYS: [&str; 4] = ["retire_after", "start_timeout", "processes", "extended_frames"];
const PROGRAM_KEYS: [&str; 3] = ["directory", "max_memory", "max_cpu_time"];
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&&", ";", "<", ">", ">>", "2>&1"];

pub struct NamedHandler {
    pub name: String,
    pub handler: Handler,
    pub schedule: Option<Schedule>,
}

#[derive(Deserialize)]
struct Entry {
    command: Option<CommandLine>,
    process: Option<CommandLine>,
    directory: Option<PathBuf>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    retire_after: Option<u64>,
    #[serde(default, with = "humantime_serde")]
    start_timeout: Option<Duration>,
    processes: Option<usize>,
    extended_frames: Option<bool>,
    max_memory: Option<ByteSize>,
    #[serde(default, with = "humantime_serde")]
    max_cpu_time: Option<Duration>,
    max_running: Option<usize>,
    global_max_running: Option<usize>,
    rate: Option<Value>,
    schedule: Option<Timetable>,
    #[serde(flatten)]
    job_options: Table,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a command line, or a list of its words")]
enum CommandLine {
    Line(String),
    Words(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { every = \"5m\" } or { cron = \"0 3 * * *\" }")]
struct Timetable {
    #[serde(with = "humantime_serde")]
    every: Option<Duration>,
    cron: Option<String>,
    timezone: Option<String>,
    payload: String,
    catch_up: bool,
    overlap: bool,
}

pub fn read(name: &str, entry: Value) -> anyhow::Result<NamedHandler> {
    let table = entry.as_table().context("it must be a table, such as { command = \"sort -n\" }")?;
    if let Some(key) = table.keys().find(|&key| !KEYS.split(", ").any(|known| known == key)) {
        bail!("there is no option `{key}`; the options are {KEYS}");
    }
    if let Some(key) = PROCESS_KEYS.iter().find(|&&key| table.contains_key(key) && !table.contains_key("process")) {
        bail!("only a `process` can have `{key}`");
    }
    let sets_up_a_program = PROGRAM_KEYS.iter().any(|&key| table.contains_key(key));
    let entry: Entry = entry.try_into().map_err(on_one_line)?;
    let mut handler = match (built_in::handler(name), &entry.command, &entry.process) {
        (None, Some(line), None) => Handler::command(entry.program(line)?),
        (None, None, Some(line)) => Handler::process(entry.program(line)?),
        (None, None, None) => bail!("it has nothing to run; give it a `command` or a `process`"),
        (None, Some(_), Some(_)) => bail!("it has both a `command` and a `process`; keep one"),
        (Some(handler), None, None) if !sets_up_a_program && entry.env.is_empty() => handler,
        (Some(_), ..) => bail!("that name is built in, and runs no program; choose another"),
    };
    if !entry.job_options.is_empty() {
        handler = handler.options(entry.job_options.try_into::<JobOptions>().map_err(on_one_line)?);
    }
    if let Some(jobs) = entry.max_running {
        handler = handler.max_running(jobs);
    }
    if let Some(jobs) = entry.global_max_running {
        handler = handler.global_max_running(jobs);
    }
    if let Some(rate) = &entry.rate {
        let wrong = || "its `rate` must be so many starts in a period, such as \"100/1m\"";
        let (starts, period) = rate.as_str().and_then(starts_and_period).with_context(wrong)?;
        handler = handler.rate(starts, period);
    }
    Ok(NamedHandler { name: name.to_owned(), handler, schedule: entry.schedule.map(Timetable::schedule).transpose()? })
}

/// A period with no number, as in `5/s`, is one of its unit.
fn starts_and_period(rate: &str) -> Option<(usize, Duration)> {
    let (starts, period) = rate.split_once('/')?;
    let one = if period.trim_start().starts_with(char::is_alphabetic) { "1" } else { "" };
    Some((starts.trim().parse().ok()?, humantime::parse_duration(&format!("{one}{}", period.trim())).ok()?))
}

fn on_one_line(error: toml::de::Error) -> anyhow::Error {
    anyhow!(error.to_string().trim_end().replace('\n', " "))
}

impl Entry {
    fn program(&self, line: &CommandLine) -> anyhow::Result<Program> {
        let words = line.words()?;
        let (path, arguments) = words.split_first().context("its command is empty")?;
        let program = Program::new(path).args(arguments);
        let mut program = self.env.iter().fold(program, |program, (name, value)| program.env(name, value));
        if let Some(directory) = &self.directory {
            ensure!(directory.is_dir(), "its `directory` {} is not a folder", directory.display());
            program = program.current_dir(directory);
        }
        let program = self.retire_after.into_iter().fold(program, Program::retire_after);
        let program = self.start_timeout.into_iter().fold(program, Program::start_timeout);
        let program = self.processes.into_iter().fold(program, Program::processes);
        let program = self.extended_frames.into_iter().fold(program, Program::extended_frames);
        let program = self.max_memory.iter().map(ByteSize::as_u64).fold(program, Program::max_memory);
        let program = self.max_cpu_time.into_iter().fold(program, Program::max_cpu_time);
        program.check()?;
        Ok(program)
    }
}

impl CommandLine {
    fn words(&self) -> anyhow::Result<Vec<String>> {
        let line = match self {
            CommandLine::Words(words) => return Ok(words.clone()),
            CommandLine::Line(line) => line,
        };
        let words = crate::typing::words_of(line).context("its command cannot be split into words")?;
        let is_bare = |word: &&String| line.split_whitespace().any(|unquoted| unquoted == *word);
        if let Some(operator) = words.iter().filter(is_bare).find(|word| SHELL_OPERATORS.contains(&word.as_str())) {
            bail!("no shell reads its command, so {operator} would be an argument; quote it, or use sh -c '…'");
        }
        Ok(words)
    }
}

impl Timetable {
    fn schedule(self) -> anyhow::Result<Schedule> {
        let schedule = match (self.every, &self.cron) {
            (Some(interval), None) => Schedule::every(interval)?,
            (None, Some(expression)) => Schedule::cron(expression)?,
            _ => bail!("its `schedule` needs one of `every` and `cron`"),
        };
        let schedule = self.timezone.iter().try_fold(schedule, |schedule, zone| schedule.timezone(zone))?;
        Ok(schedule.payload(self.payload).catch_up(self.catch_up).overlap(self.overlap))
    }
}
