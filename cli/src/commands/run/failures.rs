//! The tasks that failed, and the command that runs just those again.

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::command::quote_for_terminal;
use super::flags::Arguments;
use super::input::separator;
use super::plan::Plan;
use super::task::{Row, Task};
use crate::platform::{SYSTEM, System};

const LISTED: usize = 10;
/// The most that the items may take in a command that is meant to be copied.
const MAX_BYTES: usize = 4096;
/// The flags that say how items are read, which a list of columns replaces.
const READING: [&str; 7] = ["arg_file", "null", "delimiter", "link", "colsep", "csv", "joblog"];

#[derive(Default)]
pub struct Failures {
    pub count: u64,
    /// The number and label of the earliest.
    listed: Vec<(u64, String)>,
    /// Those that got as far as a command, while they are within [`MAX_BYTES`].
    tasks: Vec<Task>,
    bytes: usize,
    /// How many lines made no command, and would fail in the same way again.
    unusable: u64,
}

impl Failures {
    pub fn add(&mut self, task: Task, had_command: bool) {
        self.count += 1;
        self.listed.insert(self.listed.partition_point(|&(other, _)| other < task.number), (task.number, task.label()));
        self.listed.truncate(LISTED);
        if !had_command {
            self.unusable += 1;
            return;
        }
        self.bytes += task.rows.iter().map(|row| row.bytes() + 1).sum::<usize>();
        if self.bytes <= MAX_BYTES {
            self.tasks.insert(self.tasks.partition_point(|other| other.number < task.number), task);
        }
    }

    pub fn list(&self) -> Vec<String> {
        let more = (self.count > LISTED as u64).then(|| format!("and {} more", self.count - LISTED as u64));
        self.listed.iter().map(|(_, label)| label.clone()).chain(more).collect()
    }

    /// One list for each column, paired. `None` if the items cannot be given so.
    fn as_lists<'a>(&'a self, line: &'a CommandLine<'_>) -> Option<Vec<Vec<&'a [u8]>>> {
        let rows: Vec<&Row> = self.tasks.iter().flat_map(|task| &task.rows).collect();
        let width =
            rows.first().filter(|_| self.bytes <= MAX_BYTES && line.plan.template.suits_any_list)?.columns().count();
        let mut lists: Vec<Vec<&[u8]>> =
            (0..width).map(|at| Vec::from_iter(line.plan.names.get(at).map(|name| &**name))).collect();
        for row in rows {
            (row.columns().count() == width).then_some(())?;
            lists.iter_mut().zip(row.columns()).for_each(|(list, column)| list.push(column));
        }
        let begins_list = lists.iter().flatten().any(|item| separator(item, &line.arguments.input).is_some());
        (!begins_list).then_some(lists)
    }

    /// What follows `rootmesh run`. `None` if it cannot be typed.
    fn as_words(&self, line: &CommandLine<'_>) -> Option<Vec<String>> {
        let lists = self.as_lists(line)?;
        let mut words = line.flags();
        words.extend(line.plan.command.iter().map(|word| quote_for_terminal(word.as_encoded_bytes())));
        for (at, list) in lists.iter().enumerate() {
            let separator = format!("{}{}", line.arguments.input.arg_sep, if at > 0 { "+" } else { "" });
            words.extend([separator.as_bytes()].into_iter().chain(list.iter().copied()).map(quote_for_terminal));
        }
        words.into_iter().collect()
    }

    pub fn how_to_repeat(&self, line: &CommandLine<'_>) -> String {
        let control = &line.arguments.control;
        if self.unusable == self.count && !line.can_resume {
            return "once those lines are mended, give just them as the input".to_owned();
        } else if line.can_resume {
            let verb = if control.resume_failed { "run the same again" } else { "run the same with --resume-failed" };
            return format!("to repeat just those, {verb}");
        }
        let Some(words) = self.as_words(line) else {
            return "with --joblog FILE, --resume-failed repeats just the lines that fail".to_owned();
        };
        let rest = match SYSTEM {
            _ if self.unusable == 0 => "",
            // cmd.exe would take a comment for more items.
            System::Windows => "\n         The other lines need mending first.",
            System::Linux | System::MacOs => " # The other lines need mending first.",
        };
        format!("rootmesh run {}{rest}", words.join(" "))
    }
}

/// How this run was asked for.
pub struct CommandLine<'a> {
    pub grammar: clap::Command,
    pub arguments: &'a Arguments,
    pub plan: &'a Plan<'a>,
    pub can_resume: bool,
}

impl CommandLine<'_> {
    /// The flags that were given, but for those of [`READING`], and then `--`.
    fn flags(&self) -> Vec<Option<String>> {
        let matches = self.grammar.clone().get_matches();
        let (run, own) = (self.grammar.find_subcommand("run"), matches.subcommand_matches("run"));
        let mut words = Vec::new();
        for (grammar, matches) in [(Some(&self.grammar), Some(&matches)), (run, own)] {
            let Some((grammar, matches)) = grammar.zip(matches) else { continue };
            let flags = grammar.get_arguments().filter(|flag| !flag.is_positional() && !flag.is_global_set());
            for flag in flags.filter(|flag| !READING.contains(&flag.get_id().as_str())) {
                words.extend(spelled(flag, matches));
            }
        }
        words.push(Some("--".to_owned()));
        words
    }
}

fn spelled(flag: &clap::Arg, matches: &ArgMatches) -> Vec<Option<String>> {
    let id = flag.get_id().as_str();
    let name = flag.get_long().map(|long| format!("--{long}")).or(flag.get_short().map(|short| format!("-{short}")));
    let Some(name) = name.filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine)) else { return vec![] };
    if !flag.get_action().takes_values() {
        return vec![Some(name)];
    }
    let joint = if flag.get_long().is_some() { "=" } else { "" };
    let values = matches.get_raw(id).into_iter().flatten();
    values.map(|value| Some(format!("{name}{joint}{}", quote_for_terminal(value.as_encoded_bytes())?))).collect()
}
