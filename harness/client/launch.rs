//! Starts a host, and waits for it to connect.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use super::outcome::Abort;
use crate::process::{Exit, Launch, Process};
use crate::wire::{Listener, Stream};

/// Why there is no host.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The program could not be started.
    #[error("cannot start {}: {}", .0.display(), .1)]
    Spawn(PathBuf, #[source] io::Error),
    /// No port could be opened.
    #[error("cannot listen on loopback: {0}")]
    Listen(#[from] io::Error),
    /// The process exited first.
    #[error("the host ended with {0} before it connected")]
    Exited(Exit),
    /// The deadline passed.
    #[error("the host did not connect and answer `initialize` within {0:?}")]
    Deadline(Duration),
    /// The handshake failed.
    #[error("`initialize` failed: {0}")]
    Handshake(#[from] Abort),
    /// Something else on this machine connected to the port.
    #[error("process {0} answered `initialize`, and it is not the host that was started")]
    Impostor(u32),
}

/// The connections of a process that was started as a host. They may pass through a relay.
pub struct Connections {
    pub(crate) first: Stream,
    pub(crate) second: Pin<Box<dyn Future<Output = Result<Stream, LaunchError>> + Send>>,
}

impl Connections {
    /// `second` is awaited only if the first connection is a controller's, which then starts the real host.
    pub fn new(first: Stream, second: impl Future<Output = Result<Stream, LaunchError>> + Send + 'static) -> Self {
        Connections { first, second: Box::pin(second) }
    }
}

impl From<Stream> for Connections {
    fn from(only: Stream) -> Connections {
        Connections::new(only, std::future::pending())
    }
}

/// Starts an MTP app as a server that will connect to the listener. Its output goes to `log`.
pub async fn spawn(launch: &Launch, log: Option<Arc<File>>) -> Result<(Process, Listener), LaunchError> {
    let listener = Listener::bind().await?;
    let mut launch = launch.clone();
    launch.args.extend(listener.server_arguments(&launch.args));
    let process = Process::spawn_logged(&launch, log).map_err(|error| LaunchError::Spawn(launch.program, error))?;
    Ok((process, listener))
}

/// Waits until the host connects or exits.
pub async fn accept(process: &Process, listener: &Listener) -> Result<Stream, LaunchError> {
    tokio::select! {
        biased;
        stream = listener.accept() => Ok(stream?),
        exit = process.exited() => Err(LaunchError::Exited(exit)),
    }
}
