//! The `tracing` feature.

use std::task::{Context, Waker};

use rootmesh_core::store::Memory;
use rootmesh_core::{Mesh, Task};
use tracing::{Span, info_span};

const BLOCKING: Task<(), String> = Task::new("blocking");
const ASYNC: Task<(), String> = Task::new("async");

fn current() -> String {
    Span::current().metadata().map_or("none", |span| span.name()).to_owned()
}

#[test]
fn every_kind_of_job_runs_in_its_submitters_span_and_in_no_other() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    for builder in [Mesh::builder(), Mesh::builder().store(Memory::default())] {
        let mesh = builder
            .workers(1)
            .spawner(|mut future| {
                std::thread::spawn(move || future.as_mut().poll(&mut Context::from_waker(Waker::noop())));
            })
            .task(BLOCKING.run(|(), _| Ok(current())))
            .task(ASYNC.run_async(async |(), _| Ok(current())))
            .start()
            .unwrap();
        let spans = || {
            let tasks = [BLOCKING, ASYNC].map(|task| mesh.job(task, &()).submit().unwrap().wait().unwrap());
            (tasks, mesh.submit_fn(|_| current()).unwrap().wait().unwrap())
        };
        let all = |name: &str| ([name, name].map(str::to_owned), name.to_owned());
        assert_eq!(info_span!("request").in_scope(spans), all("request"));
        assert_eq!(spans(), all("none"));
    }
}
