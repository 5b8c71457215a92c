use rootmesh_core::{Handler, JobError, Mesh, NodeId, Program, Progress};
use rootmesh_tests::procfs;

use crate::support::*;

pub fn unruly() -> Program {
    Program::new(env!("CARGO_BIN_EXE_unruly-worker"))
}

pub fn script(text: &str) -> Program {
    Program::new("sh").args(["-c", text])
}

pub fn start(program: Program) -> Mesh {
    one_worker().abandon_after(PATIENCE).add_handler("child", Handler::process(program)).start().unwrap()
}

pub fn ask(mesh: &Mesh, request: impl Into<Vec<u8>>) -> Result<String, JobError> {
    outcome(mesh.submit("child", request).unwrap()).map(|reply| String::from_utf8(reply).unwrap())
}

#[test]
fn one_child_serves_job_after_job_through_errors_and_stray_prints() {
    let mesh = start(unruly());
    let pid = ask(&mesh, "pid");
    assert_eq!(ask(&mesh, "fail"), Err(JobError::failed("as asked")));
    for request in ["print".to_owned(), String::new(), "large".repeat(1_000_000)] {
        assert!(ask(&mesh, request.clone()) == Ok(request));
    }
    assert_eq!(ask(&mesh, "pid"), pid);
}

#[test]
fn a_child_that_dies_is_replaced_and_the_crash_carries_its_status_and_last_words() {
    let mesh = start(unruly());
    let JobError::Crashed { attempts, signal, error_output, .. } = ask(&mesh, "abort").unwrap_err() else { panic!() };
    assert_eq!((attempts, signal, &*error_output), (3, Some(6), "last words\n"));
    assert!(matches!(ask(&mesh, "exit"), Err(JobError::Crashed { exit_code: Some(7), .. })));
    assert_eq!(ask(&mesh, "well"), Ok("well".into()));
}

#[test]
fn a_child_that_hangs_is_killed_and_the_job_follows_its_attempts() {
    let mesh = start(unruly());
    let pid = ask(&mesh, "pid").unwrap();
    assert_eq!(ask(&mesh.with(options().timeout(4 * MOMENT)), "hang"), Err(JobError::TimedOut));
    assert_eq!((ask(&mesh, "well"), mesh.snapshot().counters.retried), (Ok("well".into()), 2));
    assert!(is_dead(&pid));
}

#[test]
fn a_child_that_dies_between_jobs_costs_the_next_no_attempt() {
    let mesh = start(unruly()).with(options().attempts(1));
    let pid = ask(&mesh, "pid").unwrap();
    let process = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
    rustix::process::kill_process(process, rustix::process::Signal::KILL).unwrap();
    eventually("it died", || is_dead(&pid));
    assert_ne!(ask(&mesh, "pid").unwrap(), pid);
}

#[test]
fn a_child_is_retired_after_its_number_of_jobs() {
    let mesh = start(unruly().retire_after(2));
    let [a, b, c, d] = [(); 4].map(|()| ask(&mesh, "pid").unwrap());
    assert_eq!(a, b);
    assert_ne!(b, c);
    assert_eq!(c, d);
    assert!(is_dead(&a));
}

#[test]
fn a_child_that_breaks_the_framing_is_killed_with_the_reason() {
    for (text, reason) in [
        ("echo hello; sleep 1000", "byte 104"),
        (r"printf '\0\377\377\377\377'; sleep 1000", "announced a reply of 4294967295 bytes"),
        (r"printf '\3\0\0\0\0'; sleep 1000", "needs `extended_frames`"),
        (r"printf '\0\1\0\0\0ab'; sleep 1000", "1 bytes after its reply"),
        (r"printf '\0\0\0\0\0'; sleep 1000", "before it had read the request"),
    ] {
        let error = ask(&start(script(text)), vec![0; 1 << 20]).unwrap_err();
        assert!(matches!(error, JobError::Crashed { .. }), "{error}");
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_child_that_stops_reading_blocks_only_its_own_job_until_the_deadline() {
    let mesh = start(script("sleep 1000"));
    assert_eq!(ask(&mesh.with(options().deadline(4 * MOMENT)), vec![0; 1 << 20]), Err(JobError::TimedOut));
    assert_eq!(outcome(mesh.submit_fn(|_| "free").unwrap()), Ok("free"));
}

#[test]
fn a_child_that_cannot_start_is_retried_with_back_off_and_its_jobs_fail_with_the_cause() {
    assert!(ask(&start(Program::new("no-such-worker")), "").unwrap_err().to_string().contains("\"no-such-worker\""));

    let folder = tempfile::tempdir().unwrap();
    let mesh = start(script("echo >> starts; echo no licence >&2; exit 1").current_dir(folder.path()));
    let tickets = mesh.submit_batch("child", [""; 200]).unwrap();
    assert!(tickets.into_iter().all(|ticket| outcome(ticket).unwrap_err().to_string().ends_with("no licence")));
    assert!(std::fs::read(folder.path().join("starts")).unwrap().len() < 20);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn a_flood_of_error_output_costs_no_memory_and_nothing_is_left_afterwards() {
    alone(|| {
        let (memory, descriptors) = (procfs::resident_bytes(), procfs::descriptors());
        let mesh = start(unruly());
        assert_eq!(ask(&mesh, "flood"), Ok("flood".into()));
        assert!(procfs::resident_bytes() < memory + (16 << 20));
        mesh.crash(NodeId(2)).unwrap();
        assert!(matches!(ask(&mesh, "abort"), Err(JobError::Crashed { signal: Some(6), .. })));
        ask(&mesh, "pid").unwrap();
        mesh.shutdown();
        assert_eq!((procfs::children(), procfs::descriptors()), (vec![], descriptors));
    });
}

#[test]
fn a_crash_carries_nothing_that_the_child_wrote_for_earlier_jobs() {
    let mesh = start(unruly()).with(options().attempts(1));
    ask(&mesh, "print").unwrap();
    let JobError::Crashed { error_output, .. } = ask(&mesh, "abort").unwrap_err() else { panic!() };
    assert_eq!(error_output, "last words\n");
}

#[test]
fn a_worker_sees_the_hosts_id_key_attempt_and_uid() {
    let mesh = start(unruly());
    let neighbour = outcome(mesh.submit_fn(|job| job.uid()).unwrap()).unwrap();
    assert_eq!(ask(&mesh, "large".repeat(100_000)).unwrap().len(), 500_000);
    // Within a mesh, uids differ as ids do.
    let uid = rootmesh_core::JobUid(neighbour.0 ^ 1 ^ 3);
    assert_eq!(ask(&mesh.with(options().key("k")), "who"), Ok(format!("3 Some(\"k\") 2 {uid}")));
}

#[test]
fn a_worker_named_by_relative_paths_restarts_after_the_host_has_moved() {
    alone(|| {
        std::env::set_current_dir(std::path::Path::new(env!("CARGO_BIN_EXE_unruly-worker")).parent().unwrap()).unwrap();
        let [unused, by_argument] = [Program::new("./unruly-worker"), script("./unruly-worker")].map(start);
        ask(&by_argument, "well").unwrap();
        std::env::set_current_dir("/").unwrap();
        assert!(matches!(ask(&by_argument, "exit"), Err(JobError::Crashed { exit_code: Some(7), .. })));
        assert_eq!([ask(&unused, "well"), ask(&by_argument, "well")], [Ok("well".into()), Ok("well".into())]);
    });
}

#[test]
fn at_shutdown_an_idle_worker_gets_to_end_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("trap '' TERM; {}; touch ended", env!("CARGO_BIN_EXE_unruly-worker"));
    let mesh = start(script(&text).current_dir(folder.path()));
    ask(&mesh, "well").unwrap();
    mesh.shutdown();
    assert!(folder.path().join("ended").exists());
}

#[test]
fn the_extended_frames_carry_the_job_and_its_deadline() {
    let mesh = start(unruly().extended_frames(true));
    assert!(ask(&mesh.with(options().key("k")), "who").unwrap().starts_with("1 Some(\"k\") 2 "));
    assert_eq!(ask(&mesh, "large".repeat(100_000)).unwrap().len(), 500_000);
    let limits = [options(), options().timeout(NEVER), options().timeout(2 * NEVER).deadline(NEVER / 2)];
    let deadlines = limits.map(|limit| ask(&mesh.with(limit), "deadline").unwrap());
    assert_eq!(deadlines, ["None minutes", "Some(60) minutes", "Some(30) minutes"]);
}

#[test]
fn a_permanent_error_ends_the_attempts_in_the_extended_frames_only() {
    let retries = |extended, request| {
        let mesh = start(unruly().extended_frames(extended)).with(options().retry_on_error(true));
        (ask(&mesh, request).unwrap_err().to_string(), mesh.snapshot().counters.retried)
    };
    assert_eq!(retries(true, "refuse"), ("never".into(), 0));
    assert_eq!(retries(true, "fail"), ("as asked".into(), 2));
    assert_eq!(retries(false, "refuse"), ("never".into(), 2));
}

#[test]
fn a_workers_progress_reaches_the_ticket_and_a_flood_of_it_can_be_cancelled() {
    let text = format!("trap '' TERM; exec {}", env!("CARGO_BIN_EXE_unruly-worker"));
    let mesh = start(script(&text).extended_frames(true));
    let ticket = mesh.submit("child", "report").unwrap();
    eventually("it reported", || ticket.progress() == Some(Progress { done: 3, total: 10 }));
    ticket.cancel();
    assert_eq!(ask(&mesh, "well"), Ok("well".into()));
}

#[test]
fn a_report_of_the_wrong_length_breaks_the_framing() {
    let mesh = start(script(r"printf '\4\2\0\0\0ab'; sleep 1000").extended_frames(true));
    assert!(ask(&mesh, "").unwrap_err().to_string().contains("reported progress in 2 bytes, not 16"));
}
