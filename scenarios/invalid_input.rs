//! Tables of odd and invalid frames. MTP promises nothing for them, so only the transcript pins what a host does.

use serde_json::{Value, json};

use crate::case::{Case, Result, ScenarioHost};
use crate::contract::fixture::CONTROLLER_VARIABLE;
use crate::judge::transcript::ROW;
use crate::wire::encode::{self, UNKNOWN_METHOD};
use crate::wire::proposed::Offer;
use crate::wire::{Frame, RequestId, RunId, method};

variants! {
    /// Each parameter of each method is missing, of the wrong type or odd in turn, and `initialize` comes twice.
    invalid_parameters: [],
    /// Notifications, responses, IDs, envelopes and headers are odd or invalid in turn.
    invalid_messages: [],
    /// A request's ID is each form of number in turn: with a sign, a fraction or an exponent, and at the limits.
    invalid_ids: [],
    /// The first request to a controller process is odd or invalid. The controller then ends, and starts no host.
    invalid_controller_requests: [],
}

/// The ID of every request in the tables. Each is dealt with before the next is sent.
const ID: i64 = 7;
/// A table ends after this many rows in a row at which the host hangs, since each of them waits out its deadlines.
const MAX_HANGS: usize = 3;
const HANGS: &str = "the host stops answering";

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

pub(super) fn request(method: &str, params: Value) -> Frame {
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
        ("/protocolVersions", Some(json!([null, "1.0.0"]))),
        ("/protocolVersions", Some(json!(["1.0.0", null]))),
        ("/capabilities/testing/isStateful", Some(json!(false))),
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
        ("/tests/0/display-name", Some(Value::Null)),
        ("/tests/0/location.file", Some(Value::Null)),
        ("/tests/0/location.file", Some(json!("Tests.cs"))),
        ("/tests/0/location.line-end", Some(json!(1))),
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
    // MSTest puts a UID that is no GUID into a filter expression, as a test's full name.
    let names = ["Fixtures.Serial.Slot1", "(", "a(", "a)", "a&", "a|", "a=", "a!", "a~", "a\\", "a\\(", "a\\b"];
    probes.extend(names.map(|uid| Probe::changed(method::DISCOVER, tests(), "/tests/0/uid", Some(uid.into()))));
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
        json!({ "id": ID, "method": method::CANCEL, "params": {} }),
        json!({ "id": ID, "method": method::CANCEL }),
        json!({ "id": ID, "method": method::EXIT, "params": {} }),
        json!({ "method": method::CANCEL, "params": { "id": "1" } }),
        json!({ "method": method::CANCEL, "params": { "id": "a" } }),
        json!({ "method": method::CANCEL, "params": { "id": null } }),
        json!({ "method": method::CANCEL, "params": {} }),
        json!({ "method": method::CANCEL }),
        json!({ "id": -1, "method": UNKNOWN_METHOD }),
        json!({ "id": ID, "result": null }),
        json!({ "id": ID, "result": every_type }),
        json!({ "id": ID, "error": { "code": 1, "message": "No.", "data": every_type } }),
        json!({ "id": ID, "error": { "code": 1, "message": null } }),
        json!({ "id": null, "error": { "code": 1, "message": "No." } }),
    ];
    let malformed = [
        json!({ "id": null, "method": UNKNOWN_METHOD }),
        json!({ "id": 1.5, "method": UNKNOWN_METHOD }),
        json!({ "id": ID }),
        json!({ "result": null }),
        json!({ "id": ID, "method": UNKNOWN_METHOD, "jsonrpc": "1.0" }),
        json!({ "id": null, "error": { "code": 1, "message": "No." }, "method": UNKNOWN_METHOD }),
        json!({ "id": null, "error": { "code": 1, "message": "No." }, "result": null }),
        json!({ "id": null, "error": "No." }),
        json!({ "id": null, "error": { "code": "1", "message": "No." } }),
        json!({ "id": null, "error": { "code": 1, "message": 1 } }),
    ];
    let probe = |mut message: Value| {
        let label = message.to_string().replace(&every_type.to_string(), "<every type of value>");
        if message.get("jsonrpc").is_none() {
            message["jsonrpc"] = "2.0".into();
        }
        Probe::new(label, encode::frame(&message))
    };
    // A host that survives these must also be able to exit, so they have a table of their own.
    send_each(case, members.map(probe).into()).await?;
    let mut probes = Vec::from(malformed.map(probe));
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
    let with_headers = |label, headers| Probe { headers: Some(headers), ..Probe::new(label, frame.clone()) };
    probes.extend(headers.map(|(label, lines)| with_headers(label, format!("{lines}\r\n\r\n"))));
    probes.push(with_headers("lines that end with no carriage return", format!("Content-Length: {length}\n\n")));
    let marked = format!("\u{feff}Content-Length: {length}\r\n\r\n");
    probes.push(Probe { comes_first: true, ..with_headers("a byte-order mark before the first frame", marked) });
    send_each(case, probes).await
}

async fn invalid_ids(case: &Case<'_>) -> Result {
    let whole = "0 0e99999999999 7.0 70e-1 700E-2 7e1 7E+2 1.25e2 -12e1 2147483647 -2147483648 214748364e1";
    let others = r#"1.5 1.05 1.50 7e-1 70e-2 7e-9 1e-99999999999 2147483648 -2147483649 214748365e1 3e9 1e30
                    99999999999999999999 "07" "+7" "-7" "7.0" true"#;
    let raw =
        |label: String, members: String| Probe::new(label, Frame::new(format!(r#"{{"jsonrpc":"2.0",{members}}}"#)));
    let as_own_id = |id| raw(format!("a request with ID {id}"), format!(r#""id":{id},"method":"{UNKNOWN_METHOD}""#));
    // A request whose own ID is invalid ends the host. A stop's is read alike, and a stop with an ID gets an answer.
    let in_a_stop = |id| {
        let members = format!(r#""id":{ID},"method":"{}","params":{{"id":{id}}}"#, method::CANCEL);
        raw(format!("a stop for ID {id}"), members)
    };
    send_each(case, whole.split_whitespace().map(as_own_id).chain(others.split_whitespace().map(in_a_stop)).collect())
        .await
}

async fn invalid_controller_requests(case: &Case<'_>) -> Result {
    let initialize = || encode::initialize_params(Offer::default());
    let with_string_id = |method| encode::request(&RequestId::Text(ID.to_string()), method, initialize());
    let probes = [
        Probe::new("another method", request(UNKNOWN_METHOD, json!({}))),
        Probe::new("another method with a string ID", with_string_id(UNKNOWN_METHOD)),
        Probe::new("initialize with a string ID", with_string_id(method::INITIALIZE)),
        Probe::changed(method::INITIALIZE, initialize(), "/clientInfo", None),
        Probe::changed(method::INITIALIZE, initialize(), "/protocolVersions", Some(json!(["99.0.0"]))),
    ];
    for Probe { label, frame, .. } in probes {
        let host = case.connect_with(&[], &[(CONTROLLER_VARIABLE, "alone")]).await?;
        if send_row(case, &host, &label, &frame, None).await?.host_goes_on {
            host.kill().await?;
        }
    }
    Ok(())
}

/// Sends the probes to one host for as long as it answers, and is in the state that the next one needs.
async fn send_each(case: &Case<'_>, probes: Vec<Probe>) -> Result {
    let mut kept: Option<(ScenarioHost<'_>, bool)> = None;
    let mut hangs = 0;
    for Probe { label, frame, headers, comes_first } in probes {
        let host = match kept.take() {
            Some((host, is_initialized)) if is_initialized != comes_first => host,
            other => {
                if let Some((host, _)) = other {
                    exit_row(case, &host).await?;
                }
                if comes_first { case.connect().await? } else { case.initialize().await? }
            }
        };
        let row = send_row(case, &host, &label, &frame, headers.as_deref()).await?;
        kept = row.host_goes_on.then_some((host, !comes_first || row.succeeded));
        hangs = if row.host_hung { hangs + 1 } else { 0 };
        if hangs == MAX_HANGS {
            case.note(format!("{ROW}the rest is left out, since the host hung {MAX_HANGS} times in a row"));
            break;
        }
    }
    match kept {
        Some((host, _)) => exit_row(case, &host).await,
        None => Ok(()),
    }
}

/// What became of one row of a table.
pub(super) struct Row {
    pub succeeded: bool,
    pub host_goes_on: bool,
    pub host_hung: bool,
}

/// Sends a frame, and notes what the host does. A host that no longer answers is gone afterwards.
pub(super) async fn send_row(
    case: &Case<'_>,
    host: &ScenarioHost<'_>,
    label: &str,
    frame: &Frame,
    headers: Option<&str>,
) -> Result<Row> {
    let printed_before = case.printed().await.len();
    let reaction = host.probe(frame, headers).await?;
    let mut told: Vec<String> = reaction.responses.iter().map(describe).collect();
    if !reaction.still_answers {
        told.push(ending(host, HANGS).await?);
        told.extend(cause_of_crash(case.printed().await.get(printed_before..).unwrap_or_default()));
    }
    case.note(format!("{ROW}{label} → {}", if told.is_empty() { "ignored".to_owned() } else { told.join(", ") }));
    Ok(Row {
        succeeded: reaction.responses.iter().any(|it| it.get("result").is_some()),
        host_goes_on: reaction.still_answers,
        host_hung: told.iter().any(|it| it == HANGS),
    })
}

/// Sends `exit`, and notes how the host ends. One that has lost count of its requests never does.
pub(super) async fn exit_row(case: &Case<'_>, host: &ScenarioHost<'_>) -> Result {
    host.request_exit().await?;
    case.note(format!("{ROW}then `exit` → {}", ending(host, "the host stays").await?));
    Ok(())
}

async fn ending(host: &ScenarioHost<'_>, if_it_stays: &str) -> Result<String> {
    Ok(host
        .leaves_or_is_killed()
        .await?
        .map_or(if_it_stays.to_owned(), |exit| format!("the host ends with {}", exit.on_any_system())))
}

/// The first line of the exception that .NET prints when a process dies of it.
fn cause_of_crash(printed: &[u8]) -> Option<String> {
    let printed = String::from_utf8_lossy(printed);
    let line = printed.split_once("Unhandled exception. ")?.1.lines().next()?;
    // Only some runtimes name the key in this message of theirs.
    Some(format!("printing {:?}", line.replace("The given key 'error' was", "The given key was")))
}

/// A response in one line. The further lines of an error's message are a stack trace.
fn describe(response: &Value) -> String {
    let id = if response["id"] == ID { String::new() } else { format!(" with ID {}", response["id"]) };
    let Some(error) = response.get("error") else { return format!("success{id}") };
    let first_line = error["message"].as_str().and_then(|message| message.lines().next()).unwrap_or_default();
    format!("error {}{id} {first_line:?}", error["code"])
}
