//! apalis and River, each set to look for jobs every millisecond, which is as often as River allows.

#[path = "../lanes.rs"]
mod lanes;

use std::error::Error;
use std::time::Duration;

use apalis::prelude::*;
use apalis_sqlite::{Config, SqliteStorage};
use lanes::ARGUMENTS;
use riverqueue::migrate::SqliteMigrator;
use riverqueue::sqlx::SqlitePool;
use riverqueue::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use riverqueue::{Client, Job, JobArgs, QueueConfig, WorkContext, WorkOutcome, Workers};
use serde::{Deserialize, Serialize};

const POLL: Duration = Duration::from_millis(1);

#[derive(Clone, Debug, Deserialize, JobArgs, Serialize)]
#[river(kind = "empty")]
struct Empty {
    lane: usize,
}

/// One connection, so that no writer sleeps on another's lock.
async fn connect() -> Result<SqlitePool, Box<dyn Error>> {
    let sync = if ARGUMENTS.syncs { SqliteSynchronous::Full } else { SqliteSynchronous::Normal };
    let options = SqliteConnectOptions::new().filename(&ARGUMENTS.file).create_if_missing(true);
    let options = options.journal_mode(SqliteJournalMode::Wal).synchronous(sync);
    Ok(SqlitePoolOptions::new().max_connections(1).connect_with(options).await?)
}

/// A lane goes on once its handler has run, without waiting for the outcome to be written. That favours apalis.
async fn apalis() -> Result<(), Box<dyn Error>> {
    async fn empty(lane: usize) -> Result<(), BoxDynError> {
        lanes::finish(lane);
        Ok(())
    }
    // Its set-up turns syncing off on the connection that it uses.
    SqliteStorage::setup(&connect().await?).await?;
    let pool = connect().await?;
    let storage =
        move || SqliteStorage::<usize>::new(&pool).with_config(Config::default().queue("empty").batch_size(64));
    let backend = storage().poll_with_strategy(Strategy::new().interval(POLL));
    tokio::spawn(WorkerBuilder::new("worker").backend(backend).build(empty).run());
    lanes::measure(move |lane| {
        let mut storage = storage();
        async move { storage.push(lane).await.unwrap() }
    })
    .await
}

/// As with apalis, a lane does not wait for the outcome, which River writes in batches on a timer.
async fn river() -> Result<(), Box<dyn Error>> {
    async fn empty(_: WorkContext, job: Job<Empty>) -> Result<WorkOutcome, std::io::Error> {
        lanes::finish(job.args.lane);
        Ok(WorkOutcome::Complete)
    }
    let (pool, mut workers) = (connect().await?, Workers::new());
    SqliteMigrator::new(pool.clone()).migrate_up().await?;
    workers.add_fn(empty)?;
    let queue = QueueConfig::new(64).with_fetch_poll_interval(POLL);
    let client = Client::builder(pool).workers(workers).fetch_cooldown(POLL).queue("default", queue).build()?;
    let _run = client.start()?;
    lanes::measure(move |lane| {
        let client = client.clone();
        async move { _ = client.insert(Empty { lane }).await.unwrap() }
    })
    .await
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    if ARGUMENTS.queue == "river" { river().await } else { apalis().await }
}
