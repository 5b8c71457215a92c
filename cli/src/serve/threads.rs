//! The threads that serve connections. Each has a runtime of its own, and a connection stays on one.
//!
//! Every request is woken from outside, by its job's end. In a shared runtime each such wake-up also rouses a second thread
//! to look for work, and the request's memory then moves between cores.

use std::io;
use std::num::NonZero;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Each takes a few descriptors, and more would only wait for the mesh.
const MAX_THREADS: usize = 8;

struct Thread {
    runtime: Handle,
    /// Each of its tasks has a clone.
    load: Arc<()>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Thread {
    fn start() -> io::Result<Thread> {
        let (runtime, (stop, stopped)) = (Builder::new_current_thread().enable_all().build()?, oneshot::channel());
        let handle = runtime.handle().clone();
        let thread = thread::Builder::new().name("rm-http".to_owned()).spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Thread { runtime: handle, load: Arc::default(), running: Some((stop, thread)) })
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

/// Dropping them drops their tasks.
pub struct Threads(Vec<Thread>);

impl Threads {
    /// Starts one for each core.
    pub fn start() -> io::Result<Threads> {
        let count = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
        (0..count).map(|_| Thread::start()).collect::<io::Result<_>>().map(Threads)
    }

    /// Runs `task` on the thread that has the fewest.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let thread = self.0.iter().min_by_key(|thread| Arc::strong_count(&thread.load)).expect("there is a thread");
        let (load, task) = (Arc::clone(&thread.load), Box::pin(task));
        thread.runtime.spawn(async move {
            task.await;
            drop(load);
        });
    }
}
