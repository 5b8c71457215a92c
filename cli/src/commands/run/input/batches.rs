//! Gathers rows into the tasks of single commands.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use super::lists::Stream;
use crate::commands::run::command::{Batching, Template};
use crate::commands::run::task::{Row, Task};
use crate::platform::{SYSTEM, System};

const MAX_COMMAND_BYTES: usize = match SYSTEM {
    // A little under the 128 KiB that Linux passes as one argument, which a script is.
    System::Linux | System::MacOs => 127 << 10,
    // cmd.exe takes 8,191 characters, and any program may be a batch file.
    System::Windows => 7 << 10,
};

pub struct Batches {
    rows: Stream<Row>,
    template: Arc<Template>,
    workers: usize,
    gathered: Vec<Row>,
    bytes: usize,
    ready: VecDeque<Vec<Row>>,
    count: u64,
}

impl Batches {
    pub fn new(rows: Stream<Row>, template: Arc<Template>, workers: usize) -> Batches {
        let rows = Box::new(rows.fuse());
        Batches { rows, template, workers, gathered: Vec::new(), bytes: 0, ready: VecDeque::new(), count: 0 }
    }

    fn add(&mut self, row: Row) {
        let most = match self.template.batching {
            Batching::UpTo(0 | 1) => return self.ready.push_back(vec![row]),
            Batching::UpTo(most) => most,
            Batching::Fill => usize::MAX,
        };
        // A row that would fail the whole command fails alone.
        let Some(bytes) = self.template.bytes_for(&row) else { return self.ready.push_back(vec![row]) };
        if self.template.own_bytes() + self.bytes + bytes > MAX_COMMAND_BYTES {
            self.close();
        }
        self.gathered.push(row);
        self.bytes += bytes;
        if self.gathered.len() == most {
            self.close();
        }
    }

    fn close(&mut self) {
        self.ready.extend(Some(take(&mut self.gathered)).filter(|rows| !rows.is_empty()));
        self.bytes = 0;
    }

    /// The last rows are shared among the workers, as in GNU parallel, so that a short input runs in parallel too.
    fn finish(&mut self) {
        let parts = if self.template.batching == Batching::Fill { self.workers } else { 1 };
        let share = self.gathered.len().div_ceil(parts);
        let mut rest = take(&mut self.gathered).into_iter();
        while rest.len() > 0 {
            self.ready.push_back(rest.by_ref().take(share).collect());
        }
    }
}

impl Iterator for Batches {
    type Item = anyhow::Result<Task>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            match self.rows.next() {
                Some(Ok(row)) => self.add(row),
                Some(Err(error)) => return Some(Err(error)),
                None if self.gathered.is_empty() => return None,
                None => self.finish(),
            }
        }
        self.count += 1;
        Some(Ok(Task { number: self.count, rows: self.ready.pop_front()?.into() }))
    }
}
