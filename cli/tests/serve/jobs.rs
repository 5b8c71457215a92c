//! Jobs, tickets and keys, through every status.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use crate::server::{ADMIN, ASYNC, FOR_EVER, GATE, Server, eventually};

#[test]
fn any_bytes_come_back_as_they_went() {
    let server = Server::start("--handler copy=cat", "");
    let bytes: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
    for (handler, payload) in [("echo", &bytes[..]), ("copy", &bytes[..]), ("echo", &[]), ("sleep", b" 1.5\r\n")] {
        let reply = server.ask(&format!("POST /jobs/{handler}"), &[], payload);
        assert_eq!(reply.status, 200, "{handler} gave {}", reply.status);
        assert!(reply.body == payload, "{handler} gave {}", reply.status);
        assert_eq!(reply.header("content-type"), "application/octet-stream");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[test]
fn a_plain_submission_is_answered_as_one_with_a_query_or_an_escape_is() {
    let server = Server::start("", "");
    for path in ["echo", "%65cho", "echo?priority=high"] {
        let reply = server.ask(&format!("POST /jobs/{path}"), &[], "hello");
        let seen = (reply.text(200), reply.header("vary"), reply.header("cache-control"));
        assert_eq!(seen, ("hello", "prefer", "no-store"), "{path}");
    }
    for path in ["", "echo/", "echo/more"] {
        server.ask(&format!("POST /jobs/{path}"), &[], "").problem(404, "unknown_route");
    }
    server.get("/jobs/echo").problem(405, "wrong_method");
}

#[test]
fn each_failure_has_its_status() {
    let config = r#"
        max_payload = 100
        [handlers]
        fail.command = "sh -c 'echo no such luck >&2; exit 3'"
        crash = { command = ["sh", "-c", "kill -KILL $$"], attempts = 2 }
        sleep.deadline = "30ms"
    "#;
    let server = Server::start("", config);
    let post = |handler: &str, payload: &str| server.ask(&format!("POST /jobs/{handler}"), &[], payload);
    assert!(post("resize", "").problem(404, "unknown_handler").contains("\"echo\""));
    post("%ff", "").problem(400, "bad_request");
    post("echo", &"x".repeat(100)).text(200);
    assert!(post("echo", &"x".repeat(101)).problem(413, "too_large").contains("max_payload"));
    let failure = post("fail", "");
    assert!(failure.problem(422, "failed").contains("no such luck"));
    assert_eq!(failure.json(422)["exit_code"], 3);
    assert!(post("crash", "").problem(500, "crashed").contains("attempt 2"));
    assert_eq!(post("crash", "").json(500)["signal"], 9);
    post("sleep", FOR_EVER).problem(504, "timed_out");
    for (handler, payload, status, code) in
        [("fail", "", 422, "failed"), ("crash", "", 500, "crashed"), ("sleep", FOR_EVER, 504, "timed_out")]
    {
        server.collect(&server.ticket(handler, payload)).problem(status, code);
    }
    server.get("/nowhere").problem(404, "unknown_route");
    server.get("/dashboard/nothing.js").problem(404, "unknown_route");
    let wrong = server.get("/jobs/echo");
    wrong.problem(405, "wrong_method");
    assert_eq!(wrong.header("allow"), "POST");
}

#[test]
fn sleep_takes_only_a_number_of_milliseconds() {
    let server = Server::start("", "");
    for payload in ["", "soon", "-1", "NaN", "inf", "1e300"] {
        assert!(server.ask("POST /jobs/sleep", &[], payload).problem(422, "failed").contains("milliseconds"));
    }
}

#[test]
fn a_full_mesh_says_to_come_back() {
    let server = Server::start("", "max_jobs = 1");
    let ticket = server.ticket("sleep", FOR_EVER);
    assert!(server.ask("POST /jobs/echo", &[], "").problem(503, "full").contains("max_jobs"));
    server.ask(&format!("DELETE {ticket}"), &[], "").text(204);
    server.ask("POST /jobs/echo", &[], "").text(200);
}

#[test]
fn a_ticket_shows_its_state_and_then_its_result() {
    let server = Server::start(GATE, "");
    let ticket = server.ticket("gate", "later");
    assert_eq!(server.get(&ticket).json(202)["state"], "accepted");
    server.open_gate();
    assert_eq!(server.collect(&ticket).text(200), "later");
    server.ask(&format!("DELETE {ticket}"), &[], "").problem(409, "finished");
    assert_eq!(server.get(&ticket).text(200), "later");
    assert_eq!(server.ask("POST /jobs/echo", &["Prefer: Respond-Async, wait=80"], "soon").text(200), "soon");
}

#[test]
fn cancelling_a_ticket_frees_its_worker() {
    let server = Server::start("--workers 1", "");
    let ticket = server.ticket("sleep", FOR_EVER);
    server.ask(&format!("DELETE {ticket}"), &[], "").text(204);
    server.get(&ticket).problem(409, "cancelled");
    server.ask("POST /jobs/echo", &[], "").text(200);
    for method in ["GET", "DELETE"] {
        server.ask(&format!("{method} /tickets/1"), &[], "").problem(404, "unknown_ticket");
    }
}

#[test]
fn ticket_ids_are_long_and_differ_between_servers() {
    let tickets: HashSet<String> = (0..2).map(|_| Server::start("", "").ticket("echo", "")).collect();
    assert_eq!(tickets.len(), 2);
    assert!(tickets.iter().all(|ticket| ticket.len() >= "/tickets/".len() + 32), "{tickets:?}");
}

#[test]
fn results_go_when_their_time_or_memory_is_used_up() {
    let server = Server::start("", "keep_keys = '50ms'");
    let ticket = server.ticket("echo", "");
    eventually(|| (server.get(&ticket).status == 404).then_some(()));

    let server = Server::start("", "max_key_bytes = 25000");
    // Results go in the order of their jobs' ends, so each job ends before the next begins.
    let tickets = [(); 3].map(|()| {
        let ticket = server.ticket("echo", &"x".repeat(10_000));
        server.collect(&ticket);
        ticket
    });
    server.get(&tickets[0]).problem(410, "result_gone");
    assert_eq!(tickets.map(|ticket| server.get(&ticket).status), [410, 200, 200]);
}

#[test]
fn a_key_outlasts_its_result_so_its_job_does_not_run_again() {
    let server = Server::start("--handler 'charge=tee -a charges'", "max_key_bytes = 25000\nkeep_failed = '1h'");
    let (charge, payload) = (["Idempotency-Key: order-17"], "x".repeat(10_000));
    server.ask("POST /jobs/charge", &charge, &payload).text(200);
    for image in 0..3 {
        server.ask("POST /jobs/echo", &[&format!("Idempotency-Key: {image}")], &payload).text(200);
    }
    server.ask("POST /jobs/charge", &charge, &payload).problem(410, "result_gone");
    assert_eq!(server.folder.read("charges"), payload);
}

#[test]
fn a_repeated_key_gives_the_first_job() {
    let server = Server::start("--handler 'pid=sh -c \"echo $$\"'", "");
    let post = |headers: &[&str], payload| server.ask("POST /jobs/pid", headers, payload);
    let first = post(&["Idempotency-Key: a"], "");
    assert_eq!(post(&["Idempotency-Key: \"a\""], "").text(200), first.text(200));
    assert_ne!(post(&["Idempotency-Key: b"], "").text(200), first.text(200));
    post(&["Idempotency-Key: a"], "another").problem(422, "key_reused");

    let tickets = [(); 2].map(|()| post(&["Idempotency-Key: a", ASYNC], "").header("location").to_owned());
    assert_eq!(tickets[0], tickets[1]);
    assert_eq!(server.collect(&tickets[0]).text(200), first.text(200));
    post(&["Idempotency-Key: "], "").problem(400, "bad_request");
    assert!(
        post(&[&format!("Idempotency-Key: {}", "k".repeat(1025))], "").problem(400, "bad_request").contains("1024")
    );
}

#[test]
fn hanging_up_cancels_a_job_unless_it_has_a_key() {
    let server = Server::start(GATE, "");
    let keyed = server.begin("POST /jobs/gate", &["Idempotency-Key: k"], "kept");
    let plain = server.begin("POST /jobs/gate", &[], "lost");
    server.until(|mesh| mesh["unfinished"] == 2);
    // The server closes its end once it has dropped the request.
    for mut client in [keyed, plain] {
        client.0.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
        assert!(client.rest().is_empty());
    }
    server.until(|mesh| mesh["counters"]["cancelled"] == 1 && mesh["unfinished"] == 1);
    server.open_gate();
    assert_eq!(server.ask("POST /jobs/gate", &["Idempotency-Key: k"], "kept").text(200), "kept");
    server.until(|mesh| mesh["counters"]["submitted"] == 2);
}

#[test]
fn a_process_handler_stays_running_until_it_is_retired() {
    // For each request of one byte, the reply is one byte: the number of requests so far.
    let config = r#"
        [handlers.count]
        process = ["sh", "-c", 'for n in 1 2 3 4; do head -c 5 >/dev/null; printf "\0\1\0\0\0%s" $n; done']
    "#;
    let server = Server::start("--workers 1 --handler-option count.retire_after=3", config);
    let counts = [(); 4].map(|()| server.ask("POST /jobs/count", &[], "x").text(200).to_owned());
    assert_eq!(counts, ["1", "2", "3", "1"]);
}

#[test]
fn a_flag_replaces_the_command_of_the_file_and_keeps_its_options() {
    let config = "[handlers.greet]\nprocess = 'false'\ndirectory = '/'\nenv.WORD = 'hello'";
    let server =
        Server::start(r#"--handler 'greet=sh -c "echo $WORD $N $PWD"' --handler-option greet.env.N=007"#, config);
    assert_eq!(server.ask("POST /jobs/greet", &[], "").text(200), "hello 007 /\n");
}

#[test]
fn schedules_come_from_the_file_and_from_flags() {
    let config = "[handlers.a]\ncommand = 'tee -a a'\nschedule = { every = '20ms', payload = 'x' }";
    let flags = "--handler 'b=tee -a b' --handler-option 'b.schedule.cron=* * * * * *' \
        --handler-option b.schedule.payload=7";
    let server = Server::start(flags, config);
    for (file, start) in [("a", "xxx"), ("b", "7")] {
        eventually(|| std::fs::read_to_string(server.folder.path(file)).ok().filter(|text| text.starts_with(start)));
    }
}

#[test]
fn the_slots_that_pass_during_a_run_follow_it_only_with_catch_up() {
    const EVERY: Duration = Duration::from_millis(20);
    // Each run ends by closing the gate.
    let handler = r#"--handler 'one=sh -c "until rm open 2>/dev/null; do sleep 0.02; done"'"#;
    for (setting, catches_up) in [("", false), ("catch_up = true", true)] {
        let server = Server::start(handler, &format!("[handlers.one.schedule]\nevery = '20ms'\n{setting}"));
        let last_slot = || {
            let listing = server.ask("GET /admin/schedules", &[ADMIN], "").json(200);
            listing["schedules"][0]["last"].as_str().map(|time| humantime::parse_rfc3339(time).unwrap())
        };
        let first = eventually(last_slot);
        eventually(|| (SystemTime::now() > first + 3 * EVERY).then_some(()));
        server.open_gate();
        let second = eventually(|| last_slot().filter(|&slot| slot > first));
        assert_eq!(second == first + EVERY, catches_up, "{first:?} was followed by {second:?}");
    }
}

#[test]
fn a_periodic_job_that_fails_is_logged() {
    let server = Server::start("--handler nightly=false --handler-option nightly.schedule.every=50ms", "");
    eventually(|| server.folder.read("log").contains("of nightly failed").then_some(()));
}
