//! Puts items into the script of `--shell`.
//!
//! Quotes around an item are safe only outside other quotes. So an item that is not plain is quoted in place only
//! after text that we are sure to read as the shell does. Elsewhere it goes into a variable, set before the script's
//! first word. If we misjudge the quotes around that variable, the item may be split at its spaces, but is never run.

use std::ffi::OsString;
use std::path::Path;

use anyhow::ensure;
use regex::Regex;

use super::placeholders::Piece;
use super::quoting::{is_plain, quote};
use super::scripts::{check_spliced, spliced_scripts};
use super::words::{Chunk, Filling, outline};

/// The shells that quote as `sh` does.
const SHELLS: [&str; 7] = ["ash", "bash", "dash", "ksh", "mksh", "sh", "zsh"];
/// What ends the text that `-X` repeats with a placeholder.
const BOUNDS: &[u8] = b" \t\n;&|<>()`'\"\\$#{}";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// Outside all quotes, for certain.
    Open,
    Unquoted,
    Single,
    Double,
}

pub struct Script {
    pub shell: OsString,
    /// Each with the place of its placeholders.
    words: Vec<(Vec<Piece>, Place)>,
    /// Whether it hands an item on to `eval` or another shell's script.
    splices: bool,
    /// Whether it may do arithmetic, in which Bash runs what a variable has in square brackets.
    calculates: bool,
}

impl Script {
    pub fn new(pieces: Vec<Piece>) -> anyhow::Result<Script> {
        let shell =
            std::env::var_os("SHELL").filter(|shell| SHELLS.iter().any(|name| Path::new(shell).ends_with(name)));
        let text = outline(&pieces);
        ensure!(
            !has_item_in_here_document(&text),
            "a here-document cannot quote a placeholder; set a variable before it, as in `item={{}}`, and use that"
        );
        let calculates = ["((", "[", "${", "let ", " -i "].iter().any(|sign| text.contains(sign));
        let text = text.replace([';', '&', '|', '(', ')', '`'], " ");
        let plain_words = || text.split_whitespace().map(str::to_owned).collect();
        let commands = shell_words::split(&text).unwrap_or_else(|_| plain_words());
        let mut after_eval = commands.iter().skip_while(|word| *word != "eval");
        let splices = !spliced_scripts(&commands).is_empty() || after_eval.any(|word| word.contains('\0'));
        Ok(Script { shell: shell.unwrap_or("/bin/sh".into()), words: words_of(pieces), splices, calculates })
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.words.iter().flat_map(|(word, _)| word)
    }

    pub fn fill(&self, filling: &Filling<'_>) -> Result<Vec<u8>, String> {
        let (mut settings, mut script, mut variables) = (Vec::new(), Vec::new(), 0);
        for (word, place) in &self.words {
            for chunk in filling.fill(word)?.unwrap_or_default() {
                let Chunk::Item(item) = chunk else {
                    script.extend(chunk.bytes());
                    continue;
                };
                self.check(item)?;
                if *place == Place::Open || is_plain(item) && !script.ends_with(b"$") {
                    script.extend(quote(item));
                    continue;
                }
                variables += 1;
                settings.extend([format!("_item{variables}=").as_bytes(), &quote(item), b"; "].concat());
                let reference = match place {
                    Place::Single => format!(r#"'"${{_item{variables}}}"'"#),
                    Place::Double => format!("${{_item{variables}}}"),
                    Place::Open | Place::Unquoted => format!(r#""${{_item{variables}}}""#),
                };
                script.extend(reference.bytes());
            }
        }
        Ok([settings, script].concat())
    }

    fn check(&self, item: &[u8]) -> Result<(), String> {
        let subscript = &item[item.iter().position(|&byte| byte == b'[').unwrap_or(item.len())..];
        let has_code =
            subscript.contains(&b'`') || subscript.windows(2).any(|pair| matches!(pair, [b'$', b'(' | b'{' | b'[']));
        if self.calculates && has_code {
            return Err("the script may do arithmetic, where a shell would run what follows the line's '['".to_owned());
        }
        if self.splices { check_spliced(item) } else { Ok(()) }
    }
}

/// `script` has NUL for each item.
fn has_item_in_here_document(script: &str) -> bool {
    let start = Regex::new(r#"(?:^|[^<])<<-?[ \t]*['"\\]?([[:alpha:]_][[:word:].-]*)"#).expect("it is valid");
    start.captures_iter(script).filter_map(|found| found.get(1)).any(|name| {
        let lines = script[name.end()..].lines().skip(1);
        lines.take_while(|line| line.trim_start_matches('\t') != name.as_str()).any(|line| line.contains('\0'))
    })
}

/// Cuts the script at [`BOUNDS`], so that no quote opens or closes within a word.
fn words_of(pieces: Vec<Piece>) -> Vec<(Vec<Piece>, Place)> {
    let (mut words, mut word, mut reader) = (Vec::new(), Vec::new(), Reader::default());
    let mut place = Place::Open;
    for piece in pieces {
        let Piece::Text(text) = piece else {
            // After a backslash or a dollar sign, a quote is none.
            reader.has_doubts |= reader.is_escaped || reader.last == b'$';
            reader.read(b'x');
            word.push(piece);
            place = reader.place();
            continue;
        };
        for run in text.chunk_by(|a, b| BOUNDS.contains(a) == BOUNDS.contains(b)) {
            run.iter().for_each(|&byte| reader.read(byte));
            if BOUNDS.contains(&run[0]) {
                words.extend([(std::mem::take(&mut word), place), (vec![Piece::Text(run.to_vec())], place)]);
            } else {
                word.push(Piece::Text(run.to_vec()));
            }
        }
    }
    words.push((word, place));
    words
}

/// Follows the quotes of a script.
#[derive(Default)]
struct Reader {
    /// The byte that will close each quote, bracket or comment that is open.
    open: Vec<u8>,
    last: u8,
    is_escaped: bool,
    /// It has met something with rules of its own, such as a here-document.
    has_doubts: bool,
}

impl Reader {
    fn read(&mut self, byte: u8) {
        let (last, inner) = (std::mem::replace(&mut self.last, byte), self.open.last().copied());
        match (inner, byte) {
            _ if std::mem::take(&mut self.is_escaped) => {}
            (Some(end), _) if end == byte => _ = self.open.pop(),
            (Some(b'\'' | b'\n'), _) => {}
            (_, b'\\') => self.is_escaped = true,
            (_, b'`') => self.open.push(b'`'),
            (_, b'(') if last == b'$' || inner != Some(b'"') => self.open.push(b')'),
            (Some(b'"'), _) => {}
            (_, b'\'' | b'"') => self.open.push(byte),
            (_, b'#') if b"\0 \t\n;".contains(&last) => self.open.push(b'\n'),
            _ => {}
        }
        let is_quoted = inner == Some(b'\'');
        self.has_doubts |= !is_quoted
            && matches!(
                (last, byte),
                (_, b'`' | b'#')
                    | (b'$', b'(' | b'{' | b'[' | b'\'' | b'"')
                    | (b'<', b'<')
                    | (b'(', b'(')
                    | (b'\\', b'\n')
            );
    }

    fn place(&self) -> Place {
        match self.open.last() {
            Some(b'\'') => Place::Single,
            Some(b'"') => Place::Double,
            _ if self.has_doubts => Place::Unquoted,
            _ => Place::Open,
        }
    }
}
