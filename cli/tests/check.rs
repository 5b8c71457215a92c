//! `rootmesh check`, `rootmesh plugin new` and `--plugin`, as a user runs them.

mod support;

use std::process::Command;

use serde_json::{Value, json};
use support::Folder;

const MINE: &str = if cfg!(target_os = "macos") { "mine/libmine.dylib" } else { "mine/libmine.so" };

fn parsed((out, _): (String, String)) -> Value {
    serde_json::from_str(&out).unwrap()
}

/// A folder with the C project `mine` in it, built.
fn with_plugin() -> Folder {
    let folder = Folder::new();
    let (advice, _) = folder.run(0, "plugin new mine --lang c");
    assert!(advice.contains(&format!("\n  make -C mine\n  rootmesh check mine --plugin {MINE} ")), "{advice}");
    make(&folder);
    folder
}

fn make(folder: &Folder) {
    assert!(Command::new("make").args(["-sBC"]).arg(folder.path("mine")).status().unwrap().success());
}

#[test]
fn a_right_algorithm_is_ok_with_its_fewest_and_most_messages() {
    let report = Folder::new().json("check chang-roberts --topology ring:4 --every-order");
    let fields = ["verdict", "violation", "min_messages", "max_messages", "cases"].map(|field| report[field].clone());
    assert_eq!(json!(fields), json!(["ok", null, 7, 10, 6]));
}

#[test]
fn a_violation_exits_with_1_and_its_trace_replays() {
    let folder = Folder::new();
    let report = parsed(folder.run(1, "check lelann --topology ring:2 --unordered --trace wrong.jsonl --json"));
    assert_eq!((&report["verdict"], report["steps"].as_array().unwrap().len()), (&json!("violation"), 6));
    assert!(report["violation"].as_str().unwrap().starts_with("there are two leaders"));
    assert_eq!(parsed(folder.run(1, "check lelann --replay wrong.jsonl --json"))["violation"], report["violation"]);
    assert!(folder.run(2, "check ghs --replay wrong.jsonl").1.contains("does not do what step 1"));
}

#[test]
fn an_earlier_trace_outlives_a_check_that_finds_nothing() {
    let folder = Folder::new();
    folder.write("wrong.jsonl", "earlier");
    assert!(folder.run(0, "check lelann --topology ring:2 --trace wrong.jsonl").1.contains("was not written"));
    assert_eq!(folder.read("wrong.jsonl"), "earlier");
}

#[test]
fn a_trace_that_cannot_be_written_does_not_lose_the_counterexample() {
    let (out, err) = Folder::new().run(2, "check lelann --topology ring:2 --unordered --trace no/such.jsonl");
    assert!(out.contains("two leaders"));
    assert!(err.contains("cannot write no/such.jsonl"));
}

#[test]
fn a_limit_exits_with_3() {
    let report = parsed(Folder::new().run(3, "check ghs --topology complete:5 --max-states 50 --json"));
    assert_eq!(json!([report["verdict"], report["states"], report["max_messages"]]), json!(["limit", 50, null]));
}

#[test]
fn nodes_from_a_file_go_by_their_names() {
    let folder = Folder::new();
    folder.write("pair.csv", "source,target\nReno,Omaha\n");
    let (out, _) = folder.run(1, "check ghs --topology pair.csv --unordered --initiators Omaha");
    assert!(out.contains("Reno (id 1), Omaha (id 2); initiators: Omaha"), "{out}");
    assert!(out.contains("1. node Omaha starts"), "{out}");
    assert!(folder.run(2, "check peterson --topology pair.csv").1.contains("peterson needs a one-way ring"));
}

#[test]
#[cfg_attr(windows, ignore = "needs make and cc")]
fn a_new_plugin_works_in_each_subcommand() {
    let folder = with_plugin();
    let json = |line: &str| folder.json(&format!("{line} --plugin {MINE}"));
    assert_eq!(json("algorithms")["algorithms"].as_array().unwrap().last().unwrap()["name"], "mine");
    assert_eq!(json("elect mine --topology ring:9 --trace run.jsonl")["leader"], 9);
    assert_eq!(json("check mine --topology ring:4 --every-order --every-initiator-set")["verdict"], "ok");
    assert_eq!(json("check mine --replay run.jsonl")["verdict"], "ok");
    assert_eq!(json("sweep mine --family ring --sizes 4 --every-order")["rows"][0]["max_messages"], 10);
    folder.run(0, &format!("--plugin {MINE} view run.jsonl -o run.html"));
}

#[test]
#[cfg_attr(windows, ignore = "needs make and cc")]
fn a_bug_in_a_plugin_is_found() {
    let folder = with_plugin();
    folder.write("mine/mine.c", &folder.read("mine/mine.c").replace("!self->is_candidate", "self->is_candidate"));
    make(&folder);
    let (out, _) = folder.run(1, &format!("check mine --plugin {MINE} --topology ring:2"));
    assert!(out.contains("there are two leaders"), "{out}");
}

#[test]
#[cfg_attr(windows, ignore = "needs make and cc")]
fn a_plugin_that_cannot_be_added_is_bad_input() {
    let folder = with_plugin();
    assert!(folder.run(2, "algorithms --plugin gone.so").1.contains("cannot load the plugin gone.so: No such file"));
    let (_, err) = folder.run(2, &format!("algorithms --plugin {MINE} --plugin {MINE}"));
    assert!(err.contains(&format!(r#"{MINE}: the algorithm name "mine" is already taken"#)), "{err}");
}

#[test]
fn a_new_project_overwrites_nothing_and_needs_a_usable_name() {
    let folder = Folder::new();
    folder.run(0, "plugin new deep/mine/ --lang rust");
    folder.write("deep/mine/src/lib.rs", "edited");
    assert!(folder.run(2, "plugin new deep/mine --lang rust").1.contains("is not empty"));
    assert_eq!(folder.read("deep/mine/src/lib.rs"), "edited");
    for (name, words) in [("ghs", "already taken"), ("a.b", "named after its folder"), ("9x", "begin with a letter")] {
        assert!(folder.run(2, &format!("plugin new {name} --lang c")).1.contains(words));
        assert!(!folder.path(name).exists());
    }
}

/// `.ci/checks/plugins.sh` builds the project. This catches the likeliest slip sooner.
#[test]
fn the_manifests_of_a_new_rust_project_name_each_crate_that_the_copied_source_uses() {
    let (folder, sources) = (Folder::new(), rootmesh_plugins::sources::rust());
    folder.run(0, "plugin new mine --lang rust");
    for (name, manifest) in [
        ("rootmesh-core", include_str!("../../mesh-core/Cargo.toml")),
        ("rootmesh-plugins", include_str!("../../plugins/Cargo.toml")),
    ] {
        let files = sources.iter().filter(|(path, _)| path.starts_with(name));
        let source = String::from_iter(files.map(|(_, bytes)| String::from_utf8_lossy(bytes)));
        let copied = folder.read(&format!("mine/vendor/{name}/Cargo.toml"));
        let required = manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1);
        for line in required.take_while(|line| !line.starts_with('[')).filter(|line| !line.contains("optional")) {
            let dependency = line.split([' ', '.']).next().unwrap();
            let is_used = !dependency.is_empty() && source.contains(&format!("{}::", dependency.replace('-', "_")));
            assert!(!is_used || copied.contains(&format!("\n{dependency} =")), "add {dependency} to {name}'s template");
        }
    }
}

#[test]
fn the_verdict_names_its_model() {
    for (line, model) in [("lelann", "fifo"), ("chang-roberts", "unordered"), ("chang-roberts --fifo", "fifo")] {
        assert_eq!(Folder::new().json(&format!("check {line} --topology ring:3"))["model"], model, "{line}");
    }
}

#[test]
fn a_check_that_is_out_of_time_exits_with_3() {
    let (out, err) = Folder::new().run(3, "check ghs --topology complete:12 --every-order --max-time 50ms");
    assert!(out.starts_with("limit: undecided at the time limit of 50ms"), "{out}");
    assert!(err.contains("--max-time"), "{out}");
    assert!(out.ends_with("cases     1 begun, of 479001600\n"), "{out}");
}

#[test]
#[cfg_attr(windows, ignore = "needs make and cc")]
fn an_election_over_its_bound_exits_with_1() {
    let folder = with_plugin();
    folder
        .write("mine/mine.c", &folder.read("mine/mine.c").replace("scale->initiators * scale->nodes", "scale->nodes"));
    make(&folder);
    let (out, err) = folder.run(1, &format!("elect mine --plugin {MINE} --topology ring:2"));
    assert!(out.contains("3, over the bound of 2"), "{out}{err}");
    assert!(err.contains("the declared bound is 2"), "{out}{err}");
}

#[test]
#[cfg_attr(windows, ignore = "needs make and cc")]
fn generated_ids_are_not_the_only_ones_tried_but_given_ones_are() {
    let folder = with_plugin();
    folder.write("mine/mine.c", &folder.read("mine/mine.c").replace("id == node->id", "(id == node->id && id == 3)"));
    make(&folder);
    folder.run(0, &format!("check mine --plugin {MINE} --topology ring:3 --ids 1,2,3"));
    assert!(folder.run(1, &format!("check mine --plugin {MINE} --topology ring:3")).0.contains("no leader"));
    folder.write("named.txt", "a b\nb c\nc a\n");
    assert!(folder.run(1, &format!("check mine --plugin {MINE} --topology named.txt")).0.contains("no leader"));
}

#[test]
fn the_verdict_names_its_budgets() {
    let (folder, line) = (Folder::new(), "check bully --topology complete:3 --crashes 2 --restarts 1");
    assert!(folder.run(0, line).0.contains(" be reached, on FIFO links with up to 2 crashes, 1 restart\n"));
    let report = folder.json(line);
    assert_eq!(report["model"], "fifo, 2 crashes, 1 restart");
    assert_eq!(report["budgets"], json!({"crashes": 2, "restarts": 1, "losses": 0, "timeouts": 0}));
}

#[test]
fn a_counterexample_with_faults_replays_and_opens_in_the_viewer() {
    let folder = Folder::new();
    folder.run(1, "check bully --topology complete:3 --losses 2 --timeouts 1 --trace wrong.jsonl");
    assert!(folder.run(1, "check bully --replay wrong.jsonl").0.starts_with("violation: there are two leaders"));
    folder.run(0, "view wrong.jsonl -o wrong.html");
    assert!(folder.read("wrong.html").contains("there are two leaders"));
}

#[test]
fn raft_with_no_majority_exits_with_3_and_a_restart_with_no_crash_with_2() {
    let folder = Folder::new();
    assert!(folder.run(3, "check raft --topology complete:2 --crashes 1").1.contains("no majority is up"));
    assert!(folder.run(2, "check raft --topology complete:3 --restarts 1").1.contains("needs a crash before it"));
}
