//! Finds the places where SQLite would lose data.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, major, minor, statfs, statx};

const FUSE: u32 = 0x6573_5546;
/// By the numbers that `statfs` gives.
const REMOTE: [(u32, &str); 13] = [
    (0x0000_6969, "NFS"),
    (0x0000_517b, "SMB"),
    (0xff53_4d42, "SMB"),
    (0xfe53_4d42, "SMB"),
    (0x0102_1997, "9p"),
    (0x00c3_6400, "CephFS"),
    (0x5346_414f, "AFS"),
    (0x6b41_4653, "AFS"),
    (0x0bd0_0bd0, "Lustre"),
    (0x4750_4653, "GPFS"),
    (0x0116_1970, "GFS2"),
    (0x7461_636f, "OCFS2"),
    (0x786f_4256, "a VirtualBox share"),
];
/// The root of a rootless container, and a local disk.
const LOCAL_FUSE: [&str; 2] = ["fuse.fuse-overlayfs", "fuseblk"];

/// The name of the file system of `folder`, unless it is local.
pub(crate) fn remote_file_system(folder: &Path) -> io::Result<Option<String>> {
    let mounts = || fs::read_to_string("/proc/self/mountinfo").ok();
    Ok(remote_name(statfs(folder)?.f_type as u32, || mount_type(&mounts()?, fs::metadata(folder).ok()?.dev())))
}

/// A container that is given the file alone writes the log to its own layer, which goes when the container does.
pub(crate) fn is_mounted_alone(file: &Path) -> bool {
    let status = statx(CWD, file, AtFlags::empty(), StatxFlags::empty());
    status.is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

fn remote_name(magic: u32, mount_type: impl FnOnce() -> Option<String>) -> Option<String> {
    if magic == FUSE {
        return Some(mount_type().unwrap_or("FUSE".to_owned())).filter(|name| !LOCAL_FUSE.contains(&name.as_str()));
    }
    REMOTE.iter().find(|(number, _)| *number == magic).map(|(_, name)| (*name).to_owned())
}

fn mount_type(mounts: &str, device: u64) -> Option<String> {
    let device = format!("{}:{}", major(device), minor(device));
    let line = mounts.lines().find(|line| line.split(' ').nth(2) == Some(&device))?;
    line.split_once(" - ")?.1.split(' ').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_file_systems_are_named_and_local_ones_pass() {
        let mounts =
            "30 1 0:40 / / rw shared:1 - fuse.fuse-overlayfs overlay rw\n31 30 0:41 / /a rw - fuse.sshfs me@b: rw";
        let name = |magic, minor| remote_name(magic, || mount_type(mounts, rustix::fs::makedev(0, minor)));
        assert_eq!(name(rustix::fs::NFS_SUPER_MAGIC as u32, 0).as_deref(), Some("NFS"));
        assert_eq!(name(FUSE, 41).as_deref(), Some("fuse.sshfs"));
        assert_eq!(name(FUSE, 42).as_deref(), Some("FUSE"));
        assert_eq!([name(FUSE, 40), name(0xef53, 0)], [None, None]);
    }
}
