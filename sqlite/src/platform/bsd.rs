//! Finds the places where SQLite would lose data, on macOS and the BSDs.

use std::io;
use std::path::Path;

/// The name of the file system of `folder`, unless it is local.
pub(crate) fn remote_file_system(folder: &Path) -> io::Result<Option<String>> {
    let mount = rustix::fs::statfs(folder)?;
    let name = mount.f_fstypename.iter().map(|&letter| char::from(letter as u8)).take_while(|&letter| letter != '\0');
    Ok((u64::from(mount.f_flags) & libc::MNT_LOCAL as u64 == 0).then(|| name.collect()))
}

/// macOS mounts only folders.
pub(crate) fn is_mounted_alone(_file: &Path) -> bool {
    false
}
