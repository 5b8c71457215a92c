//! Tells a trace in plain words.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rootmesh_core::election::{Port, Shape, Trace, TraceHeader, TraceNode, TraceSend, TraceStep};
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

/// One sentence for each step of a trace that the checker made.
pub(super) fn steps(trace: &Trace) -> Vec<String> {
    let mut teller = Teller {
        header: &trace.header,
        sends: vec![],
        flying: HashMap::new(),
        decided: BTreeSet::new(),
        lost: BTreeSet::new(),
    };
    trace.steps.iter().map(|step| teller.tell(step)).collect()
}

struct Teller<'a> {
    header: &'a TraceHeader,
    /// Each message so far, with its sender.
    sends: Vec<(usize, &'a TraceSend)>,
    /// The messages on their way, by sender and port.
    flying: HashMap<(usize, Port), BTreeSet<u64>>,
    decided: BTreeSet<usize>,
    lost: BTreeSet<usize>,
}

impl<'a> Teller<'a> {
    fn tell(&mut self, step: &'a TraceStep) -> String {
        let node = &self.header.nodes[step.node];
        let mut deeds = vec![step.received.map_or_else(|| "starts".to_owned(), |number| self.receipt(number))];
        if step.lost && self.lost.insert(step.node) {
            deeds.push("has lost".into());
        }
        if let Some(leader) = step.leader.filter(|_| self.decided.insert(step.node)) {
            deeds.push(if leader == node.id {
                "becomes the leader".into()
            } else {
                let named = self.header.nodes.iter().find(|other| other.id == leader);
                format!("names {} as leader", named.map_or(leader.to_string(), name))
            });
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
        format!("node {} {}", name(node), deeds.join("; "))
    }

    fn receipt(&mut self, number: u64) -> String {
        let (sender, send) = self.sends[number as usize];
        let channel = self.flying.entry((sender, send.port)).or_default();
        channel.remove(&number);
        let overtaken = channel.first().filter(|&&oldest| oldest < number).map(|&oldest| self.sends[oldest as usize].1);
        let overtaking = overtaken.map(|earlier| format!(", ahead of the earlier {}", message(earlier)));
        format!("receives {} from {}{}", message(send), self.end(sender, send), overtaking.unwrap_or_default())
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
