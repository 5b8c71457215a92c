//! Writes a mesh's events to a file, in the Trace Event format, on a thread of its own.

mod file;
mod records;
mod timeline;

use std::io;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender, bounded};

use self::file::TraceFile;
use self::timeline::Timeline;
use super::events::{Event, Listeners};
use super::feed::Tap;
use super::job_events::{JobEvent, JobListeners};
use crate::mesh::error::Error;
use crate::platform::without_signals;

/// Events that the writer may fall behind by.
const BUFFER: usize = 1 << 18;
const WRITE_EVERY: Duration = Duration::from_millis(50);

/// The thread ends when this is dropped.
pub(crate) struct Tracer {
    running: Sender<()>,
    thread: JoinHandle<()>,
}

impl Tracer {
    pub fn start(path: &Path, max_bytes: usize, mesh: &Listeners, jobs: &JobListeners) -> Result<Tracer, Error> {
        let name = path.display().to_string();
        let file = TraceFile::create(path, max_bytes)
            .map_err(|cause| Error::setting("trace", format!("cannot write {name}: {cause}")))?;
        let (timeline, mesh, jobs) = (Timeline::new(file), mesh.tap(BUFFER), jobs.tap(BUFFER));
        let (running, stopped) = bounded(0);
        let body = move || {
            let goes_on = || stopped.recv_timeout(WRITE_EVERY) == Err(RecvTimeoutError::Timeout);
            if let Err(cause) = write(timeline, &mesh, &jobs, goes_on) {
                log::error!("the trace ends here, and jobs go on: cannot write {name}: {cause}");
            }
        };
        let thread = without_signals(|| thread::Builder::new().name("rm-trace".to_owned()).spawn(body));
        Ok(Tracer { running, thread: thread.map_err(|cause| Error::ThreadRefused { cause: cause.to_string() })? })
    }

    /// Returns once all that has happened is in the file.
    pub fn finish(self) {
        drop(self.running);
        let _ = self.thread.join();
    }
}

fn write(
    mut timeline: Timeline,
    mesh: &Tap<(Instant, Event)>,
    jobs: &Tap<JobEvent>,
    goes_on: impl Fn() -> bool,
) -> io::Result<()> {
    loop {
        let is_last = !goes_on();
        let ((missed_of_mesh, of_mesh), (missed_of_jobs, of_jobs)) = (mesh.take_all(), jobs.take_all());
        if missed_of_mesh + missed_of_jobs > 0 {
            let first = of_jobs.front().map_or_else(Instant::now, |event| event.at);
            timeline.handle_gap(first, missed_of_mesh + missed_of_jobs)?;
        }
        of_mesh.into_iter().try_for_each(|(at, event)| timeline.handle_event(at, &event))?;
        of_jobs.into_iter().try_for_each(|event| timeline.handle_job_event(event))?;
        if is_last {
            return timeline.finish(Instant::now());
        }
        timeline.file.flush()?;
    }
}
