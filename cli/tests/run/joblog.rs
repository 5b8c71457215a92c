//! The job log, and resuming from it.

use crate::rig::{assert_has, in_bash, run, sh};
use crate::support::Folder;

const LOG_V1: &str = include_str!("fixtures/joblog-v1.tsv");
const HELD_V1: &[u8] = include_bytes!("fixtures/joblog-v1.tsv.held");
const INPUT: &str = "a\nb\nc d\ne\nf\ng\n";

fn resume(log: &str, flag: &str, command: &[&str], input: &str) -> (Folder, (i32, String, String)) {
    let folder = Folder::new();
    folder.write("log", log);
    let ran = run(&folder, &format!("--joblog log {flag}"), command, input);
    (folder, ran)
}

#[test]
fn the_log_has_the_columns_of_gnu_parallel() {
    let folder = Folder::new();
    run(&folder, "-0 -j1 --attempts 1 --joblog log", &["sh", "-c"], "echo a\nexit 3\0kill -9 $$");
    let log = folder.read("log");
    assert_eq!(log.lines().next(), LOG_V1.lines().next());
    let lines: Vec<Vec<&str>> = log.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let steady = lines.iter().map(|line| [&line[..2], &line[4..]].concat().join("|")).collect::<Vec<_>>();
    assert_eq!(steady, ["1|:|0|2|3|0|sh -c 'echo a\0exit 3'", "2|:|0|0|0|9|sh -c 'kill -9 $$'"]);
    let started = std::time::UNIX_EPOCH + std::time::Duration::from_secs_f64(lines[0][2].parse().unwrap());
    assert!(started > std::time::SystemTime::now() - std::time::Duration::from_secs(3600));
}

#[test]
fn a_log_of_version_1_resumes_however_an_editor_saved_it() {
    for log in [LOG_V1.to_owned(), format!("\u{feff}{}\r\n", LOG_V1.replace('\n', "\r\n"))] {
        assert_eq!(resume(&log, "--resume", &["echo"], INPUT).1.1, "b\ng\n");
        assert_eq!(resume(&log, "--resume-failed", &["echo"], INPUT).1.1, "a\nb\nf\ng\n");
    }
}

#[test]
fn held_output_of_version_1_comes_out_in_its_place_unless_it_was_cut_off() {
    for (held, expected) in
        [(HELD_V1, "b\nc d\ng\n"), (&HELD_V1[..HELD_V1.len() - 1], "b\ng\n"), (&HELD_V1[..9], "b\ng\n")]
    {
        let folder = Folder::new();
        folder.write("log", LOG_V1);
        std::fs::write(folder.path("log.held"), held).unwrap();
        assert_eq!(run(&folder, "--joblog log --resume", &["echo"], INPUT).1, expected);
        assert!(!folder.path("log.held").exists());
    }
}

#[test]
fn a_log_that_is_cut_off_anywhere_resumes_and_is_whole_afterwards() {
    let second_line = LOG_V1.find("\n1\t").unwrap();
    for (length, expected) in
        [(0, INPUT), (9, INPUT), (second_line - 2, INPUT), (second_line, INPUT), (second_line + 9, "a\nb\ne\nf\ng\n")]
    {
        let (folder, (_, out, _)) = resume(&LOG_V1[..length], "--resume", &["echo"], INPUT);
        assert_eq!(out, expected, "{length}");
        assert!(folder.read("log").lines().map(|line| line.split('\t').count()).eq([9; 7]), "{length}");
    }
}

#[test]
fn a_resume_that_does_not_fit_the_log_is_refused_before_anything_runs() {
    let damaged = LOG_V1.replace("\t-1\t", "\t");
    for (log, command, input, message) in [
        (LOG_V1, "printf", INPUT, "job 1 would now be"),
        (LOG_V1, "echo", "a\nb\nc d\ne\nother\n", "job 5 would now be \"echo other\""),
        (LOG_V1, "echo", "a\nb\n", "the log has a job 5, but the input makes only 2"),
        (&damaged, "echo", INPUT, "line 4 is damaged"),
        ("my notes", "echo", INPUT, "it is no job log"),
    ] {
        let (folder, (status, out, err)) = resume(log, "--resume-failed", &[command], input);
        assert_eq!((status, &*out), (2, ""));
        assert_has(&err, message);
        assert_eq!(folder.read("log"), log);
    }
}

#[test]
fn after_a_kill_only_what_was_running_is_repeated_and_no_output_is_lost() {
    let script = r#"job='echo {} >> starts; case {} in 2|7) [ -e go ] || sleep 1000; esac; echo out {}'
        seq 9 > input; $R run -j2 -a input --joblog log --shell "$job" > out & await 'grep -sq 7 starts'
        kill -9 $!; wait; touch go
        $R run -j2 -a input --joblog log --resume --shell "$job" >> out
        sort starts | uniq -d; xargs < out; ls log*"#;
    assert_eq!(in_bash(script), "2\n7\nout 1 out 2 out 3 out 4 out 5 out 6 out 7 out 8 out 9\nlog\n");
}

#[test]
fn a_command_with_a_slot_resumes() {
    let (folder, command) = (Folder::new(), [&sh("echo $2")[..], &["{%}", "{}"]].concat());
    run(&folder, "--joblog log -j3", &command, "a\nb\nc\n");
    assert_eq!(run(&folder, "--joblog log -j1 --resume", &command, "a\nb\nc\nd\n").1, "d\n");
}

#[test]
fn a_log_is_written_by_one_run_and_never_over_its_input() {
    let script = r#"$R run --joblog log --shell 'touch begun; await "test -e go"; : {}' ::: x & await 'test -e begun'
        $R run --joblog log true ::: y 2>&1; touch go; wait
        echo item > input; $R run --joblog input true < input 2>&1; cat input"#;
    let said = in_bash(script);
    assert_has(&said, "another run is writing log");
    assert!(said.ends_with("give --joblog another file\nitem\n"), "{said}");
}
