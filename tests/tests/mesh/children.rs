use crossbeam_channel::unbounded;
use rootmesh_core::{Builder, Canceller, Error, JobError, Mesh, Priority, Task, TaskTicket};

use crate::support::*;

const PARENT: Task<(), u64> = Task::new("parent");
const CHILD: Task<u64, u64> = Task::new("child");
const SUM: Task<Vec<u64>, u64> = Task::new("sum");

fn start(builder: Builder) -> Mesh {
    builder.task(CHILD.run(|n, _| Ok(n))).task(SUM.run(|all, _| Ok(all.iter().sum()))).start().unwrap()
}

/// Children that never start. It gives the tickets of a keyed one and of a workflow, and the means to end those dropped.
fn brood(mesh: &Mesh) -> Result<([TaskTicket<u64>; 2], Vec<Canceller>), Error> {
    let child = || mesh.job(CHILD, &0).delay(NEVER);
    let [keyed, dropped, forgotten, given] =
        [child().key("k").submit()?, child().submit()?, child().submit()?, child().submit()?];
    let survivors = [&dropped, &forgotten].map(TaskTicket::canceller).into();
    mesh.after(forgotten, CHILD).submit()?;
    let step = mesh.after_all([mesh.after(given, CHILD).submit()?, child().submit()?], SUM).submit()?;
    Ok(([keyed, step], survivors))
}

/// The keyed child, the dropped one and the dropped workflow of two jobs go on.
fn check_survivors(mesh: &Mesh, survivors: Vec<Canceller>) {
    eventually("the held children ended", || mesh.snapshot().unfinished == 4);
    assert!(survivors.iter().all(Canceller::cancel));
    assert_eq!(mesh.snapshot().unfinished, 1);
}

#[test]
fn a_parent_that_is_cancelled_or_times_out_is_woken_and_ends_only_the_children_that_it_holds() {
    for timeout in [NEVER, 200 * MOMENT] {
        let ((tell, told), (wake, woken)) = (unbounded(), unbounded());
        let mesh = start(one_worker());
        let parent = mesh.with(options().timeout(timeout).attempts(1)).submit_fn(move |_| {
            let ([keyed, step], survivors) = brood(&Mesh::current().unwrap()).unwrap();
            tell.send(survivors).unwrap();
            wake.send([keyed.wait(), step.wait()]).unwrap();
        });
        let (parent, survivors) = (parent.unwrap(), next(&told));
        assert!(timeout != NEVER || parent.cancel());
        assert_eq!(next(&woken), [Err(JobError::Cancelled), Err(JobError::Cancelled)]);
        check_survivors(&mesh, survivors);
    }
}

#[test]
fn an_async_parent_ends_the_same_children() {
    let ((tell, told), (_runtime, builder)) = (unbounded(), on_tokio(one_worker()));
    let mesh = start(builder.task(PARENT.run_async(move |(), job| {
        let tell = tell.clone();
        async move {
            let ([_keyed, step], survivors) = brood(&job.mesh())?;
            tell.send(survivors).unwrap();
            Ok(step.await?)
        }
    })));
    let parent = mesh.job(PARENT, &()).submit().unwrap();
    let survivors = next(&told);
    parent.cancel();
    check_survivors(&mesh, survivors);
}

/// A future that is always being polled sees its cancellation before the canceller has come to its children.
#[test]
fn a_busy_async_parent_ends_its_children_too() {
    let ((tell, told), (_runtime, builder)) = (unbounded(), on_tokio(one_worker()));
    let mesh = start(builder.task(PARENT.run_async(move |(), job| {
        let tell = tell.clone();
        async move {
            let _held = job.mesh().job(CHILD, &0).delay(NEVER).submit()?;
            tell.send(())?;
            std::future::poll_fn(|context| (context.waker().wake_by_ref(), std::task::Poll::Pending).1).await
        }
    })));
    // Telling a listener of the job's end keeps the canceller for longer.
    let _events = mesh.job_events();
    for _ in 0..500 {
        let parent = mesh.job(PARENT, &()).submit().unwrap();
        next(&told);
        parent.cancel();
        eventually("the child ended", || mesh.snapshot().unfinished == 0);
    }
}

#[test]
fn a_cancellation_reaches_the_end_of_a_long_line_of_descendants() {
    let ((tell, told), (_runtime, builder)) = (unbounded(), on_tokio(one_worker()));
    let task = CHILD.run_async(move |depth, job| {
        let tell = tell.clone();
        async move {
            if depth == 0 {
                tell.send(())?;
                std::future::pending::<()>().await;
            }
            Ok(job.mesh().job(CHILD, &(depth - 1)).submit_async().await?.await?)
        }
    });
    let mesh = builder.task(task).start().unwrap();
    let ancestor = mesh.job(CHILD, &20_000).submit().unwrap();
    next(&told);
    ancestor.cancel();
    eventually("all ended", || mesh.snapshot().counters.cancelled == 20_001);
}

#[test]
fn a_parent_that_succeeds_may_hand_its_childs_ticket_on() {
    let mesh = start(one_worker());
    let parent = mesh.submit_fn(|_| Mesh::current().unwrap().job(CHILD, &7).delay(MOMENT).submit().unwrap());
    assert_eq!(output(outcome(parent.unwrap()).unwrap()), Ok(7));
}

#[test]
fn a_child_takes_its_parents_priority_unless_it_has_its_own() {
    let mesh = start(one_worker());
    let parent = mesh.with(options().priority(Priority::High)).submit_fn(|_| {
        let mesh = Mesh::current().unwrap();
        let child = || mesh.job(CHILD, &0).delay(NEVER);
        [child().submit().unwrap().id(), child().priority(Priority::Low).submit().unwrap().id()]
    });
    let priorities = outcome(parent.unwrap()).unwrap().map(|id| mesh.find(id).unwrap().options.priority);
    assert_eq!(priorities, [Some(Priority::High), Some(Priority::Low)]);
}
