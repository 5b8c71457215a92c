//! The processes in Linux's `/proc`.

use std::fs;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;
use std::time::Duration;

pub struct Entry {
    pub group: u32,
    pub is_dead: bool,
    is_working: bool,
    /// In hundredths of a second.
    ticks: u64,
    folder: PathBuf,
}

impl Entry {
    pub fn all() -> impl Iterator<Item = Entry> {
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| Entry::read(entry.path()))
    }

    fn read(folder: PathBuf) -> Option<Entry> {
        folder.file_name()?.to_str()?.parse::<u32>().ok()?;
        let line = fs::read(folder.join("stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // The name, which may hold anything, is the second field. These are numbered as in proc_pid_stat(5).
        let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').collect();
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        Some(Entry {
            group: number(5)?.try_into().ok()?,
            // A process whose first thread has ended shows as dead while the others work.
            is_dead: fields[0] == "Z" && number(20)? <= 1,
            is_working: ["R", "D"].contains(&fields[0]),
            ticks: (14..=17).filter_map(number).sum(),
            folder,
        })
    }

    /// Whether it runs, or waits for a processor or the disk.
    pub fn is_working(&self) -> bool {
        self.is_working
    }

    /// The processor time that it has used, with that of the children that it has waited for.
    pub fn time(&self) -> Duration {
        Duration::from_millis(10 * self.ticks)
    }

    /// A number for the pipe that is this standard stream, the same at both ends.
    pub fn pipe(&self, stream: i32) -> Option<u64> {
        let link = self.folder.join(format!("fd/{stream}"));
        // Only a pipe's link is followed, since a file's could lead to a server that does not answer.
        fs::read_link(&link).ok().filter(|target| target.is_relative())?;
        fs::metadata(link).ok().filter(|file| file.file_type().is_fifo()).map(|pipe| pipe.ino())
    }
}

/// The number that [`Entry::pipe`] gives to this pipe.
pub fn own_pipe(end: BorrowedFd<'_>) -> Option<u64> {
    rustix::fs::fstat(end).ok().map(|status| status.st_ino)
}
