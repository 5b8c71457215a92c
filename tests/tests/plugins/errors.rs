//! Each mistake gives an error that names it, and the host lives on to the next.

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Options};
use rootmesh_lab::check::{CheckError, Checker};
use rootmesh_plugins::{LoadProblem, load};
use rootmesh_tests::plugins::in_repository;

use crate::elections::{RUNNERS, ascending, traced};
use crate::support::{exported, faulty};

/// What goes wrong on one node, which must be the same on both runners.
#[track_caller]
fn failure(algorithm: &dyn Algorithm) -> String {
    let [threads, simulator] =
        RUNNERS.map(|runner| algorithm.elect(&ascending("ring:1"), &Options::new().runner(runner)));
    assert_eq!(threads, simulator);
    threads.unwrap_err().to_string()
}

#[test]
fn a_file_that_is_missing_or_no_library_is_named() {
    let error = load("no/such/libplugin.so").unwrap_err();
    assert!(error.to_string().starts_with("cannot load the plugin no/such/libplugin.so: No such file"), "{error}");
    // The system's search path has this one.
    assert!(matches!(load("libm.so.6").unwrap_err().problem, LoadProblem::Missing { .. }));
    for path in ["Cargo.toml", "include"] {
        assert!(matches!(load(in_repository(path)).unwrap_err().problem, LoadProblem::NotALibrary { .. }));
    }
}

#[test]
fn a_bad_table_is_refused_with_its_cause() {
    for (mistake, words) in [
        ("ENTRY=something_else", "the library is not a plugin, as it has no symbol rootmesh_plugin_v1"),
        ("ENTRY=rootmesh_plugin_v2", "it was built for plugin ABI 2, but this host has ABI 1"),
        ("LOAD=table.abi = 3", "it was built for plugin ABI 3, but this host has ABI 1"),
        ("LOAD=table.size = 8", "its rootmesh_plugin_table is too short, with 8 bytes"),
        ("LOAD=algorithm->size = 40", "its rootmesh_plugin_algorithm is too short, with 40 bytes"),
        ("LOAD=return NULL", "it has no rootmesh_plugin_table"),
        ("LOAD=all[0] = NULL", "it has no rootmesh_plugin_algorithm"),
        ("LOAD=table.algorithm_count = 0", "it has no algorithm"),
        ("LOAD=table.algorithm_count = 2", r#"it has two algorithms named "faulty""#),
        (r#"LOAD=table.refusal = "needs a licence key""#, "needs a licence key"),
        ("LOAD=algorithm->receive = NULL", "it has no `receive`"),
        ("LOAD=algorithm->kinds = NULL", "it has no `kinds`"),
        ("LOAD=algorithm->kind_count = 257", "faulty has 257 kinds of message, past the limit of 256"),
        (r#"LOAD=algorithm->name = "a b""#, r#""a b" cannot name an algorithm"#),
        ("LOAD=algorithm->declares = 16384", "faulty has `declares` = 16384"),
        ("LOAD=algorithm->declares = 16", "faulty declares ROOTMESH_PLUGIN_TIMERS, but has no `timeout`"),
        (
            "LOAD=algorithm->declares = 16; algorithm->timeout = timeout; algorithm->timers = kinds; \
             algorithm->timer_count = 257",
            "faulty has 257 timers, past the limit of 256",
        ),
        ("LOAD=algorithm->needs = 99", "faulty has `needs` = 99"),
    ] {
        let problem = faulty(mistake).unwrap_err().problem.to_string();
        assert!(problem.starts_with(words), "{mistake}: {problem}");
    }
}

#[test]
fn a_name_that_is_taken_is_refused() {
    let error = Catalogue::built_in().clone().add(exported("ghs")).unwrap_err();
    assert!(error.to_string().starts_with(r#"the algorithm name "ghs" is already taken"#));
}

#[test]
fn a_bad_call_from_c_ends_the_run() {
    for (mistake, words) in [
        ("START=node->host->send(node, 2, 0, NULL, 0)", "sent on port 2, but has 2 ports"),
        ("START=node->host->send(node, 0, 0, zeros, 4089)", "sent a message of 4089 bytes, past the limit of 4088"),
        ("START=node->host->send(node, 0, 1, NULL, 0)", "sent a message of kind 1, which has no name in `kinds`"),
        ("START=node->host->link_key(node, 5)", "asked for the key of port 5, but has 2 ports"),
        ("START=node->host->link_key(node, 0)", "add ROOTMESH_PLUGIN_KNOWS_NEIGHBOURS to `declares`"),
        (
            r#"START=node->host->label(node, "up")"#,
            "called `label`, `group` or `mark` outside `sketch`; call it from there",
        ),
        ("CREATE=node->host->lose(node)", "lost in `create`; lose in `start`"),
        ("START=node->host->decide(node, 8)", "decided twice, for 8 and then for 1"),
        (r#"START=node->host->fail(node, "gave up")"#, "gave up"),
        ("CREATE=node->host->send(node, 0, 0, NULL, 0)", "sent a message from `create`; send it from `start`"),
        ("CREATE=return NULL", "`create` returned null"),
    ] {
        let failure = failure(&faulty(mistake).unwrap());
        assert!(failure.starts_with(r#"node "1" "#), "{mistake}: {failure}");
        assert!(failure.ends_with(words), "{mistake}: {failure}");
    }
}

#[test]
fn a_panic_or_a_bad_send_in_rust_ends_the_run_and_the_check() {
    for (name, words) in [
        ("panics-in-create", "panicked: planted in create"),
        ("panics-in-start", "panicked: planted in start"),
        ("panics-in-receive", "panicked: planted in receive"),
        ("panics-in-put-aside", "panicked: planted in put-aside"),
        ("panics-in-bound", "panicked: planted in bound, in the algorithm's `bound`"),
        ("bad-port", "sent on port 7, but has 2 ports"),
        ("oversized", "sent a message of 5002 bytes, past the limit of 4096"),
    ] {
        let expected = format!(r#"node "1" {words}"#);
        assert_eq!(failure(&exported(name)), expected);
        let report = Checker::new().run(&exported(name), &ascending("ring:1")).unwrap();
        assert_eq!(report.counterexample().unwrap().violation.to_string(), expected);
    }
    let report = Checker::new().run(&exported("panics-in-clone"), &ascending("ring:1")).unwrap();
    assert!(report.to_string().contains("panicked: planted in clone"), "{report}");
}

#[test]
fn a_panic_in_a_destructor_and_the_largest_message_do_no_harm() {
    for name in ["panics-in-drop", "largest-message"] {
        assert_eq!(exported(name).elect(&ascending("ring:2"), &Options::new()).unwrap().leader, 1);
        assert!(Checker::new().run(&exported(name), &ascending("ring:2")).unwrap().is_ok());
    }
}

#[test]
fn a_table_may_end_after_its_required_entries_or_go_on_past_ours() {
    // What lies past the end of the short table would crash the host if it were called.
    let short = "LOAD=algorithm->size = offsetof(rootmesh_plugin_algorithm, copy); \
                 algorithm->put_aside = (size_t(*)(const void *, rootmesh_plugin_reply *))1";
    for change in [short, "LOAD=algorithm->size = sizeof padded"] {
        let algorithm = faulty(change).unwrap();
        assert_eq!(traced(&algorithm, &ascending("ring:3"), Options::new()).0.unwrap().leader, 1);
        let refusal = Checker::new().run(&algorithm, &ascending("ring:3")).unwrap_err();
        assert_eq!(refusal, CheckError::Uncheckable { algorithm: "faulty".into() });
    }
}
