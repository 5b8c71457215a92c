//! `rootmesh run`, as a shell would use it.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use support::Folder;

fn spawn(folder: &Folder, flags: &str, command: &[&str]) -> Child {
    let mut rootmesh = Command::new(env!("CARGO_BIN_EXE_rootmesh"));
    rootmesh.arg("run").args(flags.split_whitespace()).arg("--").args(command).current_dir(folder.path(""));
    rootmesh.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, standard output and standard error.
fn run(folder: &Folder, flags: &str, command: &[&str], input: impl Into<Vec<u8>>) -> (i32, String, String) {
    let mut child = spawn(folder, flags, command);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.into());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), out, err)
}

fn sh(script: &str) -> [&str; 4] {
    ["sh", "-c", script, "sh"]
}

fn stats(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("stats.json")).unwrap()
}

#[test]
fn under_chaos_the_output_equals_the_plain_commands() {
    let folder = Folder::new();
    let names: Vec<String> = (0..200).map(|n| format!("file {n}")).collect();
    names.iter().for_each(|name| folder.write(name, name));
    let plain = Command::new("sha256sum").args(&names).current_dir(folder.path("")).output().unwrap().stdout;
    let (status, out, err) = run(&folder, "--chaos --stats stats.json", &["sha256sum", "{}"], names.join("\n"));
    assert_eq!((status, out.into_bytes()), (0, plain));
    assert!(["200 succeeded", "(the leader)", "reassigned", "led by"].iter().all(|words| err.contains(words)), "{err}");
    assert_eq!((&stats(&folder)["jobs"], &stats(&folder)["failed"]), (&200.into(), &0.into()));
}

#[test]
fn the_trace_shows_which_line_failed_and_why() {
    let folder = Folder::new();
    assert_eq!(run(&folder, "--trace trace.json", &sh("exit $1"), "0\n3\n").0, 1);
    let trace: Value = serde_json::from_str(&folder.read("trace.json")).unwrap();
    let attempts = trace["traceEvents"].as_array().unwrap().iter().filter(|record| record["cat"] == "attempt");
    let mut ends: Vec<_> =
        attempts.map(|record| ["job", "outcome", "error"].map(|key| record["args"][key].as_str())).collect();
    ends.sort();
    assert_eq!(ends, [[Some("1"), Some("succeeded"), None], [Some("2"), Some("failed"), Some("exited with status 3")]]);
}

#[test]
fn even_one_line_meets_chaos_and_a_long_job_still_finishes() {
    let folder = Folder::new();
    let (status, out, _) = run(&folder, "--chaos --nodes 2 --stats stats.json", &sh("sleep 0.7; echo $1"), "slow");
    assert_eq!((status, &*out), (0, "slow\n"));
    let figure = |name: &str| stats(&folder)[name].as_u64().unwrap();
    assert!(figure("crashes") >= 2 && figure("elections") >= 2 && figure("reassigned") + figure("resent") >= 1);
}

#[test]
fn outputs_are_whole_and_in_input_order_whichever_job_ends_first() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let script = "echo $1 begins; if [ $1 = first ]; then cat pipe; else echo > pipe; fi; echo $1 ends";
    let (_, out, _) = run(&folder, "--workers 2", &sh(script), "first\nsecond\n");
    assert_eq!(out, "first begins\n\nfirst ends\nsecond begins\nsecond ends\n");
}

#[test]
fn a_line_is_one_argument_and_stays_text() {
    let input = b"\xef\xbb\xbfa b\r\n\n$(echo no); '{}'\n\xff";
    assert_eq!(run(&Folder::new(), "", &["printf", "[%s]"], *input).1, "[a b][$(echo no); '{}'][\u{fffd}]");
    assert_eq!(run(&Folder::new(), "", &["echo", "{}.{}", "end"], "x").1, "x.x end\n");
}

#[test]
fn a_failed_line_is_reported_with_its_number_and_error_output_and_the_rest_go_on() {
    let script = "echo out $1; [ $1 != bad ] || { echo no good >&2; exit 4; }";
    let input = format!("good\n\nbad\nnul\0\n{}\nlast", "x".repeat(200_000));
    let (status, out, err) = run(&Folder::new(), "", &sh(script), input);
    assert_eq!((status, &*out), (1, "out good\nout bad\nout last\n"));
    assert!(err.contains("error: line 3 (\"bad\"): exited with status 4\nno good\n"), "{err}");
    assert!(err.contains("line 4: it has a NUL") && err.contains("line 5: it is longer"), "{err}");
    assert!(err.contains("2 succeeded, 3 failed"), "{err}");
}

#[test]
fn a_command_killed_by_a_signal_is_tried_again() {
    let folder = Folder::new();
    let script = "echo >> tries; [ $(wc -l < tries) -gt 2 ] || kill -SEGV $$; echo made it";
    let (status, _, err) = run(&folder, "--attempts 2", &sh(script), "x");
    assert!(status == 1 && err.contains("crashed on attempt 2") && err.contains("SIGSEGV"), "{err}");
    folder.write("tries", "");
    assert_eq!(run(&folder, "", &sh(script), "x").1, "made it\n");
}

#[test]
fn a_command_past_the_timeout_fails_its_line_once() {
    let folder = Folder::new();
    let (status, _, err) = run(&folder, "--timeout 50ms --stats stats.json", &["sleep"], "1000");
    assert!(status == 1 && err.contains("line 1 (\"1000\"): timed out"), "{err}");
    assert_eq!(stats(&folder)["retried"], 0);
}

#[test]
fn output_streams_while_input_is_open_and_a_closed_pipe_ends_an_endless_run_as_a_failure() {
    let mut child = spawn(&Folder::new(), "", &["echo"]);
    let (mut stdin, mut stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    stdin.write_all(b"a\n").unwrap();
    stdout.read_exact(&mut [0; 2]).unwrap();
    drop(stdout);
    while stdin.write_all(b"more\n").is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let last_words = str::from_utf8(&output.stderr).unwrap().lines().last();
    assert_eq!(last_words, Some("error: the reader of the output has gone, so the run stopped early"));
}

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

/// The output of a Bash script that must succeed, and in which `$R` is the command.
fn in_bash(script: &str) -> String {
    let (folder, mut bash) = (Folder::new(), Command::new("timeout"));
    bash.args(["60", "bash", "-c", script]).env("R", env!("CARGO_BIN_EXE_rootmesh")).current_dir(folder.path(""));
    let output = bash.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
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

#[test]
fn a_line_does_not_become_shell_code_unless_it_is_the_whole_script() {
    let folder = Folder::new();
    let (status, out, err) = run(&folder, "", &["env", "bash", "-ec", "echo {}"], "naïve-1.txt\na; echo ran\n$(id)");
    assert_eq!((status, &*out), (1, "naïve-1.txt\n"));
    assert!(err.contains(r#"the line's ';' would be read as code"#), "{err}");
    assert!(err.contains(r#"sh -c 'wc "$1"' sh {}"#), "{err}");
    assert_eq!(run(&folder, "", &["sh", "-c", "{}"], "echo a; echo b").1, "a\nb\n");
}

#[test]
fn what_a_command_wrote_before_and_after_its_timeout_is_kept() {
    let script = "trap 'echo after; exit' TERM; echo out; echo err >&2; sleep 1000 & wait";
    let (_, out, err) = run(&Folder::new(), "--timeout 2s", &sh(script), "x");
    assert_eq!(out, "out\nafter\n");
    assert!(err.starts_with("error: line 1 (\"x\"): timed out\nerr\n"), "{err}");
}

#[test]
fn bad_usage_is_refused_by_name_before_any_job() {
    let folder = Folder::new();
    folder.write("typo.toml", "wrokers = 2");
    for (flags, command, words) in [
        ("", "no-such-command", "\"no-such-command\""),
        ("--workers 0", "true", "`workers`"),
        ("--nodes 2 --min-roots 2", "true", "no leaf"),
        ("--algorithm paxos", "true", "\"paxos\""),
        ("--config typo.toml", "true", "wrokers"),
        ("--config absent.toml", "true", "absent.toml"),
        ("--stats absent/stats.json", "true", "absent/stats.json"),
    ] {
        let (status, _, err) = run(&folder, flags, &[command], "x");
        assert!(status == 2 && err.contains(words), "{flags}: {err}");
    }
}

#[test]
fn settings_come_from_a_file_and_flags_override_it() {
    let folder = Folder::new();
    folder
        .write("mesh.toml", "nodes = 3\nmin_roots = 3\nalgorithm = \"ghs\"\nresend_after = \"10ms\"\nmax_payload = 3");
    assert_eq!(run(&folder, "--config mesh.toml", &["echo"], "x").0, 2);
    let (_, out, err) = run(&folder, "--config mesh.toml --nodes 4", &["echo"], "x\nlong");
    assert!(out == "x\n" && err.contains("limit of 3 bytes"), "{err}");
}
