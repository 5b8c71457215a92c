//! Changes to the registry, and what must follow every one.

use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::mesh::error::Error;
use crate::mesh::ids::NodeId;
use crate::mesh::job::Stage;
use crate::mesh::leadership::Standing;
use crate::mesh::node::{Board, Message, Node, Order};
use crate::mesh::observe::{Departure, Event};
use crate::mesh::state::{Alarm, Move, Registry, Shared};
use crate::mesh::sync::Ordering;

/// Edits the registry. Before anyone else sees it, the node that should change its role is told, and an election
/// that is called for begins.
pub(crate) fn change<T>(shared: &Shared, edit: impl FnOnce(&mut Registry) -> T) -> T {
    let mut guard = shared.registry.write();
    let registry = &mut *guard;
    let value = edit(registry);
    if let Some(Move::Promote(node) | Move::Demote { node, .. }) = registry.next_move() {
        node.send(Message::Rebalance);
    }
    let roots = registry.root_group.iter().map(|root| &root.node);
    if !registry.starting && registry.office.call_election(roots) {
        shared.tallies.elections.add(1);
    }
    let office = &registry.office;
    shared.timer.set_for_election(match office.standing {
        Standing::Electing(_) => Some((shared.settings.election_timeout, Alarm::Election(office.epoch()))),
        Standing::Failed(_) => Some((office.pause, Alarm::Reelection(office.epoch()))),
        _ => None,
    });
    for (node, workers) in registry.share_out_lost_workers() {
        if node.taken_over.swap(workers, Ordering::SeqCst) != workers {
            shared.waits.staff(node);
        }
    }
    // A copy after each node of a new mesh would make its start quadratic. Without one, jobs are routed by the registry.
    shared.intake.publish(if registry.leaves() > 0 && !registry.starting {
        registry.root_group.clone()
    } else {
        Vec::new()
    });
    drop(guard);
    shared.changed.notify();
    value
}

/// Registers a node that has no threads yet.
pub(crate) fn admit_node(shared: &Shared, supervisor: Sender<Order>) -> Result<Arc<Node>, Error> {
    change(shared, |registry| {
        let id = registry.new_id()?;
        Ok(begin_life(shared, registry, id, 0, supervisor))
    })
}

fn begin_life(
    shared: &Shared,
    registry: &mut Registry,
    id: NodeId,
    incarnation: u64,
    supervisor: Sender<Order>,
) -> Arc<Node> {
    let board = shared.common_board.clone().unwrap_or_else(|| Arc::new(Board::new()));
    let node = Node::new(id, incarnation, board, supervisor);
    registry.admit(Arc::clone(&node));
    node
}

/// Makes these nodes die at one instant, or none if one is unknown. It waits for none of their threads.
pub(crate) fn bury(shared: &Shared, ids: &[NodeId], why: Departure) -> Result<(), Error> {
    let dead = change(shared, |registry| {
        let mut nodes = ids.iter().map(|&id| registry.node(id).cloned()).collect::<Result<Vec<_>, _>>()?;
        nodes.sort_by_key(|node| node.id);
        nodes.dedup_by_key(|node| node.id);
        // All are dead before any monitor fires, so none of them can act on the death of another. Their pending
        // lists are lost with them.
        let was_leaving: Vec<bool> = nodes.iter().map(|node| node.life.stage() == Stage::Leaving).collect();
        nodes.iter().for_each(|node| drop(node.stop_serving(Stage::Dead)));
        let deaths = nodes.into_iter().zip(was_leaving).map(|(node, was_leaving)| {
            count_departure(shared, why);
            shared.listeners.emit(Event::Left { node: node.id, why });
            registry.remove(&node);
            let restarts = why == Departure::Crashed && !was_leaving;
            let next =
                restarts.then(|| begin_life(shared, registry, node.id, node.incarnation + 1, node.supervisor.clone()));
            (node, next.map_or(Order::Retire, Order::Restart))
        });
        Ok::<_, Error>(deaths.collect::<Vec<_>>())
    })?;
    for (node, order) in dead {
        node.life.terminate_children(None);
        if why != Departure::ShutDown {
            node.life.kill_idle_children();
        }
        node.order(order);
        shared.timer.set_after(shared.settings.resend_after, Alarm::Resend(node.holder()), None);
        if shared.handlers.iter().any(|entry| entry.cap.is_some()) {
            shared.timer.set_after(shared.settings.abandon_after, Alarm::Evict(node.holder()), None);
        }
        node.stops.wake(None);
        node.nudge_workers();
        node.send(Message::Stop);
    }
    Ok(())
}

/// Ends this very life of a node, unless it has ended already.
pub(super) fn bury_own(shared: &Shared, node: &Node, why: Departure) {
    if !node.life.is_dead() {
        let _ = bury(shared, &[node.id], why);
    }
}

fn count_departure(shared: &Shared, why: Departure) {
    match why {
        Departure::Crashed => shared.tallies.crashes.add(1),
        Departure::Killed => shared.tallies.kills.add(1),
        Departure::GivenUp => shared.tallies.given_up.add(1),
        Departure::Drained | Departure::ShutDown => {}
    }
}
