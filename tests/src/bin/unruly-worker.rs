//! A worker process that misbehaves on request, and otherwise echoes.

use std::io::{self, Write};

use rootmesh_core::{Handler, serve_as_worker};

fn main() -> io::Result<()> {
    serve_as_worker(Handler::new(|job| {
        match job.payload() {
            b"pid" => return Ok(std::process::id().to_string().into_bytes()),
            b"who" if job.attempt() == 1 => job.crash("once"),
            b"who" => return Ok(format!("{} {:?} {} {}", job.id(), job.key(), job.attempt(), job.uid()).into_bytes()),
            b"fail" => return Err("as asked".into()),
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
