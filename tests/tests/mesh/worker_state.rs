use std::rc::Rc;
use std::thread::{self, ThreadId};

use crossbeam_channel::{Sender, unbounded};
use rootmesh_core::{Handler, JobError};

use crate::support::*;

/// The `Rc` keeps it from being `Send`.
struct Decoder {
    jobs: Rc<u8>,
    tell: Sender<(&'static str, ThreadId)>,
}

impl Drop for Decoder {
    fn drop(&mut self) {
        self.tell.send(("dropped", thread::current().id())).unwrap();
    }
}

#[test]
fn state_is_built_kept_and_dropped_on_its_workers_thread_and_rebuilt_after_a_crash() {
    let (tell, told) = unbounded();
    let build = move || {
        tell.send(("built", thread::current().id()))?;
        Ok(Decoder { jobs: Rc::new(0), tell: tell.clone() })
    };
    let count = Handler::with_state(build, |decoder, job| {
        if job.payload() == b"crash" && job.attempt() == 1 {
            job.crash("spoiled");
        }
        *Rc::make_mut(&mut decoder.jobs) += 1;
        Ok(vec![*decoder.jobs])
    });
    let mesh = one_worker().abandon_after(PATIENCE).add_handler("count", count).start().unwrap();
    let counts = ["", "", "crash", ""].map(|payload| outcome(mesh.submit("count", payload).unwrap()).unwrap()[0]);
    assert_eq!(counts, [1, 2, 1, 2]);
    mesh.shutdown();
    let events: Vec<_> = told.try_iter().collect();
    let threads = |what| events.iter().filter(move |event| event.0 == what).map(|event| event.1);
    assert_eq!((threads("built").count(), events.len()), (2, 4));
    assert!(threads("built").all(|built| threads("dropped").any(|dropped| dropped == built)));
}

#[test]
fn a_job_whose_state_cannot_be_built_fails_with_the_cause() {
    let handler = Handler::with_state(|| Err::<(), _>("no licence".into()), |(), job| echo(job));
    let mesh = one_worker().add_handler("decode", handler).start().unwrap();
    assert_eq!(outcome(mesh.submit("decode", "").unwrap()), Err(JobError::failed("no licence")));
}
