//! Asks the queue for jobs.
//!
//! Each handler has a lane of its own, and they share the room. Busy handlers divide it between them, and a quiet one has
//! a request out for one job. If those are all answered at once, more jobs come than fit.

use std::sync::Arc;
use std::time::Duration;

use async_nats::{Message, StatusCode};
use tokio::time::{Instant, timeout};

use crate::layout::Queue;
use crate::names::id_in;
use crate::session::Session;

/// How long the server keeps a request for jobs.
pub(crate) const PULL_FOR: Duration = Duration::from_secs(1);
/// What the busy handlers ask for at once. The server drops a client for which it holds `max_pending`, 64 MiB by default.
const PULL_BYTES: usize = 8 << 20;
/// What the server counts for a job beyond its record.
const ENVELOPE_BYTES: usize = 4096;

struct Lane {
    queue: Arc<Queue>,
    /// Jobs asked for that have not come.
    asked: usize,
    asked_at: Instant,
    got_at: Option<Instant>,
}

/// In the order of the host's handlers.
pub(crate) struct Lanes {
    /// Answers come to this, with the place of their lane after it.
    pub inbox: String,
    lanes: Vec<Lane>,
}

impl Lanes {
    pub fn new(inbox: String, queues: Vec<Arc<Queue>>) -> Lanes {
        let lane = |queue| Lane { queue, asked: 0, asked_at: Instant::now(), got_at: None };
        Lanes { inbox, lanes: queues.into_iter().map(lane).collect() }
    }

    pub fn ack_wait(&self, place: usize) -> Duration {
        self.lanes[place].queue.ack_wait()
    }

    /// Returns the place of its lane, if the message is a job.
    pub fn handle_message(&mut self, session: &Session, message: &Message) -> Option<usize> {
        let Some(status) = message.status else {
            let token = message.subject.rsplit('.').nth(1)?;
            let place = self.lanes.iter().position(|lane| lane.queue.token == token)?;
            let lane = &mut self.lanes[place];
            (lane.asked, lane.got_at) = (lane.asked.saturating_sub(1), Some(Instant::now()));
            return Some(place);
        };
        let description = message.description.as_deref().unwrap_or_default();
        if status == StatusCode::TIMEOUT || description.contains("MaxBytes") || description.contains("Completed") {
            let unmet = message.headers.as_ref()?.get("Nats-Pending-Messages")?.as_str().parse().ok()?;
            let lane = self.lanes.get_mut(id_in(&message.subject)?.0 as usize)?;
            lane.asked = lane.asked.saturating_sub(unmet);
        } else {
            // The request is written off in time, which spaces out the tries.
            session.server.trouble.notify_one();
            if description.starts_with("Exceeded") {
                session.server.complaints.note(format!("the server refuses a request for jobs: {description}"));
            }
        }
        None
    }

    /// Asks for `free` jobs in all, and for each lane no more than its place in `by_lane` says.
    pub async fn pull(&mut self, session: &Session, free: usize, by_lane: &[usize]) {
        let now = Instant::now();
        let is_busy = |lane: &Lane| lane.got_at.is_some_and(|at| now - at < PULL_FOR);
        let busy = self.lanes.iter().zip(by_lane).filter(|&(lane, &most)| is_busy(lane) && most > 0).count().max(1);
        let largest = session.server.max_record() + ENVELOPE_BYTES;
        let bytes = (PULL_BYTES / busy).max(largest);
        for (place, (lane, &most)) in self.lanes.iter_mut().zip(by_lane).enumerate() {
            if now - lane.asked_at > PULL_FOR + PULL_FOR / 2 {
                lane.asked = 0;
            }
            let wanted = if is_busy(lane) { free.div_ceil(busy) } else { 1 }.min(most);
            // While prefetched jobs keep the workers busy, one large request takes the place of many small ones.
            let least = if is_busy(lane) { (session.settings.prefetch / 2 / busy).min(most / 4) } else { 0 };
            if wanted >= lane.asked + least.max(1) {
                let (batch, expires) = (wanted - lane.asked, PULL_FOR.as_nanos());
                // A limit costs a message when the batch is complete, so one that cannot be reached is left out.
                let max_bytes = if batch.saturating_mul(largest) > bytes { bytes } else { 0 };
                let request = format!(r#"{{"batch":{batch},"max_bytes":{max_bytes},"expires":{expires}}}"#);
                (lane.asked, lane.asked_at) = (wanted, now);
                let subject = session.server.api(format_args!("CONSUMER.MSG.NEXT.{}", lane.queue.path));
                let (client, reply) = (&session.server.client, format!("{}.{place}", self.inbox));
                let _ = timeout(PULL_FOR, client.publish_with_reply(subject, reply, request.into())).await;
            }
        }
    }
}
