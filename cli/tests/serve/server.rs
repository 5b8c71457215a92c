//! Starts a server in a folder of its own, and kills it when the test ends.

use std::fs::File;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::client::{Client, PATIENCE, Reply};
use crate::support::Folder;

pub const TOKEN: &str = "open-sesame";
pub const ADMIN: &str = "Authorization: Bearer open-sesame";
pub const ASYNC: &str = "Prefer: respond-async";
pub const WAIT: &str = "Prefer: wait=80";
/// A payload for `sleep` that outlasts any test.
pub const FOR_EVER: &str = "3600000";
/// A handler that runs until the test calls [`Server::open_gate`], and then echoes.
pub const GATE: &str = r#"--handler 'gate=sh -c "until [ -e open ]; do sleep 0.02; done; cat"'"#;

pub struct Server {
    pub child: Child,
    pub output: Lines<BufReader<ChildStdout>>,
    pub address: String,
    pub folder: Folder,
}

/// `rootmesh serve` with `flags`, split as a shell would, and with `config` as its settings file.
pub fn command(folder: &Folder, flags: &str, config: &str) -> Command {
    folder.write("mesh.toml", config);
    let mut command = Command::new(env!("CARGO_BIN_EXE_rootmesh"));
    command.args(["serve", "--config", "mesh.toml"]).args(shell_words::split(flags).unwrap());
    if !flags.contains("--listen") {
        command.args(["--listen", "127.0.0.1:0"]);
    }
    command.current_dir(folder.path(".")).env("ROOTMESH_ADMIN_TOKEN", TOKEN).env_remove("ROOTMESH_JOB_TOKEN");
    command.stdout(Stdio::piped()).stderr(File::create(folder.path("log")).unwrap());
    command
}

/// Asks until `check` has an answer. Another process has no event to wait on.
#[track_caller]
pub fn eventually<T>(mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = check() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "it never came true");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The error of a start that must fail.
#[track_caller]
pub fn refusal(flags: &str, config: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> String {
    let mut server = Server::spawn(flags, config, adjust);
    assert!(server.output.next().is_none(), "it started with {flags} {config}");
    assert_eq!(server.exit_code(), 2);
    server.folder.read("log")
}

impl Server {
    pub fn start(flags: &str, config: &str) -> Server {
        Server::start_with(flags, config, |command| command)
    }

    pub fn start_with(flags: &str, config: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Server {
        let mut server = Server::spawn(flags, config, adjust);
        let line = server.output.next().unwrap_or_else(|| panic!("{}", server.folder.read("log"))).unwrap();
        server.address = line.split_once("http://").unwrap().1.to_owned();
        server
    }

    fn spawn(flags: &str, config: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> Server {
        let folder = Folder::new();
        let mut child = adjust(&mut command(&folder, flags, config)).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Server { child, output, address: String::new(), folder }
    }

    pub fn connect(&self) -> Client {
        Client::connect(&self.address)
    }

    /// Sends a request, and leaves its reply to be read.
    pub fn begin(&self, line: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Client {
        let mut client = self.connect();
        client.send(line, headers, body);
        client
    }

    #[track_caller]
    pub fn ask(&self, line: &str, headers: &[&str], body: impl AsRef<[u8]>) -> Reply {
        self.begin(line, headers, body).reply()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &[], "")
    }

    /// The path of a new asynchronous job's ticket.
    #[track_caller]
    pub fn ticket(&self, handler: &str, payload: &str) -> String {
        let reply = self.ask(&format!("POST /jobs/{handler}"), &[ASYNC], payload);
        reply.text(202);
        reply.header("location").to_owned()
    }

    #[track_caller]
    pub fn collect(&self, ticket: &str) -> Reply {
        self.ask(&format!("GET {ticket}"), &[WAIT], "")
    }

    /// The first snapshot that `holds` for.
    #[track_caller]
    pub fn until(&self, holds: impl Fn(&Value) -> bool) -> Value {
        let mut client = self.connect();
        eventually(|| Some(client.send("GET /mesh", &[], "").reply().json(200)).filter(&holds))
    }

    /// The metrics, which `promtool` must find faultless.
    #[track_caller]
    pub fn checked_metrics(&self) -> String {
        let reply = self.get("/metrics");
        assert!(reply.header("content-type").starts_with("text/plain; version=0.0.4"));
        self.folder.write("metrics", reply.text(200));
        let metrics = File::open(self.folder.path("metrics")).unwrap();
        let verdict = Command::new("promtool").args(["check", "metrics"]).stdin(metrics).output().unwrap();
        assert!(verdict.status.success(), "{}", String::from_utf8_lossy(&verdict.stderr));
        self.folder.read("metrics")
    }

    pub fn open_gate(&self) {
        self.folder.write("open", "");
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn exit_code(&mut self) -> i32 {
        eventually(|| self.child.try_wait().unwrap()).code().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
