//! The child's side of a process handler.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;

use super::frames::{self, Identity};
use super::handler::Handler;
use crate::mesh::ids::{Holder, JobId, JobUid};
use crate::mesh::job::{Attempt, Header, Job, JobOptions, Label, Life};
use crate::platform::take_standard_streams;

const BUFFER_BYTES: usize = 64 << 10;

/// Makes this process a worker for [`Handler::process`]: it answers requests with `handler` until its input ends.
///
/// Call it first thing in `main`. From then on, whatever Rust or C code prints goes to standard error and cannot spoil
/// the frames; load libraries in [`Handler::with_state`]. A job has the host's id, uid, key and attempt here. Its
/// node is 0, and it is never seen as cancelled: the host ends the process instead.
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
    if std::env::var_os(frames::VERSION_VARIABLE).is_none_or(|version| version != frames::VERSION) {
        let (variable, version) = (frames::VERSION_VARIABLE, frames::VERSION);
        let problem =
            format!("{variable} is not {version}: this program is a worker, for a mesh to start as a process handler");
        return Err(io::Error::other(problem));
    }
    let (input, output) = take_standard_streams()?;
    let (mut input, mut output) =
        (BufReader::with_capacity(BUFFER_BYTES, input), BufWriter::with_capacity(BUFFER_BYTES, output));
    let gets_identities = std::env::var_os(frames::IDENTITY_VARIABLE).is_some();
    if gets_identities {
        output.write_all(&frames::GREETING).and_then(|()| output.flush())?;
    }
    let (life, uids, name) = (Life::new(Holder::NOBODY), JobUid::random(), Arc::from("(worker)"));
    let (mut state, mut payload, mut identity, mut requests) = (None, Vec::new(), Vec::new(), 0);
    while !input.fill_buf()?.is_empty() {
        read_frame(&mut input, &mut payload)?;
        let header = if gets_identities {
            read_frame(&mut input, &mut identity)?;
            header_of(serde_json::from_slice(&identity)?)
        } else {
            Header::new(0, 0, None)
        };
        requests += 1;
        header.set_id(JobId(requests));
        let attempt = Attempt::new(&header, header.claim(), &life, u32::MAX as usize, &uids, &name);
        let answer = handler.call(&mut state, &Job { run: &attempt, payload: &payload });
        let (status, body) = match (attempt.crash.into_inner().map(|crash| (crash.takes_worker, crash.error)), answer) {
            (Some((true, error)), _) => return Err(io::Error::other(error)),
            (Some((false, error)), _) | (None, Err(error)) => (frames::ERROR, error.to_string().into_bytes()),
            (None, Ok(result)) => (frames::RESULT, result),
        };
        output.write_all(&[status])?;
        output.write_all(&(body.len() as u32).to_le_bytes())?;
        output.write_all(&body)?;
        output.flush()?;
    }
    Ok(())
}

fn read_frame(input: &mut impl Read, body: &mut Vec<u8>) -> io::Result<()> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    body.resize(u32::from_le_bytes(length) as usize, 0);
    input.read_exact(body)
}

fn header_of(Identity { id, uid, key, attempt }: Identity) -> Header {
    let label = Some(Arc::new(Label { id, uid, waited: Default::default(), sequel: Default::default() }));
    Header::new(0, 0, Some(Arc::new(JobOptions { label, key, ..JobOptions::new() })))
        .with_spent(attempt.saturating_sub(1))
}
