//! Submitting many jobs at once, which takes each lock once for a lot of them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::accept;
use super::draft::Draft;
use super::handle::Mesh;
use super::kin::Kin;
use super::stored::Intent;
use super::ticket::Ticket;
use crate::mesh::dispatch::routing;
use crate::mesh::error::{Error, JobError};
use crate::mesh::handlers::CLOSURES;
use crate::mesh::job::{Closure, Job, JobOptions, JobRef, Payload};
use crate::mesh::store::Link;

/// The fewest items that `map` keeps in flight. It keeps at least four for each worker.
const MAP_WINDOW: usize = 256;
/// The jobs that go to one leaf together. Their list stays under 1 KiB: before it serves a larger request, glibc merges
/// the small blocks that finished jobs have freed, and each new job would have to be cut from them again.
const LOT: usize = 60;

impl Mesh {
    /// Submits a job for each payload, waiting for room as needed, and returns their tickets in order.
    ///
    /// An error means that none was accepted. If a shutdown, a later epoch or the store stops the batch part of the way, the
    /// tickets of the rest say so.
    pub fn submit_batch(
        &self,
        handler: &str,
        payloads: impl IntoIterator<Item = impl Into<Payload>>,
    ) -> Result<Vec<Ticket>, Error> {
        if let Some(link) = self.link() {
            return all_or_each(self.send_all(link, handler, payloads)?);
        }
        let handler = self.shared.handlers.find(handler)?;
        let options = self.options_of(handler, false)?;
        let jobs = payloads
            .into_iter()
            .map(|payload| Draft::named(self, handler, options.clone(), Into::<Payload>::into(payload)));
        self.accept_all(handler, options.clone(), jobs.collect::<Result<Vec<_>, _>>()?.into_iter())
    }

    /// As [`Mesh::submit_batch`], but each job has a ticket or its own refusal.
    #[doc(hidden)]
    pub fn submit_each(
        &self,
        handler: &str,
        payloads: impl IntoIterator<Item = impl Into<Payload>>,
    ) -> Result<Vec<Result<Ticket, Error>>, Error> {
        match self.link() {
            Some(link) => self.send_all(link, handler, payloads),
            None => Ok(self.submit_batch(handler, payloads)?.into_iter().map(Ok).collect()),
        }
    }

    fn send_all(
        &self,
        link: &Link,
        handler: &str,
        payloads: impl IntoIterator<Item = impl Into<Payload>>,
    ) -> Result<Vec<Result<Ticket, Error>>, Error> {
        self.options_of(CLOSURES, false)?;
        let mut jobs = Vec::new();
        let enlist = |payload: Payload| self.enlist(link, handler, payload, Intent::default(), &mut jobs);
        let answers = payloads.into_iter().map(Into::into).map(enlist).collect::<Result<Vec<_>, Error>>()?;
        link.desk.submit(jobs);
        Ok(answers.into_iter().map(|answer| Ok(answer.wait()?.into_ticket())).collect())
    }

    /// As [`Mesh::submit_batch`], for closures.
    pub fn submit_fn_batch<T: Send, F: Fn(&Job<'_>) -> T + Send + Sync + 'static>(
        &self,
        closures: impl IntoIterator<Item = F>,
    ) -> Result<Vec<Ticket<T>>, Error> {
        let options = self.options_of(CLOSURES, false)?;
        let jobs = closures.into_iter().map(|f| Draft::new(self, CLOSURES, options.clone(), Closure(f)));
        self.accept_all(CLOSURES, options.clone(), jobs)
    }

    fn accept_all<'m, T: Send>(
        &self,
        handler: u16,
        mut options: Option<Arc<JobOptions>>,
        jobs: impl Iterator<Item = Draft<'m, T>>,
    ) -> Result<Vec<Ticket<T>>, Error> {
        let Some(kin) = Kin::of(&self.shared, self.parent.as_ref(), &mut options) else {
            return self.accept_in_lots(jobs);
        };
        if kin.has_group() {
            // Each must be counted before it can end.
            return all_or_each(jobs.map(Draft::submit).collect());
        }
        let name = &self.shared.handlers.get(handler).name;
        Ok(self.accept_in_lots(jobs)?.into_iter().map(|ticket| kin.adopt(ticket, name, false)).collect())
    }

    /// Each lot sets off as soon as it is made, so the workers need not sleep while the rest are.
    fn accept_in_lots<'m, T: Send>(&self, jobs: impl Iterator<Item = Draft<'m, T>>) -> Result<Vec<Ticket<T>>, Error> {
        // Without stealing, nothing would spread them afterwards.
        let together = if self.shared.settings.work_stealing { LOT } else { 1 };
        let (mut tickets, mut accepted) = (Vec::with_capacity(jobs.size_hint().0), 0);
        let mut jobs = jobs.fuse().map(Draft::into_ticket);
        loop {
            tickets.extend(jobs.by_ref().take(together - (tickets.len() - accepted)));
            let mut lot: Vec<JobRef> = tickets[accepted..].iter().map(Ticket::share).collect();
            if lot.is_empty() {
                return Ok(tickets);
            }
            match accept::insist_as(&self.shared, self.parent.is_some(), |overdraw| {
                accept::admit(&self.shared, &lot, overdraw)
            }) {
                Ok(admitted) => {
                    accepted += admitted;
                    lot.truncate(admitted);
                    routing::launch(&self.shared, lot);
                }
                Err(error) if accepted == 0 => return Err(error),
                Err(error) => {
                    tickets.extend(jobs);
                    for job in tickets[accepted..].iter().map(Ticket::share) {
                        job.abort();
                        job.work.fail(as_outcome(&error));
                    }
                    return Ok(tickets);
                }
            }
        }
    }

    /// Applies `f` to each item in parallel, and yields the outcomes in the order of the items.
    ///
    /// It is lazy: it reads only a few hundred items ahead, so `items` may be endless. Dropping it cancels those.
    ///
    /// ```
    /// let mesh = rootmesh_core::Mesh::builder().start()?;
    /// let squares: Result<Vec<u64>, _> = mesh.map(1u64.., |n| n * n).take(4).collect();
    /// assert_eq!(squares?, [1, 4, 9, 16]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map<I, T, F>(&self, items: I, f: F) -> impl Iterator<Item = Result<T, JobError>> + use<I, T, F>
    where
        I: IntoIterator<Item: Send + Sync + 'static>,
        T: Send + 'static,
        F: Fn(&I::Item) -> T + Send + Sync + 'static,
    {
        let window = MAP_WINDOW.max(4 * self.shared.layout.nodes * self.shared.layout.workers_per_node);
        let (mesh, f, mut items) = (self.clone(), Arc::new(f), items.into_iter().fuse());
        let mut in_flight = InFlight(VecDeque::new());
        std::iter::from_fn(move || {
            if in_flight.0.len() <= window / 2 {
                let lot: Vec<_> = items.by_ref().take(window - in_flight.0.len()).collect();
                let count = lot.len();
                let closures = lot.into_iter().map(|item| {
                    let f = Arc::clone(&f);
                    move |_: &Job<'_>| f(&item)
                });
                match mesh.submit_fn_batch(closures) {
                    Ok(tickets) => in_flight.0.extend(tickets.into_iter().map(Ok)),
                    Err(error) => in_flight.0.extend((0..count).map(|_| Err(as_outcome(&error)))),
                }
            }
            in_flight.0.pop_front().map(|ticket| ticket.and_then(Ticket::wait))
        })
    }
}

struct InFlight<T: 'static>(VecDeque<Result<Ticket<T>, JobError>>);

impl<T> Drop for InFlight<T> {
    fn drop(&mut self) {
        self.0.iter().flatten().for_each(|ticket| _ = ticket.cancel());
    }
}

/// An error if no job was accepted, and otherwise a ticket for each.
fn all_or_each<T: Send>(answers: Vec<Result<Ticket<T>, Error>>) -> Result<Vec<Ticket<T>>, Error> {
    match answers.first() {
        Some(Err(refusal)) if answers.iter().all(Result::is_err) => Err(refusal.clone()),
        _ => Ok(answers
            .into_iter()
            .map(|answer| answer.unwrap_or_else(|refusal| Ticket::ended(as_outcome(&refusal))))
            .collect()),
    }
}

/// A refusal, for a caller that expects an outcome.
fn as_outcome(refusal: &Error) -> JobError {
    match refusal {
        Error::Fenced { .. } => JobError::Fenced,
        Error::ShutDown | Error::Forked => JobError::ShutDown,
        _ => JobError::failed(refusal.to_string()),
    }
}
