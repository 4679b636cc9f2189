//! Loopback sockets, and the arguments that tell a host where to connect.

use std::ffi::OsString;
use std::io;
use std::net::Ipv4Addr;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::tcp::OwnedReadHalf;
use tokio::net::{TcpListener, TcpStream};

const HOST_OPTION: &str = "--client-host";
const PORT_OPTION: &str = "--client-port";

/// The two directions of a connection.
pub struct Stream {
    /// What the peer sends.
    pub read: Box<dyn AsyncRead + Send + Unpin>,
    /// What the peer is sent.
    pub write: Box<dyn AsyncWrite + Send + Unpin>,
}

impl Stream {
    /// Connects to a port on loopback.
    pub async fn connect(port: u16) -> io::Result<Stream> {
        Stream::tcp(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?)
    }

    /// The two ends of a connection within this process. Dropping a reader fails the other end's writes.
    pub fn pair() -> (Stream, Stream) {
        let ((a_read, b_write), (b_read, a_write)) = (tokio::io::duplex(256 << 10), tokio::io::duplex(256 << 10));
        (
            Stream { read: Box::new(a_read), write: Box::new(a_write) },
            Stream { read: Box::new(b_read), write: Box::new(b_write) },
        )
    }

    fn tcp(socket: TcpStream) -> io::Result<Stream> {
        socket.set_nodelay(true)?;
        let (read, write) = socket.into_split();
        Ok(Stream { read: Box::new(EagerAck(read)), write: Box::new(write) })
    }
}

/// A free port on loopback.
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    port: u16,
}

impl Listener {
    /// Listens on a port that the system chooses.
    pub async fn bind() -> io::Result<Listener> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Listener { port: socket.local_addr()?.port(), socket })
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// What to add to the arguments that an MTP app is `given`, so that it connects here as a server. They may have a
    /// spelling of loopback of their own.
    pub fn server_arguments(&self, given: &[OsString]) -> Vec<OsString> {
        let port = self.port.to_string();
        let host: &[&str] = if find(HOST_OPTION, given).is_some() { &[] } else { &[HOST_OPTION, "127.0.0.1"] };
        [&["--server", "jsonrpc"], host, &[PORT_OPTION, &port, "--no-banner"]].concat().iter().map(Into::into).collect()
    }

    /// The next connection.
    pub async fn accept(&self) -> io::Result<Stream> {
        Stream::tcp(self.socket.accept().await?.0)
    }
}

/// The client's port among a host's arguments.
pub fn client_port(arguments: &[OsString]) -> Option<u16> {
    find(PORT_OPTION, arguments)?.2.parse().ok()
}

/// Whether a host's arguments have it connect to loopback, where a [`Listener`] is.
pub fn client_is_local(arguments: &[OsString]) -> bool {
    find(HOST_OPTION, arguments)
        .is_none_or(|(_, _, host)| host == "127.0.0.1" || host.eq_ignore_ascii_case("localhost"))
}

/// A host's arguments, with the client's port replaced.
pub fn with_client_port(arguments: &[OsString], port: u16) -> Vec<OsString> {
    let mut changed = arguments.to_vec();
    if let Some((index, prefix, _)) = find(PORT_OPTION, arguments) {
        changed[index] = format!("{prefix}{port}").into();
    }
    changed
}

/// The argument that contains an option's value, what precedes the value in it, and the value. MTP takes a value
/// as the next argument, or after `=` or `:`.
fn find<'a>(option: &str, arguments: &'a [OsString]) -> Option<(usize, &'a str, &'a str)> {
    let index = arguments.iter().position(|it| it.to_str().is_some_and(|it| it.starts_with(option)))?;
    match arguments[index].to_str()?.split_at_checked(option.len() + 1) {
        Some((prefix, value)) => Some((index, prefix, value)),
        None => Some((index + 1, "", arguments.get(index + 1)?.to_str()?)),
    }
}

/// Acknowledges at once whatever it reads. MTP leaves Nagle's algorithm on, so each of its small writes
/// would otherwise wait 40 ms for a delayed acknowledgement. Linux clears the option by itself.
struct EagerAck(OwnedReadHalf);

impl AsyncRead for EagerAck {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.0).poll_read(context, buffer))?;
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(self.0.as_ref()).set_tcp_quickack(true);
        Poll::Ready(Ok(()))
    }
}
