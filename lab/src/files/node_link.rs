//! Node-link JSON, as NetworkX and D3 write it: an object with `nodes`, and `links` or `edges`.
//!
//! Values stay slices of the text until they are needed. That keeps their lines and every digit of their ids.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::draft::Draft;
use super::error::{Flaw, MAX_NESTING, Parsed, excerpt, offset};
use super::foreign;

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn read(text: &str, draft: &mut Draft) -> Parsed<()> {
    refuse_deep_nesting(text)?;
    let whole: &RawValue = serde_json::from_str(text).map_err(|error| not_json(text, &error))?;
    if whole.get().starts_with('[') {
        return Err(foreign::refusal(offset(text, whole.get()), foreign::ARRAYS));
    }
    let top: Object<'_> = parse(text, whole, "an object with \"nodes\" and \"links\"")?;
    let is_keyed_by_node =
        top.len() > 1 && field(&top, &["nodes"]).is_none() && top.values().all(|value| value.get().starts_with('['));
    let links = match (field(&top, &["links"]), field(&top, &["edges"])) {
        (Some(links), None) | (None, Some(links)) => links,
        (Some(_), Some(edges)) => return Err(flaw(text, edges, "there are both \"links\" and \"edges\"; keep one")),
        (None, None) if top.contains_key("adjacency") || is_keyed_by_node => {
            return Err(foreign::refusal(0, "JSON adjacency list"));
        }
        (None, None) if top.contains_key("elements") => return Err(foreign::refusal(0, "Cytoscape JSON")),
        (None, None) => return Err(flaw(text, whole, "there is no list of \"links\" or \"edges\"; add one")),
    };
    let nodes = field(&top, &["nodes"]).map(|nodes| parse::<Vec<&RawValue>>(text, nodes, "a list of nodes"));
    // D3 lets a link give its ends as indices into the nodes, which is unmistakable where no id is a number.
    let mut by_index = Some(Vec::new());
    for (index, node) in nodes.transpose()?.unwrap_or_default().into_iter().enumerate() {
        let fields = if node.get().starts_with('{') { Some(parse::<Object<'_>>(text, node, "a node")?) } else { None };
        let id = fields.as_ref().map_or(Some(node), |fields| field(fields, &["id", "key", "name"]));
        let key = id.map_or(Ok(index.to_string()), |id| scalar(text, id))?;
        let position = draft.declare(offset(text, node.get()), &key)?;
        let label = fields.as_ref().and_then(|fields| field(fields, &["label", "name"]));
        draft.label(position, &label.and_then(|label| scalar(text, label).ok()).unwrap_or_default());
        match &mut by_index {
            Some(keys) if key.parse::<f64>().is_err() => keys.push(key),
            _ => by_index = None,
        }
    }
    let links = parse::<Vec<&RawValue>>(text, links, "a list of links")?;
    links.into_iter().try_for_each(|raw| link(text, raw, by_index.as_deref().unwrap_or(&[]), draft))
}

fn link(text: &str, raw: &RawValue, by_index: &[String], draft: &mut Draft) -> Parsed<()> {
    let fields: Object<'_> = parse(text, raw, "a link like {\"source\": 1, \"target\": 2}")?;
    let end = |names: [&str; 2]| {
        let missing = || flaw(text, raw, format!("this link has no {:?}; give it one", names[0]));
        let end = field(&fields, &names).ok_or_else(missing)?;
        let indexed = end.get().parse().ok().and_then(|index: usize| by_index.get(index));
        indexed.map_or_else(|| scalar(text, end), |key| Ok(key.clone()))
    };
    let (source, target) = (end(["source", "from"])?, end(["target", "to"])?);
    // Graphology keeps a link's attributes one level down.
    let nested = field(&fields, &["attributes"]).and_then(|nested| Object::deserialize(nested).ok());
    let mut weight = None;
    for (name, value) in nested.iter().flatten().chain(&fields) {
        if !["source", "target"].contains(&name.as_str()) && draft.is_weight(name) {
            let spelled = String::deserialize(*value).unwrap_or_else(|_| value.get().to_owned());
            weight = draft.weight(offset(text, value.get()), &spelled)?;
        }
    }
    draft.link_declared(offset(text, raw.get()), [&source, &target], weight)
}

/// The first of these fields that the object has, in any letter case.
fn field<'a>(object: &Object<'a>, names: &[&str]) -> Option<&'a RawValue> {
    let similar = |name| object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    names.iter().find_map(|&name| object.get(name).or_else(|| similar(name))).copied()
}

/// An id as text. NetworkX writes the nodes of a grid as lists, so those are ids too.
fn scalar(text: &str, value: &RawValue) -> Parsed<String> {
    match value.get().as_bytes().first() {
        Some(b'"') => parse(text, value, "valid text"),
        Some(b'[') => Ok(parse::<serde_json::Value>(text, value, "an id")?.to_string()),
        Some(b'-' | b'0'..=b'9') => Ok(value.get().strip_suffix(".0").unwrap_or(value.get()).to_owned()),
        _ => Err(flaw(text, value, format!("{} is no id; use a number or a string", excerpt(value.get())))),
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &str, value: &'a RawValue, expected: &str) -> Parsed<T> {
    serde_json::from_str(value.get())
        .map_err(|_| flaw(text, value, format!("this should be {expected}, but is {}", excerpt(value.get()))))
}

fn flaw(text: &str, value: &RawValue, cause: impl Into<String>) -> Flaw {
    Flaw::new(offset(text, value.get()), cause)
}

fn not_json(text: &str, error: &serde_json::Error) -> Flaw {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or(text);
    let at = offset(text, line);
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or("");
    // Python writes these, though JSON has no such numbers.
    if let Some(word) = ["NaN", "Infinity"].iter().find(|word| rest.starts_with(**word)) {
        return Flaw::new(at, format!("{word} is not a finite number, and not JSON; write a number"));
    }
    let cause = error.to_string();
    let cause = if error.is_eof() { "the file is cut short" } else { cause.split(" at line").next().unwrap_or("") };
    let before = text.get(..at + line.len() - rest.len()).unwrap_or("");
    let hint = match rest.chars().next() {
        Some('/' | '#') => "; remove the comment",
        Some('`') => "; remove the code fence",
        Some('\'') => "; use double quotes",
        Some(']' | '}') if before.trim_end().ends_with(',') => "; remove the comma after the last item",
        _ => "",
    };
    Flaw::new(at, format!("this is not JSON: {cause} at column {}{hint}", error.column()))
}

fn refuse_deep_nesting(text: &str) -> Parsed<()> {
    let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' if !escaped => quoted = !quoted,
            b'[' | b'{' if !quoted && depth == MAX_NESTING => return Err(Flaw::too_deep(at)),
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    Ok(())
}
