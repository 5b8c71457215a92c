//! Writes the job log.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, bail};
use rootmesh_core::host::os_str;

use super::past::{HEADER, Past, on_one_line};
use crate::platform::{Blocking, duplicate, open_as_only_writer};

pub struct Entry<'a> {
    pub job: u64,
    pub started: SystemTime,
    pub runtime: Duration,
    pub received: u64,
    pub status: i32,
    pub signal: i32,
    pub command: &'a [u8],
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
        let appended = value.as_os_str().as_encoded_bytes().strip_prefix(b"+").and_then(|name| os_str(name).ok());
        appended.map_or((value, false), |name| (Path::new(name), true))
    }

    /// Takes the file for this run alone, and leaves it as it is.
    pub fn open(path: &Path) -> anyhow::Result<JobLog> {
        let stream = match path.to_str() {
            Some("-" | "/dev/stdout") => Some(duplicate(io::stdout())?),
            Some("/dev/stderr") => Some(duplicate(io::stderr())?),
            _ => None,
        };
        if let Some(file) = stream {
            return Ok(JobLog { file, path: path.to_owned(), is_regular: false });
        }
        let Some(file) = open_as_only_writer(path).with_context(|| cannot_write(path))? else {
            bail!("another run is writing {}; wait for it, or give --joblog another file", path.display());
        };
        let is_regular = file.metadata().is_ok_and(|file| file.is_file());
        Ok(JobLog { file, path: path.to_owned(), is_regular })
    }

    /// Goes on after the whole lines of `past`.
    pub fn begin_after(&mut self, past: &Past) -> anyhow::Result<()> {
        if self.is_regular {
            let cut = self.file.set_len(past.length);
            cut.and_then(|()| self.file.seek(SeekFrom::End(0))).with_context(|| cannot_write(&self.path))?;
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
