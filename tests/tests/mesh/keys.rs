use std::time::Duration;

use rootmesh_core::{Error, Job, JobError, Mesh};

use crate::support::*;

fn own_id(job: &Job<'_>) -> Result<Vec<u8>, rootmesh_core::HandlerError> {
    Ok(job.id().to_string().into_bytes())
}

fn keyed(mesh: &Mesh, key: &str) -> Mesh {
    mesh.with(options().key(key))
}

#[test]
fn the_same_key_gives_the_same_job_while_unfinished_and_after() {
    let mesh = one_worker().max_jobs(2).handler("a", own_id).handler("b", own_id).start().unwrap();
    let gate = Gate::new();
    gate.occupy(&mesh);
    let [first, repeat] = [(); 2].map(|()| keyed(&mesh, "k").try_submit("a", "payload").unwrap());
    assert_eq!(first.id(), repeat.id());
    gate.open();
    let result = |handler, key| outcome(keyed(&mesh, key).submit(handler, "payload").unwrap()).unwrap();
    assert_eq!([outcome(first).unwrap(), outcome(repeat).unwrap(), result("a", "k")], [b"2"; 3]);
    assert_eq!([result("a", "other"), result("b", "k")], [b"3", b"4"]);
}

#[test]
fn a_key_is_free_again_after_keep_keys() {
    let mesh = one_worker().keep_keys(Duration::ZERO).handler("a", own_id).start().unwrap();
    assert_eq!([(); 2].map(|()| outcome(keyed(&mesh, "k").submit("a", "").unwrap()).unwrap()), [b"1", b"2"]);
}

#[test]
fn the_same_key_with_another_payload_is_refused() {
    let mesh = one_worker().handler("a", own_id).start().unwrap();
    keyed(&mesh, "k").submit("a", "one").unwrap();
    assert_eq!(keyed(&mesh, "k").submit("a", "two").unwrap_err(), Error::KeyReused { key: "k".into() });
}

#[test]
fn cancelling_one_ticket_of_a_key_cancels_the_job_for_all() {
    let mesh = one_worker().handler("a", own_id).start().unwrap().with(options().delay(NEVER));
    let [first, repeat] = [(); 2].map(|()| keyed(&mesh, "k").submit("a", "").unwrap());
    assert!(repeat.cancel());
    assert_eq!((outcome(first), mesh.snapshot().unfinished), (Err(JobError::Cancelled), 0));
}

#[test]
fn a_uid_is_the_same_in_each_attempt_and_differs_between_jobs_and_meshes() {
    let (tell, told) = crossbeam_channel::unbounded();
    for _ in 0..2 {
        let tell = tell.clone();
        let builder = one_worker()
            .handler("a", move |job| Ok(tell.send(job.uid()).map(|()| job.crash("again")).map(|()| vec![])?));
        let mesh = builder.start().unwrap().with(options().attempts(2));
        for _ in 0..2 {
            assert_eq!(outcome(mesh.submit("a", "").unwrap()), Err(JobError::crashed(2, "again")));
        }
    }
    let uids: Vec<_> = told.try_iter().collect();
    assert!(uids.chunks(2).all(|attempts| attempts[0] == attempts[1]), "{uids:?}");
    assert_eq!(std::collections::HashSet::<_>::from_iter(&uids).len(), 4);
}

#[test]
fn a_job_sees_its_key() {
    let mesh = one_worker().handler("a", |job| Ok(format!("{:?}", job.key()).into())).start().unwrap();
    assert_eq!(outcome(keyed(&mesh, "k").submit("a", "").unwrap()).unwrap(), br#"Some("k")"#);
    assert_eq!(outcome(mesh.submit("a", "").unwrap()).unwrap(), b"None");
}
