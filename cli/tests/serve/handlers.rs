//! The keys that set up a handler's program and schedule, and the trace of its jobs.

use std::time::SystemTime;

use rustix::process::Signal;
use serde_json::Value;

use crate::server::{Server, eventually};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "macOS has no `max_memory`")]
fn a_programs_keys_reach_it() {
    let config = r#"
        [handlers]
        memory = { command = ["sh", "-c", "ulimit -d"], max_memory = "64 MiB" }
        spin = { command = ["sh", "-c", "while :; do :; done"], max_cpu_time = "10ms", attempts = 1 }
        [handlers.slow]
        process = ["sh", "-c", "echo frames $ROOTMESH_WORKER >&2; sleep 1000"]
        start_timeout = "500ms"
        extended_frames = true
        processes = 1
        attempts = 1
    "#;
    let server = Server::start("", config);
    assert_eq!(server.ask("POST /jobs/memory", &[], "").text(200), "65536\n");
    for (handler, words) in [("spin", "`max_cpu_time`"), ("slow", "`start_timeout`")] {
        server.ask(&format!("POST /jobs/{handler}"), &[], "").problem(500, "crashed");
        eventually(|| server.folder.read("log").contains(words).then_some(()));
    }
    eventually(|| server.folder.read("log").contains("frames 2").then_some(()));
}

#[test]
fn a_schedule_follows_its_time_zone_and_the_trace_shows_its_jobs_while_the_server_runs() {
    let hour_in_tokyo = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() / 3600 + 9;
    let cron = format!("* * {},{} * * *", hour_in_tokyo % 24, (hour_in_tokyo + 1) % 24);
    let config = format!("handlers.echo.schedule = {{ cron = '{cron}', timezone = 'Asia/Tokyo' }}");
    for store in ["memory", "jobs.db"] {
        let mut server = Server::start(&format!("--store {store} --trace trace.json"), &config);
        let has_an_attempt = |server: &Server| {
            let trace: Value = serde_json::from_str(&server.folder.read("trace.json")).ok()?;
            let is_it = |record: &Value| record["cat"] == "attempt" && record["args"]["outcome"] == "succeeded";
            trace["traceEvents"].as_array()?.iter().any(is_it).then_some(())
        };
        eventually(|| has_an_attempt(&server));
        server.signal(Signal::TERM);
        assert_eq!((server.exit_code(), has_an_attempt(&server)), (0, Some(())));
    }
}
