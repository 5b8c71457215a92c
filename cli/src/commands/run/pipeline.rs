//! Starts tasks as there is room for them, tries them again, and halts.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::bail;
use crossbeam_channel::{Receiver, at, never, select_biased};
use parking_lot::Mutex;
use rootmesh_core::Canceller;

use super::attempts::{Ending, Failure, Runner};
use super::command::{Command, Template};
use super::delivery::Delivery;
use super::flags::Halt;
use super::input::Feed;
use super::joblog::Entry;
use super::output::{Capture, Report, Spool};
use super::summary::Totals;
use super::task::Task;

pub struct Rules {
    /// The most tasks that the mesh has at once.
    pub window: usize,
    pub tries: u64,
    pub delay: Option<Duration>,
    pub halt: Halt,
    pub shows_commands: bool,
}

/// A task that has been started, and has not ended for good.
struct Flight {
    task: Task,
    command: Command,
    slot: usize,
    capture: Arc<Mutex<Capture>>,
    tries: u64,
    /// Of its latest try.
    started: (SystemTime, Instant),
    canceller: Option<Canceller>,
}

pub struct Pipeline<'a> {
    rules: Rules,
    template: &'a Template,
    runner: Runner,
    delivery: Delivery,
    totals: &'a mut Totals,
    /// By the task's number.
    flights: BTreeMap<u64, Flight>,
    /// The flights that wait for another try, with how the last one failed.
    again: VecDeque<(u64, Failure)>,
    /// The slots that have been used, and are free now.
    free_slots: BTreeSet<usize>,
    /// When the delay ends. `None` if no start is held up.
    next_start: Option<Instant>,
    /// The number of the last task that was admitted.
    latest: u64,
}

impl<'a> Pipeline<'a> {
    pub fn new(
        rules: Rules,
        template: &'a Template,
        runner: Runner,
        delivery: Delivery,
        totals: &'a mut Totals,
    ) -> Self {
        let (flights, again, free_slots, next_start) = Default::default();
        Pipeline { rules, template, runner, delivery, totals, flights, again, free_slots, next_start, latest: 0 }
    }

    pub fn run(mut self, feed: &Feed, endings: &Receiver<(u64, Ending)>) -> anyhow::Result<()> {
        // What has started is seen to its end even if the input breaks off.
        let (mut next, mut end_of_input) = (None, None);
        let (no_tasks, no_alarm) = (never(), never());
        loop {
            while let Ok((number, ending)) = endings.try_recv() {
                self.handle_ending(number, ending)?;
            }
            let is_halted = self.totals.is_halted;
            if self.next_start.is_none() && !is_halted {
                let has_room = self.flights.len() < self.rules.window && self.delivery.order.has_room();
                if let Some((number, _)) = self.again.pop_front() {
                    self.submit(number)?;
                    continue;
                } else if let Some(task) = next.take_if(|_| has_room || self.flights.is_empty()) {
                    self.admit(task)?;
                    continue;
                }
            }
            if self.flights.is_empty() && (is_halted || next.is_none() && end_of_input.is_some()) {
                self.totals.has_input_left = next.is_some() || end_of_input.is_none();
                self.delivery.release_before(u64::MAX)?;
                return end_of_input.unwrap_or(Ok(()));
            }
            let alarm = self.next_start.map(at);
            select_biased! {
                recv(endings) -> ending => {
                    let (number, ending) = ending?;
                    self.handle_ending(number, ending)?;
                }
                recv(if next.is_none() && end_of_input.is_none() { &feed.tasks } else { &no_tasks }) -> task => match task {
                    Ok(Ok(task)) => feed.note_taken(next.insert(task)),
                    Ok(Err(error)) => end_of_input = Some(Err(error)),
                    Err(_) => end_of_input = Some(Ok(())),
                },
                recv(alarm.as_ref().unwrap_or(&no_alarm)) -> _ => self.next_start = None,
            }
        }
    }

    fn admit(&mut self, task: Task) -> anyhow::Result<()> {
        let (number, slot) = (task.number, self.free_slots.first().copied().unwrap_or(self.flights.len() + 1));
        self.latest = number;
        let prepared = self
            .template
            .command(&task, Some(slot))
            .and_then(|command| Ok((command, self.delivery.capture_for(&task, self.template.tag(&task, slot)?)?)));
        match prepared {
            Ok((command, capture)) => {
                self.free_slots.remove(&slot);
                let (capture, started) = (Arc::new(Mutex::new(capture)), (SystemTime::now(), Instant::now()));
                self.flights
                    .insert(number, Flight { task, command, slot, capture, tries: 0, started, canceller: None });
                self.follow_first()?;
                self.submit(number)
            }
            // It has not run, so the log does not have it, and it may be mended before a resume.
            Err(cause) => {
                let spools = [(); 2].map(|()| Spool::new(&self.delivery.spill));
                self.conclude(task, spools, Some(cause), None)
            }
        }
    }

    fn submit(&mut self, number: u64) -> anyhow::Result<()> {
        let flight = self.flights.get_mut(&number).expect("it has not ended");
        if self.rules.shows_commands {
            self.delivery.console.say(&flight.command.text);
        }
        self.totals.retried += u64::from(flight.tries > 0);
        (flight.tries, flight.started) = (flight.tries + 1, (SystemTime::now(), Instant::now()));
        flight.canceller = Some(self.runner.start(&flight.task, &flight.command, &flight.capture)?);
        self.next_start = self.rules.delay.map(|delay| flight.started.1 + delay);
        Ok(())
    }

    fn handle_ending(&mut self, number: u64, ending: Ending) -> anyhow::Result<()> {
        let flight = &self.flights[&number];
        if let Some(error) = flight.capture.lock().error.take() {
            return Err(error);
        }
        match ending {
            Ending::Interrupted => bail!("interrupted"),
            Ending::Stopped => {
                self.flights.remove(&number);
                self.totals.stopped += 1;
            }
            Ending::Failed(failure) if flight.tries < self.rules.tries && !self.totals.is_halted => {
                self.again.push_back((number, failure));
            }
            Ending::Failed(failure) => self.land(number, Some(failure))?,
            Ending::Succeeded => self.land(number, None)?,
        }
        self.follow_first()
    }

    fn land(&mut self, number: u64, failure: Option<Failure>) -> anyhow::Result<()> {
        let Flight { task, mut command, slot, capture, tries, started, .. } =
            self.flights.remove(&number).expect("it ends once");
        self.free_slots.insert(slot);
        if self.template.uses_slot {
            // The log leaves the slot out, since a resumed run cannot know it.
            command = self.template.command(&task, None).unwrap_or(command);
        }
        let (spools, received) = {
            let mut capture = capture.lock();
            (capture.finish(), capture.received)
        };
        let (status, signal) = failure.as_ref().map_or((0, 0), |failure| (failure.status, failure.signal));
        let (started, runtime) = (started.0, started.1.elapsed());
        let entry = Entry { job: number, started, runtime, received, status, signal, command: &command.text };
        let cause =
            failure.map(|Failure { cause, .. }| if tries > 1 { format!("{cause}, on try {tries}") } else { cause });
        self.conclude(task, spools, cause, Some(entry))
    }

    /// `cause` is why the task has failed, if it has.
    fn conclude(
        &mut self,
        task: Task,
        spools: [Spool; 2],
        cause: Option<String>,
        entry: Option<Entry<'_>>,
    ) -> anyhow::Result<()> {
        let (number, failure) = (task.number, cause.map(|cause| format!("error: {}: {cause}", task.label())));
        match failure {
            Some(_) => self.totals.failures.add(task, entry.is_some()),
            None => self.totals.succeeded += 1,
        }
        let (succeeded, failed) = (self.totals.succeeded, self.totals.failures.count);
        let halts = !self.totals.is_halted && self.rules.halt.is_due(succeeded, failed);
        self.totals.is_halted |= halts;
        if halts && self.rules.halt.is_at_once {
            self.flights.values().filter_map(|flight| flight.canceller.as_ref()).for_each(|job| _ = job.cancel());
        }
        self.delivery.console.count(succeeded + failed, failed);
        let is_first = self.flights.keys().next().is_none_or(|&first| first > number);
        self.delivery.deliver(number, Report { spools, failure }, entry, is_first)?;
        while halts && let Some((number, failure)) = self.again.pop_front() {
            self.land(number, Some(failure))?;
        }
        Ok(())
    }

    /// Writes what waited for jobs that have ended, and lets the earliest of the others write as it goes.
    fn follow_first(&mut self) -> anyhow::Result<()> {
        let first = self.flights.first_key_value();
        self.delivery.release_before(first.map_or(self.latest + 1, |(&number, _)| number))?;
        match first.filter(|_| self.delivery.is_by_line && self.delivery.is_ordered) {
            Some((_, flight)) => flight.capture.lock().go_live(&self.delivery.console),
            None => Ok(()),
        }
    }
}
