//! The tasks of a run, which act out what the simulator has planned.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::model::{Report, Stage};
use crate::mesh::state::Parts;
use crate::mesh::{Task, TaskError};

pub const CAUSE: &str = "as planned";

/// So many of its attempts fail.
pub const FLY: Task<u32, Report> = Task::new("fly");
pub const JOIN: Task<Vec<Report>, Report> = Task::new("join");

/// The two tasks and their spawner.
pub fn parts(stage: &Arc<parking_lot::Mutex<Stage>>) -> Parts {
    let [of_fly, of_join, of_spawner] = [(); 3].map(|()| Arc::clone(stage));
    let fly = FLY.run_async(move |failures, job| {
        let (stage, mut polls) = (Arc::clone(&of_fly), [Poll::Pending, Poll::Ready(())].into_iter());
        async move {
            poll_fn(|_| polls.next().unwrap()).await;
            stage.lock().ran_unwanted = job.is_cancelled();
            let report = (job.id(), job.attempt(), stage.lock().node.unwrap());
            if job.attempt() <= failures { Err(TaskError::new(CAUSE)) } else { Ok(report) }
        }
    });
    let join = JOIN.run(move |inputs, job| {
        let mut stage = of_join.lock();
        stage.inputs = Some(inputs);
        Ok((job.id(), job.attempt(), stage.node.unwrap()))
    });
    Parts {
        handlers: vec![(FLY.into(), fly.handler), (JOIN.into(), join.handler)],
        spawner: Some(Box::new(move |future| of_spawner.lock().spawned = Some(future))),
        ..Parts::default()
    }
}
