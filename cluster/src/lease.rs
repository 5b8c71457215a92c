//! The cluster's leadership: one key, written only on condition that it has not changed.
//!
//! A candidate takes the key once it has seen one revision stand for a whole lease. The holder's term ends three quarters
//! of a lease after it *sent* its last successful write, which is before anyone saw that revision. So terms cannot
//! overlap unless one process's clock runs a third faster than another's.
//!
//! Revisions go back when NATS loses writes, and every member that remembers an epoch may be gone by then. So an epoch is
//! the highest of the winning write's revision, the last epoch plus one, and the milliseconds since 1970.

use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use rootmesh_core::outside::Outside;
use rootmesh_core::{Epoch, Term};
use tokio::time::{sleep, sleep_until, timeout};

use crate::records::{LeaseRecord, encode};
use crate::server::Failure;
use crate::session::{LEASE_KEY, Phase, Session, Sighting};

/// How long leader tasks get to return before the lease is handed back.
const GRACE: Duration = Duration::from_secs(1);

/// Follows the lease until the process leaves. A member also stands for it, and runs `lead` in each of its terms.
pub(crate) async fn follow<F: Future<Output = ()>>(session: Arc<Session>, lead: impl Fn(Term) -> F) {
    let campaign = async {
        loop {
            match (session.read_lease().await, &session.local) {
                (Ok(seen), Some(local)) => stand(&session, local, seen, &lead).await,
                (Ok(_), None) => {}
                (Err(failure), _) => session.server.warn("read the lease", &failure),
            }
            tokio::select! {
                () = sleep(session.settings.lease / 20) => {}
                () = session.vacated.notified() => {}
            }
        }
    };
    tokio::select! {
        () = campaign => {}
        () = session.reaches(Phase::Leaving) => {}
    }
    if let Some(local) = &session.local {
        hand_back(&session, local).await;
    }
}

async fn stand<F: Future<Output = ()>>(session: &Session, local: &Outside, seen: Sighting, lead: impl Fn(Term) -> F) {
    local.handle_epoch(seen.epoch);
    // A record in our own name is left from a term that has ended, or from a winning write that was confirmed too late.
    if !(seen.has_lapsed() || seen.holder.as_ref() == Some(&session.id)) || local.is_closed() {
        return;
    }
    let clock = UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let (floor, sent) = (Epoch(seen.epoch.0.saturating_add(1).max(clock)), Instant::now());
    let Ok(won) = write(session, Some(&session.id), floor, true, seen.revision).await else { return };
    let until = sent + session.settings.lease * 3 / 4;
    let Some(term) = local.begin_term(floor.max(Epoch(won.revision)), until) else { return };
    log::info!("{} leads the cluster {} in epoch {}", session.id, session.names.cluster, term.epoch());
    *session.term.lock() = Some(term.clone());
    let duties = async {
        lead(term.clone()).await;
        term.ended().await;
    };
    tokio::select! {
        () = renew(session, &term, won.revision, until) => {}
        () = duties => {}
    }
    Outside::end_term(&term);
    log::warn!(
        "{} no longer leads the cluster {}: epoch {} has ended",
        session.id,
        session.names.cluster,
        term.epoch()
    );
}

/// Returns when the term is over.
async fn renew(session: &Session, term: &Term, mut revision: u64, mut until: Instant) {
    let lease = session.settings.lease;
    while !term.has_ended() {
        let renewal = async {
            sleep(lease / 10).await;
            let sent = Instant::now();
            match write(session, Some(&session.id), term.epoch(), false, revision).await {
                Ok(written) => return Some((written.revision, sent + lease * 3 / 4)),
                Err(failure) => session.server.warn("renew the lease", &failure),
            }
            // A write that timed out may have landed. Its revision is adopted, but earns no time.
            match session.read_lease().await {
                Ok(seen) if seen.holder.as_ref() != Some(&session.id) || seen.epoch != term.epoch() => None,
                Ok(seen) => Some((seen.revision, until)),
                Err(_) => Some((revision, until)),
            }
        };
        (revision, until) = tokio::select! {
            biased;
            () = sleep_until(until.into()) => return,
            renewed = renewal => match renewed {
                Some(renewed) => renewed,
                None => return,
            },
        };
        Outside::extend_term(term, until);
    }
}

async fn hand_back(session: &Session, local: &Outside) {
    session.term.lock().iter().for_each(Outside::end_term);
    let tasks_return = async {
        while local.runs_leader_tasks() {
            sleep(Duration::from_millis(2)).await;
        }
    };
    let _ = timeout(GRACE, tasks_return).await;
    // It is read first, as a write of ours may have been cut off on its way.
    let release = || async {
        let seen = session.read_lease().await?;
        if seen.holder.as_ref() == Some(&session.id) {
            write(session, None, seen.epoch, false, seen.revision).await?;
        }
        Ok::<_, Failure>(())
    };
    if session.server.is_connected() && release().await.is_err() {
        let _ = release().await;
    }
}

async fn write(
    session: &Session,
    holder: Option<&str>,
    epoch: Epoch,
    winning: bool,
    after: u64,
) -> Result<Sighting, Failure> {
    let record = LeaseRecord { holder: holder.map(str::to_owned), epoch, winning, lease: session.settings.lease };
    let revision = session.server.store(session.names.key(LEASE_KEY), encode(&record, &[]), Some(after)).await?;
    if holder.is_none() {
        session.server.tell(session.names.subject("vacated"), bytes::Bytes::new()).await;
    }
    Ok(session.note_lease(revision, None, Some(record)))
}
