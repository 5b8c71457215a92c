//! `rootmesh elect` and `rootmesh algorithms`, as a user runs them.

mod support;

use std::io::Read;
use std::process::{Command, Stdio};

use rootmesh_core::election::Trace;
use serde_json::{Value, json};

use crate::support::Folder;

fn folder_with_cities() -> Folder {
    let folder = Folder::new();
    folder
        .write("cities.csv", "source,target,weight\nReno,Denver,1.5\nDenver,Omaha,-2\nOmaha,Reno,4\nDenver,Tulsa,0\n");
    folder
}

#[test]
fn every_listed_algorithm_elects_on_both_runners() {
    let folder = Folder::new();
    let listed = folder.json("algorithms")["algorithms"].as_array().unwrap().clone();
    assert_eq!(listed.len(), 15);
    for algorithm in listed {
        let name = algorithm["name"].as_str().unwrap();
        assert!(folder.run(0, "algorithms").0.contains(name));
        let topology = match algorithm["network"].as_str() {
            Some("tree") => "tree:9",
            Some("complete") => "complete:4",
            _ => "ring:9",
        };
        // Real timers take seconds, and have tests of their own.
        for runner in ["sim", "threads"].into_iter().take(if algorithm["timers"] == true { 1 } else { 2 }) {
            let report = folder.json(&format!("elect {name} --topology {topology} --runner {runner}"));
            assert_eq!([&report["algorithm"], &report["runner"]], [name, runner]);
            if !algorithm["bound"].is_null() {
                assert!(report["messages"].as_u64().unwrap() <= report["bound"].as_u64().unwrap());
            }
        }
    }
}

#[test]
fn the_json_has_every_field() {
    assert_eq!(
        Folder::new().json("elect chang-roberts --topology ring:3 --ids 5,2,9 --delays unit --seed 4"),
        json!({
            "algorithm": "chang-roberts", "runner": "sim", "seed": 4, "nodes": 3, "links": 3,
            "leader": 2, "leader_name": "2", "messages": 5, "announcements": 3,
            "messages_by_kind": { "token": 5, "announce": 3 }, "bound": 6, "time": 6.0,
            "largest_message_bytes": 2,
        })
    );
}

#[test]
fn a_file_keeps_its_names_and_weights() {
    let folder = folder_with_cities();
    assert_eq!(folder.json("elect ghs --topology cities.csv")["tree_weight"], -0.5);
    let (out, _) = folder.run(0, "elect echo-extinction --topology cities.csv --initiators Tulsa,3");
    assert!(out.starts_with("leader         Omaha (id 3)\n"), "{out}");
}

#[test]
fn kkm_picks_its_traversal_unless_told() {
    for (flag, traversal, messages) in [("", "torus", 12), (" --traversal dfs", "dfs", 48)] {
        let report = Folder::new().json(&format!("elect kkm --topology torus:3x4 --initiators 7{flag}"));
        let fields = json!([report["algorithm"], report["traversal"], report["leader"], report["messages"]]);
        assert_eq!(fields, json!(["kkm", traversal, 7, messages]));
    }
}

#[test]
fn one_seed_gives_one_trace_in_any_process() {
    let folder = Folder::new();
    let trace = |seed: u64| {
        folder.run(0, &format!("elect ghs --topology random:20,60 --runner sim --seed {seed} --trace t.jsonl"));
        folder.read("t.jsonl")
    };
    assert!(trace(1) == trace(1));
    assert!(trace(1) != trace(2));
}

#[test]
fn a_wrong_run_exits_with_1_and_leaves_its_trace() {
    let folder = Folder::new();
    let (out, err) = folder.run(1, "elect lelann --topology ring:9 --runner sim --max-messages 20 --trace t --json");
    let violation = Trace::read(folder.read("t").as_bytes()).unwrap().end.violation.unwrap();
    assert_eq!(err, format!("error: lelann failed: {violation}\n"));
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["violation"], violation);
}

#[test]
fn bad_input_exits_with_2_names_its_cause_and_spares_an_earlier_trace() {
    let folder = folder_with_cities();
    folder.write("t", "earlier");
    for (line, expected) in [
        ("paxos --topology ring:3", "no algorithm named \"paxos\""),
        ("peterson --topology cities.csv", "\"Denver\" has 3 links; try echo-extinction, ghs, kkm or floodmax"),
        ("kkm --topology ring:5 --traversal torus", "needs a torus"),
        ("kkm --topology ring:5 --traversal bfs", "no traversal named \"bfs\""),
        ("ghs --topology ring:5 --traversal dfs", "--traversal is for kkm"),
        ("extinction --topology ring:5 --wave torus", "extinction has no traversal named \"torus\""),
        ("echo --topology ring:5 --initiators 1,2", "echo takes exactly one initiator"),
        ("ghs --topology ring:5 --order worst", "no worst order of the ids is known for ghs"),
        ("ghs --topology cities.csv --weights random", "a file has its own weights"),
        ("ghs --topology ring:5 --initiators 1,6", "the initiator \"6\" is not in the network"),
        ("ghs --topology ring:3 --ids 1,2,1", "the id 1 is repeated"),
        ("ghs --topology ring:10001", "add --runner sim"),
        ("ghs --topology ring:99999999999", "past the limit"),
    ] {
        let (out, err) = folder.run(2, &format!("elect {line} --trace t"));
        assert!(out.is_empty(), "{line}: {err}");
        assert!(err.contains(expected), "{line}: {err}");
    }
    assert_eq!(folder.read("t"), "earlier");
    assert!(folder.run(2, "elect ghs --topology ring:3 --trace no/t").1.contains("cannot write no/t"));
}

#[test]
#[cfg_attr(windows, ignore = "needs /dev/stdout")]
fn a_trace_into_a_closed_pipe_ends_quietly() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rootmesh"));
    command.args("elect lelann --topology ring:300 --runner sim --trace /dev/stdout".split(' '));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn a_trace_never_overwrites_the_network() {
    let folder = folder_with_cities();
    let before = folder.read("cities.csv");
    for command in ["elect", "check"] {
        let (_, err) = folder.run(2, &format!("{command} ghs --topology cities.csv --trace ./cities.csv"));
        assert!(err.contains("would overwrite the input cities.csv"), "{err}");
    }
    assert_eq!(folder.read("cities.csv"), before);
}

#[test]
fn plugins_count_on_both_sides_of_the_subcommand() {
    assert!(Folder::new().run(2, "--plugin first.so algorithms --plugin second.so").1.contains("first.so"));
    assert!(Folder::new().run(2, "elect mine --topology ring:3").1.contains("--plugin"));
}

#[test]
fn completions_know_the_subcommands_and_their_flags() {
    let (script, _) = Folder::new().run(0, "completions bash");
    assert!(["elect", "--every-order", "--plugin"].iter().all(|word| script.contains(word)));
}

#[test]
fn the_worst_order_random_weights_and_a_chosen_wave_reach_the_run() {
    let json = |line: &str| Folder::new().json(&format!("elect {line} --runner sim"));
    assert_eq!(json("dolev-klawe-rodeh --topology ring:128 --order worst")["messages"], 1920);
    assert_eq!(json("ghs --topology ring:5 --weights random")["tree_weight"], 10.0);
    assert_eq!(json("extinction --topology complete:5 --wave complete --initiators 2")["messages"], 8);
    assert_eq!(json("echo --topology complete:5")["messages"], 20);
}
