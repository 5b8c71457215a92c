//! What the simulator reckons of jobs, nodes and terms, apart from the mesh's own state.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use crate::mesh::control::manager::Manager;
use crate::mesh::dispatch::Taker;
use crate::mesh::ids::Holder;
use crate::mesh::job::{Claim, JobRef};
use crate::mesh::node::{Node, Order};
use crate::mesh::{Canceller, Epoch, Events, JobError, JobId, Leader, NodeId, Term};

/// A result says which run it came from.
pub type Report = (JobId, u32, NodeId);
pub type Outcome = Result<Report, JobError>;

type Spawned = Pin<Box<dyn Future<Output = ()> + Send>>;

#[derive(PartialEq)]
pub enum Kind {
    Closure,
    Future,
    /// With its inputs.
    Step(Vec<JobId>),
}

/// What the simulator and a task's code pass each other, while that runs.
#[derive(Default)]
pub struct Stage {
    pub node: Option<NodeId>,
    pub spawned: Option<Spawned>,
    pub inputs: Option<Vec<Report>>,
    /// A future cannot assert this itself, since its panic would be caught.
    pub ran_unwanted: bool,
}

pub struct Flight {
    pub future: Spawned,
    pub is_woken: Arc<AtomicBool>,
}

pub struct Submitted {
    pub canceller: Canceller,
    pub kind: Kind,
    /// The step that has its ticket. It is heard only through that step.
    pub follower: Option<JobId>,
    /// So many of its attempts fail.
    pub failures: u32,
    /// Attempts that failed or overran on a live node.
    pub spent: u32,
    pub expected: Option<Outcome>,
    pub heard: Arc<Mutex<Option<Outcome>>>,
}

pub struct Attempt {
    pub node: Arc<Node>,
    pub job: JobRef,
    pub claim: Claim,
    pub overran: bool,
    /// Once it has left its worker.
    pub flight: Option<Flight>,
}

impl Attempt {
    pub fn is_on_dead_node(&self) -> bool {
        self.node.life.is_dead()
    }

    pub fn counts(&self) -> bool {
        !self.overran && !self.is_on_dead_node()
    }
}

pub struct Member {
    pub node: Arc<Node>,
    /// `None` until its supervisor has restarted it.
    pub manager: Option<Manager>,
    pub orders: Receiver<Order>,
    pub taker: Taker,
    /// Whether its workers have looked for a job in vain, and nothing has happened since.
    pub found_nothing: bool,
    pub has_stolen: bool,
    pub has_joined: bool,
    pub has_rejoined: bool,
}

impl Member {
    pub fn new(node: Arc<Node>, manager: Option<Manager>, orders: Receiver<Order>) -> Member {
        let (taker, found_nothing, has_stolen, has_joined, has_rejoined) = Default::default();
        Member { node, manager, orders, taker, found_nothing, has_stolen, has_joined, has_rejoined }
    }
}

pub struct Death {
    /// The root that monitored it.
    pub monitor: Option<Holder>,
    /// Whether that root lived to hear of it.
    pub heard: bool,
}

pub struct Terms {
    pub events: Events,
    /// Who leads, by the events.
    pub leader: Option<Leader>,
    pub latest_won: Epoch,
    pub latest_seen: Epoch,
    /// The terms that managers have been told to start leader tasks for, and that have not ended.
    pub begun: Vec<Term>,
    /// The elections whose time limit the simulator has let pass.
    pub timed_out: Vec<Epoch>,
    /// Who resigned while there was another root, and the epoch that it must stay out of.
    pub resigner: Option<Leader>,
    /// The last election that failed, and how many roots there were.
    pub failed: Option<(Epoch, usize)>,
}

impl Terms {
    pub fn new(events: Events) -> Terms {
        let (leader, latest_won, latest_seen, begun, timed_out, resigner, failed) = Default::default();
        Terms { events, leader, latest_won, latest_seen, begun, timed_out, resigner, failed }
    }
}
