//! A job on a warm worker process, beside a bare round trip over pipes to the same program.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use rootmesh_core::{Handler, Mesh, Program, Ticket};
use rootmesh_tests::bench::{Comparison, nanoseconds_per};

const WORKER: &str = env!("CARGO_BIN_EXE_unruly-worker");
const PAYLOAD: [u8; 4096] = [b'x'; 4096];
const JOBS: usize = 5000;

fn through_mesh(mesh: &Mesh, in_flight: usize) {
    let mut tickets = VecDeque::new();
    let collect = |ticket: Ticket| assert_eq!(ticket.wait().unwrap().len(), PAYLOAD.len());
    for _ in 0..JOBS {
        tickets.push_back(mesh.submit("echo", PAYLOAD).unwrap());
        if tickets.len() == in_flight {
            tickets.drain(..in_flight.div_ceil(2)).rev().for_each(collect);
        }
    }
    tickets.into_iter().for_each(collect);
}

fn through_pipes(child: &mut Child) {
    let (request, mut reply) = ([&(PAYLOAD.len() as u32).to_le_bytes()[..], &PAYLOAD].concat(), [0; 5 + PAYLOAD.len()]);
    for _ in 0..JOBS {
        child.stdin.as_mut().unwrap().write_all(&request).unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut reply).unwrap();
    }
}

pub fn compare() {
    let mesh = Mesh::builder().workers(1).add_handler("echo", Handler::process(Program::new(WORKER))).start().unwrap();
    let mut child =
        Command::new(WORKER).env("ROOTMESH_WORKER", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for in_flight in [64, 1] {
        Comparison::new(format!("4 KB job on a warm process, {in_flight} in flight"), "ns/job")
            .with("rootmesh", || nanoseconds_per(JOBS, || through_mesh(&mesh, in_flight)))
            .with("bare pipes", || nanoseconds_per(JOBS, || through_pipes(&mut child)))
            .run(9);
    }
    child.wait().unwrap();
}
