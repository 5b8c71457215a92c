//! Jobs in a file, through stops and kills.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::server::{ASYNC, GATE, Server, eventually, refusal};
use crate::support::Folder;

/// An address with a fixed port. Nobody else uses this host of the loopback network, so the port stays free.
fn fixed_address() -> (String, String) {
    let host = format!("127.{}.{}.1", fastrand::u8(1..), fastrand::u8(..));
    let host = if cfg!(target_os = "linux") { &host } else { "127.0.0.1" }; // The only one that macOS has.
    let address = TcpListener::bind((host, 0)).unwrap().local_addr().unwrap();
    (format!("--listen {address}"), format!("rootmesh-{}.db", address.port()))
}

fn store_in(folder: &Folder) -> String {
    format!("--store {}", folder.path("jobs.db").display())
}

#[test]
fn by_default_jobs_are_kept_in_a_private_file_that_is_named_for_the_port() {
    let (listen, name) = fixed_address();
    let mut server = Server::start(&listen, "");
    let file = server.folder.path(&name).canonicalize().unwrap();
    assert_eq!(server.output.next().unwrap().unwrap(), format!("Keeping jobs in {}", file.display()));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn port_0_and_the_word_memory_make_no_file() {
    for flags in [String::new(), format!("{} --store memory", fixed_address().0)] {
        let server = Server::start(&flags, "");
        server.collect(&server.ticket("echo", "")).text(200);
        assert_eq!(fs::read_dir(server.folder.path(".")).unwrap().count(), 2, "only the settings and the log");
    }
}

#[test]
fn a_ticket_and_a_key_outlive_a_stop_and_a_kill() {
    for signal in [Signal::TERM, Signal::KILL] {
        let folder = Folder::new();
        let flags = format!("{GATE} {}", store_in(&folder));
        let mut first = Server::start(&flags, "shutdown_timeout = '0s'");
        let ticket = first.ticket("gate", "kept");
        first.ask("POST /jobs/echo", &["Idempotency-Key: k"], "once").text(200);
        first.signal(signal);
        assert_eq!(first.child.wait().unwrap().code(), (signal == Signal::TERM).then_some(0));

        let second = Server::start(&flags, "[store]\ndurability = 'process_crash'\nmax_wal_bytes = '2 GiB'");
        assert_eq!(second.get(&ticket).json(202)["state"], "accepted");
        second.open_gate();
        assert_eq!(second.collect(&ticket).text(200), "kept");
        second.ask("POST /jobs/echo", &["Idempotency-Key: k"], "twice").problem(422, "key_reused");
    }
}

#[test]
fn a_keyed_request_that_a_stop_cuts_off_is_given_its_ticket() {
    let folder = Folder::new();
    let flags = format!("{GATE} {}", store_in(&folder));
    let first = Server::start(&flags, "shutdown_timeout = '0s'");
    let mut waiting = first.begin("POST /jobs/gate", &["Idempotency-Key: k"], "kept");
    first.until(|mesh| mesh["unfinished"] == 1);
    first.signal(Signal::TERM);
    let reply = waiting.reply();
    reply.problem(503, "shut_down");
    let second = Server::start(&flags, "");
    second.open_gate();
    assert_eq!(second.collect(reply.header("location")).text(200), "kept");
}

#[test]
fn a_request_that_waits_is_not_stored() {
    let folder = Folder::new();
    let flags = format!("{GATE} {}", store_in(&folder));
    let first = Server::start(&format!("{flags} --workers 2"), "");
    let _waiting = first.begin("POST /jobs/gate", &[], "lost");
    first.ask("POST /jobs/gate", &[ASYNC], "kept").text(202);
    first.until(|mesh| mesh["unfinished"] == 2);
    drop(first);
    let second = Server::start(&flags, "");
    assert_eq!(second.until(|mesh| mesh["backlog"]["gate"].as_u64() > Some(0))["backlog"]["gate"], 1);
}

#[test]
fn a_stored_job_is_cancelled_from_another_server_and_its_failure_is_logged_where_it_ran() {
    let folder = Folder::new();
    let runner = Server::start(&format!("{GATE} --handler deny=false {}", store_in(&folder)), "");
    let front = Server::start(&store_in(&folder), "");
    let ticket = runner.ticket("gate", "");
    front.ask(&format!("DELETE {ticket}"), &[], "").text(204);
    runner.collect(&ticket).problem(409, "cancelled");
    front.ticket("deny", "");
    eventually(|| runner.folder.read("log").contains("of deny failed").then_some(()));
}

#[test]
fn a_store_that_cannot_be_used_stops_the_start() {
    for (flags, config, words) in [
        ("--store mesh.toml", "workers = 1", "mesh.toml\" is not a Rootmesh store"),
        ("--store absent/jobs.db", "", "absent/jobs.db"),
        ("--store jobs.db --nats 127.0.0.1:0", "", "cannot be used with"),
        ("--store memory --cluster demo", "", "cannot be used with"),
        ("", "store.durability = 'none'", "power_cut"),
        ("", "store = 'jobs.db'", "--store"),
    ] {
        let error = refusal(flags, config, |command| command);
        assert!(error.contains(words), "{flags} {config}: {error}");
    }
    let ((listen, name), folder) = (fixed_address(), Folder::new());
    fs::create_dir(folder.path(&name)).unwrap();
    folder.write("mesh.toml", "");
    let error = refusal(&listen, "", |command| command.current_dir(folder.path(".")));
    assert!(error.contains("--store FILE to keep jobs elsewhere, or --store memory"), "{error}");
}

#[test]
fn the_servers_of_a_file_share_a_rate_that_counts_waiting_requests_too() {
    let folder = Folder::new();
    let flags = format!("{} --handler-option echo.rate=2/h --handler-option echo.deadline=2s", store_in(&folder));
    let servers = [Server::start(&flags, ""), Server::start(&flags, "")];
    servers.iter().for_each(|server| _ = server.ask("POST /jobs/echo", &[], "").text(200));
    servers[0].ask("POST /jobs/echo", &[], "").problem(504, "timed_out");
}
