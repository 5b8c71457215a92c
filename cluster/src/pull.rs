//! Pulls as many jobs as a member has room for, and keeps them alive.
//!
//! Each handler has a queue of its own, and they share the room. Busy handlers divide it between them, and a quiet one
//! has a request out for one job. If those are all answered at once, more jobs come than fit. These wait briefly for a
//! worker, and are otherwise handed back.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_nats::{Message, StatusCode, Subscriber};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};

use crate::layout::Queue;
use crate::names::id_in;
use crate::run::{Held, Runner, Verdict};
use crate::session::{Phase, workers_in};

/// How long the server keeps a request for jobs, and how long a job may wait here for a worker.
const PULL_FOR: Duration = Duration::from_secs(1);
const LONGEST_TICK: Duration = Duration::from_millis(250);
/// Outcomes on their way to the server, beyond which nothing is pulled.
const MAX_CONCLUDING: usize = 256;
/// What the busy handlers ask for at once. The server drops a client for which it holds `max_pending`, 64 MiB by default.
const PULL_BYTES: usize = 8 << 20;
/// What the server counts for a job beyond its record.
const ENVELOPE_BYTES: usize = 4096;

struct Lane {
    queue: Arc<Queue>,
    handler: Arc<str>,
    /// The handler's `max_running`.
    cap: usize,
    /// Its jobs that wait or run here.
    active: usize,
    /// Jobs asked for that have not come.
    asked: usize,
    asked_at: Instant,
    got_at: Option<Instant>,
}

enum Progress {
    /// A job of this lane needs its worker no longer.
    Ran(usize),
    Concluded(u64),
}

struct Tracked {
    job: Arc<Held>,
    lane: usize,
    /// When the server last heard that this process holds it.
    heard: Instant,
}

pub(crate) struct Puller {
    runner: Arc<Runner>,
    inbox: String,
    lanes: Vec<Lane>,
    held: HashMap<u64, Tracked>,
    arrivals: u64,
    /// Jobs that have come, but have no room yet.
    waiting: VecDeque<(u64, Instant)>,
    running: usize,
    room: usize,
    progress: UnboundedSender<Progress>,
}

impl Puller {
    /// Returns the task, which ends when the member has left and holds no job.
    pub async fn start(runner: Runner, queues: Vec<Arc<Queue>>) -> Result<impl Future<Output = ()>, crate::Error> {
        let (session, now) = (Arc::clone(&runner.session), Instant::now());
        let inbox = session.server.client.new_inbox();
        let jobs = session.server.subscribe(format!("{inbox}.*")).await?;
        let stops = session.server.subscribe(session.names.subject("stop.*")).await?;
        let lanes = queues.into_iter().map(|queue| {
            let handler = queue.handler.as_str().into();
            let cap = runner.local.max_running(&queue.handler).unwrap_or(usize::MAX);
            Lane { queue, handler, cap, active: 0, asked: 0, asked_at: now, got_at: None }
        });
        let lanes = lanes.collect();
        let (progress, news) = unbounded_channel();
        let (runner, held, waiting) = (Arc::new(runner), HashMap::new(), VecDeque::new());
        let puller = Puller { runner, inbox, lanes, held, arrivals: 0, waiting, running: 0, room: 0, progress };
        Ok(puller.serve(jobs, stops, news))
    }

    async fn serve(mut self, mut jobs: Subscriber, mut stops: Subscriber, mut news: UnboundedReceiver<Progress>) {
        let session = Arc::clone(&self.runner.session);
        let period = self.lanes.iter().map(|lane| lane.queue.ack_wait() / 10).fold(LONGEST_TICK, Duration::min);
        let mut ticks = interval(period.max(Duration::from_millis(10)));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut leaving = std::pin::pin!(session.reaches(Phase::Leaving));
        let (mut pulls, mut listens) = (true, true);
        while listens || !self.held.is_empty() {
            tokio::select! {
                message = jobs.next(), if listens => match message {
                    Some(message) => self.handle_message(message),
                    None => listens = false,
                },
                Some(progress) = news.recv() => self.handle_progress(progress),
                Some(stop) = stops.next() => self.handle_stop(&stop),
                _ = ticks.tick() => self.handle_tick().await,
                () = &mut leaving, if pulls => {
                    // The subscription ends after the jobs that are on their way, so those too are handed back.
                    (pulls, listens) = (false, matches!(timeout(PULL_FOR, jobs.drain()).await, Ok(Ok(()))));
                }
            }
            // Whatever else has happened meanwhile is answered with the same pull.
            while let Ok(progress) = news.try_recv() {
                self.handle_progress(progress);
            }
            while let Some(Some(message)) = jobs.next().now_or_never() {
                self.handle_message(message);
            }
            self.start_waiting(pulls);
            session.held.store(self.running + self.waiting.len(), Ordering::Relaxed);
            if pulls {
                self.pull().await;
            }
        }
    }

    fn handle_message(&mut self, message: Message) {
        if let Some(status) = message.status {
            let lane = id_in(&message.subject).and_then(|place| self.lanes.get_mut(place.0 as usize));
            let unmet = message
                .headers
                .as_ref()
                .and_then(|headers| headers.get("Nats-Pending-Messages")?.as_str().parse().ok());
            let description = message.description.unwrap_or_default();
            if status == StatusCode::TIMEOUT || description.contains("MaxBytes") || description.contains("Completed") {
                if let (Some(lane), Some(unmet)) = (lane, unmet) {
                    lane.asked = lane.asked.saturating_sub(unmet);
                }
            } else {
                // The request is written off in time, which spaces out the tries.
                let server = &self.runner.session.server;
                server.trouble.notify_one();
                if description.starts_with("Exceeded") {
                    server.complaints.note(format!("the server refuses a request for jobs: {description}"));
                }
            }
            return;
        }
        let token = message.subject.rsplit('.').nth(1);
        let Some(place) = self.lanes.iter().position(|lane| Some(&*lane.queue.token) == token) else { return };
        let Some(job) = Held::new(message, self.runner.session.era()) else { return };
        let (lane, now) = (&mut self.lanes[place], Instant::now());
        (lane.asked, lane.active, lane.got_at) = (lane.asked.saturating_sub(1), lane.active + 1, Some(now));
        self.arrivals += 1;
        self.held.insert(self.arrivals, Tracked { job: Arc::new(job), lane: place, heard: now });
        self.waiting.push_back((self.arrivals, now));
    }

    fn handle_progress(&mut self, progress: Progress) {
        match progress {
            Progress::Ran(lane) => {
                (self.running, self.lanes[lane].active) = (self.running - 1, self.lanes[lane].active - 1)
            }
            Progress::Concluded(arrival) => drop(self.held.remove(&arrival)),
        }
    }

    fn handle_stop(&self, stop: &Message) {
        let id = id_in(&stop.subject);
        self.held.values().filter(|held| held.job.id == id).for_each(|held| held.job.withdrawn.cancel());
    }

    async fn handle_tick(&mut self) {
        let Runner { session, local, .. } = &*self.runner;
        if local.is_closed() {
            session.advance(Phase::Leaving);
        }
        // Nodes come and go, and the host may give its mesh jobs of its own.
        let snapshot = local.mesh.snapshot();
        let (workers, others) = (workers_in(&snapshot), (snapshot.unfinished as usize).saturating_sub(self.running));
        self.room = if workers > others { workers - others + session.settings.prefetch } else { 0 };
        let now = Instant::now();
        for lane in self.lanes.iter_mut().filter(|lane| now - lane.asked_at > PULL_FOR + PULL_FOR / 2) {
            lane.asked = 0;
        }
        for held in self.held.values_mut().filter(|held| now - held.heard >= self.lanes[held.lane].queue.ack_wait() / 4)
        {
            held.heard = now;
            session.server.tell(held.job.reply.clone(), Bytes::from_static(b"+WPI")).await;
        }
    }

    fn start_waiting(&mut self, open: bool) {
        while let Some(&(arrival, since)) = self.waiting.front() {
            let starts = open && self.running < self.room;
            if !starts && open && since.elapsed() < PULL_FOR {
                return;
            }
            self.waiting.pop_front();
            self.running += 1;
            let Tracked { job, lane, .. } = &self.held[&arrival];
            let (job, lane, handler) = (Arc::clone(job), *lane, Arc::clone(&self.lanes[*lane].handler));
            let (runner, progress) = (Arc::clone(&self.runner), self.progress.clone());
            tokio::spawn(async move {
                let verdict: Verdict = if starts { runner.run(&handler, &job).await } else { Runner::unstarted(&job) };
                let _ = progress.send(Progress::Ran(lane));
                runner.conclude(&job, verdict).await;
                let _ = progress.send(Progress::Concluded(arrival));
            });
        }
    }

    async fn pull(&mut self) {
        let Runner { session, company, .. } = &*self.runner;
        let active = self.running + self.waiting.len();
        let free = self.room.saturating_sub(active);
        let is_stuck = self.held.len().saturating_sub(active) >= MAX_CONCLUDING.max(self.room);
        if free == 0 || is_stuck || company.try_read().is_err() || !session.server.is_connected() {
            return;
        }
        let now = Instant::now();
        let is_busy = |lane: &Lane| lane.got_at.is_some_and(|at| now - at < PULL_FOR);
        let busy = self.lanes.iter().filter(|lane| is_busy(lane) && lane.active < lane.cap).count();
        let share = free.div_ceil(busy.max(1));
        let largest = session.server.max_record() + ENVELOPE_BYTES;
        let bytes = (PULL_BYTES / busy.max(1)).max(largest);
        for (place, lane) in self.lanes.iter_mut().enumerate() {
            let wanted = if is_busy(lane) { share } else { 1 }.min(lane.cap.saturating_sub(lane.active));
            // While prefetched jobs keep the workers busy, one large request takes the place of many small ones.
            let least = if is_busy(lane) { (session.settings.prefetch / 2 / busy.max(1)).min(lane.cap / 4) } else { 0 };
            if wanted >= lane.asked + least.max(1) {
                let (batch, expires) = (wanted - lane.asked, PULL_FOR.as_nanos());
                // A limit costs a message when the batch is complete, so one that cannot be reached is left out.
                let max_bytes = if batch.saturating_mul(largest) > bytes { bytes } else { 0 };
                let request = format!(r#"{{"batch":{batch},"max_bytes":{max_bytes},"expires":{expires}}}"#);
                (lane.asked, lane.asked_at) = (wanted, now);
                let (subject, reply) = (lane.queue.pull_subject.clone(), format!("{}.{place}", self.inbox));
                let _ =
                    timeout(PULL_FOR, session.server.client.publish_with_reply(subject, reply, request.into())).await;
            }
        }
    }
}
