//! The handlers that the operator names, by flag or in the settings file. Flags are merged into the file's table, so
//! both are read and checked by the same code.

mod built_in;
mod entry;

use anyhow::{Context, bail, ensure};
use toml::{Table, Value};

pub use self::built_in::SLEEP;
pub use self::entry::NamedHandler;

const LONGEST_NAME: usize = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Handlers (echo and sleep are built in)")]
pub struct HandlerOptions {
    /// A command for each job: the payload is its input, and its output the result. No shell is involved
    #[arg(long = "handler", value_name = "NAME='COMMAND ARG…'", value_parser = assignment)]
    commands: Vec<(String, String)>,
    /// A program that stays running, and answers one framed request after another
    #[arg(long = "process-handler", value_name = "NAME='COMMAND ARG…'", value_parser = assignment)]
    processes: Vec<(String, String)>,
    /// An option of a handler, such as resize.timeout=30s or report.schedule.every=5m
    #[arg(long = "handler-option", value_name = "NAME.KEY=VALUE", value_parser = assignment)]
    options: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("it needs a name, then =, then a value")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

impl HandlerOptions {
    /// The built-in handlers, those of the file's `handlers` table, and those of the flags.
    pub fn read(&self, mut table: Table) -> anyhow::Result<Vec<NamedHandler>> {
        let mut flagged = Vec::new();
        for (kind, programs) in [("command", &self.commands), ("process", &self.processes)] {
            for (name, line) in programs {
                ensure!(!flagged.contains(&name), "two flags name the handler {name:?}; give each its own name");
                flagged.push(name);
                let entry = table_at(&mut table, &[name])?;
                entry.retain(|key, _| key != "command" && key != "process");
                entry.insert(kind.to_owned(), line.as_str().into());
            }
        }
        for (path, text) in &self.options {
            let keys: Vec<&str> = path.split('.').collect();
            let [_, .., key] = keys[..] else { bail!("--handler-option {path} names no handler; write NAME.{path}") };
            table_at(&mut table, &keys[..keys.len() - 1])?.insert(key.to_owned(), value_of(&keys[1..], text));
        }
        for name in built_in::NAMES {
            table_at(&mut table, &[name])?;
        }
        let read = |(name, entry): (String, Value)| {
            check_name(&name)?;
            entry::read(&name, entry).with_context(|| format!("in the handler {name:?}"))
        };
        table.into_iter().map(read).collect()
    }
}

fn table_at<'a>(table: &'a mut Table, path: &[&str]) -> anyhow::Result<&'a mut Table> {
    path.iter().try_fold(table, |table, &key| {
        let entry = table.entry(key).or_insert_with(|| Table::new().into());
        entry
            .as_table_mut()
            .with_context(|| format!("{key:?} is a single value, but `{}` needs a table", path.join(".")))
    })
}

/// A flag's text has no quotes to tell a number from a string, so its key decides.
fn value_of(keys: &[&str], text: &str) -> Value {
    match keys {
        ["env", _] | ["directory"] | ["schedule", "payload" | "timezone"] => text.into(),
        _ => text.parse().map(Value::Integer).or(text.parse().map(Value::Boolean)).unwrap_or_else(|_| text.into()),
    }
}

/// A name goes into URLs as it is.
fn check_name(name: &str) -> anyhow::Result<()> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    ensure!(
        plain && (1..=LONGEST_NAME).contains(&name.len()),
        "{name:?} cannot name a handler; use 1 to {LONGEST_NAME} ASCII letters, digits, - and _"
    );
    Ok(())
}
