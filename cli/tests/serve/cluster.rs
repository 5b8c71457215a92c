//! Servers as members of a cluster, on a real NATS server on loopback.

use std::fs;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::Value;

use crate::server::{ASYNC, FOR_EVER, GATE, Server, eventually, refusal};
use crate::support::Folder;

const PASSWORD: &str = "hunter-two";
const SETTINGS: &str = "[cluster]\nlease = '4s'\n";

pub struct Nats {
    child: Child,
    address: String,
    folder: Folder,
}

impl Nats {
    pub fn start() -> Nats {
        let program = std::env::var_os("NATS_SERVER").expect("set NATS_SERVER to what .ci/nats-server.sh prints");
        let (folder, mut command) = (Folder::new(), Command::new(program));
        command.args("-js -a 127.0.0.1 -p -1 -sd data --ports_file_dir . --user mesh --pass".split(' ')).arg(PASSWORD);
        let child = command.current_dir(folder.path(".")).stderr(Stdio::null()).spawn().unwrap();
        let mut nats = Nats { child, address: String::new(), folder };
        let read = |entry: fs::DirEntry| serde_json::from_slice::<Value>(&fs::read(entry.path()).ok()?).ok();
        let ports = eventually(|| fs::read_dir(nats.folder.path(".")).unwrap().flatten().find_map(read));
        nats.address = ports["nats"][0].as_str().unwrap().trim_start_matches("nats://").to_owned();
        nats
    }

    pub fn url(&self) -> String {
        format!("nats://mesh:{PASSWORD}@{}", self.address)
    }

    fn member(&self, flags: &str, config: &str) -> Server {
        Server::start(&format!("--nats {} --cluster demo {flags}", self.url()), &format!("{config}\n{SETTINGS}"))
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The `cluster` of the first snapshot with this many members, one of which leads.
fn settled(server: &Server, members: usize) -> Value {
    server.until(|mesh| {
        let all = mesh["cluster"]["members"].as_array().unwrap();
        all.len() == members && all.iter().any(|member| member["id"] == mesh["cluster"]["leader"])
    })["cluster"]
        .take()
}

#[test]
fn cluster_flags_that_cannot_work_stop_the_start() {
    for (flags, config, word) in [
        ("--cluster demo", "", "--nats"),
        ("--nats-ca ca.pem", "", "--nats"),
        ("--nats 127.0.0.1:0 --nats-ca gone.pem", "", "gone.pem"),
        ("--nats 127.0.0.1:0 --nats-credentials gone.creds", "", "gone.creds"),
        ("--nats 127.0.0.1:0 --nats-ca /dev/null", "", "--nats-ca: /dev/null is not in PEM"),
        ("--nats 127.0.0.1:0 --nats-credentials /dev/null", "", "--nats-credentials: /dev/null lacks"),
        ("--nats 127.0.0.1:0", "cluster.leese = '1s'", "leese"),
    ] {
        let error = refusal(flags, config, |command| command.env_remove("ROOTMESH_NATS_URL"));
        assert!(error.contains(word), "{flags}: {error}");
    }
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn a_request_to_any_member_runs_where_its_handler_is() {
    let nats = Nats::start();
    let (front, back) = (nats.member("", ""), nats.member("--handler 'upper=tr a-z A-Z' --handler fail=false", ""));
    assert_eq!(front.ask("POST /jobs/upper", &[], "far").text(200), "FAR");
    assert_eq!(front.collect(&front.ticket("upper", "later")).text(200), "LATER");
    front.ask("POST /jobs/fail", &[], "").problem(422, "failed");
    assert!(front.ask("POST /jobs/nothing", &[], "").problem(404, "unknown_handler").contains("upper"));
    assert!(front.ask("POST /jobs/echo", &[], vec![0; 2 << 20]).problem(413, "too_large").contains("NATS"));

    for member in [&front, &back] {
        assert_eq!(member.ask("POST /jobs/upper", &["Idempotency-Key: k"], "once").text(200), "ONCE");
        member.ask("POST /jobs/upper", &["Idempotency-Key: k"], "twice").problem(422, "key_reused");
    }
    let succeeded = [&front, &back].map(|member| member.get("/mesh").json(200)["counters"]["succeeded"].take());
    assert_eq!(succeeded, [0, 3]);
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn the_snapshot_and_the_metrics_follow_the_members_and_their_leader() {
    let nats = Nats::start();
    let mut members = vec![nats.member("", ""), nats.member("", "")];
    let views: Vec<Value> = members.iter().map(|member| settled(member, 2)).collect();
    assert_ne!(views[0]["member"], views[1]["member"]);
    assert_eq!(views[0]["leader"], views[1]["leader"]);
    for (member, view) in members.iter().zip(&views) {
        let metrics = member.checked_metrics();
        let leads = u8::from(view["member"] == view["leader"]);
        for sample in ["members 2", &format!("leader{{member={}}} 1", view["leader"]), &format!("is_leader {leads}")] {
            assert!(metrics.contains(&format!("\nrootmesh_cluster_{sample}\n")), "{sample} in {metrics}");
        }
    }

    let mut leader = members.remove(views.iter().position(|view| view["member"] == view["leader"]).unwrap());
    leader.signal(Signal::TERM);
    assert_eq!(leader.exit_code(), 0);
    let next = settled(&members[0], 1);
    assert_eq!(next["leader"], next["member"]);
    assert!(next["epoch"].as_u64() > views[0]["epoch"].as_u64());

    drop(nats);
    members[0].until(|mesh| mesh["cluster"]["connected"] == false);
    members[0].get("/healthz").problem(503, "no_cluster");
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn a_stopping_member_hands_back_what_outlasts_its_time_and_answers_those_who_wait() {
    let nats = Nats::start();
    let config = "shutdown_timeout = '1h'";
    let (mut front, mut first) = (nats.member("", config), nats.member(GATE, "shutdown_timeout = '0s'"));
    let mut waiting = front.begin("POST /jobs/gate", &[], "through");
    first.until(|mesh| mesh["unfinished"] == 1);
    first.signal(Signal::TERM);
    assert_eq!(first.exit_code(), 0);

    front.signal(Signal::TERM);
    eventually(|| (front.get("/healthz").status == 503).then_some(()));
    front.ask("POST /jobs/echo", &[], "").problem(503, "stopping");
    let second = nats.member(GATE, "");
    second.open_gate();
    assert_eq!(waiting.reply().text(200), "through");
    assert_eq!(front.exit_code(), 0);
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn hanging_up_and_cancelling_stop_the_job_and_make_room() {
    let nats = Nats::start();
    let member = nats.member("--workers 1", "max_jobs = 1");
    let waiting = member.begin("POST /jobs/sleep", &[], FOR_EVER);
    member.until(|mesh| mesh["unfinished"] == 1);
    member.ask("POST /jobs/echo", &[ASYNC], "").problem(503, "full");
    drop(waiting);
    member.until(|mesh| mesh["counters"]["cancelled"] == 1);

    let ticket = member.ticket("sleep", FOR_EVER);
    member.until(|mesh| mesh["unfinished"] == 1);
    member.ask(&format!("DELETE {ticket}"), &[], "").text(204);
    member.get(&ticket).problem(409, "cancelled");
    member.ask("POST /jobs/echo", &[], "").text(200);
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn the_password_reaches_no_log_page_or_handler() {
    let nats = Nats::start();
    let flags = "-vvv --cluster demo --handler env=env";
    let mut member = Server::start_with(flags, "", |command| command.env("ROOTMESH_NATS_URL", nats.url()));
    for line in ["POST /jobs/env", "GET /mesh", "GET /metrics"] {
        assert!(!member.ask(line, &[], "").text(200).contains(PASSWORD), "{line}");
    }
    member.signal(Signal::TERM);
    assert_eq!(member.exit_code(), 0);
    assert!(!member.folder.read("log").contains(PASSWORD));

    let error = refusal(&format!("-vvv --nats nats://mesh:mistyped@{}", nats.address), "", |command| command);
    assert!(error.contains("refused the credentials"), "{error}");
    assert!(!error.contains("mistyped"), "{error}");
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn health_follows_the_room_for_results() {
    let nats = Nats::start();
    let settings = "shutdown_timeout = '0s'\n[cluster]\nmax_result_bytes = 2048";
    let member = Server::start(&format!("--nats {} --handler fail=false", nats.url()), settings);
    for _ in 0..4 {
        member.ask("POST /jobs/echo", &[], vec![b'x'; 900]).text(200);
    }
    member.get("/healthz").text(200);
    // Errors are never dropped.
    (0..20).for_each(|_| drop(member.ticket("fail", "")));
    let reply = eventually(|| Some(member.get("/healthz")).filter(|reply| reply.status == 503));
    assert!(reply.problem(503, "no_cluster").contains("rootmesh_RESULTS is full"));
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn a_failure_of_tls_names_the_flags() {
    let nats = Nats::start();
    let error = refusal(&format!("--nats tls://{}", nats.address), "", |command| command);
    assert!(error.contains("does not offer TLS"), "{error}");
    assert!(error.contains("--nats-ca"), "{error}");
}

#[test]
#[ignore = "needs a NATS server; .ci/checks/cluster.sh runs it"]
fn a_ticket_answers_on_every_member_and_after_its_own_has_stopped() {
    let nats = Nats::start();
    let (mut first, other) = (nats.member("", ""), nats.member("", ""));
    let ticket = first.ticket("echo", "anywhere");
    assert_eq!(other.collect(&ticket).text(200), "anywhere");
    first.signal(Signal::TERM);
    assert_eq!(first.exit_code(), 0);
    assert_eq!(nats.member("", "").collect(&ticket).text(200), "anywhere");
}
