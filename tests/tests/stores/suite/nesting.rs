//! Jobs that submit jobs: children, steps and groups.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::channel;

use rootmesh_core::{Builder, Error, Handler, Job, JobError, JobId, JobState, Mesh, Task};

use super::Rig;
use super::support::*;

pub fn a_job_may_wait_for_a_child_in_the_store_on_one_worker_and_under_a_cap(rig: &impl Rig) {
    let descend = Handler::new(|job| match job.payload().split_first() {
        Some((_, rest)) => Ok([&Mesh::current().unwrap().submit("descend", rest)?.wait()?, &b"."[..]].concat()),
        None => Ok(vec![]),
    });
    let mesh = start(rig, builder().add_handler("descend", descend.max_running(1)));
    assert_eq!(outcome(mesh.submit("descend", "123").unwrap()).unwrap(), b"...");
}

pub fn many_jobs_that_wait_for_the_store_share_a_bounded_number_of_threads(rig: &impl Rig) {
    let mesh = start(rig, builder());
    let parents = (0..200).map(|_| {
        |_: &Job<'_>| Mesh::current().unwrap().submit("echo", "").unwrap().wait().map(|_| std::thread::current().id())
    });
    let threads = mesh.submit_fn_batch(parents).unwrap().into_iter().map(|parent| {
        assert!(parent.done_within(PATIENCE));
        parent.wait().unwrap().unwrap()
    });
    let threads: std::collections::HashSet<_> = threads.collect();
    assert!(threads.len() <= 40, "they took {} threads", threads.len());
}

pub fn a_workflow_outlives_its_mesh_or_is_refused_by_name<R: Rig>(rig: &R) {
    let first = start(rig, with_tasks());
    let done = first.job(DOUBLE, &1).submit().unwrap();
    assert!(done.done_within(PATIENCE));
    let twin = first.collect_task(DOUBLE, done.id()).unwrap();
    if !R::HAS_STEPS {
        return assert!(first.after(done, DOUBLE).submit().unwrap_err().to_string().contains("`after`"));
    }
    drop(start(rig, builder().handler("later", echo)));
    let later = first.job(Task::<u64, u64>::new("later"), &10).submit().unwrap();
    let inputs = [first.after(later, DOUBLE).delay(MOMENT).submit().unwrap(), done, twin];
    let last = first.after_all(inputs, JOIN).submit().unwrap().id();
    assert_eq!(output(first.after_all([], JOIN).submit().unwrap()).unwrap(), "[]");
    assert_eq!(first.find(last).map(|job| (job.state, job.payload)), Ok((JobState::Waiting, None)));
    drop(first);
    let second = start(rig, with_tasks().handler("later", echo));
    assert_eq!(output(second.collect_task(JOIN, last).unwrap()).unwrap(), "[20, 2, 2]");
}

pub fn a_step_whose_input_has_failed_fails_with_it<R: Rig>(rig: &R) {
    let mesh = start(rig, with_tasks());
    let cancelled = mesh.job(DOUBLE, &1).delay(HOUR).submit().unwrap();
    let (cancel, failed) = (cancelled.canceller(), mesh.job(DOUBLE, &13).submit().unwrap());
    assert!(failed.done_within(PATIENCE));
    let steps = [failed, cancelled].map(|input| (0..3).try_fold(input, |input, _| mesh.after(input, DOUBLE).submit()));
    let refusals = steps.each_ref().map(|step| step.as_ref().err().map(|error| error.to_string().contains("`after`")));
    assert_eq!(refusals, [(!R::HAS_STEPS).then_some(true); 2]);
    cancel.cancel();
    for (step, error) in steps.into_iter().flatten().zip([JobError::failed("unlucky"), JobError::Cancelled]) {
        let id = step.id();
        assert_eq!((output(step), mesh.find(id).unwrap().attempts), (Err(error), 0));
    }
}

pub fn a_job_may_wait_for_a_workflow_during_a_stop(rig: &impl Rig) {
    let ((tell, told), go) = (channel(), Arc::new(AtomicBool::new(false)));
    let may_go = Arc::clone(&go);
    let parent = Task::<(), ()>::new("parent").run(move |(), job| {
        tell.send(None)?;
        eventually("the stop began", || may_go.load(SeqCst));
        let input = job.mesh().job(DOUBLE, &1).submit()?;
        Ok(tell.send(Some(job.mesh().after_all([input], JOIN).submit()?.wait()))?)
    });
    let mesh = start(rig, with_tasks().task(parent));
    mesh.submit("parent", "null").unwrap();
    next(&told);
    std::thread::scope(|scope| {
        scope.spawn(|| mesh.shutdown_within(PATIENCE));
        eventually("the stop began", || mesh.submit_fn(|_| ()).err() == Some(Error::ShutDown));
        go.store(true, SeqCst);
    });
    assert_eq!(next(&told), Some(Ok("[2]".to_owned())));
}

/// Gives each future a thread of its own.
fn with_futures(builder: Builder) -> Builder {
    builder.spawner(|future| drop(std::thread::spawn(|| pollster::block_on(future))))
}

pub fn async_jobs_outnumber_the_workers_and_finish_their_children_during_a_stop(rig: &impl Rig) {
    const PARENT: Task<u64, u64> = Task::new("parent");
    let ((tell, told), go) = (channel(), Arc::new(AtomicBool::new(false)));
    let may_go = Arc::clone(&go);
    let parent = PARENT.run_async(move |n, job| {
        let (tell, go) = (tell.clone(), Arc::clone(&may_go));
        async move {
            tell.send(0)?;
            eventually("the stop began", || go.load(SeqCst));
            Ok(tell.send(job.mesh().job(DOUBLE, &n).submit_async().await?.await?).map(|()| n)?)
        }
    });
    let mesh = start(rig, with_futures(with_tasks()).task(parent));
    (1..=5).for_each(|n| drop(mesh.job(PARENT, &n).submit().unwrap()));
    (1..=5).for_each(|_| _ = next(&told));
    std::thread::scope(|scope| {
        scope.spawn(|| mesh.shutdown_within(PATIENCE));
        eventually("the stop began", || mesh.submit_fn(|_| ()).err() == Some(Error::ShutDown));
        go.store(true, SeqCst);
    });
    assert_eq!(told.try_iter().sum::<u64>(), 30);
}

pub fn a_group_covers_the_children_of_its_jobs(rig: &impl Rig) {
    const PARENT: Task<(), JobId> = Task::new("parent");
    let (tell, told) = channel();
    let parent = PARENT.run(move |(), job| {
        // In a cluster a child stays in its process, so only this handle finds it.
        tell.send(job.mesh()).unwrap();
        Ok(job.mesh().job(DOUBLE, &1).delay(HOUR).submit()?.id())
    });
    let mesh = start(rig, with_tasks().task(parent));
    let group = mesh.group();
    let child = output(mesh.job(PARENT, &()).group(&group).submit().unwrap()).unwrap();
    let own = mesh.job(DOUBLE, &1).delay(HOUR).group(&group).submit().unwrap().id();
    assert_eq!((group.counts().succeeded, group.counts().unfinished), (1, 2));
    group.cancel();
    assert_eq!(group.wait().cancelled, 2);
    for (mesh, id) in [(&next(&told), child), (&mesh, own)] {
        assert_eq!(find_when(mesh, id, JobState::Failed).error, Some(JobError::Cancelled));
    }
}
