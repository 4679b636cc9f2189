//! What the relay does with each frame. It has no I/O.

use serde_json::{Value, json};

use super::adapter::AdapterCommand;
use super::marks;
use crate::wire::proposed::{self, Completion, Ended, Finality, Offer};
use crate::wire::{Call, Frame, Message, RequestId, Response, RunId, code, encode};

/// MSTest publishes a test's attempts once the last has ended, and marks all the others.
const FINALITY: Finality = Finality::UnlessSuperseded;

#[derive(Debug, PartialEq)]
pub(super) enum Output {
    Host(Frame),
    Client(Frame),
    Adapter(AdapterCommand),
}

#[derive(Debug, Default)]
pub(super) struct RelayState {
    has_adapter: bool,
    handshake: HandshakeState,
    /// What the client has opted in to. While that is nothing, every frame passes byte for byte.
    agreed: Offer,
    active: Option<ActiveRequest>,
    /// The first test whose code may have been left running. Nothing shows when it ends, so this never clears.
    abandoned: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
enum HandshakeState {
    #[default]
    Due,
    Asked(RequestId),
    Done,
}

#[derive(Debug)]
struct ActiveRequest {
    id: RequestId,
    run_id: String,
    /// Whether the adapter knows of it, so that a stop would reach this run and not the last.
    has_started: bool,
    is_stopped: bool,
    is_cut_short: bool,
}

impl RelayState {
    pub(super) fn new(has_adapter: bool) -> RelayState {
        RelayState { has_adapter, ..RelayState::default() }
    }

    pub(super) fn client_sent(&mut self, frame: &Frame) -> Vec<Output> {
        let is_opted_in = self.agreed != Offer::default();
        match Message::parse(frame.body()) {
            Ok(Message::Request(id, Call::Initialize(offer))) if self.handshake == HandshakeState::Due => {
                // A client need not wait for the response before it sends a run.
                self.agreed = if self.has_adapter { offer.testing } else { Offer::default() };
                self.handshake = HandshakeState::Asked(id);
            }
            // MSTest would fail it half way, after the start hooks and without the end hooks.
            Ok(Message::Request(id, Call::Run(params) | Call::Discover(params)))
                if self.agreed.drain && params.filter.is_some() =>
            {
                return vec![Output::Client(encode::error(&id, code::INVALID_PARAMS, "MSTest takes no filter."))];
            }
            Ok(Message::Request(id, Call::Run(params) | Call::Discover(params))) if is_opted_in => {
                return vec![self.admit(frame, id, params.run_id)];
            }
            Ok(Message::Cancel(id)) if self.agreed.drain => return self.stop(&id).into_iter().collect(),
            _ => {}
        }
        vec![Output::Host(frame.clone())]
    }

    /// MSTest keeps a request's state in statics, so two at once would disturb each other's results.
    fn admit(&mut self, frame: &Frame, id: RequestId, run_id: String) -> Output {
        let Some(active) = &self.active else {
            self.active =
                Some(ActiveRequest { id, run_id, has_started: false, is_stopped: false, is_cut_short: false });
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

    /// The host's own cancellation would cost a run its cleanups and its results, and can cut any frame short. So the
    /// host never sees a stop, and a discovery goes on to its end.
    fn stop(&mut self, id: &RequestId) -> Option<Output> {
        let request = self.active.as_mut().filter(|request| request.id == *id)?;
        request.is_stopped = true;
        request.has_started.then_some(Output::Adapter(AdapterCommand::Stop))
    }

    /// The reply to the adapter, which says that a run starts.
    pub(super) fn run_starts(&mut self) -> AdapterCommand {
        let Some(request) = self.active.as_mut().filter(|_| self.agreed.drain) else { return AdapterCommand::StandBy };
        request.has_started = true;
        if request.is_stopped { AdapterCommand::StartStopped } else { AdapterCommand::Start }
    }

    pub(super) fn host_sent(&mut self, frame: &Frame) -> Vec<Output> {
        let frames = if self.active.is_some() || matches!(self.handshake, HandshakeState::Asked(_)) {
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
        let Message::Response(Response { id: Some(id), outcome, .. }) = Message::parse(frame.body()).ok()? else {
            return None;
        };
        if self.handshake == HandshakeState::Asked(id.clone()) {
            return self.advertise(frame, outcome.is_err()).map(|frame| vec![frame]);
        }
        let request = self.active.take_if(|request| request.id == id).filter(|_| self.agreed.drain)?;
        self.complete(frame, &request).map(|frame| vec![frame])
    }

    fn advertise(&mut self, response: &Frame, is_error: bool) -> Option<Frame> {
        if is_error {
            (self.handshake, self.agreed) = (HandshakeState::Due, Offer::default());
            return None;
        }
        self.handshake = HandshakeState::Done;
        let drain = self.agreed.drain.then_some((proposed::DRAIN, json!(true)));
        let finality = self.agreed.finality.then(|| (proposed::FINALITY, json!(FINALITY.to_string())));
        let members: Vec<_> = drain.into_iter().chain(finality).collect();
        if members.is_empty() { None } else { extend(response, "/result/capabilities/testing", members) }
    }

    /// An error has no result to extend, and guarantees nothing.
    fn complete(&self, response: &Frame, request: &ActiveRequest) -> Option<Frame> {
        let status = if request.is_cut_short { Ended::Stopped } else { Ended::Completed };
        let reason = self.abandoned.as_ref().map(|test| format!("MSTest may have abandoned code of {test:?}"));
        let completion = Completion { status, reusable: reason.is_none(), reason };
        extend(response, "/result", vec![(proposed::COMPLETION, json!(completion))])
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
