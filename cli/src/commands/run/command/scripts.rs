//! Finds the words of a command that a shell will read as code.

use std::path::Path;

use super::quoting::is_harmless;
use super::windows;
use crate::platform::{SYSTEM, System};

const SHELLS: [&str; 17] = [
    "ash", "bash", "csh", "dash", "fish", "hush", "ksh", "lksh", "mksh", "oksh", "pdksh", "posh", "rbash", "sh",
    "tcsh", "yash", "zsh",
];
/// Programs that hand the value of their `-c` or `--command` to a shell.
const SHELL_CALLERS: [&str; 6] = ["flock", "nix-shell", "runuser", "script", "sg", "su"];

/// The scripts in `words`. A shell is looked for at every place, since `env`, `sudo`, `timeout` and many more may
/// stand before it.
fn scripts_in(words: &[String]) -> Vec<String> {
    let mut scripts = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let word = if SYSTEM == System::Windows { &windows::program_name(word) } else { word };
        let (name, rest) = (program_name(word), &words[at + 1..]);
        if SHELLS.contains(&name) {
            scripts.extend(script_of_shell(rest).map(str::to_owned));
        } else if SHELL_CALLERS.contains(&name) {
            scripts.extend(value_of('c', "--command", rest).map(str::to_owned));
        } else if let Some(line) = value_of('S', "--split-string", rest).filter(|_| name == "env") {
            let after = rest.iter().skip_while(|word| !word.ends_with(line)).skip(1).cloned();
            scripts.push(line.to_owned());
            scripts.extend(scripts_in(&line.split_whitespace().map(str::to_owned).chain(after).collect::<Vec<_>>()));
        }
    }
    scripts
}

pub fn is_shell(word: &str) -> bool {
    SHELLS.contains(&program_name(word))
}

/// Without its folder and version, as in `/bin/ksh93` or `bash-5.2`.
fn program_name(word: &str) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word);
    name.trim_end_matches("-static").trim_end_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter))
}

/// With `-c` among its options, a shell runs the first word that is no option.
fn script_of_shell(arguments: &[String]) -> Option<&str> {
    let (mut words, mut has_script) = (arguments.iter().map(String::as_str), false);
    while let Some(word) = words.next() {
        match word {
            "--" | "-" => return words.next().filter(|_| has_script),
            "--command" => has_script = true,
            "--rcfile" | "--init-file" | "--emulate" => _ = words.next(),
            _ if word.starts_with("--command=") => return word.strip_prefix("--command="),
            _ if word.starts_with("--") => {}
            _ if word.starts_with(['-', '+']) => {
                has_script |= word.contains('c');
                word.matches(['o', 'O']).for_each(|_| _ = words.next());
            }
            _ => return has_script.then_some(word),
        }
    }
    None
}

/// The value of an option, however it is spelled: `-c X`, `-lc X`, `-cX`, `--command X` or `--command=X`.
fn value_of<'a>(short: char, long: &str, arguments: &'a [String]) -> Option<&'a str> {
    arguments.iter().enumerate().find_map(|(at, word)| {
        let attached = match word.strip_prefix(long) {
            Some(rest) => rest.strip_prefix('=').or(rest.is_empty().then_some(rest))?,
            None => word.strip_prefix('-').filter(|letters| !letters.starts_with('-'))?.split_once(short)?.1,
        };
        if attached.is_empty() { arguments.get(at + 1).map(String::as_str) } else { Some(attached) }
    })
}

/// The scripts that hold an item, for which `words` have NUL. A script that is nothing but the item asks for it to be run.
pub fn spliced_scripts(words: &[String]) -> Vec<String> {
    scripts_in(words).into_iter().filter(|script| script.contains('\0') && script != "\0").collect()
}

/// Refuses an item for such a script if a shell would not take it as it stands.
pub fn check_spliced(item: &[u8]) -> Result<(), String> {
    let Some(&special) = item.iter().find(|&&byte| !is_harmless(byte)) else { return Ok(()) };
    Err(format!(
        "{{}} stands inside a shell's script, where the line's {:?} would be read as code; \
         give the script itself to --shell, or pass the line as a parameter: sh -c 'wc \"$1\"' sh {{}}",
        char::from(special)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scripts(command: &str) -> Vec<String> {
        scripts_in(&shell_words::split(command).unwrap())
    }

    #[test]
    fn a_script_is_found_however_its_shell_is_called() {
        for command in [
            "sh -c X",
            "/bin/bash -ec X name",
            "bash -c -e -- X",
            "bash --norc -euo pipefail +O extglob -c X",
            "bash --rcfile rc -ic X",
            "env A=1 nice -n 5 zsh -lc X",
            "busybox sh -c X",
            "ksh93 -c X",
            "fish --command=X",
            "su nobody -lc X",
            "flock lock --command X",
            "env -S 'dash -c' X",
        ] {
            assert!(scripts(command).contains(&"X".to_owned()), "{command}");
        }
    }

    #[test]
    fn arguments_and_files_are_no_scripts() {
        assert_eq!(scripts("sh -c X name Y"), ["X"]);
        for command in ["bash file.sh -c X", "sh -e X", "sh -- X", "wc -c X", "shasum -c X"] {
            assert_eq!(scripts(command), [""; 0], "{command}");
        }
    }
}
