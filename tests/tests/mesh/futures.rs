use std::future::pending;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};
use rootmesh_core::{JobError, Mesh, NodeId, Task, TaskHandler};
use rootmesh_tests::procfs::thread_folders;
use tokio::sync::Semaphore;

use crate::support::*;

const WAIT: Task<u32, u32> = Task::new("wait");

struct Witness(Sender<&'static str>);

impl Drop for Witness {
    fn drop(&mut self) {
        self.0.send("dropped").ok();
    }
}

/// A task that tells of its future's life, and gives its attempt once it has got a permit.
fn watched() -> (TaskHandler, Receiver<&'static str>, Arc<Semaphore>) {
    let ((tell, told), permits) = (unbounded(), Arc::new(Semaphore::new(0)));
    let own = Arc::clone(&permits);
    let task = WAIT.run_async(move |_, job| {
        let (witness, permits) = (Witness(tell.clone()), Arc::clone(&own));
        async move {
            witness.0.send("began")?;
            permits.acquire().await?.forget();
            Ok(job.attempt())
        }
    });
    (task, told, permits)
}

fn busy_node(mesh: &Mesh) -> NodeId {
    mesh.snapshot().nodes.iter().find(|node| node.running > 0).expect("a future counts as running").id
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn thousands_of_jobs_await_at_once_and_add_no_thread() {
    alone(|| {
        let ((task, told, permits), (_runtime, builder)) = (watched(), on_tokio(one_worker()));
        let mesh = builder.task(task).start().unwrap();
        outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
        let threads = thread_folders().count();
        let tickets: Vec<_> = (0..5000).map(|n| mesh.job(WAIT, &n).submit().unwrap()).collect();
        (0..5000).for_each(|_| assert_eq!(next(&told), "began"));
        outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
        assert_eq!(thread_folders().count(), threads);
        permits.add_permits(5000);
        tickets.into_iter().for_each(|ticket| assert_eq!(output(ticket), Ok(1)));
    });
}

#[test]
fn a_cancellation_drops_the_future_and_frees_its_place_under_the_cap() {
    let ((task, told, permits), (_runtime, builder)) = (watched(), on_tokio(one_worker()));
    let mesh = builder.task(task.max_running(1)).start().unwrap();
    let [first, second] = [1, 2].map(|n| mesh.job(WAIT, &n).submit().unwrap());
    assert_eq!(next(&told), "began");
    outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
    first.cancel();
    assert_eq!([next(&told), next(&told)], ["dropped", "began"]);
    permits.add_permits(1);
    assert_eq!([output(first), output(second)], [Err(JobError::Cancelled), Ok(1)]);
}

#[test]
fn a_time_limit_drops_the_future() {
    let ((task, told, _permits), (_runtime, builder)) = (watched(), on_tokio(one_worker()));
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &0).timeout(100 * MOMENT).attempts(1).submit().unwrap();
    assert_eq!(output(ticket), Err(JobError::TimedOut));
    assert_eq!([next(&told), next(&told)], ["began", "dropped"]);
}

#[test]
fn a_nodes_death_drops_the_future_and_costs_no_attempt() {
    let ((task, told, permits), (_runtime, builder)) = (watched(), on_tokio(shaped(3, 1, 2)));
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &0).attempts(1).submit().unwrap();
    assert_eq!(next(&told), "began");
    mesh.kill(busy_node(&mesh)).unwrap();
    let mut events = [next(&told), next(&told)];
    events.sort();
    assert_eq!(events, ["began", "dropped"]);
    permits.add_permits(1);
    assert_eq!(output(ticket), Ok(1));
}

#[test]
fn a_node_that_leaves_waits_for_its_futures() {
    let ((task, told, permits), (_runtime, builder)) = (watched(), on_tokio(shaped(3, 1, 2)));
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &0).submit().unwrap();
    assert_eq!(next(&told), "began");
    let leaver = busy_node(&mesh);
    let workers = || mesh.snapshot().nodes.iter().find(|node| node.id == leaver).map(|node| node.workers);
    let handle = mesh.clone();
    let leaving = std::thread::spawn(move || handle.leave(leaver).unwrap());
    eventually("its worker went", || workers() == Some(0));
    permits.add_permits(1);
    assert_eq!(output(ticket), Ok(1));
    eventually("it went", || leaving.is_finished());
    assert_eq!(told.try_iter().collect::<Vec<_>>(), ["dropped"]);
}

#[test]
fn a_future_that_panics_is_a_crash() {
    let (_runtime, builder) = on_tokio(one_worker());
    let task = WAIT.run_async(async |panics, job| Ok(if job.attempt() <= panics { blow_up("poison") } else { 0 }));
    let mesh = builder.task(task).start().unwrap();
    assert_eq!(output(mesh.job(WAIT, &2).submit().unwrap()), Ok(0));
    let error = output(mesh.job(WAIT, &3).submit().unwrap()).unwrap_err();
    assert!(matches!(error, JobError::Crashed { .. }), "{error}");
    assert!(error.to_string().contains("poison"), "{error}");
}

#[test]
fn a_future_that_its_runtime_drops_is_a_crash() {
    let ((task, told, _permits), (runtime, builder)) = (watched(), on_tokio(one_worker()));
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &0).submit().unwrap();
    assert_eq!(next(&told), "began");
    drop(runtime);
    let error = output(ticket).unwrap_err();
    assert!(matches!(error, JobError::Crashed { .. }), "{error}");
    assert!(error.to_string().contains("runtime"), "{error}");
}

#[test]
fn futures_recurse_in_a_full_mesh_and_through_its_stop() {
    let (_runtime, builder) = on_tokio(one_worker().max_jobs(2).shutdown_timeout(PATIENCE));
    let task = WAIT.run_async(async |depth, job| {
        let (mesh, mut leaves) = (job.mesh(), u32::from(depth == 0));
        let mut children = Vec::new();
        for _ in 0..depth.min(1) * 3 {
            children.push(mesh.job(WAIT, &(depth - 1)).submit_async().await?);
        }
        for child in children {
            leaves += child.await?;
        }
        Ok(leaves)
    });
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &5).submit().unwrap();
    assert_eq!(mesh.shutdown().cut_short, 0);
    assert_eq!(output(ticket), Ok(243));
}

#[test]
fn a_shutdown_that_runs_out_of_time_drops_the_future() {
    let (tell, told) = unbounded();
    let (_runtime, builder) = on_tokio(one_worker());
    let task = WAIT.run_async(move |_, _| {
        let witness = Witness(tell.clone());
        async move {
            witness.0.send("began")?;
            pending().await
        }
    });
    let mesh = builder.task(task).start().unwrap();
    let ticket = mesh.job(WAIT, &0).submit().unwrap();
    assert_eq!(next(&told), "began");
    assert_eq!(mesh.shutdown().cut_short, 1);
    assert_eq!((output(ticket), next(&told)), (Err(JobError::ShutDown), "dropped"));
}

#[test]
fn a_shutdown_does_not_wait_for_the_runtime_that_it_blocks() {
    let ((task, _told, permits), (tell, told)) = (watched(), unbounded());
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let handle = runtime.handle().clone();
        let mesh = Mesh::builder().spawner(move |future| drop(handle.spawn(future))).task(task).start().unwrap();
        let ticket = mesh.job(WAIT, &0).submit().unwrap();
        eventually("it took off", || mesh.snapshot().nodes.iter().any(|node| node.running > 0));
        permits.add_permits(1);
        tell.send(runtime.block_on(async { (mesh.shutdown().complete, ticket.await) })).unwrap();
    });
    assert_eq!(next(&told), (false, Ok(1)));
}
