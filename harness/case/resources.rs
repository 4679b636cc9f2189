//! Everything that the harness keeps for one host: its process, its relay and its control channel.

use std::fs::File;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Setup;
use super::control_channel::ControlChannel;
use crate::case::driver::stand_in::StandInListener;
use crate::client::{self, Connections, LaunchError};
use crate::contract::driver::HostId;
use crate::contract::fixture::{PORT_VARIABLE, TOKEN_VARIABLE};
use crate::history::{Event, Origin, Recorder};
use crate::process::{self, Exit, Launch, Process};
use crate::relay::{ByteLimit, RecordedConnection};
use crate::wire::{Listener, Stream};

/// The recorded connections of a host: one, or a controller's and then the host's own.
#[derive(Default)]
pub(super) struct Links([OnceLock<RecordedConnection>; 2]);

impl Links {
    pub(super) fn get(&self) -> Option<&RecordedConnection> {
        self.0.iter().rev().find_map(OnceLock::get)
    }
}

pub(super) struct HostResources {
    pub(super) id: HostId,
    pub(super) control_channel: Arc<ControlChannel>,
    pub(super) link: Links,
    /// The host's process, unless an external client started it.
    pub(super) process: OnceLock<Process>,
    recorder: Recorder,
    launch: Launch,
    log: Arc<File>,
    byte_limit: ByteLimit,
    debugger: Option<fn(u32)>,
    memory_limit: Option<u64>,
}

impl HostResources {
    pub(super) async fn open(
        recorder: &Recorder,
        id: HostId,
        mut launch: Launch,
        log: Arc<File>,
        setup: &Setup,
    ) -> std::io::Result<HostResources> {
        let control = Listener::bind().await?;
        let port = control.port().to_string();
        let control_channel = ControlChannel::open(recorder.clone(), id, control);
        if setup.has_fixtures {
            launch = launch.env(PORT_VARIABLE, port).env(TOKEN_VARIABLE, &control_channel.token);
        }
        let (link, process, recorder) = (Links::default(), OnceLock::new(), recorder.clone());
        Ok(HostResources {
            id,
            control_channel,
            link,
            process,
            recorder,
            launch,
            log,
            byte_limit: setup.byte_limit(),
            debugger: setup.diagnosis.debugger,
            memory_limit: setup.memory_limit,
        })
    }

    /// Starts the host, and returns the client's ends of the recorded connections.
    pub(super) async fn connect(self: Arc<HostResources>) -> Result<(Process, Connections), LaunchError> {
        let spawned = client::spawn(&self.launch, Some(self.log.clone())).await;
        let (process, listener) = spawned.inspect_err(|error| self.lose(error.to_string()))?;
        self.process.get_or_init(|| process.clone());
        let exit_recorded = self.launched(process.pid(), process.exited());
        if let Some(limit) = self.memory_limit {
            tokio::spawn(self.clone().kill_beyond(limit, process.clone()));
        }
        let host = match client::accept(&process, &listener).await {
            Ok(host) => host,
            Err(error) => {
                let _ = exit_recorded.await;
                return Err(error);
            }
        };
        let (client, relay) = Stream::pair();
        let (second_client, second_relay) = Stream::pair();
        self.connected(listener, host, relay, async { Ok(second_relay) });
        let exited = process.exited();
        let second = async move {
            let mut changes = self.recorder.changes();
            let connected = changes.wait_for(|()| self.link.0[1].get().is_some());
            tokio::select! {
                biased;
                _ = connected => Ok(second_client),
                exit = exited => Err(LaunchError::Exited(exit)),
            }
        };
        Ok((process, Connections::new(client, second)))
    }

    /// Lets an external client start the host, through the stand-in that `rendezvous` waits for.
    pub(super) async fn meet(self: Arc<HostResources>, rendezvous: StandInListener) {
        let met = async {
            let listener = Listener::bind().await?;
            let (stand_in, pid, client_port) = rendezvous.meet(&self.launch, listener.port()).await?;
            if stand_in != pid {
                self.recorder.record(self.id, Origin::Host, Event::Launched(stand_in));
            }
            self.launched(pid, async move {
                process::gone(pid).await;
                Exit::Unseen
            });
            let host = listener.accept().await?;
            self.connected(listener, host, Stream::connect(client_port).await?, Stream::connect(client_port));
            std::io::Result::Ok(())
        };
        if let Err(error) = met.await {
            self.lose(format!("the relay could not reach the client: {error}"));
        }
    }

    /// Kills the host once one of its processes has more than `limit` MiB in memory.
    async fn kill_beyond(self: Arc<HostResources>, limit: u64, process: Process) {
        let passed_the_limit = async {
            let mut poll = tokio::time::interval(Duration::from_millis(100));
            while process.group().largest_memory() >> 20 < limit {
                poll.tick().await;
            }
        };
        tokio::select! {
            _ = process.exited() => {}
            () = passed_the_limit => {
                self.recorder.record(self.id, Origin::Harness, Event::OverMemory(limit));
                let _ = process.kill_tree().await;
            }
        }
    }

    fn launched(&self, pid: u32, exited: impl Future<Output = Exit> + Send + 'static) -> tokio::task::JoinHandle<()> {
        self.recorder.record(self.id, Origin::Host, Event::Launched(pid));
        self.debugger.inspect(|announce| announce(pid));
        let (recorder, id) = (self.recorder.clone(), self.id);
        tokio::spawn(async move {
            recorder.record(id, Origin::Host, Event::Exited(exited.await));
        })
    }

    /// Joins the host to the client. If it proves to be a controller, its child is joined to `second`.
    fn connected(
        self: &Arc<HostResources>,
        listener: Listener,
        host: Stream,
        client: Stream,
        second: impl Future<Output = std::io::Result<Stream>> + Send + 'static,
    ) {
        self.splice(0, host, client);
        let resources = self.clone();
        tokio::spawn(async move {
            let HostResources { recorder, id, link, .. } = &*resources;
            let child = link.get()?.next_connection(recorder, *id, &listener).await?;
            // A client that knows nothing of controllers may have stopped listening.
            resources.splice(1, child, second.await.ok()?);
            link.get()?.next_connection(recorder, *id, &listener).await
        });
    }

    fn splice(&self, position: usize, host: Stream, client: Stream) {
        self.link.0[position]
            .get_or_init(|| RecordedConnection::splice(&self.recorder, self.id, host, client, self.byte_limit));
        self.recorder.record(self.id, Origin::Host, Event::Connected);
    }

    fn lose(&self, reason: String) {
        self.recorder.record(self.id, Origin::Harness, Event::Lost(reason));
    }
}
