//! Drives the `sqlite-member` program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, unbounded};

/// A running member. Dropping it kills it.
pub struct Member {
    child: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    heard: Vec<String>,
}

impl Member {
    /// Runs the command, without waiting for its mesh.
    pub fn spawn(command: &mut Command) -> Member {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the program is built");
        let (mut lines, (tell, output)) = (BufReader::new(child.stdout.take().expect("it is piped")), unbounded());
        std::thread::spawn(move || {
            let mut line = String::new();
            // A kill may cut the last line short.
            while lines.read_line(&mut line).is_ok() && line.pop() == Some('\n') {
                let _ = tell.send(std::mem::take(&mut line));
            }
        });
        Member { input: child.stdin.take(), child, output, heard: Vec::new() }
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a command, unless it has died.
    pub fn tell(&mut self, command: &str) -> &mut Member {
        self.input.iter_mut().for_each(|input| _ = input.write_all(format!("{command}\n").as_bytes()));
        self
    }

    /// The rest of its next line that begins with `word`, or `None` if it dies first.
    pub fn next(&mut self, word: &str) -> Option<String> {
        loop {
            match self.output.recv_timeout(Duration::from_secs(60)) {
                Ok(line) => self.heard.push(line),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {
                    panic!("it never said {word:?}; its last line was {:?}", self.heard.last())
                }
            }
            if let Some(rest) = self.heard.last()?.strip_prefix(word) {
                return Some(rest.trim_start().to_owned());
            }
        }
    }

    /// Sends `SIGKILL`, and waits for its death.
    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).expect("it is our child");
    }

    /// Ends its input, and returns all that it has ever said.
    pub fn transcript(mut self) -> Vec<String> {
        self.input = None;
        self.next("\n");
        std::mem::take(&mut self.heard)
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.kill();
    }
}
