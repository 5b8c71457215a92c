//! Accepts connections and speaks HTTP/1 on them, within limits that `axum::serve` does not set.

use std::convert::Infallible;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rootmesh_core::host::allow_open_files;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::front::Front;
use super::options::ServerOptions;
use super::problem::Problem;
use super::routes::Routes;
use super::threads::Threads;
use crate::output::say;
use crate::platform::{SYSTEM, System};

const MAX_HEADER_BYTES: usize = 64 << 10;
const BACKLOG: u32 = 4096;
/// Descriptors for all but connections: handlers' pipes, above all.
const SPARE_DESCRIPTORS: u64 = 256;
/// Refused connections that may linger at once. Past it, they are closed without that courtesy.
const MAX_REFUSALS: usize = 64;
/// Closing a socket with unread input resets it, and the client may lose our last reply. So we read on for this long.
const LINGER: Duration = Duration::from_secs(2);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

pub struct Connections {
    listener: TcpListener,
    limit: usize,
    patience: Duration,
    /// Each connection holds a receiver for as long as it may have a reply to write.
    closing: watch::Sender<()>,
}

impl Connections {
    pub fn listen(options: &ServerOptions) -> anyhow::Result<Connections> {
        let advice = || format!("cannot listen on {}; give --listen a free ADDRESS:PORT", options.listen);
        Ok(Connections {
            listener: bind(&options.listen).with_context(advice)?,
            limit: make_room_for(options.max_connections.into())? as usize,
            patience: options.client_timeout,
            closing: watch::Sender::new(()),
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub async fn serve(&self, front: &Arc<Front>, threads: &Threads) -> Infallible {
        let routes = Routes::new(Arc::clone(front));
        let [places, refusals] = [self.limit, MAX_REFUSALS].map(|permits| Arc::new(Semaphore::new(permits)));
        loop {
            let mut stream = match self.listener.accept().await {
                Ok((stream, _)) => stream,
                Err(cause) => {
                    log::warn!("cannot accept a connection: {cause}");
                    sleep(PAUSE_AFTER_ERROR).await;
                    continue;
                }
            };
            if let Ok(place) = Arc::clone(&places).try_acquire_owned() {
                let (routes, patience, closing) = (routes.clone(), self.patience, self.closing.subscribe());
                let stream = stream.into_std();
                threads.spawn(async move {
                    let mut stream = match stream.and_then(TcpStream::from_std) {
                        Ok(stream) => stream,
                        Err(cause) => return log::warn!("cannot accept a connection: {cause}"),
                    };
                    if let Err(cause) = converse(&mut stream, &routes, patience, closing).await {
                        log::debug!("a connection ended: {cause}");
                    }
                    linger(stream).await;
                    drop(place);
                });
            } else if let Ok(place) = Arc::clone(&refusals).try_acquire_owned() {
                let refusal = refusal(self.limit);
                tokio::spawn(async move {
                    let _ = stream.write_all(refusal.as_bytes()).await;
                    linger(stream).await;
                    drop(place);
                });
            }
        }
    }

    /// Closes idle connections, and gives the others the client's time-out to take their replies.
    pub async fn close(self) {
        drop(self.listener);
        self.closing.send_replace(());
        let _ = timeout(self.patience, self.closing.closed()).await;
    }
}

fn bind(address: &str) -> anyhow::Result<TcpListener> {
    let address = address.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6).context("the name has no address")?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Windows restarts at once without it, and with it would let two servers have one port.
    socket.set_reuseaddr(SYSTEM != System::Windows)?;
    socket.bind(address)?;
    Ok(socket.listen(BACKLOG)?)
}

/// Raises the limit on open files as far as `connections` need and the system lets us. Returns how many fit.
fn make_room_for(connections: u64) -> anyhow::Result<u64> {
    let files = allow_open_files(connections + 16 * SPARE_DESCRIPTORS).context("cannot raise `ulimit -n`")?;
    let fitting = connections.min(files.saturating_sub(SPARE_DESCRIPTORS));
    ensure!(fitting > 0, "a limit of {files} open files leaves none for connections; raise `ulimit -n`");
    if fitting < connections {
        say(format_args!("warning: a limit of {files} open files allows {fitting} connections; raise `ulimit -n`"));
    }
    Ok(fitting)
}

/// Answers one connection's requests. When the client hangs up, the future of its request is dropped.
async fn converse(
    stream: &mut TcpStream,
    routes: &Routes,
    patience: Duration,
    mut closing: watch::Receiver<()>,
) -> hyper::Result<()> {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(patience));
    let (stream, service) = (pin!(stream), service_fn(|request| routes.answer(request)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(MAX_HEADER_BYTES);
    // Otherwise a reply could be copied, and the copy would count against no limit.
    http.writev(true);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        ended = &mut connection => return ended,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    connection.await
}

fn refusal(limit: usize) -> String {
    let detail = format!("the server has its limit of {limit} connections; try again, or raise --max-connections");
    let body = Problem::unavailable("too_many_connections", detail).json();
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1";
    format!("{head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

async fn linger(mut stream: TcpStream) {
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
