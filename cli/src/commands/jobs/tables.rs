//! Jobs for people to read, made from their JSON. No text of a job's can steer the terminal.

use std::io::{self, Write};

use serde_json::Value;

use crate::job_views::cut;
use crate::output::table;
use crate::platform::Blocking;

const ERROR_WIDTH: usize = 80;

/// On one line, with an escape for each character that is not for printing.
fn cell(value: &Value) -> String {
    let shown = |letter: char| match letter {
        '"' | '\'' | '\\' => letter.to_string(),
        _ => letter.escape_debug().to_string(),
    };
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.chars().map(shown).collect(),
        other => cell(&other.to_string().into()),
    }
}

fn columns<const N: usize>(rows: &Value, names: [&str; N], widest: usize) -> io::Result<()> {
    let rows = rows.as_array().into_iter().flatten().map(|row| names.map(|name| cut(&cell(&row[name]), widest)));
    table(&[names.map(str::to_uppercase)].into_iter().chain(rows).collect::<Vec<_>>())
}

pub fn page(page: &Value) -> io::Result<()> {
    columns(&page["jobs"], ["id", "handler", "state", "attempts", "accepted", "retried_as", "error"], ERROR_WIDTH)
}

pub fn failures(failures: &Value) -> io::Result<()> {
    columns(&failures["groups"], ["count", "retried", "handler", "last", "error"], usize::MAX)
}

pub fn job(job: &Value) -> io::Result<()> {
    let names = "id uid handler state attempts progress accepted due ended retry_of retried_as options payload_bytes";
    let fields = names.split(' ').filter(|name| !job[name].is_null());
    table(&fields.map(|name| [name.to_owned(), cell(&job[name])]).collect::<Vec<_>>())?;
    let attempts = job["errors"].as_array().into_iter().flatten();
    let attempts = attempts.map(|it| (format!("attempt {}, at {}", it["attempt"], cell(&it["at"])), &it["error"]));
    let texts = ["payload", "payload_hex"].map(|name| (name.to_owned(), &job[name])).into_iter().chain(attempts);
    let is_last_attempts =
        job["errors"].as_array().and_then(|all| all.last()).is_some_and(|it| it["error"] == job["error"]);
    let mut out = Blocking(io::stdout().lock());
    for (title, text) in texts.chain((!is_last_attempts).then(|| ("error".to_owned(), &job["error"]))) {
        if let Some(text) = text.as_str().filter(|text| !text.is_empty()) {
            writeln!(out, "\n{title}:")?;
            text.lines().try_for_each(|line| writeln!(out, "  {}", cell(&line.into())))?;
        }
    }
    Ok(())
}

pub fn error(text: &str) -> String {
    text.lines().map(|line| cell(&line.into())).collect::<Vec<_>>().join("\n")
}
