//! The owner's handle to a live host.

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::connection::{Caller, Connection, Instruction, Reader, Shared, next_message};
use super::controller::Controller;
use super::launch::{Connections, LaunchError, accept, spawn};
use super::outcome::{Abort, Refusal};
use super::request_table::{HANDSHAKE, RequestTable};
use super::run::{Request, Run, Stopper};
use crate::process::{Exit, Launch, Process, Survivors};
use crate::wire::proposed::{Negotiated, Offer};
use crate::wire::{Attachment, FrameReader, FrameWriter, Message, Reply, RequestId, RunParams, Stream, encode, method};

/// How to launch a host.
#[derive(Clone, Debug)]
pub struct Options {
    /// The capabilities to opt in to. The default is all of them.
    pub offer: Offer,
    /// Whether a run may start while another is going. The default is no. A host that has negotiated drain must
    /// also have advertised isolation. Any other host promises nothing, and MSTest lets a stop of one run hit both.
    pub overlap: bool,
    /// How long the host may take to connect, and then to answer `initialize`. The default is a minute.
    pub deadline: Duration,
    /// Where the host's output goes. The default is nowhere.
    pub log: Option<Arc<File>>,
}

impl Default for Options {
    fn default() -> Options {
        Options { offer: Offer::ALL, overlap: false, deadline: Duration::from_secs(60), log: None }
    }
}

/// A test app that runs as a server. Dropping it kills its process tree, and aborts its runs.
#[derive(Debug)]
pub struct Host {
    shared: Arc<Shared>,
    negotiated: Negotiated,
    process: Process,
    controller: Option<Controller>,
}

impl Host {
    /// Starts an MTP app as a server, and negotiates with it.
    pub async fn launch(launch: &Launch, options: Options) -> Result<Host, LaunchError> {
        let (process, listener) = spawn(launch, options.log.clone()).await?;
        let accepted = timeout(options.deadline, accept(&process, &listener)).await;
        match accepted.unwrap_or(Err(LaunchError::Deadline(options.deadline))) {
            Ok(first) => {
                let parent = process.clone();
                let connections = Connections::new(first, async move { accept(&parent, &listener).await });
                Host::attach(process, connections, options).await
            }
            Err(error) => Err(abandon(&process, error).await),
        }
    }

    /// Negotiates with a process that has connected or, if that is a controller, with the host that it starts.
    pub async fn attach(
        process: Process,
        connections: impl Into<Connections>,
        options: Options,
    ) -> Result<Host, LaunchError> {
        let Connections { first, second } = connections.into();
        let greet = async {
            let first = Handshake::with(first, &process, options.offer).await?;
            if !first.reply.advertised().is_controller {
                return Ok((None, first));
            }
            let controller = Controller::listen(first.reader, first.writer);
            Ok((Some(controller), Handshake::with(second.await?, &process, options.offer).await?))
        };
        let greeted = timeout(options.deadline, greet).await.unwrap_or(Err(LaunchError::Deadline(options.deadline)));
        let (controller, Handshake { reader, writer, reply }) = match greeted {
            Ok(greeted) => greeted,
            Err(error) => return Err(abandon(&process, error).await),
        };

        let negotiated = options.offer.negotiate(reply.advertised());
        let (orders, received) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared { requests: Mutex::new(RequestTable::new(negotiated, options.overlap)), orders });
        let connection = Connection {
            shared: shared.clone(),
            negotiated,
            process: process.clone(),
            writer,
            callers: HashMap::new(),
            exit_sent: false,
        };
        tokio::spawn(connection.serve(reader, received));
        Ok(Host { shared, negotiated, process, controller })
    }

    /// What the client and the host have agreed on.
    pub fn negotiated(&self) -> Negotiated {
        self.negotiated
    }

    /// Starts a run or a discovery, unless that is unsafe.
    pub fn start(&self, request: Request) -> Result<Run, Refusal> {
        // The lock is held until the order is queued, so that an abort finds every admitted run.
        let mut requests = self.shared.requests();
        let id = requests.begin(request.run_id)?;
        let params = RunParams { run_id: request.run_id.to_string(), tests: request.tests, filter: None };
        let frame = encode::request(&RequestId::Number(id), request.method, params);
        let (sender, outcome) = watch::channel(None);
        let is_discovery = request.method == method::DISCOVER;
        let caller = Caller { handler: request.handler, is_discovery, outcome: sender, deadline: None };
        self.shared.order(Instruction::Start { id, frame, caller });
        Ok(Run { run_id: request.run_id, stopper: Stopper { id, shared: self.shared.clone() }, outcome })
    }

    /// Sends `exit`, and gives the host `deadline` to go. Then it kills whatever is left of the process
    /// tree, and verifies that it is gone.
    pub async fn exit(&self, deadline: Duration) -> Result<Exit, Survivors> {
        self.shared.requests().close();
        self.shared.order(Instruction::Exit);
        let _ = timeout(deadline, self.process.exited()).await;
        let exit = self.process.kill_tree().await;
        if let Some(controller) = &self.controller {
            controller.finished().await;
        }
        exit
    }

    /// The artifacts that the app's controller process has sent, such as a TRX file. They belong to no run, and are
    /// all there once [`Host::exit`] has returned.
    pub fn controller_artifacts(&self) -> Vec<Attachment> {
        self.controller.as_ref().map(Controller::artifacts).unwrap_or_default()
    }

    /// Aborts every pending run, kills the process tree, and verifies that it is gone.
    pub async fn discard(&self) -> Result<Exit, Survivors> {
        self.shared.requests().close();
        self.shared.order(Instruction::Discard);
        self.process.kill_tree().await
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.shared.order(Instruction::Discard);
    }
}

/// A connection on which `initialize` has been answered.
struct Handshake {
    reader: Reader,
    writer: FrameWriter,
    reply: Reply,
}

impl Handshake {
    async fn with(stream: Stream, process: &Process, offer: Offer) -> Result<Handshake, LaunchError> {
        let (mut reader, writer) = (FrameReader::new(stream.read), FrameWriter::new(stream.write));
        let id = RequestId::Number(HANDSHAKE);
        writer.send(&encode::request(&id, method::INITIALIZE, encode::initialize_params(offer)));
        loop {
            let Message::Response(response) = next_message(&mut reader).await? else { continue };
            let reply = response.outcome.map_err(Abort::Rejected)?;
            return match reply.process_id {
                Some(pid) if !process.owns(pid) => Err(LaunchError::Impostor(pid)),
                _ => Ok(Handshake { reader, writer, reply }),
            };
        }
    }
}

async fn abandon(process: &Process, error: LaunchError) -> LaunchError {
    let _ = process.kill_tree().await;
    error
}
