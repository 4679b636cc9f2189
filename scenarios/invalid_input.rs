//! Tables of odd and invalid frames. MTP promises nothing for them, so only the transcript pins what a host does.

use serde_json::{Value, json};

use crate::case::{Case, Result, ScenarioHost};
use crate::judge::transcript::ROW;
use crate::wire::encode::{self, UNKNOWN_METHOD};
use crate::wire::proposed::Offer;
use crate::wire::{Frame, RequestId, RunId, method};

variants! {
    /// Each parameter of each method is missing, of the wrong type or odd in turn, and `initialize` comes twice.
    invalid_parameters: [],
    /// Notifications, responses, IDs, envelopes and headers are odd or invalid in turn.
    invalid_messages: [],
}

/// The ID of every request in the tables. Each is dealt with before the next is sent.
const ID: i64 = 7;

/// A frame to send, and what to call it.
struct Probe {
    label: String,
    frame: Frame,
    /// Headers to send in place of the usual ones.
    headers: Option<String>,
    /// Whether it is for a host that has not been initialised.
    comes_first: bool,
}

impl Probe {
    fn new(label: impl Into<String>, frame: Frame) -> Probe {
        Probe { label: label.into(), frame, headers: None, comes_first: false }
    }

    /// A request with one member of its parameters replaced, or with `None` left out.
    fn changed(method: &str, mut params: Value, path: &str, value: Option<Value>) -> Probe {
        let label = format!("{method} with {path} {}", value.as_ref().map_or("missing".to_owned(), Value::to_string));
        let (parent, member) = path.rsplit_once('/').unwrap_or_default();
        if let Some(object) = params.pointer_mut(parent).and_then(Value::as_object_mut) {
            match value {
                Some(value) => object.insert(member.to_owned(), value),
                None => object.remove(member),
            };
        }
        Probe::new(label, request(method, params))
    }
}

fn request(method: &str, params: Value) -> Frame {
    encode::request(&RequestId::Number(ID), method, params)
}

async fn invalid_parameters(case: &Case<'_>) -> Result {
    let handshake = [
        ("/processId", None),
        ("/processId", Some(Value::Null)),
        ("/clientInfo", None),
        ("/clientInfo/name", None),
        ("/clientInfo/version", None),
        ("/capabilities", None),
        ("/capabilities/testing", None),
        ("/capabilities/testing/debuggerProvider", None),
        ("/capabilities/testing/debuggerProvider", Some(json!("yes"))),
        ("/protocolVersions", Some(json!("1.0.0"))),
        ("/protocolVersions", Some(json!([1]))),
        ("/capabilities/testing/isStateful", Some(json!("yes"))),
        ("/protocolVersions", Some(json!([]))),
        ("/protocolVersions", Some(Value::Null)),
    ];
    let selection = [
        ("/runId", None),
        ("/runId", Some(json!(1))),
        ("/runId", Some(json!("x"))),
        ("/tests", Some(json!("all"))),
        ("/tests", Some(json!([null]))),
        ("/filter", Some(json!(1))),
    ];
    let node = [
        ("/tests/0/uid", None),
        ("/tests/0/uid", Some(Value::Null)),
        ("/tests/0/uid", Some(json!(""))),
        ("/tests/0/display-name", None),
        ("/tests/0/location.file", Some(json!("Tests.cs"))),
        ("/tests/0/location.line-start", Some(json!("one"))),
        ("/filter", Some(json!("/*/*/*/*"))),
        ("/tests", Some(Value::Null)),
    ];
    let initialize = || encode::initialize_params(Offer::default());
    let tests = || json!({ "runId": RunId::random(), "tests": [{ "uid": "unknown", "display-name": "unknown" }] });
    let mut probes = vec![];
    for (path, value) in handshake {
        probes.push(Probe { comes_first: true, ..Probe::changed(method::INITIALIZE, initialize(), path, value) });
    }
    probes.push(Probe::new("a second initialize", request(method::INITIALIZE, initialize())));
    for method in [method::DISCOVER, method::RUN] {
        probes.extend(selection.clone().map(|(path, value)| Probe::changed(method, tests(), path, value)));
        probes.push(Probe::new(format!("{method} with null parameters"), request(method, Value::Null)));
        let bare = json!({ "jsonrpc": "2.0", "id": ID, "method": method });
        probes.push(Probe::new(format!("{method} with no parameters"), encode::frame(&bare)));
    }
    probes.extend(node.map(|(path, value)| Probe::changed(method::DISCOVER, tests(), path, value)));
    let broken_filter = json!({ "runId": RunId::random(), "filter": "/(" });
    probes.push(Probe::new("a filter that cannot be parsed", request(method::DISCOVER, broken_filter)));
    send_each(case, probes).await
}

async fn invalid_messages(case: &Case<'_>) -> Result {
    let every_type = json!({ "a": [1, 1.5, 3_000_000_000_u64, "b", true, false, null, {}, []], "c": 1e300, "d": null });
    let members = [
        json!({ "method": UNKNOWN_METHOD, "params": every_type }),
        json!({ "method": method::DISCOVER, "params": {} }),
        json!({ "id": ID, "method": UNKNOWN_METHOD, "params": every_type }),
        json!({ "id": ID, "method": UNKNOWN_METHOD, "params": [] }),
        json!({ "id": ID, "method": method::CANCEL, "params": { "id": 1 } }),
        json!({ "method": method::CANCEL, "params": { "id": "1" } }),
        json!({ "method": method::CANCEL, "params": { "id": "a" } }),
        json!({ "method": method::CANCEL, "params": { "id": null } }),
        json!({ "method": method::CANCEL, "params": {} }),
        json!({ "method": method::CANCEL }),
        json!({ "id": -1, "method": UNKNOWN_METHOD }),
        json!({ "id": null, "method": UNKNOWN_METHOD }),
        json!({ "id": 1.5, "method": UNKNOWN_METHOD }),
        json!({ "id": ID, "result": null }),
        json!({ "id": ID, "result": { "a": 1 } }),
        json!({ "id": ID, "error": { "code": 1, "message": "No.", "data": { "a": 1 } } }),
        json!({ "id": ID }),
        json!({ "id": ID, "method": UNKNOWN_METHOD, "jsonrpc": "1.0" }),
    ];
    let mut probes = vec![];
    for mut message in members {
        let label = message.to_string().replace(&every_type.to_string(), "<every type of value>");
        if message.get("jsonrpc").is_none() {
            message["jsonrpc"] = "2.0".into();
        }
        probes.push(Probe::new(label, encode::frame(&message)));
    }
    probes.push(Probe::new("no jsonrpc member", encode::frame(&json!({ "id": ID, "method": UNKNOWN_METHOD }))));
    probes.push(Probe::new("a body that is not JSON", Frame::new("not JSON")));
    let frame = request(UNKNOWN_METHOD, json!({}));
    let length = frame.body().len();
    let headers = [
        ("no Content-Type", format!("Content-Length: {length}")),
        ("headers in lower case", format!("content-type: application/testingplatform\r\ncontent-length:{length}")),
        ("a long unknown header", format!("Unknown: {}\r\nContent-Length: {length}", "x".repeat(5_000))),
        ("no length", "Content-Type: application/testingplatform".to_owned()),
        ("a length that is no number", "Content-Length: many".to_owned()),
    ];
    for (label, lines) in headers {
        probes.push(Probe { headers: Some(format!("{lines}\r\n\r\n")), ..Probe::new(label, frame.clone()) });
    }
    send_each(case, probes).await
}

/// Sends the probes to one host for as long as it answers, and is in the state that the next one needs.
async fn send_each(case: &Case<'_>, probes: Vec<Probe>) -> Result {
    let mut kept: Option<(ScenarioHost<'_>, bool)> = None;
    for Probe { label, frame, headers, comes_first } in probes {
        let host = match kept.take() {
            Some((host, is_initialized)) if is_initialized != comes_first => host,
            other => {
                if let Some((host, _)) = other {
                    host.kill().await?;
                }
                if comes_first { case.connect().await? } else { case.initialize().await? }
            }
        };
        let reaction = host.probe(&frame, headers.as_deref()).await?;
        let mut told: Vec<String> = reaction.responses.iter().map(describe).collect();
        if reaction.still_answers {
            let is_initialized = !comes_first || reaction.responses.iter().any(|it| it.get("result").is_some());
            kept = Some((host, is_initialized));
        } else {
            let exit = host.leaves_or_is_killed().await?;
            told.push(exit.map_or("the host stops answering".to_owned(), |exit| format!("the host ends with {exit}")));
        }
        case.note(format!("{ROW}{label} → {}", if told.is_empty() { "ignored".to_owned() } else { told.join(", ") }));
    }
    Ok(())
}

/// A response in one line. The further lines of an error's message are a stack trace.
fn describe(response: &Value) -> String {
    let id = if response["id"] == ID { String::new() } else { format!(" with ID {}", response["id"]) };
    let Some(error) = response.get("error") else { return format!("success{id}") };
    let first_line = error["message"].as_str().and_then(|message| message.lines().next()).unwrap_or_default();
    format!("error {}{id} {first_line:?}", error["code"])
}
