//! NATS servers on loopback, which end with their owner.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

pub struct Nats {
    pub process: Child,
    pub port: u16,
    folder: TempDir,
    config: String,
}

impl Nats {
    /// A server with JetStream.
    pub fn start() -> Nats {
        Nats::with("jetstream { store_dir: data }")
    }

    pub fn with(config: &str) -> Nats {
        let folder = TempDir::new().unwrap();
        let (process, port) = launch(&folder, config, -1);
        Nats { process, port, folder, config: config.to_owned() }
    }

    /// Three servers that replicate each other.
    pub fn trio_with(more: &str) -> Vec<Nats> {
        let free = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port());
        let routes = ports.map(|port| format!("nats://127.0.0.1:{port}"));
        let cluster = |port| format!("cluster {{ name: trio, listen: \"127.0.0.1:{port}\", routes: {routes:?} }}");
        let config = |port| format!("server_name: s{port}\njetstream {{ store_dir: data }}\n{more}\n{}", cluster(port));
        ports.iter().map(|port| Nats::with(&config(port))).collect()
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.config.starts_with(&format!("server_name: {name}\n"))
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        self.process.wait().unwrap();
    }

    /// Starts it again, on the same port and data.
    pub fn restart(&mut self) {
        self.kill();
        self.process = launch(&self.folder, &self.config, self.port.into()).0;
    }

    pub fn reconfigure(&mut self, config: &str) {
        config.clone_into(&mut self.config);
        self.restart();
    }

    /// Copies the data as a backup would.
    pub fn back_up(&mut self) {
        self.stop_and_run("cp -r data backup");
    }

    /// Comes back with the data of the backup, or with none if there is no backup.
    pub fn go_back(&mut self) {
        self.stop_and_run("rm -r data && if [ -d backup ]; then cp -r backup data; fi");
    }

    fn stop_and_run(&mut self, script: &str) {
        kill_process(Pid::from_child(&self.process), Signal::INT).unwrap();
        self.process.wait().unwrap();
        assert!(Command::new("sh").args(["-c", script]).current_dir(&self.folder).status().unwrap().success());
        self.restart();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}

impl Drop for Nats {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(folder: &TempDir, config: &str, port: i32) -> (Child, u16) {
    let program = std::env::var_os("NATS_SERVER").expect("set NATS_SERVER to the path that .ci/nats-server.sh prints");
    let path = |name: &str| folder.path().join(name);
    fs::write(path("nats.conf"), config).unwrap();
    let mut process = Command::new(program)
        .args(["-c", "nats.conf", "-a", "127.0.0.1", "-p", &port.to_string()])
        .current_dir(folder)
        .stderr(File::create(path("log")).unwrap())
        .spawn()
        .unwrap();
    let start = Instant::now();
    loop {
        let log = fs::read_to_string(path("log")).unwrap();
        if let Some((_, rest)) = log.split_once("client connections on 127.0.0.1:").filter(|_| log.contains("is ready"))
        {
            return (process, rest.lines().next().unwrap().parse().unwrap());
        }
        if process.try_wait().unwrap().is_some() || start.elapsed() > Duration::from_secs(60) {
            let _ = process.kill();
            process.wait().unwrap();
            panic!("nats-server did not start:\n{log}");
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}
