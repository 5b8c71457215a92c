#[path = "../lanes.rs"]
mod lanes;

use std::sync::Arc;

use effectum::{Error, Job, JobRunner, Queue, RunningJob, Worker};
use lanes::ARGUMENTS;

async fn empty(job: RunningJob, _: ()) -> Result<(), Error> {
    job.complete(()).await?;
    lanes::finish(job.json_payload()?);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // It has no setting for this. It always asks for `synchronous = normal`, and leaves the journal mode as it finds it.
    // So on a new file each commit waits for the disk, and on one in WAL mode none does.
    if !ARGUMENTS.syncs {
        rusqlite::Connection::open(&ARGUMENTS.file)?.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
    }
    let queue = Arc::new(Queue::new(ARGUMENTS.file.as_ref()).await?);
    let runner = JobRunner::builder("empty", empty).build();
    let _worker = Worker::builder(&queue, ()).max_concurrency(64).jobs([runner]).build().await?;
    lanes::measure(move |lane| {
        let queue = Arc::clone(&queue);
        async move { _ = Job::builder("empty").json_payload(&lane).unwrap().add_to(&queue).await.unwrap() }
    })
    .await
}
