//! Every later version must open the fixture, which is never to be made again.
//!
//! It is a copy of a store in use, so its member is dead. It has every kind of row.

use std::sync::mpsc::channel;
use std::time::{Duration, UNIX_EPOCH};

use rootmesh_core::store::{Answer, Register};
use rootmesh_core::{Builder, Job, JobError, JobId, JobOptions, JobState, Priority, Schedule, Store};
use rootmesh_sqlite::Sqlite;

use crate::support::{File, HOUR, PATIENCE, builder, collect, outcome, run};

fn fixture() -> (File, Builder) {
    let file = File::new();
    std::fs::write(&file.path, include_bytes!("../../fixtures/store-v1.db")).unwrap();
    (file, builder())
}

#[test]
fn a_file_of_format_1_has_its_outcomes_keys_and_receipts() {
    let (file, builder) = fixture();
    let mesh = file.start(builder);
    let keyed = |key, payload: &[u8]| {
        let ticket = mesh.with(JobOptions::new().key(key)).submit("echo", payload).unwrap();
        (ticket.id(), outcome(ticket))
    };
    assert_eq!(keyed("stripped", &[1; 3700]), (JobId(1), Err(JobError::ResultGone)));
    assert_eq!(keyed("k", b"done"), (JobId(2), Ok(b"done".into())));
    let failed = mesh.find(JobId(3)).unwrap();
    assert_eq!((failed.error, failed.payload), (Some(JobError::failed("no")), Some(b"bad".into())));
    assert_eq!((failed.attempts, failed.errors.len()), (2, 2));
    assert_eq!((mesh.find(JobId(6)).unwrap().retry_of, failed.retried_as), (Some(JobId(3)), Some(JobId(6))));
    let redeemed = pollster::block_on(mesh.redeem("0000000000000007aeee99463fcf4e169aa78ef52416ebfa")).unwrap();
    assert_eq!(redeemed.map(outcome), Some(Ok(b"kept".into())));
    assert_eq!(collect(&mesh, JobId(12)), Err(JobError::failed("no")));
    assert_eq!(run(&mesh, "echo", ""), JobId(14));
    file.assert_sound();
}

#[test]
fn a_file_of_format_1_has_its_unfinished_jobs_and_steps() {
    let (file, builder) = fixture();
    let mesh =
        file.start(builder.handler("later", |job| Ok(job.payload().to_vec())).handler("hang", |_| Ok(b"again".into())));
    assert_eq!(collect(&mesh, JobId(4)), Ok(vec![7; 2000]));
    assert_eq!(mesh.find(JobId(4)).unwrap().options, JobOptions::new().priority(Priority::High).timeout(HOUR));
    let scheduled = mesh.find(JobId(5)).unwrap();
    assert_eq!(
        (scheduled.state, scheduled.due),
        (JobState::Scheduled, scheduled.accepted.map(|time| time + 800_000 * HOUR))
    );
    let results = [9, 10, 11].map(|id| collect(&mesh, JobId(id)).unwrap());
    assert_eq!(results, [&b"again"[..], b"[done,again]", b"[done,again]"]);
    file.assert_sound();
}

#[test]
fn a_file_of_format_1_has_its_lease_schedule_limits_and_pauses() {
    let ((file, builder), (tell, told)) = (fixture(), channel());
    let tick = move |job: &Job<'_>| Ok(tell.send(job.slot()).map(|()| vec![])?);
    let schedule = Schedule::every(Duration::from_secs(1)).unwrap().catch_up(true);
    let onlooker = file.start(rootmesh_core::Mesh::builder().workers(1));
    let store = onlooker.attached::<Sqlite>().unwrap().1;
    let read = |register| Answer::to(|reply| store.read(&register, reply)).wait().unwrap().unwrap();
    assert!(read(Register::Limits("limited".into())).1.is_object());
    assert!(onlooker.snapshot().by_handler["resting"].paused);
    let (revision, _) = read(Register::Lease);
    let _mesh = file.start(builder.handler("tick", tick).schedule("tick", schedule));
    assert_eq!(told.recv_timeout(PATIENCE), Ok(Some(UNIX_EPOCH + Duration::from_secs(1_798_586_146))));
    assert!(read(Register::Lease).0 > revision);
}
