//! Folds events into the index.

use super::event::{Event, Intervention, Origin, Record, Side, Wait};
use super::facts::{CodeSpan, History, InvalidFrame, Method, NodeFacts, RecordedHost, Uid};
use super::mistakes;
use crate::contract::driver::{Command, HostId};
use crate::contract::fixture::{CodeKind, FixtureEvent, Phase, Role};
use crate::contract::verdict::Seq;
use crate::wire::Message;

/// The most UIDs in a history. Each costs the index far more than the few bytes that a host needs to send it.
const MAX_UIDS: usize = 2_000_000;

/// A frame's body. One that breaks the schema is still read, if it can be.
pub(super) struct Parsed {
    pub(super) message: Option<Message>,
    pub(super) problem: Option<String>,
}

impl History {
    /// Adds an event. `parsed` is the body of a frame, and `None` for any other event.
    pub(super) fn push(&mut self, record: &Record<'_>, parsed: Option<&Parsed>) {
        let &Record { seq, host, origin, .. } = record;
        match &record.event {
            Event::Consumer(step) => self.steps.push((seq, step.clone())),
            Event::Noted(note) => self.notes.push(note.clone()),
            Event::Missed(what) => self.halt(format!("never saw {what}")),
            Event::Inapplicable(reason) => self.inapplicable = Some(reason.clone()),
            Event::Lost(reason) => self.lose(reason),
            Event::Finished => self.finished = true,
            Event::Expired(wait) if !matches!(wait, Wait::Signal | Wait::Reaction | Wait::Watch) => {
                self.halt(format!("timed out waiting for {wait}"));
            }
            _ => {}
        }
        // The host is taken out while it changes, so that the table of UIDs can change too.
        let Some(position) = self.position_of(host) else { return };
        let mut facts = std::mem::take(&mut self.hosts[position]);
        match (&record.event, parsed) {
            (Event::Frame { to, json }, Some(Parsed { message, problem })) => {
                if let Some(problem) = problem.clone() {
                    self.invalid_frame(
                        &mut facts,
                        origin,
                        InvalidFrame { at: seq, problem, cut_short: false },
                        message.is_some(),
                    );
                }
                if let Some(message) = message {
                    let known = self.nodes.len();
                    if origin == Origin::Client && *to == Side::Host && facts.client_mistake.is_none() {
                        facts.client_mistake = mistakes::of_client(&facts, message, json.get()).map(|it| (seq, it));
                    }
                    self.frame(&mut facts, seq, (origin, *to), message, json.get());
                    if self.nodes.len() > known.max(MAX_UIDS) {
                        let problem = format!("the frames passed the limit of {MAX_UIDS} test UIDs");
                        self.invalid_frame(
                            &mut facts,
                            origin,
                            InvalidFrame { at: seq, problem, cut_short: false },
                            false,
                        );
                        facts.stop_judging(seq);
                    }
                }
            }
            (Event::Invalid { problem, cut_short, .. }, _) => {
                self.invalid_frame(
                    &mut facts,
                    origin,
                    InvalidFrame { at: seq, problem: problem.clone(), cut_short: *cut_short },
                    false,
                );
            }
            (Event::Marker { marker: event, role, .. }, _) => self.fixture_event(&mut facts, seq, event, *role),
            (Event::Command(command), _) => {
                if *command == Command::Discard {
                    facts.stop_judging(seq);
                }
                facts.command(seq, command);
            }
            (Event::Report(report), _) => self.report(&mut facts, seq, report),
            (&Event::Expired(wait), _) => self.expired(&mut facts, seq, wait),
            (event, _) => facts.process_event(seq, origin, event),
        }
        self.hosts[position] = facts;
    }

    /// Hosts are numbered in order, so an unknown number is either the next one or corrupt.
    fn position_of(&mut self, host: HostId) -> Option<usize> {
        let position = (host as usize).checked_sub(1)?;
        if position == self.hosts.len() {
            self.hosts.push(RecordedHost::default());
        } else if position > self.hosts.len() {
            self.lose("an event names a host that was never launched");
            return None;
        }
        Some(position)
    }

    fn halt(&mut self, reason: String) {
        self.halted.get_or_insert(reason);
    }

    pub(super) fn lose(&mut self, reason: &str) {
        self.lost.get_or_insert_with(|| reason.to_owned());
    }

    pub(super) fn intern(&mut self, uid: &str) -> Uid {
        // Tests mostly come in the order in which they first came. Trying that first spares a large table's cache misses.
        let is_next = self.nodes.get_index(self.next_node).is_some_and(|(next, _)| **next == *uid);
        let known = if is_next { Some(self.next_node) } else { self.nodes.get_index_of(uid) };
        let position = known.unwrap_or_else(|| self.nodes.insert_full(uid.into(), NodeFacts::default()).0);
        self.next_node = position + 1;
        Uid(position as u32)
    }

    fn invalid_frame(&mut self, host: &mut RecordedHost, origin: Origin, invalid_frame: InvalidFrame, readable: bool) {
        match origin {
            Origin::Host | Origin::Controller if host.judged_until.is_none() => {
                // The content of an unreadable frame was not delivered, and the host must still do all the rest.
                host.unreadable_frame = host.unreadable_frame.or((!readable).then_some(invalid_frame.at));
                host.invalid_frame.get_or_insert(invalid_frame);
            }
            Origin::Client => {
                host.stop_judging(invalid_frame.at);
                host.invalid_client_frame.get_or_insert(invalid_frame);
            }
            Origin::Harness if !std::mem::take(&mut host.provoking) => {
                host.stop_judging(invalid_frame.at);
                self.lose(&format!("the harness itself sent an invalid frame: {}", invalid_frame.problem));
            }
            _ => {}
        }
    }

    /// A host that lets a deadline pass is late with every pending response, unless test code still runs.
    fn expired(&self, host: &mut RecordedHost, seq: Seq, wait: Wait) {
        host.expired.push((seq, wait));
        if matches!(wait, Wait::Progress | Wait::Exit) && host.judged_until.is_none() && !self.may_be_testing(host, seq)
        {
            for &position in &host.pending {
                host.requests[position].overdue.get_or_insert(seq);
            }
        }
    }

    fn fixture_event(&mut self, host: &mut RecordedHost, seq: Seq, event: &FixtureEvent, role: Role) {
        host.pids.extend(Some(event.child).filter(|&pid| pid != 0));
        if host.judged_until.is_some() {
            return;
        }
        if event.phase == Phase::Started {
            let span = CodeSpan {
                code: event.code,
                name: event.name.clone(),
                test: event.name.parse().ok().filter(|_| event.code == CodeKind::Test),
                role,
                started: seq,
                working: None,
                signalled: None,
                finally: None,
                ended: None,
                mutant: event.mutant,
            };
            if let Some(owner) = self.owner_of(host, &span) {
                host.requests[owner].spans.push(host.spans.len());
            }
            host.span_ids.insert(event.span, host.spans.len());
            return host.spans.push(span);
        }
        let Some(&position) = host.span_ids.get(&event.span) else {
            return self.lose("a fixture event belongs to code that never reported its start");
        };
        let span = &mut host.spans[position];
        match event.phase {
            Phase::Started => {}
            Phase::Working => span.working = Some(seq),
            Phase::Signalled => span.signalled = span.signalled.or(Some(seq)),
            Phase::Finally => span.finally = Some(seq),
            Phase::Ended => (span.ended, span.mutant) = (Some((seq, event.outcome)), event.mutant),
        }
    }

    /// The request that code runs for. Fixture events carry no run ID, so a test goes to the request that selected
    /// it, and other code to the latest one. A pending request is preferred to one that has been answered.
    fn owner_of(&self, host: &RecordedHost, span: &CodeSpan) -> Option<usize> {
        let candidates = || {
            let all = host.pending.iter().rev().copied().chain((0..host.requests.len()).rev());
            all.filter(|&position| matches!(host.requests[position].method, Method::Tests(_)))
        };
        let is_its_test = |uid: Uid| span.test.is_some() && self.test_of(uid) == span.test;
        let is_waiting_for_it = |&position: &usize| {
            let request = &host.requests[position];
            let selected = request.selection.iter().flatten().any(|&uid| is_its_test(uid));
            selected && (request.answers.is_empty() || !request.outcomes.iter().any(|it| is_its_test(it.uid)))
        };
        // The latest answered run may have left a test behind. An older selection says nothing.
        candidates().take(2 * host.pending.len() + 1).find(is_waiting_for_it).or_else(|| candidates().next())
    }
}

impl RecordedHost {
    /// The one place where a host's open obligations end.
    fn stop_judging(&mut self, seq: Seq) {
        self.judged_until.get_or_insert(seq);
    }

    fn process_event(&mut self, seq: Seq, origin: Origin, event: &Event<'_>) {
        match *event {
            Event::Launched(pid) => {
                self.launched = Some(seq);
                self.pids.push(pid);
            }
            Event::Connected => self.connected = Some(seq),
            Event::Closed if origin == Origin::Host => self.closed = Some(seq),
            Event::Closed if origin == Origin::Controller => self.controller_closed = Some(seq),
            Event::Closed => {
                // Closing in answer to the host's own close is no hang-up.
                self.hung_up = self.hung_up.or(self.closed.is_none().then_some(seq));
                self.stop_judging(seq);
            }
            Event::Exited(exit) => self.exited = Some((seq, exit)),
            Event::Probed(alive) => self.probes.push((seq, alive)),
            Event::OverMemory(limit) => self.over_memory = Some(limit),
            Event::Fresh(comparison) => self.comparison = Some(comparison),
            Event::Warm => self.warm_from = Some(seq),
            Event::Provoking => self.provoking = true,
            Event::Intervened(intervention) => {
                if intervention == Intervention::HangUp {
                    self.hung_up.get_or_insert(seq);
                }
                self.interventions.push((seq, intervention));
                self.stop_judging(seq);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::load::parse;
    use super::*;
    use crate::wire::{RunId, method};

    #[test]
    fn a_host_that_never_runs_out_of_tests_is_no_longer_indexed() {
        let (mut history, run_id) = (History::default(), RunId::random());
        history.nodes.extend((1..MAX_UIDS).map(|number| (number.to_string().into(), NodeFacts::default())));
        let request = json!({ "id": 1, "method": method::DISCOVER, "params": { "runId": run_id } });
        let updates = ["last", "over", "unseen"].map(|uid| {
            let params = json!({ "runId": run_id, "changes": [{ "node": { "uid": uid } }] });
            (Origin::Host, Side::Client, json!({ "method": method::UPDATE, "params": params }))
        });
        for (seq, (origin, to, body)) in (1..).zip([(Origin::Client, Side::Host, request)].into_iter().chain(updates)) {
            let text = body.to_string();
            let json = crate::history::JsonBody::new(&text).unwrap();
            let record = Record { seq, us: 0, host: 1, origin, event: Event::Frame { to, json } };
            history.push(&record, parse(&record.event, false).as_ref());
        }
        assert_eq!((history.hosts[0].invalid_frame.as_ref().unwrap().at, history.uid("unseen")), (3, None));
    }
}
