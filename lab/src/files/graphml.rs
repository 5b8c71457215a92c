//! GraphML, read as a stream, so that deep nesting is refused before anything is allocated for it. Nested graphs are
//! flattened.

use std::collections::HashMap;

use encoding_rs::Encoding;
use quick_xml::events::{BytesStart, Event};

use super::draft::Draft;
use super::error::{Flaw, MAX_NESTING, Parsed, excerpt};

/// What the `data` of a key is to us.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Weight,
    Label,
    Nothing,
}

/// An open element.
enum Element {
    Root,
    Key(Meaning),
    Graph,
    Node(u32),
    Edge {
        ends: [String; 2],
        weight: Option<f64>,
    },
    /// A `data` or `default` element, with its text so far.
    Value(Meaning, String),
    Other,
}

struct Document<'d> {
    draft: &'d mut Draft,
    keys: HashMap<String, Meaning>,
    default_weight: Option<f64>,
    graphs: usize,
    open: Vec<(usize, Element)>,
}

/// The encoding that an XML declaration names. One that can be read as ASCII is not UTF-16, whatever it says.
pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let Event::Decl(declaration) = quick_xml::Reader::from_reader(bytes).read_event().ok()? else { return None };
    Encoding::for_label(&declaration.encoding()?.ok()?).map(Encoding::output_encoding)
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Parsed<()> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut document = Document { draft, keys: HashMap::new(), default_weight: None, graphs: 0, open: Vec::new() };
    loop {
        let at = reader.buffer_position() as usize;
        match reader.read_event().map_err(|error| not_xml(reader.error_position() as usize, error))? {
            Event::Start(tag) => document.open(at, &tag)?,
            Event::End(_) => document.close()?,
            Event::Text(text) => document.text(&String::from_utf8_lossy(&text)),
            Event::CData(text) => document.text(&String::from_utf8_lossy(&text)),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", String::from_utf8_lossy(&name));
                document.text(&html_escape::decode_html_entities(&reference));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    match document.open.last() {
        Some(&(at, _)) => Err(Flaw::unclosed(at, "element")),
        None if document.graphs == 0 => Err(Flaw::new(0, "there is no <graph> in a <graphml> element; add one")),
        None => Ok(()),
    }
}

impl Document<'_> {
    fn open(&mut self, at: usize, tag: &BytesStart<'_>) -> Parsed<()> {
        if self.open.len() == MAX_NESTING {
            return Err(Flaw::too_deep(at));
        }
        let element = match (self.open.last().map(|(_, parent)| parent), tag.local_name().as_ref()) {
            (None, b"graphml") => Element::Root,
            (None, other) => {
                let other = excerpt(&String::from_utf8_lossy(other));
                return Err(Flaw::new(at, format!("the outer element is {other}; save the network as GraphML")));
            }
            (Some(Element::Root), b"key") => Element::Key(self.key(at, tag)?),
            (Some(Element::Root), b"graph") if self.graphs > 0 => return Err(Flaw::second_graph(at)),
            (Some(Element::Root | Element::Node(_) | Element::Edge { .. }), b"graph") => {
                self.graphs += 1;
                Element::Graph
            }
            (Some(Element::Key(meaning)), b"default") => Element::Value(*meaning, String::new()),
            (Some(Element::Graph), b"node") => Element::Node(self.draft.declare(at, &required(at, tag, "id")?)?),
            (Some(Element::Graph), b"edge") => {
                let ends = [required(at, tag, "source")?, required(at, tag, "target")?];
                Element::Edge { ends, weight: self.inline_weight(at, tag)?.or(self.default_weight) }
            }
            (Some(Element::Graph), b"hyperedge") => {
                return Err(Flaw::new(at, "a hyperedge is no link between two nodes; replace it with edges"));
            }
            (Some(Element::Root | Element::Node(_) | Element::Edge { .. }), b"node" | b"edge") => {
                return Err(Flaw::new(at, "a node or edge stands outside a <graph>; move it into one"));
            }
            (Some(parent @ (Element::Node(_) | Element::Edge { .. })), b"data") => {
                let key = required(at, tag, "key")?;
                let meaning = match self.keys.get(&key) {
                    Some(&meaning) => meaning,
                    // Files written by hand often use a key without declaring it.
                    None if matches!(parent, Element::Node(_)) => label_or_nothing(&key),
                    None if self.draft.is_weight(&key) => Meaning::Weight,
                    None => Meaning::Nothing,
                };
                Element::Value(meaning, String::new())
            }
            // yEd keeps a node's label among its graphics.
            (Some(Element::Other), b"NodeLabel") => Element::Value(Meaning::Label, String::new()),
            _ => Element::Other,
        };
        self.open.push((at, element));
        Ok(())
    }

    fn key(&mut self, at: usize, tag: &BytesStart<'_>) -> Parsed<Meaning> {
        let id = required(at, tag, "id")?;
        let name = attribute(at, tag, "attr.name")?.unwrap_or_else(|| id.clone());
        let meaning = match attribute(at, tag, "for")?.as_deref().unwrap_or("all") {
            "edge" | "all" if self.draft.is_weight(&name) => Meaning::Weight,
            "node" | "all" => label_or_nothing(&name),
            _ => Meaning::Nothing,
        };
        if meaning == Meaning::Weight && self.graphs > 0 {
            return Err(Flaw::new(at, "the weight's <key> comes after the graph; move it above the graph"));
        }
        self.keys.insert(id, meaning);
        Ok(meaning)
    }

    /// A weight given as in `<edge weight="2">`.
    fn inline_weight(&mut self, at: usize, tag: &BytesStart<'_>) -> Parsed<Option<f64>> {
        for found in tag.attributes().with_checks(false) {
            let found = found.map_err(|error| not_xml(at, error))?;
            let name = String::from_utf8_lossy(found.key.as_ref());
            if !["id", "source", "target"].contains(&&*name) && self.draft.is_weight(&name) {
                return self.draft.weight_attribute(at, &String::from_utf8_lossy(&found.value));
            }
        }
        Ok(None)
    }

    fn text(&mut self, more: &str) {
        if let Some((_, Element::Value(Meaning::Weight | Meaning::Label, text))) = self.open.last_mut() {
            text.push_str(more);
        }
    }

    fn close(&mut self) -> Parsed<()> {
        let Some((at, element)) = self.open.pop() else { return Ok(()) };
        let mut owners = self.open.iter_mut().rev().map(|(_, element)| element);
        match (element, owners.find(|element| !matches!(element, Element::Other | Element::Value(..)))) {
            (Element::Edge { ends: [from, to], weight }, _) => self.draft.link_declared(at, [&from, &to], weight)?,
            (Element::Value(Meaning::Weight, text), Some(Element::Key(_))) if !text.trim().is_empty() => {
                self.default_weight = self.draft.weight_attribute(at, &text)?;
            }
            (Element::Value(Meaning::Weight, text), Some(Element::Edge { weight, .. })) => {
                *weight = self.draft.weight_attribute(at, &text)?.or(*weight);
            }
            (Element::Value(Meaning::Label, text), Some(Element::Node(position))) => self.draft.label(*position, &text),
            _ => {}
        }
        Ok(())
    }
}

fn label_or_nothing(name: &str) -> Meaning {
    if name.eq_ignore_ascii_case("label") || name.eq_ignore_ascii_case("name") {
        Meaning::Label
    } else {
        Meaning::Nothing
    }
}

fn attribute(at: usize, tag: &BytesStart<'_>, name: &str) -> Parsed<Option<String>> {
    let Some(found) = tag.try_get_attribute(name).map_err(|error| not_xml(at, error))? else { return Ok(None) };
    let raw = String::from_utf8_lossy(&found.value);
    Ok(Some(quick_xml::escape::unescape(&raw).map_err(|error| not_xml(at, error))?.into_owned()))
}

fn required(at: usize, tag: &BytesStart<'_>, name: &str) -> Parsed<String> {
    attribute(at, tag, name)?.ok_or_else(|| {
        let element = String::from_utf8_lossy(tag.local_name().into_inner());
        Flaw::new(at, format!("this <{element}> has no `{name}`; give it one"))
    })
}

fn not_xml(at: usize, error: impl ToString) -> Flaw {
    let cause: String = error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    Flaw::new(at, format!("this is not well-formed XML: {cause}"))
}
