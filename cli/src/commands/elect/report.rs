//! What `rootmesh elect` prints.

use std::io::{self, Write};

use rootmesh_core::election::{Election, History, Network};
use serde::Serialize;
use serde_json::Value;

use crate::output;

/// Of more terms than this, the text shows the first and the last half.
const MOST_TERMS: usize = 40;

#[derive(Serialize)]
pub struct Report<'a> {
    pub algorithm: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traversal: Option<&'a str>,
    pub runner: &'a str,
    pub seed: u64,
    pub nodes: usize,
    pub links: usize,
    #[serde(flatten)]
    pub election: Option<&'a Election>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree_weight: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violation: Option<String>,
    #[serde(skip)]
    pub history: Option<&'a History>,
    #[serde(skip)]
    pub is_timed: bool,
}

impl Report<'_> {
    pub fn print_json(&self) -> anyhow::Result<()> {
        let Some(history) = self.history else { return Ok(output::json(self)?) };
        // Both have the leader, and agree on it.
        let mut report = serde_json::to_value(self)?;
        if let (Value::Object(report), Value::Object(history)) = (&mut report, serde_json::to_value(history)?) {
            report.extend(history);
        }
        Ok(output::json(&report)?)
    }

    pub fn print(&self, network: &Network) -> io::Result<()> {
        let leader = match (self.election, self.history) {
            (Some(election), _) => Some(election.leader),
            (None, Some(history)) => history.leader,
            (None, None) => return Ok(()),
        };
        let traversal = self.traversal.map(|name| format!(", with the {name} traversal")).unwrap_or_default();
        let mut rows = vec![
            ("leader", Some(leader.map_or("none that all agree on".to_owned(), |id| named(id, network)))),
            ("algorithm", Some(format!("{}{traversal}", self.algorithm))),
            ("runner", Some(format!("{}, seed {}", self.runner, self.seed))),
            ("nodes", Some(self.nodes.to_string())),
            ("links", Some(self.links.to_string())),
        ];
        match self.election {
            Some(election) => rows.extend(costs(election)),
            None => rows.push(("messages", self.history.map(|history| history.sent.to_string()))),
        }
        rows.push(("tree weight", self.tree_weight.map(|weight| weight.to_string())));
        // A run that only draws coins has one term, and nothing to add.
        let history = self.history.filter(|history| self.is_timed || history.terms.len() > 1);
        rows.extend(history.into_iter().flat_map(|history| events(history, network)));
        let rows = rows.into_iter().filter_map(|(label, value)| Some([label.to_owned(), value?]));
        output::table(&Vec::from_iter(rows))?;
        history.map_or(Ok(()), |history| print_terms(history, network))
    }
}

fn named(id: u64, network: &Network) -> String {
    let name = network.ids().iter().position(|&known| known == id).map(|position| network.name(position));
    match name.filter(|name| *name != id.to_string()) {
        Some(name) => format!("{} (id {id})", name.replace(char::is_control, " ")),
        None => id.to_string(),
    }
}

fn costs(election: &Election) -> [(&'static str, Option<String>); 5] {
    let Election { messages, largest_message_bytes: largest, .. } = election;
    let bound = match election.bound {
        Some(bound) if *messages > bound => format!(", over the bound of {bound}"),
        Some(bound) => format!(", of at most {bound}"),
        None => String::new(),
    };
    let kinds: Vec<String> = election.messages_by_kind.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
    [
        ("messages", Some(format!("{messages}{bound}"))),
        ("announcements", Some(election.announcements.to_string())),
        ("by kind", (!kinds.is_empty()).then(|| kinds.join(", "))),
        ("largest", (!kinds.is_empty()).then(|| format!("{largest} byte{}", if *largest == 1 { "" } else { "s" }))),
        ("time", election.time.map(|time| format!("{time:.2} link delays"))),
    ]
}

fn events(history: &History, network: &Network) -> [(&'static str, Option<String>); 4] {
    let listed = |items: &[String]| (!items.is_empty()).then(|| items.join(", ").replace(char::is_control, " "));
    [
        ("faults", listed(&history.faults)),
        ("lost", (history.lost > 0).then(|| format!("{} of {} messages", history.lost, history.sent))),
        ("down", listed(&Vec::from_iter(history.down.iter().map(|&id| named(id, network))))),
        ("leaderless", Some(format!("{} of {} ticks", history.leaderless, history.ended_at))),
    ]
}

fn print_terms(history: &History, network: &Network) -> io::Result<()> {
    let (terms, mut rows) = (&history.terms, vec![["TERM", "LEADER", "FROM", "UNTIL"].map(String::from)]);
    if terms.is_empty() {
        return Ok(());
    }
    let left_out = MOST_TERMS / 2..terms.len().saturating_sub(MOST_TERMS / 2);
    for (place, reign) in terms.iter().enumerate() {
        if !left_out.contains(&place) {
            let until = reign.until.map_or("the end".to_owned(), |until| until.to_string());
            rows.push([reign.term.to_string(), named(reign.leader, network), reign.at.to_string(), until]);
        } else if place == left_out.start {
            rows.push(["…".to_owned(), format!("{} more in --json", left_out.len()), String::new(), String::new()]);
        }
    }
    writeln!(io::stdout())?;
    output::table(&rows)
}
