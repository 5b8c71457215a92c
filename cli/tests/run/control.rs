//! Retries, delays, halting, and the command that repeats what failed.

use std::time::{Duration, Instant};

use crate::rig::{assert_has, in_bash, output, run, sh};
use crate::support::Folder;

#[test]
fn retries_are_the_tries_in_all_and_only_the_last_one_writes() {
    let script = sh("echo >> $1; n=$(wc -l < $1); echo $1 $n; [ $n != 1 ] || kill -9 $$; [ $n = $1 ]");
    let (status, out, err) = run(&Folder::new(), "--retries 3", &script, "2\n9\n");
    assert_eq!((status, &*out), (1, "2 2\n9 3\n"));
    assert_has(&err, "line 2 (\"9\"): exited with status 1, on try 3");
    assert_eq!(run(&Folder::new(), "--retries 0", &script, "9").1, "9 9\n");
}

#[test]
fn a_delay_stands_between_starts_and_not_after_the_last() {
    let start = Instant::now();
    output("--delay 0.1 -j3", &["true", ":::", "a", "b", "c"]);
    assert!(start.elapsed() >= Duration::from_millis(200));
    assert_eq!(in_bash("$R run --delay 1h echo ::: only"), "only\n");
}

#[test]
fn halt_lets_running_commands_end_and_starts_no_more() {
    let script = "$R run -j2 --halt --joblog log --shell 'echo {}; [ {} = 1 ] && await \"grep -q ^2 log\"' ::: 1 2 3 4";
    assert_eq!(in_bash(&format!("{script}; echo status $?")), "1\n2\nstatus 1\n");
}

#[test]
fn with_halt_no_line_is_queued_behind_the_one_that_fails() {
    assert_eq!(run(&Folder::new(), "-j1 --halt", &["expr"], "1\n0\n2\n3\n").1, "1\n0\n");
}

#[test]
fn halt_now_ends_running_commands_which_the_log_then_lacks() {
    let script = "$R run -j2 --halt=now --joblog log sleep ::: 1000 never 0 2>&1 | grep ^jobs; cut -f1 log";
    assert_eq!(in_bash(script), "jobs:    0 succeeded, 1 failed, 1 stopped\nSeq\n2\n");
}

#[test]
fn a_run_that_halts_on_a_success_has_succeeded() {
    assert_eq!(output("-j1 --halt=now,success=1", &["expr", ":::", "0", "7", "8"]), "0\n7\n");
}

#[test]
fn the_command_in_the_summary_repeats_just_the_failed_lines() {
    let script = r#"printf 'name,n\ngood,1\n"it'\''s\t$(bad)",2\n-x,3\n' > table
        $R run -j 1 -a table --csv --header : --tag --shell 'echo {n}; [ {name} = good -o -e mended ]' >out 2>err
        touch mended; rootmesh() { "$R" "$@"; }; eval "$(sed -n 's/^again: *//p' err)""#;
    assert_eq!(in_bash(script), "it's\t$(bad) 2\t2\n-x 3\t3\n");
}

#[test]
fn a_long_list_of_failures_is_cut_short() {
    let input = format!("{}\n", "x".repeat(50)).repeat(200);
    let (_, _, err) = run(&Folder::new(), "", &["false"], input);
    assert_has(&err, "x\")\n         and 190 more\nagain:   with --joblog FILE");
}

#[test]
fn no_command_is_offered_that_would_do_something_else_the_second_time() {
    for (flags, word, advice) in [
        ("", "out-{#}", "with --joblog"),
        ("", "a{2}", "with --joblog"),
        ("--colsep ,", "{2}", "once those lines are mended"),
    ] {
        assert_has(&run(&Folder::new(), flags, &["false", word], "x").2, &format!("again:   {advice}"));
    }
}
