//! The checker beside stateright, on every state of Chang-Roberts with 12 ascending ids on FIFO links.
//!
//! Each measurement is a child process, so that its peak memory is its own. Every contender has one thread.

use std::borrow::Cow;
use std::cell::Cell;
use std::process::Command;
use std::time::Instant;

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::election::Network;
use rootmesh_lab::check::Checker;
use rootmesh_tests::bench::{Comparison, wanted};
use stateright::actor::{self, Actor, ActorModel, Id, Out};
use stateright::{Checker as _, Expectation, Model};

const NODES: usize = 12;
const STATES: u64 = 742_912;
const CHILD: &str = "ROOTMESH_BENCH_CHILD";

/// Chang-Roberts as stateright's users write an algorithm that they can also run. The id is the position.
struct Peer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Message {
    Token(usize),
    Announce(usize),
}

fn next(id: Id) -> Id {
    Id::from((usize::from(id) + 1) % NODES)
}

impl Actor for Peer {
    type Msg = Message;
    type State = Option<usize>;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, id: Id, _storage: &Option<()>, out: &mut Out<Self>) -> Option<usize> {
        out.send(next(id), Message::Token(id.into()));
        None
    }

    fn on_msg(&self, id: Id, leader: &mut Cow<Option<usize>>, _from: Id, message: Message, out: &mut Out<Self>) {
        match message {
            Message::Token(candidate) if candidate > id.into() => {}
            Message::Token(candidate) if candidate < id.into() => out.send(next(id), message),
            Message::Token(winner) | Message::Announce(winner) if leader.is_none() => {
                *leader.to_mut() = Some(winner);
                out.send(next(id), Message::Announce(winner));
            }
            _ => {}
        }
    }
}

fn stateright() -> u64 {
    let model = ActorModel::new((), ()).actors((0..NODES).map(|_| Peer)).init_network(actor::Network::new_ordered([]));
    let model = model.property(Expectation::Always, "only the smallest leads", |_, state| {
        state.actor_states.iter().all(|leader| leader.is_none_or(|leader| leader == 0))
    });
    let checker = model.checker().threads(1).spawn_dfs().join();
    checker.assert_properties();
    checker.unique_state_count() as u64
}

fn ours(nodes: usize, reduction: bool) -> u64 {
    let report = Checker::new()
        .unordered(false)
        .reduction(reduction)
        .run(&ChangRoberts, &Network::ring(1..=nodes as u64).unwrap());
    Some(report.unwrap()).filter(|report| report.is_ok()).unwrap().states
}

/// Prints the states, the milliseconds and the peak megabytes of one job.
fn child(job: &str) {
    let start = Instant::now();
    let states = match job {
        "stateright" => stateright(),
        "unreduced" => ours(NODES, false),
        nodes => ours(nodes.parse().unwrap(), true),
    };
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    println!("{states} {milliseconds} {}", peak.trim().parse::<f64>().unwrap() * 1024.0 / 1e6);
}

fn measure(job: &str) -> [f64; 3] {
    let output = Command::new(std::env::current_exe().unwrap()).env(CHILD, job).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let numbers = Vec::from_iter(String::from_utf8(output.stdout).unwrap().split_whitespace().flat_map(str::parse));
    numbers.try_into().unwrap()
}

fn main() {
    if let Ok(job) = std::env::var(CHILD) {
        return child(&job);
    }
    let peaks = [Cell::new(0.0), Cell::new(0.0)];
    let time = |job: &str, peak: &Cell<f64>| {
        let [states, milliseconds, megabytes] = measure(job);
        assert_eq!(states as u64, STATES, "{job}");
        peak.set(megabytes);
        milliseconds
    };
    let title = format!("unreduced, {NODES} ids, {STATES} states");
    Comparison::new(&title, "ms")
        .with("rootmesh", || time("unreduced", &peaks[0]))
        .with("stateright", || time("stateright", &peaks[1]))
        .run(3);
    if wanted(&title) {
        println!("  peak memory: rootmesh {:.0} MB, stateright {:.0} MB", peaks[0].get(), peaks[1].get());
    }
    for nodes in ["100", "1000"].into_iter().filter(|_| wanted("with reduction")) {
        let [states, milliseconds, megabytes] = measure(nodes);
        println!("with reduction, {nodes} ids: {states} states, {milliseconds:.1} ms, {megabytes:.0} MB");
    }
}
