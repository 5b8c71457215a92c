//! An eventful run in real time: each processor has a thread, which sleeps on its channel until its next timer.
//!
//! Safety is a claim about one moment, so the steps take turns at the world's lock. Whoever takes it first moves the
//! clock, which lets the faults that are due strike. The calling thread does so when no processor has cause to.

use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::world::{Letter, MessageOf, World};
use crate::election::history::Outcome;
use crate::election::options::Plan;
use crate::election::protocol::Protocol;
use crate::election::recorder::Recorder;
use crate::election::threads::spawn;

/// A longer sleep is taken in parts, so that no sum of times overflows.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

/// A message, or `None` to have a thread look at the world again.
type Delivery<P> = Option<Letter<MessageOf<P>>>;

struct Stage<'a, P: Protocol> {
    world: World<'a, P>,
    began: Instant,
    /// The tick until which the calling thread sleeps.
    review: u64,
}

struct Run<'a, P: Protocol> {
    stage: Mutex<Stage<'a, P>>,
    review_sooner: Condvar,
    inboxes: Vec<Sender<Delivery<P>>>,
}

pub fn run<P: Protocol>(protocol: &P, plan: &Plan<'_>, recorder: Option<&Recorder<'_>>) -> Outcome {
    let (inboxes, receivers): (Vec<_>, Vec<_>) = (0..plan.network.nodes()).map(|_| unbounded()).unzip();
    let stage = Stage { world: World::new(protocol, plan, recorder), began: Instant::now(), review: 0 };
    let run = Run { stage: Mutex::new(stage), review_sooner: Condvar::new(), inboxes };
    thread::scope(|scope| {
        let (run, mut stage) = (&run, run.stage.lock());
        for (position, inbox) in receivers.into_iter().enumerate() {
            if let Err(refusal) = spawn(scope, plan, position, move || run.serve(position, &inbox)) {
                stage.world.fail(refusal);
                break;
            }
        }
        stage.began = Instant::now();
        run.direct(stage);
    });
    run.stage.into_inner().world.outcome()
}

impl<P: Protocol> Stage<'_, P> {
    fn catch_up(&mut self) {
        let ticks = self.began.elapsed().as_nanos() / self.world.plan.tick.as_nanos();
        self.world.advance(ticks as u64);
    }

    fn time_until(&self, tick: u64) -> Duration {
        let nanos = self.world.plan.tick.as_nanos().saturating_mul(tick.into());
        let left = nanos.saturating_sub(self.began.elapsed().as_nanos());
        Duration::from_nanos(left.min(LONGEST_SLEEP.as_nanos()) as u64)
    }
}

impl<'a, P: Protocol> Run<'a, P> {
    fn direct(&self, mut stage: MutexGuard<'_, Stage<'a, P>>) {
        // The first look is at tick 0, however late it comes, so that the faults of that tick precede every start.
        stage.world.advance(0);
        loop {
            self.carry(&mut stage.world);
            if stage.world.review() {
                break;
            }
            stage.review = stage.world.next_review();
            let sleep = stage.time_until(stage.review);
            self.review_sooner.wait_for(&mut stage, sleep);
            stage.catch_up();
        }
        self.inboxes.iter().for_each(|inbox| _ = inbox.send(None));
    }

    /// The life of one processor, through all its crashes.
    fn serve(&self, position: usize, inbox: &Receiver<Delivery<P>>) {
        let mut first = None;
        loop {
            let mut stage = self.stage.lock();
            stage.catch_up();
            let world = &mut stage.world;
            world.start(position);
            // A thread that the system held up reads what has come before it takes a silence for a time-out.
            first.into_iter().chain(inbox.try_iter().flatten()).for_each(|letter| world.deliver(letter));
            while world.ring(world.alarms.first_of(position)) {}
            self.carry(world);
            let (is_over, alarm) = (world.stop.is_some(), world.alarms.first_of(position));
            if is_over || stage.world.next_review() < stage.review || stage.world.next_review() <= stage.world.now {
                self.review_sooner.notify_one();
            }
            if is_over {
                return;
            }
            let sleep = alarm.map_or(LONGEST_SLEEP, |(ends, ..)| stage.time_until(ends));
            drop(stage);
            first = inbox.recv_timeout(sleep).ok().flatten();
        }
    }

    /// An inbox closes only once the run is over.
    fn carry(&self, world: &mut World<'a, P>) {
        for letter in world.posted.drain(..) {
            let (to, _) = world.plan.network.far_end(letter.from, letter.port);
            _ = self.inboxes[to].send(Some(letter));
        }
        for position in world.weather.restarted.drain(..) {
            _ = self.inboxes[position].send(None);
        }
    }
}
