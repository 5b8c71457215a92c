//! A plugin's algorithm works wherever a built-in one does.

use std::sync::Mutex;
use std::time::Duration;

use rootmesh_core::Mesh;
use rootmesh_core::election::{Link, Network, Options, Order, Trace};
use rootmesh_lab::check::Checker;
use serde_json::json;

use crate::elections::{RUNNERS, algorithm, ascending, generate, simulated, traced};
use crate::support::{exported, frozen, quiet, valleys, yo_yo};

#[test]
fn ghs_gives_the_same_traces_through_the_abi() {
    let (built_in, plugin) = (algorithm("ghs"), exported("ghs"));
    assert_eq!(built_in.declaration(), plugin.declaration());
    for (seed, text) in (0..).zip(["ring:2", "path:1", "torus:3x4", "hypercube:3", "complete:6", "random:40,90"]) {
        let plain = generate(text, Order::Random, seed);
        let mut random = fastrand::Rng::with_seed(seed);
        let weighted = Vec::from_iter(plain.each_link().map(|l| Link::weighted(l.from, l.to, random.f64() - 0.5)));
        let ids = plain.ids().iter().map(|id| u64::MAX - id);
        for network in Network::from_links(ids, &weighted).iter().chain([&plain]) {
            let expected = traced(&built_in, network, simulated(seed));
            assert!(expected.0.as_ref().unwrap().tree.is_some());
            assert_eq!(traced(&plugin, network, simulated(seed)), expected, "{text}");
        }
    }
}

#[test]
fn ghs_gives_the_same_checks_through_the_abi() {
    for (checker, network) in
        [(Checker::new().every_initiator_set(true), "ring:3"), (Checker::new().unordered(true), "path:2")]
    {
        let report = |ghs| checker.run(&ghs, &ascending(network)).unwrap().to_string();
        assert_eq!(report(exported("ghs")), report(algorithm("ghs")));
    }
}

#[test]
fn both_examples_elect_the_smallest_id_within_their_bounds() {
    let networks = ["ring:1", "ring:2", "ring:31", "path:1", "tree:30", "torus:4x5", "complete:7", "random:40,70"];
    for example in [yo_yo(), valleys()] {
        for (seed, text) in (0..64).zip(networks.iter().cycle()) {
            let network = generate(text, Order::Random, seed);
            let options = Options::new().runner(RUNNERS[usize::from(seed >= 8)]).seed(seed);
            if example.declaration().fits(&network).is_ok() {
                let election = example.elect(&network, &options.initiators([network.ids()[0]])).unwrap();
                assert_eq!(election.leader, 1, "{example:?} on {text}");
                assert!(election.messages <= election.bound.unwrap(), "{example:?} on {text}");
            }
        }
    }
}

#[test]
fn both_examples_pass_the_checker() {
    let thorough = Checker::new().every_order(true).every_initiator_set(true);
    for (example, checker, network) in [
        (yo_yo(), thorough.clone(), "ring:4"),
        (yo_yo(), thorough.clone(), "path:4"),
        (yo_yo(), Checker::new(), "complete:4"),
        (valleys(), thorough.clone(), "ring:4"),
        (valleys(), thorough.unordered(true), "ring:3"),
    ] {
        let report = checker.run(&example, &ascending(network)).unwrap();
        assert!(report.is_ok(), "{example:?} on {network}: {report}");
    }
}

#[test]
fn a_c_plugins_trace_shows_its_state_and_the_words_of_its_messages() {
    let (_, text) = traced(&valleys(), &Network::ring([7, 9]).unwrap(), simulated(0));
    let first = &Trace::read(text.as_bytes()).unwrap().steps[0];
    assert_eq!(first.state, json!({ "awake": true, "higher_neighbours": 0 }));
    assert_eq!((first.sent[0].kind.as_str(), &first.sent[0].fields), ("hello", &json!({ "words": [7] })));
}

#[test]
fn plugins_log_through_the_host() {
    struct Lines(Mutex<Vec<String>>);
    impl log::Log for Lines {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            self.0.lock().unwrap().push(format!("{} {}", record.level(), record.args()));
        }
        fn flush(&self) {}
    }
    static LINES: Lines = Lines(Mutex::new(Vec::new()));
    let plugins = [exported("largest-message"), frozen()];
    log::set_logger(&LINES).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    plugins.iter().for_each(|plugin| _ = plugin.elect(&ascending("ring:1"), &simulated(0)).unwrap());
    let lines = LINES.0.lock().unwrap().clone();
    for line in ["WARN exported: largest-message starts at 1", "WARN frozen starts"] {
        assert!(lines.iter().any(|logged| logged == line), "{lines:?}");
    }
}

#[test]
fn a_plugin_elects_the_meshs_leader_and_its_successor() {
    for plugin in [yo_yo(), valleys(), exported("ghs"), quiet(&[])] {
        let mesh = Mesh::builder().nodes(8).workers_per_node(1).min_roots(4).elect_with(plugin).start().unwrap();
        let first = mesh.wait_for_leader(Duration::from_secs(30)).unwrap();
        mesh.kill(first.node).unwrap();
        let second = mesh.wait_for_leader(Duration::from_secs(30)).unwrap();
        assert_ne!(second.node, first.node);
        assert!(second.epoch > first.epoch);
    }
}

#[test]
fn a_mesh_whose_plugin_panics_says_so_and_still_runs_jobs() {
    let mesh = Mesh::builder().nodes(4).min_roots(2).elect_with(exported("panics-in-start")).start().unwrap();
    let error = mesh.wait_for_leader(Duration::from_secs(30)).unwrap_err();
    assert!(error.to_string().contains("planted in start"), "{error}");
    assert_eq!(mesh.submit_fn(|_| 7).unwrap().wait().unwrap(), 7);
}

#[test]
fn a_c_plugin_may_lose_if_it_declares_that() {
    let ring = ascending("ring:4");
    let report = Checker::new().every_order(true).run(&quiet(&[]), &ring).unwrap();
    assert!(report.to_string().contains("every other node names it or has lost\n"), "{report}");
    assert_eq!(report.largest_message_bytes, Some(8));
    let error = quiet(&["-DDECLARES=0"]).elect(&ring, &simulated(0)).unwrap_err();
    assert!(error.to_string().ends_with("never learned the leader"), "{error}");
}

#[test]
fn a_c_plugin_sketches_its_state_and_knows_its_worst_order() {
    let ring = quiet(&[]).worst_case(ascending("ring:4"), &Options::new()).unwrap();
    let (election, text) = traced(&quiet(&[]), &ring, simulated(0));
    assert_eq!((ring.ids(), election.unwrap().messages), (&[4, 3, 2, 1][..], 10));
    let beaten = json!({ "label": "beaten", "group": "losers", "marks": [{ "port": 1, "mark": "branch" }] });
    let steps = Trace::read(text.as_bytes()).unwrap().steps;
    assert_eq!(steps.iter().filter(|step| step.lost).count(), 6);
    for step in steps {
        assert_eq!(json!(step.sketch), if step.lost { beaten.clone() } else { json!({}) });
    }
}

#[test]
fn a_rust_plugin_loses_and_knows_its_worst_order_as_the_built_in_algorithm_does() {
    let network = ascending("random:8,15");
    assert_eq!(exported("echo").declaration(), algorithm("echo").declaration());
    assert_eq!(traced(&exported("echo"), &network, simulated(1)), traced(&algorithm("echo"), &network, simulated(1)));
    let worst = exported("chang-roberts").worst_case(Network::ring([9, 5, 7]).unwrap(), &Options::new());
    assert_eq!(worst.unwrap().ids(), [5, 7, 9]);
}
