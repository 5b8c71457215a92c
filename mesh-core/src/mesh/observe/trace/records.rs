//! The records of the Trace Event format, one a line.
//!
//! The format knows only processes and threads. So the mesh, the workers and the jobs each pose as a process.

use std::io;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::json;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};

use crate::mesh::ids::NodeId;

const MESH: u32 = 1;
const WORKERS: u32 = 2;
const FUTURES: u32 = 3;
const JOBS: u32 = 4;
/// Threads are numbered above this, since one with a process's number is taken for its main thread.
const THREADS: u64 = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Track {
    Nodes,
    Elections,
    Worker(NodeId, u64),
    /// These two hold spans that overlap, which a viewer spreads over rows by their names.
    Futures,
    Jobs,
}

impl Track {
    fn process_and_thread(self) -> (u32, u64) {
        match self {
            Track::Nodes => (MESH, THREADS - 1),
            Track::Elections => (MESH, THREADS),
            Track::Worker(_, number) => (WORKERS, THREADS + number),
            Track::Futures => (FUTURES, FUTURES.into()),
            Track::Jobs => (JOBS, JOBS.into()),
        }
    }
}

/// What a record marks. Those with a number nest within the others of that number.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Instant,
    Lasting(Duration),
    Begin(u64),
    End(u64),
}

#[derive(Serialize)]
struct Record<'a, A> {
    name: &'a str,
    cat: &'a str,
    ph: char,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id2: Option<LocalId>,
    pid: u32,
    tid: u64,
    args: A,
}

#[derive(Serialize)]
struct LocalId {
    local: String,
}

/// The file up to its first record that may be dropped.
pub(super) fn head(began: SystemTime) -> String {
    let began = humantime_serde::re::humantime::format_rfc3339_micros(began.max(SystemTime::UNIX_EPOCH));
    let names =
        [(MESH, &*format!("mesh, from {began}")), (WORKERS, "workers"), (FUTURES, "async attempts"), (JOBS, "jobs")]
            .map(|(pid, name)| {
                json!({ "name": "process_name", "ph": "M", "pid": pid, "args": { "name": name } }).to_string()
            });
    format!("{{\"traceEvents\":[\n{}", names.join(",\n"))
}

pub(super) fn name(track: Track, out: &mut Vec<u8>) {
    let name = match track {
        Track::Nodes => "nodes".to_owned(),
        Track::Elections => "elections".to_owned(),
        Track::Worker(node, number) => format!("node {node}, worker {number}"),
        Track::Futures | Track::Jobs => return,
    };
    let (pid, tid) = track.process_and_thread();
    append(&json!({ "name": "thread_name", "ph": "M", "pid": pid, "tid": tid, "args": { "name": name } }), out);
}

/// `at` counts from the beginning of the trace.
pub(super) fn write(track: Track, name: &str, at: Duration, mark: Mark, args: impl Serialize, out: &mut Vec<u8>) {
    let micros = |time: Duration| time.as_nanos() as f64 / 1000.0;
    let (ph, dur, id) = match mark {
        Mark::Instant => ('i', None, None),
        Mark::Lasting(time) => ('X', Some(micros(time)), None),
        Mark::Begin(id) => ('b', None, Some(id)),
        Mark::End(id) => ('e', None, Some(id)),
    };
    let cat = match track {
        Track::Nodes => "node",
        Track::Elections => "election",
        Track::Worker(..) | Track::Futures => "attempt",
        Track::Jobs => "job",
    };
    let ((pid, tid), id2) = (track.process_and_thread(), id.map(|id| LocalId { local: format!("{id:#x}") }));
    append(&Record { name, cat, ph, ts: micros(at), dur, id2, pid, tid, args }, out);
}

fn append(record: &impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(b",\n");
    record
        .serialize(&mut serde_json::Serializer::with_formatter(out, Cautious))
        .expect("numbers and strings can be written");
}

/// Perfetto takes the quote after an escaped backslash for an escaped quote, and then refuses the whole file.
struct Cautious;

impl Formatter for Cautious {
    fn write_char_escape<W: ?Sized + io::Write>(&mut self, out: &mut W, escape: CharEscape) -> io::Result<()> {
        match escape {
            CharEscape::ReverseSolidus => out.write_all(br"\u005c"),
            other => CompactFormatter.write_char_escape(out, other),
        }
    }
}
