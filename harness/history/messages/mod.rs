//! Sorts what hosts sent into kinds, and counts it. It leaves out only what a timer or a kill decides.

mod discovery;
mod mask;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use self::discovery::{Discovered, name_of, stem};
use crate::contract::fixture::{Phase, Test};
use crate::contract::messages::{ABSENT, Members, SentMessage, members_beyond};
use crate::contract::verdict::Seq;
use crate::wire::method;

/// The kind of an update's own members. How many updates there are depends on a timer, so they are not counted.
const UPDATE: &str = "test update";
/// The kind of headers that are not the usual ones. They are not counted either.
const HEADERS: &str = "frame headers";

/// A message that has been masked, with its kind and its event.
type Masked = (String, Members, Option<Seq>);

#[derive(Debug, Default)]
pub struct Collector {
    hosts: HashMap<u32, Conversation>,
    discovered: Discovered,
    pub(crate) event: Option<Seq>,
    /// By kind and by the text of the members.
    counted: BTreeMap<(String, String), SentMessage>,
}

#[derive(Debug, Default)]
struct Conversation {
    process_id: u32,
    /// The method and the run ID of each request, by the text of its ID.
    requests: HashMap<String, (String, Value)>,
    run_ids: HashSet<Value>,
    /// Notifications since the last response. A host that is killed may or may not have sent them.
    unconfirmed: Vec<Masked>,
    /// The `in-progress` nodes that no result has followed, by run ID and UID.
    in_progress: HashMap<Value, BTreeMap<String, (Option<Test>, Masked)>>,
    /// The UIDs that have had a result and may have more, by run ID.
    reported: HashMap<Value, HashSet<String>>,
    /// The tests that have ended since a test last started. They may still be cleaning up.
    just_ended: Vec<Test>,
    /// The tests of the latest request that ended before another one started.
    finished: HashSet<Test>,
}

impl Collector {
    pub fn launched(&mut self, host: u32, process_id: u32) {
        self.hosts.entry(host).or_default().process_id = process_id;
    }

    pub fn received(&mut self, host: u32, message: &Value) {
        let (conversation, params) = (self.hosts.entry(host).or_default(), &message["params"]);
        match (message.get("id"), message["method"].as_str()) {
            (Some(id), Some(method)) => {
                conversation.requests.insert(id.to_string(), (method.to_owned(), params["runId"].clone()));
                conversation.run_ids.extend(params.get("runId").cloned());
                conversation.just_ended.clear();
                conversation.finished.clear();
            }
            // Whether a quick test is ever `in-progress` depends on a timer. Before a stop, scenarios wait for that.
            (None, Some(method::CANCEL)) => {
                let run_id = conversation.requests.get(&params["id"].to_string()).map(|(_, run_id)| run_id);
                let mut running = run_id.and_then(|run_id| conversation.in_progress.remove(run_id)).unwrap_or_default();
                running.retain(|_, (test, _)| test.is_none_or(|test| !conversation.finished.contains(&test)));
                running.into_values().for_each(|(_, node)| self.count(node));
            }
            _ => {}
        }
    }

    /// Notes how far a test's own code has come. The wire does not show that while its result is held up.
    pub fn test_reached(&mut self, host: u32, test: Test, phase: Phase) {
        let conversation = self.hosts.entry(host).or_default();
        match phase {
            Phase::Started => {
                conversation.finished.extend(conversation.just_ended.drain(..));
                conversation.finished.remove(&test);
            }
            Phase::Ended => conversation.just_ended.push(test),
            _ => {}
        }
    }

    /// Notes a message from a host or from its controller, this long after the case began.
    pub fn sent(&mut self, host: u32, mut message: Value, elapsed_ms: f64) {
        if comes_from_the_garbage_collector(&message) {
            return;
        }
        let is_update = message["method"] == method::UPDATE;
        let changes = message.pointer_mut("/params/changes").filter(|_| is_update).and_then(Value::as_array_mut);
        let changes = changes.map(std::mem::take).unwrap_or_default();
        let run_id = message["params"]["runId"].clone();
        let conversation = self.hosts.entry(host).or_default();
        let is_response = message.get("method").is_none();
        let (kind, mut members) = conversation.masked(message, elapsed_ms);
        if is_response {
            self.confirm(host);
            self.count((kind, members, self.event));
        } else if changes.is_empty() {
            conversation.unconfirmed.push((kind, members, self.event));
        } else {
            members.insert("params/changes".to_owned(), "<nodes>".into());
            self.count((UPDATE.to_owned(), members, self.event));
            changes.into_iter().for_each(|change| self.node(host, &run_id, change, elapsed_ms));
        }
    }

    /// Notes the headers of a frame that does not have the usual ones.
    pub fn headers(&mut self, headers: &str) {
        self.count((HEADERS.to_owned(), Members::from([("text".to_owned(), headers.into())]), self.event));
    }

    /// Notes that a host has had the time to send all of its notifications so far.
    pub fn confirm(&mut self, host: u32) {
        let unconfirmed = std::mem::take(&mut self.hosts.entry(host).or_default().unconfirmed);
        unconfirmed.into_iter().for_each(|message| self.count(message));
    }

    pub fn finish(mut self) -> Vec<SentMessage> {
        let discovered = self.discovered.summary();
        if !discovered.is_empty() {
            self.count(("discovered tests".to_owned(), discovered, None));
        }
        self.counted.into_values().collect()
    }

    fn node(&mut self, host: u32, run_id: &Value, mut change: Value, elapsed_ms: f64) {
        let node = change.as_object_mut().and_then(|change| change.remove("node"));
        let beside_it = mask::flattened(change).into_iter().map(|(path, value)| (format!("../{path}"), value));
        let node: Members = mask::flattened(node.unwrap_or_default()).into_iter().chain(beside_it).collect();
        let text_of = |member: &str| node.get(member).and_then(Value::as_str);
        let (uid, state) = (text_of("uid").unwrap_or_default().to_owned(), text_of("execution-state"));
        let original = self.discovered.get(&uid);
        if original.is_none() && matches!(state, Some("discovered") | None) {
            return self.discovered.add(uid, node);
        }

        // Frameworks order plain tests freely, so these go by their role and not by their name.
        let name = name_of(original.unwrap_or(&node));
        let test = Test::named_in(name);
        let plain = test.filter(|&test| test >= Test::Slot1).map(|test| test.to_string());
        let label = if plain.is_some() || state == Some("discovered") { "test" } else { stem(name) };
        let kind = kind(&format!("{label} {}", state.unwrap_or("with no state")));
        let members = original.map_or_else(|| node.clone(), |original| members_beyond(original, &node, ABSENT));
        let mut members = self.discovered.with_parent_named(members);
        for (path, value) in &mut members {
            *value = mask::value(path, value, elapsed_ms);
            if let (Some(name), Value::String(text)) = (&plain, value) {
                *text = text.replace(name, "<its name>");
            }
        }
        let conversation = self.hosts.entry(host).or_default();
        let in_progress = conversation.in_progress.entry(run_id.clone()).or_default();
        let reported = conversation.reported.entry(run_id.clone()).or_default();
        if state != Some("in-progress") {
            in_progress.remove(&uid);
            let has_parts = matches!(test, Some(Test::Rows | Test::Retried)) && state != Some("discovered");
            reported.extend(has_parts.then_some(uid));
            self.count((kind, members, self.event));
        } else if !reported.contains(&uid) {
            // MTP drops this node for a later row or attempt if its timer puts the last one's result in the same batch.
            in_progress.insert(uid, (test, (kind, members, self.event)));
        }
    }

    fn count(&mut self, (kind, members, event): Masked) {
        let is_counted = kind != UPDATE && kind != HEADERS;
        let key = (kind.clone(), Value::from_iter(members.clone()).to_string());
        let message = self.counted.entry(key).or_insert(SentMessage { kind, count: 0, members, event });
        message.count = if is_counted { message.count + 1 } else { 1 };
    }
}

impl Conversation {
    fn masked(&self, message: Value, elapsed_ms: f64) -> (String, Members) {
        let request = self.requests.get(&message["id"].to_string()).filter(|_| message.get("method").is_none());
        let kind = kind(&words_for(&message, request.map(|(method, _)| method.as_str())));
        let mut members = mask::flattened(message);
        for (path, value) in &mut members {
            *value = match (path.as_str(), &*value) {
                ("id", Value::Number(_)) if request.is_some() => "<its request's number>".into(),
                ("id", Value::String(_)) if request.is_some() => "<its request's string>".into(),
                ("params/runId", run_id) if self.run_ids.contains(run_id) => "<its request's run ID>".into(),
                ("result/processId", id) if id.as_u64().is_some_and(|id| id > 1) => {
                    let is_launched = id.as_u64() == Some(self.process_id.into());
                    if is_launched { "<the process that was started>" } else { "<another process>" }.into()
                }
                _ => mask::value(path, value, elapsed_ms),
            };
        }
        (kind, members)
    }
}

/// MTP logs a failed task that nobody awaited once the task is collected. Only the fixtures force that, for their own.
fn comes_from_the_garbage_collector(message: &Value) -> bool {
    let text = message["params"]["message"].as_str().unwrap_or_default();
    message["method"] == "client/log"
        && text.contains("OnTaskSchedulerUnobservedTaskException")
        && !text.contains("on purpose")
}

/// What to call a message. `answered` is the method of the request that it answers.
fn words_for(message: &Value, answered: Option<&str>) -> String {
    let last_part = |name: &str| name.rsplit('/').next().unwrap_or(name).to_owned();
    let (request, params) = (last_part(answered.unwrap_or("stray")), &message["params"]);
    match (message["method"].as_str(), message.get("error")) {
        (None, Some(error)) => format!("{request} error {}", error["code"]),
        (None, None) => format!("{request} response"),
        (Some(method::UPDATE), _) => "end marker".to_owned(),
        (Some("telemetry/update"), _) => format!("telemetry {}", last_part(params["eventName"].as_str().unwrap_or(""))),
        (Some("client/log"), _) => {
            let text = mask::text(params["message"].as_str().unwrap_or(""));
            format!("log {}", text.split_whitespace().take(2).collect::<Vec<_>>().join(" "))
        }
        (Some(method), _) => method.to_owned(),
    }
}

/// A kind is listed in snapshots, so it is short, and has no punctuation that their format uses.
fn kind(words: &str) -> String {
    let kept: String = words.chars().filter(|&it| it.is_alphanumeric() || " -_./".contains(it)).take(80).collect();
    let kind = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kind.is_empty() { "unnamed".to_owned() } else { kind }
}
