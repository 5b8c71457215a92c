//! What happened in a run, for people and as JSON.

use std::thread::{self, JoinHandle};

use rootmesh_core::{Counters, Departure, Event, Mesh};
use serde_json::{Value, json};

use super::pipeline::Totals;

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
    pub fn summarise(self, Totals { jobs, failed, .. }: Totals, counters: &Counters) -> String {
        let (crashed, leaders) = self.0.join().unwrap_or_default();
        let mut text = format!("jobs:    {} succeeded, {failed} failed", jobs - failed);
        if counters.retried > 0 {
            text += &format!(", {} attempts repeated", counters.retried);
        }
        if counters.crashes > 0 {
            text += &format!("\ncrashed: {}", crashed.into_text());
            text += &format!("\nmoved:   {} reassigned, {} resent", counters.reassigned, counters.resent);
            text += &format!("\nled by:  {}", leaders.into_text());
        }
        text
    }
}

pub fn stats(Totals { jobs, failed, .. }: Totals, counters: &Counters) -> Value {
    json!({
        "jobs": jobs,
        "succeeded": jobs - failed,
        "failed": failed,
        "retried": counters.retried,
        "reassigned": counters.reassigned,
        "resent": counters.resent,
        "crashes": counters.crashes,
        "elections": counters.elections,
    })
}
