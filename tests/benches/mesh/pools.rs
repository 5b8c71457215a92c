//! The mesh and its peers behind one interface.
//!
//! Each peer gets its cheapest fair form: a boxed closure in, and the result out on one shared channel that no job has
//! to clone a sender for.

use std::collections::VecDeque;
use std::thread;

use crossbeam_channel::{Receiver, Sender, unbounded};
use ractor::factory::{Factory, FactoryArguments, FactoryRef, Job, Worker, WorkerId, queues, routing, worker_builder};
use ractor::{Actor, ActorProcessingErr};
use rootmesh_core::{Mesh, Ticket};
use tokio::runtime::{self, Runtime};

/// What a job does with its number.
pub type Work = fn(u64) -> u64;

pub trait Pool: Sync {
    /// Runs `jobs` jobs with at most `in_flight` unfinished, collects every result, and returns their sum.
    fn run(&self, jobs: u64, in_flight: u64, work: Work) -> u64;
}

impl Pool for Mesh {
    fn run(&self, jobs: u64, in_flight: u64, work: Work) -> u64 {
        let (mut tickets, mut sum) = (VecDeque::<Ticket<u64>>::new(), 0);
        for n in 0..jobs {
            if n >= in_flight {
                sum += tickets.pop_front().unwrap().wait().unwrap();
            }
            tickets.push_back(self.submit_fn(move |_| work(n)).unwrap());
        }
        sum + tickets.into_iter().map(|ticket| ticket.wait().unwrap()).sum::<u64>()
    }
}

/// The mesh, given its jobs in batches of half of those in flight.
pub struct Batches(pub Mesh);

impl Pool for Batches {
    fn run(&self, jobs: u64, in_flight: u64, work: Work) -> u64 {
        let collect = |tickets: Vec<Ticket<u64>>| tickets.into_iter().map(|ticket| ticket.wait().unwrap()).sum::<u64>();
        let (mut earlier, mut sum, size) = (Vec::new(), 0, in_flight / 2);
        for first in (0..jobs).step_by(size as usize) {
            let closures = (first..jobs.min(first + size)).map(|n| move |_: &rootmesh_core::Job<'_>| work(n));
            sum += collect(std::mem::replace(&mut earlier, self.0.submit_fn_batch(closures).unwrap()));
        }
        sum + collect(earlier)
    }
}

/// The mesh's `map`, which chooses how many are in flight.
pub struct Map(pub Mesh);

impl Pool for Map {
    fn run(&self, jobs: u64, _: u64, work: Work) -> u64 {
        self.0.map(0..jobs, move |&n| work(n)).map(Result::unwrap).sum()
    }
}

/// The mesh, with handlers of these names that give back their payload, and get jobs in turn.
pub struct Named(pub Mesh, pub Vec<String>);

impl Pool for Named {
    fn run(&self, jobs: u64, in_flight: u64, _: Work) -> u64 {
        let number = |ticket: Ticket| u64::from_le_bytes(ticket.wait().unwrap().try_into().unwrap());
        let (mut tickets, mut sum) = (VecDeque::new(), 0);
        for (n, name) in (0..jobs).zip(self.1.iter().cycle()) {
            if n >= in_flight {
                sum += number(tickets.pop_front().unwrap());
            }
            tickets.push_back(self.0.submit(name, n.to_le_bytes()).unwrap());
        }
        sum + tickets.into_iter().map(number).sum::<u64>()
    }
}

/// The mesh, with its results sent to one channel in any order, as the peers' are.
pub fn unordered(mesh: Mesh) -> Box<dyn Pool> {
    peer(move |Task { work, n, results }| {
        mesh.submit_fn(move |_| work(n)).unwrap().on_done(|result| results.send(result.unwrap()).unwrap());
    })
}

#[derive(Clone, Copy)]
pub struct Task {
    work: Work,
    n: u64,
    results: &'static Sender<u64>,
}

impl Task {
    fn run(self) {
        self.results.send((self.work)(self.n)).unwrap();
    }
}

struct Peer<F> {
    spawn: F,
    results: (&'static Sender<u64>, Receiver<u64>),
}

fn peer(spawn: impl Fn(Task) + Sync + 'static) -> Box<dyn Pool> {
    let (sender, receiver) = unbounded();
    Box::new(Peer { spawn, results: (Box::leak(Box::new(sender)), receiver) })
}

impl<F: Fn(Task) + Sync> Pool for Peer<F> {
    fn run(&self, jobs: u64, in_flight: u64, work: Work) -> u64 {
        let mut sum = 0;
        for n in 0..jobs {
            if n >= in_flight {
                sum += self.results.1.recv().unwrap();
            }
            (self.spawn)(Task { work, n, results: self.results.0 });
        }
        sum + self.results.1.iter().take(jobs.min(in_flight) as usize).sum::<u64>()
    }
}

pub fn mesh(workers: usize) -> Mesh {
    Mesh::builder().workers(workers).elect_with(rootmesh_algorithms::ChangRoberts).start().unwrap()
}

pub fn bare(workers: usize) -> Box<dyn Pool> {
    let (sender, receiver) = unbounded::<Box<dyn FnOnce() + Send>>();
    for receiver in vec![receiver; workers] {
        thread::spawn(move || receiver.iter().for_each(|job| job()));
    }
    peer(move |task| sender.send(Box::new(move || task.run())).unwrap())
}

pub fn rayon_pool(workers: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap()
}

/// Every peer, the bare pool first.
pub fn peers(workers: usize) -> Vec<(&'static str, Box<dyn Pool>)> {
    let (threadpool, rayon) = (threadpool::ThreadPool::new(workers), rayon_pool(workers));
    let tokio = runtime::Builder::new_current_thread().max_blocking_threads(workers).build().unwrap();
    let (actors, factory) = ractor_factory(workers);
    vec![
        ("bare crossbeam pool", bare(workers)),
        ("threadpool", peer(move |task| threadpool.execute(move || task.run()))),
        ("rayon spawn", peer(move |task| rayon.spawn(move || task.run()))),
        ("tokio spawn_blocking", peer(move |task| drop(tokio.spawn_blocking(move || task.run())))),
        (
            "ractor factory",
            peer(move |task| {
                let _keep_running = &actors;
                assert!(factory.dispatch((), task).is_ok());
            }),
        ),
    ]
}

struct TaskWorker;

impl Worker for TaskWorker {
    type Key = ();
    type Message = Task;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: WorkerId, _: &FactoryRef<(), Task>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        _: WorkerId,
        _: &FactoryRef<(), Task>,
        job: Job<(), Task>,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        job.msg.run();
        Ok(())
    }
}

fn ractor_factory(workers: usize) -> (Runtime, FactoryRef<(), Task>) {
    type Definition =
        Factory<(), Task, (), TaskWorker, routing::QueuerRouting<(), Task>, queues::DefaultQueue<(), Task>>;
    let runtime = runtime::Builder::new_multi_thread().worker_threads(workers).enable_time().build().unwrap();
    let arguments = FactoryArguments::builder()
        .worker_builder(Box::new(worker_builder(|_| (TaskWorker, ()))))
        .queue(Default::default())
        .router(Default::default())
        .num_initial_workers(workers)
        .build();
    let (factory, _) = runtime.block_on(Actor::spawn(None, Definition::default(), arguments)).unwrap();
    (runtime, factory)
}
