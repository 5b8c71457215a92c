//! The tests.

use std::fs::{self, File};
use std::thread;
use std::time::{Duration, Instant};

use libtest_mimic::Trial;
use parking_lot::Mutex;
use rootmesh_core::{Handler, JobError, JobOptions, Mesh, Program, Ticket};
use tempfile::{TempDir, tempdir};

use crate::roles::{command, program};

/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const FAMILY: [&str; 2] = ["parent", "grandchild"];

/// Lists the tests under their own names.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub fn all() -> Vec<Trial> {
            vec![$(Trial::test(stringify!($test), || {
                $test();
                Ok(())
            })),*]
        }
    };
}

tests![
    large_input_and_output_pass_without_deadlock,
    input_that_is_never_read_holds_nothing_up,
    a_closure_runs_a_command,
    a_chosen_status_is_a_failure_and_an_exception_is_a_crash,
    a_time_out_ends_the_whole_family,
    a_cancellation_ends_the_whole_family,
    a_killed_host_takes_the_whole_family_with_it,
    a_filter_that_outlives_its_command_is_waited_for,
    a_process_that_only_lies_about_is_ended,
    arguments_stay_text,
    a_batch_file_is_found_without_its_ending_and_its_arguments_stay_text,
    a_missing_program_is_named,
    a_secret_is_withheld_however_its_name_is_written,
    one_worker_serves_any_bytes_job_after_job_through_stray_prints,
    a_worker_that_crashes_or_hangs_is_replaced,
    what_an_idle_worker_prints_is_logged,
    a_worker_goes_on_loading_when_its_job_is_cancelled_and_never_sees_it,
];

fn start(handler: Handler) -> Mesh {
    let handler = handler.options(JobOptions::new().attempts(1));
    Mesh::builder().workers(1).shutdown_timeout(Duration::ZERO).add_handler("child", handler).start().unwrap()
}

fn outcome<T>(ticket: Ticket<T>) -> Result<T, JobError> {
    assert!(ticket.done_within(PATIENCE), "the job never got its outcome");
    ticket.wait()
}

fn ask(mesh: &Mesh, input: &str) -> Result<String, JobError> {
    outcome(mesh.submit("child", input).unwrap()).map(|output| String::from_utf8(output).unwrap())
}

fn run(program: Program, input: &str) -> Result<String, JobError> {
    ask(&start(Handler::command(program)), input)
}

fn every_byte() -> Vec<u8> {
    (0..=255).cycle().take(3_000_000).collect()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

fn await_start(folder: &TempDir, names: &[&str]) {
    eventually("they started", || names.iter().all(|name| folder.path().join(name).exists()));
}

fn is_alive(folder: &TempDir, name: &str) -> bool {
    File::open(folder.path().join(name)).unwrap().try_lock().is_err()
}

fn await_end(folder: &TempDir, names: &[&str]) {
    eventually("they ended", || !names.iter().any(|name| is_alive(folder, name)));
}

fn large_input_and_output_pass_without_deadlock() {
    for role in ["copy", "shout first"] {
        let mesh = start(Handler::command(program(role)));
        assert!(outcome(mesh.submit("child", every_byte()).unwrap()).unwrap() == every_byte(), "{role}");
        assert_eq!(ask(&mesh, ""), Ok(String::new()));
    }
}

fn input_that_is_never_read_holds_nothing_up() {
    assert_eq!(run(program("words"), &"x".repeat(3_000_000)), Ok("[]".into()));
}

fn a_closure_runs_a_command() {
    let mesh = Mesh::builder().workers(1).start().unwrap();
    let output = outcome(mesh.submit_fn(|job| job.run_command(command("exit"), b"3").unwrap()).unwrap()).unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), &b"last words"[..]));
}

fn a_chosen_status_is_a_failure_and_an_exception_is_a_crash() {
    for code in [3, -1] {
        let error = run(program("exit"), &code.to_string()).unwrap_err();
        let JobError::Failed { message, exit_code, .. } = error else { panic!("{error:?}") };
        assert_eq!((message, exit_code), (format!("the command exited with status {code}\nlast words"), Some(code)));
    }
    let error = run(program("exit"), &0xC000_00FD_u32.cast_signed().to_string()).unwrap_err();
    let JobError::Crashed { cause, .. } = error else { panic!("{error:?}") };
    assert!(cause.ends_with("was killed by exception 0xC00000FD (stack overflow)"), "{cause}");
}

fn a_time_out_ends_the_whole_family() {
    // On a slow machine the time may be up before the family is there.
    for seconds in [2, 10, 50] {
        let folder = tempdir().unwrap();
        let mesh = start(Handler::command(program("parent").current_dir(folder.path())));
        let limited = mesh.with(JobOptions::new().timeout(Duration::from_secs(seconds)));
        assert_eq!(ask(&limited, ""), Err(JobError::TimedOut));
        if FAMILY.iter().all(|name| folder.path().join(name).exists()) {
            return await_end(&folder, &FAMILY);
        }
    }
    panic!("the family never started");
}

fn a_cancellation_ends_the_whole_family() {
    let folder = tempdir().unwrap();
    let mesh = start(Handler::command(program("parent").current_dir(folder.path())));
    let ticket = mesh.submit("child", "").unwrap();
    await_start(&folder, &FAMILY);
    ticket.cancel();
    await_end(&folder, &FAMILY);
}

fn a_killed_host_takes_the_whole_family_with_it() {
    let folder = tempdir().unwrap();
    let mut host = command("host").arg("parent").current_dir(&folder).spawn().unwrap();
    await_start(&folder, &FAMILY);
    assert_eq!(FAMILY.map(|name| is_alive(&folder, name)), [true; 2]);
    host.kill().unwrap();
    host.wait().unwrap();
    await_end(&folder, &FAMILY);
}

fn a_filter_that_outlives_its_command_is_waited_for() {
    assert_eq!(run(program("leave a filter"), ""), Ok("late".into()));
}

fn a_process_that_only_lies_about_is_ended() {
    let folder = tempdir().unwrap();
    assert_eq!(run(program("leave a sleeper").current_dir(folder.path()), ""), Ok(String::new()));
    await_end(&folder, &["grandchild"]);
}

fn arguments_stay_text() {
    let words = ["", "two words", "\"quoted\"", r"ends in\", r#"\\" "#, "%PATH%", "a & b", "line\nbreak", "größe"];
    assert_eq!(run(program("words").args(words), ""), Ok(format!("{words:?}")));
}

fn a_batch_file_is_found_without_its_ending_and_its_arguments_stay_text() {
    let folder = tempdir().unwrap();
    let script = format!("@\"{}\" %*\r\n", std::env::current_exe().unwrap().display());
    fs::write(folder.path().join("forward.cmd"), script).unwrap();
    // The host's own is called `Path` or `PATH`.
    let batch = Program::new("forward").env("path", folder.path()).env(crate::roles::VARIABLE, "words");
    assert_eq!(batch.check(), Ok(()));
    // `%NAME%` is left out: Wine's `cmd.exe` expands it in spite of the standard library's escape.
    let words = ["two words", "a & echo injected", "b|c", "d>e", "\"& echo injected"];
    assert_eq!(run(batch.clone().args(words), ""), Ok(format!("{words:?}")));
    let error = run(batch.args(["line\nbreak"]), "").unwrap_err().to_string();
    assert!(error.contains("a batch file cannot get an argument with a line break"), "{error}");
}

fn a_missing_program_is_named() {
    let error = run(Program::new("no-such-program"), "").unwrap_err().to_string();
    assert!(error.contains("\"no-such-program\""), "{error}");
}

fn a_secret_is_withheld_however_its_name_is_written() {
    let output = command("host").arg("token").env("Rootmesh_Job_Token", "secret").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "None");
}

fn one_worker_serves_any_bytes_job_after_job_through_stray_prints() {
    for extended in [false, true] {
        let mesh = start(Handler::process(program("worker").extended_frames(extended)));
        let id = ask(&mesh, "id").unwrap();
        for request in ["print", "", "\r\n\n\x1a"].repeat(20) {
            assert_eq!(ask(&mesh, request), Ok(request.into()));
        }
        assert!(outcome(mesh.submit("child", every_byte()).unwrap()).unwrap() == every_byte());
        assert_eq!(ask(&mesh, "id"), Ok(id));
    }
}

fn a_worker_that_crashes_or_hangs_is_replaced() {
    let folder = tempdir().unwrap();
    let mesh = start(Handler::process(program("worker").current_dir(folder.path())));
    let error = ask(&mesh, "crash").unwrap_err();
    let JobError::Crashed { cause, error_output, .. } = error else { panic!("{error:?}") };
    assert!(cause.ends_with("(access violation)"), "{cause}");
    assert_eq!(error_output, "last words");

    let hanging = mesh.submit("child", "hang").unwrap();
    await_start(&folder, &["worker"]);
    hanging.cancel();
    await_end(&folder, &["worker"]);
    assert_eq!(ask(&mesh, "well"), Ok("well".into()));
}

fn what_an_idle_worker_prints_is_logged() {
    static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            LINES.lock().push(record.args().to_string());
        }
        fn flush(&self) {}
    }
    log::set_logger(&Logger).unwrap();
    log::set_max_level(log::LevelFilter::Info);
    let folder = tempdir().unwrap();
    let mesh = start(Handler::process(program("worker").current_dir(folder.path())));
    ask(&mesh, "print later").unwrap();
    fs::write(folder.path().join("now"), "").unwrap();
    eventually("the line was logged", || LINES.lock().iter().any(|line| line == "child: between jobs"));
    assert_eq!(ask(&mesh, "print"), Ok("print".into()));
    assert_eq!(mesh.shutdown().abandoned, 0);
}

fn a_worker_goes_on_loading_when_its_job_is_cancelled_and_never_sees_it() {
    let folder = tempdir().unwrap();
    let mesh = start(Handler::process(program("slow worker").current_dir(folder.path())));
    let first = mesh.submit("child", "crash").unwrap();
    await_start(&folder, &["started"]);
    let id = fs::read_to_string(folder.path().join("started")).unwrap();
    first.cancel();
    outcome(mesh.submit_fn(|_| "the worker is free").unwrap()).unwrap();
    fs::write(folder.path().join("loaded"), "").unwrap();
    assert_eq!(ask(&mesh, "id"), Ok(id));
}
