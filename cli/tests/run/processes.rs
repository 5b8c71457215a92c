//! Signals, terminals and limits.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::rig::{in_bash, sh, spawn};
use crate::support::Folder;

/// A run of one line whose script has said `started` to a pipe, and what else it says there.
fn started(folder: &Folder, script: &str) -> (Child, impl Iterator<Item = String> + use<>) {
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let child = spawn(folder, "", &sh(&format!("exec > pipe; {script}")));
    child.stdin.as_ref().unwrap().write_all(b"x\n").unwrap();
    let mut said = BufReader::new(std::fs::File::open(folder.path("pipe")).unwrap()).lines().map(Result::unwrap);
    assert_eq!(said.next().unwrap(), "started");
    (child, said)
}

#[test]
fn ctrl_c_lets_commands_clean_up_and_leaves_none_behind() {
    let folder = Folder::new();
    let (mut child, said) = started(&folder, "sleep 1000 & trap 'sleep 0.4; echo clean' TERM; echo started; wait");
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    assert_eq!(said.collect::<Vec<_>>(), ["clean"], "the pipe ends when its last writer has died");
}

#[test]
fn ctrl_z_stops_commands_and_they_go_on_with_the_run() {
    let folder = Folder::new();
    let (mut child, mut said) = started(&folder, "echo started; echo $$; exec sleep 1000");
    let processes = [child.id().to_string(), said.next().unwrap()];
    let is_stopped = |pid| std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains("State:\tT");
    for (signal, stopped) in [(Signal::TSTP, true), (Signal::CONT, false)] {
        kill_process(Pid::from_child(&child), signal).unwrap();
        let start = Instant::now();
        while processes.iter().any(|pid| is_stopped(pid) != stopped) {
            assert!(start.elapsed() < Duration::from_secs(60), "{signal:?} did not reach both");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    child.kill().and_then(|()| child.wait()).unwrap();
}

#[test]
fn a_prompt_on_the_terminal_fails_its_line() {
    let screen = in_bash(r#"script -qc 'echo x | "$R" run -- sh -c "read answer < /dev/tty"' /dev/null"#);
    assert!(screen.contains("/dev/tty: No such device"), "{screen}");
}

#[test]
fn many_workers_run_under_a_low_limit_on_files_which_commands_keep() {
    // Each command goes on only once all have started.
    let all_at_once = r#"ulimit -Sn 64; mkfifo gate; exec 3<> gate
        (until [ "$(ls | grep -c at)" -gt 40 ]; do sleep 0.02; done; seq 40 >&3) &
        seq 40 | "$R" run --workers 40 -- sh -c 'touch at$1; read _ < gate; ulimit -Sn' sh"#;
    assert_eq!(in_bash(all_at_once), "64\n".repeat(40));
    let in_turns = r#"ulimit -n 64; seq 40 | "$R" run --workers 40 -- sh -c 'sleep 0.1; echo ran'"#;
    assert_eq!(in_bash(in_turns), "ran\n".repeat(40));
}

#[test]
fn an_ignored_sigchld_or_a_closed_stream_does_no_harm() {
    assert_eq!(in_bash(r#"echo x | env --ignore-signal=CHLD --block-signal "$R" run -- echo 2>&-"#), "x\n");
}

#[test]
fn streams_that_were_left_non_blocking_are_waited_for() {
    let ((their_input, mut input), (mut output, their_output)) = (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    rustix::io::ioctl_fionbio(&their_input, true).and(rustix::io::ioctl_fionbio(&their_output, true)).unwrap();
    let words = ["run", "--", "head", "-c", "{}", "/dev/zero"];
    let mut child = Command::new(env!("CARGO_BIN_EXE_rootmesh"))
        .args(words)
        .stdin(their_input)
        .stdout(their_output)
        .spawn()
        .unwrap();
    for _ in 0..2 {
        input.write_all(b"5000000\n").unwrap();
        output.read_exact(&mut vec![0; 5_000_000]).unwrap();
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(0));
}
