//! Tokens, origins and host names.

use rustix::process::Signal;

use crate::server::{ADMIN, ASYNC, Server, TOKEN};

const CONTROLS: [&str; 4] = ["POST /nodes", "DELETE /nodes/1", "POST /nodes/1/crash", "POST /load?jobs=1"];

fn assert_untouched(server: &Server) {
    let mesh = server.get("/mesh").json(200);
    let counts = ["submitted", "crashes", "kills", "joins"].map(|name| mesh["counters"][name].as_u64().unwrap());
    assert_eq!(counts, [0, 0, 0, 4]);
}

#[test]
fn controls_need_the_whole_admin_token_in_its_header() {
    let server = Server::start("--nodes 4", "");
    for line in CONTROLS {
        for credentials in ["", "Bearer", "Bearer open-sesam", "Bearer open-sesame!", "Basic open-sesame", TOKEN] {
            let reply = server.ask(line, &[&format!("Authorization: {credentials}")], "");
            reply.problem(401, "unauthorized");
            assert_eq!(reply.header("www-authenticate"), "Bearer");
        }
    }
    server.ask(&format!("POST /nodes?token={TOKEN}"), &[], "").problem(401, "unauthorized");
    assert_untouched(&server);
    server.ask("POST /nodes", &["authorization: bearer open-sesame"], "").text(201);
}

#[test]
fn without_a_token_a_random_one_is_printed() {
    let tokens = [(); 2].map(|()| {
        let mut server = Server::start_with("", "", |command| command.env_remove("ROOTMESH_ADMIN_TOKEN"));
        let token = server.output.next().unwrap().unwrap().strip_prefix("Admin token: ").unwrap().to_owned();
        server.ask("POST /nodes", &[&format!("Authorization: Bearer {token}")], "").text(201);
        token
    });
    assert_ne!(tokens[0], tokens[1]);
}

#[test]
fn beyond_loopback_jobs_and_tickets_need_a_token() {
    let server = Server::start("--listen 0.0.0.0:0", "");
    assert!(server.address.starts_with("127.0.0.1:"));
    let ticket = server.ask("POST /jobs/echo", &[ADMIN, ASYNC], "").header("location").to_owned();
    for line in ["POST /jobs/echo", &format!("GET {ticket}"), &format!("DELETE {ticket}")] {
        server.ask(line, &[], "").problem(401, "unauthorized");
    }
    assert_eq!(server.ask("POST /jobs/echo", &[ADMIN], "in").text(200), "in");
}

#[test]
fn the_job_token_submits_jobs_and_controls_nothing() {
    let server = Server::start_with("", "", |command| command.env("ROOTMESH_JOB_TOKEN", "only-jobs"));
    server.ask("POST /jobs/echo", &[], "").problem(401, "unauthorized");
    server.ask("POST /jobs/echo", &["Authorization: Bearer only-jobs"], "").text(200);
    for line in CONTROLS {
        server.ask(line, &["Authorization: Bearer only-jobs"], "").problem(401, "unauthorized");
    }
}

#[test]
fn the_token_reaches_no_log_page_or_handler() {
    let mut server = Server::start("-vvv --handler env=env", "");
    server.ask("POST /nodes", &[ADMIN], "").text(201);
    for line in ["POST /jobs/env", "GET /", "GET /mesh", "GET /metrics", "GET /dashboard/activity"] {
        assert!(!server.ask(line, &[ADMIN], "").text(200).contains(TOKEN), "{line}");
    }
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), 0);
    let log = server.folder.read("log");
    assert!(log.contains("Joined"));
    assert!(!log.contains(TOKEN));
    assert!(server.output.next().is_none());
}

#[test]
fn another_origin_or_host_name_is_refused_even_with_the_token() {
    let server = Server::start("--nodes 4 --allow-host jobs.example", "");
    let foreign: [(&[&str], &str); 8] = [
        (&["Origin: http://other.example"], "foreign_origin"),
        (&["Origin: null"], "foreign_origin"),
        (&["Origin: http://127.0.0.1:1"], "foreign_origin"),
        (&["Host: jobs.example", "Origin: http://jobs.example.other.example"], "foreign_origin"),
        (&["Host: other.example:80", "Origin: http://other.example:80"], "foreign_host"),
        (&["Host: localhost.other.example"], "foreign_host"),
        (&["Host: 127.0.0.1.other.example"], "foreign_host"),
        (&["Host: "], "foreign_host"),
    ];
    for (headers, code) in foreign {
        for line in CONTROLS.into_iter().chain(["POST /jobs/echo", "OPTIONS /jobs/echo", "GET /mesh"]) {
            let reply = server.ask(line, &[headers, &[ADMIN]].concat(), "");
            reply.problem(403, code);
            assert_eq!(reply.header("access-control-allow-origin"), "");
        }
    }
    assert_untouched(&server);
    for host in [&server.address, "localhost:8080", "[::1]", "[::1]:8080", "Jobs.Example"] {
        server.ask("POST /jobs/echo", &[&format!("Host: {host}"), &format!("Origin: https://{host}")], "").text(200);
    }
    assert!(server.get("/").header("content-security-policy").contains("frame-ancestors 'none'"));
}

#[test]
fn a_request_chooses_no_argument() {
    let server = Server::start("--handler 'count=sh -c \"echo $#\"'", "");
    server.ask("POST /jobs/count?arg=x", &[], "").problem(400, "bad_request");
    assert_eq!(server.ask("POST /jobs/count?priority=high", &[], "; touch x $(touch x)").text(200), "0\n");
    server.ask("POST /jobs/count%20x", &[], "").problem(404, "unknown_handler");
    assert!(!server.folder.path("x").exists());
}
