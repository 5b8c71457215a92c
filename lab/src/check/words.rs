//! Tells a trace in plain words.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rootmesh_core::election::{
    LossCause, Port, Shape, Trace, TraceEvent, TraceHeader, TraceNode, TraceSend, TraceStep,
};
use serde_json::Value;

/// A list names this many items, and counts the rest.
const LISTED: usize = 12;

/// The ids, initiators and links of a run.
pub(super) fn setting(header: &TraceHeader) -> String {
    let with_id = |node: &TraceNode| match node.name == node.id.to_string() {
        true => name(node),
        false => format!("{} (id {})", name(node), node.id),
    };
    let initiators = match header.nodes.iter().all(|node| node.initiator) {
        true => "all".to_owned(),
        false => list(header.nodes.iter().filter(|node| node.initiator).map(name)),
    };
    let links = if header.fifo { "FIFO" } else { "unordered" };
    format!("nodes in order: {}; initiators: {initiators}; links: {links}", list(header.nodes.iter().map(with_id)))
}

/// One sentence for each step of a trace that the checker made. A step that breaks the rules has no outcome to tell.
pub(super) fn steps(trace: &Trace, ends_in_fault: bool) -> Vec<String> {
    let mut teller = Teller {
        header: &trace.header,
        sends: vec![],
        flying: HashMap::new(),
        standings: vec![Standing::default(); trace.header.nodes.len()],
        timers: HashMap::new(),
        now: 0,
    };
    (1..)
        .zip(&trace.steps)
        .map(|(number, step)| teller.tell(step, ends_in_fault && number == trace.steps.len()))
        .collect()
}

/// What has been told of one node.
#[derive(Clone, Copy, Default)]
struct Standing {
    leader: Option<u64>,
    lost: bool,
    term: u64,
}

struct Teller<'a> {
    header: &'a TraceHeader,
    /// Each message so far, with its sender.
    sends: Vec<(usize, &'a TraceSend)>,
    /// The messages on their way, by sender and port.
    flying: HashMap<(usize, Port), BTreeSet<u64>>,
    standings: Vec<Standing>,
    /// The tick at which each timer ends, by position and name.
    timers: HashMap<(usize, &'a str), u64>,
    now: u64,
}

impl<'a> Teller<'a> {
    fn tell(&mut self, step: &'a TraceStep, is_faulty: bool) -> String {
        let node = &self.header.nodes[step.node];
        let mut deeds = vec![self.cause(step)];
        if !step.coins.is_empty() {
            deeds.push(format!(
                "draws {}",
                list(step.coins.iter().map(|coin| format!("{} (from 0 to {})", coin.value, coin.of - 1)))
            ));
        }
        if step.event == Some(TraceEvent::Crash) {
            self.standings[step.node] = Standing::default();
            self.timers.retain(|&(owner, _), _| owner != step.node);
        } else if step.acts() && !is_faulty {
            deeds.extend(self.news(step));
        }
        if !step.sent.is_empty() {
            let batches = step.sent.chunk_by(|a, b| (&a.kind, &a.fields) == (&b.kind, &b.fields)).map(|batch| {
                format!("{} to {}", message(&batch[0]), list(batch.iter().map(|send| self.end(send.to, send))))
            });
            deeds.push(format!("sends {}", list(batches)));
        }
        for send in &step.sent {
            self.sends.push((step.node, send));
            self.flying.entry((step.node, send.port)).or_default().insert(send.message);
        }
        for timer in &step.timers {
            self.timers.remove(&(step.node, timer.name.as_str()));
            let Some(ticks) = timer.ticks else { continue };
            deeds.push(format!("sets {:?} to {ticks} ticks", timer.name));
            self.timers.insert((step.node, &timer.name), self.now + ticks);
        }
        format!("node {} {}", name(node), deeds.join("; "))
    }

    fn cause(&mut self, step: &'a TraceStep) -> String {
        match (&step.event, step.received) {
            (None, None) => "starts".to_owned(),
            (None, Some(number)) => format!("receives {}", self.arrival(number)),
            (Some(TraceEvent::Loss { cause: LossCause::Down }), Some(number)) => {
                format!("is down, and misses {}", self.arrival(number))
            }
            (Some(_), Some(number)) => format!("never gets {}, which the link loses", self.arrival(number)),
            (Some(TraceEvent::Timeout { timer }), None) => {
                let ends = self.timers.remove(&(step.node, timer.as_str())).unwrap_or(self.now);
                let is_early = self.timers.values().any(|&other| other < ends)
                    || self.flying.values().any(|channel| !channel.is_empty());
                self.now = if is_early { self.now } else { ends };
                format!("times out {}on {timer:?}", if is_early { "early " } else { "" })
            }
            (Some(TraceEvent::Restart), None) => "restarts".to_owned(),
            (Some(_), None) => "crashes".to_owned(),
        }
    }

    /// How a step has changed its node's term and decision.
    fn news(&mut self, step: &TraceStep) -> Vec<String> {
        let now = Standing { leader: step.leader, lost: step.lost, term: step.term.unwrap_or(0) };
        let (before, mut news) = (std::mem::replace(&mut self.standings[step.node], now), Vec::new());
        let own = self.header.nodes[step.node].id;
        if now.term != before.term {
            news.push(format!("enters term {}", now.term));
        }
        if now.lost && !before.lost {
            news.push("has lost".into());
        }
        if before.leader == Some(own) && now.leader != Some(own) {
            news.push("stops leading".into());
        }
        if let Some(leader) = now.leader.filter(|_| (now.leader, now.term) != (before.leader, before.term)) {
            news.push(if leader == own {
                "becomes the leader".into()
            } else {
                let named = self.header.nodes.iter().find(|other| other.id == leader);
                format!("names {} as leader", named.map_or(leader.to_string(), name))
            });
        }
        news
    }

    fn arrival(&mut self, number: u64) -> String {
        let (sender, send) = self.sends[number as usize];
        let channel = self.flying.entry((sender, send.port)).or_default();
        channel.remove(&number);
        let overtaken = channel.first().filter(|&&oldest| oldest < number).map(|&oldest| self.sends[oldest as usize].1);
        let overtaking = overtaken.map(|earlier| format!(", ahead of the earlier {}", message(earlier)));
        format!("{} from {}{}", message(send), self.end(sender, send), overtaking.unwrap_or_default())
    }

    /// The node at one end of a message's way. On the smallest rings both ways lead to the same node.
    fn end(&self, position: usize, send: &TraceSend) -> String {
        let backwards = self.header.shape == Shape::Ring && self.header.nodes.len() <= 2 && send.port == Port::PREV;
        name(&self.header.nodes[position]) + if backwards { " (backwards)" } else { "" }
    }
}

/// A name may come from a file, and must not steer the terminal.
fn name(node: &TraceNode) -> String {
    match node.name.contains(char::is_control) {
        true => format!("{:?}", node.name),
        false => node.name.clone(),
    }
}

fn message(send: &TraceSend) -> String {
    match &send.fields {
        Value::Null => send.kind.clone(),
        fields => format!("{}({})", send.kind, inside(fields)),
    }
}

/// A value without its outermost brackets.
fn inside(value: &Value) -> String {
    let nested = |value: &Value| match value {
        Value::Object(_) | Value::Array(_) => format!("({})", inside(value)),
        _ => inside(value),
    };
    match value {
        Value::Object(fields) => fields.iter().map(|(field, value)| format!("{field}: {}", nested(value))).join(", "),
        Value::Array(items) => list(items.iter().map(nested)),
        Value::String(text) => text.escape_debug().to_string(),
        _ => value.to_string(),
    }
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    let listed = items.by_ref().take(LISTED).join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
