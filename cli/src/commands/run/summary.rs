//! What happened in a run, for people and as JSON.

use std::thread::{self, JoinHandle};

use rootmesh_core::{Counters, Departure, Event, Mesh};
use serde_json::{Value, json};

use super::failures::{CommandLine, Failures};
use super::plan::Skipped;

#[derive(Default)]
pub struct Totals {
    pub succeeded: u64,
    pub failures: Failures,
    /// The tries after a task's first.
    pub retried: u64,
    /// The commands that `--halt=now` ended.
    pub stopped: u64,
    pub is_halted: bool,
    /// Whether there may be tasks that never started.
    pub has_input_left: bool,
    pub skipped: Skipped,
}

/// The start and the end of a list that may grow without bound.
#[derive(Default)]
struct Excerpt {
    first: Vec<String>,
    left_out: u64,
    last: Option<String>,
}

impl Excerpt {
    const SHOWN: usize = 4;

    fn push(&mut self, item: String) {
        if self.first.len() < Self::SHOWN {
            self.first.push(item);
        } else if self.last.replace(item).is_some() {
            self.left_out += 1;
        }
    }

    fn into_text(self) -> String {
        let gap = (self.left_out > 0).then(|| format!("{} more", self.left_out));
        let items: Vec<String> = self.first.into_iter().chain(gap).chain(self.last).collect();
        if items.is_empty() { "none".to_owned() } else { items.join(", ") }
    }
}

/// Follows a mesh's events until it shuts down: who crashed, and who led.
pub struct History(JoinHandle<(Excerpt, Excerpt)>);

impl History {
    pub fn record(mesh: &Mesh) -> History {
        let events = mesh.events();
        History(thread::spawn(move || {
            let (mut crashed, mut leaders, mut leader) = (Excerpt::default(), Excerpt::default(), None);
            for event in events {
                match event {
                    Event::Left { node, why: Departure::Crashed, .. } => {
                        crashed.push(format!("node {node}{}", if leader == Some(node) { " (the leader)" } else { "" }));
                    }
                    Event::LeadershipGained { node, epoch, .. } => {
                        leaders.push(format!("node {node} in epoch {epoch}"));
                        leader = Some(node);
                    }
                    Event::LeadershipLost { .. } => leader = None,
                    _ => {}
                }
            }
            (crashed, leaders)
        }))
    }

    /// Call it once the mesh has shut down.
    pub fn summarise(self, totals: &Totals, counters: &Counters, line: &CommandLine<'_>) -> String {
        let (crashed, leaders) = self.0.join().unwrap_or_default();
        let mut text = format!("jobs:    {} succeeded, {} failed", totals.succeeded, totals.failures.count);
        if totals.stopped > 0 {
            text += &format!(", {} stopped", totals.stopped);
        }
        if counters.retried + totals.retried > 0 {
            text += &format!(", {} attempts repeated", counters.retried + totals.retried);
        }
        match totals.skipped {
            Skipped { jobs: 0, .. } => {}
            Skipped { jobs, failed: 0 } => text += &format!("\nskipped: {jobs} that the log has"),
            Skipped { jobs, failed } => {
                text += &format!("\nskipped: {jobs} that the log has, of which {failed} failed; see --resume-failed");
            }
        }
        if totals.is_halted && totals.has_input_left {
            text += "\nhalted:  the rest of the input was not run";
        }
        if counters.crashes > 0 {
            text += &format!("\ncrashed: {}", crashed.into_text());
            text += &format!("\nmoved:   {} reassigned, {} resent", counters.reassigned, counters.resent);
            text += &format!("\nled by:  {}", leaders.into_text());
        }
        if totals.failures.count > 0 {
            text += &format!("\nfailed:  {}", totals.failures.list().join("\n         "));
            text += &format!("\nagain:   {}", totals.failures.how_to_repeat(line));
        }
        text
    }
}

pub fn stats(totals: &Totals, counters: &Counters) -> Value {
    json!({
        "jobs": totals.succeeded + totals.failures.count + totals.stopped,
        "succeeded": totals.succeeded,
        "failed": totals.failures.count,
        "retried": counters.retried + totals.retried,
        "reassigned": counters.reassigned,
        "resent": counters.resent,
        "crashes": counters.crashes,
        "elections": counters.elections,
    })
}
