//! The contents of channels, by number. The commonest changes are worked out once and then remembered.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rootmesh_core::election::Port;

use super::interner::Interner;

/// The number of the empty queue.
pub(super) const EMPTY: u32 = 0;

const UNKNOWN: u32 = u32::MAX;

/// Each queue is a list of messages' numbers. On unordered links it is kept sorted, so that the order of sending leaves
/// no mark. It is sorted by the messages' bytes, as their numbers depend on which thread met them first.
#[derive(Clone)]
pub(super) struct Queues {
    fifo: bool,
    contents: Interner<u32>,
    /// Where new queues are numbered, if several threads must agree on that.
    common: Option<Arc<Mutex<Interner<u32>>>>,
    /// By queue: what is left without its first message.
    tails: Vec<u32>,
    /// By queue and message: the two together.
    longer: HashMap<(u32, u32), u32>,
}

impl Queues {
    pub fn new(fifo: bool) -> Queues {
        let mut queues =
            Queues { fifo, contents: Interner::new(), common: None, tails: Vec::new(), longer: HashMap::new() };
        assert_eq!(queues.number(&[]), EMPTY);
        queues
    }

    /// Queues for another thread, which from now on get the same numbers as these.
    pub fn share(&mut self) -> Queues {
        self.common.get_or_insert_with(|| Arc::new(Mutex::new(self.contents.clone())));
        self.clone()
    }

    #[inline]
    pub fn get(&self, queue: u32) -> &[u32] {
        self.contents.get(queue)
    }

    /// `queue` without its message at `place`.
    #[inline]
    pub fn without(&mut self, queue: u32, place: usize) -> u32 {
        match self.tails[queue as usize] {
            tail if tail != UNKNOWN && place == 0 => tail,
            _ => self.remove(queue, place),
        }
    }

    /// `queue` with the messages of `sends` added.
    #[inline]
    pub fn with(&mut self, queue: u32, sends: &[(Port, u32)], bytes: &Interner<u8>) -> u32 {
        let &[(_, message)] = sends else { return self.append(queue, sends, bytes) };
        self.longer.get(&(queue, message)).copied().unwrap_or_else(|| {
            let longer = self.append(queue, sends, bytes);
            self.longer.insert((queue, message), longer);
            longer
        })
    }

    pub fn memory(&self) -> usize {
        self.contents.memory() + size_of_val(&*self.tails) + self.longer.allocation_size()
    }

    fn remove(&mut self, queue: u32, place: usize) -> u32 {
        let messages = self.get(queue);
        let rest = self.number(&[&messages[..place], &messages[place + 1..]].concat());
        if place == 0 {
            self.tails[queue as usize] = rest;
        }
        rest
    }

    fn append(&mut self, queue: u32, sends: &[(Port, u32)], bytes: &Interner<u8>) -> u32 {
        let mut messages = Vec::from_iter(self.get(queue).iter().copied().chain(sends.iter().map(|send| send.1)));
        if !self.fifo {
            messages.sort_by_key(|&message| bytes.get(message));
        }
        self.number(&messages)
    }

    fn number(&mut self, messages: &[u32]) -> u32 {
        let number = match &self.common {
            None => self.contents.number(messages),
            Some(common) => {
                let mut common = common.lock();
                let number = common.number(messages);
                self.contents.catch_up(&common);
                number
            }
        };
        self.tails.resize(self.contents.len() as usize, UNKNOWN);
        number
    }
}
