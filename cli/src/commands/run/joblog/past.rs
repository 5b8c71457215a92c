//! Reads a job log: a header, and a line for each job that has ended, in the columns of GNU parallel.
//!
//! The header names the format. A log with other columns would have another, and this one is refused unless it matches.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, bail, ensure};

pub(super) const HEADER: &str = "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand";
/// More than the quoted form of the longest item of a worker.
const MAX_LINE_BYTES: u64 = 512 << 20;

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
    pub(super) length: u64,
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
pub(super) fn on_one_line(command: &[u8]) -> Vec<u8> {
    command.iter().map(|&byte| if byte == b'\n' { 0 } else { byte }).collect()
}
