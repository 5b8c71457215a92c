//! Workflows that are large, or whose inputs are pruned.

use rootmesh_core::store::{Answer, Inputs, NewJob};
use rootmesh_core::{Error, JobError, JobId, JobOptions, Mesh, Store};
use rootmesh_sqlite::Sqlite;

use crate::support::{File, HOUR, builder, collect, outcome, run};

/// Enough to overflow a stack, or for a quadratic cost to outlast the tests' patience.
const MANY: u64 = 20_000;

fn after(mesh: &Mesh, inputs: &[JobId]) -> JobId {
    let tickets = inputs.iter().map(|&id| mesh.collect(id).unwrap()).collect();
    mesh.submit_step("echo", tickets, inputs.len() > 1).unwrap().id()
}

/// Inserts steps of `echo` in a few commits, where a mesh would need each one's id before it could submit the next.
fn insert_steps(mesh: &Mesh, steps: impl Iterator<Item = Inputs>) -> Vec<Result<JobId, Error>> {
    let mut jobs = Vec::new();
    let enlist = |inputs| {
        let job =
            NewJob { inputs: Some(inputs), ..NewJob::new("echo", Vec::new().into(), &JobOptions::new()).unwrap() };
        Answer::to(|reply| jobs.push((job, reply)))
    };
    let answers: Vec<_> = steps.map(enlist).collect();
    mesh.attached::<Sqlite>().unwrap().1.insert(jobs);
    answers.into_iter().map(|answer| answer.wait().map(|step| step.id)).collect()
}

#[test]
fn a_long_chain_fails_with_its_first_job() {
    let file = File::new();
    let mesh = file.start(builder());
    let first = mesh.submit("nobody's", "").unwrap();
    let chain = (0..MANY).map(|link| Inputs { jobs: vec![JobId(first.id().0 + link)], is_list: false });
    let last = mesh.collect(insert_steps(&mesh, chain).pop().unwrap().unwrap()).unwrap();
    first.cancel();
    assert_eq!(outcome(last), Err(JobError::Cancelled));
    assert_eq!(file.count("rootmesh_jobs WHERE state = 3"), MANY as i64 + 1);
    file.assert_sound();
}

#[test]
fn a_wide_step_gets_every_result_in_its_place() {
    let file = File::new();
    let (front, numbers) = (file.start(builder()), (0..MANY).rev().map(|n| n.to_string()));
    let mut inputs = front.submit_batch("later", (0..MANY).map(|n| n.to_string())).unwrap();
    inputs.reverse();
    let step = front.submit_step("echo", inputs, true).unwrap();
    let _mesh = file.start(builder().handler("later", |job| Ok(job.payload().to_vec())));
    assert!(outcome(step).unwrap() == format!("[{}]", numbers.collect::<Vec<_>>().join(",")).as_bytes());
    file.assert_sound();
}

#[test]
fn a_step_keeps_the_result_of_an_input_that_has_been_pruned() {
    let file = File::new();
    let mesh = file.start(builder().max_key_bytes(5000));
    let (early, late) = (run(&mesh, "echo", "1"), mesh.submit("later", "2").unwrap().id());
    let step = after(&mesh, &[early, late, early, late]);
    run(&mesh, "echo", [0; 4800]);
    assert_eq!(mesh.find(early), Err(Error::UnknownJob { id: early }));
    drop(mesh);
    let mesh = file.start(builder().handler("later", |job| Ok(job.payload().to_vec())));
    assert_eq!(collect(&mesh, step).unwrap(), b"[1,2,1,2]");
    file.assert_sound();
}

#[test]
fn a_step_that_names_an_unknown_job_or_itself_is_refused_and_leaves_nothing() {
    let file = File::new();
    let mesh = file.start(builder());
    let known = mesh.with(JobOptions::new().delay(HOUR)).submit("echo", "").unwrap().id();
    let own = JobId(known.0 + 1);
    let answers = insert_steps(&mesh, [Inputs { jobs: vec![known, own], is_list: true }].into_iter());
    assert_eq!(answers, [Err(Error::UnknownJob { id: own })]);
    assert_eq!(file.count("rootmesh_jobs"), 1);
    file.assert_sound();
}

#[test]
fn a_cancelled_step_takes_its_followers_with_it_and_leaves_its_inputs() {
    let file = File::new();
    let mesh = file.start(builder());
    let input = mesh.submit("later", "").unwrap();
    let [step, sibling] = [(); 2].map(|()| after(&mesh, &[input.id()]));
    let follower = mesh.collect(after(&mesh, &[step, sibling])).unwrap();
    assert_eq!(file.start(builder()).cancel(step), Ok(true));
    assert_eq!(outcome(follower), Err(JobError::Cancelled));
    let _other = file.start(builder().handler("later", |_| Ok(vec![7; 2000])));
    assert_eq!([collect(&mesh, sibling), outcome(input)], [Ok(vec![7; 2000]), Ok(vec![7; 2000])]);
    file.assert_sound();
}
