//! A process on a SQLite store, for tests to kill. The arguments are `FILE power_cut|process_crash HANDLER…`.
//!
//! It takes one command a line, and reports one fact a line. At the end of its input it exits without a shutdown.

use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use rootmesh_core::{Error, HandlerError, Job, JobId, JobOptions, Mesh, Schedule, Term, Ticket};
use rootmesh_sqlite::{Durability, Sqlite};

const FOREVER: Duration = Duration::from_secs(3600);

fn handle(name: &str, job: &Job<'_>) -> Result<Vec<u8>, HandlerError> {
    let payload = str::from_utf8(job.payload())?;
    match name {
        "echo" => {}
        "clock" => return Ok(UNIX_EPOCH.elapsed()?.as_nanos().to_string().into()),
        // No two runs give the same result, so a second outcome shows.
        "work" => {
            println!("ran {} {}", job.id(), job.attempt());
            std::thread::sleep(Duration::from_millis(if fastrand::u8(..8) == 0 { 8 } else { 0 }));
            return Ok(format!("{payload}@{}", fastrand::u64(..)).into());
        }
        "step" => {
            println!("ran {} {}", job.id(), job.attempt());
            return Ok(format!("{payload}@{}", fastrand::u64(..)).into());
        }
        "fail" => return Err(format!("{payload}@{}", fastrand::u64(..)).into()),
        "tick" => println!("slot {:?} {}", job.slot().ok_or("no slot")?.duration_since(UNIX_EPOCH)?, job.id()),
        "hang" => {
            println!("ran {} {}", job.id(), job.attempt());
            std::thread::sleep(FOREVER);
        }
        "slow" => std::thread::sleep(Duration::from_millis(300)),
        "poison" => {
            std::thread::sleep(Duration::from_millis(30));
            #[cfg(unix)]
            rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL)?;
            #[cfg(windows)]
            std::process::exit(1);
        }
        _ => return Err(format!("no handler is called {name}").into()),
    }
    Ok(payload.into())
}

/// Signs a file that all members share, for as long as it leads.
fn sign(path: &str, term: &Term) {
    let mut log = std::fs::File::options().append(true).create(true).open(path).expect("the folder is writable");
    println!("leads {}", term.epoch());
    while !term.ends_within(Duration::from_millis(1)) {
        log.write_all(format!("{} {}\n", term.epoch(), std::process::id()).as_bytes()).expect("the disk has room");
    }
}

fn report(ticket: Ticket) {
    let id = ticket.id();
    match ticket.wait() {
        Ok(result) => println!("result {id} {}", String::from_utf8_lossy(&result)),
        Err(error) => println!("error {id} {error}"),
    }
}

fn submit(mesh: &Mesh, handler: &str, payload: &str) -> Option<Ticket> {
    let ticket = mesh.submit(handler, payload);
    match &ticket {
        Ok(ticket) => println!("accepted {} {payload}", ticket.id()),
        Err(Error::Store(error)) => println!("refused {:?} {error}", error.kind()),
        Err(error) => println!("refused {error}"),
    }
    ticket.ok()
}

/// Submits a diamond, or one whose second input fails, and returns the ticket of its last step.
fn workflow(mesh: &Mesh, random: &mut fastrand::Rng) -> Result<Ticket, Error> {
    let follow = |inputs: &[JobId]| {
        let tickets = inputs.iter().map(|&id| mesh.collect(id)).collect::<Result<_, _>>()?;
        let step = mesh.submit_step("step", tickets, inputs.len() > 1)?;
        println!("step {} {}", step.id(), inputs.iter().map(JobId::to_string).collect::<Vec<_>>().join(" "));
        Ok::<_, Error>(step)
    };
    let later = mesh.with(JobOptions::new().delay(Duration::from_millis(random.u64(..30))));
    let payload = random.u64(..).to_string();
    let top = submit(&later, "work", &payload).ok_or(Error::ShutDown)?.id();
    let left = follow(&[top])?.id();
    let right = if random.u8(..4) == 0 { later.submit("fail", payload)? } else { follow(&[top])? }.id();
    follow(&[follow(&[left, right])?.id()])
}

/// Submits workflows and plain, delayed and keyed jobs for ever. All members draw their keys from one small set.
fn load(mesh: &Mesh, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    loop {
        let (key, plain) = (format!("key{}", random.u16(..2000)), random.u64(..).to_string());
        let (options, payload) = match random.u8(..5) {
            4 => {
                workflow(mesh, &mut random).map_or_else(|error| println!("refused {error}"), report);
                continue;
            }
            0 => (JobOptions::new().key(&key), key),
            1 => (JobOptions::new().delay(Duration::from_millis(random.u64(..5))), plain),
            _ => (JobOptions::new(), plain),
        };
        submit(&mesh.with(options), "work", &payload).into_iter().for_each(report);
    }
}

fn start(path: &str, durability: Durability, handlers: Vec<String>) -> Result<Mesh, Error> {
    let mut builder = Mesh::builder().workers(4).keep_keys(FOREVER).shutdown_timeout(Duration::ZERO);
    for name in handlers {
        if name == "tick" {
            let log = format!("{path}.leaders");
            builder = builder.schedule("tick", Schedule::every(Duration::from_millis(20))?);
            builder = builder.leader_task(move |term| sign(&log, term));
        }
        builder = builder.handler(name.clone(), move |job| handle(&name, job));
    }
    builder.store(Sqlite::options().durability(durability).open(path)?).start()
}

/// The child drops the mesh, tries to open the file, and stays until its input ends.
#[cfg(unix)]
fn fork(mesh: Mesh, path: &str) -> Mesh {
    if let Ok(fork::Fork::Child) = fork::fork() {
        let refusal = mesh.submit("echo", "").err();
        drop(mesh);
        println!("child {refusal:?} {:?}", Sqlite::open(path).err());
        let mut input =
            [rustix::event::PollFd::from_borrowed_fd(rustix::stdio::stdin(), rustix::event::PollFlags::HUP)];
        let _ = rustix::event::poll(&mut input, None);
        std::process::exit(0);
    }
    mesh
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (path, durability) = arguments.next().zip(arguments.next()).ok_or("too few arguments")?;
    #[cfg_attr(windows, allow(unused_mut))]
    let mut mesh = match start(&path, serde_json::from_value(durability.into())?, arguments.collect()) {
        Ok(mesh) => mesh,
        Err(error) => {
            println!("unstarted {error}");
            return Ok(());
        }
    };
    println!("started");
    for line in std::io::stdin().lines() {
        match line?.split(' ').collect::<Vec<_>>()[..] {
            ["submit", handler, payload] => drop(submit(&mesh, handler, payload)),
            ["run", handler, payload] => submit(&mesh, handler, payload).into_iter().for_each(report),
            ["collect", id] => report(mesh.collect(JobId(id.parse()?))?),
            ["problem"] => println!("problem {:?}", mesh.snapshot().problem),
            ["load", seed] => {
                let (mesh, seed) = (mesh.clone(), seed.parse()?);
                std::thread::spawn(move || load(&mesh, seed));
            }
            #[cfg(unix)]
            ["fork"] => mesh = fork(mesh, &path),
            ["stop"] => drop(mesh.shutdown()),
            _ => return Err("no such command".into()),
        }
    }
    std::process::exit(0)
}
