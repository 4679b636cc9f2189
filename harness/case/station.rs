//! Everything that the harness keeps for one host: its process, its relay and its control channel.

use std::fs::File;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::Setup;
use super::stage::Stage;
use crate::client::{self, LaunchError};
use crate::driver::protocol::HostId;
use crate::driver::stand_in::Rendezvous;
use crate::history::{Budget, Event, Link, Origin, Recorder};
use crate::marker::{PORT_VARIABLE, TOKEN_VARIABLE};
use crate::process::{self, Exit, Launch, Process};
use crate::wire::{Listener, Stream};

pub(super) struct Station {
    pub(super) id: HostId,
    pub(super) stage: Arc<Stage>,
    pub(super) link: OnceLock<Link>,
    /// The host's process, unless an external client started it.
    pub(super) process: OnceLock<Process>,
    recorder: Recorder,
    launch: Launch,
    log: Arc<File>,
    budget: Budget,
}

impl Station {
    pub(super) async fn open(
        recorder: &Recorder,
        id: HostId,
        mut launch: Launch,
        log: Arc<File>,
        setup: &Setup,
    ) -> std::io::Result<Station> {
        let control = Listener::bind().await?;
        let port = control.port().to_string();
        let stage = Stage::open(recorder.clone(), id, control);
        if setup.has_fixtures {
            launch = launch.env(PORT_VARIABLE, port).env(TOKEN_VARIABLE, &stage.token);
        }
        let (link, process, recorder) = (OnceLock::new(), OnceLock::new(), recorder.clone());
        Ok(Station { id, stage, link, process, recorder, launch, log, budget: setup.budget() })
    }

    /// Starts the host, and returns the client's end of the recorded connection.
    pub(super) async fn connect(self: Arc<Station>) -> Result<(Process, Stream), LaunchError> {
        let spawned = client::spawn(&self.launch, Some(self.log.clone())).await;
        let (process, listener) = spawned.inspect_err(|error| self.lose(error.to_string()))?;
        self.process.get_or_init(|| process.clone());
        let exit_recorded = self.launched(process.pid(), process.exited());
        let host = match client::accept(&process, &listener).await {
            Ok(host) => host,
            Err(error) => {
                let _ = exit_recorded.await;
                return Err(error);
            }
        };
        let (client, relay) = Stream::pair();
        self.connected(listener, host, relay);
        Ok((process, client))
    }

    /// Lets an external client start the host, through the stand-in that `rendezvous` waits for.
    pub(super) async fn meet(self: Arc<Station>, rendezvous: Rendezvous) {
        let met = async {
            let listener = Listener::bind().await?;
            let (pid, client_port) = rendezvous.meet(&self.launch, listener.port()).await?;
            self.launched(pid, async move {
                // Only its parent can wait for a process.
                let mut poll = tokio::time::interval(Duration::from_millis(10));
                while process::is_alive(pid) {
                    poll.tick().await;
                }
                Exit::Unseen
            });
            let host = listener.accept().await?;
            self.connected(listener, host, Stream::connect(client_port).await?);
            std::io::Result::Ok(())
        };
        if let Err(error) = met.await {
            self.lose(format!("the relay could not reach the client: {error}"));
        }
    }

    fn launched(&self, pid: u32, exited: impl Future<Output = Exit> + Send + 'static) -> tokio::task::JoinHandle<()> {
        self.recorder.record(self.id, Origin::Host, Event::Launched(pid));
        let (recorder, id) = (self.recorder.clone(), self.id);
        tokio::spawn(async move {
            recorder.record(id, Origin::Host, Event::Exited(exited.await));
        })
    }

    fn connected(&self, listener: Listener, host: Stream, client: Stream) {
        self.recorder.record(self.id, Origin::Host, Event::Connected);
        self.link.get_or_init(|| Link::splice(&self.recorder, self.id, host, client, self.budget));
        let (recorder, id) = (self.recorder.clone(), self.id);
        tokio::spawn(async move { Link::notice_stranger(&recorder, id, &listener).await });
    }

    fn lose(&self, reason: String) {
        self.recorder.record(self.id, Origin::Harness, Event::Lost(reason));
    }
}
