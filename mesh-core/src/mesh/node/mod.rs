//! One life of one node: what its manager, its workers and the rest of the mesh share.

mod board;
mod duty;
mod family;
mod lane;
mod ledger;
mod message;
mod pace;
mod pending;
mod stops;
mod worker;

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};

pub(crate) use board::{Board, Sleeper};
pub(crate) use duty::Duty;
pub(crate) use family::Child;
use family::Family;
pub(crate) use ledger::{Column, LedgerPage};
pub(crate) use message::{Ballot, Message};
pub(crate) use pace::Part;
pub(crate) use pending::Pending;
use stops::Stops;
pub(crate) use worker::Worker;

use super::ids::{Holder, NodeId};
use super::job::{JobRef, Life, Priority, Stage};
use super::sync::{AtomicUsize, CachePadded, Mutex, Ordering};

/// What a node's supervisor is told.
pub(crate) enum Order {
    /// The manager has died; this is the node's next life.
    Restart(Arc<Node>),
    /// This worker needs a thread.
    Hire(Arc<Node>, Arc<Worker>),
    /// The node is gone for good.
    Retire,
}

pub(crate) struct Node {
    pub id: NodeId,
    pub incarnation: u64,
    pub life: Life,
    pub pending: Arc<Pending>,
    pub page: Arc<LedgerPage>,
    /// Workers that have a job, or are about to take their next.
    pub busy: CachePadded<AtomicUsize>,
    pub workers: Mutex<Vec<Arc<Worker>>>,
    /// Workers that it runs on top of its own, for nodes that the mesh has lost.
    pub taken_over: AtomicUsize,
    /// Attempts that futures have taken over.
    pub flights: CachePadded<AtomicUsize>,
    pub family: Family,
    pub stops: Stops,
    pub mailbox: Sender<Message>,
    pub inbox: Receiver<Message>,
    pub supervisor: Sender<Order>,
}

impl Node {
    /// A node with no threads yet, whose manager will first of all join.
    pub fn new(id: NodeId, incarnation: u64, board: Arc<Board<Pending>>, supervisor: Sender<Order>) -> Arc<Node> {
        let holder = Holder::new(id, incarnation);
        let (mailbox, inbox) = unbounded();
        let node = Node {
            id,
            incarnation,
            life: Life::new(holder),
            pending: Arc::new(Pending::new(holder, board)),
            page: Arc::new(LedgerPage::new(holder)),
            busy: CachePadded::default(),
            workers: Mutex::default(),
            taken_over: AtomicUsize::new(0),
            flights: CachePadded::default(),
            family: Family::default(),
            stops: Stops::default(),
            mailbox,
            inbox,
            supervisor,
        };
        node.send(Message::Join);
        Arc::new(node)
    }

    #[inline]
    pub fn holder(&self) -> Holder {
        self.life.holder
    }

    #[inline]
    pub fn is_serving(&self) -> bool {
        self.life.stage() == Stage::Serving
    }

    pub fn send(&self, message: Message) {
        // The node keeps its own inbox open.
        let _ = self.mailbox.send(message);
    }

    pub fn order(&self, order: Order) {
        // A supervisor that has retired has nothing left to mend.
        let _ = self.supervisor.send(order);
    }

    /// The jobs that a new one of `priority` would wait for.
    #[inline]
    pub fn occupancy(&self, priority: Priority) -> usize {
        self.busy.load(Ordering::Relaxed) + self.pending.ahead_of(priority)
    }

    pub fn running(&self) -> usize {
        self.workers.lock().iter().filter(|worker| worker.duty.task() != 0).count()
            + self.flights.load(Ordering::SeqCst)
    }

    /// Opens the pending list. Called under the registry's lock.
    pub fn serve(&self) {
        self.pending.open();
        self.life.enter(Stage::Serving);
    }

    /// Closes the pending list and gives up its entries. Called under the registry's lock.
    pub fn stop_serving(&self, stage: Stage) -> Vec<JobRef> {
        self.life.enter(stage);
        self.pending.close()
    }

    /// Makes every worker look at the node's stage again.
    pub fn nudge_workers(&self) {
        let workers = self.workers.lock().clone();
        workers.iter().for_each(|worker| worker.sleeper.nudge());
    }

    /// Its workers that take jobs or are in one. A stand-in that rests is not among them.
    pub fn strength(&self) -> usize {
        self.workers.lock().iter().filter(|worker| worker.is_on_duty()).count()
    }

    /// Whether it is leaving, and has nothing left to wait for.
    pub fn has_left(&self) -> bool {
        self.life.stage() == Stage::Leaving
            && self.flights.load(Ordering::SeqCst) == 0
            && self.workers.lock().is_empty()
    }

    pub fn is_busy(&self) -> bool {
        self.busy.load(Ordering::SeqCst) + self.flights.load(Ordering::SeqCst) > 0
    }

    pub fn is_stuck(&self) -> bool {
        self.workers.lock().iter().all(|worker| worker.is_overdue() || !worker.is_on_duty())
    }

    /// Oldest first.
    pub fn stand_ins(&self) -> Vec<Arc<Worker>> {
        self.workers.lock().iter().filter(|worker| worker.is_stand_in).cloned().collect()
    }

    /// Puts a stand-in on the node's list, and has the supervisor find it a thread.
    pub fn hire_stand_in(self: &Arc<Self>) {
        let worker = Worker::new(true);
        self.workers.lock().push(Arc::clone(&worker));
        self.order(Order::Hire(Arc::clone(self), worker));
    }

    /// Hires another worker in the place of one, and returns false if that one was off the list already.
    pub fn replace(self: &Arc<Self>, worker: &Arc<Worker>) -> bool {
        let mut workers = self.workers.lock();
        let Some(place) = workers.iter_mut().find(|other| Arc::ptr_eq(other, worker)) else { return false };
        *place = Worker::new(worker.is_stand_in);
        self.order(Order::Hire(Arc::clone(self), Arc::clone(place)));
        true
    }

    /// Takes a worker off the list, and returns whether it was still on it.
    pub fn strike_off(&self, worker: &Arc<Worker>) -> bool {
        let mut workers = self.workers.lock();
        workers.iter().position(|other| Arc::ptr_eq(other, worker)).map(|at| workers.remove(at)).is_some()
    }
}
