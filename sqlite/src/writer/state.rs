//! What the writer owns, and how it joins and leaves the file.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rootmesh_core::JobId;
use rootmesh_core::store::{Host, Member, Outcome, Reply, Watched};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::company::{Company, log_deaths};
use super::counter::{Counter, Work};
use super::health::Health;
use crate::error::SqliteError;
use crate::file::{self, Location, Presence, patiently};
use crate::options::{Durability, Options};
use crate::tables::{Counts, Edit, Retention, members};

/// More ids than a power cut can make the file forget.
const LOST_IDS: i64 = 1_000_000_000;
/// The log goes into the file at 16 MiB, and is cut back to a little more if it has grown past that.
const TUNING: &str =
    "PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 20000000; PRAGMA cache_size = -16384;
                      PRAGMA temp_store = MEMORY";

/// What needs a commit though nobody has asked for one.
#[derive(Default)]
pub(super) struct Chores {
    pub claim: bool,
    pub tidy: bool,
    pub prune: bool,
    /// A write to find out whether a failure has passed.
    pub probe: bool,
}

pub(crate) struct Writer {
    /// It closes before the presence goes, which is what tells a forked child that the file is open.
    pub(super) db: Connection,
    pub(super) location: Location,
    pub(super) options: Options,
    pub(super) host: Arc<dyn Host>,
    pub(super) counter: Arc<Counter>,
    pub(super) work: Work,
    pub(super) chores: Chores,
    pub(super) company: Company,
    pub(super) health: Health,
    /// How often each job is watched.
    pub(super) watches: HashMap<JobId, usize>,
    /// As of the last transaction. Every job that had ended by then has been told to the host.
    pub(super) counts: Counts,
    pub(super) next_due: Option<SystemTime>,
    /// SQLite's `data_version`, which another connection's commit changes.
    pub(super) version: i64,
    pub(super) started: Instant,
}

impl Writer {
    pub fn join(location: Location, options: Options, host: Arc<dyn Host>) -> Result<Writer, SqliteError> {
        let presence = Presence::new(&location);
        let me = Member { id: presence.id.clone(), handlers: host.handlers().to_vec(), workers: 0, jobs: 0 };
        let syncs = options.durability == Durability::PowerCut;
        let mut company = Company { presence, number: 0, me, syncs, members: Vec::new(), has_host: false };
        let (db, failed) = (file::connect(&location, options.adopt, false)?, |error| location.error(error));
        db.execute_batch(TUNING).map_err(failed)?;
        let transaction =
            patiently(|| Transaction::new_unchecked(&db, TransactionBehavior::Immediate)).map_err(failed)?;
        company.presence.show(&location).map_err(|cause| SqliteError::cannot_open(&location.path, cause))?;
        let counts = enter(transaction, &mut company, &location).map_err(failed)?;
        file::set_durability(&db, options.durability).map_err(failed)?;
        let (counter, started) = (Arc::new(Counter::new(Arc::clone(&host))), Instant::now());
        let (work, chores, health, watches, next_due, version) = Default::default();
        let writer = Writer {
            db,
            location,
            options,
            host,
            counter,
            work,
            chores,
            company,
            health,
            watches,
            counts,
            next_due,
            version,
            started,
        };
        writer.publish_members();
        writer.publish();
        Ok(writer)
    }

    pub fn counter(&self) -> Arc<Counter> {
        Arc::clone(&self.counter)
    }

    pub fn member(&self) -> String {
        self.company.me.id.clone()
    }

    /// Hands back all that it holds. The commit waits for the disk, and so takes the earlier ones with it.
    pub(super) fn leave(&self) -> rusqlite::Result<()> {
        file::set_durability(&self.db, Durability::PowerCut)?;
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        members::remove(&transaction, self.company.number, false)?;
        transaction.commit()
    }

    /// `None` for a member that only submits and looks, since its settings may not be those of the store's owner.
    pub(super) fn retention(&self) -> Option<Retention> {
        let settings = self.host.settings();
        (!self.host.handlers().is_empty()).then(|| Retention {
            results: (self.options.keep_results.max(settings.keep_keys), settings.max_key_bytes),
            failures: (settings.keep_failed, settings.max_failed_bytes),
            keep_keys: settings.keep_keys,
            uptime: self.started.elapsed(),
            least_age: if self.company.is_alone() { Duration::ZERO } else { Duration::from_secs(1) },
        })
    }

    pub(super) fn publish(&self) {
        let problem = self.health.problem().map(SqliteError::to_string);
        let mut status = self.counter.status.lock();
        status.connected = self.health.ruin.is_none();
        if status.backlog != self.counts.unfinished {
            status.backlog = self.counts.unfinished.clone();
        }
        if status.problem != problem {
            status.problem = problem.clone();
            drop(status);
            match problem {
                Some(problem) => log::error!("{problem}"),
                None => log::info!("{:?} takes jobs again", self.location.path),
            }
        }
    }

    pub(super) fn publish_members(&self) {
        let members = self.company.members.iter().map(|row| &row.member);
        self.counter.status.lock().members = members.filter(|member| !member.handlers.is_empty()).cloned().collect();
    }

    pub(super) fn reply_and_watch(&mut self, job: Result<Watched, rootmesh_core::Error>, reply: Reply<Watched>) {
        if let Ok(Watched { id, outcome: None, .. }) = &job {
            *self.watches.entry(*id).or_default() += 1;
        }
        reply.send(job);
    }

    pub(super) fn tell_watchers(&mut self, id: JobId, outcome: Outcome) {
        if self.watches.remove(&id).is_some() {
            self.host.handle_finished(id, outcome);
        }
    }
}

fn enter(transaction: Transaction, company: &mut Company, location: &Location) -> rusqlite::Result<Counts> {
    let mut edit = Edit::new(&transaction, SystemTime::now(), Duration::ZERO)?;
    let dead = company.bury(edit.db, location)?;
    file::sweep(location);
    company.number = members::enrol(edit.db, None, &company.me, company.syncs)?;
    company.refresh(edit.db)?;
    // With no survivor it may have been a power cut, and such a member may have given out ids that the file lacks.
    if company.is_alone() && dead.iter().any(|row| !row.syncs) {
        edit.counts.last_id += LOST_IDS;
    }
    let counts = edit.close()?;
    transaction.commit()?;
    log_deaths(&dead, location);
    Ok(counts)
}

/// After a panic too, no caller is left waiting.
impl Drop for Writer {
    fn drop(&mut self) {
        self.counter.close();
        self.counter.take(&mut self.work, Duration::ZERO);
        self.counter.status.lock().connected = false;
    }
}
