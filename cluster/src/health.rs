//! Whether a job could run now. The round that finds this out also mends what it can: it makes again the streams and
//! consumers that are gone, and makes room for results. It also counts the backlog, and reads the pauses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::future::try_join_all;
use rootmesh_core::JobState;
use tokio::time::{sleep, timeout};

use crate::error::Error;
use crate::job::Job;
use crate::layout::{self, Progress, Queue, Stream, Tries};
use crate::names::escape;
use crate::registers::PAUSES;
use crate::session::Session;

/// The least room, in bytes, that an outcome needs with its subject and headers.
const SMALLEST_OUTCOME: u64 = 256;
/// Bounds a round, so that a long clearing holds up no other check.
const RECEIPTS_PER_ROUND: usize = 8;

type Backlog = BTreeMap<String, Progress>;

/// Runs until it is dropped. A failed request or a deleted consumer brings the next round forward.
pub(crate) async fn watch(session: Arc<Session>, queues: Vec<Arc<Queue>>) {
    let mut known_problem = None;
    loop {
        let period = session.heartbeat_period().min(Duration::from_secs(2).max(session.crowd_period()));
        sleep(period / 10).await;
        if known_problem.is_none() {
            let _ = timeout(period, session.server.trouble.notified()).await;
        }
        let found = if session.server.is_connected() { round(&session, &queues).await.err() } else { None };
        *session.finding.lock() = found;
        let problem = session.problem();
        match (&known_problem, &problem) {
            (None, Some(problem)) => log::warn!("the cluster {} can run no job: {problem}", session.names.cluster),
            (Some(_), None) => log::warn!("the cluster {} can run jobs again", session.names.cluster),
            _ => {}
        }
        known_problem = problem;
    }
}

/// Returns what keeps jobs from running, as an error.
pub(crate) async fn round(session: &Session, queues: &[Arc<Queue>]) -> Result<(), String> {
    let Session { server, names, settings, .. } = session;
    let connections = server.connections();
    let text = |error: Error| error.to_string();
    let mut results = session.provide_streams(Tries::One).await.map_err(text)?;
    let provided = queues.iter().map(|queue| queue.provide(server, names, settings, Tries::One));
    let own = queues.iter().zip(try_join_all(provided).await.map_err(text)?);
    let backlog = own.map(|(queue, progress)| (queue.handler.clone(), progress)).collect();
    // Servers go on answering reads for a while after they have lost their quorum. Only a write proves it.
    if session.runs_jobs {
        let written = server.store(server.to_bucket(names.key("probe")), Bytes::new(), None).await;
        written.map_err(|failure| text(failure.during("store a write, which needs a majority of its cluster")))?;
    }
    session.checked_connection.store(connections, Ordering::Relaxed);
    if let Ok(Some(backlog)) = timeout(server.timeout, with_other_handlers(session, backlog)).await {
        *session.backlog.lock() = backlog.iter().map(|(handler, it)| (handler.clone(), it.unfinished)).collect();
        if let Ok(Some(oldest)) = timeout(server.timeout, oldest_waiting(session, &backlog)).await {
            *session.oldest.lock() = oldest;
        }
    }
    // The word of a change may have been lost.
    if let Ok(Ok(Some((_, pauses)))) = timeout(server.timeout, session.read_register(PAUSES)).await {
        session.host.handle_pauses(&pauses);
    }

    let is_nearly_full = |results: &Stream| results.room() < results.max_bytes() / 8;
    let mut is_wanted = session.wants_room.swap(false, Ordering::Relaxed);
    for _ in 0..RECEIPTS_PER_ROUND {
        if !(std::mem::take(&mut is_wanted) || is_nearly_full(&results)) {
            break;
        }
        if !session.redeem_oldest_receipt().await.map_err(|failure| text(failure.during("make room for results")))? {
            break;
        }
        server.trouble.notify_one();
        results = session.provide_streams(Tries::One).await.map_err(text)?;
    }
    if results.room() < SMALLEST_OUTCOME { Err(session.results_are_full()) } else { Ok(()) }
}

/// Adds the backlog of the handlers that this process lacks.
async fn with_other_handlers(session: &Session, mut backlog: Backlog) -> Option<Backlog> {
    let Session { server, names, .. } = session;
    let handlers = layout::handlers(server, names).await.ok()?;
    let others = handlers.iter().filter(|&name| !backlog.contains_key(name));
    let others: Vec<Queue> = others.filter_map(|name| Queue::new(names, name).ok()).collect();
    let counts = try_join_all(others.iter().map(|queue| queue.progress(server))).await.ok()?;
    backlog.extend(others.into_iter().zip(counts).map(|(queue, progress)| (queue.handler, progress)));
    Some(backlog)
}

/// For each handler, since when a job has been due: its first if that waits, or else the first that no member was given.
async fn oldest_waiting(session: &Session, backlog: &Backlog) -> Option<BTreeMap<String, SystemTime>> {
    let Session { server, names, .. } = session;
    let mut oldest = BTreeMap::new();
    for (handler, progress) in backlog.iter().filter(|(_, progress)| progress.unfinished > 0) {
        let subject = names.subject(format_args!("job.{}.*", escape(handler).ok()?));
        for from in [1, progress.given + 1] {
            let Some(first) = server.next(&names.jobs, &subject, from).await.ok()? else { break };
            let Ok(job) = Job::read(&first.subject, first.time, &first.bytes) else { continue };
            let mut given = [(handler.clone(), progress.given)].into();
            if session.unfinished(&job, first.sequence, &mut given).await.ok()?.state == JobState::Waiting {
                oldest.insert(handler.clone(), job.first_due().unwrap_or(job.accepted));
                break;
            }
        }
    }
    Some(oldest)
}
