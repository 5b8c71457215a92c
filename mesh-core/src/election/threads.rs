//! The thread runner: one OS thread per processor, linked by crossbeam channels.
//!
//! A thread takes steps for as long as messages wait for it, up to a limit, and then sends each neighbour one parcel
//! with all that they have for it. So a busy thread wakes its neighbours seldom, and an idle one holds nothing back.
//!
//! # The end of a run
//! `unfinished` counts the starts and messages that have not yet been handled. A thread adds what it sends, less the
//! steps that it took, *before* it sends. So the count is never below the true number, and is zero only once the run is
//! silent. The thread that brings it to zero ends the run. One that only forwards does not touch it at all.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;

use crossbeam_channel::{Receiver, Select, Sender, unbounded};

use super::error::ElectionError;
use super::judge::{Election, Ending};
use super::options::Plan;
use super::protocol::{Processor, Protocol};
use super::recorder::Recorder;
use super::running::Running;
use super::site::Port;
use super::stepper::guarded;
use super::tally::Tally;
use super::trace::TraceStep;

const STACK_BYTES: usize = 512 << 10;

/// A thread reports its sends in lots of this size, to keep the shared count off the path of a message.
const SENDS_PER_REPORT: u64 = 256;

/// A thread that has taken this many steps, or has this many messages to send, sends before it takes more parcels.
const MOST_HELD_BACK: usize = 256;

/// A message with its port of arrival and its number in the trace.
type Letter<M> = (Port, M, u64);

/// Letters from one neighbour, in the order of sending. An empty parcel says that the run is over.
type Parcel<M> = Vec<Letter<M>>;

/// What one thread keeps.
struct Desk<P: Processor> {
    position: usize,
    running: Running<P>,
    outbox: Vec<(Port, P::Message)>,
    tally: Tally,
    /// Since it last sent: its steps, and their letters, each with the position that it goes to.
    steps: usize,
    letters: Vec<(usize, Letter<P::Message>)>,
    unreported: u64,
}

struct Run<'a, M> {
    plan: &'a Plan<'a>,
    recorder: Option<&'a Recorder<'a>>,
    inboxes: Vec<Sender<Parcel<M>>>,
    unfinished: AtomicUsize,
    sent: AtomicU64,
    failure: OnceLock<ElectionError>,
}

pub(super) fn run<P: Protocol>(
    protocol: &P,
    plan: &Plan<'_>,
    recorder: Option<&Recorder<'_>>,
) -> Result<Election, ElectionError> {
    let nodes = plan.network.nodes();
    let (inboxes, receivers): (Vec<_>, Vec<_>) = (0..nodes).map(|_| unbounded()).unzip();
    let unfinished = AtomicUsize::new(plan.initiators.iter().filter(|&&starts| starts).count());
    let run = &Run { plan, recorder, inboxes, unfinished, sent: AtomicU64::new(0), failure: OnceLock::new() };

    let (mut endings, mut tally) = (Vec::with_capacity(nodes), Tally::default());
    thread::scope(|scope| {
        let mut threads = Vec::with_capacity(nodes);
        for (position, inbox) in receivers.into_iter().enumerate() {
            let body = move || {
                let served = guarded(|| Ok(run.serve(protocol, position, &inbox)));
                served.unwrap_or_else(|fault| Err(plan.blame(position, fault))).map_err(|error| run.fail(error)).ok()
            };
            match spawn(scope, plan, position, body) {
                Ok(thread) => threads.push(thread),
                Err(refusal) => {
                    run.fail(refusal);
                    break;
                }
            }
        }
        for (ending, sent) in threads.into_iter().filter_map(|thread| thread.join().ok().flatten()) {
            endings.push(ending);
            tally.merge(sent);
        }
    });
    match run.failure.get() {
        Some(failure) => Err(failure.clone()),
        None if tally.total() > plan.max_messages => Err(ElectionError::Endless { messages: tally.total() }),
        None => Election::judged(plan, &endings, &tally, None),
    }
}

/// Starts the thread of the processor at `position`.
pub(super) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    plan: &Plan<'_>,
    position: usize,
    body: impl FnOnce() -> T + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, T>, ElectionError> {
    let builder = thread::Builder::new().name(format!("processor-{position}")).stack_size(STACK_BYTES);
    let spawned = builder.spawn_scoped(scope, body);
    spawned
        .map_err(|cause| ElectionError::ThreadRefused { node: plan.network.name(position), cause: cause.to_string() })
}

/// The next parcel. `recv` would yield several times before it sleeps, and with more threads than cores each of those is
/// a switch to a thread that yields too. One yield is kept, since on a small network the answer often comes within it.
fn wait<M>(inbox: &Receiver<Parcel<M>>) -> Parcel<M> {
    if inbox.is_empty() {
        thread::yield_now();
    }
    inbox.try_recv().unwrap_or_else(|_| {
        let mut select = Select::new();
        select.recv(inbox);
        select.select().recv(inbox).unwrap_or_default()
    })
}

impl<M> Run<'_, M> {
    /// The life of one processor.
    fn serve<P>(
        &self,
        protocol: &P,
        position: usize,
        inbox: &Receiver<Parcel<M>>,
    ) -> Result<(Ending, Tally), ElectionError>
    where
        P: Protocol<Processor: Processor<Message = M>>,
    {
        let running = Running::new(protocol.processor(&self.plan.rules.site(self.plan.network.site(position))));
        let (outbox, tally, letters) = (Vec::new(), Tally::default(), Vec::new());
        let mut desk = Desk { position, running, outbox, tally, steps: 0, letters, unreported: 0 };
        if self.plan.initiators[position] {
            self.step(&mut desk, None)?;
        }
        loop {
            let may_hold_back = desk.steps.max(desk.letters.len()) < MOST_HELD_BACK;
            let waiting = if may_hold_back { inbox.try_recv().ok() } else { None };
            let parcel = waiting.unwrap_or_else(|| {
                self.send(&mut desk);
                wait(inbox)
            });
            if parcel.is_empty() || self.failure.get().is_some() {
                return Ok((Ending::of(&desk.running, 0), desk.tally));
            }
            parcel.into_iter().try_for_each(|letter| self.step(&mut desk, Some(letter)))?;
        }
    }

    /// Takes the start, or a letter.
    fn step<P: Processor<Message = M>>(
        &self,
        desk: &mut Desk<P>,
        letter: Option<Letter<M>>,
    ) -> Result<(), ElectionError> {
        let Desk { position, running, outbox, .. } = desk;
        let (position, network) = (*position, self.plan.network);
        let (site, line) = (network.site(position), |received| TraceStep::new(position, received));
        let (arrival, received) = letter.map(|(port, message, number)| ((port, message), number)).unzip();
        if let Err(fault) = guarded(|| running.step(site, self.plan.rules, arrival, outbox).map_err(|e| *e)) {
            if let Some(recorder) = self.recorder {
                recorder.faulty_step(line(received));
            }
            return Err(self.plan.blame(position, fault));
        }
        let first_number = self.recorder.map_or(Ok(0), |recorder| recorder.step(line(received), running, outbox))?;
        for (number, (port, message)) in (first_number..).zip(outbox.drain(..)) {
            desk.tally.count(running.standing.count(P::kind(&message), site.degree()), P::size(&message));
            let (to, arrival) = network.far_end(position, port);
            desk.letters.push((to, (arrival, message, number)));
        }
        desk.steps += 1;
        Ok(())
    }

    fn send<P: Processor<Message = M>>(&self, desk: &mut Desk<P>) {
        let (steps, sends) = (std::mem::take(&mut desk.steps), desk.letters.len());
        match sends.cmp(&steps) {
            Greater => _ = self.unfinished.fetch_add(sends - steps, Ordering::AcqRel),
            Less if self.unfinished.fetch_sub(steps - sends, Ordering::AcqRel) == steps - sends => self.stop(),
            Less | Equal => {}
        }
        // The sort is stable, and so keeps each link's order.
        desk.letters.sort_by_key(|&(to, _)| to);
        let mut letters = desk.letters.drain(..);
        while let Some(&(to, _)) = letters.as_slice().first() {
            let count = letters.as_slice().partition_point(|&(other, _)| other == to);
            // An inbox closes only after the run has failed.
            let _ = self.inboxes[to].send(letters.by_ref().take(count).map(|(_, letter)| letter).collect());
        }
        desk.unreported += sends as u64;
        if desk.unreported >= SENDS_PER_REPORT {
            self.report_sends(std::mem::take(&mut desk.unreported));
        }
    }

    fn report_sends(&self, sends: u64) {
        let messages = self.sent.fetch_add(sends, Ordering::Relaxed) + sends;
        if messages > self.plan.max_messages {
            self.fail(ElectionError::Endless { messages });
        }
    }

    fn fail(&self, error: ElectionError) {
        if self.failure.set(error).is_ok() {
            self.stop();
        }
    }

    fn stop(&self) {
        for inbox in &self.inboxes {
            let _ = inbox.send(Parcel::new());
        }
    }
}
