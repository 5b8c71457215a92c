//! What to say of a flag that xargs or GNU parallel has, and `run` has not.

use clap::error::{ContextKind, ContextValue, ErrorKind};

const IN_THEIR_PLACE: [(&[&str], &str); 10] = [
    (&["-u", "--ungroup"], "--line-buffer writes each line as it comes"),
    (&["--xargs", "-s", "--max-chars", "-x"], "-X gives each command as many items as fit"),
    (&["-{"], "write -I{} in place of -i{}"),
    (&["-l"], "-n 1 is the default, and -n N gives each command N lines"),
    (&["-p", "--interactive"], "--dry-run shows the commands without running them"),
    (&["--retry-failed"], "give the same command and input again, with --resume-failed"),
    (&["--process-slot-var"], "{%} stands for the slot"),
    (&["--files"], "--results DIR puts each command's output in a file"),
    (&["--skip-first-line"], "`--header :` takes the first line for names"),
    (&["--no-keep-order"], "--unordered writes each job's output as it ends"),
];

/// Replaces clap's advice on an unknown flag of `run`, which is to pass it after `--`. It would then be the command.
pub fn explain(mut error: clap::Error) -> clap::Error {
    let text = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument && text(ContextKind::Usage).split(' ').any(|word| word == "run") {
        let flag = text(ContextKind::InvalidArg);
        let other_way = IN_THEIR_PLACE.iter().find(|(flags, _)| flags.contains(&&*flag));
        if other_way.is_some() {
            error.remove(ContextKind::SuggestedArg);
        }
        let advice = other_way.map_or("a flag for the command goes after its name", |(_, advice)| advice);
        let tip = format!("`run` has no {flag}; {advice}");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}
