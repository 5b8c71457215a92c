//! Ways to call the command.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::support::Folder;

pub fn spawn(folder: &Folder, flags: &str, command: &[&str]) -> Child {
    let mut rootmesh = Command::new(env!("CARGO_BIN_EXE_rootmesh"));
    rootmesh.arg("run").args(flags.split_whitespace()).arg("--").args(command).current_dir(folder.path(""));
    rootmesh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, standard output and standard error.
pub fn run(folder: &Folder, flags: &str, command: &[&str], input: impl Into<Vec<u8>>) -> (i32, String, String) {
    let mut child = spawn(folder, flags, command);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), out, err)
}

pub fn sh(script: &str) -> [&str; 4] {
    ["sh", "-c", script, "sh"]
}

/// The output of a Bash script that must succeed, and in which `$R` is the command. `await` waits for a condition.
pub fn in_bash(script: &str) -> String {
    let (folder, mut bash) = (Folder::new(), Command::new("timeout"));
    let script = format!("await() {{ until eval \"$1\"; do sleep 0.01; done; }}; export -f await\n{script}");
    bash.args(["120", "bash", "-c", &script])
        .env("SHELL", "/bin/bash")
        .env("R", env!("CARGO_BIN_EXE_rootmesh"))
        .current_dir(folder.path(""));
    let output = bash.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The output of a run with no standard input, which must succeed.
#[track_caller]
pub fn output(flags: &str, command: &[&str]) -> String {
    let (status, out, err) = run(&Folder::new(), flags, command, "");
    assert_eq!(status, 0, "{err}");
    out
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text}");
}
