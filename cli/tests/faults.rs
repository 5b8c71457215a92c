//! `rootmesh elect` and `rootmesh sweep` with faults, as a user runs them.

mod support;

use serde_json::{Value, json};

use crate::support::Folder;

#[test]
fn the_report_has_each_term_and_the_time_without_a_leader() {
    let (folder, line) = (Folder::new(), "elect raft --topology complete:5 --crash leader@1000 --restart leader@3000");
    let report = folder.json(line);
    assert_eq!(
        report["terms"],
        json!([
            { "term": 1, "leader": 5, "at": 360, "until": 1000 },
            { "term": 2, "leader": 3, "at": 1308, "until": null },
        ])
    );
    assert_eq!([&report["leader"], &report["leaderless"]], [3, 360 + 308]);
    assert_eq!(report["faults"], json!(["crash 5@1000", "restart 5@3000"]));
    let text = folder.run(0, line).0;
    assert!(text.contains("leaderless     668 of "), "{text}");
    assert!(
        text.ends_with("TERM  LEADER  FROM  UNTIL\n1     5       360   1000\n2     3       1308  the end\n"),
        "{text}"
    );
}

#[test]
fn raft_without_a_majority_stops_at_its_limit_and_says_why() {
    let line = "elect raft --topology complete:5 --crash 1@0 --crash 2@0 --crash 3@0 --until 5000 --json";
    let (out, err) = Folder::new().run(1, line);
    assert!(err.contains("at tick 5000: no live node leads; with 3 of 5 nodes down, no majority is up"), "{err}");
    let report: Value = serde_json::from_str(&out).unwrap();
    assert_eq!([&report["leader"], &report["terms"], &report["down"]], [&Value::Null, &json!([]), &json!([1, 2, 3])]);
}

#[test]
fn bully_in_a_partition_reports_a_leader_on_each_side() {
    let (out, err) = Folder::new().run(1, "elect bully --topology complete:5 --order ascending --partition 1,2@1000..");
    assert_eq!(
        err,
        "error: bully failed: there are two leaders, \"2\" and \"5\"\n\
         note: bully does not claim to survive partitions or lost messages\n"
    );
    assert_eq!(out.matches("the end").count(), 2, "{out}");
}

#[test]
fn a_fault_may_name_a_node_of_a_file() {
    let folder = Folder::new();
    folder.write("cities.csv", "source,target\nReno,Denver\nDenver,Omaha\nOmaha,Reno\n");
    assert_eq!(
        folder.json("elect bully --topology cities.csv --crash Omaha@500")["faults"],
        json!(["crash Omaha@500"])
    );
}

#[test]
fn bad_faults_are_usage_errors_and_spare_an_earlier_trace() {
    let folder = Folder::new();
    folder.write("run.jsonl", "earlier");
    for (flags, expected) in [
        ("--crash 9@1", "which is not in the network"),
        ("--restart 1@1", "has no crash before it"),
        ("--restart leader@1", "has no crash before it"),
        ("--loss 1.5", "a chance from 0 to 1"),
        ("--loss -0.5", "a chance from 0 to 1"),
        ("--partition 1@5", "write NODE,…@FROM..TO"),
        ("--until 1000000001", "past the limit"),
    ] {
        for command in ["elect raft --topology complete:3 --trace run.jsonl", "sweep raft --sizes 3 --csv run.jsonl"] {
            let err = folder.run(2, &format!("{command} {flags}")).1;
            assert!(err.contains(expected), "{err}");
        }
    }
    assert_eq!(folder.read("run.jsonl"), "earlier");
}

#[test]
fn a_sweep_with_faults_gives_the_times_to_a_new_leader() {
    let (folder, line) = (Folder::new(), "sweep raft raft:400-500 --sizes 5 --crash leader@2000");
    let report = folder.json(&format!("{line} --plot times.svg --csv times.csv"));
    assert_eq!(report["family"], "complete");
    assert_eq!([&report["rows"][0]["failovers"], &report["rows"][1]["failovers"]], [20, 20]);
    assert!(folder.read("times.svg").contains("raft:400-500 on complete:5 (20 lost)"));
    assert!(folder.read("times.csv").ends_with(",1.0\n"));
    assert!(folder.run(0, line).0.contains(&format!(" {} ", report["rows"][1]["median_ticks"])));
}

#[test]
fn a_sweep_prints_the_seeds_that_fail_and_a_command_that_fails_alike() {
    let folder = Folder::new();
    for flags in ["", " --order descending --delays unit --initiators 1-2 --weights random --until 9000"] {
        let (out, err) = folder.run(1, &format!("sweep bully --sizes 4 --faults random --trials 10 --json{flags}"));
        let row = &serde_json::from_str::<Value>(&out).unwrap()["rows"][0];
        let seeds = Vec::from_iter(row["failed_seeds"].as_array().unwrap().iter().map(Value::to_string)).join(", ");
        assert!(err.contains(&format!("runs on complete:4, with the seeds {seeds}\n")), "{err}");
        let command = err.lines().find_map(|line| line.trim().strip_prefix("rootmesh ")).unwrap();
        assert!(folder.run(1, command).1.contains(row["failures"][0]["cause"].as_str().unwrap()), "{command}");
    }
}
