//! The stand-in: what an external client starts in place of the test app. It learns the client's port,
//! tells the harness, and then becomes the real host, pointed at the relay. The host thus stays the
//! client's own child, to wait for and to kill. On Windows, where no process can become another, the stand-in
//! stays as the host's parent.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt};
use uuid::Uuid;

use crate::process::{self, Launch};
use crate::wire::{Listener, client_port, with_client_port};

/// When this variable is set, the binary is the stand-in. Its value is the listener's port and token.
pub const VARIABLE: &str = "MTP_CONFORMANCE_STAND_IN";

#[derive(Debug)]
pub struct StandInListener {
    listener: Listener,
    token: String,
}

impl StandInListener {
    pub async fn open() -> io::Result<StandInListener> {
        Ok(StandInListener { listener: Listener::bind().await?, token: Uuid::new_v4().to_string() })
    }

    /// The value for [`VARIABLE`].
    pub fn address(&self) -> String {
        format!("{} {}", self.listener.port(), self.token)
    }

    /// Tells the stand-in what to become. Returns its process ID, the host's, and the client's port.
    pub async fn meet(&self, launch: &Launch, relay_port: u16) -> io::Result<(u32, u32, u16)> {
        let mut stream = self.listener.accept().await?;
        let mut lines = tokio::io::BufReader::new(&mut stream.read).take(256).lines();
        let greeting = lines.next_line().await?.unwrap_or_default();
        let greeting =
            greeting.strip_prefix(&self.token).ok_or_else(|| io::Error::other("an unknown process connected"))?;
        let (own_pid, client_port) = serde_json::from_str(greeting)?;
        stream.write.write_all(format!("{}\n", serde_json::to_string(&(launch, relay_port))?).as_bytes()).await?;
        let host_pid = lines.next_line().await?.unwrap_or_default().parse().map_err(io::Error::other)?;
        Ok((own_pid, host_pid, client_port))
    }
}

/// Becomes the host. `arguments` are those that the client gave.
pub fn run(address: &str, arguments: &[OsString]) -> io::Result<Infallible> {
    let (port, token) = address.split_once(' ').ok_or_else(|| io::Error::other(format!("{VARIABLE} is invalid")))?;
    let client_port = client_port(arguments).ok_or_else(|| io::Error::other("the client gave no --client-port"))?;
    let mut harness = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().map_err(io::Error::other)?))?;
    harness.write_all(format!("{token} [{}, {client_port}]\n", std::process::id()).as_bytes())?;
    let mut reply = String::new();
    BufReader::new(&harness).read_line(&mut reply)?;
    let (launch, relay_port): (Launch, u16) = serde_json::from_str(&reply)?;
    let mut host = launch.command();
    host.args(with_client_port(arguments, relay_port)).env_remove(VARIABLE);
    process::hand_over(host, |pid| harness.write_all(format!("{pid}\n").as_bytes()))
}
