//! The client of a case: commands go in and reports come out, and both are recorded.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::mpsc;

use super::resources::HostResources;
use crate::case::driver::builtin::{self, Reporter};
use crate::case::driver::external;
use crate::client::LaunchError;
use crate::contract::driver::{AbortCause, About, CallStatus, Command, Completed, DriverReport, HostId};
use crate::history::{Event, History, Origin, Recorder};
use crate::process::{self, Launch, Process};

#[derive(Clone, Debug)]
pub enum Client {
    Builtin,
    /// A driver that speaks the line protocol.
    External {
        driver: Launch,
        /// The `mtp-conformance` binary, which stands in for the test app.
        stand_in: PathBuf,
    },
}

#[derive(Clone, Default)]
pub(super) struct CaseHosts(Arc<Mutex<Vec<Arc<HostResources>>>>);

impl CaseHosts {
    pub(super) fn all(&self) -> Vec<Arc<HostResources>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn add(&self, resources: Arc<HostResources>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(resources);
    }
}

pub(super) struct RunningDriver {
    commands: mpsc::UnboundedSender<About<Command>>,
    recorder: Recorder,
    /// An external driver's process. The hosts are its descendants.
    pub(super) process: Option<Process>,
}

impl RunningDriver {
    pub(super) fn start(
        client: &Client,
        recorder: &Recorder,
        hosts: CaseHosts,
        log: Arc<File>,
    ) -> io::Result<RunningDriver> {
        let (commands, received) = mpsc::unbounded_channel();
        let process = match client {
            Client::Builtin => {
                let connect = move |host: HostId, _: &_| {
                    let resources = hosts.all().into_iter().find(|resources| resources.id == host);
                    async { resources.ok_or(LaunchError::Listen(io::ErrorKind::NotFound.into()))?.connect().await }
                };
                tokio::spawn(builtin::serve(received, reporter(recorder.clone()), connect));
                None
            }
            Client::External { driver, .. } => {
                let lost = recorder.clone();
                let lose = move |reason| _ = lost.record(0, Origin::Harness, Event::Lost(reason));
                Some(external::start(driver, log, received, reporter(recorder.clone()), lose)?)
            }
        };
        Ok(RunningDriver { commands, recorder: recorder.clone(), process })
    }

    pub(super) fn command(&self, host: HostId, command: Command) {
        self.recorder.record(host, Origin::Harness, Event::Command(command.clone()));
        // A driver that is gone has been recorded as lost evidence.
        let _ = self.commands.send(About { host, body: command });
    }
}

/// Records each report. One that claims that the host is gone is checked on the spot.
fn reporter(recorder: Recorder) -> Reporter {
    Arc::new(move |host, report| {
        let claims_gone = match report {
            DriverReport::Completed(Completed { status: CallStatus::Aborted, cause, .. }) => {
                matches!(cause, Some(AbortCause::Deadline | AbortCause::Discarded))
            }
            _ => report == DriverReport::Discarded,
        };
        let pids = |history: &History| history.host(host).map(|host| host.pids.clone()).unwrap_or_default();
        if claims_gone {
            recorder.record(host, Origin::Harness, Event::Probed(survivors(&recorder.read(pids))));
        }
        recorder.record(host, Origin::Client, Event::Report(report));
    })
}

/// How many are left of a host and its descendants. A client can wait only for its own child, so for the others
/// a kill is enough.
fn survivors(pids: &[u32]) -> usize {
    let Some((&host, descendants)) = pids.split_first() else { return 0 };
    // The host comes first, since asking about the others may take a while.
    let is_host_alive = process::is_alive(host);
    let running = descendants.iter().filter(|&&pid| !process::is_killed(pid) && process::is_alive(pid));
    usize::from(is_host_alive) + running.count()
}
