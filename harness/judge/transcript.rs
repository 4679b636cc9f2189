//! Summarises a history in a few lines that are the same on every run: no IDs, no batching, no logs, and no
//! order that the harness did not force. Plain tests go by their role, since frameworks order them freely.

use crate::contract::driver::{CallStatus, Feature, RequestKind};
use crate::contract::fixture::{CodeKind, Ending, Role, Test};
use crate::contract::verdict::Seq;
use crate::history::{CodeSpan, History, Method, RecordedCall, RecordedHost, RecordedResult, RecordedRun, Step, Wait};
use crate::text::count;
use crate::wire::{RequestId, State};

/// A host that served more runs than this has them counted by kind, and not listed one by one.
const MAX_RUNS_LISTED: usize = 5;
const MUTANT: &str = "mutant ";

/// Starts a note that is one row of a table. A case with such rows has many hosts, and shows only its notes.
pub(crate) const ROW: &str = "* ";

pub fn of(history: &History) -> Vec<String> {
    let mut lines: Vec<String> =
        history.inapplicable.iter().map(|reason| format!("not applicable: {reason}")).collect();
    if history.inapplicable.is_some() {
        return lines;
    }
    let is_table = history.notes.iter().any(|note| note.starts_with(ROW));
    for (number, host) in (1..).zip(&history.hosts).filter(|_| !is_table) {
        lines.push(format!("host {number}: {}", handshake(host)));
        let mut blocks: Vec<(Seq, Vec<String>)> =
            history.requests_to(host).map(|run| (run.sent, request(run))).collect();
        let unsent = host.calls.iter().filter(|call| call.request.is_none());
        blocks.extend(unsent.map(|call| (call.asked, vec![format!("client refuses a {}", call.kind)])));
        blocks.extend(host.interventions.iter().map(|(at, what)| (*at, vec![format!("harness {what}")])));
        blocks.sort();
        if host.spans.iter().filter(|span| span.code == CodeKind::StartHook).count() > MAX_RUNS_LISTED {
            blocks.iter_mut().for_each(|(_, block)| block.truncate(1));
            blocks.sort_by(|a, b| a.1.cmp(&b.1));
        }
        let blocks = counted(blocks.into_iter().map(|(_, block)| block).filter(|block| !block.is_empty()));
        lines.extend(
            blocks.into_iter().flat_map(|(block, times)| repeated(block, times)).map(|line| format!("  {line}")),
        );
        lines.push(format!("  {}", fate(host)));
    }
    let classes = history.steps.iter().filter_map(|(_, step)| match step {
        Step::Classified { mutant, class } => Some(format!("{MUTANT}{mutant}: {class}")),
        _ => None,
    });
    lines.extend(classes.chain(history.notes.iter().cloned()));
    lines.extend(history.halted.iter().map(|halt| format!("the scenario {halt}")));
    lines
}

/// One line for a run that was stopped: its response, the code that started after the stop, and its results.
pub(crate) fn after_stop(run: RecordedRun<'_>) -> String {
    let started_later = |span: &&CodeSpan| run.stop.is_some_and(|stop| span.started > stop);
    let outlived = |span: &&CodeSpan| run.answer().is_some_and(|answer| !span.ended_before(answer.at));
    let spans = run.spans().filter(|span| started_later(span) || outlived(span));
    let code = tally(spans.map(|span| code(run, span, span.code.to_string())), "nothing");
    let signalled = tally(run.spans().filter(|it| it.signalled.is_some()).map(|it| it.code.to_string()), "nothing");
    let results = tally(run.outcomes.iter().map(|it| it.state.to_string()), "none");
    format!("{}; signalled: {signalled}; then ran: {code}; results: {results}", response(run))
}

/// Lists items in no order but the alphabet's, each once with its count.
fn tally(items: impl Iterator<Item = String>, if_none: &str) -> String {
    let mut items: Vec<String> = items.collect();
    items.sort();
    listed(counted(items).into_iter().map(|(item, times)| times_of(item, times)), ", ", if_none)
}

fn handshake(host: &RecordedHost) -> String {
    let names = |drain: bool, finality: bool| match (drain, finality) {
        (true, true) => "drain and finality",
        (true, false) => "drain",
        (false, true) => "finality",
        (false, false) => "nothing",
    };
    let (offer, agreed) = (host.offer, host.negotiated);
    match host.connected {
        Some(_) => format!(
            "offered {}, negotiated {}",
            names(offer.drain, offer.finality),
            names(agreed.drain, agreed.finality.is_some())
        ),
        None if host.launch_report.is_some_and(|(_, launched)| !launched) => {
            "never connected; the launch failed".to_owned()
        }
        None => "never connected".to_owned(),
    }
}

fn fate(host: &RecordedHost) -> String {
    let asked = if host.exit_requested.is_some() { "after `exit`, " } else { "" };
    match host.exited {
        _ if host.expiry(Wait::Exit).is_some() => format!("{asked}still running"),
        _ if host.discarded.is_some() => "discarded".to_owned(),
        // A host that leaves by itself races with the kill that follows, so how it ended would vary.
        _ if host.left().is_some() && host.exit_requested.is_none() => "left by itself".to_owned(),
        _ if host.invalid_frame.is_some() && host.exit_requested.is_none() => {
            "given up after an invalid frame".to_owned()
        }
        Some((_, exit)) => format!("{asked}ended with {}", exit.on_any_system()),
        None => "killed at the end of the case".to_owned(),
    }
}

fn request(run: RecordedRun<'_>) -> Vec<String> {
    let id = if let RequestId::Text(_) = run.id { format!(" with ID {}", run.id) } else { String::new() };
    let mut lines = match &run.method {
        Method::Initialize if !run.is_error() && run.answer().is_some() => return vec![],
        Method::Initialize => return vec![format!("initialize: {}", response(run))],
        Method::Other(method) => return vec![format!("{method}{id}: {}", response(run))],
        Method::Tests(kind) if !run.has_own_id() => return vec![format!("{kind} under a shared run ID: served")],
        Method::Tests(kind) => vec![format!("{kind}{id} of {}{}: {}", selection(run), stop(run), response(run))],
    };
    let mut details = match run.kind() {
        Some(RequestKind::Run) => tests(run),
        _ if run.selection.is_some() && run.stop.is_none() => vec![format!("found {}", found(run))],
        _ => vec![],
    };
    if run.kind() == Some(RequestKind::Run) && run.is_alone() {
        details.extend(fixtures(run));
    }
    let call = run.host.calls.iter().rfind(|call| call.request == Some(run.position));
    details.extend(call.and_then(|call| client(run, call)));
    lines.extend(details.into_iter().map(|line| format!("  {line}")));
    lines
}

fn selection(run: RecordedRun<'_>) -> String {
    let tests = run.selection.as_ref().map_or_else(|| "everything".to_owned(), |uids| count(uids.len(), "test"));
    if run.run_id.is_some() { tests } else { format!("{tests}, with a malformed run ID") }
}

fn found(run: RecordedRun<'_>) -> &'static str {
    match run.outcomes.iter().all(|outcome| run.selects(outcome.uid)) {
        _ if run.outcomes.is_empty() => "nothing",
        true => "selected tests only",
        false => "more than was selected",
    }
}

fn stop(run: RecordedRun<'_>) -> &'static str {
    match (run.stop_in_time(), run.stop) {
        (Some(_), _) => ", stopped",
        (None, Some(_)) => ", stopped after its response",
        (None, None) => "",
    }
}

fn response(run: RecordedRun<'_>) -> String {
    let Some(answer) = run.answer() else { return "no response".to_owned() };
    let mut parts = vec![];
    parts.extend(run.end_markers.iter().any(|&marker| marker < answer.at).then(|| "end marker".to_owned()));
    parts.push(match (answer.error, &answer.completion) {
        (Some(code), _) => format!("error {code}"),
        (None, Some(completion)) => format!("{}, {}", completion.status, reusable(completion.reusable)),
        (None, None) => "success".to_owned(),
    });
    parts.extend((run.artifacts > 0).then(|| count(run.artifacts, "artifact")));
    parts.join(", ")
}

fn reusable(is_reusable: bool) -> &'static str {
    if is_reusable { "reusable" } else { "not reusable" }
}

/// One line for each test: what its bodies did, then what the host reported.
fn tests(run: RecordedRun<'_>) -> Vec<String> {
    if !run.history.header.markers {
        return vec![count(run.outcomes.len(), "result")];
    }
    if run.outcomes.iter().any(|outcome| !run.selects(outcome.uid)) {
        return vec!["tests outside the selection were reported".to_owned()];
    }
    let mut lines: Vec<String> = run
        .tests()
        .into_iter()
        .map(|test| {
            let name = if test >= Test::Slot1 { "test".to_owned() } else { test.to_string() };
            let bodies =
                listed(run.bodies_of(test).map(|body| code(run, body, body.role.to_string())), "; ", "not started");
            format!("{name}: {bodies} → {}", listed(run.outcomes_of(test).map(outcome), "; ", "no result"))
        })
        .collect();
    lines.sort();
    let mut lines: Vec<String> = counted(lines).into_iter().map(|(line, times)| times_of(line, times)).collect();
    let silent = run.outcomes.iter().filter(|it| run.history.test_of(it.uid).is_none()).map(|it| it.state.to_string());
    let silent = tally(silent, "");
    lines.extend((!silent.is_empty()).then(|| format!("tests with no fixture events → {silent}")));
    lines
}

/// The other code that ran, by kind.
fn fixtures(run: RecordedRun<'_>) -> Option<String> {
    let is_shown = |span: &&CodeSpan| match span.code {
        CodeKind::Test | CodeKind::DataSource => false,
        // A data consumer runs beside the tests, so no pause point orders it against a host that exits on a timer.
        CodeKind::Consumer | CodeKind::ConsumerDisposal => run.answer().is_some() || run.host.left().is_none(),
        _ => true,
    };
    let mut spans: Vec<&CodeSpan> = run.spans().filter(is_shown).collect();
    spans.sort_by_key(|span| (span.code, span.ending() == Some(Ending::Failed)));
    let kinds = counted(spans.into_iter().map(|span| code(run, span, span.code.to_string())));
    (!kinds.is_empty())
        .then(|| format!("also ran: {}", listed(kinds.into_iter().map(|(it, times)| times_of(it, times)), ", ", "")))
}

/// A piece of code under a label, with whatever is unusual about it.
fn code(run: RecordedRun<'_>, span: &CodeSpan, label: String) -> String {
    let notes = [
        (span.code == CodeKind::Test && span.signalled.is_some(), "signalled"),
        (span.ending() == Some(Ending::Cancelled), "gave up"),
        (span.ending() == Some(Ending::Failed) && (span.code, span.role) != (CodeKind::Test, Role::Fails), "threw"),
        (run.answer().is_some_and(|answer| !span.ended_before(answer.at)), "outlived the response"),
        (run.answer().is_none() && span.ended.is_none(), "never ended"),
    ];
    annotated(label, notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()))
}

fn outcome(outcome: &RecordedResult) -> String {
    let attempt = outcome.attempt.map(|attempt| format!("attempt {attempt}"));
    let superseded = outcome.is_superseded.map(|it| if it { "superseded" } else { "not superseded" }.to_owned());
    let marked = outcome.marked_final.map(|it| if it { "final" } else { "not final" }.to_owned());
    annotated(outcome.state.to_string(), [attempt, superseded, marked].into_iter().flatten())
}

fn client(run: RecordedRun<'_>, call: &RecordedCall) -> Option<String> {
    let mut parts: Vec<String> = call.wait_cancelled.map(|_| "wait cancelled".to_owned()).into_iter().collect();
    if let Some(finish) = &call.completed {
        if call.kind == RequestKind::Discovery && finish.status == CallStatus::Completed {
            return None;
        }
        let is_own = |&&(uid, _): &&(_, State)| run.host.strays.iter().all(|&(_, stray)| stray != uid);
        parts.push(annotated(finish.status.to_string(), finish.cause.map(|cause| cause.to_string())));
        parts.extend(finish.reusable.map(|it| reusable(it).to_owned()));
        // A call that abandons its wait ends at no fixed point among the updates.
        let results = finish.results.iter().filter(is_own).count();
        parts.extend(call.lacks(Feature::Stop).is_none().then(|| count(results, "result")));
        parts.extend((finish.artifacts > 0).then(|| count(finish.artifacts, "artifact")));
    }
    Some(format!("client: {}", listed(parts, ", ", "no outcome")))
}

fn annotated(label: String, notes: impl IntoIterator<Item = String>) -> String {
    match listed(notes, ", ", "") {
        notes if notes.is_empty() => label,
        notes => format!("{label} ({notes})"),
    }
}

fn listed(items: impl IntoIterator<Item = String>, separator: &str, if_none: &str) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() { if_none.to_owned() } else { items.join(separator) }
}

/// Folds equal neighbours together.
fn counted<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut folded: Vec<(T, usize)> = vec![];
    for item in items {
        match folded.last_mut() {
            Some((last, times)) if *last == item => *times += 1,
            _ => folded.push((item, 1)),
        }
    }
    folded
}

fn times_of(line: String, times: usize) -> String {
    if times == 1 { line } else { format!("{line} ×{times}") }
}

fn repeated(mut block: Vec<String>, times: usize) -> Vec<String> {
    block[0] = times_of(std::mem::take(&mut block[0]), times);
    block
}
