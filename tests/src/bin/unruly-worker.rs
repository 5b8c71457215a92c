//! A worker process that misbehaves on request, and otherwise echoes.

use std::io::{self, Write};

use rootmesh_core::{Handler, TaskError, serve_as_worker};

fn main() -> io::Result<()> {
    // It loads for as long as the file that its argument names is missing.
    let load = || {
        if let Some(file) = std::env::args().nth(1) {
            writeln!(std::fs::File::options().create(true).append(true).open("starts")?, "{}", std::process::id())?;
            while !std::fs::exists(&file)? {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        }
        Ok(())
    };
    serve_as_worker(Handler::with_state(load, |(), job| {
        match job.payload() {
            b"pid" => return Ok(std::process::id().to_string().into_bytes()),
            b"who" if job.attempt() == 1 => job.crash("once"),
            b"who" => return Ok(format!("{} {:?} {} {}", job.id(), job.key(), job.attempt(), job.uid()).into_bytes()),
            b"fail" => return Err("as asked".into()),
            b"refuse" => job.fail_as(TaskError::permanent("never")),
            b"deadline" => {
                let left = job.deadline().map(|due| (due - std::time::Instant::now()).as_secs().div_ceil(60));
                return Ok(format!("{left:?} minutes").into_bytes());
            }
            b"report" => loop {
                job.progress(3, 10);
            },
            b"spin" => loop {
                std::hint::spin_loop();
            },
            b"work" => {
                let ticks = || -> Option<u64> {
                    std::fs::read_to_string("/proc/self/stat")
                        .ok()?
                        .split(' ')
                        .skip(13)
                        .take(2)
                        .map(|n| n.parse::<u64>().ok())
                        .sum()
                };
                let until = ticks().map(|ticks| ticks + 10);
                while ticks() < until {}
            }
            b"hoard" => drop(std::hint::black_box(vec![0u8; 200 << 20])),
            b"print" => println!("a stray print"),
            b"flood" => (0..200).try_for_each(|_| io::stderr().write_all(&[b'x'; 1 << 20]))?,
            b"exit" => std::process::exit(7),
            b"abort" => {
                eprintln!("last words");
                std::process::abort();
            }
            b"hang" => loop {
                std::thread::park();
            },
            _ => {}
        }
        Ok(job.payload().to_vec())
    }))
}
