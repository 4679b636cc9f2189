//! The reference host's side of the connection: it admits requests, and routes stops to them.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::execution::Execution;
use super::{Behaviour, Fault, code};
use crate::contract::driver::RequestKind;
use crate::contract::fixture::CodeKind;
use crate::wire::code::{INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, NOT_INITIALIZED};
use crate::wire::proposed::{self, Negotiated, Offer, RefusalReason};
use crate::wire::{Call, Frame, FrameReader, FrameWriter, Message, RequestId, RunId, RunParams, Stream};

/// MTP's exit code when the client has gone.
const CONNECTION_LOST: u8 = 3;

/// The run ID and the stop of each request that has not been answered.
type ActiveRequests = HashMap<RequestId, (Option<RunId>, CancellationToken)>;

/// What every request of a connection shares.
pub(super) struct Peer {
    pub(super) behaviour: Behaviour,
    pub(super) negotiated: Negotiated,
    /// Whether a test has been left running. That never clears.
    pub(super) has_abandoned: AtomicBool,
    writer: FrameWriter,
    active: Mutex<ActiveRequests>,
}

/// Connects to a client and serves it. Returns the process's exit code.
pub async fn serve(behaviour: Behaviour, port: u16) -> io::Result<u8> {
    code::play(CodeKind::Startup, "").await;
    if behaviour.fault == Some(Fault::NeverConnects) {
        std::future::pending::<()>().await;
    }
    let stream = Stream::connect(port).await?;
    let (mut frames, writer) = (FrameReader::new(stream.read), FrameWriter::new(stream.write));
    let peer = Peer::new(behaviour, Negotiated::default(), writer.clone());
    let mut server = Server { peer, requests: JoinSet::new(), initialized: false, exiting: false, latched: false };
    while !(server.exiting && server.requests.is_empty()) {
        let frame = tokio::select! {
            frame = frames.next() => frame.ok().flatten(),
            Some(_) = server.requests.join_next() => continue,
        };
        match frame.and_then(|frame| Message::parse(frame.body()).ok()) {
            Some(Message::Request(RequestId::Text(_), _)) if server.peer.has(Fault::HangsUpOnStringId) => return Ok(1),
            Some(message) => server.receive(message),
            None if server.peer.has(Fault::OutlivesConnection) => std::future::pending().await,
            None => return Ok(CONNECTION_LOST),
        }
    }
    writer.close();
    writer.ended().await;
    Ok(0)
}

struct Server {
    peer: Arc<Peer>,
    requests: JoinSet<()>,
    initialized: bool,
    exiting: bool,
    latched: bool,
}

impl Server {
    fn receive(&mut self, message: Message) {
        match message {
            Message::Request(id, _) if self.exiting => self.peer.refuse(&id, INVALID_REQUEST, "The host is exiting."),
            Message::Request(id, Call::Initialize(capabilities)) => self.initialize(&id, capabilities.testing),
            Message::Request(id, _) if !self.initialized => self.peer.refuse(&id, NOT_INITIALIZED, "Initialize first."),
            Message::Request(id, Call::Run(params)) => self.start(id, RequestKind::Run, params),
            Message::Request(id, Call::Discover(params)) => self.start(id, RequestKind::Discovery, params),
            Message::Request(id, Call::Other(_)) => self.peer.refuse(&id, METHOD_NOT_FOUND, "No such method."),
            Message::Cancel(id) => {
                let active = self.peer.active();
                let targets =
                    active.iter().filter(|(other, _)| **other == id || self.peer.has(Fault::StopsEveryRequest));
                targets.for_each(|(_, (_, stop))| stop.cancel());
                self.latched = self.peer.has(Fault::LatchesALateStop) && !active.contains_key(&id);
            }
            Message::Exit => self.exiting = !self.peer.has(Fault::IgnoresExit),
            _ => {}
        }
    }

    fn initialize(&mut self, id: &RequestId, offer: Offer) {
        let behaviour = self.peer.behaviour;
        let drain = offer.drain || self.peer.has(Fault::DrainsUnasked);
        let negotiated = Negotiated {
            drain,
            finality: (offer.finality || self.peer.has(Fault::MarksFinalUnasked)).then_some(behaviour.finality),
            isolation: drain && behaviour.isolates_requests,
        };
        (self.peer, self.initialized) = (Peer::new(behaviour, negotiated, self.peer.writer.clone()), true);
        let mut testing = json!({ "supportsDiscovery": true, "experimental_multiRequestSupport": false });
        // Like the platform, it writes false for what it lacks. A client that opts in to nothing sees no new member.
        if negotiated != Negotiated::default() {
            testing[proposed::DRAIN] = negotiated.drain.into();
            testing[proposed::FINALITY] = negotiated.finality.map_or(false.into(), |finality| json!(finality));
            testing[proposed::ISOLATION] = (negotiated.isolation && !self.peer.has(Fault::OverlapsUnadvertised)).into();
        }
        let result = json!({
            "processId": std::process::id(),
            "serverInfo": { "name": "reference", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": { "testing": testing },
        });
        self.peer.respond(id, Ok(result));
    }

    fn start(&mut self, id: RequestId, kind: RequestKind, params: RunParams) {
        let (peer, run_id) = (self.peer.clone(), RunId::parse(&params.run_id));
        if run_id.is_none() && !peer.has(Fault::AcceptsAnyRunId) {
            return peer.refuse(&id, INVALID_PARAMS, "A run ID is a GUID.");
        }
        if let Some(reason) = peer.reason_to_refuse(run_id, &params) {
            let code = if peer.has(Fault::RefusesWithAGenericCode) { INVALID_REQUEST } else { reason.code() };
            return peer.refuse(&id, code, &reason.to_string());
        }
        let stop = CancellationToken::new();
        if std::mem::take(&mut self.latched) {
            stop.cancel();
        }
        peer.active().insert(id.clone(), (run_id, stop.clone()));
        self.requests.spawn(Execution::new(peer, id, &params, stop).serve(kind, params.tests));
    }
}

impl Peer {
    fn new(behaviour: Behaviour, negotiated: Negotiated, writer: FrameWriter) -> Arc<Peer> {
        Arc::new(Peer {
            behaviour,
            negotiated,
            has_abandoned: AtomicBool::new(false),
            writer,
            active: Mutex::default(),
        })
    }

    pub(super) fn has(&self, fault: Fault) -> bool {
        self.behaviour.fault == Some(fault)
    }

    pub(super) fn is_reusable(&self) -> bool {
        !self.admits_to_abandoned_code() && !self.has(Fault::NeverReusable)
    }

    fn admits_to_abandoned_code(&self) -> bool {
        self.has_abandoned.load(Ordering::Relaxed) && !self.has(Fault::HidesAnAbandonedTest)
    }

    fn active(&self) -> MutexGuard<'_, ActiveRequests> {
        self.active.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reason_to_refuse(&self, run_id: Option<RunId>, params: &RunParams) -> Option<RefusalReason> {
        let active = self.active();
        let is_duplicate = active.values().any(|(other, _)| *other == run_id);
        let serves_overlap = self.negotiated.isolation && !self.has(Fault::AdvertisesIsolationAndRefuses);
        if is_duplicate && !self.has(Fault::AcceptsDuplicateRunId) {
            Some(RefusalReason::RunIdActive)
        } else if !self.negotiated.drain {
            None
        } else if !active.is_empty() && !serves_overlap {
            Some(RefusalReason::RequestActive)
        } else if active.is_empty() && self.admits_to_abandoned_code() {
            // The request that abandoned the code has been answered, so the client has been told.
            Some(RefusalReason::NotReusable)
        } else {
            params.filter.is_some().then_some(RefusalReason::FilterUnsupported)
        }
    }

    pub(super) fn refuse(&self, id: &RequestId, code: i64, message: &str) {
        let code = if self.has(Fault::UsesErrorCodeZero) { 0 } else { code };
        self.respond(id, Err(json!({ "code": code, "message": message })));
    }

    pub(super) fn respond(&self, id: &RequestId, outcome: Result<Value, Value>) {
        // The lock is held until the response is queued, so that no later request is served ahead of it.
        let mut active = self.active();
        active.remove(id);
        let (member, value) = outcome.map_or_else(|error| ("error", error), |result| ("result", result));
        for _ in 0..if self.has(Fault::AnswersTwice) { 2 } else { 1 } {
            self.send(json!({ "id": id, member: value }));
        }
    }

    pub(super) fn notify(&self, method: &str, params: impl Serialize) {
        self.send(json!({ "method": method, "params": params }));
    }

    /// Text is not escaped, so that the client's handling of byte lengths is exercised too.
    fn send(&self, mut message: Value) {
        if !self.has(Fault::OmitsJsonrpcVersion) {
            message["jsonrpc"] = "2.0".into();
        }
        let body = message.to_string();
        if self.has(Fault::WritesLengthInCharacters) {
            return self.writer.send_bytes(format!("Content-Length: {}\r\n\r\n{body}", body.chars().count()).into());
        }
        self.writer.send(&Frame::new(body));
    }
}
