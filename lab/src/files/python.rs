//! The bits of Python that NetworkX leaves in its files: tuples, dictionaries and NumPy's numbers.

/// The characters of `text`'s first line that stand outside strings, each with its offset and the number of brackets
/// that are open after it.
fn structure(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut depth, mut quote, mut escaped, mut before) = (0usize, None, false, ' ');
    text.char_indices().take_while(|&(_, c)| c != '\n').filter_map(move |(at, c)| {
        let is_outside = quote.is_none();
        match c {
            _ if quote == Some(c) && !escaped => quote = None,
            _ if !is_outside => escaped = c == '\\' && !escaped,
            '\'' | '"' if !before.is_alphanumeric() => quote = Some(c),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        before = c;
        is_outside.then_some((at, c, depth))
    })
}

/// The length of the brackets that `text` opens with, if they close on that line.
pub(super) fn bracketed_length(text: &str) -> Option<usize> {
    structure(text).find(|&(_, _, depth)| depth == 0).map(|(at, c, _)| at + c.len_utf8())
}

pub(super) fn is_dictionary(cell: &str) -> bool {
    cell == "{}" || ["{'", "{\"", "{np."].iter().any(|start| cell.starts_with(start))
}

/// The names and values of entries like `'weight': 2, 'via': ('a', 'b')`, without their quotes.
pub(super) fn entries(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let commas = structure(text).filter(|&(_, c, depth)| c == ',' && depth == 0).map(|(at, ..)| at);
    let mut start = 0;
    commas.chain([text.len()]).filter_map(move |end| {
        let entry = &text[std::mem::replace(&mut start, end + 1)..end];
        let (colon, ..) = structure(entry).find(|&(_, c, depth)| c == ':' && depth == 0)?;
        Some((plain(&entry[..colon]).trim_matches(['\'', '"']), entry[colon + 1..].trim().trim_matches(['\'', '"'])))
    })
}

/// `text` without what NumPy 2 prints around a value, as in `np.float64(2.5)`, which GML has in capitals.
pub(super) fn plain(text: &str) -> &str {
    let text = text.trim();
    let call = text.strip_suffix(')').and_then(|call| call.split_once('('));
    match call.and_then(|(name, value)| Some((name.split_once('.')?.0, value))) {
        Some(("np" | "NP", value)) => value.trim_matches('\''),
        _ => text,
    }
}
