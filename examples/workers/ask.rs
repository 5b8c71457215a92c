//! Sends each line of standard input to a worker process, and prints the replies. A first argument `--extended-frames`
//! asks for those.
//!
//! ```text
//! echo hello | cargo run -p rootmesh-tests --example ask -- python3 examples/workers/upper.py
//! ```

use std::error::Error;
use std::io::BufRead;

use rootmesh_core::{Handler, Mesh, Program};

fn main() -> Result<(), Box<dyn Error>> {
    let mut words = std::env::args().skip(1).peekable();
    let is_extended = words.next_if_eq("--extended-frames").is_some();
    let program = Program::new(words.next().ok_or("name the worker program")?).args(words).extended_frames(is_extended);
    let mesh = Mesh::builder().add_handler("worker", Handler::process(program)).start()?;
    for line in std::io::stdin().lock().split(b'\n') {
        match mesh.submit("worker", line?)?.wait() {
            Ok(reply) => println!("{}", String::from_utf8_lossy(&reply)),
            Err(error) => println!("error: {error}"),
        }
    }
    Ok(())
}
