//! One command for each line, on a mesh.

use std::io::{Read, Write};
use std::process::Command;

use serde_json::Value;

use crate::rig::{run, sh, spawn};
use crate::support::Folder;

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
    assert!(figure("crashes") >= 2);
    assert!(figure("elections") >= 2);
    assert!(figure("reassigned") + figure("resent") >= 1);
}

#[test]
fn outputs_are_whole_and_in_input_order_whichever_job_ends_first() {
    let folder = Folder::new();
    assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let script = "echo $1 begins; if [ $1 = first ]; then cat pipe; else echo > pipe; fi; echo $1 ends";
    let (status, out, _) = run(&folder, "--workers 2", &sh(script), "first\nsecond\n");
    assert_eq!(status, 0);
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
    assert!(err.contains("line 4: it has a NUL"), "{err}");
    assert!(err.contains("line 5: it is longer"), "{err}");
    assert!(err.contains("2 succeeded, 3 failed"), "{err}");
}

#[test]
fn a_command_killed_by_a_signal_is_tried_again() {
    let folder = Folder::new();
    let script = "echo >> tries; [ $(wc -l < tries) -gt 2 ] || kill -SEGV $$; echo made it";
    let (status, _, err) = run(&folder, "--attempts 2", &sh(script), "x");
    assert_eq!(status, 1, "{err}");
    assert!(err.contains("crashed on attempt 2"), "{err}");
    assert!(err.contains("SIGSEGV"), "{err}");
    folder.write("tries", "");
    assert_eq!(run(&folder, "", &sh(script), "x").1, "made it\n");
}

#[test]
fn a_command_past_the_timeout_fails_its_line_once() {
    let folder = Folder::new();
    let (status, _, err) = run(&folder, "--timeout 50ms --stats stats.json", &["sleep"], "1000");
    assert_eq!(status, 1, "{err}");
    assert!(err.contains("line 1 (\"1000\"): timed out"), "{err}");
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
        assert_eq!(status, 2, "{flags}: {err}");
        assert!(err.contains(words), "{flags}: {err}");
    }
}

#[test]
fn settings_come_from_a_file_and_flags_override_it() {
    let folder = Folder::new();
    folder
        .write("mesh.toml", "nodes = 3\nmin_roots = 3\nalgorithm = \"ghs\"\nresend_after = \"10ms\"\nmax_payload = 3");
    assert_eq!(run(&folder, "--config mesh.toml", &["echo"], "x").0, 2);
    let (_, out, err) = run(&folder, "--config mesh.toml --nodes 4 --worker", &["cat"], "long");
    assert!(out.is_empty(), "{err}");
    assert!(err.contains("longer than the 3 bytes"), "{err}");
}
