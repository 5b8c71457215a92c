//! Placeholders, `--shell` and `--worker`.

use crate::rig::{assert_has, in_bash, output, run};
use crate::support::Folder;

#[test]
fn placeholders_take_a_path_apart() {
    let words = ["echo", "{.}", "{/}", "{//}", "{/.}", "{#}", ":::", "a.b/c.tar.gz", "d"];
    assert_eq!(output("", &words), "a.b/c.tar c.tar.gz a.b c.tar 1\nd d . d 2\n");
}

#[test]
fn another_placeholder_leaves_all_braces_alone() {
    assert_eq!(output("-I @", &["echo", "{}", "{.}", "{1}", "@", ":::", "x"]), "{} {.} {1} x\n");
}

#[test]
fn braces_of_a_shell_or_a_regular_expression_stay() {
    assert_eq!(run(&Folder::new(), "", &["echo", "${1}", "${#}", "a{2}", "{a}"], "x").1, "${1} ${#} a{2} {a} x\n");
}

#[test]
fn no_two_commands_have_one_slot_at_once() {
    let script = "mkdir slot{%} && sleep 0.0$((RANDOM % 3)) && rmdir slot{%} && echo {%}";
    assert_eq!(in_bash(&format!("set -o pipefail; seq 40 | $R run -j3 --shell '{script}' | sort -u")), "1\n2\n3\n");
}

const HOSTILE: [&str; 9] = [
    "a  b",
    "it's",
    "\"; touch ran; \"",
    "'; touch ran; '",
    "$(touch ran)",
    "`touch ran`",
    "\\",
    "*",
    "x\ntouch ran\ny",
];

#[test]
fn an_item_in_a_script_stays_text_inside_any_quotes() {
    let expected: String = HOSTILE.map(|item| format!("<{item}>")).concat();
    for script in [
        "printf '<%s>' {}",
        r#"printf %s "<{}>""#,
        "printf %s '<{}>'",
        r#"printf %s "$(printf '<%s>' {})""#,
        r#"printf %s "`printf '<%s>' {}`""#,
        "# it's a comment, {}\nf() { printf '<%s>' {}; }; f other",
    ] {
        let folder = Folder::new();
        let (_, out, err) = run(&folder, "-0 --shell", &[script], HOSTILE.join("\0"));
        assert_eq!(out, expected, "{script}: {err}");
        assert!(!folder.path("ran").exists(), "{script}");
    }
}

#[test]
fn an_item_is_not_run_where_quotes_cannot_protect_it() {
    for script in [
        "item={}; cat <<END\n$item\nEND\necho {}",
        r"echo \{}",
        "echo ${}",
        r"echo $'\'{}'",
        "echo ${unset:-{}}",
        "echo $(({} + 1))",
        "[[ {} -gt 1 ]]",
        "eval echo {}",
        "sh -c 'echo {}'",
        r#"true;bash -c "echo {}""#,
    ] {
        let items = HOSTILE.join(r"\0") + r"\0a[$(touch ran)]\0\\'; touch ran; #";
        let [items, script] = [&*items, script].map(shell_words::quote);
        let ran = in_bash(&format!("printf %b {items} | $R run -0 --shell {script} 2>&1 | grep -c ^jobs:; ls"));
        assert_eq!(ran, "1\n", "{script}");
    }
}

#[test]
fn a_placeholder_in_a_here_document_is_refused_since_an_item_could_end_that() {
    let (status, _, err) = run(&Folder::new(), "--shell", &["cat <<-'END'\n{}\ntouch ran\nEND"], "END");
    assert_eq!(status, 2);
    assert_has(&err, "a here-document cannot quote a placeholder");
}

#[test]
fn a_script_with_several_items_has_them_all() {
    assert_eq!(output("-n 3", &["sh", "-c", "echo {}", ":::", "a", "b", "c"]), "a b c\n");
}

#[test]
fn a_dry_run_prints_commands_that_a_shell_can_run_and_runs_none() {
    let script = r#"$R run --dry-run --joblog log touch {}.x ::: 'a b' "it's" >/dev/null; ls
        $R run --dry-run touch {}.x ::: 'a b' "it's" | sh; LC_ALL=C ls"#;
    assert_eq!(in_bash(script), "a b.x\nit's.x\n");
}

#[test]
fn a_worker_loads_once_and_its_error_fails_one_line() {
    let folder = Folder::new();
    // Items of one byte make the frames simple.
    let worker = r#"echo {} >> loads; while item=$(head -c 5 | tail -c 1) && [ "$item" ]; do
        if [ $item = b ]; then printf '\1\3\0\0\0bad'; else printf '\0\2\0\0\0%s' $item$item; fi; done"#;
    let (status, out, err) = run(&folder, "--worker -j1 --tag", &["sh", "-c", worker], "a\nb\nc\n");
    assert_eq!((status, &*out), (1, "a\taa\nc\tcc\n"));
    assert_has(&err, "line 2 (\"b\"): bad");
    assert_eq!(folder.read("loads"), "{}\n");
}

#[test]
fn what_we_lack_is_refused_by_name_and_never_run() {
    for (line, message) in [
        ("--pipe echo", "`run` has no --pipe"),
        ("-S host echo", "`run` has no -S"),
        ("-ku echo", "`run` has no -u; --line-buffer"),
        ("--halt now,fail=1 echo", "--halt=now,fail=1"),
        ("--halt=now,fail=5% echo", "a percentage is not supported"),
        ("--header echo {a}", "write `--header :`"),
        ("echo {=s/a/b/=}", "is Perl"),
        ("--results out.csv echo", "writes no CSV"),
        ("--resume echo", "--joblog"),
        ("--worker cat {}", "takes no placeholder"),
        ("::: true", "there is no command"),
    ] {
        assert_has(&Folder::new().run(2, &format!("run {line}")).1, message);
    }
    assert_has(&run(&Folder::new(), "", &["sort {} | uniq"], "x").2, "add --shell");
}
