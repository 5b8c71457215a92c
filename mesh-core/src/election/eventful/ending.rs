//! When a run is over, and its verdict.

use super::patience::{Patience, Stop};
use super::world::World;
use crate::election::error::{ElectionError, Fault};
use crate::election::history::Outcome;
use crate::election::judge::{Election, Ending};
use crate::election::options::Runner;
use crate::election::protocol::Protocol;
use crate::election::stepper::guarded;
use crate::election::stimulus::TICKS_PER_DELAY;
use crate::panics;

impl<P: Protocol> World<'_, P> {
    /// The next tick at which the run must be looked at even if no step is taken.
    pub fn next_review(&self) -> u64 {
        if self.stop.is_some() || self.is_silent() {
            return self.now;
        }
        self.weather.next().or(self.settles_at()).unwrap_or(u64::MAX).min(self.patience.limit())
    }

    /// Whether the run is over.
    pub fn review(&mut self) -> bool {
        if self.stop.is_none() && self.settles_at().is_some_and(|at| at <= self.now) {
            match self.judge() {
                Ok(_) => self.stop = Some(Stop::Settled),
                Err(_) => self.patience.found_wanting = true,
            }
        }
        if self.is_silent() {
            self.stop.get_or_insert(Stop::Silent);
        } else if self.now >= self.patience.limit() {
            self.stop.get_or_insert(Stop::TimeLimit);
        }
        self.stop.is_some()
    }

    pub fn outcome(mut self) -> Outcome {
        let plan = self.plan;
        let ending = match self.stop.take() {
            Some(Stop::Failed(error)) if error.is_refusal() => return Err(error).into(),
            Some(Stop::Failed(error)) => Err(error),
            Some(Stop::TimeLimit) => self.judge_at_limit(),
            Some(Stop::Silent | Stop::Settled) | None => self.judge(),
        };
        self.chronicle.close(self.now);
        let mut history = self.chronicle.history;
        history.leader = ending.as_ref().ok().map(|election| election.leader);
        let actors = self.actors.iter().zip(plan.network.ids());
        history.down = actors.filter_map(|(actor, &id)| actor.running.is_none().then_some(id)).collect();
        history.down.sort_unstable();
        if plan.agenda.loss > 0.0 {
            history.faults.insert(0, format!("loss {}", plan.agenda.loss));
        }
        let dropped = panics::catch(|| drop(self.actors)).map_err(|message| plan.blame(0, Fault::Panicked { message }));
        Outcome {
            result: self.chronicle.breach.map_or(ending, Err).and_then(|won| dropped.map(|()| won)),
            history: Some(history),
        }
    }

    fn is_silent(&self) -> bool {
        self.unfinished == 0 && self.alarms.first().is_none() && self.weather.next().is_none()
    }

    /// By then every timer that was set, and every message that was sent, before the last change has had its effect.
    fn settles_at(&self) -> Option<u64> {
        let Patience { until, found_wanting, last_change, longest_timer, .. } = self.patience;
        let may_settle =
            self.plan.profile.reelects && until.is_none() && !found_wanting && self.weather.next().is_none();
        may_settle.then_some(last_change + longest_timer + 2 * TICKS_PER_DELAY)
    }

    fn judge(&self) -> Result<Election, ElectionError> {
        let plan = self.plan;
        let mut endings = Vec::with_capacity(self.actors.len());
        for (position, actor) in self.actors.iter().enumerate() {
            let ending = guarded(|| Ok(actor.running.as_ref().map(|running| Ending::of(running, actor.kit.term))));
            endings.push(ending.map_err(|fault| plan.blame(position, fault))?);
        }
        let ticks = if plan.profile.reelects { self.patience.last_change } else { self.now };
        let time = (plan.runner == Runner::Simulator).then(|| ticks as f64 / TICKS_PER_DELAY as f64);
        if !plan.profile.reelects && endings.iter().all(Option::is_some) {
            return Election::judged(plan, &Vec::from_iter(endings.into_iter().flatten()), &self.tally, time);
        }
        let endings = Vec::from_iter(endings.iter().map(Option::as_ref));
        let position = plan.profile.judge_live(plan.network, &plan.initiators, &endings)?;
        Ok(Election::won_by(position, plan, None, &self.tally, time))
    }

    fn judge_at_limit(&self) -> Result<Election, ElectionError> {
        let (profile, network) = (&self.plan.profile, self.plan.network);
        let is_busy = self.unfinished > 0 || self.alarms.first().is_some();
        let mut why = match (self.judge(), self.alarms.first()) {
            (Err(error @ ElectionError::Fault { .. }), _) => return Err(error),
            (_, Some((_, position, name))) if !profile.reelects => {
                format!("node {:?} still has its timer {name:?} set", network.name(position))
            }
            _ if is_busy && !profile.reelects => "messages are still on their way".to_owned(),
            // Under lasting loss no leader is safe for long, so one is all that can be asked.
            (Ok(election), _) if self.plan.until.is_some() || self.weather.loss > 0.0 => return Ok(election),
            (Ok(_), _) => "the nodes keep changing their minds".to_owned(),
            (Err(error), _) => error.in_names(network),
        };
        let (up, nodes) = (self.actors.iter().filter(|actor| actor.running.is_some()).count(), network.nodes());
        if 2 * up <= nodes {
            why += &format!("; with {} of {nodes} nodes down, no majority is up", nodes - up);
        }
        let latest_term = self.actors.iter().map(|actor| actor.kit.term).max().unwrap_or(0);
        let last_led = self.chronicle.history.terms.last().map_or(0, |reign| reign.term);
        if 2 * up > nodes && latest_term > last_led + 1 {
            why += &format!("; the terms from {} to {latest_term} have had no leader", last_led + 1);
        }
        if !self.weather.cuts.is_empty() {
            why += "; the network is still partitioned";
        }
        if self.weather.loss > 0.0 {
            why += &format!("; each message is lost with a chance of {}", self.weather.loss);
        }
        Err(ElectionError::Unsettled { ticks: self.now, why })
    }
}
