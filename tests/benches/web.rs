//! `rootmesh serve` under wrk: its rate beside a bare axum route, and its threads while requests wait.
//!
//! It needs `wrk` and the release build, which `run.sh` provides. It reads Linux's `/proc`.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::serve::ListenerExt;
use rootmesh_tests::bench::{Comparison, wanted};

const WAITING: u64 = 5000;

/// A child process that ends with its owner.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The server, and its address.
fn rootmesh_serve() -> (Owned, String) {
    let rootmesh = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("rootmesh");
    let mut command = Command::new(rootmesh);
    command.args(["serve", "--listen", "127.0.0.1:0"]).stdout(Stdio::piped());
    let mut server = Owned(command.spawn().expect("run `cargo build --release` first"));
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, line.split_once("http://").unwrap().1.to_owned())
}

fn bare_axum(runtime: &tokio::runtime::Runtime) -> String {
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let router = axum::Router::new().route("/jobs/echo", axum::routing::post(async |body: Bytes| body));
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap());
    runtime.spawn(axum::serve(listener, router.into_make_service()).into_future());
    address
}

fn script_posting(folder: &Path, payload: &str) -> PathBuf {
    let script = folder.join("post.lua");
    fs::write(&script, format!("wrk.method = 'POST'\nwrk.body = '{payload}'\n")).unwrap();
    script
}

fn wrk(script: &Path, connections: u64, seconds: u64, url: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 8192 && exec wrk "$@""#, "wrk", "-t1", "--timeout", "60s"]);
    command.args([format!("-c{connections}"), format!("-d{seconds}s")]).arg("-s").arg(script).arg(url);
    command
}

fn nanoseconds_per_request(script: &Path, connections: u64, address: &str) -> f64 {
    let output = wrk(script, connections, 1, &format!("http://{address}/jobs/echo")).output().unwrap();
    assert!(output.status.success(), "is wrk installed? {}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(!report.contains("Non-2xx"), "{report}");
    assert!(!report.contains("Socket errors"), "{report}");
    let rate = report.lines().find_map(|line| line.strip_prefix("Requests/sec:")).unwrap();
    1e9 / rate.trim().parse::<f64>().unwrap()
}

fn unfinished(address: &str) -> u64 {
    let (mut stream, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET /mesh HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
    stream.read_to_string(&mut reply).unwrap();
    let mesh: serde_json::Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
    mesh["unfinished"].as_u64().unwrap()
}

fn waiting_requests(folder: &Path) {
    let (server, address) = rootmesh_serve();
    let show = |when: &str| {
        let status = fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
        println!("  {when:<28} {:>4} threads {:>12} resident", field("Threads:"), field("VmRSS:"));
    };
    println!("waiting requests");
    show(&format!("{} waiting", unfinished(&address)));
    let mut clients = wrk(&script_posting(folder, "3600000"), WAITING, 60, &format!("http://{address}/jobs/sleep"));
    let (_clients, start) = (Owned(clients.stdout(Stdio::null()).spawn().unwrap()), Instant::now());
    while unfinished(&address) < WAITING {
        assert!(start.elapsed() < Duration::from_secs(30), "wrk did not get {WAITING} requests in");
        std::thread::sleep(Duration::from_millis(20));
    }
    show(&format!("{} waiting", unfinished(&address)));
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let ((_server, ours), bare) = (rootmesh_serve(), bare_axum(&runtime));
    let script = script_posting(folder.path(), &"x".repeat(64));
    for connections in [64, 256, 1] {
        Comparison::new(format!("echo of 64 bytes, wrk -c{connections}"), "ns")
            .with("rootmesh serve", || nanoseconds_per_request(&script, connections, &ours))
            .with("bare axum", || nanoseconds_per_request(&script, connections, &bare))
            .run(5);
    }
    if wanted("waiting requests") {
        waiting_requests(folder.path());
    }
}
