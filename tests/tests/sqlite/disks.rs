//! Power cuts, failed writes and full disks, through the preloaded `disk.c`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use rootmesh_core::{Error, StoreErrorKind};
use rootmesh_sqlite::{Sqlite, SqliteError};
use rootmesh_tests::member::Member;

use crate::support::{File, builder, cause, collect, eventually, id_and_rest, lines, run};

const SECTOR: usize = 512;

static DISK: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("disk.so");
    let (source, draft) = (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sqlite/disk.c"), std::process::id().to_string());
    let (draft, mut cc) = (library.with_extension(draft), Command::new("cc"));
    cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", source, "-o"]).arg(&draft);
    assert!(cc.status().unwrap().success());
    fs::rename(draft, &library).unwrap();
    library
});

fn member(file: &File, durability: &str, variable: &str, value: impl ToString) -> Member {
    Member::spawn(file.command(durability, &["work"]).env("LD_PRELOAD", &*DISK).env(variable, value.to_string()))
}

/// What a power cut leaves of the store. Each sector that has changed since its sync gets to the disk if `lands` says so.
fn after_a_power_cut(file: &File, mut lands: impl FnMut() -> bool) -> File {
    let image = File::new();
    for suffix in ["", "-wal", "-journal"] {
        let Ok(written) = fs::read(file.beside(suffix)) else { continue };
        let mut disk = fs::read(file.beside(&format!("{suffix}.synced"))).unwrap_or_default();
        for (sector, bytes) in written.chunks(SECTOR).enumerate().filter(|_| lands()) {
            let place = sector * SECTOR..sector * SECTOR + bytes.len();
            disk.resize(disk.len().max(place.end), 0);
            disk[place].copy_from_slice(bytes);
        }
        fs::write(image.beside(suffix), disk).unwrap();
    }
    image
}

/// Every job that was accepted is there, with the result that was told. One that was refused for certain is not.
fn assert_nothing_is_lost(image: &File, transcript: &[String]) {
    let mesh = image.start(builder().handler("work", |job| Ok([job.payload(), b"@again"].concat())));
    for (id, payload) in lines(transcript, "accepted").map(id_and_rest) {
        assert!(collect(&mesh, id).unwrap().starts_with(format!("{payload}@").as_bytes()));
    }
    for (id, result) in lines(transcript, "result").map(id_and_rest) {
        assert_eq!(collect(&mesh, id).unwrap(), result.as_bytes());
    }
    let in_doubt = !lines(transcript, "refused").any(|refusal| !refusal.starts_with("Unconfirmed"));
    let accepted = lines(transcript, "accepted").count() as i64;
    assert!((accepted..=accepted + i64::from(in_doubt)).contains(&image.count("rootmesh_jobs")));
    image.assert_sound();
}

/// Has the fault hit each operation of a life in turn: creating the file, joining, two jobs, and the last checkpoint.
fn at_each_point(variable: &str, mut check: impl FnMut(&File, &[String])) {
    for point in 1.. {
        let file = File::new();
        let mut member = member(&file, "power_cut", variable, point);
        member.tell("run work small").tell(&format!("run work {}", "large".repeat(300))).tell("stop");
        let transcript = member.transcript();
        println!(
            "{variable}={point}: {:?}",
            transcript.iter().map(|line| &line[..line.len().min(99)]).collect::<Vec<_>>()
        );
        check(&file, &transcript);
        if !transcript.iter().any(|line| line == "fault") {
            assert_eq!(lines(&transcript, "result").count(), 2);
            return assert!(point > 60, "the disk saw only {point} operations");
        }
    }
}

#[test]
fn a_power_cut_at_any_point_loses_nothing_that_was_told() {
    let mut random = fastrand::Rng::with_seed(1);
    at_each_point("DISK_CUT", |file, transcript| {
        assert_nothing_is_lost(&after_a_power_cut(file, || false), transcript);
        assert_nothing_is_lost(&after_a_power_cut(file, || random.u8(..10) > 0), transcript);
    });
}

#[test]
fn a_failed_write_at_any_point_refuses_at_most_one_job_and_loses_none() {
    at_each_point("DISK_FAIL", |file, transcript| {
        let (accepted, results) = (lines(transcript, "accepted").count(), lines(transcript, "result").count());
        assert_eq!(accepted, results);
        assert!(accepted > 0 || lines(transcript, "unstarted").count() == 1);
        assert_nothing_is_lost(&after_a_power_cut(file, || false), transcript);
    });
}

#[test]
fn without_syncs_a_power_cut_may_lose_a_job_but_its_id_is_not_given_again() {
    let file = File::new();
    let mut member = member(&file, "process_crash", "DISK_CUT", 0);
    let id = id_and_rest(&member.tell("run work lost").next("result").unwrap()).0;
    member.kill();
    let image = after_a_power_cut(&file, || false);
    let mesh = image.start(builder());
    assert!(run(&mesh, "echo", "") > id);
    assert_eq!(mesh.collect(id).unwrap_err(), Error::UnknownJob { id });
}

#[test]
fn a_full_disk_refuses_new_jobs_keeps_outcomes_and_resumes() {
    let file = File::new();
    let (front, full) = (file.start(builder()), file.folder.path().join("full"));
    let mut member = member(&file, "power_cut", "DISK_FULL", full.display());
    member.next("started").unwrap();
    fs::write(&full, "").unwrap();
    let kept = front.submit("work", "kept").unwrap();
    let refusal = member.tell("submit work refused").next("refused").unwrap();
    assert!(refusal.starts_with("Full "), "{refusal}");
    assert!(refusal.contains("jobs.db\" is full"), "{refusal}");
    assert!(member.tell("problem").next("problem").unwrap().contains("is full"));
    assert!(!kept.is_done());

    fs::remove_file(full).unwrap();
    assert!(collect(&front, kept.id()).unwrap().starts_with(b"kept@"));
    eventually("it was well again", || member.tell("problem").next("problem").unwrap() == "None");
    assert_eq!(file.count("rootmesh_jobs"), 1);
}

fn mount(arguments: &[&str], at: &std::path::Path) {
    assert!(Command::new("mount").args(arguments).arg(at).status().unwrap().success());
}

#[test]
#[ignore = "needs root, and a mount namespace of its own"]
fn a_real_disk_that_fills_loses_nothing() {
    let file = File::new();
    mount(&["-t", "tmpfs", "-o", "size=24m", "tmpfs"], file.folder.path());
    let ballast = file.folder.path().join("ballast");
    fs::write(&ballast, vec![1; 20 << 20]).unwrap();
    let mesh = file.start(builder().handler("swell", |job| Ok(job.payload().repeat(20))));
    let mut ids = Vec::new();
    let refusal = loop {
        match mesh.submit("swell", [ids.len() as u8; 2000]) {
            Ok(ticket) => ids.push(ticket.id()),
            Err(refusal) => break refusal,
        }
    };
    assert!(matches!(&refusal, Error::Store(error) if error.kind() == StoreErrorKind::Full));
    assert_eq!(mesh.snapshot().problem, Some(cause(refusal).to_string()));

    fs::remove_file(ballast).unwrap();
    for (place, id) in ids.into_iter().enumerate() {
        assert_eq!(collect(&mesh, id), Ok(vec![place as u8; 40_000]));
    }
    eventually("it was well again", || mesh.snapshot().problem.is_none());
    file.assert_sound();
}

#[test]
#[ignore = "needs root, and a mount namespace of its own"]
fn a_file_that_is_mounted_without_its_folder_is_refused() {
    let (outside, inside) = (File::new(), File::new());
    [&outside, &inside].into_iter().for_each(|file| fs::write(&file.path, "").unwrap());
    mount(&["--bind", outside.path.to_str().unwrap()], &inside.path);
    assert_eq!(Sqlite::open(&inside.path).unwrap_err(), SqliteError::MountedAlone { path: inside.path.clone() });
}
