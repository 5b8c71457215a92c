//! The child's side of a process handler.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use super::frames;
use super::handler::Handler;
use crate::mesh::ids::{Holder, JobId, JobUid};
use crate::mesh::job::{Attempt, Header, Job, Life};
use crate::platform::take_standard_streams;

const BUFFER_BYTES: usize = 64 << 10;

/// Makes this process a worker for [`Handler::process`]: it answers requests with `handler` until its input ends.
///
/// Call it first thing in `main`. From then on, whatever Rust or C code prints goes to standard error and cannot spoil
/// the frames; load libraries in [`Handler::with_state`]. Only the payload crosses to a worker process, so there a job's
/// id counts this process's requests, its attempt is 1 and its node is 0.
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
    let (header, life, uids) = (Header::new(0, 0, None), Life::new(Holder::NOBODY), JobUid::random());
    let (mut state, mut payload) = (None, Vec::new());
    while !input.fill_buf()?.is_empty() {
        let mut length = [0; 4];
        input.read_exact(&mut length)?;
        payload.resize(u32::from_le_bytes(length) as usize, 0);
        input.read_exact(&mut payload)?;

        header.set_id(JobId(header.id().0 + 1));
        let attempt = Attempt::new(&header, header.claim(), &life, u32::MAX as usize, &uids);
        let (status, body) = match handler.call(&mut state, &Job { run: &attempt, payload: &payload }) {
            Ok(result) => (frames::RESULT, result),
            Err(error) => (frames::ERROR, error.to_string().into_bytes()),
        };
        if let Some(crash) = attempt.crash.into_inner() {
            return Err(io::Error::other(crash.error));
        }
        output.write_all(&[status])?;
        output.write_all(&(body.len() as u32).to_le_bytes())?;
        output.write_all(&body)?;
        output.flush()?;
    }
    Ok(())
}
