//! Slow, oversized, malformed and numerous clients, beside one that behaves.

use std::io::{BufRead, Write};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::server::{GATE, Server, eventually};

const POST: &str = "POST /jobs/echo HTTP/1.1\r\nHost: localhost\r\n";

fn assert_serves(server: &Server) {
    assert_eq!(server.ask("POST /jobs/echo", &[], "fine").text(200), "fine");
}

#[test]
fn stalled_clients_hold_up_nobody() {
    let server = Server::start("--workers 1 --client-timeout 1h", "max_bytes = 1000");
    let starts = ["", "POST /jo", POST, &format!("{POST}Content-Length: 1000\r\n\r\nx")];
    let mut stalled: Vec<_> = (0..100).map(|_| server.connect()).collect();
    for (client, start) in stalled.iter_mut().zip(starts.iter().cycle()) {
        client.write(start);
    }
    assert_serves(&server);
    assert_eq!(stalled[3].write("x".repeat(999)).reply().text(200).len(), 1000);
}

#[test]
fn slow_headers_and_bodies_are_cut_off() {
    let server = Server::start("--client-timeout 500ms", "");
    let [mut silent, mut in_headers, mut in_body, mut dripping] = [(); 4].map(|()| server.connect());
    in_headers.write(POST);
    in_body.write(format!("{POST}Content-Length: 9\r\n\r\nx"));
    dripping.write(format!("{POST}Content-Length: 1000000\r\n\r\n"));
    let mut drip = dripping.0.get_ref().try_clone().unwrap();
    std::thread::spawn(move || {
        while drip.write_all(b"x").is_ok() {
            std::thread::sleep(Duration::from_millis(20));
        }
    });
    assert!(silent.rest().is_empty());
    assert!(in_headers.rest().is_empty());
    in_body.reply().problem(408, "too_slow");
    dripping.reply().problem(408, "too_slow");
    assert_eq!(server.get("/mesh").json(200)["counters"]["submitted"], 0);
}

#[test]
fn a_client_that_reads_no_reply_is_cut_off_but_one_that_waits_for_a_job_is_not() {
    let server = Server::start(&format!("-vv --client-timeout 500ms {GATE}"), "");
    let mut waiting = server.begin("POST /jobs/gate", &[], "patient");
    let mut deaf = server.begin("POST /jobs/echo", &[], vec![0; 48 << 20]);
    eventually(|| server.folder.read("log").contains("a connection ended").then_some(()));
    assert!(deaf.rest().len() < 48 << 20);
    server.open_gate();
    assert_eq!(waiting.reply().text(200), "patient");
}

#[test]
fn oversized_requests_are_refused_as_soon_as_that_is_known() {
    let server = Server::start("", "max_payload = 1000");
    server.connect().write(format!("{POST}Content-Length: 99999999999\r\n\r\n")).reply().problem(413, "too_large");
    let chunks = format!("258\r\n{}\r\n", "x".repeat(600)).repeat(2);
    server
        .connect()
        .write(format!("{POST}Transfer-Encoding: chunked\r\n\r\n{chunks}"))
        .reply()
        .problem(413, "too_large");
    // A client that reads only once it has written everything still gets its reply.
    server.ask("POST /jobs/echo", &[], vec![0; 16 << 20]).problem(413, "too_large");
    assert_eq!(server.ask("GET /mesh", &[&format!("Cookie: {}", "x".repeat(200_000))], "").status, 431);
    assert_eq!(server.ask("GET /mesh", &["Cookie: x"; 99], "").status, 431);
    assert_serves(&server);
}

#[test]
fn unfinished_bodies_share_one_limit_of_memory() {
    let server = Server::start("--client-timeout 1h", "max_bytes = 1000");
    let part = format!("{POST}Content-Length: 601\r\n\r\n{}", "x".repeat(600));
    for _ in 0..2 {
        let mut clients = [(); 2].map(|()| server.connect());
        for client in &mut clients {
            client.write(&part).0.get_ref().set_nonblocking(true).unwrap();
        }
        let refused = eventually(|| clients.iter().position(|client| client.0.get_ref().peek(&mut [0]).is_ok()));
        clients.iter().for_each(|client| client.0.get_ref().set_nonblocking(false).unwrap());
        assert!(clients[refused].reply().problem(503, "full").contains("max_bytes"));
        clients[1 - refused].write("x").reply().text(200);
    }
}

#[test]
fn malformed_requests_get_400_and_start_no_job() {
    let server = Server::start("", "");
    let requests = [
        "\x16\x03\x01\x02\x00\x01\r\n\r\n",
        "POST /jobs/echo HTTP/1.1\r\n\r\n",
        &format!("{POST}no colon\r\n\r\n"),
        &format!("{POST}Content-Length: -1\r\n\r\n"),
        &format!("{POST}Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx"),
        &format!("{POST}Transfer-Encoding: chunked\r\n\r\nzz\r\n"),
    ];
    for request in requests {
        assert_eq!(server.connect().write(request).reply().status, 400, "{request:?}");
    }
    let mut cut_short = server.connect();
    cut_short
        .write(format!("{POST}Content-Length: 9\r\n\r\nx"))
        .0
        .get_ref()
        .shutdown(std::net::Shutdown::Write)
        .unwrap();
    cut_short.rest();
    assert_eq!(server.get("/mesh").json(200)["counters"]["submitted"], 0);
    assert_serves(&server);
}

#[test]
fn a_connection_past_the_limit_is_told_so() {
    let server = Server::start("--max-connections 2 --client-timeout 1h", "");
    let [mut first, second] = [(); 2].map(|()| server.connect());
    assert!(server.get("/healthz").problem(503, "too_many_connections").contains("--max-connections"));
    first.send("GET /healthz", &[], "").reply().text(200);
    drop(second);
    eventually(|| (server.get("/healthz").status == 200).then_some(()));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn waiting_requests_add_no_threads() {
    let limits = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limits.maximum, ..limits }).unwrap();
    let server = Server::start("--workers 2", "");
    let threads = || std::fs::read_dir(format!("/proc/{}/task", server.child.id())).unwrap().count();
    server.until(|mesh| mesh["leader"].is_u64());
    let before = threads();
    let waiting: Vec<_> = (0..1000).map(|_| server.begin("POST /jobs/sleep", &[], crate::server::FOR_EVER)).collect();
    server.until(|mesh| mesh["unfinished"] == waiting.len());
    assert!(threads() <= before);
    drop(waiting);
    server.until(|mesh| mesh["counters"]["cancelled"] == 1000);
}

#[test]
fn replies_that_wait_for_slow_clients_count_against_max_bytes() {
    let flags = "--client-timeout 1h --handler 'export=head -c 40000000 /dev/zero'";
    let server = Server::start(flags, "max_bytes = 50_000_000");
    let mut slow = server.begin("POST /jobs/export", &[], "");
    slow.0.fill_buf().unwrap();
    let detail = server.ask("POST /jobs/export", &[], "").problem(503, "full");
    assert!(detail.contains("`max_bytes`"), "{detail}");
    assert_serves(&server);
    assert_eq!(slow.reply().body.len(), 40_000_000);
    assert_eq!(slow.send("POST /jobs/export", &[], "").reply().body.len(), 40_000_000);
}

#[test]
fn only_http_1_0_needs_no_host() {
    let server = Server::start("", "");
    assert_eq!(server.connect().write("GET /healthz HTTP/1.0\r\n\r\n").reply().text(200), "ok\n");
    for head in ["HTTP/1.1", "HTTP/1.0\r\nOrigin: http://other.example"] {
        server.connect().write(format!("GET /healthz {head}\r\n\r\n")).reply().problem(400, "bad_request");
    }
}
