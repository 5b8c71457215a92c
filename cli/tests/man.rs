//! `rootmesh man`.

mod support;

use support::Folder;

#[test]
fn a_nested_subcommand_has_a_page_with_its_flags() {
    let folder = Folder::new();
    folder.run(0, "man share/man1");
    assert!(folder.read("share/man1/rootmesh-jobs-list.1").contains(r"\-\-state"));
}

#[test]
fn the_synopsis_is_the_usage_line() {
    let folder = Folder::new();
    folder.run(0, "man .");
    assert!(folder.read("rootmesh-man.1").contains(".SH SYNOPSIS\n\\fBrootmesh man\\fR [OPTIONS] <FOLDER>\n"));
}

#[test]
fn an_example_keeps_a_line_of_its_own() {
    let folder = Folder::new();
    folder.run(0, "man .");
    assert!(folder.read("rootmesh.1").contains(".nf\n  rootmesh serve \\-\\-handler sort=sort\n.fi\n"));
}

#[test]
fn a_file_in_the_folders_place_is_named() {
    let folder = Folder::new();
    folder.write("taken", "");
    assert!(folder.run(2, "man taken").1.contains("cannot make the folder taken"));
}
