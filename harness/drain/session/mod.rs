//! What the relay does with each frame. It has no I/O.

use serde_json::{Value, json};

use super::adapter::Order;
use super::marks;
use crate::driver::protocol::Kind;
use crate::wire::proposed::{self, Completion, Ended, Finality, Offer};
use crate::wire::{Call, Frame, Message, RequestId, Response, RunId, Update, code, encode, method};

/// MSTest publishes a test's attempts once the last has ended, and marks all the others.
const FINALITY: Finality = Finality::UnlessSuperseded;

/// Something to send.
#[derive(Debug, PartialEq)]
pub(super) enum Output {
    Host(Frame),
    Client(Frame),
    Adapter(Order),
}

/// The state of one connection.
#[derive(Debug, Default)]
pub(super) struct Session {
    has_adapter: bool,
    handshake: Handshake,
    /// What the client has opted in to. While that is nothing, every frame passes byte for byte.
    agreed: Offer,
    active: Option<Request>,
    /// The first test whose code may have been left running. Nothing shows when it ends, so this never clears.
    abandoned: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
enum Handshake {
    #[default]
    Due,
    Asked(RequestId),
    Done,
}

/// The run or the discovery that the host is serving.
#[derive(Debug)]
struct Request {
    id: RequestId,
    kind: Kind,
    run_id: String,
    /// Whether the adapter has been told of it, so that a stop would reach this run and not the last.
    has_started: bool,
    is_stopped: bool,
    is_cut_short: bool,
    has_end_marker: bool,
}

impl Session {
    pub(super) fn new(has_adapter: bool) -> Session {
        Session { has_adapter, ..Session::default() }
    }

    pub(super) fn client_sent(&mut self, frame: &Frame) -> Vec<Output> {
        let is_opted_in = self.agreed != Offer::default();
        match Message::parse(frame.body()) {
            Ok(Message::Request(id, Call::Initialize(offer))) if self.handshake == Handshake::Due => {
                // A client need not wait for the response before it sends a run.
                self.agreed = if self.has_adapter { offer.testing } else { Offer::default() };
                self.handshake = Handshake::Asked(id);
            }
            Ok(Message::Request(id, Call::Run(params))) if is_opted_in => {
                return vec![self.admit(frame, id, Kind::Run, params.run_id)];
            }
            Ok(Message::Request(id, Call::Discover(params))) if is_opted_in => {
                return vec![self.admit(frame, id, Kind::Discovery, params.run_id)];
            }
            Ok(Message::Cancel(id)) if self.agreed.drain => return self.stop(frame, &id).into_iter().collect(),
            _ => {}
        }
        vec![Output::Host(frame.clone())]
    }

    /// MSTest keeps a request's state in statics, so two at once would disturb each other's results.
    fn admit(&mut self, frame: &Frame, id: RequestId, kind: Kind, run_id: String) -> Output {
        let Some(active) = &self.active else {
            let (has_started, is_stopped, is_cut_short, has_end_marker) = Default::default();
            self.active = Some(Request { id, kind, run_id, has_started, is_stopped, is_cut_short, has_end_marker });
            return Output::Host(frame.clone());
        };
        let (code, message) = match RunId::parse(&run_id) {
            None => (code::INVALID_PARAMS, "A run ID is a GUID.".to_owned()),
            same if same == RunId::parse(&active.run_id) => (code::INVALID_PARAMS, "That run ID is active.".to_owned()),
            _ => (
                code::INVALID_REQUEST,
                format!("This host serves one run or discovery at a time. Wait for the response to {}.", active.id),
            ),
        };
        Output::Client(encode::error(&id, code, &message))
    }

    /// The host's own cancellation drains a discovery. It would cost a run its cleanups and its results.
    fn stop(&mut self, frame: &Frame, id: &RequestId) -> Option<Output> {
        let request = self.active.as_mut().filter(|request| request.id == *id)?;
        request.is_stopped = true;
        match request.kind {
            Kind::Discovery => Some(Output::Host(frame.clone())),
            Kind::Run => request.has_started.then_some(Output::Adapter(Order::Stop)),
        }
    }

    /// The reply to the adapter, which says that a run starts.
    pub(super) fn run_starts(&mut self) -> Order {
        let Some(request) = self.active.as_mut().filter(|_| self.agreed.drain) else { return Order::StandBy };
        request.has_started = true;
        if request.is_stopped { Order::StartStopped } else { Order::Start }
    }

    pub(super) fn host_sent(&mut self, frame: &Frame) -> Vec<Output> {
        let frames = if self.active.is_some() || matches!(self.handshake, Handshake::Asked(_)) {
            self.rewrite(frame)
        } else {
            None
        };
        frames.unwrap_or_else(|| vec![frame.clone()]).into_iter().map(Output::Client).collect()
    }

    /// What replaces a frame of the host's, if anything does.
    fn rewrite(&mut self, frame: &Frame) -> Option<Vec<Frame>> {
        if let Some(request) = self.active.as_mut().filter(|_| self.agreed.drain)
            && let Some(marked) = marks::apply(frame)
        {
            request.is_cut_short |= marked.cut_short;
            self.abandoned = self.abandoned.take().or(marked.abandoned);
            return Some(marked.update.into_iter().collect());
        }
        match Message::parse(frame.body()).ok()? {
            Message::Update(Update { changes: None, .. }) => self.active.as_mut()?.has_end_marker = true,
            Message::Response(Response { id: Some(id), outcome, .. }) => {
                let error = outcome.err().map(|error| error.code);
                if self.handshake == Handshake::Asked(id.clone()) {
                    return self.advertise(frame, error).map(|frame| vec![frame]);
                }
                let request = self.active.take_if(|request| request.id == id).filter(|_| self.agreed.drain)?;
                return self.complete(frame, request, error);
            }
            _ => {}
        }
        None
    }

    fn advertise(&mut self, response: &Frame, error: Option<i64>) -> Option<Frame> {
        if error.is_some() {
            (self.handshake, self.agreed) = (Handshake::Due, Offer::default());
            return None;
        }
        self.handshake = Handshake::Done;
        let drain = self.agreed.drain.then_some((proposed::DRAIN, json!(true)));
        let finality = self.agreed.finality.then(|| (proposed::FINALITY, json!(FINALITY.to_string())));
        let members: Vec<_> = drain.into_iter().chain(finality).collect();
        if members.is_empty() { None } else { extend(response, "/result/capabilities/testing", members) }
    }

    fn complete(&self, response: &Frame, request: Request, error: Option<i64>) -> Option<Vec<Frame>> {
        let completion = |status| {
            let reason = self.abandoned.as_ref().map(|test| format!("MSTest may have abandoned code of {test:?}"));
            json!(Completion { status, reusable: reason.is_none(), reason })
        };
        match error {
            None => {
                let status = if request.is_cut_short { Ended::Stopped } else { Ended::Completed };
                extend(response, "/result", vec![(proposed::COMPLETION, completion(status))]).map(|frame| vec![frame])
            }
            Some(code::CANCELLED) if request.is_stopped && request.kind == Kind::Discovery => {
                let marker = encode::notification(method::UPDATE, Update { run_id: request.run_id, changes: None });
                let result = encode::result(&request.id, json!({ proposed::COMPLETION: completion(Ended::Stopped) }));
                Some(if request.has_end_marker { vec![result] } else { vec![marker, result] })
            }
            Some(_) => None,
        }
    }
}

/// A frame with more members in the object that `pointer` names.
fn extend(frame: &Frame, pointer: &str, members: Vec<(&str, Value)>) -> Option<Frame> {
    let mut message: Value = serde_json::from_slice(frame.body()).ok()?;
    let object = message.pointer_mut(pointer)?.as_object_mut()?;
    object.extend(members.into_iter().map(|(name, value)| (name.to_owned(), value)));
    Some(encode::frame(&message))
}

#[cfg(test)]
mod tests;
