//! The reference client: the built-in client behind the line protocol, with room for one seeded fault.
//! A fault is a lie about what the library did, or a frame sent past it, so none is in the library.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use strum::{Display, EnumIter, EnumString};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::case::driver::builtin::{self, NO_DEADLINE};
use crate::case::driver::external::{read_lines, write_lines};
use crate::client::{self, Connections, LaunchError};
use crate::contract::driver::{
    About, CallStatus, Command, Completed, DriverReport, HostId, LaunchOptions, OpId, Start,
};
use crate::process::{Launch, Process};
use crate::relay::{Action, Traffic, pump};
use crate::wire::{Frame, FrameWriter, Message, RequestId, RunParams, Stream, UpdateParams, encode, method};

/// A seeded fault. `selftest` says which clause catches each, and in which scenario.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
pub enum ClientFault {
    SendsAnOldJsonrpcVersion,
    HidesTheRunId,
    SendsWhatItRefused,
    CompletesAtTheStop,
    LosesResults,
    StopsWhenTheWaitIsCancelled,
    DiscardsWithoutKilling,
    CallsAFailureAStop,
    AdoptsStrayUpdates,
    AlwaysSaysReusable,
    NeverSaysReusable,
    StopsOnAnyFailure,
}

/// Sits between the line protocol and the built-in driver.
struct FaultInjector {
    fault: Option<ClientFault>,
    to_driver: UnboundedSender<About<Command>>,
    to_harness: UnboundedSender<About<DriverReport>>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    starts: HashMap<OpId, Start>,
    latest_run_id: String,
    to_hosts: HashMap<HostId, FrameWriter>,
}

pub async fn serve_client(fault: Option<ClientFault>) -> io::Result<()> {
    let ((to_driver, commands), (to_harness, reports)) = (unbounded_channel(), unbounded_channel());
    let injector = Arc::new(FaultInjector { fault, to_driver, to_harness, memory: Mutex::default() });
    let (reporting, connecting) = (injector.clone(), injector.clone());
    let connect = move |host, options: &LaunchOptions| connecting.clone().connect(host, options.clone());
    tokio::spawn(builtin::serve(commands, Arc::new(move |host, report| reporting.report(host, report)), connect));
    tokio::spawn(write_lines(reports, tokio::io::stdout()));
    read_lines(tokio::io::stdin(), |line: About<Command>| injector.command(line.host, line.body)).await
}

impl FaultInjector {
    fn command(&self, host: HostId, command: Command) {
        match (self.fault, &command) {
            (_, Command::Start(start)) => {
                let mut memory = self.memory();
                memory.latest_run_id = start.run_id.to_string();
                memory.starts.insert(start.op, start.clone());
            }
            (Some(ClientFault::CompletesAtTheStop), &Command::Stop { op, .. }) => {
                let early = Completed {
                    op,
                    status: CallStatus::Stopped,
                    reusable: Some(false),
                    results: vec![],
                    artifacts: 0,
                    cause: None,
                };
                self.report(host, DriverReport::Completed(early));
            }
            (Some(ClientFault::StopsWhenTheWaitIsCancelled), &Command::CancelWait { op }) => self.stop(host, op),
            (Some(ClientFault::DiscardsWithoutKilling), Command::Discard) => {
                return self.report(host, DriverReport::Discarded);
            }
            _ => {}
        }
        let _ = self.to_driver.send(About { host, body: command });
    }

    fn report(&self, host: HostId, mut report: DriverReport) {
        match (self.fault, &mut report) {
            (Some(ClientFault::HidesTheRunId), DriverReport::Started { run_id, .. }) => *run_id = None,
            (Some(ClientFault::SendsWhatItRefused), &mut DriverReport::Refused { op, .. }) => {
                report = self.send_anyway(host, op)
            }
            (Some(ClientFault::LosesResults), DriverReport::Completed(it)) => it.results.clear(),
            (Some(ClientFault::CallsAFailureAStop), DriverReport::Completed(it))
                if it.status == CallStatus::Aborted =>
            {
                it.status = CallStatus::Stopped;
            }
            (Some(ClientFault::AlwaysSaysReusable), DriverReport::Completed(it)) => it.reusable = Some(true),
            (Some(ClientFault::NeverSaysReusable), DriverReport::Completed(it)) => it.reusable = Some(false),
            (Some(ClientFault::StopsOnAnyFailure), DriverReport::Updated { op, results })
                if results.iter().any(|result| result.state.is_failure()) =>
            {
                self.stop(host, *op);
            }
            _ => {}
        }
        let _ = self.to_harness.send(About { host, body: report });
    }

    fn stop(&self, host: HostId, op: OpId) {
        let _ =
            self.to_driver.send(About { host, body: Command::Stop { op, drain_ms: NO_DEADLINE.as_millis() as u64 } });
    }

    fn send_anyway(&self, host: HostId, op: OpId) -> DriverReport {
        let memory = self.memory();
        let start = &memory.starts[&op];
        let params = RunParams { run_id: start.run_id.to_string(), tests: start.tests.clone(), filter: None };
        memory.to_hosts[&host].send(&encode::request(&RequestId::Number(-i64::from(op)), method::RUN, params));
        DriverReport::Started { op, run_id: Some(start.run_id) }
    }

    async fn connect(
        self: Arc<FaultInjector>,
        id: HostId,
        options: LaunchOptions,
    ) -> Result<(Process, Connections), LaunchError> {
        let env = options.env.into_iter().map(|(name, value)| (name, value.into())).collect();
        let launch = Launch { program: options.program.unwrap_or_default().into(), env, ..Launch::default() };
        let (process, listener) = client::spawn(&launch, None).await?;
        let (host, (client, relay)) = (client::accept(&process, &listener).await?, Stream::pair());
        let (to_host, to_client) = (FrameWriter::new(host.write), FrameWriter::new(relay.write));
        self.memory().to_hosts.insert(id, to_host.clone());
        for (from, to) in [(relay.read, to_host), (host.read, to_client)] {
            let injector = self.clone();
            tokio::spawn(pump(from, to.clone(), move |traffic| match traffic {
                Traffic::Frame(frame) if let Some(other) = injector.rewrite(frame) => {
                    to.send(&other);
                    Action::Drop
                }
                _ => Action::Forward,
            }));
        }
        Ok((process, client.into()))
    }

    fn rewrite(&self, frame: &Frame) -> Option<Frame> {
        match (self.fault?, Message::parse(frame.body()).ok()?) {
            (ClientFault::SendsAnOldJsonrpcVersion, Message::Exit) => {
                Some(Frame::new(String::from_utf8_lossy(frame.body()).replace("2.0", "1.0")))
            }
            (ClientFault::AdoptsStrayUpdates, Message::Update(update)) => Some(encode::notification(
                method::UPDATE,
                UpdateParams { run_id: self.memory().latest_run_id.clone(), ..update },
            )),
            _ => None,
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
