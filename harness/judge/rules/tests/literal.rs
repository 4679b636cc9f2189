//! Histories as literals. Each step is a few words, and `;` separates steps. `!` marks an event that a failure
//! must cite. A capital letter names a request, and stands for its ID and its run ID.
//!
//! | Step | Means |
//! |---|---|
//! | `ready [drain] [isolation] [explicit]` | A launch, and a handshake that offers everything and gets these |
//! | `discovered` | A discovery of every fixture test |
//! | `> run A Slot1`, `> stop A`, `> {JSON}` | The client writes a frame. With `>>` the harness does. |
//! | `< update A Slot1:failed:2:superseded`, `< end A`, `< answer A stopped`, `< error A -32800` | The host writes one. With `<<` the harness does. |
//! | `test Slot1 started`, `class-init Serial ran`, `end-hook ran` | Fixture events. `ran` is a start and a pass. |
//! | `ask A`, `ask-stop A`; `started A`, `outcome A stopped` | Commands to the client; its reports |

use std::collections::HashMap;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::contract::fixture::Test;
use crate::contract::verdict::Seq;
use crate::history::History;

const REQUEST_FLAGS: [&str; 5] = ["everything", "filter", "malformed", "text-id", "żółć"];

/// A history's lines, and the events that are marked.
#[derive(Default)]
pub struct Literal {
    pub header: Value,
    pub events: Vec<Value>,
    pub marked: Vec<Seq>,
    host: u32,
    spans: HashMap<String, usize>,
}

impl Literal {
    pub fn new(text: &str) -> Literal {
        let header = json!({"format": 1, "target": "", "client": "", "scenario": "", "exercises": [], "markers": true});
        let mut literal = Literal { header, host: 1, ..Literal::default() };
        literal.steps(text);
        literal
    }

    pub fn history(&self) -> History {
        let finished =
            json!({"seq": self.events.len() + 1, "us": 0, "host": 0, "origin": "harness", "event": "finished"});
        let lines = [&self.header].into_iter().chain(&self.events).chain([&finished]);
        History::read(lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes()).unwrap()
    }

    fn steps(&mut self, text: &str) {
        for step in text.split(';').map(str::trim).filter(|step| !step.is_empty()) {
            if step.starts_with('!') {
                self.marked.push(self.events.len() as Seq + 1);
            }
            self.step(&step.trim_start_matches('!').split_whitespace().collect::<Vec<_>>());
        }
    }

    fn step(&mut self, words: &[&str]) {
        match *words {
            ["ready", ref has @ ..] => {
                self.steps(&format!("launched; connected; > init drain finality; < init {}", has.join(" ")));
            }
            ["discovered"] => {
                let tests = Test::iter().filter(|&test| test != Test::Child).map(|test| format!("{test}:discovered"));
                let tests = tests.collect::<Vec<_>>().join(" ");
                self.steps(&format!("> discover Z everything; < update Z {tests}; < end Z; < answer Z completed"));
            }
            ["host", number] => self.host = number.parse().unwrap(),
            ["no-fixtures"] => self.header["markers"] = false.into(),
            ["names", ref clauses @ ..] => self.header["exercises"] = clauses.into(),
            [">", ref frame @ ..] => self.frame("client", "host", to_host(frame)),
            [">>", ref frame @ ..] => self.frame("harness", "host", to_host(frame)),
            ["<", ref frame @ ..] => self.frame("host", "client", to_client(frame)),
            ["<<", ref frame @ ..] => self.frame("harness", "client", to_client(frame)),
            ["invalid", origin, ref flags @ ..] => {
                let to = if origin == "host" { "client" } else { "host" };
                let invalid_frame =
                    json!({"to": to, "problem": "bad bytes", "bytes": "", "cut_short": flags == ["cut-short"]});
                self.add(origin, json!({"invalid": invalid_frame}));
            }
            ["launched"] => self.add("host", json!({"launched": 1})),
            [event @ ("connected" | "closed")] => self.add("host", event.into()),
            ["hung-up"] => self.add("client", "closed".into()),
            ["exited"] => self.add("host", json!({"exited": {"code": 0}})),
            ["killed"] => self.add("host", json!({"exited": {"signal": 9}})),
            ["provoking"] => self.add("harness", "provoking".into()),
            ["probed", alive] => self.add("harness", json!({"probed": number(alive)})),
            [event @ ("expired" | "intervened" | "missed" | "inapplicable" | "lost"), what] => {
                self.add("harness", json!({event: what}));
            }
            ["switched", mutant] => self.add("client", json!({"consumer": {"switched": number(mutant)}})),
            ["credited", mutant, uid] => {
                self.add("client", json!({"consumer": {"credited": {"mutant": number(mutant), "uid": uid}}}));
            }
            [step @ ("handler-started" | "handler-ended")] => self.add("client", json!({"consumer": step})),
            [verb, ..] if verb.starts_with("ask") => self.add("harness", json!({"command": command(words)})),
            _ => match report(words) {
                Some(report) => self.add("client", json!({"report": report})),
                None => self.fixture_event(words),
            },
        }
    }

    fn fixture_event(&mut self, words: &[&str]) {
        let (code, name, phase, options) = match *words {
            [code, name, phase, ref options @ ..] if name.starts_with(char::is_uppercase) => {
                (code, name, phase, options)
            }
            [code, phase, ref options @ ..] => (code, "", phase, options),
            _ => panic!("{words:?} is no step"),
        };
        let key = format!("{code} {name}");
        if let Some(ending) = [("ran", "passed"), ("threw", "failed")].iter().find(|it| it.0 == phase) {
            let options = options.join(" ");
            return self.steps(&format!("{key} started {options}; {key} {} {options}", ending.1));
        }
        if phase == "started" {
            self.spans.insert(key.clone(), self.events.len());
        }
        let is_ending = ["passed", "failed", "cancelled"].contains(&phase);
        let (phase, outcome) = if is_ending { ("ended", phase) } else { (phase, "passed") };
        let mutant = options.iter().find_map(|it| it.strip_prefix("saw=")).map_or(0, number);
        let role = [("reports", "reports"), ("paused", "ignores-token")]
            .into_iter()
            .find(|it| options.contains(&it.0))
            .map_or("passes", |it| it.1);
        let span = self.spans.get(&key).copied().unwrap_or_default();
        let marker = json!({"span": span, "code": code, "name": name, "phase": phase, "outcome": outcome, "mutant": mutant, "child": 0});
        self.add("fixture", json!({"marker": {"marker": marker, "role": role, "held": false}}));
    }

    fn frame(&mut self, origin: &str, to: &str, mut json: Value) {
        json.as_object_mut().unwrap().entry("jsonrpc").or_insert("2.0".into());
        self.add(origin, json!({"frame": {"to": to, "json": json}}));
    }

    fn add(&mut self, origin: &str, event: Value) {
        let seq = self.events.len() + 1;
        self.events.push(json!({"seq": seq, "us": 0, "host": self.host, "origin": origin, "event": event}));
    }
}

fn number(text: &str) -> i64 {
    text.parse().unwrap()
}

fn op(name: &str) -> u8 {
    name.as_bytes()[0]
}

fn id(name: &str, words: &[&str]) -> Value {
    if words.contains(&"text-id") { name.into() } else { op(name).into() }
}

/// A request's own run ID, or with `as=B` another's.
fn run_id(name: &str, words: &[&str]) -> String {
    let name = words.iter().find_map(|word| word.strip_prefix("as=")).unwrap_or(name);
    if words.contains(&"malformed") { "x".into() } else { format!("00000000-0000-4000-8000-{:012}", op(name)) }
}

fn to_host(words: &[&str]) -> Value {
    let has = |word| words.contains(&word);
    match *words {
        ["init", ..] => {
            let testing = json!({"debuggerProvider": false, "cancellationDrain": has("drain"), "outcomeFinality": has("finality")});
            let client = json!({"name": "", "version": ""});
            let params = json!({"processId": 1, "clientInfo": client, "capabilities": {"testing": testing}});
            json!({"id": 1, "method": "initialize", "params": params})
        }
        [verb @ ("run" | "discover"), name, ref rest @ ..] => {
            let tests = rest.iter().filter(|word| !REQUEST_FLAGS.contains(word) && !word.starts_with("as="));
            let tests: Value = tests.map(|test| json!({"uid": test, "display-name": test})).collect();
            let tests = (!has("everything")).then_some(tests);
            let (filter, note) = (has("filter").then_some("/**"), has("żółć").then_some("żółć"));
            let params = json!({"runId": run_id(name, words), "tests": tests, "filter": filter, "note": note});
            json!({"id": id(name, words), "method": format!("testing/{verb}Tests"), "params": params})
        }
        ["unknown", name] => json!({"id": op(name), "method": "unknown"}),
        ["stop", name] => json!({"method": "$/cancelRequest", "params": {"id": op(name)}}),
        ["exit"] => json!({"method": "exit"}),
        _ => words.concat().parse().unwrap(),
    }
}

fn to_client(words: &[&str]) -> Value {
    let has = |word| words.contains(&word);
    let update = |name, changes: Value| json!({"method": "testing/testUpdates/tests", "params": {"runId": run_id(name, &[]), "changes": changes}});
    match *words {
        ["init", ..] => {
            let finality = ["explicit", "unless-superseded"].into_iter().find(|it| has(it));
            let testing = json!({"cancellationDrain": has("drain"), "outcomeFinality": finality, "requestIsolation": has("isolation")});
            json!({"id": 1, "result": {"capabilities": {"testing": testing}}})
        }
        ["update", name, ref nodes @ ..] => update(name, nodes.iter().map(|node| change(node)).collect()),
        ["end", name] => update(name, Value::Null),
        ["artifact", name] => {
            let params = json!({"runId": run_id(name, &[]), "attachments": [{}]});
            json!({"method": "testing/testUpdates/attachments", "params": params})
        }
        ["answer", name, ..] => {
            let mut result = json!({"attachments": has("artifact").then_some([json!({})])});
            if let Some(status) = ["completed", "stopped"].into_iter().find(|it| has(it)) {
                result["completion"] = json!({"status": status, "reusable": !has("unusable")});
            }
            json!({"id": id(name, words), "result": result})
        }
        ["error", name, code] => json!({"id": op(name), "error": {"code": number(code), "message": ""}}),
        _ => words.concat().parse().unwrap(),
    }
}

/// `TEST:STATE`, then any of an attempt's number, `superseded`, `last`, `final` and `open`.
fn change(text: &str) -> Value {
    let parts: Vec<&str> = text.split(':').collect();
    let mut node = json!({"uid": parts[0], "display-name": parts[0], "execution-state": parts[1]});
    for &part in &parts[2..] {
        match part {
            "superseded" | "last" => node["retry.is-superseded"] = (part == "superseded").into(),
            "final" | "open" => node["outcome.is-final"] = (part == "final").into(),
            _ => node["retry.attempt"] = number(part).into(),
        }
    }
    json!({"node": node, "parent": (parts[0] == "Child").then_some("Parent")})
}

fn command(words: &[&str]) -> Value {
    match *words {
        ["ask", name, ..] => json!({
            "command": "start", "op": op(name), "kind": "run", "run_id": run_id(name, words), "tests": null,
            "stop_on_final_failure": words.contains(&"bail"),
        }),
        ["ask-stop", name] => json!({"command": "stop", "op": op(name), "drain_ms": 1}),
        ["ask-cancel-wait", name] => json!({"command": "cancel-wait", "op": op(name)}),
        ["ask-discard"] => json!({"command": "discard"}),
        _ => panic!("{words:?} is no command"),
    }
}

fn report(words: &[&str]) -> Option<Value> {
    let has = |word| words.contains(&word);
    let results = words.iter().filter_map(|word| word.split_once(':'));
    let results: Value = results.map(|(uid, state)| json!({"uid": uid, "state": state})).collect();
    Some(match *words {
        ["launch-ok"] => json!({"report": "launched"}),
        ["launch-failed"] => json!({"report": "launch-failed", "error": ""}),
        ["started", name, ..] => {
            json!({"report": "started", "op": op(name), "run_id": (!has("hidden")).then(|| run_id(name, words))})
        }
        ["refused", name] => json!({"report": "refused", "op": op(name), "reason": ""}),
        ["handled", name, ..] => json!({"report": "updated", "op": op(name), "results": results}),
        ["wait-cancelled", name] => json!({"report": "wait-cancelled", "op": op(name)}),
        ["unsupported", name, feature] => json!({"report": "unsupported", "op": op(name), "feature": feature}),
        ["outcome", name, status, ..] => json!({
            "report": "completed", "op": op(name), "status": status, "results": results,
            "reusable": (has("reusable") || has("unusable")).then(|| has("reusable")),
            "cause": has("deadline").then_some("deadline"),
            "artifacts": usize::from(has("artifact")),
        }),
        _ => return None,
    })
}
