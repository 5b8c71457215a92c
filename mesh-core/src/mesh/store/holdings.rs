//! The store's jobs that this mesh holds, and how many more it has room for.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::Ordering::SeqCst;

use super::records::{Held, Hold};
use super::seam::{Abilities, Room};
use crate::mesh::ids::JobId;
use crate::mesh::job::JobRef;
use crate::mesh::state::{Shared, Wait};

/// The jobs of an async task that are held at once, unless it has a `max_running`.
const MOST_ASYNC: usize = 1024;
/// The jobs of a handler that are held while they wait for its shared limits.
const MOST_LIMITED: usize = 4;

pub(super) struct Holding {
    pub id: JobId,
    pub handler: u16,
    /// Its record in this mesh, once it is launched.
    pub job: Option<JobRef>,
    /// Whether it waits for its handler's shared limits.
    pub is_limited: bool,
    pub is_withdrawn: bool,
    /// Whether its cap has been told that a worker waits for it.
    pub is_awaited: bool,
    /// What lets stand-ins take it, however many threads wait.
    pub wait: Option<Wait>,
}

/// A job of the store that a running one waits for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Needed {
    pub id: JobId,
    /// If this mesh has it.
    handler: Option<u16>,
    is_step: bool,
}

impl Needed {
    pub fn of(shared: &Shared, id: JobId, handler: &str, is_step: bool) -> Needed {
        Needed { id, handler: shared.handlers.find(handler).ok(), is_step }
    }
}

#[derive(Clone, Copy, Default)]
struct Count {
    held: usize,
    limited: usize,
}

#[derive(Default)]
pub(super) struct Holdings {
    pub by_hold: HashMap<Hold, Holding>,
    by_handler: HashMap<u16, Count>,
    /// A job on its last chance that waits for the others to end, and those that came after it.
    pub gate: VecDeque<Held>,
    pub alone: Option<Hold>,
    /// The jobs that workers wait for.
    pub awaited: Vec<Needed>,
}

impl Holdings {
    pub fn add(&mut self, job: &Held, handler: u16) {
        let (job_record, is_limited, is_withdrawn, is_awaited, wait) = Default::default();
        self.by_hold.insert(
            job.hold,
            Holding { id: job.id, handler, job: job_record, is_limited, is_withdrawn, is_awaited, wait },
        );
        self.by_handler.entry(handler).or_default().held += 1;
    }

    pub fn set_limited(&mut self, hold: Hold, is_limited: bool) {
        if let Some(holding) = self.by_hold.get_mut(&hold).filter(|holding| holding.is_limited != is_limited) {
            let count = self.by_handler.entry(holding.handler).or_default();
            (holding.is_limited, count.limited) =
                (is_limited, if is_limited { count.limited + 1 } else { count.limited - 1 });
        }
    }

    pub fn remove(&mut self, hold: Hold) -> Option<Holding> {
        self.set_limited(hold, false);
        let holding = self.by_hold.remove(&hold)?;
        self.by_handler.entry(holding.handler).or_default().held -= 1;
        self.alone.take_if(|alone| *alone == hold);
        Some(holding)
    }

    fn is_shut(&self) -> bool {
        self.alone.is_some() || !self.gate.is_empty()
    }

    /// The jobs that running ones cannot finish without. Nobody sees what a future awaits, so while the mesh takes no
    /// other jobs, every child whose ticket is held counts.
    pub fn needed(&self, shared: &Shared) -> Vec<Needed> {
        let mut needed = self.awaited.clone();
        if self.is_shut() || shared.intake.is_draining() {
            let flying = shared
                .registry
                .read()
                .nodes()
                .filter(|node| node.flights.load(SeqCst) > 0)
                .cloned()
                .collect::<Vec<_>>();
            needed.extend(flying.iter().flat_map(|node| node.family.held()).filter_map(|ticket| {
                let child = ticket.work.follows()?;
                child.stored().map(|(id, handler)| Needed::of(shared, id, &handler, child.is_stored_step()))
            }));
        }
        needed
    }

    /// Whether a needed step may still wait for its inputs. Only the store knows those, so any job may be one.
    pub fn lacks_step(&self, needed: &[Needed]) -> bool {
        needed.iter().any(|job| job.is_step && self.by_hold.values().all(|holding| holding.id != job.id))
    }

    /// The needed jobs that this mesh could run and does not hold, with their handlers.
    fn missing(&self, needed: &[Needed]) -> Vec<(JobId, u16)> {
        let held: HashSet<JobId> =
            self.by_hold.values().take_while(|_| !needed.is_empty()).map(|holding| holding.id).collect();
        needed.iter().filter(|job| !held.contains(&job.id)).filter_map(|job| Some((job.id, job.handler?))).collect()
    }

    pub fn room(&self, shared: &Shared, abilities: &Abilities) -> Room {
        let registry = shared.registry.read();
        let workers: usize = registry.root_group.iter().flat_map(|root| &root.leaves).map(|leaf| leaf.strength()).sum();
        let flights: usize = registry.nodes().map(|node| node.flights.load(SeqCst)).sum();
        drop(registry);
        let (is_closing, needed) =
            (shared.intake.is_draining(), if workers > 0 { self.needed(shared) } else { Vec::new() });
        let (mut missing, takes_any) = (self.missing(&needed), self.lacks_step(&needed));
        missing.retain(|(_, handler)| !shared.handlers.get(*handler).pause.is_on());
        let handlers =
            || shared.handlers.iter().zip(0..=u16::MAX).skip(1).map(|(entry, number)| (&entry.handler, number));
        let count = |number| self.by_handler.get(&number).copied().unwrap_or_default();
        let on_workers: usize =
            handlers().filter(|(handler, _)| !handler.is_async).map(|(_, at)| count(at).held - count(at).limited).sum();
        let free = (workers + abilities.prefetch).saturating_sub(on_workers);
        // More of the same might each block a thread too. A cluster cannot pick a job, so it must take them to get on.
        let is_crowded = shared.waits.is_at_bound() && abilities.cluster.is_none();

        let mut jobs = free;
        let by_handler = handlers().map(|(handler, number)| {
            let cap = match handler.most_running() {
                _ if shared.handlers.get(number).pause.is_on() => 0,
                _ if is_closing && !takes_any => 0,
                cap if handler.is_async => cap.unwrap_or(MOST_ASYNC),
                _ if is_crowded => 1,
                cap => cap.unwrap_or(usize::MAX),
            };
            let spare = if handler.has_shared_limits() {
                MOST_LIMITED.saturating_sub(count(number).limited)
            } else {
                usize::MAX
            };
            let room = cap.saturating_sub(count(number).held).min(spare);
            let room = room.max(missing.iter().filter(|(_, handler)| *handler == number).count());
            jobs += if handler.is_async { room } else { 0 };
            if handler.is_async { room } else { room.min(free) }
        });
        let (by_handler, held) = (by_handler.collect(), self.by_hold.len());
        let jobs = match jobs.min((shared.settings.max_jobs + missing.len()).saturating_sub(held)) {
            jobs if takes_any => jobs,
            _ if self.is_shut() || workers == 0 => 0,
            jobs if is_closing => jobs.min(missing.len()),
            jobs => jobs,
        };
        let pauses = || shared.handlers.iter().skip(1).map(|entry| &entry.pause);
        let paused = pauses().enumerate().filter(|(_, pause)| pause.is_on()).map(|(place, _)| place).collect();
        let set_aside = shared.timer.releases() + shared.timer.steps() + pauses().map(|it| it.jobs()).sum::<u64>();
        let ready = shared.intake.unfinished().saturating_sub(set_aside) as usize;
        let (awaited, own) = (missing.iter().map(|(id, _)| *id).collect(), ready.saturating_sub(on_workers + flights));
        Room { jobs, by_handler, paused, awaited, workers, held, own, is_closing }
    }
}
