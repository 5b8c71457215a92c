//! Reads ahead on a thread of its own, so that outputs appear while the input is silent, and its end is known early.

use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, unbounded};
use parking_lot::{Condvar, Mutex};

use super::lists::Stream;
use crate::commands::run::task::Task;

/// What a task and each of its rows cost besides their text, roughly.
const TASK_BYTES: usize = 48;
const ROW_BYTES: usize = 64;

pub struct Feed {
    /// It ends after an error. Call [`Feed::note_taken`] with each task.
    pub tasks: Receiver<anyhow::Result<Task>>,
    ahead: Arc<Ahead>,
}

struct Ahead {
    most: usize,
    bytes: Mutex<usize>,
    /// Signalled at half of `most`, so that the reader is not woken for each task.
    has_room: Condvar,
}

impl Feed {
    /// `at_end` hears how many tasks there were.
    pub fn start(stream: Stream<Task>, most: usize, at_end: impl FnOnce(u64) + Send + 'static) -> Feed {
        let ahead = Arc::new(Ahead { most, bytes: Mutex::new(0), has_room: Condvar::new() });
        let ((sender, tasks), own) = (unbounded(), Arc::clone(&ahead));
        thread::spawn(move || {
            let mut count = 0;
            for task in stream {
                let Ok(cost) = task.as_ref().map(cost) else { return drop(sender.send(task)) };
                let mut bytes = own.bytes.lock();
                *bytes += cost;
                if sender.send(task).is_err() {
                    return;
                } else if *bytes > most {
                    own.has_room.wait_while(&mut bytes, |bytes| *bytes > most / 2);
                }
                count += 1;
            }
            at_end(count);
        });
        Feed { tasks, ahead }
    }

    pub fn note_taken(&self, task: &Task) {
        let mut bytes = self.ahead.bytes.lock();
        *bytes -= cost(task);
        if *bytes <= self.ahead.most / 2 {
            self.ahead.has_room.notify_one();
        }
    }
}

fn cost(task: &Task) -> usize {
    TASK_BYTES + task.rows.iter().map(|row| ROW_BYTES + row.bytes()).sum::<usize>()
}
