use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use rootmesh_core::{Builder, Error, JobError, JobId, Mesh, Ticket};
use rootmesh_sqlite::rusqlite::Connection;
use rootmesh_sqlite::{Sqlite, SqliteError};
use rootmesh_tests::member::Member;
use tempfile::TempDir;

pub const PATIENCE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(3600);

/// A store's path, in a folder of its own.
pub struct File {
    pub folder: TempDir,
    pub path: PathBuf,
}

impl File {
    pub fn new() -> File {
        let folder = tempfile::tempdir().unwrap();
        File { path: dunce::canonicalize(&folder).unwrap().join("jobs.db"), folder }
    }

    pub fn beside(&self, suffix: &str) -> PathBuf {
        format!("{}{suffix}", self.path.display()).into()
    }

    pub fn start(&self, builder: Builder) -> Mesh {
        builder.store(Sqlite::open(&self.path).unwrap()).start().unwrap()
    }

    pub fn connect(&self) -> Connection {
        let db = Connection::open(&self.path).unwrap();
        db.busy_timeout(PATIENCE).unwrap();
        db
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.connect().query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let files = std::fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, durability: &str, handlers: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sqlite-member"));
        command.arg(&self.path).arg(durability).args(handlers);
        command
    }

    pub fn member(&self, handlers: &[&str]) -> Member {
        Member::spawn(&mut self.command("power_cut", handlers))
    }

    /// SQLite finds no fault in it, its totals are those of its rows, and each step waits for its unfinished inputs.
    pub fn assert_sound(&self) {
        let sql = "WITH true_counts(name, handler, count) AS (
                       SELECT 'unfinished', handler, count(*) FROM rootmesh_jobs WHERE ended IS NULL GROUP BY handler
                       UNION SELECT 'steps', '', count(*) FROM rootmesh_jobs WHERE state = 5
                       UNION SELECT iif(shelf, 'failure_bytes', 'result_bytes'), '', sum(bytes)
                           FROM rootmesh_jobs WHERE shelf < 2 GROUP BY shelf)
                   SELECT (SELECT * FROM pragma_integrity_check),
                       (SELECT group_concat(name) FROM true_counts FULL JOIN rootmesh_counts USING (name, handler, count)
                        WHERE count != 0 AND name NOT LIKE 'last%'
                            AND (true_counts.name IS NULL OR rootmesh_counts.name IS NULL)),
                       (SELECT count(*) FROM rootmesh_payloads WHERE id NOT IN (SELECT id FROM rootmesh_jobs WHERE state < 4)),
                       (SELECT count(*) FROM rootmesh_steps FULL JOIN (SELECT id FROM rootmesh_jobs WHERE state = 5) AS job USING (id)
                        WHERE job.id IS NULL
                            OR missing IS NOT (SELECT count(*) FROM rootmesh_inputs WHERE step = job.id AND result IS NULL)),
                       (SELECT count(*) FROM rootmesh_inputs WHERE step NOT IN (SELECT id FROM rootmesh_steps)
                            OR (result IS NULL) != EXISTS (SELECT 1 FROM rootmesh_jobs WHERE id = input AND ended IS NULL))";
        let faults: (String, Option<String>, i64, i64, i64) =
            self.connect().query_row(sql, [], |row| row.try_into()).unwrap();
        assert_eq!(faults, ("ok".to_owned(), None, 0, 0, 0));
    }
}

impl crate::suite::Rig for File {
    type Store = Sqlite;
    const HAS_PRIORITIES: bool = true;
    const HAS_STEPS: bool = true;

    fn store(&self) -> Sqlite {
        Sqlite::open(&self.path).unwrap()
    }
}

/// With the handlers `echo` and `fail`.
pub fn builder() -> Builder {
    let builder = Mesh::builder().workers(1).shutdown_timeout(Duration::ZERO);
    builder.handler("echo", |job| Ok(job.payload().to_vec())).handler("fail", |_| Err("no".into()))
}

pub fn outcome(ticket: Ticket) -> Result<Vec<u8>, JobError> {
    assert!(ticket.done_within(PATIENCE), "job {} never got its outcome", ticket.id());
    ticket.wait()
}

pub fn collect(mesh: &Mesh, id: JobId) -> Result<Vec<u8>, JobError> {
    outcome(mesh.collect(id).unwrap())
}

/// Submits a job, and waits for its end.
pub fn run(mesh: &Mesh, handler: &str, payload: impl Into<Vec<u8>>) -> JobId {
    let ticket = mesh.submit(handler, payload).unwrap();
    (ticket.id(), outcome(ticket)).0
}

/// For a state that no event announces.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn cause(error: Error) -> SqliteError {
    let Error::Store(error) = error else { panic!("{error} is not the store's") };
    error.cause().downcast_ref::<SqliteError>().unwrap().clone()
}

/// From a member's line, after its first word.
pub fn id_and_rest(line: &str) -> (JobId, &str) {
    let (id, rest) = line.split_once(' ').unwrap();
    (JobId(id.parse().unwrap()), rest)
}

/// Those of a transcript that begin with `word`.
pub fn lines<'a>(transcript: &'a [String], word: &'a str) -> impl Iterator<Item = &'a str> {
    transcript.iter().filter_map(move |line| line.strip_prefix(word)?.strip_prefix(' '))
}
