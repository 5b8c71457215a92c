//! Commands as the user types them.

use crate::platform::{SYSTEM, System};

/// `text` as one word of a command that we suggest.
pub fn quoted(text: &str) -> String {
    quoted_on(SYSTEM, text)
}

/// Double quotes are the kind that cmd.exe and PowerShell have in common.
fn quoted_on(system: System, text: &str) -> String {
    let harmless = if system == System::Windows { r"._:/-\" } else { "@.,_:/-" };
    match system {
        _ if !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || harmless.contains(c)) => text.into(),
        System::Windows => windows_argument(text),
        System::Linux | System::MacOs => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// `text` in quotes, as a program on Windows finds it in its command line.
pub fn windows_argument(text: &str) -> String {
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    format!("\"{}\"", text.split('"').map(before_quote).collect::<Vec<_>>().join("\\\""))
}

/// The words of a command that no shell will read.
pub fn words_of(line: &str) -> Result<Vec<String>, shell_words::ParseError> {
    words_on(SYSTEM, line)
}

/// On Windows a backslash parts folders, and escapes nothing. NUL, which no argument can hold, stands in for it.
fn words_on(system: System, line: &str) -> Result<Vec<String>, shell_words::ParseError> {
    if system != System::Windows {
        return shell_words::split(line);
    }
    Ok(shell_words::split(&line.replace('\\', "\0"))?.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_gets_its_own_quotes() {
        assert_eq!(quoted_on(System::Linux, "it's"), r"'it'\''s'");
        assert_eq!(quoted_on(System::Windows, r"C:\a\b.dll"), r"C:\a\b.dll");
        assert_eq!(quoted_on(System::Windows, r#"a\b \"c" d\"#), r#""a\b \\\"c\" d\\""#);
    }

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = words_on(System::Windows, r#""C:\My tools\a.exe" \\host\share 'a "b"'"#).unwrap();
        assert_eq!(words, [r"C:\My tools\a.exe", r"\\host\share", r#"a "b""#]);
    }
}
