//! Stands in for a host's command: starts the real one on another port, and ends as it ends.

use std::ffi::OsString;
use std::io;

use tokio::sync::Mutex;

use crate::client::{self, LaunchError};
use crate::process::{Exit, Launch, Process, Signals};
use crate::wire::{Listener, Stream, client_is_local, client_port, with_client_port};

/// A host that was started on a client's behalf. It shares this process's standard streams, and dies with it.
#[derive(Debug)]
pub struct Proxy {
    pub process: Process,
    listener: Listener,
    client_port: u16,
    signals: Mutex<Signals>,
}

impl Proxy {
    /// Splits a command line into the host's program and its arguments, which must name a client's port on loopback.
    pub fn parse(command: &[OsString]) -> Option<Launch> {
        let (program, arguments) = command.split_first()?;
        client_port(arguments).filter(|_| client_is_local(arguments)).map(|_| Launch::new(program, arguments))
    }

    /// Starts the host, pointed at a port of this process.
    pub async fn spawn(launch: Launch) -> Result<Proxy, LaunchError> {
        let (listener, client_port) = (Listener::bind().await?, client_port(&launch.args).unwrap_or_default());
        let launch = Launch { args: with_client_port(&launch.args, listener.port()), ..launch };
        // Listening comes first, so that no signal falls between the host's start and the forwarding.
        let signals = Mutex::new(Signals::all()?);
        let (process, _) =
            Process::spawn(launch.command()).map_err(|error| LaunchError::Spawn(launch.program, error))?;
        Ok(Proxy { process, listener, client_port, signals })
    }

    pub fn listener(&self) -> &Listener {
        &self.listener
    }

    /// Waits for the host to connect, and only then connects to the client. Returns the two in that order.
    pub async fn connect(&self) -> Result<(Stream, Stream), LaunchError> {
        let host = client::accept(&self.process, &self.listener).await?;
        Ok((host, self.connect_to_client().await?))
    }

    pub async fn connect_to_client(&self) -> io::Result<Stream> {
        Stream::connect(self.client_port).await
    }

    /// Passes signals on to the host until it exits. `passing` is called before each is sent.
    pub async fn forward_signals(&self, passing: impl Fn()) -> Exit {
        let mut signals = self.signals.lock().await;
        loop {
            tokio::select! {
                biased;
                signal = signals.next() => {
                    passing();
                    self.process.signal(signal);
                }
                exit = self.process.exited() => return exit,
            }
        }
    }
}
