//! An HTTP client that sends exactly what it is told to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

/// No test waits this long unless it has failed.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Client(pub BufReader<TcpStream>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Client {
    pub fn connect(address: &str) -> Client {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Client(BufReader::new(stream))
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> &mut Client {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
        self
    }

    /// `line` is a method and a path. The `Host` is the server's address, unless `headers` has one.
    pub fn send(&mut self, line: &str, headers: &[&str], body: impl AsRef<[u8]>) -> &mut Client {
        let mut head = format!("{line} HTTP/1.1\r\nContent-Length: {}\r\n", body.as_ref().len());
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            head += &format!("Host: {}\r\n", self.0.get_ref().peer_addr().unwrap());
        }
        head.extend(headers.iter().map(|header| format!("{header}\r\n")));
        self.write([head.as_bytes(), b"\r\n", body.as_ref()].concat())
    }

    #[track_caller]
    pub fn reply(&mut self) -> Reply {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            assert_ne!(self.0.read_until(b'\n', &mut head).unwrap(), 0, "the server hung up");
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).unwrap().unwrap();
        let headers = parsed.headers.iter().map(|h| (h.name.to_lowercase(), String::from_utf8_lossy(h.value).into()));
        let mut reply = Reply { status: parsed.code.unwrap(), headers: headers.collect(), body: Vec::new() };
        reply.body.resize(reply.header("content-length").parse().unwrap_or(0), 0);
        self.0.read_exact(&mut reply.body).unwrap();
        reply
    }

    /// Everything until the server closes the connection.
    pub fn rest(&mut self) -> Vec<u8> {
        let mut rest = Vec::new();
        self.0.read_to_end(&mut rest).unwrap();
        rest
    }
}

impl Reply {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|header| header.0 == name).map_or("", |header| &header.1)
    }

    #[track_caller]
    pub fn text(&self, status: u16) -> &str {
        let text = str::from_utf8(&self.body).unwrap();
        assert_eq!(self.status, status, "{text}");
        text
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        serde_json::from_str(self.text(status)).unwrap()
    }

    /// The `detail` of a reply that must be this problem.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> String {
        let problem = self.json(status);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!((problem["status"].as_u64(), problem["code"].as_str()), (Some(status.into()), Some(code)));
        assert_eq!(self.header("retry-after"), if status == 503 { "1" } else { "" });
        problem["detail"].as_str().unwrap().to_owned()
    }
}
