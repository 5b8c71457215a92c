//! What the log tells the operator by default, and what a client is not told.

use crate::server::{Server, eventually};

/// A worker that logs each request of six bytes, logs again after its reply, and dies on `crash!`.
const WORKER: &str = r#"[handlers.parse]
attempts = 1
process = ["sh", "-c", '''
while text=$(head -c 10 | tail -c 6) && [ "$text" ]; do
    echo "got $text" >&2
    [ "$text" != crash! ] || kill -KILL $$
    printf '\0\0\0\0\0'
    until [ -e open ]; do sleep 0.02; done
    echo "after $text" >&2
done''']
"#;

fn await_log(server: &Server, words: &str) {
    eventually(|| server.folder.read("log").contains(words).then_some(()));
}

#[test]
fn a_workers_lines_reach_the_log_even_between_jobs_and_no_crash_reply() {
    let server = Server::start("--workers 1", WORKER);
    server.ask("POST /jobs/parse", &[], "secret").text(200);
    await_log(&server, "parse: got secret\n");
    server.open_gate();
    await_log(&server, "parse: after secret\n");
    let detail = server.ask("POST /jobs/parse", &[], "crash!").problem(500, "crashed");
    assert_eq!(detail, "crashed on attempt 1: killed by signal 9 (SIGKILL)");
    await_log(&server, "job 2 of parse failed: \"crashed on attempt 1: sh was killed by signal 9");
}

#[test]
fn a_commands_lines_reach_the_log_as_text() {
    let server = Server::start("--handler 'say=sh -c \"cat >&2\"'", "");
    server.ask("POST /jobs/say", &[], "one\n\x1b[2Jtwo").text(200);
    await_log(&server, "say: one\n");
    await_log(&server, "say: \\u{1b}[2Jtwo\n");
}

#[test]
fn a_failed_job_whose_ticket_nobody_fetches_is_logged() {
    let server = Server::start("--handler deny=false", "");
    server.ticket("deny", "");
    await_log(&server, "job 1 of deny failed: \"the command exited with status 1\"");
}
