//! The jobs that this member has claimed.
//!
//! If a worker had to wait for a commit between jobs, the disk would set the pace of quick ones. So while jobs are quick,
//! a commit claims more than the host has room for, and whoever makes room gives it the next. Those stay here, not in the
//! host, so that they can go back to the file, and to an idle process, as soon as the jobs before them prove slow.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rootmesh_core::JobId;
use rootmesh_core::store::{End, Held, Host, Room};

use super::budget::Budget;
use crate::tables::rank_of;

const QUICK: Duration = Duration::from_millis(5);
const MOST_AHEAD: usize = 256;
const SHELF_LIFE: Duration = Duration::from_millis(25);

struct Reserved {
    job: Held,
    handler: usize,
    since: Instant,
}

#[derive(Default)]
struct State {
    /// By rank and id.
    reserved: BTreeMap<(u8, JobId), Reserved>,
    /// What the host has, each with its handler and since when.
    given: HashMap<JobId, (usize, Instant)>,
    /// How many jobs to claim beyond the host's room.
    ahead: usize,
    /// Whether the last job of each handler was.
    is_quick: Vec<bool>,
    is_hungry: bool,
}

pub(crate) struct Reserve {
    host: Arc<dyn Host>,
    state: Mutex<State>,
    /// Held by the one thread that gives out jobs. Only the writer waits for it, so the host may call back meanwhile.
    turn: Mutex<()>,
}

impl State {
    fn take_next(&mut self, room: &Room) -> Option<Held> {
        let awaited =
            room.awaited.iter().flat_map(|&id| [(0, id), (1, id), (2, id)]).find(|key| self.reserved.contains_key(key));
        let fitting =
            self.reserved.iter().take_while(|_| room.jobs > 0).filter(|(_, next)| room.by_handler[next.handler] > 0);
        let key = awaited.or(fitting.map(|(key, _)| *key).next())?;
        let Reserved { job, handler, .. } = self.reserved.remove(&key)?;
        self.given.insert(job.id, (handler, Instant::now()));
        Some(job)
    }
}

impl Reserve {
    pub(super) fn new(host: Arc<dyn Host>) -> Reserve {
        let state = State { is_quick: vec![false; host.handlers().len()], ..State::default() };
        Reserve { host, state: Mutex::new(state), turn: Mutex::new(()) }
    }

    /// Gives the host what it has room for, or leaves that to the thread whose turn it is.
    pub fn feed(&self) {
        let mut state = self.state.lock();
        state.is_hungry = true;
        while state.is_hungry
            && !state.reserved.is_empty()
            && let Some(turn) = self.turn.try_lock()
        {
            state.is_hungry = false;
            drop(state);
            let room = self.host.room();
            let next = self.state.lock().take_next(&room);
            let has_more_room = next.is_some() && (room.jobs > 1 || !room.awaited.is_empty());
            next.into_iter().for_each(|job| self.host.handle_job(job));
            drop(turn);
            state = self.state.lock();
            state.is_hungry |= has_more_room;
        }
    }

    pub fn handle_settled(&self, id: JobId, end: &End) {
        let mut state = self.state.lock();
        let Some((handler, since)) = state.given.remove(&id) else { return };
        let is_quick = matches!(end, End::Done(..) | End::Retry(..)) && since.elapsed() < QUICK;
        state.is_quick[handler] = is_quick;
        state.ahead = if is_quick { MOST_AHEAD.min(state.ahead + 1) } else { state.ahead / 2 };
    }

    /// Adds jobs, and runs `first` before any job is given out.
    pub(super) fn stock(&self, first: impl FnOnce() -> Vec<Held>) {
        let turn = self.turn.lock();
        let (jobs, since) = (first(), Instant::now());
        let mut state = self.state.lock();
        for job in jobs {
            // A member that was wrongly taken for dead may claim a job that it still runs.
            if let (Ok(handler), false) =
                (self.host.handlers().binary_search(&job.handler), state.given.contains_key(&job.id))
            {
                state.reserved.insert((rank_of(&job.options), job.id), Reserved { job, handler, since });
            }
        }
        drop((state, turn));
        self.feed();
    }

    /// For a job that has got its outcome without the host. Call it inside [`Reserve::stock`].
    pub(super) fn withdraw(&self, id: JobId) {
        let mut state = self.state.lock();
        let reserved = [0, 1, 2].map(|rank| state.reserved.remove(&(rank, id)));
        let is_given = state.given.contains_key(&id);
        drop((state, reserved));
        if is_given {
            self.host.handle_withdrawn(id);
        }
    }

    /// How many of so many new jobs, and of those reserved, are likely to be quick.
    pub(super) fn quick_among(&self, new: usize) -> usize {
        let state = self.state.lock();
        state.ahead.min(new + state.reserved.len())
    }

    pub(super) fn ids(&self) -> Vec<JobId> {
        let state = self.state.lock();
        state.given.keys().chain(state.reserved.keys().map(|(_, id)| id)).copied().collect()
    }

    /// Gives up all reserved jobs if one has waited too long.
    pub(super) fn take_stale(&self, now: Instant) -> Vec<JobId> {
        let mut state = self.state.lock();
        if state.reserved.values().all(|reserved| now < reserved.since + SHELF_LIFE) {
            return Vec::new();
        }
        state.ahead = 0;
        let stale = std::mem::take(&mut state.reserved);
        drop(state);
        stale.into_keys().map(|(_, id)| id).collect()
    }

    pub(super) fn budget(&self) -> Budget {
        let (room, state) = (self.host.room(), self.state.lock());
        let ahead = if room.is_closing || room.workers == 0 { 0 } else { state.ahead };
        let lent = state.is_quick.iter().map(|&is_quick| if is_quick { ahead } else { 0 });
        let mut budget = Budget {
            // A job that outranks reserved ones must get among them, however few are wanted now.
            by_rank: [room.jobs + ahead.max(state.reserved.len().saturating_sub(room.jobs)); 3],
            by_handler: room.by_handler.iter().zip(lent).map(|(own, lent)| own.saturating_add(lent)).collect(),
            room: room.jobs,
            bytes: 0,
            awaited: room.awaited,
        };
        room.paused.iter().for_each(|&handler| budget.by_handler[handler] = 0);
        for ((rank, _), reserved) in &state.reserved {
            budget.spend(*rank, reserved.handler, reserved.job.payload.len());
        }
        budget
    }
}
