//! The simulator and the thread runner beside bare loops, and how their cost grows with the network.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs, thread};

use fastrand::Rng;
use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::{Algorithm, Generator, Link, Network, Options, Order, Runner};
use rootmesh_tests::bench::{Comparison, nanoseconds_per, wanted};

const NODES: usize = 1000;
/// What Chang-Roberts sends on ascending ids, announcements included.
const MESSAGES: usize = NODES * (NODES + 1) / 2 + NODES;
/// Names the algorithm whose memory a child process is to measure.
const CHILD: &str = "ROOTMESH_BENCH_MEMORY_OF";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Message {
    Token(u64),
    Announce(u64),
}

/// Chang-Roberts with nothing around it.
#[inline]
fn bare_rule(id: u64, message: Message) -> Option<Message> {
    match message {
        Message::Token(candidate) if candidate == id => Some(Message::Announce(id)),
        Message::Token(candidate) => (candidate < id).then_some(message),
        Message::Announce(leader) => (leader != id).then_some(message),
    }
}

/// Random delays on FIFO links, through a heap ordered by one word: the time, and then the order of sending.
fn bare_heap(ids: &[u64]) -> usize {
    let (mut heap, mut rng, mut latest, mut sent) = (BinaryHeap::new(), Rng::with_seed(1), vec![0; ids.len()], 0);
    let mut send = |heap: &mut BinaryHeap<_>, now: u64, from: usize, message: Message| {
        latest[from] = (now + rng.u64(1..=64)).max(latest[from]);
        let to = if from + 1 == ids.len() { 0 } else { from + 1 };
        heap.push(Reverse((latest[from] << 32 | sent, to as u32, message)));
        sent += 1;
    };
    for (at, &id) in ids.iter().enumerate() {
        send(&mut heap, 0, at, Message::Token(id));
    }
    while let Some(Reverse((key, at, message))) = heap.pop() {
        if let Some(message) = bare_rule(ids[at as usize], message) {
            send(&mut heap, key >> 32, at as usize, message);
        }
    }
    sent as usize
}

fn bare_threads(ids: &[u64]) -> usize {
    let (mut senders, receivers): (Vec<_>, Vec<_>) = ids.iter().map(|_| crossbeam_channel::unbounded()).unzip();
    senders.rotate_left(1);
    let spawn = |((&id, next), inbox): ((&u64, crossbeam_channel::Sender<_>), crossbeam_channel::Receiver<_>)| {
        thread::spawn(move || {
            let mut sent = 1;
            next.send(Message::Token(id)).unwrap();
            for message in inbox {
                if let Some(message) = bare_rule(id, message) {
                    next.send(message).unwrap();
                    sent += 1;
                }
                if let Message::Announce(_) = message {
                    break;
                }
            }
            sent
        })
    };
    let threads: Vec<_> = ids.iter().zip(senders).zip(receivers).map(spawn).collect();
    threads.into_iter().map(|thread| thread.join().unwrap()).sum()
}

fn algorithm(name: &str) -> Arc<dyn Algorithm> {
    Catalogue::built_in().get(name).unwrap()
}

fn per_message(name: &str, network: &Network, runner: Runner) -> f64 {
    let (algorithm, start) = (algorithm(name), Instant::now());
    let election = algorithm.elect(network, &Options::new().runner(runner).seed(1)).unwrap();
    start.elapsed().as_nanos() as f64 / (election.messages + election.announcements) as f64
}

fn beside_bare(title: &str, runner: Runner, peer: &str, bare: fn(&[u64]) -> usize) {
    let ring = Generator::Ring(NODES as u64).build(Order::Ascending, 0).unwrap();
    Comparison::new(format!("{title}: chang-roberts, {NODES} ascending ids"), "ns/msg")
        .with("rootmesh", || per_message("chang-roberts", &ring, runner))
        .with(peer, || nanoseconds_per(MESSAGES, || assert_eq!(bare(ring.ids()), MESSAGES)))
        .run(15);
}

/// Compares the time per message on a network and on one a tenth of its size. Weights are random.
fn growth(name: &str, large: &str, small: &str) {
    let title = format!("growth: {name}, {large} beside {small}");
    if !wanted(&title) {
        return;
    }
    let networks = [large, small].map(|text| {
        let network = text.parse::<Generator>().unwrap().build(Order::Random, 1).unwrap();
        let mut rng = Rng::with_seed(1);
        let links: Vec<Link> = network.each_link().map(|link| Link::weighted(link.from, link.to, rng.f64())).collect();
        Network::from_links(network.ids().to_vec(), &links).unwrap()
    });
    Comparison::new(title, "ns/msg")
        .with(large, || per_message(name, &networks[0], Runner::Simulator))
        .with(small, || per_message(name, &networks[1], Runner::Simulator))
        .run(5);
}

/// Runs in a process of its own, so that its peak is its own.
fn print_peak_memory(name: &str) {
    let cost = per_message(name, &Generator::Ring(1_000_000).build(Order::Random, 1).unwrap(), Runner::Simulator);
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()).unwrap();
    println!("  {name:<28} {:>12.1} MB       at {cost:.1} ns/msg", kib.parse::<f64>().unwrap() * 1024.0 / 1e6);
}

fn main() {
    if let Ok(name) = env::var(CHILD) {
        return print_peak_memory(&name);
    }
    beside_bare("simulator", Runner::Simulator, "bare BinaryHeap loop", bare_heap);
    beside_bare("threads", Runner::Threads, "bare ring of threads", bare_threads);
    growth("ghs", "random:200000,1000000", "random:20000,100000");
    growth("ghs", "star:200000", "star:20000");
    growth("echo-extinction", "star:200000", "star:20000");
    let title = "memory: the peak of a process that elects on a random ring of 1,000,000";
    if wanted(title) {
        println!("{title}");
        for name in ["chang-roberts", "hirschberg-sinclair", "franklin", "peterson", "echo-extinction", "ghs", "kkm"] {
            assert!(Command::new(env::current_exe().unwrap()).env(CHILD, name).status().unwrap().success());
        }
    }
}
