//! Looks at what a command has left behind: is it finishing the command's work, or only lying about?
//!
//! A filter behind `>(…)` outlives the shell that fed it, and its output is lost if it is killed. A forgotten
//! `sleep 1000 &` or server would hold the job for ever if it were waited for.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Pid;

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// Most groups are empty before the pause has grown to this, and cost no walk through `/proc`.
const SURVEY_PAUSE: Duration = Duration::from_millis(16);

/// The kernel tells nobody when a group empties, so we look, and less often as time goes by.
pub(super) struct Looks {
    pub pause: Duration,
    next: Instant,
}

impl Looks {
    pub fn new() -> Looks {
        Looks { pause: FIRST_PAUSE, next: Instant::now() + FIRST_PAUSE }
    }

    pub fn is_survey_due(&mut self) -> bool {
        if Instant::now() < self.next {
            return false;
        }
        self.pause = (2 * self.pause).min(LONGEST_PAUSE);
        self.next = Instant::now() + self.pause;
        self.pause >= SURVEY_PAUSE
    }
}

/// The processes in a group, and those outside it that write to its pipes.
#[derive(Default)]
pub(super) struct Leftovers {
    /// The group has members, and all of them are dead and wait for a parent to reap them.
    pub are_all_dead: bool,
    /// One of them waits for a processor or the disk, or reads a pipe that none of them feeds and whose end is near.
    pub are_finishing: bool,
    /// The processor time that they have used, in hundredths of a second.
    pub ticks: u64,
}

impl Leftovers {
    /// `pipes` are the inodes of the child's standard streams, as far as they are pipes.
    pub fn survey(group: Pid, pipes: [Option<u64>; 3]) -> Leftovers {
        let (mut found, mut dead, mut living) = (Leftovers::default(), 0, 0);
        let (mut read, mut fed) = (Vec::new(), Vec::from_iter(pipes.into_iter().flatten()));
        for folder in fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Some(process) = Process::read(&folder) else { continue };
            let is_member = process.group == u64::from(group.as_raw_nonzero().get().unsigned_abs());
            let mut outputs = [1, 2].into_iter().filter_map(|stream| pipe_of(&folder, stream));
            if is_member && process.is_dead {
                dead += 1;
            } else if is_member || outputs.clone().any(|pipe| pipes[1..].contains(&Some(pipe))) {
                living += usize::from(is_member);
                found.ticks += process.ticks;
                found.are_finishing |= process.is_working;
                read.extend(pipe_of(&folder, 0));
                fed.extend(&mut outputs);
            }
        }
        found.are_all_dead = dead > 0 && living == 0;
        found.are_finishing |= read.iter().any(|pipe| !fed.contains(pipe));
        found
    }
}

/// The processor time that the members of `group` have used, with that of the children that they have waited for.
pub(super) fn group_time(group: Pid) -> Duration {
    let processes =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| Process::read(&entry.path()));
    let members = processes.filter(|process| process.group == u64::from(group.as_raw_nonzero().get().unsigned_abs()));
    Duration::from_millis(10 * members.map(|process| process.ticks).sum::<u64>())
}

struct Process {
    group: u64,
    is_dead: bool,
    is_working: bool,
    ticks: u64,
}

impl Process {
    fn read(folder: &Path) -> Option<Process> {
        folder.file_name()?.to_str()?.parse::<u32>().ok()?;
        let line = fs::read(folder.join("stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // The name, which may hold anything, is the second field. These are numbered as in proc_pid_stat(5).
        let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').collect();
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        Some(Process {
            group: number(5)?,
            // A process whose first thread has ended shows as dead while the others work.
            is_dead: fields[0] == "Z" && number(20)? <= 1,
            is_working: ["R", "D"].contains(&fields[0]),
            ticks: (14..=17).filter_map(number).sum(),
        })
    }
}

fn pipe_of(folder: &Path, stream: u8) -> Option<u64> {
    let link = folder.join(format!("fd/{stream}"));
    // Only a pipe's link is followed, since a file's could lead to a server that does not answer.
    fs::read_link(&link).ok().filter(|target| target.is_relative())?;
    fs::metadata(link).ok().filter(|file| file.file_type().is_fifo()).map(|pipe| pipe.ino())
}
