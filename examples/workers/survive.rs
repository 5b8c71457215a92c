//! Runs 10,000 jobs on a C program that segfaults on some inputs and hangs on others.
//!
//! ```text
//! cc -O2 examples/workers/decoder.c -o target/decoder
//! cargo run -p rootmesh-tests --example survive -- target/decoder
//! ```

use std::error::Error;
use std::time::Duration;

use rootmesh_core::{Handler, JobError, JobOptions, Mesh, Program};
use rootmesh_tests::procfs;

fn image(number: usize) -> String {
    match number % 2000 {
        7 | 1007 => format!("corrupt image {number}"),
        500 => format!("endless image {number}"),
        900 => String::new(),
        _ => format!("image {number}"),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let decoder = Program::new(std::env::args().nth(1).ok_or("name the decoder program")?).retire_after(1000);
    decoder.check()?;
    let descriptors = procfs::descriptors();
    let options = JobOptions::new().timeout(Duration::from_secs(1)).attempts(2);
    let mesh = Mesh::builder().workers(8).add_handler("decode", Handler::process(decoder).options(options)).start()?;

    let images: Vec<String> = (0..10_000).map(image).collect();
    for (image, ticket) in images.iter().zip(mesh.submit_batch("decode", images.clone())?) {
        let is_right = match ticket.wait() {
            Ok(sum) => sum == image.bytes().map(u64::from).sum::<u64>().to_string().as_bytes(),
            Err(JobError::Crashed { signal, error_output, .. }) => signal == Some(11) && error_output.contains(image),
            Err(JobError::TimedOut) => image.starts_with("endless"),
            Err(error) => image.is_empty() && error.to_string() == "the image is empty",
        };
        assert!(is_right, "{image:?} got an outcome that is not its own");
    }

    mesh.shutdown();
    let jobs = mesh.snapshot().counters;
    println!(
        "{} decoded, {} crashed, {} timed out, {} failed",
        jobs.succeeded, jobs.crashed, jobs.timed_out, jobs.failed
    );
    assert_eq!((procfs::children(), procfs::descriptors()), (vec![], descriptors), "nothing is left behind");
    Ok(())
}
