//! Writes text so that a shell reads it back as one word.

use std::fmt::Write;

use super::windows;
use crate::platform::{SYSTEM, System};

/// Whether `text` means itself wherever it stands in a script.
pub fn is_plain(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-./_".contains(byte))
}

/// Whether a shell takes `byte` as it stands in an argument.
pub fn is_harmless(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"%+,-./:=@_".contains(&byte)
}

/// In the form that GNU parallel uses, so that the two write the same job log.
pub fn quote(text: &[u8]) -> Vec<u8> {
    if is_plain(text) {
        return text.to_vec();
    } else if text.is_empty() {
        return b"''".to_vec();
    }
    let inner = text.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br#"'"'"'"#[..]);
    let quoted = [b"'", &*inner, b"'"].concat();
    let quoted = quoted.strip_prefix(b"''").unwrap_or(&quoted);
    quoted.strip_suffix(b"''").unwrap_or(quoted).to_vec()
}

/// For the user's own words, which look as they were typed if they can.
pub fn quote_sparingly(text: &[u8]) -> Vec<u8> {
    if !text.is_empty() && text.iter().copied().all(is_harmless) { text.to_vec() } else { quote(text) }
}

/// With escapes for what would steer a terminal, or not survive being copied from it. Windows has none.
pub fn quote_for_terminal(text: &[u8]) -> Option<String> {
    if SYSTEM == System::Windows {
        return windows::quote_for_terminal(str::from_utf8(text).ok()?);
    } else if str::from_utf8(text).is_ok_and(|text| !text.contains(char::is_control)) {
        return String::from_utf8(quote_sparingly(text)).ok();
    }
    let mut quoted = "$'".to_owned();
    for &byte in text {
        match byte {
            b' '..=b'~' if !br"'\".contains(&byte) => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:03o}"),
        }
    }
    Some(quoted + "'")
}
