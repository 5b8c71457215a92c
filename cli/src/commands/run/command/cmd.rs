//! Puts items into the script of `--shell` on Windows, which cmd.exe runs.
//!
//! Double quotes make text of all but [`UNQUOTABLE`]. No escape for those holds in a pipe, a `for` or a `call`, each of
//! which reads its command again. So an item that has one is refused.

use std::ffi::OsString;
use std::path::Path;

use super::placeholders::Piece;
use super::words::{Chunk, Filling, outline};
use super::{scripts, windows};

const UNQUOTABLE: [char; 4] = ['"', '%', '!', '^'];
/// What ends the text that `-X` repeats with a placeholder.
const BOUNDS: &[u8] = b" \t&|<>()\"^";
/// No start-up commands, no `!` variables, and the script is all that stands between the outermost quotes.
pub const FLAGS: [&str; 4] = ["/d", "/v:off", "/s", "/c"];

pub struct CmdScript {
    words: Vec<Vec<Piece>>,
    /// Whether it may hand an item on to another shell's script.
    splices: bool,
}

/// By its whole path, so that no other file of that name can stand in for it.
pub fn shell() -> OsString {
    std::env::var_os("SystemRoot").map_or("cmd.exe".into(), |root| Path::new(&root).join(r"System32\cmd.exe").into())
}

impl CmdScript {
    pub fn new(pieces: Vec<Piece>) -> anyhow::Result<CmdScript> {
        let text = outline(&pieces);
        anyhow::ensure!(!text.contains('\n'), "cmd.exe runs only a script's first line; join its commands with &");
        let mut names =
            text.split(|letter: char| letter.is_ascii() && BOUNDS.contains(&(letter as u8)) || "'`@".contains(letter));
        let splices = names.any(|name| windows::is_shell(name) || scripts::is_shell(&windows::program_name(name)));
        let mut words = vec![Vec::new()];
        for piece in pieces {
            let Piece::Text(text) = piece else {
                words.last_mut().expect("it has one").push(piece);
                continue;
            };
            for run in text.chunk_by(|a, b| BOUNDS.contains(a) == BOUNDS.contains(b)) {
                match BOUNDS.contains(&run[0]) {
                    true => words.extend([vec![Piece::Text(run.to_vec())], Vec::new()]),
                    false => words.last_mut().expect("it has one").push(Piece::Text(run.to_vec())),
                }
            }
        }
        Ok(CmdScript { words, splices })
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.words.iter().flatten()
    }

    pub fn fill(&self, filling: &Filling<'_>) -> Result<Vec<u8>, String> {
        let mut line = Line::default();
        for word in &self.words {
            for chunk in filling.fill(word)?.unwrap_or_default() {
                match chunk {
                    Chunk::Item(item) if self.splices => {
                        windows::check_spliced(item).and_then(|()| line.add_item(item))?
                    }
                    Chunk::Item(item) => line.add_item(item)?,
                    _ => chunk.bytes().iter().for_each(|&byte| line.add(byte)),
                }
            }
        }
        Ok(line.bytes)
    }
}

/// Follows the quotes as cmd.exe does.
#[derive(Default)]
struct Line {
    bytes: Vec<u8>,
    is_quoted: bool,
    is_escaped: bool,
    /// Those at the end of the item that was just added.
    backslashes: usize,
}

impl Line {
    fn add(&mut self, byte: u8) {
        let (is_escaped, backslashes) = (std::mem::take(&mut self.is_escaped), std::mem::take(&mut self.backslashes));
        if byte == b'"' {
            // To a program, a lone backslash would make text of the quote.
            self.bytes.extend(b"\\".repeat(backslashes));
            self.is_quoted ^= !is_escaped;
        }
        self.is_escaped = byte == b'^' && !is_escaped && !self.is_quoted;
        self.bytes.push(byte);
    }

    fn add_item(&mut self, item: &[u8]) -> Result<(), String> {
        let text = String::from_utf8_lossy(item);
        if let Some(special) = text.chars().find(|letter| letter.is_control() || UNQUOTABLE.contains(letter)) {
            return Err(format!("cmd.exe has no way to quote the line's {special:?}; run the program without --shell"));
        }
        let needs_quotes = !self.is_quoted && !windows::is_plain(&text);
        if needs_quotes && self.is_escaped {
            return Err("the ^ before the placeholder would undo the line's quotes; take it out".to_owned());
        } else if needs_quotes {
            self.backslashes = self.bytes.iter().rev().take_while(|&&byte| byte == b'\\').count();
            self.add(b'"');
        }
        item.iter().for_each(|&byte| self.add(byte));
        self.backslashes = self.bytes.iter().rev().take_while(|&&byte| byte == b'\\').count();
        if needs_quotes {
            self.add(b'"');
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::run::command::Syntax;
    use crate::commands::run::task::Row;

    fn fill(script: &str, items: &[&str]) -> Result<String, String> {
        let pieces = Syntax { custom: None, names: &[], has_columns: false }.parse(script.as_bytes()).unwrap();
        let rows: Vec<_> = items.iter().map(|&item| Row::new(1, Ok(vec![item.into()]))).collect();
        let filling = Filling { rows: &rows, number: 1, slot: None, repeats: true, counts_through: false };
        CmdScript::new(pieces).unwrap().fill(&filling).map(|line| String::from_utf8(line).unwrap())
    }

    #[test]
    fn an_item_ends_up_inside_one_pair_of_quotes() {
        for (script, item, expected) in [
            ("type {}", r"C:\a.txt", r"type C:\a.txt"),
            ("type {} > {}.out", "a & b", r#"type "a & b" > "a & b".out"#),
            (r#"type "{}.txt""#, "a & b", r#"type "a & b.txt""#),
            (r#"echo ^" {}"#, "a|b", r#"echo ^" "a|b""#),
            ("dir {}", r"a b\", r#"dir "a b\\""#),
            (r#"dir "{}""#, r"a\", r#"dir "a\\""#),
            (r"sort in\{}", "a b", r#"sort in\\"a b""#),
            ("echo {}", "", r#"echo """#),
        ] {
            assert_eq!(fill(script, &[item]).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_word_is_repeated_for_each_item() {
        assert_eq!(fill("del {}.o&echo", &["a", "b c"]).as_deref(), Ok(r#"del a.o "b c".o&echo"#));
    }

    #[test]
    fn an_item_that_would_become_code_is_refused() {
        for (script, item, cause) in [
            ("echo {}", "a\" & calc", "no way to quote"),
            ("echo {}", "%PATH%", "no way to quote"),
            ("echo {}", "a\nb", "no way to quote"),
            ("echo ^{}", "a&b", "the ^ before"),
            ("powershell echo {}", "a;b", "read as code"),
            (r#"bash.exe -c "echo {}""#, "$(b)", "read as code"),
        ] {
            let error = fill(script, &[item]).unwrap_err();
            assert!(error.contains(cause), "{script}: {error}");
        }
    }
}
