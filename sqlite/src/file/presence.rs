//! Tells which members live. Each holds a lock on an empty file of its own, which the kernel drops when it dies.
//!
//! On Unix a process cannot see its own locks, and drops one by closing any descriptor of the file. So the members of
//! this process are listed in memory, and it never opens their files again.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use file_id::FileId;
use uuid::Uuid;

use super::location::Location;
use crate::error::SqliteError;
use crate::platform::LifeLock;

const INFIX: &str = "-member-";

struct Resident {
    id: String,
    store: FileId,
    process: u32,
}

static RESIDENTS: Mutex<Vec<Resident>> = Mutex::new(Vec::new());

fn residents() -> MutexGuard<'static, Vec<Resident>> {
    RESIDENTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In a forked child, SQLite believes that it holds the parent's locks on the file, and would not take its own.
pub(super) fn check_not_inherited(location: &Location) -> Result<(), SqliteError> {
    match residents()
        .iter()
        .any(|resident| resident.store == location.identity && resident.process != std::process::id())
    {
        true => Err(SqliteError::Forked { path: location.path.clone() }),
        false => Ok(()),
    }
}

/// `None` for what no member is called, so that a name in the database cannot lead to another file.
fn lock_path(location: &Location, id: &str) -> Option<PathBuf> {
    let (process, random) = id.split_once('-')?;
    let is_id = process.parse::<u32>().is_ok() && u64::from_str_radix(random, 16).is_ok();
    is_id.then(|| location.beside(&format!("{INFIX}{id}")))
}

/// In doubt, a member lives.
pub(crate) fn has_died(location: &Location, id: &str) -> bool {
    if residents().iter().any(|resident| resident.id == id) {
        return false;
    }
    match lock_path(location, id).map(|path| LifeLock::is_held(&path)) {
        Some(Ok(is_held)) => !is_held,
        Some(Err(cause)) => cause.kind() == ErrorKind::NotFound,
        None => true,
    }
}

/// Deletes the files of the dead. Call it in a write transaction, so that no file is between its creation and its lock.
pub(crate) fn sweep(location: &Location) {
    let prefix = location.beside(INFIX);
    for file in location.path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        let path = file.path();
        let id = path.as_os_str().as_encoded_bytes().strip_prefix(prefix.as_os_str().as_encoded_bytes());
        let id = id.and_then(|id| str::from_utf8(id).ok()).filter(|id| lock_path(location, id).is_some());
        if id.is_some_and(|id| has_died(location, id)) {
            let _ = fs::remove_file(path);
        }
    }
}

/// This member's sign of life.
pub(crate) struct Presence {
    pub id: String,
    path: PathBuf,
    lock: Option<LifeLock>,
}

impl Presence {
    pub fn new(location: &Location) -> Presence {
        let process = std::process::id();
        let id = format!("{process}-{:016x}", Uuid::new_v4().as_u64_pair().1);
        residents().push(Resident { id: id.clone(), store: location.identity, process });
        Presence { path: location.beside(&format!("{INFIX}{id}")), id, lock: None }
    }

    /// False before the first [`Presence::show`], and once someone has deleted the file.
    pub fn is_shown(&self) -> bool {
        self.lock.as_ref().is_some_and(LifeLock::has_name)
    }

    /// Makes and locks the file, for whoever can read the store. Call it in a write transaction.
    pub fn show(&mut self, location: &Location) -> io::Result<()> {
        self.lock = None;
        self.lock = Some(LifeLock::create(&self.path, &location.path)?);
        Ok(())
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        // Windows deletes no file that is held.
        self.lock = None;
        let _ = fs::remove_file(&self.path);
        residents().retain(|resident| resident.id != self.id);
    }
}
