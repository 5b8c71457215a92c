//! Limits on a child's memory and processor time.

use std::time::Duration;

use rootmesh_core::{Error, Handler, JobError};

use crate::processes::{ask, script, start, unruly};
use crate::support::*;

const OVERSPENT: &str = "more processor time than its `max_cpu_time`";

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "macOS has no `max_memory`")]
fn a_worker_is_refused_memory_past_its_limit_and_the_crash_names_it() {
    assert_eq!(ask(&start(unruly().max_memory(400 << 20)), "hoard"), Ok("hoard".into()));
    let mesh = start(unruly().max_memory(100 << 20));
    let JobError::Crashed { signal, cause, .. } = ask(&mesh, "hoard").unwrap_err() else { panic!() };
    assert_eq!(signal, Some(6), "{cause}");
    assert!(cause.ends_with("(its `max_memory` is 104857600 bytes)"), "{cause}");
    assert_eq!(ask(&mesh, "well"), Ok("well".into()));
}

#[test]
fn a_workers_processor_time_counts_for_each_job_alone() {
    let mesh = start(unruly().max_cpu_time(Duration::from_millis(300))).with(options().attempts(1));
    let pid = ask(&mesh, "pid");
    // Each uses a tenth of a second.
    (0..5).for_each(|_| assert_eq!(ask(&mesh, "work"), Ok("work".into())));
    assert_eq!(ask(&mesh, "pid"), pid);
    assert!(ask(&mesh, "spin").unwrap_err().to_string().contains(OVERSPENT));
    assert!(is_dead(&pid.unwrap()));
}

#[test]
fn a_commands_processor_time_counts_with_that_of_all_that_it_starts() {
    for text in ["while :; do :; done", "while :; do sh -c :; done", "(while :; do :; done) &"] {
        let handler = Handler::command(script(text).max_cpu_time(4 * MOMENT)).options(options().attempts(1));
        let error = ask(&one_worker().add_handler("child", handler).start().unwrap(), "").unwrap_err();
        assert!(matches!(error, JobError::Crashed { .. }), "{error}");
        assert!(error.to_string().contains(OVERSPENT), "{error}");
    }
}

#[test]
fn a_setting_that_cannot_work_is_refused_by_name() {
    for (setting, handler) in [
        ("processes", Handler::process(unruly().processes(0))),
        ("start_timeout", Handler::process(unruly().start_timeout(Duration::ZERO))),
        ("max_cpu_time", Handler::command(unruly().max_cpu_time(Duration::ZERO))),
        ("max_memory", Handler::command(unruly().max_memory(512))),
        ("processes", Handler::command(unruly().processes(1))),
        ("extended_frames", Handler::command(unruly().extended_frames(true))),
    ] {
        let refusal = one_worker().add_handler("child", handler).start().unwrap_err();
        assert!(matches!(refusal, Error::BadSetting { name, .. } if name == setting), "{refusal}");
    }
}
