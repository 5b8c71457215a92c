use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rootmesh_core::{Builder, Handler, Job, JobError, Mesh, NodeId, Program};
use rootmesh_tests::procfs;
use rustix::process::{Pid, Signal, kill_process_group};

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
    assert!(error.to_string().contains("sh was killed by signal 11 (SIGSEGV)"));
    assert!(error.to_string().ends_with("\nlast words"));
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
fn no_child_or_grandchild_outlives_a_host_that_is_killed_though_it_has_forked_a_helper() {
    if is_alone() {
        let file = std::env::var("FAMILY").unwrap();
        let mesh = with_script(one_worker(), &family(file.as_ref()));
        let ticket = mesh.submit("sh", "").unwrap();
        let family = members(file.as_ref());
        if let fork::Fork::Child = fork::fork().unwrap() {
            // The helper stays until the test closes its input.
            let _ = rustix::io::read(std::io::stdin(), &mut [0]);
            std::process::exit(0);
        }
        println!("\nfamily: {}", family.join(" "));
        ticket.wait().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut host =
        rerun().env("FAMILY", folder.path().join("pids")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let _keeps_the_helper = host.stdin.take();
    let mut lines = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let family = lines.find_map(|line| line.strip_prefix("family: ").map(String::from)).unwrap();
    assert!(!family.split(' ').any(is_dead));
    host.kill().and_then(|()| host.wait()).unwrap();
    eventually("the family died", || family.split(' ').all(is_dead));
}

#[test]
fn no_child_outlives_a_host_whose_whole_group_is_killed_after_the_child_has_signalled_its_own() {
    if is_alone() {
        let script = format!("trap '' TERM; kill -TERM 0; {}", family(std::env::var("FAMILY").unwrap().as_ref()));
        with_script(one_worker(), &script).submit("sh", "").unwrap().wait().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pids");
    let mut host = rerun().env("FAMILY", &file).stdout(Stdio::null()).process_group(0).spawn().unwrap();
    let family = members(&file);
    kill_process_group(Pid::from_child(&host), Signal::KILL).unwrap();
    host.wait().unwrap();
    eventually("the family died", || family.iter().all(|pid| is_dead(pid)));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn a_command_that_ends_is_killed_or_cannot_start_leaves_no_process_or_descriptor() {
    alone(|| {
        let descriptors = procfs::descriptors();
        let programs = ["true", "kill -KILL 0"].map(|script| Program::new("sh").args(["-c", script]));
        for program in programs.into_iter().chain([Program::new("no-such-program")]) {
            let mesh = one_worker().add_handler("it", Handler::command(program)).start().unwrap();
            let _ = outcome(mesh.submit("it", "").unwrap());
            assert_eq!(procfs::children(), [0; 0]);
        }
        eventually("all descriptors were closed", || procfs::descriptors() == descriptors);
    });
}

/// What a script prints, run by a handler and by `run_command`, which start a child in different ways.
fn printed_both_ways(script: &'static str) -> [String; 2] {
    let mesh = with_script(one_worker(), script);
    let by_closure = mesh.submit_fn(move |job| {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        job.run_command(command, b"").unwrap().stdout
    });
    [outcome(mesh.submit("sh", "").unwrap()), outcome(by_closure.unwrap())]
        .map(|output| String::from_utf8(output.unwrap()).unwrap())
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn a_child_starts_with_no_blocked_or_ignored_signal_and_only_its_own_descriptors() {
    if !is_alone() {
        return assert_passes(rerun_after("trap '' HUP INT USR1; exec 7< /dev/null"));
    }
    let signals = "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n";
    assert_eq!(printed_both_ways("exec grep -E 'Sig(Blk|Ign)' /proc/self/status"), [signals; 2]);
    assert!(Path::new("/proc/self/fd/7").exists());
    assert_eq!(printed_both_ways("ls /proc/$$/fd; true"), ["0\n1\n2\n"; 2]);
}

#[test]
fn a_handler_gets_its_job_and_none_of_our_secrets_in_its_environment() {
    if !is_alone() {
        return assert_passes(rerun_after("export ROOTMESH_NATS_URL=nats://me:secret@host ROOTMESH_JOB_KEY=outer"));
    }
    let script = "echo ${ROOTMESH_NATS_URL-none} ${ROOTMESH_JOB_KEY-none} $ROOTMESH_JOB_ATTEMPT ${#ROOTMESH_JOB_UID}";
    let mesh = with_script(one_worker(), script);
    assert_eq!(outcome(mesh.submit("sh", "").unwrap()).unwrap(), b"none none 1 36\n");
    assert_eq!(outcome(mesh.with(options().key("k")).submit("sh", "").unwrap()).unwrap(), b"none k 1 36\n");
}

#[test]
fn a_script_with_no_first_line_for_the_kernel_runs_in_the_shell() {
    let folder = tempfile::tempdir().unwrap();
    // Another thread's child could hold a file that we wrote ourselves open, and it could then not be run.
    let write = "echo 'echo got $1' > plain; chmod +x plain";
    assert!(Command::new("sh").args(["-c", write]).current_dir(&folder).status().unwrap().success());
    let handler = Handler::command(Program::new("plain").args(["it"]).env("PATH", folder.path()));
    let mesh = one_worker().add_handler("plain", handler).start().unwrap();
    assert_eq!(outcome(mesh.submit("plain", "").unwrap()).unwrap(), b"got it\n");
}

#[test]
fn a_filter_that_outlives_its_command_is_waited_for() {
    let script = "exec bash -c 'exec > >(while kill -0 $$; do sleep 0.01; done 2> /dev/null; tr a-z A-Z); echo late'";
    assert_eq!(printed_both_ways(script), ["LATE\n"; 2]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid")]
fn a_process_that_takes_over_from_its_command_gets_the_whole_payload() {
    let mesh = with_script(one_worker(), "exec setsid --fork wc -c");
    assert_eq!(outcome(mesh.submit("sh", vec![0; 3_000_000]).unwrap()).unwrap(), b"3000000\n");
}

#[test]
fn a_filter_is_waited_for_past_the_idle_limit_and_a_process_that_only_lies_about_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file");
    let script =
        format!("exec bash -c 'echo slow > >(exec > {} 2>&1; sleep 4; cat); sleep 1000 & echo $!'", file.display());
    let mesh = with_script(one_worker(), &script);
    let sleeper = outcome(mesh.submit("sh", "").unwrap()).unwrap();
    assert_eq!(std::fs::read_to_string(file).unwrap(), "slow\n");
    assert!(is_dead(str::from_utf8(&sleeper).unwrap()));
}

#[test]
fn a_command_may_clean_up_before_it_is_killed_and_its_worker_is_not_abandoned_for_that() {
    let folder = tempfile::tempdir().unwrap();
    let [file, cleaned] = ["pids", "cleaned"].map(|name| folder.path().join(name));
    let script = format!("trap 'touch {}' TERM; {}; while :; do sleep 1; done", cleaned.display(), family(&file));
    let mesh = with_script(one_worker().abandon_after(20 * MOMENT), &script);
    let ticket = mesh.submit("sh", "").unwrap();
    let family = members(&file);
    ticket.cancel();
    assert_eq!(outcome(mesh.submit_fn(move |_| family.iter().all(|pid| is_dead(pid))).unwrap()), Ok(true));
    assert!(cleaned.exists());
    assert_eq!(mesh.snapshot().counters.abandoned, 0);
}

#[test]
fn a_command_whose_output_is_refused_may_clean_up_though_it_writes_more() {
    let folder = tempfile::tempdir().unwrap();
    let script = "sleep 1000 & trap 'echo more; sleep 0.3; touch cleaned' TERM; echo first; wait";
    let program = Program::new("sh").args(["-c", script]).current_dir(folder.path());
    let refuse = |_: &[u8]| Err(std::io::Error::other("no room"));
    let run =
        move |job: &Job<'_>| job.run_program(&program, [Box::new(refuse), Box::new(refuse)]).unwrap_err().to_string();
    let mesh = one_worker().start().unwrap();
    assert_eq!(outcome(mesh.submit_fn(run).unwrap()), Ok("no room".into()));
    assert!(folder.path().join("cleaned").exists());
}

#[test]
fn a_job_runs_again_only_once_its_lost_command_has_cleaned_up() {
    let folder = tempfile::tempdir().unwrap();
    let [file, lock] = ["pids", "lock"].map(|name| folder.path().join(name));
    let first = format!("touch {0}; trap 'sleep 0.3; rm {0}; exit' TERM; {1}", lock.display(), family(&file));
    let script = format!("if [ -e {} ]; then test ! -e {}; else {first}; fi", file.display(), lock.display());
    let mesh = with_script(one_worker(), &script);
    let ticket = mesh.submit("sh", "").unwrap();
    members(&file);
    mesh.crash(NodeId(2)).unwrap();
    assert_eq!(outcome(ticket), Ok(vec![]));
}
