//! The job log: a header, and a line for each job that has ended, in the columns of GNU parallel.
//!
//! The header names the format. A log with other columns would have another, and this one is refused unless it matches.

use std::fs::{File, TryLockError};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail, ensure};

use crate::output::Blocking;

const HEADER: &str = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand";
/// More than the quoted form of the longest item of a worker.
const MAX_LINE_BYTES: u64 = 512 << 20;

pub struct Entry<'a> {
    pub job: u64,
    pub started: SystemTime,
    pub runtime: Duration,
    pub received: u64,
    pub status: i32,
    pub signal: i32,
    pub command: &'a [u8],
}

/// What the log says of a job.
pub struct Logged {
    pub job: u64,
    command: u64,
    pub has_failed: bool,
}

impl Logged {
    pub fn ran(&self, command: &[u8]) -> bool {
        self.command == hash(&on_one_line(command))
    }
}

/// What an earlier run left in the log.
#[derive(Default)]
pub struct Past {
    /// The last word on each job, by number.
    pub jobs: Vec<Logged>,
    /// The bytes of the whole lines.
    length: u64,
}

impl Past {
    pub fn find(&self, job: u64) -> Option<&Logged> {
        self.jobs.binary_search_by_key(&job, |logged| logged.job).ok().map(|at| &self.jobs[at])
    }

    pub fn read(path: &Path) -> anyhow::Result<Past> {
        let past = match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Past::default()),
            Ok(file) if !file.metadata()?.is_file() => Err(anyhow::anyhow!("it is no regular file")),
            file => file.map_err(Into::into).and_then(|file| Past::parse(BufReader::new(file))),
        };
        past.with_context(|| format!("cannot resume from {}", path.display()))
    }

    fn parse(mut log: impl BufRead) -> anyhow::Result<Past> {
        let (mut past, mut line, mut has_header) = (Past::default(), Vec::new(), false);
        for number in 1.. {
            line.clear();
            let most = if has_header { MAX_LINE_BYTES } else { 4096 };
            let length = (&mut log).take(most).read_until(b'\n', &mut line)? as u64;
            let is_whole = line.pop_if(|last| *last == b'\n').is_some();
            line.pop_if(|last| *last == b'\r');
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            if text == HEADER.as_bytes() {
                has_header = true;
            } else if !has_header && !text.is_empty() && (is_whole || !HEADER.as_bytes().starts_with(text)) {
                bail!("it is no job log, or one that has been saved in another form: it must begin with {HEADER:?}");
            } else if is_whole && !text.trim_ascii().is_empty() {
                let problem = || format!("line {number} is damaged; delete it, and its job will run again");
                past.jobs.push(parse_line(text).with_context(problem)?);
            }
            if !is_whole {
                ensure!(length < most, "line {number} is too long for a job log");
                break;
            }
            past.length += length;
        }
        past.length = if has_header { past.length } else { 0 };
        past.jobs.reverse();
        past.jobs.sort_by_key(|logged| logged.job);
        past.jobs.dedup_by_key(|logged| logged.job);
        Ok(past)
    }
}

fn parse_line(line: &[u8]) -> Option<Logged> {
    let columns: Vec<&[u8]> = line.splitn(9, |&byte| byte == b'\t').collect();
    let &[job, _, _, _, _, _, status, signal, command] = &columns[..] else { return None };
    let number = |text: &[u8]| str::from_utf8(text).ok()?.trim().parse::<i64>().ok();
    let job = u64::try_from(number(job)?).ok().filter(|&job| job > 0)?;
    Some(Logged { job, command: hash(command), has_failed: (number(status)?, number(signal)?) != (0, 0) })
}

fn hash(command: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(command.strip_suffix(b"\r").unwrap_or(command));
    hasher.finish()
}

/// A newline becomes NUL, as in GNU parallel.
fn on_one_line(command: &[u8]) -> Vec<u8> {
    command.iter().map(|&byte| if byte == b'\n' { 0 } else { byte }).collect()
}

pub struct JobLog {
    file: File,
    pub path: PathBuf,
    /// Only a regular file can be resumed from.
    pub is_regular: bool,
}

impl JobLog {
    /// The file that the value of `--joblog` names, and whether it is to be appended to.
    pub fn named(value: &Path) -> (&Path, bool) {
        let appended = value.as_os_str().as_bytes().strip_prefix(b"+");
        appended.map_or((value, false), |name| (Path::new(std::ffi::OsStr::from_bytes(name)), true))
    }

    /// Takes the file for this run alone, and leaves it as it is.
    pub fn open(path: &Path) -> anyhow::Result<JobLog> {
        let stream = match path.to_str() {
            Some("-" | "/dev/stdout") => Some(io::stdout().as_fd().try_clone_to_owned()?),
            Some("/dev/stderr") => Some(io::stderr().as_fd().try_clone_to_owned()?),
            _ => None,
        };
        if let Some(stream) = stream {
            return Ok(JobLog { file: stream.into(), path: path.to_owned(), is_regular: false });
        }
        let file = File::options().append(true).create(true).open(path).with_context(|| cannot_write(path))?;
        let is_regular = file.metadata()?.is_file();
        // Some network file systems have no locks, and a log is of use there too.
        if is_regular && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            bail!("another run is writing {}; wait for it, or give --joblog another file", path.display());
        }
        Ok(JobLog { file, path: path.to_owned(), is_regular })
    }

    /// Goes on after the whole lines of `past`.
    pub fn begin_after(&mut self, past: &Past) -> anyhow::Result<()> {
        if self.is_regular {
            self.file.set_len(past.length).with_context(|| cannot_write(&self.path))?;
        }
        if past.length == 0 { self.write(format!("{HEADER}\n").as_bytes()) } else { Ok(()) }
    }

    pub fn add(&mut self, entry: &Entry<'_>) -> anyhow::Result<()> {
        let Entry { job, received, status, signal, .. } = entry;
        let started = entry.started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let runtime = entry.runtime.as_secs_f64();
        let figures = format!("{job}\t:\t{started:.3}\t{runtime:10.3}\t0\t{received}\t{status}\t{signal}\t");
        self.write(&[figures.as_bytes(), &on_one_line(entry.command), b"\n"].concat())
    }

    fn write(&mut self, line: &[u8]) -> anyhow::Result<()> {
        Blocking(&self.file).write_all(line).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write the job log {}", path.display())
}
