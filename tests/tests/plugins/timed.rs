//! Plugins have timers, coins, knowledge, anonymity, stable state and terms, as built-in algorithms do.

use std::process::Command;
use std::time::Duration;

use rootmesh_core::election::{Algorithm, Faults, Network, Options, Runner};
use rootmesh_lab::check::Checker;
use rootmesh_tests::plugins::{compile_plugin, in_repository, rust_plugin};

use crate::elections::{algorithm, ascending, simulated, traced};
use crate::support::{exported, faulty_with, nameless, timed_template};

#[test]
fn rust_plugins_give_the_traces_of_the_built_in_algorithms_under_faults() {
    for (name, topology) in
        [("raft", "complete:5"), ("bully", "complete:4"), ("itai-rodeh", "ring:4"), ("floodmax", "hypercube:3")]
    {
        let (built_in, plugin, network) = (algorithm(name), exported(name), ascending(topology));
        assert_eq!(built_in.declaration(), plugin.declaration());
        assert!(plugin.elect(&network, &simulated(0)).is_ok(), "{name}");
        for seed in 0..6 {
            let options = || simulated(seed).faults(if seed < 2 { Faults::new() } else { Faults::new().random() });
            assert_eq!(traced(&plugin, &network, options()), traced(&built_in, &network, options()), "{name}, {seed}");
        }
    }
}

#[test]
fn plugins_elect_again_on_threads_after_their_leader_crashes() {
    let faults = Faults::new().crash_leader(1000);
    let options = Options::new().runner(Runner::Threads).tick(Duration::from_micros(200)).faults(faults);
    for plugin in [exported("raft"), timed_template(&[])] {
        let outcome = plugin.run(&ascending("complete:3"), &options);
        let (leader, history) = (outcome.result.unwrap().leader, outcome.history.unwrap());
        assert!(history.terms.len() >= 2, "{history:?}");
        assert_eq!(history.down.len(), 1, "{history:?}");
        assert_ne!(history.down[0], leader, "{history:?}");
    }
}

#[test]
fn the_timed_template_has_a_leader_after_any_faults() {
    let template = timed_template(&[]);
    for seed in 0..40 {
        let network = ascending(&format!("complete:{}", 1 + seed % 7));
        let outcome = template.run(&network, &simulated(seed).faults(Faults::new().random()));
        assert!(outcome.result.is_ok(), "seed {seed}: {outcome:?}");
    }
    assert!(template.elect(&ascending("complete:4"), &simulated(0).initiators([2])).is_ok());
}

#[test]
fn rust_plugins_give_the_checks_of_the_built_in_algorithms() {
    for (name, checker, topology) in [
        ("raft", Checker::new().crashes(1).restarts(1), "complete:2"),
        ("bully", Checker::new().crashes(1), "complete:3"),
        ("bully", Checker::new().timeouts(1), "complete:3"),
        ("itai-rodeh", Checker::new(), "ring:3"),
        ("floodmax", Checker::new(), "path:3"),
    ] {
        let report = |algorithm| checker.run(&algorithm, &ascending(topology)).unwrap().to_string();
        assert_eq!(report(exported(name)), report(algorithm(name)), "{name}");
    }
}

#[test]
fn the_checker_passes_the_timed_template_and_catches_it_without_its_stable_state() {
    let (checker, network) = (Checker::new().crashes(1).restarts(1), ascending("complete:3"));
    let report = checker.run(&timed_template(&[]), &network).unwrap();
    assert!(report.is_ok(), "{report}");
    let report = checker.timeouts(1).run(&timed_template(&["host->save("]), &network).unwrap().to_string();
    assert!(report.contains("two leaders in term 1"), "{report}");
}

#[test]
fn a_c_plugin_may_be_anonymous_know_the_diameter_withdraw_and_recover() {
    let ring = Network::ring([7, 3, 9, 4, 8]).unwrap();
    let election = nameless().elect(&ring, &simulated(0).initiators([9])).unwrap();
    assert_eq!((election.leader, election.messages, election.bound), (9, 5, Some(5)));
    // Its `start` would send a second token, and make a second leader.
    let restarted = simulated(0).initiators([9]).faults(Faults::new().crash(4, 1000).restart(4, 1100));
    assert_eq!(nameless().elect(&ring, &restarted).unwrap().messages, 5);
}

#[test]
fn a_bad_call_of_a_timed_entry_ends_the_run() {
    let all = "LOAD=static const char *const names[] = {\"wait\", \"wait\"}; algorithm->timers = names; \
               algorithm->timer_count = 2; algorithm->timeout = timeout; algorithm->declares = 16 | 32 | 64 | 512 | 2048";
    for (load, mistake, words) in [
        ("LOAD=", "START=node->host->set_timer(node, 0, 5)", "add ROOTMESH_PLUGIN_TIMERS to `declares`"),
        ("LOAD=", "START=node->host->choose(node, 2)", "add ROOTMESH_PLUGIN_CHANCE to `declares`"),
        ("LOAD=", "START=node->host->save(node, zeros, 1)", "add ROOTMESH_PLUGIN_STABLE_STATE to `declares`"),
        ("LOAD=", "START=node->host->withdraw(node)", "add ROOTMESH_PLUGIN_REELECTS to `declares`"),
        ("LOAD=", "START=node->host->enter_term(node, 1)", "add ROOTMESH_PLUGIN_TERMS to `declares`"),
        ("LOAD=", "START=node->host->nodes(node)", "add ROOTMESH_PLUGIN_KNOWS_SIZE to `declares`"),
        ("LOAD=", "CREATE=node->host->diameter(node)", "add ROOTMESH_PLUGIN_KNOWS_DIAMETER to `declares`"),
        (
            all,
            "CREATE=node->host->choose(node, 2)",
            "called `choose` from `create`; call it from a step, such as `start`",
        ),
        (all, "START=node->host->set_timer(node, 2, 5)", "used timer 2, which has no name in `timers`"),
        (all, "START=node->host->cancel_timer(node, 1)", r#"has the name "wait" for timers 0 and 1"#),
        (all, "START=node->host->set_timer(node, 0, 0)", r#"set the timer "wait" to 0 ticks"#),
        (all, "START=node->host->choose(node, 0)", "chose among no values"),
        (all, "START=while (node->host->choose(node, 1 << 20) != 77) {}", "more than 1024 random choices"),
        (all, "START=node->host->save(node, zeros, 4097)", "saved 4097 bytes, past the limit of 4096"),
        (all, "START=node->host->enter_term(node, 2); node->host->enter_term(node, 1)", "went back from term 2"),
        (all, "START=node->host->decide(node, 1)", "is anonymous, but decided for 1"),
    ] {
        let failure = faulty_with(&[load, mistake]).unwrap().elect(&ascending("ring:1"), &simulated(0)).unwrap_err();
        assert!(failure.to_string().contains(words), "{mistake}: {failure}");
    }
}

#[test]
fn a_host_of_the_first_release_is_refused_only_by_plugins_that_need_more_than_it_has() {
    let folder = tempfile::tempdir().unwrap();
    let [host, timed, plain] = ["host", "libtimed.so", "libplain.so"].map(|name| folder.path().join(name));
    let mut compiler = Command::new("cc");
    compiler.args(["-Wall", "-Wextra", "-Werror", "-I"]).arg(in_repository("tests/tests/plugins/c/frozen-v1"));
    compiler.arg(in_repository("tests/tests/plugins/c/old_host.c")).args(["-ldl", "-o"]).arg(&host);
    assert!(compiler.status().unwrap().success());
    compile_plugin("cli/templates/c/timed.c", "include", &[], &timed);
    compile_plugin("tests/tests/plugins/c/quiet.c", "include", &[], &plain);
    let refusal = "it needs timers, chance, terms or knowledge of the network, which this host is too old to give; \
                   upgrade the host";
    for (library, offer) in
        [(timed, refusal), (rust_plugin("exported"), refusal), (plain, "quiet"), (rust_plugin("yo_yo"), "yo-yo")]
    {
        assert_eq!(String::from_utf8(Command::new(&host).arg(library).output().unwrap().stdout).unwrap(), offer);
    }
}
