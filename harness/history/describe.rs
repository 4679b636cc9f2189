//! Puts an event into words.

use super::event::{Event, Origin, Record, Side, Step};
use super::index::Parsed;
use crate::contract::driver::{Command, DriverReport};
use crate::contract::fixture::Phase;
use crate::contract::verdict::{Lane, Line};
use crate::wire::{Call, Change, Message, Response, RunParams, method};

/// Text from a host can be of any length, and a line must stay a line.
const MAX_CHARS: usize = 200;

pub(super) fn line(record: &Record<'_>, parsed: Option<&Parsed>) -> Line {
    let lane = match (&record.event, record.origin) {
        (Event::Frame { to: Side::Client, .. } | Event::Invalid { to: Side::Client, .. }, _) => Lane::ToClient,
        (Event::Frame { .. } | Event::Invalid { .. }, _) => Lane::ToHost,
        (Event::Command(_), _) | (_, Origin::Client) => Lane::Client,
        (_, Origin::Host | Origin::Controller) => Lane::Host,
        (_, Origin::Fixture) => Lane::Code,
        (_, Origin::Harness) => Lane::Harness,
    };
    let mut text = match parsed {
        Some(Parsed { problem: Some(problem), .. }) => format!("invalid message: {problem}"),
        Some(Parsed { message: Some(it), .. }) => message(it),
        _ => event(&record.event, record.origin),
    };
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text = format!("{}…", &text[..end]);
    }
    if record.origin == Origin::Harness && matches!(lane, Lane::ToHost | Lane::ToClient) {
        text.push_str(" (from the harness)");
    }
    Line { seq: record.seq, host: record.host, lane, text }
}

fn event(event: &Event<'_>, origin: Origin) -> String {
    match event {
        Event::Launched(pid) => format!("host started as process {pid}"),
        Event::Connected => "host connected".to_owned(),
        Event::Frame { .. } => "frame".to_owned(),
        Event::Headers(headers) => format!("the next frame has the headers {headers:?}"),
        Event::Invalid { problem, .. } => format!("invalid bytes: {problem}"),
        Event::Closed => format!("{origin} closed the connection"),
        Event::Exited(exit) => format!("host ended with {exit}"),
        Event::Marker { marker, role, held } => {
            let name = if marker.name.is_empty() { String::new() } else { format!(" {}", marker.name) };
            let detail = match marker.phase {
                Phase::Started => format!(", role {role}"),
                Phase::Ended => format!(", {}", marker.outcome),
                _ => String::new(),
            };
            format!("fixture: {}{name} {}{detail}{}", marker.code, marker.phase, if *held { " (paused)" } else { "" })
        }
        Event::Released(marker) => format!("harness resumes the code that paused at #{marker}"),
        Event::Command(it) => command(it),
        Event::Report(it) => report(it),
        Event::Probed(alive) => format!("{alive} of the host's processes are alive"),
        Event::Provoking => "the next frame is invalid on purpose".to_owned(),
        Event::Intervened(intervention) => format!("harness {intervention}"),
        Event::Expired(wait) => format!("harness stops waiting for {wait}"),
        Event::OverMemory(limit) => format!("host passed the memory limit of {limit} MiB, and is killed"),
        Event::Fresh(tests) => format!("harness runs {tests} on this fresh host"),
        Event::Warm => "harness runs them again, now that the host is warm".to_owned(),
        Event::Consumer(Step::Switched(mutant)) => format!("tool switches to mutant {mutant}"),
        Event::Consumer(Step::HandlerStarted) => "tool's handler started".to_owned(),
        Event::Consumer(Step::HandlerEnded) => "tool's handler ended".to_owned(),
        Event::Consumer(Step::Credited { mutant, uid }) => format!("tool credits mutant {mutant} with {uid}"),
        Event::Consumer(Step::Classified { mutant, class }) => format!("tool says mutant {mutant}: {class}"),
        Event::Noted(note) => note.clone(),
        Event::Missed(what) => format!("harness never saw {what}"),
        Event::Inapplicable(reason) => format!("not applicable: {reason}"),
        Event::Lost(reason) => format!("evidence lost: {reason}"),
        Event::Finished => "end of the history".to_owned(),
    }
}

fn message(message: &Message) -> String {
    let tests = |params: &RunParams| match &params.tests {
        Some(tests) => format!("run {}, {} selected", short(&params.run_id), tests.len()),
        None => format!("run {}", short(&params.run_id)),
    };
    match message {
        Message::Request(id, Call::Initialize(_)) => format!("{} id={id}", method::INITIALIZE),
        Message::Request(id, Call::Discover(params)) => format!("{} id={id}, {}", method::DISCOVER, tests(params)),
        Message::Request(id, Call::Run(params)) => format!("{} id={id}, {}", method::RUN, tests(params)),
        Message::Request(id, Call::Other(method)) => format!("{method} id={id}"),
        Message::Response(it) => response(it),
        Message::Update(update) => match &update.changes {
            Some(changes) => format!("update for run {}: {}", short(&update.run_id), nodes(changes)),
            None => format!("end marker for run {}", short(&update.run_id)),
        },
        Message::Attachments(run_id, attachments) => {
            format!("{} attachments for run {}", attachments.len(), short(run_id))
        }
        Message::Cancel(id) => format!("{} id={id}", method::CANCEL),
        Message::Exit => method::EXIT.to_owned(),
        Message::Notification(method) => method.clone(),
    }
}

fn response(response: &Response) -> String {
    let id = response.id.as_ref().map_or_else(|| "null".to_owned(), ToString::to_string);
    match response.outcome.as_ref().map(|reply| &reply.completion) {
        Ok(Some(it)) => format!("response id={id}, {}, {}reusable", it.status, if it.reusable { "" } else { "not " }),
        Ok(None) => format!("response id={id}"),
        Err(error) => format!("response id={id}, error {}", error.code),
    }
}

fn nodes(changes: &[Change]) -> String {
    const SHOWN: usize = 3;
    let shown = changes.iter().take(SHOWN).map(|it| format!("{} {}", it.node.display_name, it.node.execution_state));
    let rest = changes.len().checked_sub(SHOWN + 1).map(|more| format!("and {} more", more + 1));
    shown.chain(rest).collect::<Vec<_>>().join(", ")
}

fn command(command: &Command) -> String {
    match command {
        Command::Launch(_) => "caller launches the host".to_owned(),
        Command::Start(start) => format!("caller starts call {}, a {}", start.op, start.kind),
        Command::Stop { op, .. } => format!("caller stops call {op}"),
        Command::CancelWait { op } => format!("caller cancels its wait for call {op}"),
        Command::Wait { op } => format!("caller waits again for call {op}"),
        Command::Exit => "caller asks the host to exit".to_owned(),
        Command::Discard => "caller discards the host".to_owned(),
    }
}

fn report(report: &DriverReport) -> String {
    match report {
        DriverReport::Launched => "client: launched".to_owned(),
        DriverReport::LaunchFailed { error } => format!("client: launch failed: {error}"),
        DriverReport::Started { op, run_id: Some(id) } => {
            format!("client: call {op} is run {}", short(&id.to_string()))
        }
        DriverReport::Started { op, run_id: None } => format!("client: call {op} started, with no run ID"),
        DriverReport::Refused { op, reason } => format!("client: call {op} refused: {reason}"),
        DriverReport::Updated { op, results } => format!("client: call {op} handled {} results", results.len()),
        DriverReport::WaitCancelled { op } => format!("client: wait for call {op} cancelled"),
        DriverReport::Completed(it) => {
            format!("client: call {} {}, with {} results", it.op, it.status, it.results.len())
        }
        DriverReport::Discarded => "client: discarded".to_owned(),
        DriverReport::Unsupported { op, feature } => format!("client: call {op} has no API for {feature}"),
    }
}

/// The first group of a GUID, which is enough to tell runs apart.
fn short(run_id: &str) -> &str {
    run_id.get(..8).unwrap_or(run_id)
}
