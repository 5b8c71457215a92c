//! What the command does differently on Windows.
#![cfg(windows)]

mod support;

use std::fs::File;

use support::Folder;

fn folder_with(items: &str) -> Folder {
    let folder = Folder::new();
    folder.write("items", items);
    folder
}

#[test]
fn an_item_stays_text_in_a_script_for_cmd() {
    let folder = folder_with("plain\r\na & echo b > c\r\n");
    assert_eq!(folder.run(0, "run -a items --shell echo {}").0, "plain\r\n\"a & echo b > c\"\r\n");
}

#[test]
fn a_script_keeps_its_own_quotes() {
    let folder = folder_with("a b\n");
    folder.run(0, r#"run -a items --shell echo x>"{}.txt""#);
    assert_eq!(folder.read("a b.txt"), "x\r\n");
}

#[test]
fn an_item_that_cmd_would_expand_or_run_fails_its_line() {
    let folder = folder_with("%PATH%&echo\n");
    for (line, cause) in [("--shell echo {}", "no way to quote the line's '%'"), ("cmd /c echo {}", "read as code")] {
        let (_, err) = folder.run(1, &format!("run -a items {line}"));
        assert!(err.contains(cause), "{err}");
    }
}

#[test]
fn placeholders_take_a_windows_path_apart() {
    let (out, _) = folder_with("C:\\a\\b.txt\nC:\\c.txt\n").run(0, "run -a items --dry-run x {//} {/.}");
    assert_eq!(out, "x C:\\a b\nx C:\\ c\n");
}

#[test]
fn results_stay_in_their_folder() {
    let folder = folder_with("..\\up\n");
    folder.run(0, "run -a items --results out --shell echo {}");
    assert_eq!(folder.read("out/1/..%5Cup/stdout"), "..\\up\r\n");
}

#[test]
fn an_item_does_not_replace_the_results_of_one_in_another_case() {
    let folder = folder_with("Abc\nabc\n");
    let (_, err) = folder.run(1, "run -a items --results out --shell echo {}");
    assert!(err.contains("this disk ignores case"), "{err}");
    assert_eq!(folder.read("out/1/Abc/stdout"), "Abc\r\n");
}

#[test]
fn a_resumed_run_adds_to_its_log() {
    let (folder, line) = (folder_with("a\n"), "run -a items --joblog log --resume --shell echo {}");
    folder.run(0, line);
    folder.write("items", "a\nb\n");
    assert_eq!(folder.run(0, line).0, "b\r\n");
    assert_eq!(folder.run(0, line).0, "");
}

#[test]
fn a_log_has_one_writer() {
    let folder = folder_with("a\n");
    let _writer = File::create(folder.path("log")).unwrap();
    let (_, err) = folder.run(2, "run -a items --joblog log --shell echo {}");
    assert!(err.contains("another run is writing"), "{err}");
}

#[test]
fn a_plugin_with_no_extension_is_not_taken_for_a_dll_of_that_name() {
    let folder = folder_with("no library");
    let (_, err) = folder.run(2, "algorithms --plugin items");
    assert!(err.contains("end its name in .dll"), "{err}");
}
