//! A trace as the page's script takes it: in columns, with each distinct state and message written once. `Data` in
//! `page/run.js` describes the same object.

use std::collections::HashMap;

use rootmesh_core::election::{Sketch, TICKS_PER_DELAY, Trace, TraceStep, is_announcement};
use serde_json::{Value, json};

/// JavaScript rounds whole numbers above this.
const MAX_EXACT: u64 = 1 << 53;
/// A hub's state has an entry for each port, at each of its many steps, which would swamp the page.
const LONGEST_LIST: usize = 100;

/// Numbers distinct texts in the order of their first use.
#[derive(Default)]
struct Numbering(HashMap<String, usize>);

impl Numbering {
    fn number(&mut self, text: String) -> usize {
        let next = self.0.len();
        *self.0.entry(text).or_insert(next)
    }

    fn texts(self) -> Vec<String> {
        let mut texts = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(text, number)| texts[number] = text);
        texts
    }
}

pub(super) fn json(Trace { header, steps, end, .. }: &Trace) -> String {
    let positions: HashMap<u64, usize> = header.nodes.iter().enumerate().map(|(at, node)| (node.id, at)).collect();
    let (mut kinds, mut values) = (Numbering::default(), Numbering::default());
    let (mut sketches, mut marks) = (Numbering::default(), Numbering::default());
    let sends = || steps.iter().flat_map(|step| &step.sent);
    // Violations quote the names of the nodes that they are about.
    let is_blamed = |name: &str| end.violation.as_ref().is_some_and(|text| text.contains(&format!("{name:?}")));
    let summary = json!({
        "algorithm": header.algorithm,
        "runner": header.runner,
        "seed": header.seed.map(|seed| seed.to_string()),
        "fifo": header.fifo,
        "anonymous": header.anonymous,
        "reelects": header.reelects,
        "terms": header.terms,
        "ticksPerDelay": TICKS_PER_DELAY,
        "shape": header.shape,
        "leader": end.leader.and_then(|id| positions.get(&id)),
        "violation": end.violation,
        "violationStep": end.violation_step,
        "tree": end.tree.as_ref().map(|tree| json!({
            "weight": tree.weight,
            "links": Vec::from_iter(tree.links.iter().filter_map(|(a, b)| Some([positions.get(a)?, positions.get(b)?]))),
        })),
    });
    let columns = [
        ("nodeId", column(header.nodes.iter().map(|node| node.id.to_string()))),
        ("nodeName", column(header.nodes.iter().map(|node| &node.name))),
        ("nodeStarts", column(header.nodes.iter().map(|node| node.initiator))),
        ("nodeBlamed", column(header.nodes.iter().map(|node| is_blamed(&node.name)))),
        ("links", column(header.links.iter().map(|l| (l.from, l.to, l.from_port, l.to_port, l.weight)))),
        ("stepNode", column(steps.iter().map(|step| step.node))),
        ("stepTime", column(steps.iter().map(|step| step.time))),
        ("stepReceived", column(steps.iter().map(|step| step.received))),
        ("stepSends", column(steps.iter().map(|step| step.sent.len()))),
        ("stepState", column(steps.iter().map(|step| values.number(shown(&step.state).to_string())))),
        ("stepLeader", column(steps.iter().map(|step| step.leader.map(|id| id.to_string())))),
        ("stepLost", column(steps.iter().map(|step| u8::from(step.lost)))),
        ("stepSketch", column(steps.iter().map(|step| sketches.number(packed(&step.sketch, &mut marks))))),
        ("stepTerm", column(steps.iter().filter(|_| header.terms).map(|step| step.term.map(|term| term.to_string())))),
        ("stepDetails", details(steps)),
        ("messageTo", column(sends().map(|send| send.to))),
        ("messagePort", column(sends().map(|send| send.port))),
        ("messageKind", column(sends().map(|send| kinds.number(send.kind.clone())))),
        ("messageFields", column(sends().map(|send| values.number(shown(&send.fields).to_string())))),
        ("announceKind", json!(kinds.0.iter().find(|(kind, _)| is_announcement(kind)).map(|kind| kind.1)).to_string()),
        ("kinds", column(kinds.texts())),
        ("marks", column(marks.texts())),
        ("sketches", format!("[{}]", sketches.texts().join(","))),
    ];
    let columns: Vec<String> = columns.iter().map(|(name, column)| format!("\"{name}\":{column},")).collect();
    format!("{{\"summary\":{summary},{}\"values\":[{}]}}", columns.concat(), values.texts().join(","))
}

/// The events, timers and coins of the steps that have any, by their indices.
fn details(steps: &[TraceStep]) -> String {
    let has_any = |step: &TraceStep| step.event.is_some() || !step.timers.is_empty() || !step.coins.is_empty();
    let entry = |(index, step): (usize, &TraceStep)| {
        format!("\"{index}\":{}", json!({ "event": step.event, "timerChanges": step.timers, "coins": step.coins }))
    };
    format!("{{{}}}", Vec::from_iter(steps.iter().enumerate().filter(|(_, step)| has_any(step)).map(entry)).join(","))
}

/// A sketch as `[label, group, [[port, mark], …]]`, with each mark by its number.
fn packed(sketch: &Sketch, marks: &mut Numbering) -> String {
    let ports = Vec::from_iter(sketch.marks.iter().map(|end| (end.port, marks.number(end.mark.to_string()))));
    json!([sketch.label, sketch.group, ports]).to_string()
}

fn column<T: serde::Serialize>(items: impl IntoIterator<Item = T>) -> String {
    serde_json::to_string(&Vec::from_iter(items)).expect("numbers, strings and JSON values always serialise")
}

/// `value` with the numbers that JavaScript would round, such as large ids, as strings, and with long lists cut.
fn shown(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.as_i128().is_some_and(|whole| whole.unsigned_abs() > MAX_EXACT.into()) => {
            number.to_string().into()
        }
        Value::Array(items) => {
            let more = (items.len() > LONGEST_LIST).then(|| format!("… {} more", items.len() - LONGEST_LIST).into());
            items.iter().take(LONGEST_LIST).map(shown).chain(more).collect()
        }
        Value::Object(fields) => fields.iter().map(|(name, field)| (name, shown(field))).collect(),
        _ => value.clone(),
    }
}
