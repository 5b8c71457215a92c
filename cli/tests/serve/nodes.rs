//! The snapshot, the control of nodes, and jobs while nodes die.

use std::thread;

use serde_json::Value;

use crate::server::{ADMIN, Server, eventually};

fn ids(mesh: &Value, role: &str) -> Vec<u64> {
    let nodes = mesh["nodes"].as_array().unwrap().iter();
    nodes.filter(|node| node["role"] == role).map(|node| node["id"].as_u64().unwrap()).collect()
}

#[test]
fn nodes_are_added_crashed_and_killed() {
    let server = Server::start("--nodes 5", "");
    let control = |line: &str| server.ask(line, &[ADMIN], "");
    let mesh = server.until(|mesh| mesh["leader"].is_u64());
    assert_eq!((ids(&mesh, "root").len(), ids(&mesh, "leaf").len(), mesh.get("cluster")), (2, 3, None));

    assert_eq!(control("POST /nodes").json(201)["id"], 6);
    control("POST /nodes/6/crash").text(204);
    server.until(|mesh| mesh["nodes"][5]["incarnation"] == 1);

    let kill = format!("DELETE /nodes/{}", mesh["leader"]);
    control(&kill).text(204);
    let next = server.until(|mesh| mesh["leader"].is_u64());
    assert_ne!(next["leader"], mesh["leader"]);
    assert!(next["epoch"].as_u64() > mesh["epoch"].as_u64());
    control(&kill).problem(404, "unknown_node");
    control("POST /nodes/99/crash").problem(404, "unknown_node");
    control("DELETE /nodes/first").problem(400, "bad_request");
    eventually(|| server.get("/dashboard/activity").text(200).contains("killed").then_some(()));
}

#[test]
fn with_one_node_the_server_is_not_ready_and_jobs_wait_for_another() {
    let server = Server::start("--nodes 2", "");
    server.ask("DELETE /nodes/2", &[ADMIN], "").text(204);
    server.get("/healthz").problem(503, "too_few_nodes");
    let ticket = server.ticket("echo", "at last");
    server.ask("POST /nodes", &[ADMIN], "").text(201);
    assert_eq!(server.collect(&ticket).text(200), "at last");
    server.get("/healthz").text(200);
}

#[test]
fn test_load_is_counted_in_the_metrics() {
    let server = Server::start("", "");
    for query in ["", "?jobs=0", "?jobs=10001", "?jobs=many"] {
        server.ask(&format!("POST /load{query}"), &[ADMIN], "").problem(400, "bad_request");
    }
    server.ask("POST /load?jobs=20", &[ADMIN], "").text(202);
    server.until(|mesh| mesh["counters"]["succeeded"] == 20);
    let counted = "rootmesh_job_latency_seconds_count{handler=\"sleep\"} 20\n";
    eventually(|| server.get("/metrics").text(200).contains(counted).then_some(()));
}

#[test]
#[ignore = "needs Prometheus' promtool; .ci/checks/web.sh runs it"]
fn prometheus_accepts_the_metrics() {
    let server = Server::start("--handler fail=false", "");
    for handler in ["echo", "fail"] {
        server.ask(&format!("POST /jobs/{handler}"), &[], "");
    }
    server.ask("POST /nodes/1/crash", &[ADMIN], "").text(204);
    assert!(server.checked_metrics().contains("rootmesh_jobs_total{handler=\"fail\",outcome=\"failed\"} 1\n"));
}

#[test]
fn every_described_route_gives_a_described_status() {
    let server = Server::start("", "");
    let description = server.get("/openapi.json").json(200);
    let mut operations = 0;
    for (path, item) in description["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap().iter().filter(|(key, _)| *key != "parameters") {
            let line = format!(
                "{} {}",
                method.to_uppercase(),
                path.replace("{handler}", "echo").replace("{name}", "sleep").replace("{id}", "99")
            );
            for headers in [&[][..], &[ADMIN], &["Origin: null"]] {
                let reply = server.ask(&line, headers, "");
                assert!(operation["responses"].get(reply.status.to_string()).is_some(), "{line}: {}", reply.status);
                assert!(reply.status != 404 || reply.json(404)["code"] != "unknown_route", "{line}");
            }
            operations += 1;
        }
    }
    assert_eq!(operations, 24);
}

#[test]
fn twenty_thousand_requests_get_their_own_answers_while_nodes_crash() {
    const CLIENTS: usize = 64;
    const REQUESTS: usize = 20_000;
    let server = Server::start("--nodes 9 --min-roots 3 --workers-per-node 2", "max_restarts = 100000");
    let client = |first: usize| {
        let mut client = server.connect();
        for number in (first..REQUESTS).step_by(CLIENTS) {
            // Some take a while, so that a dying leaf holds jobs.
            let (line, payload) = match number % 5 {
                0 => ("POST /jobs/sleep", format!("2.{number:05}")),
                _ => ("POST /jobs/echo", format!("request {number}")),
            };
            assert_eq!(client.send(line, &[], &payload).reply().text(200), payload);
        }
    };
    let mut rounds = 0;
    thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|first| scope.spawn(move || client(first))).collect();
        let (mut random, mut done) = (fastrand::Rng::with_seed(8), 0);
        let is_running = || !clients.iter().all(|client| client.is_finished());
        while is_running() {
            let mesh = server.until(|mesh| {
                let is_whole = ids(mesh, "root").len() >= 3 && ids(mesh, "leaf").len() >= 5 && mesh["leader"].is_u64();
                is_whole && (mesh["counters"]["succeeded"].as_u64() > Some(done + 100) || !is_running())
            });
            done = mesh["counters"]["succeeded"].as_u64().unwrap();
            let mut any = |role| random.choice(ids(&mesh, role)).unwrap();
            let victim = [any("leaf"), any("root"), mesh["leader"].as_u64().unwrap()][rounds % 3];
            server.ask(&format!("POST /nodes/{victim}/crash"), &[ADMIN], "").text(204);
            rounds += 1;
        }
    });
    let counters = &server.get("/mesh").json(200)["counters"];
    assert_eq!([&counters["submitted"], &counters["succeeded"], &counters["crashes"]], [REQUESTS, REQUESTS, rounds]);
    assert!(rounds >= 9, "{counters}");
    assert_ne!(counters["reassigned"], 0, "{counters}");
    assert!(counters["elections"].as_u64() > Some(3), "{counters}");
}
