//! Folds frames into the index.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::event::{Origin, Side};
use super::facts::{History, Method, RecordedHost, RecordedRequest, RecordedResponse, RecordedResult};
use crate::contract::driver::RequestKind;
use crate::contract::fixture::Test;
use crate::contract::verdict::Seq;
use crate::wire::{Call, Change, Message, NodeType, RequestId, Response, RunId, State};

impl History {
    pub(super) fn frame(
        &mut self,
        host: &mut RecordedHost,
        seq: Seq,
        route: (Origin, Side),
        message: &Message,
        json: &str,
    ) {
        let non_ascii = !json.is_ascii();
        match route {
            (origin, Side::Host) => self.sent_to_host(host, seq, origin, message, non_ascii),
            (Origin::Host, Side::Client) if host.judged_until.is_none() => {
                host.frames_sent += 1;
                host.non_ascii = host.non_ascii.or(non_ascii.then_some(seq));
                self.sent_by_host(host, seq, message);
                self.note_explicit_tests(json);
            }
            (Origin::Harness, Side::Client) => {
                if let Message::Update(update) = message {
                    let changes = update.changes.iter().flatten();
                    host.strays.extend(changes.map(|change| (seq, self.intern(&change.node.uid))));
                }
            }
            _ => {}
        }
    }

    fn sent_to_host(&mut self, host: &mut RecordedHost, seq: Seq, origin: Origin, message: &Message, non_ascii: bool) {
        host.provoking = false;
        host.frames_received += usize::from(origin == Origin::Client);
        match message {
            Message::Request(id, call) => {
                if let Call::Initialize(capabilities) = call {
                    host.offer = capabilities.testing;
                }
                let is_from_client = origin == Origin::Client;
                let request = RecordedRequest { non_ascii, is_from_client, ..self.request(seq, id, call) };
                host.add(request);
            }
            Message::Cancel(id) => {
                if let Some(request) = host.requests.iter_mut().rfind(|request| request.id == *id) {
                    request.stop.get_or_insert(seq);
                    request.client_stop = request.client_stop.or((origin == Origin::Client).then_some(seq));
                }
            }
            Message::Exit => drop(host.exit_requested.get_or_insert(seq)),
            _ => {}
        }
    }

    fn request(&mut self, seq: Seq, id: &RequestId, call: &Call) -> RecordedRequest {
        let (method, params) = match call {
            Call::Initialize(_) => (Method::Initialize, None),
            Call::Discover(params) => (Method::Tests(RequestKind::Discovery), Some(params)),
            Call::Run(params) => (Method::Tests(RequestKind::Run), Some(params)),
            Call::Other(method) => (Method::Other(method.clone()), None),
        };
        let tests = params.and_then(|params| params.tests.as_ref());
        RecordedRequest {
            id: id.clone(),
            sent: seq,
            method,
            is_from_client: false,
            non_ascii: false,
            run_id: params.and_then(|params| RunId::parse(&params.run_id)),
            selection: tests.map(|tests| tests.iter().map(|test| self.intern(&test.uid)).collect()),
            has_filter: params.is_some_and(|params| params.filter.is_some()),
            alongside: vec![],
            stop: None,
            client_stop: None,
            answers: vec![],
            updates: vec![],
            end_markers: vec![],
            attachment_updates: vec![],
            artifacts: 0,
            outcomes: vec![],
            in_progress: BTreeSet::new(),
            unfinished: BTreeMap::new(),
            overdue: None,
            spans: vec![],
        }
    }

    fn sent_by_host(&mut self, host: &mut RecordedHost, seq: Seq, message: &Message) {
        match message {
            Message::Response(response) => host.answer(seq, response),
            Message::Update(update) => {
                let Some(request) = host.addressee(seq, &update.run_id) else { return };
                let Some(changes) = &update.changes else { return request.end_markers.push(seq) };
                request.updates.push(seq);
                changes.iter().for_each(|change| self.change(request, seq, change));
            }
            Message::Attachments(run_id, attachments) => {
                let Some(request) = host.addressee(seq, run_id) else { return };
                request.attachment_updates.push(seq);
                if request.answers.is_empty() {
                    request.artifacts += attachments.len();
                }
            }
            _ => {}
        }
    }

    /// Traits are too rare to be worth a place in every parsed node, so a frame that may have this one is read again.
    fn note_explicit_tests(&mut self, json: &str) {
        if !json.contains(r#""Explicit""#) {
            return;
        }
        let update: Value = serde_json::from_str(json).unwrap_or_default();
        for node in update["params"]["changes"].as_array().into_iter().flatten().map(|change| &change["node"]) {
            let is_explicit = node["traits"].as_array().into_iter().flatten().any(|it| it.get("Explicit").is_some());
            let test = node["uid"].as_str().filter(|_| is_explicit).and_then(|it| self.uid(it));
            self.marked_explicit.extend(test);
        }
    }

    fn change(&mut self, request: &mut RecordedRequest, seq: Seq, Change { node, parent }: &Change) {
        let (uid, state) = (self.intern(&node.uid), node.execution_state);
        let parent = parent.as_deref().map(|parent| self.intern(parent));
        let is_test = node.node_type == NodeType::Action;
        let facts = &mut self.nodes[uid.0 as usize];
        if facts.name.is_none() {
            facts.name = Some(node.display_name.as_str().into());
            // A parent that was known first has a lower number, which rules out a cycle.
            facts.parent = parent.filter(|&parent| parent < uid);
            facts.test = if self.header.markers && is_test { Test::named_in(&node.display_name) } else { None };
        }
        match (facts.test, state) {
            (Some(test), State::InProgress) => _ = request.in_progress.insert(test),
            (Some(test), _) => _ = request.in_progress.remove(&test),
            (None, _) => {}
        }
        if is_test && state == State::InProgress {
            request.unfinished.insert(uid, seq);
        } else if state.is_result() {
            request.unfinished.remove(&uid);
        }
        let found = request.method == Method::Tests(RequestKind::Discovery) && is_test && state == State::Discovered;
        facts.discovered = facts.discovered.or(found.then_some(seq));
        if found || is_test && state.is_result() {
            let (attempt, is_superseded, marked_final) = (node.attempt, node.is_superseded, node.marked_final);
            let has_test_name = facts.name.as_deref() == Some(node.display_name.as_str());
            if found && !has_test_name {
                self.other_names.entry(uid).or_default().insert(node.display_name.clone());
            }
            request.outcomes.push(RecordedResult {
                at: seq,
                uid,
                state,
                has_test_name,
                attempt,
                is_superseded,
                marked_final,
            });
        }
    }
}

impl RecordedHost {
    fn add(&mut self, mut request: RecordedRequest) {
        let position = self.requests.len();
        if let Method::Tests(kind) = request.method {
            for &other in &self.pending {
                if matches!(self.requests[other].method, Method::Tests(_)) {
                    self.requests[other].alongside.push(position);
                    request.alongside.push(other);
                }
            }
            let call = self.calls.last_mut().filter(|call| request.is_from_client && call.kind == kind);
            if let Some(call) = call {
                call.request.get_or_insert(position);
            }
        }
        self.pending.push(position);
        self.requests.push(request);
    }

    /// The oldest pending request that matches, or else the latest one that does.
    fn find(&self, matches: impl Fn(&RecordedRequest) -> bool) -> Option<usize> {
        let pending = self.pending.iter().copied().find(|&position| matches(&self.requests[position]));
        pending.or_else(|| self.requests.iter().rposition(matches))
    }

    fn answer(&mut self, seq: Seq, response: &Response) {
        let Some(position) = self.find(|request| Some(&request.id) == response.id.as_ref()) else {
            // An error with no ID answers a request that could not be read, and is no fault.
            self.foreign_response = self.foreign_response.or(response.id.as_ref().map(|_| seq));
            return;
        };
        self.pending.retain(|&pending| pending != position);
        let (request, reply) = (&mut self.requests[position], response.outcome.as_ref().ok());
        if let Some(reply) = reply.filter(|_| request.answers.is_empty()) {
            request.artifacts += reply.attachments.as_ref().map_or(0, Vec::len);
            if request.method == Method::Initialize {
                self.negotiated = self.offer.negotiate(reply.advertised());
                self.controller_answered = self.controller_answered.or(reply.advertised().is_controller.then_some(seq));
                self.protocol_version.clone_from(&reply.protocol_version);
            }
        }
        request.answers.push(RecordedResponse {
            at: seq,
            error: response.outcome.as_ref().err().map(|error| error.code),
            completion: reply.and_then(|reply| reply.completion.clone()),
            has_extra_member: response.has_extra_member,
        });
    }

    /// The request that an update is for. A host that accepted a malformed run ID has no right one to send.
    fn addressee(&mut self, seq: Seq, run_id: &str) -> Option<&mut RecordedRequest> {
        let run_id = RunId::parse(run_id);
        let malformed = |request: &RecordedRequest| {
            matches!(request.method, Method::Tests(_)) && request.run_id.is_none() && request.answers.is_empty()
        };
        let position =
            self.find(|request| run_id.is_some() && request.run_id == run_id).or_else(|| self.find(malformed));
        self.foreign_update = self.foreign_update.or(position.is_none().then_some(seq));
        Some(&mut self.requests[position?])
    }
}
