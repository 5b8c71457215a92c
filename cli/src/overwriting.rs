//! Tells when two names lead to one file, so that no output replaces an input or another output.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use same_file::Handle;

/// Refuses to write `output`, which the user gave with `flag`, over the file `input`.
pub fn spare_input(input: &Path, flag: &str, output: &Path) -> anyhow::Result<()> {
    let is_input = regular_file(output).is_some_and(|output| Some(output) == regular_file(input));
    ensure!(!is_input, "that would overwrite the input {}; give {flag} another file", input.display());
    Ok(())
}

/// The same for a file that is our standard input.
pub fn spare_standard_input(flag: &str, output: &Path) -> anyhow::Result<()> {
    let is_input = regular_file(output).is_some_and(|output| Some(output) == Handle::stdin().ok());
    ensure!(
        !is_input,
        "that would overwrite the input, which comes from {}; give {flag} another file",
        output.display()
    );
    Ok(())
}

/// Whether writing to one would replace what was written to the other.
pub fn collide(one: &Path, other: &Path) -> bool {
    destination(one).is_some_and(|own| Some(own) == destination(other))
}

/// A device or a pipe loses nothing, and is not opened, since that may wait.
fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// What writing to `path` would replace, however it is spelled: a file, or for one that does not exist yet, its folder
/// and its name.
fn destination(path: &Path) -> Option<(Handle, Option<OsString>)> {
    /// No system follows more links than this.
    const MOST_LINKS: usize = 63;
    if path.exists() {
        return regular_file(path).map(|file| (file, None));
    }
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let path = std::iter::successors(std::path::absolute(path).ok(), target).take(MOST_LINKS + 1).last()?;
    let folder = Handle::from_path(path.parent().filter(|folder| folder.is_dir())?).ok()?;
    Some((folder, Some(path.file_name()?.to_owned())))
}
