//! Lets a run's faults strike.

use super::world::World;
use crate::election::faults::Blow;
use crate::election::protocol::Protocol;
use crate::election::stimulus::Stimulus;
use crate::election::trace::TraceEvent;

impl<'a, P: Protocol> World<'a, P> {
    /// Moves the clock on to `now`, or to the time limit. The faults on the way strike, each at its own tick.
    pub fn advance(&mut self, now: u64) {
        let now = now.min(self.patience.limit());
        while let [(at, blow), later @ ..] = self.weather.to_come
            && *at <= now
            && self.stop.is_none()
        {
            (self.now, self.weather.to_come) = (*at, later);
            self.patience.note_fault(*at);
            self.strike(blow);
        }
        if self.stop.is_none() {
            self.now = self.now.max(now);
        }
    }

    /// Crashes the leader, if there is one and a crash waits for it.
    pub fn ambush(&mut self) {
        while self.weather.ambushes > 0
            && self.stop.is_none()
            && let Some(leader) = self.chronicle.leader()
        {
            self.weather.ambushes -= 1;
            self.weather.fallen.push(leader);
            self.patience.note_fault(self.now);
            self.strike_down(leader);
        }
    }

    fn strike(&mut self, blow: &'a Blow) {
        match blow {
            &Blow::Crash(position) => self.strike_down(position),
            &Blow::Restart(position) => self.restart(position),
            Blow::CrashLeader => {
                self.weather.ambushes += 1;
                self.ambush();
            }
            Blow::RestartLeader if self.weather.ambushes > 0 => self.weather.ambushes -= 1,
            Blow::RestartLeader => {
                if let Some(position) = self.weather.fallen.pop() {
                    self.restart(position);
                }
            }
            Blow::Cut(side, text) => {
                self.weather.cuts.push(side);
                self.chronicle.history.faults.push(text.clone());
                self.record(side[0], TraceEvent::Partition { side: side.clone() }, None);
            }
            Blow::Heal(side) => {
                if let Some(place) = self.weather.cuts.iter().position(|cut| cut == side) {
                    self.weather.cuts.remove(place);
                }
                self.record(side[0], TraceEvent::Heal { side: side.clone() }, None);
            }
            &Blow::Spell(chance, until) => {
                self.weather.spell = chance;
                self.chronicle.history.faults.push(format!("loss {chance}@{}..{until}", self.now));
            }
            Blow::SpellEnds => self.weather.spell = 0.0,
        }
    }

    fn strike_down(&mut self, position: usize) {
        if self.crash(position) {
            self.list("crash", position);
        }
    }

    fn restart(&mut self, position: usize) {
        if self.actors[position].running.is_none() {
            self.list("restart", position);
            self.actors[position].running = self.create(position);
            self.weather.restarted.push(position);
            self.step(position, Stimulus::Recover, None);
        }
    }

    fn list(&mut self, kind: &str, position: usize) {
        self.chronicle.history.faults.push(format!("{kind} {}@{}", self.plan.network.name(position), self.now));
    }
}
