//! GML: a list of keys with values, where a value is a number, a string, or such a list in square brackets.

use std::borrow::Cow;

use super::draft::Draft;
use super::error::{Flaw, MAX_NESTING, Parsed, excerpt, offset};

enum Value<'a> {
    Text(Cow<'a, str>),
    /// The scanner stands just inside the list.
    List,
}

struct Scanner<'a> {
    text: &'a str,
    rest: &'a str,
    /// Where each open list began.
    open: Vec<usize>,
}

pub(super) fn read(text: &str, draft: &mut Draft) -> Parsed<()> {
    let mut scanner = Scanner { text, rest: text, open: Vec::new() };
    let mut graphs = 0;
    while let Some((at, key, value)) = scanner.pair()? {
        match value {
            Value::List if key.eq_ignore_ascii_case("graph") && graphs > 0 => return Err(Flaw::second_graph(at)),
            Value::List if key.eq_ignore_ascii_case("graph") => {
                graphs += 1;
                graph(&mut scanner, draft)?;
            }
            Value::List => scanner.skip_list()?,
            Value::Text(_) => {}
        }
    }
    if graphs == 0 {
        Err(Flaw::new(0, "there is no graph; put the nodes and edges in `graph [ … ]`"))
    } else {
        Ok(())
    }
}

fn graph(scanner: &mut Scanner<'_>, draft: &mut Draft) -> Parsed<()> {
    while let Some((at, key, value)) = scanner.pair()? {
        match value {
            Value::List if key.eq_ignore_ascii_case("node") => node(at, scanner, draft)?,
            Value::List if key.eq_ignore_ascii_case("edge") => edge(at, scanner, draft)?,
            Value::List => scanner.skip_list()?,
            Value::Text(_) => {}
        }
    }
    Ok(())
}

fn node(at: usize, scanner: &mut Scanner<'_>, draft: &mut Draft) -> Parsed<()> {
    let (mut id, mut label, mut name) = (None, None, None);
    while let Some((at, key, value)) = scanner.attribute()? {
        match key.to_ascii_lowercase().as_str() {
            "id" => set_once(at, key, &mut id, value)?,
            "label" => label = Some(value),
            "name" => name = Some(value),
            _ => {}
        }
    }
    let position = draft.declare(at, &id.ok_or_else(|| Flaw::new(at, "this node has no id; give it one"))?)?;
    draft.label(position, &label.or(name).unwrap_or_default());
    Ok(())
}

fn edge(at: usize, scanner: &mut Scanner<'_>, draft: &mut Draft) -> Parsed<()> {
    let (mut source, mut target, mut weight) = (None, None, None);
    while let Some((at, key, value)) = scanner.pair()? {
        let Value::Text(value) = value else {
            if draft.is_weight(key) {
                return Err(Flaw::new(at, "this weight is a list; make it one number"));
            }
            scanner.skip_list()?;
            continue;
        };
        match key.to_ascii_lowercase().as_str() {
            "source" => set_once(at, key, &mut source, value)?,
            "target" => set_once(at, key, &mut target, value)?,
            _ if draft.is_weight(key) => set_once(at, key, &mut weight, draft.weight_attribute(at, &value)?)?,
            _ => {}
        }
    }
    match (source, target) {
        (Some(source), Some(target)) => draft.link_declared(at, [&source, &target], weight.flatten()),
        _ => Err(Flaw::new(at, "this edge lacks an end; give it a source and a target")),
    }
}

fn set_once<T>(at: usize, key: &str, slot: &mut Option<T>, value: T) -> Parsed<()> {
    slot.replace(value).map_or(Ok(()), |_| Err(Flaw::new(at, format!("`{key}` is given twice; keep one"))))
}

impl<'a> Scanner<'a> {
    /// The next key and value of the innermost open list, or none as that list closes.
    fn pair(&mut self) -> Parsed<Option<(usize, &'a str, Value<'a>)>> {
        let key = self.token()?;
        let at = offset(self.text, key);
        match (key, self.open.last()) {
            ("", Some(&opened)) => return Err(Flaw::unclosed(opened, "[")),
            ("", None) | ("]", Some(_)) => {
                self.open.pop();
                return Ok(None);
            }
            _ if key.starts_with(|c: char| c.is_alphabetic() || c == '_') => {}
            _ => return Err(Flaw::new(at, format!("a key should come next, but there is {}", excerpt(key)))),
        }
        let value = match self.token()? {
            "[" if self.open.len() == MAX_NESTING => return Err(Flaw::too_deep(at)),
            "[" => {
                self.open.push(at);
                Value::List
            }
            "" | "]" => return Err(Flaw::new(at, format!("the key {} has no value; give it one", excerpt(key)))),
            token => Value::Text(match token.strip_prefix('"').and_then(|token| token.strip_suffix('"')) {
                // GML takes its entities from HTML. Many writers leave a bare &, which then stands for itself.
                Some(string) => html_escape::decode_html_entities(string),
                None => token.into(),
            }),
        };
        Ok(Some((at, key, value)))
    }

    /// Like [`pair`](Self::pair), but passes over lists.
    fn attribute(&mut self) -> Parsed<Option<(usize, &'a str, Cow<'a, str>)>> {
        while let Some((at, key, value)) = self.pair()? {
            match value {
                Value::Text(text) => return Ok(Some((at, key, text))),
                Value::List => self.skip_list()?,
            }
        }
        Ok(None)
    }

    fn skip_list(&mut self) -> Parsed<()> {
        while self.attribute()?.is_some() {}
        Ok(())
    }

    /// A bracket, a string with its quotes, or a word. It is empty at the end.
    fn token(&mut self) -> Parsed<&'a str> {
        let mut rest = self.rest.trim_start();
        while rest.starts_with('#') {
            rest = rest.trim_start_matches(|c| c != '\n').trim_start();
        }
        let length = match rest.bytes().next() {
            Some(b'[' | b']') => 1,
            Some(b'"') => 2 + rest[1..].find('"').ok_or_else(|| Flaw::unclosed(offset(self.text, rest), "quote"))?,
            _ => rest.find(|c: char| c.is_whitespace() || "[]\"".contains(c)).unwrap_or(rest.len()),
        };
        self.rest = &rest[length..];
        Ok(&rest[..length])
    }
}
