//! Order, tags, `--results`, large outputs and the terminal.

use crate::rig::{assert_has, in_bash, run, sh};
use crate::support::Folder;

#[test]
fn unordered_writes_each_job_as_it_ends() {
    let script =
        "$R run -j2 --unordered --shell 'echo {}; [ {} = b ] || await \"grep -q b out\"' ::: a b > out; cat out";
    assert_eq!(in_bash(script), "b\na\n");
}

#[test]
fn line_buffer_writes_whole_lines_while_commands_run() {
    let script = r#"
        first='printf half; touch begun; await "grep -q other out"; echo " a line"'
        second='await "test -e begun"; echo other; await "grep -q half out"'
        $R run -j2 --line-buffer --tagstring {#} bash -c {} ::: "$first" "$second" > out; cat out"#;
    assert_eq!(in_bash(script), "2\tother\n1\thalf a line\n");
}

#[test]
fn line_buffer_in_order_follows_the_earliest_command() {
    let script = r#"first='await "test -e said"; echo 1; await "grep -q 1 out"'
        second='echo 2; touch said; await "grep -q 2 out"; echo 3'
        $R run -j2 -k --line-buffer bash -c {} ::: "$first" "$second" > out; cat out"#;
    assert_eq!(in_bash(script), "1\n2\n3\n");
}

#[test]
fn large_outputs_wait_in_a_file_with_no_name_and_come_out_whole() {
    let script = r#"mkdir spill; export TMPDIR=$PWD/spill
        job='[ {} != 1 ] || { await "test -e done3"; ls spill; ls -l /proc/$PPID/fd | grep -c "spill/.*deleted" >seen; }
             seq {} 300000; head -c $(({} / 3 * 70))M /dev/zero; seq 200000 >&2; touch done{}'
        $R run -j3 --shell "$job" ::: 1 2 3 2>err | cmp - <(seq 300000; seq 2 300000; seq 3 300000; head -c 70M /dev/zero)
        cat seen; grep -c '^[0-9]*$' err"#;
    assert_eq!(in_bash(&format!("set -e\n{script}")), "1\n600000\n");
}

#[test]
fn output_that_cannot_be_kept_or_written_is_an_error_and_its_job_is_not_logged() {
    for (line, message) in [
        ("TMPDIR=absent $R run --joblog log seq ::: 100000 2>&1", "cannot keep output in absent"),
        ("$R run --joblog log seq ::: 1 2>&1 >/dev/full", "cannot write standard output: No space left"),
        ("$R run --joblog log --lb seq ::: 1 2>&1 >/dev/full", "cannot write standard output: No space left"),
        ("mkdir r; touch r/1; $R run --joblog log --results r seq ::: 1 2>&1", "cannot write to r/1/1"),
    ] {
        let said = in_bash(&format!("{line}; echo status $? with $(wc -l < log) line"));
        assert_has(&said, message);
        assert!(said.starts_with("error"), "{said}");
        assert!(said.ends_with("status 2 with 1 line\n"), "{said}");
    }
    assert_has(&Folder::new().run(2, "run --joblog /dev/full true ::: x").1, "cannot write the job log");
}

#[test]
fn each_item_has_a_folder_of_its_own_inside_results() {
    let script = r#"long=$(printf %0300d 0)
        $R run --results a/r echo ::: .. . '' ../../x /x 'a\_b' a/b ${long}1 ${long}2
        ls . a; ls -A a/r/1 | wc -l; cat 'a/r/1/..\_..\_x/stdout' 'a/r/1/\../stdout'
        $R run --header : --results a/named echo ::: .. x; ls -A a/named"#;
    assert_eq!(in_bash(script), ".:\na\n\na:\nr\n9\n../../x\n..\n\\..\n");
}

#[test]
fn a_tag_begins_each_line_of_both_streams() {
    let (_, out, err) = run(&Folder::new(), "--tag", &sh("printf '1\\n2'; echo 3 >&2"), "a b");
    assert_eq!(out, "a b\t1\na b\t2");
    assert!(err.starts_with("a b\t3\n"), "{err}");
}

#[test]
fn a_terminal_shows_a_bar_and_a_failure_before_earlier_jobs_have_ended() {
    let script = r#"export TERM=xterm job='[ {} = slow ] && await "grep -q \"line 2\" screen && grep -q 1/2 screen"'
        script -qfc 'stty cols 100 rows 30; "$R" run -j2 --shell "$job" ::: slow bad' screen"#;
    let screen = in_bash(script);
    assert_has(&screen, "1/2 done, 1 failed");
    assert_has(&screen, "s left");
}
