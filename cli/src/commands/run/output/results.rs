//! The folders of `--results`, laid out as GNU parallel does.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::names::file_name;
use crate::commands::run::task::Task;
use crate::platform::{SYSTEM, System};

/// The limit on a path, less the name of a file in the folder. Windows counts the current folder too.
const MAX_PATH_BYTES: usize = match SYSTEM {
    System::Linux | System::Windows => 4095,
    System::MacOs => 1023,
} - "/stdout".len();

pub struct Results {
    root: PathBuf,
    /// The names of the columns, if they have any.
    names: Vec<Vec<u8>>,
}

impl Results {
    pub fn create(root: &Path, names: Vec<Vec<u8>>) -> anyhow::Result<Results> {
        let text = root.as_os_str().as_encoded_bytes();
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
            ..=MAX_PATH_BYTES if SYSTEM == System::Linux => Ok(folder),
            ..=MAX_PATH_BYTES => self.claim(&folder).map(|()| folder),
            _ => Err("its folder under --results is too long a path; give each command fewer items".to_owned()),
        }
    }

    /// Makes the folder, unless a disk that ignores case has given its name to another item, whose results would be lost.
    /// Any other failure shows when the job starts.
    fn claim(&self, folder: &Path) -> Result<(), String> {
        let Ok(actual) = fs::create_dir_all(folder).and_then(|()| fs::canonicalize(folder)) else { return Ok(()) };
        let own_names = folder.strip_prefix(&self.root).unwrap_or(folder).iter().rev().map(OsStr::to_string_lossy);
        let mut names = own_names.zip(actual.iter().rev().map(OsStr::to_string_lossy));
        match names.find(|(own, actual)| own != actual && own.to_lowercase() == actual.to_lowercase()) {
            Some((_, other)) => Err(format!(
                "its folder under --results would be that of {other:?}, as this disk ignores case; give it another --results"
            )),
            None => Ok(()),
        }
    }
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
