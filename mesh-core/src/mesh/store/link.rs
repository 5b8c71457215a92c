//! A mesh's attachment to its store, from the start to the shutdown.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use super::candidate::Candidate;
use super::desk::Desk;
use super::feeder::Feeder;
use super::pauses::Pauses;
use super::records::{Held, Outcome};
use super::seam::{Abilities, Host, Room, Store};
use super::session::Session;
use super::timetable::Timetable;
use crate::mesh::control::supervisor::STAFF_STACK;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::Error;
use crate::mesh::ids::JobId;
use crate::mesh::leadership::{Mandate, Schedule, Term};
use crate::mesh::observe::{ClusterStatus, Snapshot};
use crate::mesh::settings::Settings;
use crate::mesh::state::Shared;

pub(crate) struct Link {
    pub desk: Arc<Desk>,
    candidate: Candidate,
    timetable: Timetable,
    face: Arc<Face>,
}

/// The mesh as its store sees it. Until the link has started, it has no room.
struct Face {
    shared: Weak<Shared>,
    store: Weak<dyn Store>,
    handlers: Vec<String>,
    settings: Settings,
    pauses: Pauses,
    link: OnceLock<Weak<Link>>,
}

impl Face {
    fn with<T>(&self, act: impl FnOnce(&Shared, &Link) -> T) -> Option<T> {
        Some(act(&*self.shared.upgrade()?, &*self.link.get()?.upgrade()?))
    }
}

impl Host for Face {
    fn handlers(&self) -> &[String] {
        &self.handlers
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn room(&self) -> Room {
        let none = || Room { by_handler: vec![0; self.handlers.len()], ..Room::default() };
        self.with(|shared, link| link.desk.feeder.room(shared)).unwrap_or_else(none)
    }

    fn handle_job(&self, job: Held) {
        self.with(|shared, link| link.desk.feeder.handle_job(shared, job));
    }

    fn handle_withdrawn(&self, id: JobId) {
        self.with(|shared, link| link.desk.feeder.handle_withdrawn(shared, id));
    }

    fn handle_finished(&self, id: JobId, outcome: Outcome) {
        self.with(|_, link| link.desk.session.handle_finished(id, outcome));
    }

    fn handle_vacancy(&self) {
        self.with(|shared, link| {
            link.candidate.has_hint.store(true, SeqCst);
            shared.changed.notify();
        });
    }

    fn handle_pauses(&self, value: &Value) {
        if self.shared.upgrade().is_some_and(|shared| self.pauses.handle_record(&shared, value)) {
            self.with(|_, link| link.store().wake());
        }
    }

    fn wake_after(&self, wait: Duration) {
        let store = self.store.clone();
        if let Some(shared) = self.shared.upgrade() {
            shared.timer.set_task(wait, move || store.upgrade().iter().for_each(|store| store.wake()));
        }
    }
}

impl Link {
    pub fn attach(
        shared: &Arc<Shared>,
        store: Arc<dyn Store>,
        mandate: Arc<Mandate>,
        schedules: Vec<(String, Schedule)>,
    ) -> Result<Arc<Link>, Error> {
        let (handlers, settings, mesh) = (shared.handlers.names(), shared.settings.clone(), Arc::downgrade(shared));
        // A process that only submits would keep the lease from those that have something to do with it.
        let has_duties = !handlers.is_empty() || !shared.leader_tasks.is_empty();
        let (pauses, link) = Default::default();
        let face = Face { shared: mesh.clone(), store: Arc::downgrade(&store), handlers, settings, pauses, link };
        let face = Arc::new(face);
        let abilities = store.attach(Arc::clone(&face) as _)?;
        let stands = abilities.runs_jobs && (has_duties || abilities.cluster.is_some());
        let session = Arc::new(Session {
            shared: mesh,
            store,
            abilities,
            mandate,
            followers: Default::default(),
            heritages: Default::default(),
        });
        let desk = Arc::new(Desk::new(Arc::clone(&session), Feeder::new(shared, Arc::clone(&session))));
        let link = Timetable::new(Arc::clone(&desk), schedules).and_then(|timetable| {
            face.pauses.read(shared, &*session.store)?;
            Ok(Link { desk, timetable, candidate: Candidate::new(Arc::clone(&session), stands)?, face })
        });
        if link.is_err() {
            session.store.detach();
        }
        link.map(Arc::new)
    }

    /// Takes jobs from now on, and stands for the lease.
    pub fn start(self: &Arc<Self>, shared: &Arc<Shared>) -> Result<(), Error> {
        let (link, mesh) = (Arc::clone(self), Arc::clone(shared));
        let body = move || Here::enter(&mesh, Seat::Staff, || link.candidate.run(&mesh, &link.timetable));
        shared.roster.spawn("rm-lease".to_owned(), STAFF_STACK, Arc::default(), body)?;
        self.face.link.get_or_init(|| Arc::downgrade(self));
        self.store().wake();
        Ok(())
    }

    pub fn store(&self) -> &Arc<dyn Store> {
        &self.desk.session.store
    }

    pub fn abilities(&self) -> &Abilities {
        &self.desk.session.abilities
    }

    pub fn serve_schedules(&self, term: &Term) {
        self.timetable.lead(term);
    }

    pub fn last_slot(&self, place: usize, schedule: &Schedule) -> Result<Option<SystemTime>, Error> {
        self.timetable.last_slot(place, schedule)
    }

    /// Refuses a name that no member has, and that no job or pause has either.
    pub fn set_paused(&self, shared: &Shared, handler: &str, is_on: bool) -> Result<(), Error> {
        let (status, mut known) = (self.store().status(), self.face.pauses.handlers());
        let theirs = status.members.into_iter().flat_map(|member| member.handlers);
        known.extend(theirs.chain(status.backlog.into_keys()).chain(shared.handlers.names()));
        if !known.contains(handler) {
            return Err(Error::UnknownHandler { name: handler.to_owned(), known: known.into_iter().collect() });
        }
        self.face.pauses.write(shared, &**self.store(), handler, is_on)
    }

    pub fn expect_stop(&self) {
        self.desk.feeder.expect_stop();
    }

    /// Adds what the store knows.
    pub fn describe(&self, shared: &Shared, snapshot: &mut Snapshot) {
        let (status, Abilities { member, cluster, runs_jobs, .. }) = (self.store().status(), self.abilities());
        let lease = self.candidate.lease.lock();
        snapshot.backlog.values_mut().for_each(|jobs| *jobs = 0);
        snapshot.backlog.extend(status.backlog);
        for entry in shared.handlers.iter().filter(|entry| entry.pause.is_on()) {
            *snapshot.backlog.entry(entry.name.to_string()).or_default() += entry.pause.jobs();
        }
        for handler in self.face.pauses.handlers() {
            snapshot.by_handler.entry(handler).or_default().paused = true;
        }
        for (handler, since) in status.oldest {
            let age = &mut snapshot.by_handler.entry(handler).or_default().oldest_age;
            *age = since.elapsed().ok().max(*age);
        }
        snapshot.problem = snapshot.problem.take().or(status.problem.clone());
        snapshot.cluster = cluster.clone().map(|name| ClusterStatus {
            name,
            member: runs_jobs.then(|| member.clone()),
            members: status.members,
            leader: lease.leader(Instant::now()).map(str::to_owned),
            epoch: lease.epoch(),
            connected: status.connected,
            problem: status.problem,
            set_aside: status.set_aside,
        });
    }

    pub(super) fn close(&self, shared: &Arc<Shared>) {
        self.desk.feeder.close();
        if self.face.link.get().is_some() {
            shared.changed.wait(|| self.candidate.has_left.load(SeqCst).then_some(()));
        }
        self.store().detach();
        self.desk.close(shared);
    }
}
