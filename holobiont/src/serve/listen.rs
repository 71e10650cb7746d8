//! Connections: how many there may be, how slow, and how they end.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Sleep, sleep, timeout};

use super::Options;
use super::routes::Front;

const BACKLOG: u32 = 4096;
/// Bytes of a request's head, and of what is buffered for a client either way.
const BUFFER_BYTES: usize = 64 << 10;
/// Closing a socket with unread bytes resets it, and its client would never see why it was refused.
const LINGER: Duration = Duration::from_secs(2);
const TURNED_AWAY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\n\
retry-after: 1\r\nconnection: close\r\n\r\n{\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\
\"code\":\"overloaded\",\"message\":\"the server has too many connections (--max-connections)\"}}";
/// How many may be hearing that at once. Any more are just closed.
const TURNED_AWAY_AT_ONCE: usize = 256;

/// Listens at `address`, with room for a burst of clients. It needs a tokio runtime.
pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // On Windows this would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub(super) struct Connections {
    most: u32,
    seats: Arc<Semaphore>,
    doorway: Arc<Semaphore>,
    patience: Duration,
    closing: watch::Sender<bool>,
}

impl Connections {
    pub fn new(options: &Options) -> Self {
        Self {
            most: options.max_connections,
            seats: Semaphore::new(options.max_connections as usize).into(),
            doorway: Semaphore::new(TURNED_AWAY_AT_ONCE).into(),
            patience: options.client_timeout,
            closing: watch::Sender::new(false),
        }
    }

    /// Serves whoever connects, until it is dropped.
    pub async fn accept(&self, listener: TcpListener, front: Front) {
        let front = Arc::new(front);
        loop {
            let Ok((mut socket, _)) = listener.accept().await else {
                // Out of file descriptors, most likely, which passes as other connections end.
                sleep(Duration::from_millis(20)).await;
                continue;
            };
            if let Ok(seat) = self.seats.clone().try_acquire_owned() {
                let _ = socket.set_nodelay(true);
                let client = Client { socket, patience: self.patience, stalled: None };
                tokio::spawn(serve(client, front.clone(), self.closing.subscribe()).map(|()| drop(seat)));
            } else if let Ok(place) = self.doorway.clone().try_acquire_owned() {
                tokio::spawn(async move {
                    let _ = socket.write_all(TURNED_AWAY).await;
                    linger(socket).await;
                    drop(place);
                });
            }
        }
    }

    /// Closes idle connections, and waits for the others to finish their requests.
    pub async fn close(&self) {
        self.closing.send_replace(true);
        let _ = self.seats.acquire_many(self.most).await;
    }
}

async fn serve(mut client: Client, front: Arc<Front>, mut closing: watch::Receiver<bool>) {
    let service = service_fn(|request| front.clone().answer(request).map(Ok::<_, Infallible>));
    let ended = {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(client.patience).max_buf_size(BUFFER_BYTES);
        // One buffer and one write: the pieces of a stream are tiny.
        let mut connection = pin!(http.writev(false).serve_connection(TokioIo::new(&mut client), service));
        tokio::select! {
            biased;
            ended = &mut connection => ended,
            _ = closing.changed() => {
                connection.as_mut().graceful_shutdown();
                return drop(connection.await);
            }
        }
    };
    if ended.err().is_none_or(|error| error.is_parse()) {
        linger(client.socket).await;
    }
}

async fn linger(mut socket: TcpStream) {
    let _ = socket.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut socket, &mut tokio::io::sink())).await;
}

/// A socket whose writes fail once the client has read nothing for too long.
struct Client {
    socket: TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
}

impl Client {
    fn watch<T>(&mut self, context: &mut Context<'_>, write: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        if write.is_ready() {
            self.stalled = None;
            return write;
        }
        ready!(self.stalled.get_or_insert_with(|| Box::pin(sleep(self.patience))).poll_unpin(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Client {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl AsyncWrite for Client {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let write = Pin::new(&mut self.socket).poll_write(context, bytes);
        self.watch(context, write)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
