//! The child's side of a process handler.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::frames::{self, Identity};
use super::handler::Handler;
use crate::mesh::ids::{Holder, JobId, JobUid};
use crate::mesh::job::{Advice, Attempt, Crash, Header, Job, JobOptions, Label, Life};
use crate::mesh::observe::Progress;
use crate::platform::take_standard_streams;

thread_local! {
    /// While this thread runs a job that came in the extended frames: the way to the host, and the job's deadline.
    static HOST: RefCell<Option<(Arc<File>, Option<Instant>)>> = const { RefCell::new(None) };
}

const BUFFER_BYTES: usize = 64 << 10;

/// Makes this process a worker for [`Handler::process`]: it answers requests with `handler` until its input ends.
///
/// Call it first thing in `main`. From then on, whatever Rust or C code prints goes to standard error and cannot spoil
/// the frames; load libraries in [`Handler::with_state`], whose state is built at once and under the host's
/// `start_timeout`. A job has the host's id, uid, key and attempt here. Its node is 0, and it is never seen as cancelled:
/// the host ends the process instead. With [`extended_frames`](crate::Program::extended_frames) it has its
/// [`deadline`](Job::deadline) too, and its [progress](Job::progress) and a [permanent error](Job::fail_as) reach the host.
///
/// ```no_run
/// use rootmesh_core::{Handler, serve_as_worker};
///
/// fn main() -> std::io::Result<()> {
///     serve_as_worker(Handler::new(|job| Ok(job.payload().to_ascii_uppercase())))
/// }
/// ```
///
/// # Errors
/// If no mesh started this process, a request is cut short, or a job calls [`Job::crash`]. The process should then exit.
pub fn serve_as_worker(handler: Handler) -> io::Result<()> {
    let version = std::env::var(frames::VERSION_VARIABLE).unwrap_or_default();
    let is_extended = version == frames::EXTENDED_VERSION;
    if !is_extended && version != frames::VERSION {
        let variable = frames::VERSION_VARIABLE;
        let problem =
            format!("{variable} is not 1 or 2: this program is a worker, for a mesh to start as a process handler");
        return Err(io::Error::other(problem));
    }
    let (input, output) = take_standard_streams()?;
    let pipe = Arc::new(output);
    let (mut input, mut output) =
        (BufReader::with_capacity(BUFFER_BYTES, input), BufWriter::with_capacity(BUFFER_BYTES, &*pipe));
    let greets = !is_extended && std::env::var_os(frames::IDENTITY_VARIABLE).is_some();
    if greets {
        output.write_all(&frames::GREETING).and_then(|()| output.flush())?;
    }
    let (life, uids, name) = (Life::new(Holder::NOBODY), JobUid::random(), Arc::from("(worker)"));
    let (mut state, mut payload, mut identity, mut requests) = (None, Vec::new(), Vec::new(), 0);
    // The host takes our first read for the end of the loading.
    let mut load_failure = handler.load.as_ref().and_then(|load| load(&mut state).err());
    while !input.fill_buf()?.is_empty() {
        read_frame(&mut input, &mut payload)?;
        let header = if greets || is_extended {
            read_frame(&mut input, &mut identity)?;
            let identity: Identity = serde_json::from_slice(&identity)?;
            HOST.set(is_extended.then(|| (Arc::clone(&pipe), identity.deadline.flatten().and_then(instant_of))));
            header_of(identity)
        } else {
            Header::new(0, 0, None)
        };
        requests += 1;
        header.set_id(JobId(requests));
        let attempt = Attempt::new(&header, header.claim(), &life, u32::MAX as usize, &uids, &name);
        let job = Job { run: &attempt, payload: &payload };
        let result = load_failure.take().map_or_else(|| handler.call(&mut state, &job), Err);
        HOST.set(None);
        let (status, body) = match (attempt.crash.into_inner().map(|crash| *crash), result) {
            (Some(Crash { error, takes_worker: true, .. }), _) => return Err(io::Error::other(error)),
            (Some(Crash { error, advice: Advice::Never, .. }), _) if is_extended => {
                (frames::PERMANENT_ERROR, error.to_string().into_bytes())
            }
            (Some(Crash { error, .. }), _) | (None, Err(error)) => (frames::ERROR, error.to_string().into_bytes()),
            (None, Ok(result)) => (frames::RESULT, result),
        };
        write_frame(&mut output, status, &body)?;
    }
    Ok(())
}

/// Passes progress on, if this thread runs a job for a host that hears of it.
pub(crate) fn tell_host(progress: Progress) {
    if let Some((pipe, _)) = HOST.with_borrow(Clone::clone) {
        // If the host has gone, the reply finds that out.
        let _ = write_frame(&mut BufWriter::new(&*pipe), frames::PROGRESS, &frames::progress_body(progress));
    }
}

pub(crate) fn deadline_from_host() -> Option<Instant> {
    HOST.with_borrow(|host| host.as_ref()?.1)
}

fn instant_of(unix_seconds: f64) -> Option<Instant> {
    let left = Duration::try_from_secs_f64(unix_seconds).ok()?.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?);
    Instant::now().checked_add(left)
}

fn write_frame(output: &mut impl Write, status: u8, body: &[u8]) -> io::Result<()> {
    output.write_all(&[status])?;
    output.write_all(&(body.len() as u32).to_le_bytes())?;
    output.write_all(body)?;
    output.flush()
}

fn read_frame(input: &mut impl Read, body: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    body.resize(u32::from_le_bytes(length) as usize, 0);
    input.read_exact(body)
}

fn header_of(Identity { id, uid, key, attempt, .. }: Identity) -> Header {
    let label = Some(Arc::new(Label { id, uid, waited: Default::default(), sequel: Default::default() }));
    Header::new(0, 0, Some(Arc::new(JobOptions { label, key, ..JobOptions::new() })))
        .with_spent(attempt.saturating_sub(1))
}
