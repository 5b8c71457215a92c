//! A command as words or as a script, and what it becomes when its placeholders are filled.

use std::ffi::OsString;

use anyhow::bail;
use rootmesh_core::Program;
use rootmesh_core::host::os_str;

use super::cmd::{self, CmdScript};
use super::placeholders::Piece;
use super::quoting::{quote, quote_sparingly};
use super::scripts::{check_spliced, spliced_scripts};
use super::shell::Script;
use super::windows;
use super::words::{Chunk, Filling, outline};
use crate::platform::{SYSTEM, System};

pub struct Command {
    /// The program's name first.
    pub words: Vec<OsString>,
    /// As one would type it.
    pub text: Vec<u8>,
}

impl Command {
    pub fn program(&self) -> Program {
        Program::new(&self.words[0]).args(&self.words[1..])
    }
}

pub enum Form {
    Words(Vec<(Vec<Piece>, Role)>),
    Script(Script),
    CmdScript(CmdScript),
}

/// Who reads a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Argument,
    /// The whole script of `sh` or its like.
    Script,
    /// One of those that a shell of Windows joins into its script.
    PartOfScript,
}

impl Form {
    pub fn script(words: Vec<Vec<Piece>>) -> anyhow::Result<Form> {
        let pieces = words.join(&Piece::Text(b" ".to_vec()));
        match SYSTEM {
            System::Windows => CmdScript::new(pieces).map(Form::CmdScript),
            System::Linux | System::MacOs => Script::new(pieces).map(Form::Script),
        }
    }

    /// A worker's item only looks like an argument, in the job log.
    pub fn words(words: Vec<Vec<Piece>>, is_worker: bool) -> Form {
        let outlines: Vec<String> = words.iter().map(|word| outline(word)).collect();
        let scripts = spliced_scripts(&outlines);
        let joined_from = windows::start_of_script(&outlines).filter(|_| SYSTEM == System::Windows);
        // A script that is nothing but the item asks for it to be run.
        let is_only_item = matches!(&outlines[..], [_, flag, item] if flag.eq_ignore_ascii_case("/c") && item == "\0");
        let roles = outlines.iter().enumerate().map(|(at, outline)| match joined_from {
            _ if is_worker => Role::Argument,
            Some(start) if at >= start && !is_only_item => Role::PartOfScript,
            _ if scripts.iter().any(|script| outline.contains(script)) => Role::Script,
            _ => Role::Argument,
        });
        Form::Words(words.into_iter().zip(roles).collect())
    }

    pub fn pieces(&self) -> Box<dyn Iterator<Item = &Piece> + '_> {
        match self {
            Form::Words(words) => Box::new(words.iter().flat_map(|(word, _)| word)),
            Form::Script(script) => Box::new(script.pieces()),
            Form::CmdScript(script) => Box::new(script.pieces()),
        }
    }

    pub fn check_program(&self) -> anyhow::Result<()> {
        let name = match self {
            Form::Script(script) => script.shell.clone(),
            Form::CmdScript(_) => cmd::shell(),
            Form::Words(words) => match &words[0].0[..] {
                [Piece::Text(name)] => os_str(name)?.to_owned(),
                // Only a script has a blank before its first placeholder and no folder.
                [Piece::Text(start), ..] if start.contains(&b' ') && !begins_with_folder(start) => {
                    bail!("the command's name has a space; if it is a script, add --shell")
                }
                [] => OsString::new(),
                _ => return Ok(()),
            },
        };
        match Program::new(&name).check() {
            Err(error) if name.as_encoded_bytes().contains(&b' ') => bail!("{error}; if it is a script, add --shell"),
            checked => Ok(checked?),
        }
    }

    pub fn fill(&self, filling: &Filling<'_>) -> Result<Command, String> {
        let (shell, flags, text) = match self {
            Form::Words(words) => return fill_words(words, filling),
            Form::Script(script) => (script.shell.clone(), &["-c", "--"][..], script.fill(filling)?),
            Form::CmdScript(script) => (cmd::shell(), &cmd::FLAGS[..], script.fill(filling)?),
        };
        let words = [shell].into_iter().chain(flags.iter().map(Into::into)).chain([argument(&text)?]).collect();
        Ok(Command { words, text })
    }
}

fn begins_with_folder(word: &[u8]) -> bool {
    word.starts_with(b".") || os_str(word).is_ok_and(|word| std::path::Path::new(word).has_root())
}

fn argument(bytes: &[u8]) -> Result<OsString, String> {
    os_str(bytes)
        .map(Into::into)
        .map_err(|_| "it is not UTF-8, as an argument must be here; save it as UTF-8".to_owned())
}

fn fill_words(words: &[(Vec<Piece>, Role)], filling: &Filling<'_>) -> Result<Command, String> {
    let (mut arguments, mut texts) = (Vec::new(), Vec::new());
    for &(ref word, role) in words {
        let is_script = role == Role::Script;
        let filling = Filling { repeats: filling.repeats && !is_script, ..*filling };
        let Some(chunks) = filling.fill(word)? else { continue };
        for chunk in &chunks {
            match (chunk, role) {
                (Chunk::Item(item), Role::Script) => check_spliced(item)?,
                (Chunk::Item(item), Role::PartOfScript) => windows::check_spliced(item)?,
                _ => {}
            }
        }
        for chunks in chunks.split(|chunk| matches!(chunk, Chunk::Gap) && !is_script) {
            let bytes: Vec<u8> = chunks.iter().flat_map(Chunk::bytes).copied().collect();
            arguments.push(argument(&bytes)?);
            texts.push(as_typed(chunks, &bytes));
        }
    }
    if arguments.is_empty() {
        return Err("with -n 0, nothing is left of the command".to_owned());
    }
    Ok(Command { words: arguments, text: texts.join(&b' ') })
}

/// `bytes` are those of all the chunks.
fn as_typed(chunks: &[Chunk<'_>], bytes: &[u8]) -> Vec<u8> {
    let quoted = |chunk: &Chunk<'_>| match chunk {
        Chunk::Item(item) => quote(item),
        _ => quote_sparingly(chunk.bytes()),
    };
    match chunks {
        _ if SYSTEM == System::Windows => windows::quote(&String::from_utf8_lossy(bytes)).into_bytes(),
        [] => quote(b""),
        _ => chunks.iter().flat_map(quoted).collect(),
    }
}
