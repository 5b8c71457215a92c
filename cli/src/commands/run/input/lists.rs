//! Finds the lists of items on the command line, and opens them.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::items::{Cutting, Item, Items};
use crate::commands::run::flags::InputFlags;
use crate::platform::Blocking;

pub type Stream<T> = Box<dyn Iterator<Item = anyhow::Result<T>> + Send>;

const STANDARD_INPUT: &str = "-";

pub enum List {
    Words(Vec<OsString>),
    File(PathBuf),
}

/// The lists of a group are paired item by item, and groups give every combination.
pub struct Lists(pub Vec<Vec<List>>);

impl Lists {
    /// Parts `words` into the command and its lists.
    pub fn find<'a>(words: &'a [OsString], flags: &InputFlags) -> anyhow::Result<(&'a [OsString], Lists)> {
        let begins_list = |word: &OsString| separator(word.as_encoded_bytes(), flags).is_some();
        let (command, rest) = words.split_at(words.iter().position(begins_list).unwrap_or(words.len()));
        let mut groups: Vec<Vec<List>> = flags.arg_file.iter().map(|file| vec![List::File(file.clone())]).collect();
        for list in rest.chunk_by(|_, next| !begins_list(next)) {
            let (are_files, is_linked) = separator(list[0].as_encoded_bytes(), flags).expect("it begins with one");
            let lists = match are_files {
                true => list[1..].iter().map(|file| List::File(file.into())).collect(),
                false => vec![List::Words(list[1..].to_vec())],
            };
            ensure!(!lists.is_empty(), "{} needs a file after it", list[0].display());
            for list in lists {
                match groups.last_mut().filter(|_| is_linked) {
                    Some(group) => group.push(list),
                    None => groups.push(vec![list]),
                }
            }
        }
        if groups.is_empty() {
            groups.push(vec![List::File(STANDARD_INPUT.into())]);
        } else if flags.link {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        let lists = Lists(groups);
        let readers = lists.files().filter(|&file| file == Path::new(STANDARD_INPUT)).count();
        ensure!(readers <= 1, "standard input can be only one of the lists");
        Ok((command, lists))
    }

    pub fn reads_standard_input(&self) -> bool {
        self.files().any(|file| file == Path::new(STANDARD_INPUT))
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().flatten().filter_map(|list| if let List::File(file) = list { Some(&**file) } else { None })
    }

    /// The files that are read by their names.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().filter(|&file| file != Path::new(STANDARD_INPUT))
    }
}

/// If `word` begins a list: whether that names files, and whether it is paired with the list before.
pub fn separator(word: &[u8], flags: &InputFlags) -> Option<(bool, bool)> {
    match word.strip_prefix(flags.arg_sep.as_bytes())? {
        b"" => Some((false, false)),
        b"+" => Some((false, true)),
        b":" => Some((true, false)),
        b":+" => Some((true, true)),
        _ => None,
    }
}

impl List {
    pub fn open(self, cutting: &Cutting, is_table: bool) -> anyhow::Result<Stream<Item>> {
        Ok(match self {
            List::Words(words) => Box::new(
                (1..)
                    .zip(words)
                    .map(|(number, word)| Ok(Item { number, text: Ok(word.into_encoded_bytes()), is_blank: false })),
            ),
            List::File(path) if path == Path::new(STANDARD_INPUT) => {
                let input = BufReader::new(Blocking(io::stdin()));
                Box::new(Items::new(input, "standard input".to_owned(), cutting.clone(), is_table).fuse())
            }
            List::File(path) => {
                let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
                Box::new(Items::new(BufReader::new(file), path.display().to_string(), cutting.clone(), true).fuse())
            }
        })
    }
}
