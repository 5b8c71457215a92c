//! Gives the host as many jobs as it has room for, and keeps them alive. A job that comes when there is none waits
//! briefly, and is otherwise handed back.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_nats::{Message, Subscriber};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use rootmesh_core::JobId;
use rootmesh_core::store::{End, Hold, Reply, Room};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};

use crate::error::Error;
use crate::holding::{Answer, Delivery, Past};
use crate::lanes::{Lanes, PULL_FOR};
use crate::layout::Queue;
use crate::names::id_in;
use crate::server::Failure;
use crate::session::{Phase, Session};
use crate::writes::{Setback, Writes};

const LONGEST_TICK: Duration = Duration::from_millis(250);
/// Outcomes on their way to the server, beyond which nothing is pulled.
const MAX_SETTLING: usize = 256;

/// From the host, and from the tasks that talk to the server about one job.
pub(crate) enum News {
    Room,
    Begin(Hold, Reply<()>),
    Settle(Hold, End),
    Prepared(Hold, Result<Past, Answer>),
    Settled(Hold, Answer),
    Answered,
}

enum Stage {
    /// It waits for room, or is being prepared.
    Coming,
    Given(Past),
    /// The host has been told to stop it, only so that it can be handed back.
    Recalled(Past),
    Settling,
}

struct Tracked {
    delivery: Arc<Delivery>,
    lane: usize,
    stage: Stage,
    is_withdrawn: bool,
    /// When the server last heard that this process holds it.
    heard: Instant,
}

impl Tracked {
    fn id(&self) -> Option<JobId> {
        self.delivery.job.as_ref().ok().map(|job| job.id)
    }
}

pub(crate) struct Puller {
    session: Arc<Session>,
    lanes: Lanes,
    tracked: HashMap<Hold, Tracked>,
    last_hold: Hold,
    /// Jobs that have come, but have no room yet.
    waiting: VecDeque<(Hold, Instant)>,
    /// The lanes of the jobs that are being prepared.
    preparing: HashMap<Hold, usize>,
    /// Jobs that need no room any more, and are not answered yet.
    settling: usize,
    /// The results on their first try, each with its job and its record.
    results: Writes<(Hold, JobId, Bytes)>,
    news: UnboundedSender<News>,
}

impl Puller {
    /// Returns the task, which ends when the member has stopped and holds no job.
    pub async fn start(
        session: Arc<Session>,
        queues: Vec<Arc<Queue>>,
        (news, heard): (UnboundedSender<News>, UnboundedReceiver<News>),
    ) -> Result<impl Future<Output = ()>, Error> {
        let period = queues.iter().map(|queue| queue.ack_wait() / 10).fold(LONGEST_TICK, Duration::min);
        let lanes = Lanes::new(session.server.client.new_inbox(), queues);
        let jobs = session.server.subscribe(format!("{}.*", lanes.inbox)).await?;
        let stops = session.server.subscribe(session.names.subject("stop.*")).await?;
        let results = Writes::open(&session.server);
        let results = results
            .ok_or_else(|| Failure::Silent("the connection is lost".to_owned()).during("take a subscription"))?;
        let (tracked, waiting, preparing) = Default::default();
        let puller =
            Puller { session, lanes, tracked, last_hold: Hold(0), waiting, preparing, settling: 0, results, news };
        Ok(puller.serve(period.max(Duration::from_millis(10)), jobs, stops, heard))
    }

    async fn serve(
        mut self,
        period: Duration,
        mut jobs: Subscriber,
        mut stops: Subscriber,
        mut news: UnboundedReceiver<News>,
    ) {
        let session = Arc::clone(&self.session);
        let mut ticks = interval(period);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut stopping = std::pin::pin!(session.reaches(Phase::Stopping));
        let (mut is_open, mut listens) = (true, true);
        while listens || !self.tracked.is_empty() || self.settling > 0 {
            let mut stop = None;
            tokio::select! {
                message = jobs.next(), if listens => match message {
                    Some(message) => self.handle_message(message),
                    None => listens = false,
                },
                Some(news) = news.recv() => self.handle_news(news),
                (result, stored) = self.results.next(&session.server) => self.handle_result(result, stored),
                Some(message) = stops.next() => stop = id_in(&message.subject),
                _ = ticks.tick() => self.keep_alive().await,
                () = &mut stopping, if is_open => {
                    // The subscription ends after the jobs that are on their way, so those too are handed back.
                    (is_open, listens) = (false, matches!(timeout(PULL_FOR, jobs.drain()).await, Ok(Ok(()))));
                }
            }
            // Whatever else has happened meanwhile is answered with the same pull.
            while let Ok(news) = news.try_recv() {
                self.handle_news(news);
            }
            while let Some((result, stored)) = self.results.next(&session.server).now_or_never() {
                self.handle_result(result, stored);
            }
            while let Some(Some(message)) = jobs.next().now_or_never() {
                self.handle_message(message);
            }
            if let Some(id) = stop {
                self.handle_stop(id);
            }
            self.fill(is_open).await;
        }
    }

    fn handle_message(&mut self, message: Message) {
        let Some(lane) = self.lanes.handle_message(&self.session, &message) else { return };
        let Some(delivery) = Delivery::new(message, self.session.era()).map(Arc::new) else { return };
        let heard = Instant::now();
        self.last_hold.0 += 1;
        self.tracked
            .insert(self.last_hold, Tracked { delivery, lane, stage: Stage::Coming, is_withdrawn: false, heard });
        self.waiting.push_back((self.last_hold, heard));
    }

    fn handle_news(&mut self, news: News) {
        match news {
            News::Room => {}
            News::Begin(hold, reply) => {
                let Some(Tracked { delivery, stage: Stage::Given(past), .. }) = self.tracked.get(&hold) else { return };
                let (session, delivery, past) = (Arc::clone(&self.session), Arc::clone(delivery), past.clone());
                tokio::spawn(async move {
                    delivery.begin(&session, &past).await;
                    reply.send(Ok(()));
                });
            }
            News::Settle(hold, end) => self.settle(hold, end),
            News::Prepared(hold, prepared) => {
                self.preparing.remove(&hold);
                match prepared {
                    Ok(past) => self.give(hold, past),
                    Err(answer) => {
                        self.settling += 1;
                        self.answer(hold, answer);
                    }
                }
            }
            News::Settled(hold, answer) => self.answer(hold, answer),
            News::Answered => self.settling -= 1,
        }
    }

    fn handle_result(&mut self, (hold, id, record): (Hold, JobId, Bytes), stored: Result<(), Setback>) {
        let Err(setback) = stored else { return self.answer(hold, Answer::Acknowledge) };
        let (session, news) = (Arc::clone(&self.session), self.news.clone());
        tokio::spawn(async move {
            session.store_outcome(id, record, Some(setback)).await;
            let _ = news.send(News::Settled(hold, Answer::Acknowledge));
        });
    }

    fn handle_stop(&mut self, id: JobId) {
        let stopped = self.tracked.values_mut().filter(|job| job.id() == Some(id));
        if stopped.map(|job| job.is_withdrawn = true).count() > 0 {
            self.session.host.handle_withdrawn(id);
        }
    }

    async fn keep_alive(&mut self) {
        let now = Instant::now();
        for job in self.tracked.values_mut().filter(|job| now - job.heard >= self.lanes.ack_wait(job.lane) / 4) {
            job.heard = now;
            self.session.server.tell(job.delivery.reply.to_string(), Bytes::from_static(b"+WPI")).await;
        }
    }

    /// Gives out the jobs that wait, and asks for more.
    async fn fill(&mut self, is_open: bool) {
        let room = self.session.host.room();
        if room.is_closing {
            self.session.advance(Phase::Leaving);
            if self.session.recalls.swap(false, Ordering::Relaxed) {
                self.recall();
            }
        }
        let mut free = if is_open { free_in(&room).saturating_sub(self.preparing.len()) } else { 0 };
        let mut by_lane = room.by_handler;
        self.preparing.values().for_each(|&lane| by_lane[lane] = by_lane[lane].saturating_sub(1));
        for (hold, since) in std::mem::take(&mut self.waiting) {
            let lane = self.tracked[&hold].lane;
            if free.min(by_lane[lane]) > 0 {
                (free, by_lane[lane]) = (free - 1, by_lane[lane] - 1);
                self.admit(hold);
            } else if is_open && !room.is_closing && since.elapsed() < PULL_FOR {
                self.waiting.push_back((hold, since));
            } else {
                self.settle(hold, End::HandBack);
            }
        }
        let is_stuck = self.settling >= MAX_SETTLING.max(room.workers + self.session.settings.prefetch);
        if free > 0 && !is_stuck && self.session.server.is_connected() {
            self.lanes.pull(&self.session, free, &by_lane).await;
        }
    }

    fn admit(&mut self, hold: Hold) {
        let Tracked { delivery, lane, .. } = &self.tracked[&hold];
        if delivery.is_plain() {
            return self.give(hold, Past::default());
        }
        self.preparing.insert(hold, *lane);
        let (session, delivery, news) = (Arc::clone(&self.session), Arc::clone(delivery), self.news.clone());
        tokio::spawn(async move { _ = news.send(News::Prepared(hold, delivery.prepare(&session).await)) });
    }

    fn give(&mut self, hold: Hold, past: Past) {
        let Some(job) = self.tracked.get_mut(&hold) else { return };
        job.stage = Stage::Given(past.clone());
        match job.delivery.held(hold, past) {
            _ if job.is_withdrawn => self.settle(hold, End::Forget),
            Some(held) if *self.session.phase.borrow() < Phase::Stopping => self.session.host.handle_job(held),
            _ => self.settle(hold, End::HandBack),
        }
    }

    fn recall(&mut self) {
        for job in self.tracked.values_mut() {
            if let (Stage::Given(past), Some(id), false) = (&job.stage, job.id(), job.is_withdrawn) {
                job.stage = Stage::Recalled(past.clone());
                self.session.host.handle_withdrawn(id);
            }
        }
    }

    fn settle(&mut self, hold: Hold, end: End) {
        let Some(job) = self.tracked.get_mut(&hold) else { return };
        let (end, past) = match (end, std::mem::replace(&mut job.stage, Stage::Settling)) {
            (_, Stage::Settling) => return,
            (End::Forget, Stage::Recalled(past)) => (End::HandBack, Some(past)),
            (end, Stage::Given(past) | Stage::Recalled(past)) => (end, Some(past)),
            (end, Stage::Coming) => (end, None),
        };
        self.settling += 1;
        let Session { server, names, .. } = &*self.session;
        if let Some((id, record)) = job.delivery.lone_result(&self.session, &end)
            && let Some(write) = self.results.begin(server, names.result(id), record.clone(), Some(0))
        {
            return write.carry((hold, id, record));
        }
        let (session, delivery, news) = (Arc::clone(&self.session), Arc::clone(&job.delivery), self.news.clone());
        tokio::spawn(async move { _ = news.send(News::Settled(hold, delivery.settle(&session, end, past).await)) });
    }

    /// The job is no longer kept alive, as that would undo a refusal's delay.
    fn answer(&mut self, hold: Hold, answer: Answer) {
        let Some(Tracked { delivery, .. }) = self.tracked.remove(&hold) else { return };
        if matches!(answer, Answer::Acknowledge) && delivery.acknowledge_now(&self.session) {
            self.settling -= 1;
            return;
        }
        let (session, news) = (Arc::clone(&self.session), self.news.clone());
        tokio::spawn(async move {
            delivery.answer(&session, answer).await;
            let _ = news.send(News::Answered);
        });
    }
}

/// A job is left to other members while the host's own jobs have the workers. The queue cannot be asked for one job, so a
/// worker that waits for one counts as room for any.
fn free_in(room: &Room) -> usize {
    let free = if room.own < room.workers { room.jobs.saturating_sub(room.own) } else { 0 };
    free.max((room.workers + room.awaited.len()).saturating_sub(room.held).min(room.awaited.len()))
}
