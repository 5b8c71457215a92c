//! The first tries of many writes, which share one task, one subscription and one timer.
//!
//! A request by itself needs a future, a timer and a channel, which together cost more than its message does. Nearly every
//! write succeeds at once, so only one that has failed here goes on as a request, from its second try.

use std::collections::VecDeque;
use std::future::{Ready, poll_fn, ready};
use std::pin::Pin;
use std::task::{Context, Poll};

use async_nats::message::OutboundMessage;
use async_nats::{StatusCode, Subject, Subscriber};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use tokio::task::unconstrained;
use tokio::time::{Instant, Sleep, sleep};

use crate::names::id_in;
use crate::server::{Failure, Server, only_after, sequence_in};

/// How the first try of a write has failed.
pub(crate) struct Setback {
    pub began: Instant,
    pub failure: Failure,
}

impl Setback {
    /// Takes the place of the first try in a loop that tries again.
    pub fn replay(self) -> Ready<Result<u64, Failure>> {
        ready(Err(self.failure))
    }
}

struct Unanswered<T> {
    subject: Subject,
    began: Instant,
    purpose: T,
}

/// A write that has been sent, and has its number.
#[must_use]
pub(crate) struct Begun<'a, T> {
    window: &'a mut VecDeque<Option<Unanswered<T>>>,
    subject: Subject,
}

impl<T> Begun<'_, T> {
    pub fn carry(self, purpose: T) {
        self.window.push_back(Some(Unanswered { subject: self.subject, began: Instant::now(), purpose }));
    }
}

/// Each write carries a `T`, which comes back with its answer.
pub(crate) struct Writes<T> {
    /// Answers come to this, with the number of their write after it.
    inbox: String,
    answers: Subscriber,
    /// By number, from `oldest`, which is unanswered.
    window: VecDeque<Option<Unanswered<T>>>,
    oldest: u64,
    /// It rings no later than the oldest write's time is up.
    alarm: Pin<Box<Sleep>>,
}

impl<T> Writes<T> {
    /// `None` if the client's queue is full.
    pub fn open(server: &Server) -> Option<Writes<T>> {
        let inbox = server.client.new_inbox();
        let answers = unconstrained(server.client.subscribe(format!("{inbox}.*"))).now_or_never()?.ok()?;
        Some(Writes { inbox, answers, window: VecDeque::new(), oldest: 0, alarm: Box::pin(sleep(server.timeout)) })
    }

    /// The writes since the oldest that is unanswered.
    pub fn len(&self) -> usize {
        self.window.len()
    }

    /// As [`Server::store`]. `None` if nothing was sent, since that would have meant waiting.
    pub fn begin(
        &mut self,
        server: &Server,
        subject: String,
        payload: Bytes,
        after: Option<u64>,
    ) -> Option<Begun<'_, T>> {
        let (subject, number) = (Subject::from(subject), self.oldest + self.window.len() as u64);
        let reply = Some([&self.inbox, ".", itoa::Buffer::new().format(number)].concat().into());
        let message = OutboundMessage { subject: subject.clone(), reply, payload, headers: after.map(only_after) };
        server.send_now(message).then_some(Begun { window: &mut self.window, subject })
    }

    /// The next write that is answered, or has waited for the server's `timeout`. Dropping the future loses none.
    pub async fn next(&mut self, server: &Server) -> (T, Result<(), Setback>) {
        poll_fn(|context| self.poll_next(server, context)).await
    }

    fn poll_next(&mut self, server: &Server, context: &mut Context<'_>) -> Poll<(T, Result<(), Setback>)> {
        while let Poll::Ready(Some(answer)) = self.answers.poll_next_unpin(context) {
            let Some(write) = id_in(&answer.subject).and_then(|number| self.take(number.0)) else { continue };
            let stored = if answer.status == Some(StatusCode::NO_RESPONDERS) {
                server.trouble.notify_one();
                Err(Failure::NoResponders)
            } else {
                sequence_in(&answer.payload).map(drop)
            };
            return Poll::Ready((write.purpose, stored.map_err(|failure| Setback { began: write.began, failure })));
        }
        while let Some(Some(oldest)) = self.window.front()
            && self.alarm.poll_unpin(context).is_ready()
        {
            let due = oldest.began + server.timeout;
            if due > Instant::now() {
                self.alarm.as_mut().reset(due);
            } else if let Some(Unanswered { subject, began, purpose }) = self.take(self.oldest) {
                server.trouble.notify_one();
                let failure = server.explain_silence(&subject, began.elapsed());
                return Poll::Ready((purpose, Err(Setback { began, failure })));
            }
        }
        Poll::Pending
    }

    /// `None` for a write that has been answered or given up.
    fn take(&mut self, number: u64) -> Option<Unanswered<T>> {
        let write = self.window.get_mut(usize::try_from(number.checked_sub(self.oldest)?).ok()?)?.take();
        while let Some(None) = self.window.front() {
            self.window.pop_front();
            self.oldest += 1;
        }
        write
    }
}
