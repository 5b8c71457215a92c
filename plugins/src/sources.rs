//! All that a plugin is built against, for `rootmesh plugin new` to copy. A new project then needs neither this
//! repository nor these crates on a registry, and always matches the command that made it.

use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, include_dir};
use rootmesh_core::internal::{ELECTION_SOURCE, OTHER_SOURCES};

/// `rootmesh_plugin.h`. The crate has a copy and not a link, which Git on Windows would turn into a line of text.
pub const HEADER: &str = include_str!("../include/rootmesh_plugin.h");

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

/// The source files of this crate and of the election half of `rootmesh-core`, each under its crate's name.
pub fn rust() -> Vec<(PathBuf, &'static [u8])> {
    let core = Path::new("rootmesh-core/src");
    let mut files = Vec::from(OTHER_SOURCES.map(|(name, text)| (core.join(name), text.as_bytes())));
    gather(&ELECTION_SOURCE, &core.join("election"), &mut files);
    gather(&SOURCE, Path::new("rootmesh-plugins/src"), &mut files);
    files
}

fn gather(folder: &'static Dir, under: &Path, files: &mut Vec<(PathBuf, &'static [u8])>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => gather(inner, under, files),
            DirEntry::File(file) => files.push((under.join(file.path()), file.contents())),
        }
    }
}
