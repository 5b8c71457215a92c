//! `rootmesh run` beside xargs and GNU parallel, and its memory under much input and output.
//!
//! It needs those two, GNU time and the release build, which `run.sh` provides.

use std::num::NonZeroUsize;
use std::process::Command;

use rootmesh_tests::bench::{Comparison, nanoseconds_per, wanted};

const COMMANDS: usize = 10_000;
/// GNU parallel would take about a minute for all of them.
const FEWER_COMMANDS: usize = 2000;
const UPPER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/workers/upper.py");

/// Runs a script that must succeed, in a folder of its own, and returns its output.
fn bash(script: &str) -> String {
    let rootmesh = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("rootmesh");
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let (folder, mut bash) = (tempfile::tempdir().unwrap(), Command::new("timeout"));
    bash.args(["3600", "bash", "-euo", "pipefail", "-c", script]).current_dir(&folder);
    bash.env("ROOTMESH", rootmesh).env("CORES", cores.to_string()).env("PARALLEL_HOME", folder.path());
    // Cargo's folders would be searched for the libraries of each command.
    let output = bash.env("UPPER", UPPER).env_remove("LD_LIBRARY_PATH").output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn microseconds_each(commands: usize, tool: &str) -> f64 {
    nanoseconds_per(commands, || drop(bash(&format!("seq {commands} | {tool}")))) / 1000.0
}

/// Prints the most memory that `run` had. `rest` takes its output, and must print `expected`.
fn memory(title: &str, input: &str, arguments: &str, rest: &str, expected: u64) {
    let title = format!("memory: {title}");
    if wanted(&title) {
        let run = format!(r#"/usr/bin/time -o usage -f '%M %e' "$ROOTMESH" run {arguments}"#);
        let said = bash(&format!("{input} | {run} | {rest}; cat usage"));
        let [count, kibibytes, seconds] = said.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{said}") };
        assert_eq!(count.parse(), Ok(expected));
        println!("{title:<52} {:>6.1} MB in {seconds} s", kibibytes.parse::<f64>().unwrap() * 1024.0 / 1e6);
    }
}

fn main() {
    let ours = |commands| microseconds_each(commands, r#""$ROOTMESH" run true"#);
    Comparison::new("10,000 times `true`, beside xargs", "µs")
        .with("rootmesh run", || ours(COMMANDS))
        .with("xargs -P", || microseconds_each(COMMANDS, r#"xargs -n1 -P"$CORES" true"#))
        .run(3);
    Comparison::new("10,000 times `true`, beside GNU parallel", "µs")
        .with("rootmesh run", || ours(COMMANDS))
        .with("parallel, over 2,000", || microseconds_each(FEWER_COMMANDS, "parallel --will-cite true"))
        .run(1);

    memory("a million lines, 100 to a command", "seq 1000000", "-n100 echo", "wc -w", 1_000_000);
    memory(
        "a million lines, each a job of a worker",
        "seq 1000000",
        r#"--worker python3 "$UPPER""#,
        "wc -l",
        1_000_000,
    );
    memory("10 GB from ten commands", "seq 10", "-n0 head -c 1GB /dev/zero", "wc -c", 10_000_000_000);
}
