//! Starting and stopping.

use std::net::TcpListener;

use rustix::process::Signal;

use crate::server::{ASYNC, FOR_EVER, GATE, Server, eventually, refusal};

#[test]
fn a_start_that_cannot_work_names_the_cause() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let cases: [(&str, &str, &[&str]); _] = [
        (&format!("--listen {address}"), "", &[&address, "in use"]),
        ("--listen 8080", "", &["8080", "ADDRESS:PORT"]),
        ("--workers 0", "", &["workers"]),
        ("--algorithm raft", "", &["raft"]),
        ("--allow-host https://jobs.example", "", &["bare name"]),
        ("--client-timeout 0s", "", &["1ms"]),
        ("", "wokers = 2", &["mesh.toml", "wokers"]),
        ("--handler a=no-such-program", "", &["\"a\"", "no-such-program"]),
        ("--process-handler a=no-such-program", "", &["no-such-program"]),
        ("--handler cat", "", &["needs a name"]),
        ("--handler a=", "", &["empty"]),
        ("--handler a/b=cat", "", &["a/b", "letters"]),
        ("--handler echo=cat", "", &["built in"]),
        ("--handler a=cat --process-handler a=cat", "", &["two flags"]),
        ("--handler 'a=sort | uniq'", "", &["no shell", "sh -c"]),
        ("--handler \"a=echo 'x\"", "", &["quote"]),
        ("--handler-option timeout=1s", "", &["NAME.timeout"]),
        ("--handler-option slep.timeout=1s", "", &["slep", "nothing to run"]),
        ("--handler-option sleep.timeout=soon", "", &["sleep", "timeout"]),
        ("--handler-option sleep.tiemout=1s", "", &["tiemout", "max_running"]),
        ("--handler-option sleep.rate=100", "", &["sleep", "rate", "100/1m"]),
        ("--handler-option sleep.rate=0/1s", "", &["rate", "one start"]),
        ("--handler-option sleep.global_max_running=0", "", &["global_max_running"]),
        ("", "handlers.a = 'cat'", &["\"a\"", "command ="]),
        ("", "handlers.a = { command = 'cat', directory = 'gone' }", &["gone"]),
        ("", "handlers.echo.schedule.cron = 'nightly'", &["echo", "nightly"]),
        (
            "",
            "handlers.echo.schedule = { cron = '0 3 * * *', timezone = 'Mars/Base' }",
            &["echo", "no zone \"Mars/Base\""],
        ),
        ("", "handlers.echo.schedule = { every = '1h', timezone = 'Asia/Tokyo' }", &["timezone", "`cron`"]),
        ("--handler a=cat --handler-option a.processes=1", "", &["only a `process`", "`processes`"]),
        ("--process-handler a=cat --handler-option a.processes=0", "", &["\"a\"", "`processes`", "at least 1"]),
        ("--handler a=cat --handler-option a.max_memory=lots", "", &["\"a\"", "max_memory", "lots"]),
        ("--handler-option echo.max_cpu_time=1s", "", &["runs no program"]),
        ("--trace nowhere/trace.json", "", &["cannot write nowhere/trace.json"]),
        ("", "handlers.echo.schedule = '5m'", &["schedule", "every ="]),
    ];
    for (flags, config, words) in cases {
        let error = refusal(flags, config, |command| command);
        assert!(words.iter().all(|word| error.contains(word)), "{flags} {config}: {error}");
    }
    assert!(refusal("", "", |command| command.env("ROOTMESH_ADMIN_TOKEN", "")).contains("ROOTMESH_ADMIN_TOKEN"));
}

#[test]
fn a_quoted_operator_is_an_argument() {
    let server = Server::start("--handler \"first=cut -d '|' -f 1\"", "");
    assert_eq!(server.ask("POST /jobs/first", &[], "a|b").text(200), "a\n");
}

#[test]
fn sigterm_refuses_new_jobs_and_finishes_the_accepted_ones() {
    let mut server = Server::start(&format!("{GATE} --client-timeout 1h"), "shutdown_timeout = '1h'");
    assert_eq!(server.get("/healthz").text(200), "ok\n");
    let (mut waiting, _idle) = (server.begin("POST /jobs/gate", &[], "done"), server.connect());
    server.until(|mesh| mesh["unfinished"] == 1);

    server.signal(Signal::TERM);
    eventually(|| (server.ask("POST /jobs/echo", &[ASYNC], "").status == 503).then_some(()));
    server.get("/healthz").problem(503, "stopping");
    server.ask("POST /jobs/echo", &[], "").problem(503, "stopping");
    server.open_gate();
    assert_eq!(waiting.reply().text(200), "done");
    assert_eq!(server.exit_code(), 0);
}

#[test]
fn the_deadline_or_a_second_signal_cuts_jobs_short() {
    for (deadline, signals) in [("50ms", &[Signal::TERM][..]), ("1h", &[Signal::TERM, Signal::INT])] {
        let mut server = Server::start("", &format!("shutdown_timeout = '{deadline}'"));
        let mut waiting = server.begin("POST /jobs/sleep", &[], FOR_EVER);
        server.until(|mesh| mesh["unfinished"] == 1);
        signals.iter().for_each(|&signal| server.signal(signal));
        waiting.reply().problem(503, "shut_down");
        assert_eq!(server.exit_code(), 1);
        assert!(server.folder.read("log").contains("cut 1 of the jobs short"));
    }
}

#[test]
fn by_default_jobs_have_thirty_seconds_to_finish() {
    let mut server = Server::start("", "");
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), 0);
    assert!(server.folder.read("log").contains("accepted jobs have 30s"));
}

#[test]
fn a_full_mesh_is_not_ready() {
    let server = Server::start("", "max_jobs = 1");
    let ticket = server.ticket("sleep", FOR_EVER);
    server.get("/healthz").problem(503, "full");
    server.ask(&format!("DELETE {ticket}"), &[], "").text(204);
    assert_eq!(server.get("/healthz").text(200), "ok\n");
}
