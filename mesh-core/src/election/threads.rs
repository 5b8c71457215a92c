//! The thread runner: one OS thread per processor, linked by crossbeam channels.
//!
//! # The end of a run
//! `unfinished` counts the starts and messages that have not yet been handled. A step adds what it sends, less one for
//! itself, *before* it sends. So the count is never below the true number, and is zero only once the run is silent.
//! The step that brings it to zero ends the run. A step that forwards one message does not touch it at all.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::error::{ElectionError, Fault};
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

/// A message with its port of arrival and its number in the trace, or `None` once the run is over.
type Delivery<M> = Option<(Port, M, u64)>;

struct Run<'a, M> {
    plan: &'a Plan<'a>,
    recorder: Option<&'a Recorder<'a>>,
    inboxes: Vec<Sender<Delivery<M>>>,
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
                let served = guarded(|| run.serve(protocol, position, &inbox));
                served.map_err(|fault| run.fail(plan.blame(position, fault))).ok()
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

impl<M> Run<'_, M> {
    /// The life of one processor.
    fn serve<P>(&self, protocol: &P, position: usize, inbox: &Receiver<Delivery<M>>) -> Result<(Ending, Tally), Fault>
    where
        P: Protocol<Processor: Processor<Message = M>>,
    {
        let network = self.plan.network;
        let site = network.site(position);
        let mut running = Running::new(protocol.processor(&self.plan.rules.site(site)));
        let (mut outbox, mut tally, mut unreported) = (Vec::new(), Tally::default(), 0);
        let start = self.plan.initiators[position].then_some(None);
        let arrivals = inbox.iter().take_while(|delivery| delivery.is_some() && self.failure.get().is_none());
        for delivery in start.into_iter().chain(arrivals) {
            let (arrival, received) = delivery.map(|(port, message, number)| ((port, message), number)).unzip();
            let stepped = guarded(|| running.step(site, self.plan.rules, arrival, &mut outbox).map_err(|e| *e));
            let first_number = match (stepped, self.recorder) {
                (Ok(()), None) => 0,
                (Ok(()), Some(recorder)) => {
                    match recorder.step(TraceStep::new(position, received), &running, &outbox) {
                        Ok(number) => number,
                        Err(error) => {
                            self.fail(error);
                            break;
                        }
                    }
                }
                (Err(fault), recorder) => {
                    recorder.inspect(|recorder| recorder.faulty_step(TraceStep::new(position, received)));
                    return Err(fault);
                }
            };
            self.count_step(outbox.len());
            unreported += outbox.len() as u64;
            for (number, (port, message)) in (first_number..).zip(outbox.drain(..)) {
                let kind = running.standing.count(P::Processor::kind(&message), site.degree());
                tally.count(kind, P::Processor::size(&message));
                let (to, arrival) = network.far_end(position, port);
                // An inbox closes only after the run has failed.
                let _ = self.inboxes[to].send(Some((arrival, message, number)));
            }
            if unreported >= SENDS_PER_REPORT {
                self.report_sends(std::mem::take(&mut unreported));
            }
        }
        Ok((Ending::of(&running, 0), tally))
    }

    fn count_step(&self, sends: usize) {
        match sends {
            0 if self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 => self.stop(),
            0 | 1 => {}
            _ => _ = self.unfinished.fetch_add(sends - 1, Ordering::AcqRel),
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
            let _ = inbox.send(None);
        }
    }
}
