//! The submitter's end of a task's job.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::json::decode;
use super::ticket::{Canceller, Ticket};
use crate::mesh::error::JobError;
use crate::mesh::ids::JobId;
use crate::mesh::observe::Progress;

/// A [`Ticket`] that gives a [task's](crate::Task) output.
pub struct TaskTicket<Out> {
    pub(super) ticket: Ticket,
    output: PhantomData<fn() -> Out>,
}

fn output_of<Out: DeserializeOwned>(outcome: Result<Vec<u8>, JobError>) -> Result<Out, JobError> {
    decode(&outcome?).map_err(|cause| JobError::failed(format!("the job's result is not the task's output: {cause}")))
}

impl<Out: DeserializeOwned> TaskTicket<Out> {
    pub(super) fn new(ticket: Ticket) -> TaskTicket<Out> {
        TaskTicket { ticket, output: PhantomData }
    }

    /// As [`Ticket::id`].
    pub fn id(&self) -> JobId {
        self.ticket.id()
    }

    /// As [`Ticket::is_done`].
    pub fn is_done(&self) -> bool {
        self.ticket.is_done()
    }

    /// As [`Ticket::done_within`].
    pub fn done_within(&self, timeout: Duration) -> bool {
        self.ticket.done_within(timeout)
    }

    /// As [`Ticket::wait`].
    pub fn wait(self) -> Result<Out, JobError> {
        output_of(self.ticket.wait())
    }

    /// As [`Ticket::progress`].
    pub fn progress(&self) -> Option<Progress> {
        self.ticket.progress()
    }

    /// As [`Ticket::cancel`].
    pub fn cancel(&self) -> bool {
        self.ticket.cancel()
    }

    /// As [`Ticket::canceller`].
    pub fn canceller(&self) -> Canceller {
        self.ticket.canceller()
    }

    /// As [`Ticket::on_done`].
    pub fn on_done(self, callback: impl FnOnce(Result<Out, JobError>) + Send + 'static) {
        self.ticket.on_done(move |outcome| callback(output_of(outcome)));
    }
}

impl<Out: DeserializeOwned> Future for TaskTicket<Out> {
    type Output = Result<Out, JobError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.ticket).poll(context).map(output_of)
    }
}

impl<Out> fmt::Debug for TaskTicket<Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ticket.fmt(f)
    }
}
