//! What this program does as a child.

use std::env::{args, current_exe};
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::thread;
use std::time::Duration;

use rootmesh_core::{Handler, Mesh, Program, serve_as_worker};

pub const VARIABLE: &str = "ROOTMESH_TEST_ROLE";
const ACCESS_VIOLATION: i32 = 0xC000_0005_u32.cast_signed();

pub fn program(role: &str) -> Program {
    Program::new(current_exe().unwrap()).env(VARIABLE, role)
}

pub fn command(role: &str) -> Command {
    let mut command = Command::new(current_exe().unwrap());
    command.env(VARIABLE, role);
    command
}

pub fn play(role: &str) -> Result<(), Box<dyn Error>> {
    match role {
        "copy" => _ = io::copy(&mut io::stdin(), &mut io::stdout())?,
        "shout first" => {
            io::stderr().write_all(&[b'x'; 1 << 20])?;
            play("copy")?;
        }
        "words" => print!("{:?}", Vec::from_iter(args().skip(1))),
        "token" => print!("{:?}", std::env::var("ROOTMESH_JOB_TOKEN").ok()),
        "exit" => {
            eprint!("last words");
            process::exit(io::read_to_string(io::stdin())?.parse()?);
        }
        "parent" => {
            command("grandchild").spawn()?;
            stay_as(role)?;
        }
        "grandchild" => stay_as(role)?,
        // Its child reads a pipe that ends only when this process has.
        "leave a filter" => {
            let mut filter = command("filter").stdin(Stdio::piped()).spawn()?;
            std::mem::forget(filter.stdin.take());
        }
        "filter" => {
            io::stdin().read_to_end(&mut Vec::new())?;
            print!("late");
        }
        "leave a sleeper" => {
            command("grandchild").spawn()?;
            await_file("grandchild")?;
        }
        "host" => {
            let child = program(&args().nth(1).ok_or("no role for the child")?);
            let mesh = Mesh::builder().workers(1).add_handler("child", Handler::command(child)).start()?;
            io::stdout().write_all(&mesh.submit("child", "")?.wait()?)?;
        }
        "slow worker" => {
            fs::write("id", process::id().to_string())?;
            fs::rename("id", "started")?;
            await_file("loaded")?;
            play("worker")?;
        }
        "worker" => serve_as_worker(Handler::new(|job| {
            match job.payload() {
                b"id" => return Ok(process::id().to_string().into_bytes()),
                b"print" => println!("a stray print"),
                b"print later" => _ = thread::spawn(|| await_file("now").map(|()| eprint!("between jobs\r\n"))),
                b"hang" => stay_as("worker")?,
                b"crash" => {
                    eprint!("last words");
                    process::exit(ACCESS_VIOLATION);
                }
                _ => {}
            }
            Ok(job.payload().to_vec())
        }))?,
        _ => return Err(format!("no role is called {role}").into()),
    }
    Ok(())
}

/// Holds a lock on the file `name` for as long as it lives, which is until it is killed.
fn stay_as(name: &str) -> io::Result<()> {
    let new = format!("{name}.new");
    let file = File::create(&new)?;
    file.lock()?;
    fs::rename(new, name)?;
    loop {
        thread::park();
    }
}

fn await_file(name: &str) -> io::Result<()> {
    while !fs::exists(name)? {
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}
