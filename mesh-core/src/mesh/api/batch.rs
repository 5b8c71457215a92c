//! Submitting many jobs at once, which takes each lock once for a lot of them.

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
        // Answers come roughly in order, so a thread that waits for the last one first is woken once.
        let mut tickets: Vec<_> = answers.into_iter().rev().map(|answer| Ok(answer.wait()?.into_ticket())).collect();
        tickets.reverse();
        Ok(tickets)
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
                Ok(entrance) => {
                    accepted += entrance.admitted;
                    lot.truncate(entrance.admitted);
                    routing::launch_from(&self.shared, entrance, lot);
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
pub(super) fn as_outcome(refusal: &Error) -> JobError {
    match refusal {
        Error::Fenced { .. } => JobError::Fenced,
        Error::ShutDown | Error::Forked => JobError::ShutDown,
        _ => JobError::failed(refusal.to_string()),
    }
}
