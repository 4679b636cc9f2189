//! Stands in for a host's command: starts the real one on another port, and ends as it ends.

use std::ffi::OsString;
use std::io;

use nix::sys::signal::Signal;
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::Mutex;

use crate::client::{self, LaunchError};
use crate::process::{Exit, Launch, Process};
use crate::wire::{Listener, Stream, client_is_local, client_port, with_client_port};

const FORWARDED: [Signal; 6] =
    [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT, Signal::SIGUSR1, Signal::SIGUSR2];

/// A host that was started on a client's behalf. It shares this process's standard streams, and dies with it.
#[derive(Debug)]
pub struct Proxy {
    pub process: Process,
    listener: Listener,
    client_port: u16,
    signals: Mutex<Vec<(Signal, unix::Signal)>>,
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
        let listen = |signal| Ok((signal, unix::signal(SignalKind::from_raw(signal as i32))?));
        let signals = Mutex::new(FORWARDED.into_iter().map(listen).collect::<io::Result<_>>()?);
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

    /// Passes signals on to the host until it exits. `passing` is called with each, before it is sent.
    pub async fn forward_signals(&self, passing: impl Fn(Signal) + Clone + Send + 'static) -> io::Result<Exit> {
        let mut forwarding = tokio::task::JoinSet::new();
        for (signal, mut received) in self.signals.lock().await.drain(..) {
            let (process, passing) = (self.process.clone(), passing.clone());
            forwarding.spawn(async move {
                while received.recv().await.is_some() {
                    passing(signal);
                    process.signal(signal);
                }
            });
        }
        Ok(self.process.exited().await)
    }
}
