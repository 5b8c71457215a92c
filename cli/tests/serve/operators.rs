//! Several processes on one store: servers, and `rootmesh jobs`.

use rustix::process::Signal;
use serde_json::json;

use crate::admin::{Store, for_stores, id_of};
use crate::cluster::Nats;
use crate::support::Folder;

for_stores!(sqlite cluster: {
    a_pause_holds_in_every_process_and_through_a_restart
    the_command_sees_what_the_routes_see_and_retries_with_no_server
    the_command_submits_and_cancels
});

fn a_pause_holds_in_every_process_and_through_a_restart(store: &Store) {
    let (mut first, second) = (store.server(""), store.server(""));
    first.admin("POST /handlers/echo/pause").text(204);
    let ticket = second.ticket("echo", "held");
    second.until(|mesh| mesh["by_handler"]["echo"]["paused"] == true);
    first.signal(Signal::TERM);
    assert_eq!(first.exit_code(), 0);
    let third = store.server("");
    assert_eq!(third.get("/mesh").json(200)["by_handler"]["echo"]["paused"], true);
    third.listed("state=waiting", 1);
    third.admin("POST /handlers/echo/resume").text(204);
    assert_eq!(second.collect(&ticket).text(200), "held");
    second.until(|mesh| mesh["by_handler"]["echo"]["paused"] == false);
}

fn the_command_sees_what_the_routes_see_and_retries_with_no_server(store: &Store) {
    let (server, folder, flags) = (store.server(""), Folder::new(), store.flags());
    server.collect(&server.ticket("mail", "red\x1b[31m")).problem(422, "failed");
    let page = folder.json(&format!("jobs list --state failed --handler mail {flags}"));
    assert_eq!(page, server.admin("GET /jobs?state=failed&handler=mail").json(200));
    let id = id_of(&page["jobs"][0]);
    assert_eq!(folder.json(&format!("jobs show {id} {flags}")), server.once(&id, "failed"));
    drop(server);

    for line in ["list".to_owned(), format!("show {id}")] {
        let (table, _) = folder.run(0, &format!("jobs {line} {flags}"));
        assert!(table.contains(&id), "{table}");
        assert!(table.contains(r"red\u{1b}[31m"), "{table}");
        assert!(!table.contains('\x1b'), "{table}");
    }
    assert!(folder.run(0, &format!("jobs failures {flags}")).0.contains("status 3 … red"));
    assert_eq!(folder.run(0, &format!("jobs show {id} --payload {flags}")).0, "red\x1b[31m");
    let again = folder.run(0, &format!("jobs retry {id} {flags}")).0;
    assert_eq!(folder.json(&format!("jobs retry --all {flags}")), json!({ "retried": 0, "skipped": 1 }));
    assert_eq!(store.server("").once(again.trim(), "failed")["retry_of"], id);
}

fn the_command_submits_and_cancels(store: &Store) {
    let (server, folder, flags) = (store.server(""), Folder::new(), store.flags());
    assert_eq!(folder.run(0, &format!("jobs submit echo hello --wait {flags}")).0, "hello");
    assert!(folder.run(1, &format!("jobs submit mail letter --wait {flags}")).1.contains("status 3\nletter"));
    let submit = |key| id_of(&folder.json(&format!("jobs submit echo later --delay 1h --key {key} {flags}")));
    let [id, repeat, _] = ["a", "a", "b"].map(submit);
    assert_eq!((&server.once(&id, "scheduled")["payload"], &repeat), (&json!("later"), &id));
    folder.run(0, &format!("jobs cancel {id} {flags}"));
    assert!(folder.run(1, &format!("jobs cancel {id} {flags}")).1.contains("outcome already"));
    assert_eq!(folder.json(&format!("jobs cancel --all --handler echo {flags}")), json!({ "cancelled": 1 }));
    for (line, cause) in [("show 777", "no job 777"), ("list --after x", "`next`"), ("list --limit 0", "limit")] {
        assert!(folder.run(2, &format!("jobs {line} {flags}")).1.contains(cause), "{line}");
    }
}

#[test]
fn the_command_refuses_bad_usage_and_makes_no_file() {
    let folder = Folder::new();
    for (line, cause) in [
        ("list", "--store FILE"),
        ("list --store memory", "/admin/jobs"),
        ("list --store jobs.db", "no store at jobs.db"),
        ("list --store jobs.db --state dead", "waiting, scheduled"),
        ("show seven --store jobs.db", "not a job's id"),
        ("cancel --store jobs.db", "<ID|--all>"),
        ("cancel --handler echo --store jobs.db", "<ID|--all>"),
        ("retry 1 --all --store jobs.db", "cannot be used with"),
    ] {
        let (_, error) = folder.run(2, &format!("jobs {line}"));
        assert!(error.contains(cause), "{line}: {error}");
    }
    assert!(!folder.path("jobs.db").exists());
}
