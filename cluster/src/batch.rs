//! Sends the jobs of one batch, many at a time and in order.

use std::iter::Peekable;
use std::sync::OnceLock;
use std::vec::IntoIter;

use futures_util::{StreamExt, stream};
use rootmesh_core::store::{NewJob, Reply, Watched};

use crate::error::Error;
use crate::names::escape;
use crate::records::encode;
use crate::session::Session;
use crate::submit::{Found, Submitter, just_sent};
use crate::waiting::Claim;
use crate::writes::{Setback, Writes};

/// Jobs of one batch that are on their way to the server at once.
const IN_FLIGHT: usize = 256;
/// Fewer jobs than this do not pay for a subscription of their own.
const LEAST_STREAMED: usize = 16;

type Entry = (NewJob, Reply<Watched>);

impl Submitter {
    pub async fn insert_all(&self, jobs: Vec<Entry>) {
        // A batch has one handler, so the server is asked once.
        let mut refusal = None;
        if let Some((first, _)) = jobs.first() {
            refusal = self.check_handler(&first.handler).await.err().map(|error| (first.handler.clone(), error));
        }
        let (mut jobs, mut tried) = (jobs.into_iter().peekable(), Vec::new());
        if refusal.is_none() && jobs.len() >= LEAST_STREAMED {
            Box::pin(self.stream(&mut jobs, &mut tried)).await;
        }
        // Once the server has failed one job for all of `server_timeout`, the rest are not made to wait as long.
        let (outage, refusal) = (&OnceLock::<String>::new(), &refusal);
        let insert = |((job, reply), tried): (Entry, Option<_>)| async move {
            let action = "take earlier jobs, so this one was not sent";
            let found = match (tried, refusal, outage.get()) {
                (Some((claim, setback)), ..) => Box::pin(self.insert_again(&job, claim, setback)).await,
                (_, Some((handler, error)), _) if *handler == job.handler => Err(error.clone()),
                (_, _, Some(cause)) => Err(Error::Server { action: action.to_owned(), cause: cause.clone() }),
                _ => self.insert(&job).await,
            };
            if let Err(Error::Unconfirmed { cause, .. } | Error::Server { cause, .. }) = &found {
                outage.get_or_init(|| cause.clone());
            }
            self.reply(found, reply);
        };
        let tried = tried.into_iter().map(|(entry, claim, setback)| (entry, Some((claim, setback))));
        stream::iter(tried.chain(jobs.map(|entry| (entry, None)))).for_each_concurrent(IN_FLIGHT, insert).await;
    }

    /// Gives jobs their first try, for as long as each needs only one write and the server takes them all. Those whose try
    /// has failed are put in `tried`.
    async fn stream<'a>(&'a self, jobs: &mut Peekable<IntoIter<Entry>>, tried: &mut Vec<(Entry, Claim<'a>, Setback)>) {
        let Session { server, names, .. } = &*self.session;
        let Some(handler) = jobs.peek().filter(|(job, _)| is_plain(job)).map(|(job, _)| job.handler.clone()) else {
            return;
        };
        let (Ok(token), Some(mut writes)) = (escape(&handler), Writes::open(server)) else { return };
        let mut is_smooth = true;
        loop {
            // The server does less for a few large lots than for a job after each answer.
            let has_room = writes.len() <= IN_FLIGHT / 2;
            while has_room && writes.len() < IN_FLIGHT && is_smooth {
                is_smooth = false;
                if let Some((job, _)) = jobs.peek().filter(|(job, _)| is_plain(job) && job.handler == handler)
                    && let Ok(record) = self.record_of(job)
                    && let Ok(id) = self.next_id().await
                    && let Some(write) =
                        writes.begin(server, names.job(&token, id), encode(&record, &job.payload), None)
                    && let Some(entry) = jobs.next()
                {
                    // No outcome is heard before this task yields, so the claim is in time.
                    write.carry((entry, self.waiting.claim(id), record.fingerprint));
                    is_smooth = true;
                }
            }
            if writes.len() == 0 {
                return tried.sort_by_key(|(.., setback)| setback.began);
            }
            match writes.next(server).await {
                (((job, reply), claim, fingerprint), Ok(())) => {
                    self.reply(Ok(Found { job: just_sent(claim.id, &job, fingerprint), claim }), reply);
                }
                ((entry, claim, _), Err(setback)) => {
                    tried.push((entry, claim, setback));
                    is_smooth = false;
                }
            }
        }
    }
}

/// Whether it gets an id that no job has had.
fn is_plain(job: &NewJob) -> bool {
    job.options.key.is_none() && job.slot.is_none()
}
