//! One pass over the cases of a check. Many cases go to a thread each; a few get all the threads, one after another.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::{Either, Itertools};
use parking_lot::Mutex;
use rootmesh_core::election::{Algorithm, Network, Options, Profile};

use super::audit::audit;
use super::budget::Budgets;
use super::cases::{Case, count_initiator_sets, count_orders, initiator_sets, orders, renumbered};
use super::counterexample::Counterexample;
use super::limit::{Deadline, Limit, Limits, Meter, STATES_ALONE, Watch};
use super::report::Verdict;
use super::search::{Stop, search};
use super::timed;
use super::totals::{Decided, Halt, Right, Totals};
use super::violation::CheckError;
use crate::crew::together;
use crate::other_ids::{Spread, other_ids};

const STATES_PER_PROGRESS: u64 = 4096;
/// The steps that the audit of the first case may take, beside one for every eight states. Case n gets 1/n of them.
const AUDIT_STEPS: u64 = 8192;
/// With fewer cases left than this for each thread, some threads would long be idle.
const CASES_PER_THREAD: u64 = 2;

/// How far a check has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The states so far.
    pub states: u64,
    /// The cases begun so far.
    pub cases: u64,
    /// The bytes that the search holds now.
    pub memory: u64,
}

/// A check under way.
#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub algorithm: &'a dyn Algorithm,
    pub profile: &'a Profile,
    pub network: &'a Network,
    pub options: &'a Options,
    pub every_order: bool,
    pub every_initiator_set: bool,
    pub reduction: bool,
    pub fifo: bool,
    /// `None` for a classic algorithm without faults.
    pub budgets: Option<Budgets>,
    pub max_term: u64,
    pub max_memory: u64,
    pub deadline: Deadline,
    pub threads: usize,
}

/// A case that is yet to be searched.
struct Job {
    /// From 0.
    number: u64,
    setting: Result<(Arc<Network>, Vec<bool>), CheckError>,
    audit_steps: u64,
}

/// Cases that are searched side by side, and added up in their order.
struct Ledger<'a, J> {
    jobs: J,
    totals: &'a mut Totals,
    /// Those that ended before an earlier one.
    early: BTreeMap<u64, Decided>,
    /// Whether some case is not right, so that no later one is needed.
    is_closed: bool,
    halt: Option<Halt>,
}

/// Is told the states, the cases begun and the bytes.
type Tell<'a> = &'a mut dyn FnMut(u64, u64, usize);

impl Check<'_> {
    pub fn count_cases(&self) -> Option<u64> {
        let Check { every_order, every_initiator_set, .. } = *self;
        let orders = if every_order { count_orders(self.network)? } else { 1 };
        let sets =
            if every_initiator_set { count_initiator_sets(self.network.nodes(), self.profile.centralized)? } else { 1 };
        orders.checked_mul(sets)
    }

    /// Searches the cases up to the first that is not ok, with the network's own ids or with those of `spread`.
    pub fn pass(
        &self,
        spread: Option<Spread>,
        totals: &mut Totals,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Verdict, CheckError> {
        let mut told = 0;
        let mut tell = |states: u64, cases: u64, memory: usize| {
            if states >= told + STATES_PER_PROGRESS {
                told = states;
                progress(Progress { states, cases, memory: memory as u64 });
            }
        };
        match self.all_cases(spread, totals, &mut tell) {
            Ok(()) => Ok(Verdict::Ok),
            Err(Halt::Verdict(verdict)) => Ok(verdict),
            Err(Halt::Error(error)) => Err(error),
        }
    }

    fn all_cases(&self, spread: Option<Spread>, totals: &mut Totals, tell: Tell) -> Result<(), Halt> {
        let (mut jobs, all) = (self.jobs(spread), self.count_cases().unwrap_or(u64::MAX));
        let has_many_left = |totals: &Totals| all - totals.cases >= CASES_PER_THREAD * self.threads as u64;
        while !(self.threads > 1 && totals.states >= STATES_ALONE && has_many_left(totals)) {
            let Some(job) = jobs.next() else { return Ok(()) };
            self.in_turn(job, totals, tell)?;
        }
        match self.side_by_side(jobs, totals, tell) {
            // The case had only a share of the memory. It and the rest get all of it, one at a time.
            Err(Halt::Verdict(Verdict::Limit(Limit::Memory(_)))) => {
                self.jobs(spread).skip(totals.cases as usize).try_for_each(|job| self.in_turn(job, totals, tell))
            }
            other => other,
        }
    }

    fn jobs(&self, spread: Option<Spread>) -> impl Iterator<Item = Job> + Send {
        let settings = move |network: Network| -> Result<_, CheckError> {
            let sets = match self.every_initiator_set {
                true => Either::Left(initiator_sets(network.nodes(), self.profile.centralized)),
                false => Either::Right([self.options.initiators_of(self.profile, &network)?].into_iter()),
            };
            let network = Arc::new(match spread {
                Some(spread) => renumbered(&network, other_ids(network.ids(), spread))?,
                None => network,
            });
            Ok(sets.map(move |initiators| (network.clone(), initiators)))
        };
        let all = orders(self.network, self.every_order).map(move |network| settings(network?));
        (0..).zip(all.flatten_ok()).map(move |(number, setting)| Job {
            number,
            setting,
            audit_steps: if spread.is_none() { AUDIT_STEPS / (number + 1) } else { 0 },
        })
    }

    /// Searches the next case with all the threads.
    fn in_turn(&self, job: Job, totals: &mut Totals, tell: Tell) -> Result<(), Halt> {
        let limits = Limits { states: totals.states_left(), memory: self.max_memory, deadline: self.deadline };
        let decided = self.decide(job, self.threads, limits, &mut |states, memory| {
            tell(totals.states + states, totals.cases + 1, memory);
            Ok(())
        });
        let memory = decided.memory;
        totals.add(decided)?;
        tell(totals.states, totals.cases, memory);
        Ok(())
    }

    /// Searches each case on one thread. The totals leave out a case that ran out of memory.
    fn side_by_side(
        &self,
        jobs: impl Iterator<Item = Job> + Send,
        totals: &mut Totals,
        tell: Tell,
    ) -> Result<(), Halt> {
        let ledger = Mutex::new(Ledger { jobs, totals, early: BTreeMap::new(), is_closed: false, halt: None });
        let share = self.max_memory / self.threads as u64;
        let work = |tell: Tell| {
            let mut watch = |states: u64, memory: usize| {
                let ledger = ledger.lock();
                let (before, cases, is_over) = (ledger.totals.states, ledger.totals.cases, ledger.halt.is_some());
                drop(ledger);
                tell(before + states, cases + 1, memory * self.threads);
                // Once the check is over, nobody reads which limit this was.
                if is_over { Err(Limit::States(0)) } else { Ok(()) }
            };
            loop {
                let Some((job, states)) = ledger.lock().take() else { return };
                let (number, limits) = (job.number, Limits { states, memory: share, deadline: self.deadline });
                let decided = self.decide(job, 1, limits, &mut watch);
                _ = watch(0, decided.memory);
                ledger.lock().settle(number, decided);
            }
        };
        together(1..self.threads, |_| work(&mut |_, _, _| {}), || work(tell));
        ledger.into_inner().halt.map_or(Ok(()), Err)
    }

    fn decide(&self, Job { setting, audit_steps, .. }: Job, threads: usize, limits: Limits, watch: Watch) -> Decided {
        let mut meter = Meter { states: 0, memory: 0, limits, watch };
        let result = setting.map_err(Halt::Error).and_then(|(network, initiators)| {
            let case = Case::new(self.algorithm, self.profile, &network, initiators, self.fifo);
            let case = Case { deadline: self.deadline, max_term: self.max_term, ..case };
            match self.budgets {
                Some(budgets) => timed::decide(&Case { budgets, ..case }, audit_steps, threads, &mut meter),
                None => self.classic(&case, audit_steps, threads, &mut meter),
            }
        });
        Decided { states: meter.states, memory: meter.memory, result }
    }

    fn classic(&self, case: &Case, audit_steps: u64, threads: usize, meter: &mut Meter) -> Result<Right, Halt> {
        match search(case, self.reduction, threads, meter) {
            Ok((messages, locals)) => {
                audit(case, &locals, audit_steps + meter.states / 8)?;
                Ok(Right { messages: Some(messages), largest_message: locals.largest_message })
            }
            Err(Stop::Limit(limit)) => Err(limit.into()),
            Err(Stop::Wrong(events)) => {
                Err(Halt::Verdict(Verdict::Violation(Counterexample::of(case, &events)?.into())))
            }
        }
    }
}

impl<J: Iterator<Item = Job>> Ledger<'_, J> {
    /// The next case, and the most states that it can be left.
    fn take(&mut self) -> Option<(Job, u64)> {
        if self.is_closed { None } else { Some((self.jobs.next()?, self.totals.states_left())) }
    }

    fn settle(&mut self, number: u64, decided: Decided) {
        self.is_closed |= decided.result.is_err();
        self.early.insert(number, decided);
        while self.halt.is_none() {
            let Some(next) = self.early.remove(&self.totals.cases) else { return };
            self.halt = match next.result {
                Err(halt @ Halt::Verdict(Verdict::Limit(Limit::Memory(_)))) => Some(halt),
                _ => self.totals.add(next).err(),
            };
        }
        self.is_closed = true;
    }
}
