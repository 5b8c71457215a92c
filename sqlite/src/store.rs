//! The handle that a host opens and a mesh calls.

use std::path::Path;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use rootmesh_core::host::without_signals;
use rootmesh_core::store::{Abilities, End, Hold, Host, NewJob, Register, Reply, Revision, Status, Store, Watched};
use rootmesh_core::{Error, Filter, JobError, JobId, Page, StoreError, StoreErrorKind, StoredJob};
use serde_json::Value;

use crate::error::SqliteError;
use crate::file::{self, Location};
use crate::options::Options;
use crate::reader::{self, Question};
use crate::tables::LARGEST_BLOB;
use crate::writer::{Counter, Work, Writer};

/// A death is seen at once. This is for a leader that lives but is frozen.
const LEASE: Duration = Duration::from_secs(30);
const MAX_CRASHES: u32 = 5;

/// A store in one SQLite file, for [`Builder::store`](rootmesh_core::Builder::store).
///
/// It holds nothing open until its mesh starts, so a process may fork between the two.
pub struct Sqlite {
    location: Location,
    options: Options,
    attached: OnceLock<Attached>,
}

struct Attached {
    process: u32,
    counter: Arc<Counter>,
    questions: Mutex<Option<Sender<Question>>>,
    /// They own the connections, so a forked child cannot use or close one.
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl std::fmt::Debug for Sqlite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sqlite").field("path", &self.location.path).field("options", &self.options).finish()
    }
}

impl Options {
    /// As [`Sqlite::open`].
    pub fn open(self, path: impl AsRef<Path>) -> Result<Sqlite, SqliteError> {
        let location = Location::prepare(path.as_ref(), &self)?;
        file::connect(&location, self.adopt, true)?;
        Ok(Sqlite { location, options: self, attached: OnceLock::new() })
    }
}

impl Sqlite {
    /// Checks the store at `path`, or creates one with mode 0600. A file that is no store, is from a newer version or is
    /// damaged is refused, and left as it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Sqlite, SqliteError> {
        Sqlite::options().open(path)
    }

    /// The default options, to change before [`Options::open`].
    pub fn options() -> Options {
        Options::default()
    }

    /// The file's absolute path.
    pub fn path(&self) -> &Path {
        &self.location.path
    }

    fn post(&self, add: impl FnOnce(&mut Work)) {
        if let Some(attached) = self.attached.get() {
            attached.counter.post(add);
        }
    }

    fn ask(&self, question: Question) {
        if let Some(questions) = self.attached.get().and_then(|attached| attached.questions.lock().clone()) {
            let _ = questions.send(question);
        }
    }
}

fn too_large(what: &str, bytes: usize) -> String {
    format!("a {what} of {bytes} bytes is past SQLite's limit of {LARGEST_BLOB}; pass a file's name instead")
}

pub(crate) fn check_size(job: &NewJob) -> Result<(), Error> {
    match job.payload.len() {
        bytes if bytes > LARGEST_BLOB => {
            Err(StoreError::new(StoreErrorKind::TooLarge, too_large("payload", bytes)).into())
        }
        _ => Ok(()),
    }
}

fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Error> {
    let thread = without_signals(|| std::thread::Builder::new().name(name.to_owned()).spawn(body));
    thread.map_err(|cause| Error::ThreadRefused { cause: cause.to_string() })
}

impl Store for Sqlite {
    fn attach(&self, host: Arc<dyn Host>) -> Result<Abilities, Error> {
        let location = self.location.clone();
        let db = file::connect(&location, self.options.adopt, false)?;
        let writer = Writer::join(location.clone(), self.options.clone(), host)?;
        let (counter, member, (questions, asked)) = (writer.counter(), writer.member(), channel());
        let reader = spawn("rm-sqlite-read", move || reader::answer(&db, &location, asked))?;
        let threads = Mutex::new(vec![reader, spawn("rm-sqlite", move || writer.run())?]);
        let questions = Mutex::new(Some(questions));
        self.attached.get_or_init(|| Attached { process: std::process::id(), counter, questions, threads });
        let (lease, max_crashes) = (LEASE, MAX_CRASHES);
        Ok(Abilities {
            member,
            cluster: None,
            runs_jobs: true,
            children_stay_local: false,
            has_steps: true,
            lease,
            max_crashes,
            prefetch: 0,
        })
    }

    fn check(&self, job: &NewJob) -> Result<(), Error> {
        check_size(job)
    }

    fn insert(&self, jobs: Vec<(NewJob, Reply<Watched>)>) {
        let mut fitting = Vec::with_capacity(jobs.len());
        for (job, reply) in jobs {
            match check_size(&job) {
                Ok(()) => fitting.push((job, reply)),
                Err(refusal) => reply.send(Err(refusal)),
            }
        }
        self.post(|work| work.inserts.extend(fitting));
    }

    fn watch(&self, id: JobId, reply: Reply<Watched>) {
        self.post(|work| work.watches.push((id, reply)));
    }

    fn unwatch(&self, id: JobId) {
        self.post(|work| work.unwatches.push(id));
    }

    fn wake(&self) {
        if let Some(attached) = self.attached.get() {
            attached.counter.reserve.feed();
            attached.counter.post(|work| work.has_room = true);
        }
    }

    fn begin(&self, hold: Hold, reply: Reply<()>) {
        self.post(|work| work.begins.push((JobId(hold.0), reply)));
    }

    fn settle(&self, hold: Hold, mut end: End) {
        let Some(Attached { counter, .. }) = self.attached.get() else { return };
        if let End::Done(outcome, _) = &mut end
            && let Some(bytes) = outcome.as_ref().ok().map(Vec::len).filter(|&bytes| bytes > LARGEST_BLOB)
        {
            *outcome = Err(JobError::failed(too_large("result", bytes)));
        }
        counter.reserve.handle_settled(JobId(hold.0), &end);
        counter.post(|work| work.ends.push((JobId(hold.0), end)));
        counter.reserve.feed();
    }

    fn withdraw(&self, id: JobId, why: JobError, reply: Reply<bool>) {
        self.post(|work| work.withdrawals.push((id, Err(why), reply)));
    }

    fn find(&self, id: JobId, reply: Reply<StoredJob>) {
        self.ask(Question::Find(id, reply));
    }

    fn list(&self, filter: Filter, reply: Reply<Page>) {
        self.ask(Question::List(filter, reply));
    }

    fn read(&self, register: &Register, reply: Reply<Option<(Revision, Value)>>) {
        self.post(|work| work.reads.push((register.clone(), reply)));
    }

    fn swap(&self, register: &Register, after: Revision, value: Value, reply: Reply<Option<Revision>>) {
        self.post(|work| work.swaps.push((register.clone(), after, value, reply)));
    }

    fn has_died(&self, member: &str) -> bool {
        file::has_died(&self.location, member)
    }

    fn status(&self) -> Status {
        self.attached.get().map(|attached| attached.counter.status.lock().clone()).unwrap_or_default()
    }

    fn gauges(&self) -> Vec<(&'static str, &'static str, u64)> {
        vec![
            ("sqlite_file_bytes", "The size of the store's file.", self.location.bytes().unwrap_or(0)),
            ("sqlite_wal_bytes", "The size of its write-ahead log.", self.location.wal_bytes().unwrap_or(0)),
        ]
    }

    fn detach(&self) {
        let Some(attached) = self.attached.get().filter(|attached| attached.process == std::process::id()) else {
            return;
        };
        attached.questions.lock().take();
        let mut threads = std::mem::take(&mut *attached.threads.lock());
        threads.retain(|thread| thread.thread().id() != std::thread::current().id());
        // The reader goes first: the last connection to close moves the log into the file.
        let writer = threads.pop();
        threads.into_iter().for_each(|reader| _ = reader.join());
        attached.counter.close();
        writer.into_iter().for_each(|writer| _ = writer.join());
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        self.detach();
        // In a forked child, the threads that the handles name do not exist.
        std::mem::forget(self.attached.take().filter(|attached| attached.process != std::process::id()));
    }
}
