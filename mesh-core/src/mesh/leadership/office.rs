//! The state of the leadership. It lives under the registry's lock, so it never names a node that has gone.

use std::sync::Arc;
use std::time::Duration;

use super::term::{Leader, Term};
use crate::election::{Algorithm, Poll, Profile};
use crate::mesh::ids::{Epoch, NodeId};
use crate::mesh::node::{Ballot, Message, Node};
use crate::mesh::observe::{Event, Listeners};
use crate::mesh::sync::{AtomicU64, Ordering, Signal};

/// The pause after a failed election. It doubles for each further one in a row.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(crate) enum Standing {
    /// An election is to begin as soon as there is a root.
    Vacant,
    Electing(Arc<Ballot>),
    Held(Term),
    /// The algorithm went wrong. It is tried again after a pause, or at any change among the roots.
    Failed(String),
    /// There is no algorithm, or the mesh is shutting down.
    Closed,
}

pub(crate) struct Office {
    pub standing: Standing,
    algorithm: Option<(Arc<dyn Algorithm>, Profile)>,
    /// Written only here. Fenced jobs read it without the lock.
    pub epoch: Arc<AtomicU64>,
    resigner: Option<NodeId>,
    /// How long to wait after the last election, if it failed.
    pub pause: Duration,
    listeners: Arc<Listeners>,
}

impl Office {
    pub fn new(algorithm: Option<Arc<dyn Algorithm>>, listeners: Arc<Listeners>) -> Office {
        Office {
            standing: if algorithm.is_some() { Standing::Vacant } else { Standing::Closed },
            epoch: Arc::new(AtomicU64::new(algorithm.is_some().into())),
            algorithm: algorithm.map(|algorithm| (Arc::clone(&algorithm), algorithm.declaration())),
            resigner: None,
            pause: Duration::ZERO,
            listeners,
        }
    }

    pub fn elects(&self) -> bool {
        self.algorithm.is_some()
    }

    pub fn epoch(&self) -> Epoch {
        Epoch(self.epoch.load(Ordering::SeqCst))
    }

    pub fn leader(&self) -> Option<Leader> {
        if let Standing::Held(term) = &self.standing { Some(term.leader) } else { None }
    }

    /// A joining root unseats nobody.
    pub fn handle_root_joined(&mut self) {
        if matches!(self.standing, Standing::Failed(_)) {
            self.vacate();
        }
    }

    pub fn handle_root_left(&mut self, root: NodeId) {
        let concerned = match &self.standing {
            Standing::Electing(ballot) => ballot.poll.network.ids().contains(&root.0),
            Standing::Held(term) => term.node() == root,
            Standing::Failed(_) => true,
            Standing::Vacant | Standing::Closed => false,
        };
        if concerned {
            self.vacate();
        }
    }

    /// Ends the term of `node`, and returns false if it does not lead.
    pub fn resign(&mut self, node: NodeId) -> bool {
        let leads = self.leader().is_some_and(|leader| leader.node == node);
        if leads {
            self.vacate();
            self.resigner = Some(node);
        }
        leads
    }

    pub fn close(&mut self) {
        self.change_to(Standing::Closed);
    }

    /// Begins an election among `roots` if one is called for, and returns whether it did.
    pub fn call_election<'a>(&mut self, roots: impl Iterator<Item = &'a Arc<Node>>) -> bool {
        let (Standing::Vacant, Some((algorithm, profile))) = (&self.standing, &self.algorithm) else { return false };
        let mut roots: Vec<_> = roots.collect();
        if let Some(resigner) = self.resigner.take().filter(|_| roots.len() > 1) {
            roots.retain(|root| root.id != resigner);
        }
        if roots.is_empty() {
            return false;
        }
        let epoch = self.epoch();
        match Poll::new(Arc::clone(algorithm), profile.clone(), roots.iter().map(|root| root.id.0).collect()) {
            Ok(poll) => {
                let mailboxes = roots.iter().map(|root| root.mailbox.clone()).collect();
                let ballot = Arc::new(Ballot { epoch, poll, mailboxes });
                roots.iter().for_each(|root| root.send(Message::Campaign(Arc::clone(&ballot))));
                self.standing = Standing::Electing(ballot);
            }
            Err(cause) => self.record_failure(cause.to_string()),
        }
        true
    }

    /// Begins the term of `winner`, if the election of `epoch` is still the current one.
    pub fn publish(&mut self, epoch: Epoch, winner: NodeId, changed: &Arc<Signal>) -> Option<Term> {
        self.is_electing(epoch).then(|| {
            let term = Term::new(Leader { node: winner, epoch }, Arc::clone(changed));
            self.pause = Duration::ZERO;
            self.change_to(Standing::Held(term.clone()));
            self.listeners.emit(Event::LeadershipGained { node: winner, epoch });
            term
        })
    }

    /// Gives up the election of `epoch`, if it is still the current one.
    pub fn fail(&mut self, epoch: Epoch, cause: String) {
        if self.is_electing(epoch) {
            self.record_failure(cause);
        }
    }

    /// Calls for a new election, if that of `epoch` failed and none has followed it.
    pub fn try_again(&mut self, epoch: Epoch) {
        if matches!(self.standing, Standing::Failed(_)) && self.epoch() == epoch {
            self.vacate();
        }
    }

    fn is_electing(&self, epoch: Epoch) -> bool {
        matches!(&self.standing, Standing::Electing(ballot) if ballot.epoch == epoch)
    }

    fn record_failure(&mut self, cause: String) {
        log::error!("the election of epoch {} failed: {cause}", self.epoch());
        self.listeners.emit(Event::ElectionFailed { epoch: self.epoch(), cause: cause.clone() });
        self.change_to(Standing::Failed(cause));
        self.pause = (2 * self.pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
    }

    fn vacate(&mut self) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
        self.change_to(Standing::Vacant);
    }

    fn change_to(&mut self, standing: Standing) {
        if let Standing::Held(term) = std::mem::replace(&mut self.standing, standing) {
            term.end();
            self.listeners.emit(Event::LeadershipLost { node: term.node(), epoch: term.epoch() });
        }
    }
}
