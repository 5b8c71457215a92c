//! Turns an item into the name of a folder, which leads one level down and is another for each item.

use std::ffi::OsString;

use rootmesh_core::host::os_str;
use sha2::{Digest, Sha256};

use crate::platform::{SYSTEM, System};

const MAX_NAME_BYTES: usize = 255;
/// With a digit after the last two, these are devices on Windows, in any folder and with any extension.
const DEVICES: [&str; 8] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL", "COM", "LPT"];

pub fn file_name(text: &[u8]) -> OsString {
    os_str(&name_on(SYSTEM, text)).expect("it is UTF-8 wherever it must be").to_owned()
}

fn name_on(system: System, text: &[u8]) -> Vec<u8> {
    let (mut name, escape) = match system {
        System::Windows => (with_percents(text).into_bytes(), '%'),
        System::Linux | System::MacOs => (with_backslashes(text, system == System::Linux), '\\'),
    };
    if name.len() > MAX_NAME_BYTES {
        let digest = &format!("{escape}#{:x}", Sha256::digest(text))[..34];
        name.truncate(MAX_NAME_BYTES - digest.len());
        if let Some(cut) = str::from_utf8(&name).err().filter(|_| system != System::Linux) {
            name.truncate(cut.valid_up_to());
        }
        name.extend(digest.bytes());
    }
    name
}

/// As GNU parallel does.
fn with_backslashes(text: &[u8], takes_any_bytes: bool) -> Vec<u8> {
    let mut name = match text {
        b"" => br"\empty".to_vec(),
        b"." | b".." => br"\".to_vec(),
        _ => Vec::new(),
    };
    for chunk in text.utf8_chunks() {
        name.extend(chunk.valid().replace('\\', r"\\").replace('/', r"\_").replace('\t', r"\t").bytes());
        match takes_any_bytes {
            true => name.extend(chunk.invalid()),
            false => name.extend(chunk.invalid().escape_ascii()),
        }
    }
    name
}

/// As in a URL. Windows drops a dot or a space at the end of a name, and `~` may make the short name of another folder.
fn with_percents(text: &[u8]) -> String {
    let stem = String::from_utf8_lossy(text.split(|&byte| byte == b'.').next().unwrap_or(text)).to_ascii_uppercase();
    let is_device = DEVICES.contains(&stem.trim_end_matches(' ').trim_end_matches(char::is_numeric));
    let mut name = String::new();
    for chunk in text.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter.is_ascii_control() || r#"<>:"/\|?*%~"#.contains(letter) || is_device && name.is_empty() {
                true => name += &percent(letter as u8),
                false => name.push(letter),
            }
        }
        name.extend(chunk.invalid().iter().copied().map(percent));
    }
    match name.pop() {
        None => "%empty".to_owned(),
        Some(last @ ('.' | ' ')) => name + &percent(last as u8),
        Some(last) => format!("{name}{last}"),
    }
}

fn percent(byte: u8) -> String {
    format!("%{byte:02X}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(system: System, text: &[u8]) -> String {
        String::from_utf8(name_on(system, text)).unwrap()
    }

    #[test]
    fn a_windows_name_is_no_path_stream_or_device() {
        for (text, expected) in [
            ("é 1.txt", "é 1.txt"),
            (r"..\a/b", "..%5Ca%2Fb"),
            ("..", ".%2E"),
            ("C:x", "C%3Ax"),
            ("a ", "a%20"),
            ("%20", "%2520"),
            ("nul", "%6Eul"),
            ("COM1 .txt", "%43OM1 .txt"),
            ("console", "console"),
            ("", "%empty"),
        ] {
            assert_eq!(name(System::Windows, text.as_bytes()), expected);
        }
    }

    #[test]
    fn only_linux_gets_a_name_that_is_not_utf_8() {
        assert_eq!(name_on(System::Linux, b"a/\xff"), b"a\\_\xff");
        assert_eq!(name(System::MacOs, b"a/\xff"), r"a\_\xff");
        assert_eq!(name(System::Windows, b"a/\xff"), "a%2F%FF");
    }

    #[test]
    fn a_long_name_is_cut_between_letters() {
        for system in [System::MacOs, System::Windows] {
            assert_eq!(name(system, "é".repeat(200).as_bytes()).len(), MAX_NAME_BYTES - 1);
        }
    }
}
