//! From bytes to a [`NetworkFile`].

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::draft::Draft;
use super::error::{Flaw, MAX_FILE_BYTES, Parsed, ReadError};
use super::format::Format;
use super::network_file::NetworkFile;
use super::{dimacs, dot, foreign, gml, graphml, node_link, table};

/// Reads network files.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    format: Option<Format>,
    weight: Option<String>,
}

impl Reader {
    /// A reader that tells the format from the file's extension, or else from its content.
    pub fn new() -> Reader {
        Reader::default()
    }

    /// Reads this format, whatever the file looks like.
    pub fn format(mut self, format: Format) -> Reader {
        self.format = Some(format);
        self
    }

    /// Takes weights from the attribute or column of this name, in any letter case, and not from `weight`. A column
    /// also goes by its number, from 1.
    pub fn weight(mut self, name: impl Into<String>) -> Reader {
        self.weight = Some(name.into());
        self
    }

    /// Reads the file at `path`.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<NetworkFile, ReadError> {
        let file = File::open(&path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        if self.format.is_none() {
            foreign::refuse_path(path.as_ref()).map_err(|flaw| flaw.located_in(""))?;
        }
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?; // A pipe has no length to check beforehand.
        Reader { format: self.format.or(Format::of_path(path.as_ref())), ..self.clone() }.parse(&bytes)
    }

    /// Reads a file's content: UTF-8, UTF-16 with a byte-order mark, or what an XML declaration names.
    pub fn parse(&self, bytes: &[u8]) -> Result<NetworkFile, ReadError> {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        let (text, _, undecodable) = graphml::declared_encoding(bytes).unwrap_or(encoding_rs::UTF_8).decode(bytes);
        let text = if text.contains('\r') { Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")) } else { text };
        if let Some(at) = text.find(|c| c == '\0' || (undecodable && c == char::REPLACEMENT_CHARACTER)) {
            let cause = "there is a NUL, or a byte that is not UTF-8; unpack the file, or save it as UTF-8 text";
            return Err(Flaw::new(at, cause).located_in(&text));
        }
        if text.trim().is_empty() {
            return Err(ReadError::Empty);
        }
        self.draft(&text).map_err(|flaw| flaw.located_in(&text))?.finish()
    }

    fn draft(&self, text: &str) -> Parsed<Draft> {
        let mut draft = Draft::new(self.weight.as_deref());
        match self.format.unwrap_or_else(|| Format::of_text(text)) {
            Format::GraphMl => graphml::read(text, &mut draft),
            Format::Gml => gml::read(text, &mut draft),
            Format::Dot => dot::read(text, &mut draft),
            Format::Dimacs => dimacs::read(text, &mut draft),
            Format::NodeLink => node_link::read(text, &mut draft),
            Format::Csv => table::read(text, true, &mut draft),
            Format::EdgeList => table::read(text, false, &mut draft),
        }?;
        draft.link_postponed()?;
        draft.refuse_blank_weight()?;
        Ok(draft)
    }
}
