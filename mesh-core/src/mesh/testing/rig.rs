//! A small mesh on a model checker's threads. Its workers and its timer are the real ones. Managers and supervisors wait on
//! channels that it cannot see, so whichever thread has given them work runs them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};

use crate::mesh::control::manager::Manager;
use crate::mesh::control::membership;
use crate::mesh::control::worker::work;
use crate::mesh::node::{Node, Order, Worker};
use crate::mesh::state::{Parts, Shared};
use crate::mesh::sync::{JoinHandle, Mutex, spawn};
use crate::mesh::testing::setup::{NEVER, handle_of};
use crate::mesh::{Handler, Mesh, NodeId, Settings};

/// One root and its leaves, with one worker each. No resend comes to the help of a rule that fails.
pub fn one_root_and(leaves: usize) -> Settings {
    let (nodes, min_roots, workers_per_node) = (Some(1 + leaves), Some(1), Some(1));
    Settings { nodes, min_roots, workers_per_node, resend_after: NEVER, ..Settings::default() }
}

struct Member {
    node: Arc<Node>,
    manager: Mutex<Manager>,
}

#[derive(Clone)]
pub struct Rig {
    pub shared: Arc<Shared>,
    pub mesh: Mesh,
    members: Arc<parking_lot::Mutex<BTreeMap<NodeId, Arc<Member>>>>,
    supervisor: Sender<Order>,
    orders: Receiver<Order>,
}

impl Rig {
    /// A mesh whose nodes have joined, in the order of their ids. It has no threads yet.
    pub fn new(settings: Settings, handlers: impl IntoIterator<Item = (&'static str, Handler)>) -> Rig {
        let handlers = handlers.into_iter().map(|(name, handler)| (name.to_owned(), handler)).collect();
        Rig::of(Parts { settings, handlers, ..Parts::default() })
    }

    pub fn of(parts: Parts) -> Rig {
        let shared = Shared::new(parts).unwrap();
        let (supervisor, orders) = unbounded();
        let rig = Rig { mesh: handle_of(&shared), shared, members: Arc::default(), supervisor, orders };
        (0..rig.shared.layout.nodes).for_each(|_| _ = rig.add_node());
        rig
    }

    pub fn add_node(&self) -> NodeId {
        let node = membership::admit_node(&self.shared, self.supervisor.clone()).unwrap();
        let (id, manager) = (node.id, Mutex::new(Manager::new(Arc::clone(&node))));
        self.members.lock().insert(id, Arc::new(Member { node, manager }));
        self.run_staff();
        id
    }

    pub fn node(&self, id: NodeId) -> Arc<Node> {
        Arc::clone(&self.members.lock()[&id].node)
    }

    pub fn start_workers(&self, id: NodeId) {
        let node = self.node(id);
        for _ in 0..self.shared.layout.workers_per_node {
            let worker = Arc::<Worker>::default();
            node.workers.lock().push(Arc::clone(&worker));
            self.employ(Arc::clone(&node), worker);
        }
    }

    fn employ(&self, node: Arc<Node>, worker: Arc<Worker>) {
        self.spawn(move |rig| {
            work(&rig.shared, &node, &worker);
            rig.run_staff();
        });
    }

    /// A model checker fails a schedule in which any thread never ends.
    pub fn spawn<T: Send + 'static>(&self, body: impl FnOnce(&Rig) -> T + Send + 'static) -> JoinHandle<T> {
        let rig = self.clone();
        spawn(move || body(&rig))
    }

    pub fn kill(&self, ids: &[NodeId]) {
        self.mesh.kill_many(ids).unwrap();
        self.run_staff();
    }

    /// Handles every message and order that is waiting, and those that follow from them.
    pub fn run_staff(&self) {
        loop {
            for order in self.orders.try_iter() {
                if let Order::Hire(node, worker) = order {
                    self.employ(node, worker);
                }
            }
            let next = self.members.lock().values().find(|member| !member.node.inbox.is_empty()).cloned();
            let Some(member) = next else { return };
            let mut manager = member.manager.lock();
            if let Ok(message) = member.node.inbox.try_recv() {
                manager.handle(&self.shared, message);
            }
        }
    }
}
