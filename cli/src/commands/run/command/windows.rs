//! How Windows quotes, and where cmd.exe and PowerShell read a command's words as code.

use crate::typing::windows_argument;

/// Whether `letter` means itself to both, wherever it stands in a word.
fn is_harmless(letter: char) -> bool {
    letter.is_alphanumeric() || r"+-./:\_~".contains(letter)
}

pub fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_harmless)
}

/// As it stands in a program's command line.
pub fn quote(text: &str) -> String {
    if is_plain(text) { text.to_owned() } else { windows_argument(text) }
}

/// `None` unless both would read it back as it is.
pub fn quote_for_terminal(text: &str) -> Option<String> {
    let is_special = |letter: char| letter.is_control() || "\"%!$`“”„".contains(letter);
    let is_safe = is_plain(text) || !(text.is_empty() || text.contains(is_special) || text.ends_with('\\'));
    is_safe.then(|| quote(text))
}

/// In lower case, and without its folder or `.exe`.
pub fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

pub fn is_shell(word: &str) -> bool {
    ["cmd", "powershell", "pwsh", "wsl"].contains(&&*program_name(word))
}

/// The first of `words` that is read as code. Unlike `sh`, these shells join all that follows into one script.
pub fn start_of_script(words: &[String]) -> Option<usize> {
    // Without a flag after it, `cmd` is only a word.
    let has_flag = |at: usize| words.get(at + 1).is_some_and(|next| next.starts_with('/'));
    let shell =
        (0..words.len()).find(|&at| is_shell(&words[at]) && (program_name(&words[at]) != "cmd" || has_flag(at)))?;
    let data_flags: &[&str] = match &*program_name(&words[shell]) {
        "cmd" => &[],
        "wsl" => &["-e", "--exec"],
        _ => &["-f", "-file"],
    };
    let is_command = |word: &str| word.len() > 1 && ("-command".starts_with(word) || word == "--");
    let flags = words[shell + 1..].iter().map(|word| word.to_lowercase());
    let mut flags = flags.take_while(|word| !word.contains('\0') && !is_command(word));
    (!flags.any(|word| data_flags.contains(&&*word))).then_some(shell + 1)
}

/// Refuses an item for such a script if the shell would not take it as it stands.
pub fn check_spliced(item: &[u8]) -> Result<(), String> {
    let Some(special) = String::from_utf8_lossy(item).chars().find(|&letter| !is_harmless(letter)) else {
        return Ok(());
    };
    Err(format!(
        "{{}} stands inside a shell's script, where the line's {special:?} would be read as code; \
         give a script for cmd.exe to --shell, or pass the line as a parameter: powershell -File script.ps1 {{}}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(command: &str) -> Option<usize> {
        start_of_script(&command.replace("{}", "\0").split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn all_that_follows_a_shell_is_its_script() {
        for command in [r"C:\Windows\CMD.EXE /c echo {}", "powershell echo {}", "pwsh -c dir -File {}", "wsl ls {}"] {
            assert_eq!(start(command), Some(1), "{command}");
        }
    }

    #[test]
    fn the_parameters_of_a_file_or_a_program_are_no_script() {
        for command in ["pwsh -NoProfile -File a.ps1 {}", "wsl -e ls {}", "findstr cmd {}"] {
            assert_eq!(start(command), None, "{command}");
        }
    }

    #[test]
    fn no_command_is_suggested_that_either_shell_would_change() {
        assert_eq!(quote_for_terminal("a & b").unwrap(), r#""a & b""#);
        for text in ["%PATH%", "$(calc)", "a\"b", "a”b", "a\nb", r"a b\", ""] {
            assert_eq!(quote_for_terminal(text), None, "{text}");
        }
    }
}
