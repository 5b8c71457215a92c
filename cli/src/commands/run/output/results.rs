//! The folders of `--results`, laid out as GNU parallel does.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};

use crate::commands::run::task::Task;

const MAX_NAME_BYTES: usize = 255;
/// Linux's limit on a path, less the name of a file in the folder.
const MAX_PATH_BYTES: usize = 4095 - "/stdout".len();

pub struct Results {
    root: PathBuf,
    /// The names of the columns, if they have any.
    names: Vec<Vec<u8>>,
}

impl Results {
    pub fn create(root: &Path, names: Vec<Vec<u8>>) -> anyhow::Result<Results> {
        let text = root.as_os_str().as_bytes();
        let is_table = [".csv", ".tsv", ".json"].iter().any(|end| text.ends_with(end.as_bytes()));
        let has_placeholder = text.contains(&b'{') && text.contains(&b'}');
        ensure!(
            !is_table && !has_placeholder,
            "--results takes a folder's name, with no placeholder, and writes no CSV or JSON; to name the files \
             yourself, write --shell 'COMMAND > {{.}}.out'"
        );
        fs::create_dir_all(root).with_context(|| format!("cannot make the folder {}", root.display()))?;
        Ok(Results { root: root.to_owned(), names })
    }

    pub fn folder_of(&self, task: &Task) -> Result<PathBuf, String> {
        let mut folder = self.root.clone();
        for row in &task.rows {
            let name = |at: usize| self.names.get(at).cloned().unwrap_or_else(|| (at + 1).to_string().into_bytes());
            let mut columns: Vec<_> = row.columns().enumerate().map(|(at, column)| (name(at), column)).collect();
            if !self.names.is_empty() {
                columns.sort_by(|(a, _), (b, _)| a.cmp(b));
            }
            folder.extend(columns.iter().flat_map(|(name, column)| [file_name(name), file_name(column)]));
        }
        match folder.as_os_str().len() {
            ..=MAX_PATH_BYTES => Ok(folder),
            _ => Err("its folder under --results is too long a path; give each command fewer items".to_owned()),
        }
    }
}

/// One name that leads one level down, and is another for each text.
fn file_name(text: &[u8]) -> OsString {
    let mut name = match text {
        b"" => br"\empty".to_vec(),
        b"." | b".." => br"\".to_vec(),
        _ => Vec::new(),
    };
    for &byte in text {
        match byte {
            b'\\' => name.extend(br"\\"),
            b'/' => name.extend(br"\_"),
            b'\t' => name.extend(br"\t"),
            _ => name.push(byte),
        }
    }
    if name.len() > MAX_NAME_BYTES {
        let digest = &format!(r"\#{:x}", Sha256::digest(text))[..34];
        name.truncate(MAX_NAME_BYTES - digest.len());
        name.extend(digest.bytes());
    }
    OsString::from_vec(name)
}

/// Makes a job's folder, and returns the files for its two streams.
pub(super) fn create(folder: &Path, job: u64) -> anyhow::Result<[File; 2]> {
    // Each is a new file, so that two jobs with the same item never write into one.
    let anew = |name: &str| {
        let _ = fs::remove_file(folder.join(name));
        File::create(folder.join(name))
    };
    let files = || {
        fs::create_dir_all(folder)?;
        write!(anew("seq")?, "{job}")?;
        std::io::Result::Ok([anew("stdout")?, anew("stderr")?])
    };
    files().with_context(|| format!("cannot write to {}", folder.display()))
}
