use std::path::PathBuf;

use rootmesh_sqlite::Sqlite;
use tempfile::TempDir;

/// A store's path, in a folder of its own.
pub struct File {
    pub folder: TempDir,
    pub path: PathBuf,
}

impl File {
    pub fn new() -> File {
        let folder = tempfile::tempdir().unwrap();
        File { path: folder.path().canonicalize().unwrap().join("jobs.db"), folder }
    }
}

impl crate::suite::Rig for File {
    type Store = Sqlite;
    const HAS_PRIORITIES: bool = true;

    fn store(&self) -> Sqlite {
        Sqlite::open(&self.path).unwrap()
    }
}
