//! A node's supervisor, which starts its threads and holds no job logic.
//!
//! It replaces workers without limit, since a crashing job says nothing against the node. It restarts the manager, with
//! new workers, until the node has crashed more than `max_restarts` times within `restart_window`; then it gives up. A
//! thread that the system refuses is owed, and asked for again until it is granted.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, unbounded};

use super::manager::Manager;
use super::membership;
use super::worker;
use crate::mesh::dispatch::{Here, Seat};
use crate::mesh::error::Error;
use crate::mesh::ids::NodeId;
use crate::mesh::leadership::Term;
use crate::mesh::node::{Duty, Message, Node, Order, Worker};
use crate::mesh::observe::Departure;
use crate::mesh::state::{Place, Shared};
use crate::panics;

/// The stack of a thread that runs no jobs. It still runs algorithms and callbacks.
pub(crate) const STAFF_STACK: usize = 2 << 20;
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(20);
const RESTART_TASK_AFTER: Duration = Duration::from_secs(1);

/// A thread that a node needs.
enum Post {
    Worker(Arc<Node>, Arc<Worker>),
    Manager(Arc<Node>),
}

/// Adds `count` nodes, one after the other, and returns the last. All are registered first, so that no node is promoted
/// or demoted for want of one that is about to come.
pub(crate) fn add_nodes(shared: &Arc<Shared>, count: usize) -> Result<NodeId, Error> {
    let admit = |(supervisor, orders)| Ok((membership::admit_node(shared, supervisor)?, orders));
    let newcomers: Vec<_> = (0..count).map(|_| admit(unbounded())).collect::<Result<_, Error>>()?;
    newcomers.into_iter().try_fold(NodeId(0), |_, (node, orders)| {
        let id = start_node(shared, &node, orders)?;
        shared.changed.wait(|| (!matches!(shared.registry.read().place(id), Some(Place::Joining))).then_some(()));
        Ok(id)
    })
}

fn start_node(shared: &Arc<Shared>, node: &Arc<Node>, orders: Receiver<Order>) -> Result<NodeId, Error> {
    let mesh = Arc::clone(shared);
    let body = move || Here::enter(&mesh, Seat::Staff, || supervise(&mesh, &orders));
    let started = shared.roster.spawn(format!("rm-super-{}", node.id), STAFF_STACK, Arc::default(), body);
    let started = started.and_then(|()| posts_of(shared, node).iter().try_for_each(|post| fill(shared, post)));
    // By its id: if it has crashed meanwhile, its next life may have no supervisor.
    started.inspect_err(|_| drop(membership::bury(shared, &[node.id], Departure::GivenUp))).map(|()| node.id)
}

/// The manager comes last, so that no node joins without its workers.
fn posts_of(shared: &Shared, node: &Arc<Node>) -> Vec<Post> {
    let workers: Vec<Arc<Worker>> = (0..shared.layout.workers_per_node).map(|_| Arc::default()).collect();
    node.workers.lock().clone_from(&workers);
    let workers = workers.into_iter().map(|worker| Post::Worker(Arc::clone(node), worker));
    workers.chain([Post::Manager(Arc::clone(node))]).collect()
}

fn supervise(shared: &Arc<Shared>, orders: &Receiver<Order>) {
    let (mut owed, mut crashes) = (VecDeque::new(), VecDeque::<Instant>::new());
    loop {
        match if owed.is_empty() { orders.recv().ok() } else { orders.recv_timeout(ASK_AGAIN_AFTER).ok() } {
            Some(Order::Retire) => return,
            Some(Order::Hire(node, worker)) => owed.push_back(Post::Worker(node, worker)),
            Some(Order::Restart(node)) => {
                crashes.retain(|crash| crash.elapsed() < shared.settings.restart_window);
                crashes.push_back(Instant::now());
                if crashes.len() > shared.settings.max_restarts {
                    log::error!("giving up on node {}, which crashed {} times in a row", node.id, crashes.len());
                    let _ = membership::bury(shared, &[node.id], Departure::GivenUp);
                    return;
                }
                shared.tallies.restarts.add(1);
                owed.extend(posts_of(shared, &node));
            }
            None => {}
        }
        while let Some(post) = owed.front() {
            if let Err(cause) = fill(shared, post) {
                log::warn!("{cause}");
                owed.iter().for_each(|post| stall(shared, post));
                break;
            }
            owed.pop_front();
        }
    }
}

fn stall(shared: &Shared, post: &Post) {
    if let Post::Manager(node) = post {
        membership::change(shared, |registry| {
            if !node.life.is_dead() {
                registry.move_to(node, Place::Stalled);
            }
        });
    }
}

fn fill(shared: &Arc<Shared>, post: &Post) -> Result<(), Error> {
    let (Post::Worker(node, _) | Post::Manager(node)) = post;
    let (mesh, id, node) = (Arc::clone(shared), node.id, Arc::clone(node));
    match post {
        _ if node.life.is_dead() => Ok(()),
        Post::Worker(_, worker) => {
            let (duty, worker) = (Arc::clone(&worker.duty), Arc::clone(worker));
            let body = move || worker::work(&mesh, &node, &worker);
            shared.roster.spawn(format!("rm-worker-{id}"), shared.settings.stack_size, duty, body)
        }
        Post::Manager(_) => {
            let duty = Arc::<Duty>::default();
            let own_duty = Arc::clone(&duty);
            let body = move || Here::enter(&mesh, Seat::Staff, || manage(&mesh, &node, &own_duty));
            shared.roster.spawn(format!("rm-manager-{id}"), STAFF_STACK, duty, body)
        }
    }
}

/// Feeds a manager its messages until its node dies. A panic in it is a crash of the node.
fn manage(shared: &Arc<Shared>, node: &Arc<Node>, duty: &Duty) {
    let mut manager = Manager::new(Arc::clone(node));
    for message in node.inbox.iter().take_while(|_| !node.life.is_dead()) {
        let runs_algorithm = matches!(message, Message::Campaign(_) | Message::Vote { .. });
        let task = if runs_algorithm { Duty::OTHER } else { 0 };
        match duty.perform(task, || panics::catch(|| manager.handle(shared, message))) {
            Ok(Some(term)) if shared.mandate.is_none() => start_leader_tasks(shared, &term),
            Ok(_) => {}
            Err(message) => {
                log::error!("the manager of node {} panicked: {message}", node.id);
                membership::bury_own(shared, node, Departure::Crashed);
            }
        }
    }
}

/// Starts each leader task on a thread of its own. One that panics is started again while the term lasts.
pub(crate) fn start_leader_tasks(shared: &Arc<Shared>, term: &Term) {
    for task in &shared.leader_tasks {
        let start = || {
            let duty = Arc::<Duty>::default();
            let (mesh, task, term, own_duty) = (Arc::clone(shared), Arc::clone(task), term.clone(), Arc::clone(&duty));
            let name = format!("rm-leader-{}", term.epoch());
            let run = shared.mandate.as_ref().map(|mandate| Arc::clone(&mandate.tasks));
            let lead = move || {
                while let Err(message) = own_duty.perform(Duty::OTHER, || panics::catch(|| task(&term))) {
                    log::error!("a leader task of epoch {} panicked: {message}", term.epoch());
                    if term.ends_within(RESTART_TASK_AFTER) {
                        break;
                    }
                }
                drop(run);
                term.changed.notify();
            };
            shared.roster.spawn(name, shared.settings.stack_size, duty, move || Here::enter(&mesh, Seat::Leader, lead))
        };
        if let Err(cause) = start() {
            log::error!("the term of epoch {} ends, as a leader task could not start: {cause}", term.epoch());
            if shared.mandate.is_some() {
                return term.end();
            }
            // The pause keeps elections from following each other as fast as they can.
            if !term.ends_within(ASK_AGAIN_AFTER) {
                membership::change(shared, |registry| registry.office.resign(term.node()));
            }
            return;
        }
    }
}
