use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use rootmesh_core::{Builder, Handler, JobError, Mesh, NodeId, Program};

use crate::support::*;

fn with_script(builder: Builder, script: &str) -> Mesh {
    builder.add_handler("sh", Handler::command(Program::new("sh").args(["-c", script]))).start().unwrap()
}

/// A script that starts a grandchild, writes both ids to `file` and hangs.
fn family(file: &Path) -> String {
    format!("sleep 1000 & echo $$ $! > {0}.new; mv {0}.new {0}; wait", file.display())
}

fn members(file: &Path) -> Vec<String> {
    eventually("the family started", || file.exists());
    std::fs::read_to_string(file).unwrap().split_whitespace().map(String::from).collect()
}

#[test]
fn a_payload_larger_than_any_pipe_goes_through_a_command() {
    let payload: Vec<u8> = (0..3_000_000u32).map(|n| n as u8).collect();
    let mesh = with_script(one_worker(), "cat");
    assert!(outcome(mesh.submit("sh", payload.clone()).unwrap()) == Ok(payload.clone()));
    let deaf = with_script(one_worker(), "printf unread");
    assert_eq!(outcome(deaf.submit("sh", payload).unwrap()).unwrap(), b"unread");
}

#[test]
fn a_status_other_than_zero_is_the_jobs_own_error() {
    let mesh = with_script(one_worker(), "echo bad input >&2; exit 3");
    let error = outcome(mesh.submit("sh", "").unwrap()).unwrap_err();
    assert!(matches!(error, JobError::Failed { exit_code: Some(3), .. }));
    assert_eq!(
        (&*error.to_string(), mesh.snapshot().counters.retried),
        ("the command exited with status 3\nbad input", 0)
    );
}

#[test]
fn death_by_a_signal_is_a_crash_that_costs_no_worker() {
    let mesh = with_script(one_worker(), "echo last words >&2; kill -SEGV $$");
    let error = outcome(mesh.submit("sh", "").unwrap()).unwrap_err();
    assert!(matches!(error, JobError::Crashed { attempts: 3, signal: Some(11), .. }));
    assert!(
        error.to_string().contains("sh was killed by signal 11 (SIGSEGV)")
            && error.to_string().ends_with("\nlast words")
    );
    assert_eq!(mesh.snapshot().counters.worker_restarts, 0);
}

#[test]
fn endless_output_is_refused_at_the_limit() {
    let mesh = with_script(one_worker().max_payload(100_000), "yes");
    assert!(outcome(mesh.submit("sh", "").unwrap()).unwrap_err().to_string().contains("limit of 100000"));
}

#[test]
fn the_whole_process_group_dies_with_its_job_its_node_or_its_mesh() {
    let ends: [fn(&Mesh, &rootmesh_core::Ticket); 3] =
        [|_, ticket| assert!(ticket.cancel()), |mesh, _| mesh.kill(NodeId(2)).unwrap(), |mesh, _| _ = mesh.shutdown()];
    for end in ends {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("pids");
        let mesh = with_script(one_worker(), &family(&file));
        let ticket = mesh.submit("sh", "").unwrap();
        let family = members(&file);
        end(&mesh, &ticket);
        eventually("the family died", || family.iter().all(|pid| is_dead(pid)));
    }
}

#[test]
fn a_command_past_its_deadline_is_killed_and_its_worker_goes_on() {
    let mesh = with_script(one_worker().abandon_after(NEVER), "sleep 1000");
    assert_eq!(outcome(mesh.with(options().deadline(4 * MOMENT)).submit("sh", "").unwrap()), Err(JobError::TimedOut));
    assert_eq!(outcome(mesh.submit_fn(|_| "free").unwrap()), Ok("free"));
}

#[test]
fn no_child_or_grandchild_outlives_a_host_that_is_killed() {
    if is_alone() {
        let file = std::env::var("FAMILY").unwrap();
        // Its first read returns only once the host has tied it.
        let mesh = with_script(one_worker(), &format!("cat; {}", family(file.as_ref())));
        let ticket = mesh.submit("sh", "").unwrap();
        println!("\nfamily: {}", members(file.as_ref()).join(" "));
        ticket.wait().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut host = rerun().env("FAMILY", folder.path().join("pids")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let family = lines.find_map(|line| line.strip_prefix("family: ").map(String::from)).unwrap();
    assert!(!family.split(' ').any(is_dead));
    host.kill().and_then(|()| host.wait()).unwrap();
    eventually("the family died", || family.split(' ').all(is_dead));
}
