//! Raft's election for stateright, under our rules for timers and faults, so that both count the same states.
//!
//! It is a plain `Model`, since stateright's actors have neither deadlines nor budgets. It judges safety alone.

use std::collections::BTreeMap;

use stateright::{Checker as _, Model, Property};

pub const NODES: usize = 3;
const HEARTBEAT: u16 = 150;
const TIMEOUTS: [u16; NODES] = [300, 450, 600];

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
enum Role {
    #[default]
    Unstarted,
    Down,
    Follower,
    Candidate,
    Leader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
struct Node {
    role: Role,
    term: u32,
    has_voted: bool,
    leader: Option<u8>,
    /// The ticks that its one timer has left.
    timer: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Kind {
    Request,
    Vote,
    Heartbeat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Message {
    to: u8,
    from: u8,
    term: u32,
    kind: Kind,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
struct State {
    nodes: [Node; NODES],
    /// Sorted.
    network: Vec<Message>,
    leaders: BTreeMap<u32, u8>,
    has_two_leaders: bool,
    crashes: u8,
    restarts: u8,
    losses: u8,
    timeouts: u8,
}

/// The last field of some is the time-out that the node draws, if it draws one.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Start(usize, u16),
    Deliver(usize, u16),
    Lose(usize),
    Timeout(usize, u16),
    Crash(usize),
    Restart(usize, u16),
}

impl State {
    /// The ticks until the next timer, if time may pass.
    fn due(&self) -> Option<u16> {
        self.nodes.iter().filter_map(|node| node.timer).min().filter(|_| self.network.is_empty())
    }

    fn send(&mut self, from: usize, to: usize, kind: Kind) {
        let message = Message { to: to as u8, from: from as u8, term: self.nodes[from].term, kind };
        self.network.insert(self.network.partition_point(|other| *other < message), message);
    }

    fn tell_all(&mut self, from: usize, kind: Kind) {
        (0..NODES).filter(|&to| to != from).for_each(|to| self.send(from, to, kind));
    }

    fn receive(&mut self, Message { to, from, term, kind }: Message, drawn: u16) {
        let node = &mut self.nodes[usize::from(to)];
        if node.role == Role::Down || term < node.term {
            return;
        }
        if term > node.term {
            *node = Node { role: Role::Follower, term, has_voted: false, leader: None, ..*node };
        }
        match kind {
            Kind::Request if !node.has_voted => {
                (node.has_voted, node.timer) = (true, Some(drawn));
                self.send(to.into(), from.into(), Kind::Vote);
            }
            // With its own, one vote is a majority of three.
            Kind::Vote if node.role == Role::Candidate => {
                (node.role, node.leader, node.timer) = (Role::Leader, Some(to), Some(HEARTBEAT));
                self.has_two_leaders |= *self.leaders.entry(term).or_insert(to) != to;
                self.tell_all(to.into(), Kind::Heartbeat);
            }
            Kind::Heartbeat => (node.role, node.leader, node.timer) = (Role::Follower, Some(from), Some(drawn)),
            Kind::Request | Kind::Vote => {}
        }
    }

    fn time_out(&mut self, at: usize, drawn: u16) {
        match self.due().filter(|&due| self.nodes[at].timer == Some(due)) {
            Some(due) => self.nodes.iter_mut().filter_map(|node| node.timer.as_mut()).for_each(|left| *left -= due),
            None => self.timeouts -= 1,
        }
        let node = &mut self.nodes[at];
        if node.role == Role::Leader {
            node.timer = Some(HEARTBEAT);
            self.tell_all(at, Kind::Heartbeat);
        } else {
            *node =
                Node { role: Role::Candidate, term: node.term + 1, has_voted: true, leader: None, timer: Some(drawn) };
            self.tell_all(at, Kind::Request);
        }
    }

    /// Once no node can restart, terms that all have left behind no longer matter.
    fn forget(&mut self) {
        let live = || self.nodes.iter().filter(|node| node.role != Role::Down);
        if self.restarts == 0 || self.crashes == 0 && live().count() == NODES {
            let floor = live().map(|node| node.term).min().unwrap_or(0);
            self.leaders.retain(|&term, _| term >= floor);
        }
    }
}

struct Election;

impl Model for Election {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        vec![State { crashes: 1, restarts: 1, losses: 1, timeouts: 1, ..State::default() }]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Action>) {
        let draws = |is_drawn: bool| TIMEOUTS.into_iter().take(if is_drawn { NODES } else { 1 });
        if let Some(at) = state.nodes.iter().position(|node| node.role == Role::Unstarted) {
            actions.extend(draws(true).map(|drawn| Action::Start(at, drawn)));
            return actions.extend((state.crashes > 0).then_some(Action::Crash(at)));
        }
        for (place, message) in state.network.iter().enumerate() {
            if place > 0 && state.network[place - 1] == *message {
                continue;
            }
            let node = state.nodes[usize::from(message.to)];
            let is_heeded = match message.kind {
                Kind::Request => message.term > node.term || message.term == node.term && !node.has_voted,
                Kind::Vote => false,
                Kind::Heartbeat => message.term >= node.term,
            };
            actions.extend(draws(is_heeded && node.role != Role::Down).map(|drawn| Action::Deliver(place, drawn)));
            actions.extend((state.losses > 0 && node.role != Role::Down).then_some(Action::Lose(place)));
        }
        let due = state.due();
        for (at, node) in state.nodes.iter().enumerate() {
            if node.role == Role::Down {
                actions.extend(draws(true).filter(|_| state.restarts > 0).map(|drawn| Action::Restart(at, drawn)));
                continue;
            }
            actions.extend((state.crashes > 0).then_some(Action::Crash(at)));
            if state.timeouts > 0 || node.timer == due {
                actions.extend(draws(node.role != Role::Leader).map(|drawn| Action::Timeout(at, drawn)));
            }
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut next = state.clone();
        match action {
            Action::Start(at, drawn) | Action::Restart(at, drawn) => {
                next.restarts -= u8::from(next.nodes[at].role == Role::Down);
                next.nodes[at] = Node { role: Role::Follower, timer: Some(drawn), ..next.nodes[at] };
            }
            Action::Deliver(place, drawn) => {
                let message = next.network.remove(place);
                next.receive(message, drawn);
            }
            Action::Lose(place) => {
                next.network.remove(place);
                next.losses -= 1;
            }
            Action::Timeout(at, drawn) => next.time_out(at, drawn),
            Action::Crash(at) => {
                next.nodes[at] = Node { role: Role::Down, leader: None, timer: None, ..next.nodes[at] };
                next.crashes -= 1;
            }
        }
        next.forget();
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("at most one leader in a term", |_, state: &State| !state.has_two_leaders)]
    }
}

/// The number of states.
pub fn check(threads: usize) -> u64 {
    let checker = Election.checker().threads(threads).spawn_bfs().join();
    checker.assert_properties();
    checker.unique_state_count() as u64
}
