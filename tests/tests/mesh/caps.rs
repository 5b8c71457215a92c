use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use rootmesh_core::{Handler, JobError, Mesh};

use crate::support::*;

#[test]
fn a_capped_handler_may_fill_the_mesh_with_its_own_jobs() {
    let crawl = Handler::new(|job| {
        if job.payload().len() < 3 {
            Mesh::current().unwrap().submit_batch("crawl", vec![[job.payload(), b"/"].concat(); 10])?;
        }
        Ok(vec![])
    });
    let mesh = shaped(5, 1, 4).max_jobs(20).add_handler("crawl", crawl.max_running(2)).start().unwrap();
    mesh.submit("crawl", "").unwrap();
    eventually("every page was crawled", || mesh.snapshot().counters.succeeded == 1111);
}

#[test]
fn capped_handlers_may_wait_for_each_other_and_those_that_do_not_wait_keep_to_the_cap() {
    let hop = |next: &'static str| {
        let active = Arc::new(AtomicUsize::new(0));
        let work = move || {
            let others = active.fetch_add(1, SeqCst);
            std::thread::yield_now();
            active.fetch_sub(1, SeqCst);
            if others == 0 { Ok(()) } else { Err("two ran at once") }
        };
        let handler = Handler::new(move |job| {
            work()?;
            if let Some(rest) = job.payload().get(1..) {
                Mesh::current().unwrap().submit(next, rest)?.wait()?;
            }
            Ok(work().map(|()| vec![])?)
        });
        handler.max_running(1)
    };
    let mesh = shaped(5, 1, 4).add_handler("a", hop("b")).add_handler("b", hop("a")).start().unwrap();
    let tickets: Vec<_> = (0..100).map(|n| mesh.submit(["a", "b"][n % 2], "1234").unwrap()).collect();
    tickets.into_iter().for_each(|ticket| assert_eq!(outcome(ticket), Ok(vec![])));
}

#[test]
fn a_waiting_job_lends_its_place_to_no_job_that_nobody_waits_for() {
    let gate = Gate::new();
    let post = gate.post();
    let parent = Handler::new(move |_| {
        let post = post.clone();
        Ok(Mesh::current().unwrap().submit_fn(move |job| post.wait(job))?.wait().map(|_| vec![])?)
    });
    let mesh = shaped(3, 1, 2).add_handler("parent", parent.max_running(1)).start().unwrap();
    mesh.submit("parent", "").unwrap();
    gate.arrival();
    mesh.submit("parent", "").unwrap();
    outcome(mesh.submit_fn(|_| ()).unwrap()).unwrap();
    assert_eq!(mesh.snapshot().counters.submitted, 4, "the second parent has begun");
}

fn fetch_behind(gate: &Gate) -> Handler {
    let post = gate.post();
    Handler::new(move |job| {
        if job.payload() == b"hang" && job.node().0 != 4 {
            post.wait(job);
        }
        Ok(vec![])
    })
}

#[test]
fn hung_attempts_lose_their_places() {
    let gate = Gate::new();
    let mesh =
        shaped(3, 1, 2).abandon_after(MOMENT).add_handler("fetch", fetch_behind(&gate).max_running(2)).start().unwrap();
    let hung = mesh.with(options().timeout(MOMENT)).submit("fetch", "hang").unwrap();
    assert_eq!(outcome(hung), Err(JobError::TimedOut));
    assert_eq!(outcome(mesh.submit("fetch", "").unwrap()), Ok(vec![]));
}

#[test]
fn an_attempt_that_hangs_on_a_dead_node_loses_its_place() {
    let gate = Gate::new();
    let mesh =
        shaped(3, 1, 3).abandon_after(MOMENT).add_handler("fetch", fetch_behind(&gate).max_running(1)).start().unwrap();
    let ticket = mesh.submit("fetch", "hang").unwrap();
    gate.arrival();
    mesh.kill_many(&[rootmesh_core::NodeId(2), rootmesh_core::NodeId(3)]).unwrap();
    mesh.add_node().unwrap();
    assert_eq!(outcome(ticket), Ok(vec![]));
}
