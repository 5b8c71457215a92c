//! What the fronts of a mesh need beyond the public API: the web server, and a store's own handle.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use event_listener::Listener;

use super::handle::Mesh;
use super::stored::Intent;
use super::ticket::Ticket;
use crate::mesh::dispatch::Here;
use crate::mesh::error::Error;
use crate::mesh::ids::JobId;
use crate::mesh::job::{JobOptions, Payload};
use crate::mesh::observe::Outcomes;
use crate::mesh::store::{Keeper, Store};

impl Mesh {
    /// A handle whose jobs stay in this process, whatever store the mesh has.
    #[doc(hidden)]
    pub fn local(&self) -> Mesh {
        self.on_store(false)
    }

    /// The handle whose jobs go to the store, and that store, if it is an `S`.
    #[doc(hidden)]
    pub fn attached<S: Store>(&self) -> Option<(Mesh, Arc<S>)> {
        let store: Arc<dyn Any + Send + Sync> = Arc::clone(Keeper::of(&self.shared).link.get()?.store()) as _;
        Some((self.on_store(true), store.downcast().ok()?))
    }

    /// Submits a remote client's job, and never waits for room. One that has a key, or whose client `is_detached`, is
    /// kept and gets a receipt. Any other is cancelled if this is dropped, and goes to the store only in a cluster or
    /// under limits that the store's members share.
    #[doc(hidden)]
    pub async fn offer(
        &self,
        handler: &str,
        payload: impl Into<Payload>,
        key: Option<&str>,
        is_detached: bool,
    ) -> Result<(Ticket, Option<String>), Error> {
        let (payload, is_kept) = (payload.into(), is_detached || key.is_some());
        let handlers = &self.shared.handlers;
        let is_limited = handlers.find(handler).is_ok_and(|number| handlers.get(number).handler.has_shared_limits());
        if !is_kept && self.link().is_none_or(|link| link.abilities().cluster.is_none() && !is_limited) {
            return Ok((self.local().try_submit(handler, payload)?, None));
        }
        let mesh = key.map_or_else(|| self.clone(), |key| self.with(JobOptions::new().key(key)));
        let intent = Intent { is_bounded: true, wants_token: is_kept, is_fickle: !is_kept, inputs: None };
        let accepted = mesh.submit_kept(handler, payload, intent)?.arrival().await?;
        let (token, ticket) = (accepted.token, accepted.into_ticket());
        let receipt = token.map(|token| receipt_of(ticket.id(), token));
        Ok((ticket, receipt))
    }

    /// A ticket for the job of a receipt, unless the receipt is wrong or the job is not kept any longer.
    #[doc(hidden)]
    pub async fn redeem(&self, receipt: &str) -> Result<Option<Ticket>, Error> {
        let Some(id) = receipt.get(..16).and_then(|id| u64::from_str_radix(id, 16).ok()).map(JobId) else {
            return Ok(None);
        };
        let accepted = match self.follow(id)?.arrival().await {
            Err(Error::UnknownJob { .. } | Error::OutcomeNotKept { .. }) => return Ok(None),
            accepted => accepted?,
        };
        // The time that it takes tells nothing of how much was right.
        let is_right = |right: String| {
            right.len() == receipt.len() && right.bytes().zip(receipt.bytes()).fold(0, |all, (a, b)| all | (a ^ b)) == 0
        };
        Ok(accepted.token.is_some_and(|token| is_right(receipt_of(id, token))).then(|| accepted.into_ticket()))
    }

    /// The mesh of a ticket, if it has one that is still there. This handle does not keep the mesh alive.
    #[doc(hidden)]
    pub fn of_ticket<T>(ticket: &Ticket<T>) -> Option<Mesh> {
        ticket.mesh().upgrade().filter(|mesh| mesh.generation.is_current()).map(|mesh| Mesh::inside(&mesh, None))
    }

    /// The workers that its leaves have now.
    #[doc(hidden)]
    pub fn workers(&self) -> Result<usize, Error> {
        let registry = self.usable()?.registry.read();
        let leaves: Vec<_> = registry.root_group.iter().flat_map(|root| &root.leaves).cloned().collect();
        drop(registry);
        Ok(leaves.iter().map(|leaf| leaf.strength()).sum())
    }

    /// Blocks until no job in this process is unfinished, for `timeout` at most, and returns whether none is.
    #[doc(hidden)]
    pub fn idle_within(&self, timeout: Duration) -> Result<bool, Error> {
        let (intake, end) = (&self.usable()?.intake, Instant::now().checked_add(timeout));
        if Here::within(&*self.shared).is_some() {
            return Err(Error::setting("wait_idle", "a thread of the mesh would wait for itself; wait for a group"));
        }
        let waiter = intake.queue_up();
        loop {
            let ended = waiter.listen_to_all();
            match end {
                _ if intake.unfinished() == 0 => return Ok(true),
                Some(end) if Instant::now() >= end => return Ok(false),
                Some(end) => _ = ended.wait_deadline(end),
                None => ended.wait(),
            }
        }
    }

    /// As [`Mesh::cancel`], but blocks no thread.
    #[doc(hidden)]
    pub async fn cancel_async(&self, id: JobId) -> Result<bool, Error> {
        self.withdraw(id)?.arrival().await
    }

    /// The latency histogram of one handler, or of all together: each bucket's upper bound in seconds, and its own jobs.
    #[doc(hidden)]
    pub fn latencies(&self, handler: Option<&str>) -> Vec<(f64, u64)> {
        let entries = self.shared.handlers.iter().filter(|entry| handler.is_none_or(|name| *name == *entry.name));
        let entries: Vec<_> = entries.collect();
        let count = |at: usize| entries.iter().map(|entry| entry.outcomes.latencies[at].get()).sum();
        Outcomes::BUCKETS.into_iter().chain([f64::INFINITY]).enumerate().map(|(at, bound)| (bound, count(at))).collect()
    }

    /// From now on, a store's job that a stop signal ends is handed back, as it is during a shutdown.
    #[doc(hidden)]
    pub fn expect_stop(&self) {
        self.usable()
            .ok()
            .and_then(|shared| Keeper::of(shared).link.get())
            .into_iter()
            .for_each(|link| link.expect_stop());
    }
}

fn receipt_of(id: JobId, token: u128) -> String {
    format!("{:016x}{token:032x}", id.0)
}
