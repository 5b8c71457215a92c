//! Items, lists and tables.

use crate::rig::{assert_has, output, run};
use crate::support::Folder;

const SHOW: [&str; 2] = ["printf", "[%s]"];
const BY_NAME: [&str; 4] = ["printf", "[%s=%s]", "{name}", "{size}"];

#[test]
fn with_a_delimiter_an_item_keeps_its_line_ends_and_may_be_empty() {
    assert_eq!(run(&Folder::new(), "-0", &SHOW, "a\r\0\0b\nc").1, "[a\r][][b\nc]");
}

#[test]
fn lists_give_every_combination_and_linked_ones_pairs() {
    let words = ["printf", "%s%s%s ", ":::", "a", "b", ":::+", "1", "2", "3", ":::", "x", "y"];
    assert_eq!(output("", &words), "a1x a1y b2x b2y ");
}

#[test]
fn an_empty_line_does_not_shift_the_pairs_of_two_files() {
    let folder = Folder::new();
    folder.write("left", "a\n\nc\n\nd\n");
    folder.write("right", "1\n2\n3\n\n4\n");
    assert_eq!(run(&folder, "", &["echo", "::::", "left", "::::+", "right"], "").1, "a 1\n 2\nc 3\nd 4\n");
}

#[test]
fn an_item_is_never_a_flag_of_ours() {
    let items = "--dry-run -v -- --help --plugin -j";
    let (out, _) = Folder::new().run(0, &format!("run printf [%s] ::: {items}"));
    assert_eq!(out, "[--dry-run][-v][--][--help][--plugin][-j]");
}

#[test]
fn a_missing_column_fails_its_line_alone() {
    for flags in ["--colsep ,", "--colsep , -X -j1"] {
        let (status, out, err) = run(&Folder::new(), flags, &["printf", "[%s]", "{2}"], "a,1\nb\nc,3\n");
        assert_eq!((status, &*out), (1, "[1][3]"));
        assert_has(&err, "line 2 (\"b\"): it has no column 2, only 1");
    }
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    for (flags, table) in [
        ("--colsep ,", "\u{feff}name,size\r\na b,1\r\nc,2"),
        ("--colsep ,", "\n,\n name , size \na b, 1\n,\n\nc,2,,\n"),
        ("--colsep ;", "size;name\n1;a b\n2;c\n"),
        ("", "name\tsize\na b\t1\nc\t2\n"),
        ("--csv", "\"name\",\"size\",note\r\n\"a b\",1,\"two\r\nlines, \"\"quoted\"\"\"\r\nc,\"2\",\r\n"),
    ] {
        let (status, out, err) = run(&Folder::new(), &format!("--header : {flags}"), &BY_NAME, table);
        assert_eq!((status, &*out), (0, "[a b=1][c=2]"), "{table:?}: {err}");
    }
}

#[test]
fn a_table_that_would_be_misread_is_not_run_and_the_message_says_why() {
    for (flags, table, status, cause) in [
        ("--colsep ,", &b"name;size\na;1\n"[..], 2, "{name} is no column: the header has [\"name;size\"]"),
        ("--colsep ,", b"name,size\ra,1\r", 2, "lines end in CR alone"),
        ("--colsep ,", b"\xff\xfen\0a\0\n\0", 2, "it is UTF-16"),
        ("--colsep ,", b"name,size,name\na,1,b\n", 2, "two columns named \"name\""),
        ("--colsep |", b"name|size\na|1\n", 2, "matches everywhere"),
        ("--colsep ,", b"name,size\na,1,5\n", 1, "line 2: the header names 2 columns, and it has 3"),
        ("--colsep ,", b"name,size\n\"a,b\",1\n", 1, "separator inside quotes; add --csv"),
        ("--csv", b"name,size\n5\" disk,1\nb,2\n", 1, "line 2: it has a lone quote"),
    ] {
        let (got, out, err) = run(&Folder::new(), &format!("--header : {flags}"), &BY_NAME, table);
        assert_eq!((got, &*out), (status, ""), "{err}");
        assert_has(&err, cause);
    }
}

#[test]
fn as_many_as_fit_loses_no_item_and_passes_no_limit() {
    let input: String = (0..30_000).map(|number| format!("it's {number}\n")).collect();
    for (flags, command) in [("-X", &["printf", r"%s\n"][..]), ("-X --shell", &[r"printf '%s\n' $(:){}"])] {
        let (status, out, err) = run(&Folder::new(), flags, command, &*input);
        assert_eq!(status, 0, "{flags}: {}", &err[..err.len().min(500)]);
        assert!(out == input, "{flags}: {}", &err[..err.len().min(500)]);
    }
}
