//! Files that are new, foreign or damaged.

use std::fs;

use rootmesh_core::{JobError, JobId};
use rootmesh_sqlite::rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rootmesh_sqlite::{Sqlite, SqliteError};

use crate::support::{File, builder, cause, collect, eventually, outcome};

/// Why the file is refused, after checking that it is named and that nothing in its folder has changed.
fn refusal(file: &File) -> SqliteError {
    let contents = || {
        let names = file.names().into_iter();
        names
            .map(|name| (!name.ends_with("-shm")).then(|| fs::read(file.folder.path().join(name)).unwrap()))
            .collect::<Vec<_>>()
    };
    let (before, error) = (contents(), Sqlite::open(&file.path).unwrap_err());
    assert!(contents() == before, "it was changed: {error}");
    assert!(error.to_string().contains(&format!("{:?}", file.path)), "{error}");
    error
}

/// A store with some jobs, after `sql`.
fn store_after(sql: &str) -> File {
    let file = File::new();
    file.start(builder()).submit_batch("later", vec![[7; 500]; 200]).unwrap();
    file.connect().execute_batch(sql).unwrap();
    file
}

#[test]
#[cfg(unix)]
fn a_new_file_and_those_beside_it_are_private_and_only_it_stays() {
    use std::os::unix::fs::PermissionsExt;
    let file = File::new();
    let mesh = file.start(builder());
    let modes =
        file.names().into_iter().map(|name| fs::metadata(file.folder.path().join(name)).unwrap().permissions().mode());
    assert_eq!(modes.map(|mode| mode & 0o777).collect::<Vec<_>>(), [0o600; 4]);
    drop(mesh);
    assert_eq!(file.names(), ["jobs.db"]);
}

#[test]
fn processes_that_create_one_file_at_once_all_start() {
    let file = File::new();
    for mut member in [(); 6].map(|()| file.member(&["echo"])) {
        assert!(member.tell("run echo x").next("result").is_some(), "{:?}", member.transcript());
    }
}

#[test]
fn a_path_that_cannot_be_a_store_is_refused_with_the_cause() {
    let file = File::new();
    let paths: [(std::path::PathBuf, _); _] = [
        (file.folder.path().into(), "not a regular file"),
        (file.path.join("below"), if cfg!(windows) { "(os error 2)" } else { "No such file" }),
        #[cfg(unix)]
        ("/dev/null".into(), "not a regular file"),
        (":memory:".into(), "needs a file"),
        ("".into(), "empty"),
    ];
    for (path, why) in paths {
        let error = Sqlite::open(path).unwrap_err();
        assert!(matches!(&error, SqliteError::CannotOpen { cause, .. } if cause.contains(why)), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_or_an_odd_name_leads_to_the_same_store() {
    let file = File::new();
    let odd = file.folder.path().join("file:é ?mode=ro#%41");
    let first = builder().store(Sqlite::open(&odd).unwrap()).start().unwrap();
    std::os::unix::fs::symlink(odd, &file.path).unwrap();
    assert_eq!(collect(&file.start(builder()), crate::support::run(&first, "echo", "same")).unwrap(), b"same");
    assert_eq!(file.count("rootmesh_members"), 1);
}

#[test]
fn a_file_that_is_no_store_is_left_untouched() {
    for text in ["\n".to_owned(), "notes\n".to_owned(), "a longer text\n".repeat(999)] {
        let file = File::new();
        fs::write(&file.path, text).unwrap();
        assert_eq!(refusal(&file), SqliteError::NotOurs { path: file.path.clone() });
    }
    let tables = ["CREATE TABLE jobs (id)", "PRAGMA journal_mode = WAL; CREATE TABLE jobs (id)"];
    for sql in tables.into_iter().chain(["PRAGMA application_id = 7", "PRAGMA user_version = 1"]) {
        for leaves_its_log in [false, true] {
            let file = File::new();
            let db = file.connect();
            db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leaves_its_log).unwrap();
            db.execute_batch(sql).and(db.close().map_err(|(_, error)| error)).unwrap();
            assert_eq!(refusal(&file), SqliteError::NotOurs { path: file.path.clone() });
        }
    }
}

#[test]
fn a_newer_format_is_left_untouched_and_stops_a_running_member() {
    let file = store_after("PRAGMA user_version = 2");
    assert_eq!(refusal(&file), SqliteError::NewerFormat { path: file.path.clone(), found: 2, known: 1 });

    let file = File::new();
    let mesh = file.start(builder());
    let ticket = mesh.submit("later", "").unwrap();
    file.connect().execute_batch("PRAGMA user_version = 2").unwrap();
    assert_eq!(outcome(ticket), Err(JobError::Kept));
    assert!(matches!(cause(mesh.submit("echo", "").unwrap_err()), SqliteError::NewerFormat { .. }));
}

#[test]
fn a_damaged_file_is_reported_and_left_untouched() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[100..4096].fill(0xff),
        |bytes| bytes[81_920..86_016].fill(0),
    ];
    for damage in damages {
        let file = store_after("");
        let mut bytes = fs::read(&file.path).unwrap();
        damage(&mut bytes);
        fs::write(&file.path, bytes).unwrap();
        assert!(matches!(refusal(&file), SqliteError::Damaged { .. }));
    }
    assert!(refusal(&store_after("DROP INDEX rootmesh_keys")).to_string().contains("lacks rootmesh_keys"));

    let file = File::new();
    file.member(&[]).tell("submit later x").next("accepted").unwrap();
    fs::write(&file.path, "").unwrap();
    assert!(matches!(refusal(&file), SqliteError::Damaged { .. }));
}

#[test]
fn damage_that_is_met_later_is_reported_and_nothing_more_is_written() {
    let file = store_after("");
    let store = Sqlite::open(&file.path).unwrap();
    let mut bytes = fs::read(&file.path).unwrap();
    bytes[81_920..86_016].fill(0);
    fs::write(&file.path, bytes).unwrap();
    let mesh = builder().handler("later", |_| Ok(vec![])).store(store).start().unwrap();
    eventually("it was met", || mesh.snapshot().problem.is_some());
    assert!(matches!(cause(mesh.submit("echo", "").unwrap_err()), SqliteError::Damaged { .. }));
}

#[test]
#[cfg_attr(windows, ignore = "an open file cannot be deleted")]
fn a_file_that_is_deleted_while_in_use_takes_no_more_jobs() {
    let file = File::new();
    let mesh = file.start(builder());
    fs::remove_file(&file.path).unwrap();
    assert_eq!(cause(mesh.submit("echo", "").unwrap_err()), SqliteError::Moved { path: file.path.clone() });
    assert!(mesh.snapshot().problem.unwrap().contains("deleted"));
}

#[test]
fn a_row_that_cannot_be_read_fails_alone() {
    let file = store_after("UPDATE rootmesh_jobs SET options = '{' WHERE id = 1");
    let mesh = file.start(builder().handler("later", |_| Ok(vec![])));
    assert!(collect(&mesh, JobId(1)).unwrap_err().to_string().contains("cannot be read"));
    assert_eq!(collect(&mesh, JobId(2)), Ok(vec![]));
}
