//! Writes a runner's steps to the trace that its options ask for.

use std::io;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use super::error::ElectionError;
use super::judge::Election;
use super::options::{Plan, Runner, TraceSink};
use super::protocol::Processor;
use super::running::Running;
use super::site::Port;
use super::trace::{Milestones, TraceEnd, TraceHeader, TraceSend, TraceStep, TraceWriter};

/// A step is recorded before its messages leave, so on threads too every receipt is written after its send.
pub(super) struct Recorder<'a> {
    plan: &'a Plan<'a>,
    written: Mutex<(TraceWriter<TraceSink>, Milestones)>,
}

impl<'a> Recorder<'a> {
    pub fn begin(plan: &'a Plan<'a>, out: TraceSink) -> Result<Self, ElectionError> {
        let mut header = TraceHeader::new(&plan.profile.name, plan.runner.name(), plan.network, &plan.initiators);
        if plan.runner == Runner::Simulator {
            (header.seed, header.fifo) = (Some(plan.seed), plan.fifo);
        }
        header.declare(&plan.profile);
        let writer = TraceWriter::new(out, &header).map_err(unwritten)?;
        Ok(Recorder { plan, written: Mutex::new((writer, Milestones::new(&header, plan.bound))) })
    }

    /// Completes `step` and writes it. Returns the number of its first message. The caller catches panics.
    #[cold]
    pub fn step<P: Processor>(
        &self,
        mut step: TraceStep,
        running: &Running<P>,
        outbox: &[(Port, P::Message)],
    ) -> Result<u64, ElectionError> {
        // The runner counts the messages after this, so a copy counts them here.
        let (site, mut standing) = (self.plan.network.site(step.node), running.standing);
        let send = |(port, message): &(Port, P::Message)| {
            let kind = standing.count(P::kind(message), site.degree());
            TraceSend::new(*port, self.plan.network.far_end(step.node, *port).0, kind, shown(message))
        };
        step.sent = outbox.iter().map(send).collect();
        (step.state, step.sketch) = (shown(&running.state), running.sketch(site));
        (step.leader, step.lost) = (standing.leader(), standing.has_lost());
        self.write(step)
    }

    /// Writes a step as it is. Returns the number of its first message.
    pub fn write(&self, step: TraceStep) -> Result<u64, ElectionError> {
        let (writer, milestones) = &mut *self.written.lock();
        milestones.note(&step);
        writer.step(step).map(|numbers| numbers.start).map_err(unwritten)
    }

    /// Makes the step last written the violation, unless an earlier one is.
    pub fn blame_last_step(&self) {
        self.written.lock().1.note_fault();
    }

    /// Writes a step that broke the rules. If that fails, the fault is still the better error to report.
    pub fn faulty_step(&self, step: TraceStep) {
        let (writer, milestones) = &mut *self.written.lock();
        milestones.note(&step);
        milestones.note_fault();
        let _ = writer.step(step);
    }

    pub fn end(self, result: Result<Election, ElectionError>) -> Result<Election, ElectionError> {
        let (writer, milestones) = self.written.into_inner();
        let end = match &result {
            Ok(election) => match election.broken_bound() {
                Some(violation) => TraceEnd::violated(violation.to_string()).at(milestones.past_bound()),
                None => TraceEnd::elected(election.leader, election.tree.clone()),
            },
            Err(error) if error.is_refusal() => return result,
            Err(violation) => {
                TraceEnd::violated(violation.in_names(self.plan.network)).at(milestones.step_of(violation))
            }
        };
        writer.end(&end).map_err(unwritten).and(result)
    }
}

/// JSON cannot hold all that serde can, such as a map with pairs for keys. Tracing must not fail a right algorithm.
pub(super) fn shown(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_else(|cause| format!("not shown: {cause}").into())
}

fn unwritten(cause: io::Error) -> ElectionError {
    ElectionError::TraceUnwritten { cause: cause.to_string(), kind: cause.kind() }
}
