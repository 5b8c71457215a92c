//! Names, files and descriptors, where the standard library has no portable way.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{Beacon, FileExt, create_private, os_str};
#[cfg(windows)]
pub use windows::{Beacon, FileExt, create_private, os_str};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_its_text() {
        assert_eq!(os_str("é 漢".as_bytes()).unwrap(), "é 漢");
    }

    #[test]
    fn a_name_need_be_utf_8_only_on_windows() {
        let name = os_str(b"a\xff").map(|name| name.as_encoded_bytes()).ok();
        assert_eq!(name, cfg!(unix).then_some(&b"a\xff"[..]));
    }
}
