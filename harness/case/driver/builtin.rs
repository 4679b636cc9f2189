//! Carries out commands with the built-in client.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::client::{self, Abort, Connections, Host, LaunchError, Options, Outcome, Request, Reuse, Run, WaitError};
use crate::contract::driver::{
    AbortCause, About, CallStatus, Command, Completed, Delivered, DriverReport, HostId, LaunchOptions, OpId,
    RequestKind, Start,
};
use crate::process::Process;
use crate::wire::Node;

/// Longer than any wait of the harness, whose own deadlines must be the ones that expire.
pub const NO_DEADLINE: Duration = Duration::from_secs(24 * 3600);

pub type Reporter = Arc<dyn Fn(HostId, DriverReport) + Send + Sync>;

/// Serves commands until there are no more. `connect` starts a host and returns its connections.
pub async fn serve<Connecting>(
    mut commands: mpsc::UnboundedReceiver<About<Command>>,
    report: Reporter,
    connect: impl Fn(HostId, &LaunchOptions) -> Connecting,
) where
    Connecting: Future<Output = Result<(Process, Connections), LaunchError>>,
{
    let mut driver = Driver { report, hosts: HashMap::new(), runs: HashMap::new(), waits: HashMap::new() };
    while let Some(About { host, body }) = commands.recv().await {
        match body {
            Command::Launch(options) => driver.launch(host, connect(host, &options).await, &options).await,
            Command::Start(start) => driver.start(host, start),
            Command::Stop { op, drain_ms } => driver.stop(op, Duration::from_millis(drain_ms)),
            Command::CancelWait { op } => drop(driver.waits.remove(&op)),
            Command::Wait { op } => driver.wait(host, op),
            Command::Exit => driver.exit(host),
            Command::Discard => driver.discard(host).await,
        }
    }
}

struct Driver {
    report: Reporter,
    hosts: HashMap<HostId, Arc<Host>>,
    runs: HashMap<OpId, Arc<Run>>,
    /// Dropping one cancels its wait.
    waits: HashMap<OpId, oneshot::Sender<()>>,
}

impl Driver {
    async fn launch(
        &mut self,
        id: HostId,
        connected: Result<(Process, Connections), LaunchError>,
        asked: &LaunchOptions,
    ) {
        let options = Options { offer: asked.offer, overlap: asked.overlap, deadline: NO_DEADLINE, log: None };
        let attached = match connected {
            Ok((process, connections)) => Host::attach(process, connections, options).await,
            Err(error) => Err(error),
        };
        match attached {
            Ok(host) => {
                self.hosts.insert(id, Arc::new(host));
                (self.report)(id, DriverReport::Launched);
            }
            Err(error) => (self.report)(id, DriverReport::LaunchFailed { error: error.to_string() }),
        }
    }

    fn start(&mut self, id: HostId, Start { op, kind, run_id, tests, stop_on_final_failure }: Start) {
        let mut request = if kind == RequestKind::Run { Request::run(run_id) } else { Request::discovery(run_id) };
        if let Some(tests) = tests {
            request = request.tests(tests);
        }
        let report = self.report.clone();
        let request = request.on_update(move |update, stopper| {
            let results = delivered(update.changes.iter().map(|change| &change.node));
            if !results.is_empty() {
                report(id, DriverReport::Updated { op, results });
            }
            if stop_on_final_failure && update.has_final_failure() {
                stopper.request_stop(NO_DEADLINE);
            }
        });
        let Some(host) = self.hosts.get(&id) else {
            return (self.report)(id, DriverReport::Refused { op, reason: "the host was not launched".to_owned() });
        };
        match host.start(request) {
            Ok(run) => {
                (self.report)(id, DriverReport::Started { op, run_id: Some(run.run_id()) });
                self.runs.insert(op, Arc::new(run));
                self.wait(id, op);
            }
            Err(refusal) => (self.report)(id, DriverReport::Refused { op, reason: refusal.to_string() }),
        }
    }

    fn stop(&self, op: OpId, drain: Duration) {
        if let Some(run) = self.runs.get(&op) {
            run.request_stop(drain);
        }
    }

    fn wait(&mut self, id: HostId, op: OpId) {
        let Some(run) = self.runs.get(&op).cloned() else { return };
        let (keep_waiting, cancelled) = oneshot::channel();
        self.waits.insert(op, keep_waiting);
        let report = self.report.clone();
        tokio::spawn(async move {
            match run.wait_until(async { drop(cancelled.await) }).await {
                Ok(outcome) => report(id, DriverReport::Completed(completed(op, &outcome))),
                Err(WaitError::Cancelled) => report(id, DriverReport::WaitCancelled { op }),
                Err(WaitError::InsideHandler | WaitError::ConnectionGone) => {}
            }
        });
    }

    fn exit(&self, id: HostId) {
        if let Some(host) = self.hosts.get(&id).cloned() {
            tokio::spawn(async move { host.exit(NO_DEADLINE).await });
        }
    }

    async fn discard(&self, id: HostId) {
        let survivors = match self.hosts.get(&id) {
            Some(host) => host.discard().await.err(),
            None => None,
        };
        if survivors.is_none() {
            (self.report)(id, DriverReport::Discarded);
        }
    }
}

fn delivered<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Delivered> {
    let results = nodes.filter(|node| node.execution_state.is_result());
    results.map(|node| Delivered { uid: node.uid.clone(), state: node.execution_state }).collect()
}

fn completed(op: OpId, outcome: &Outcome) -> Completed {
    let (status, cause) = match &outcome.status {
        client::Status::Completed => (CallStatus::Completed, None),
        client::Status::Stopped => (CallStatus::Stopped, None),
        client::Status::Aborted(Abort::DrainDeadline) => (CallStatus::Aborted, Some(AbortCause::Deadline)),
        client::Status::Aborted(Abort::Discarded) => (CallStatus::Aborted, Some(AbortCause::Discarded)),
        client::Status::Aborted(Abort::Transport(_) | Abort::Protocol(_)) => {
            (CallStatus::Aborted, Some(AbortCause::Transport))
        }
        client::Status::Aborted(Abort::Rejected(_)) => (CallStatus::Aborted, Some(AbortCause::Rejected)),
    };
    let reusable = match outcome.reuse {
        Reuse::Reusable => Some(true),
        Reuse::Unknown => None,
        Reuse::No(_) => Some(false),
    };
    Completed {
        op,
        status,
        reusable,
        results: delivered(outcome.results.iter()),
        artifacts: outcome.artifacts.len(),
        cause,
    }
}
