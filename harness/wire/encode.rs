//! Builds frames.

use std::fmt::Write;

use serde::Serialize;
use serde_json::{Value, json};

use super::proposed::{self, Offer};
use super::{Frame, RequestId, method};

/// A method that no host has.
pub const UNKNOWN_METHOD: &str = "conformance/unknown";

#[derive(Serialize)]
struct Envelope<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a RequestId>,
    method: &'a str,
    params: P,
}

/// Frames any JSON. Text is escaped to ASCII, since older hosts read a length as characters.
pub fn frame(message: &impl Serialize) -> Frame {
    let body = serde_json::to_string(message).expect("messages have string keys only");
    if body.is_ascii() {
        return Frame::new(body);
    }
    let mut ascii = String::with_capacity(body.len());
    for unit in body.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x80) => ascii.push(char::from(byte)),
            _ => write!(ascii, "\\u{unit:04x}").expect("a string accepts any write"),
        }
    }
    Frame::new(ascii)
}

/// A request.
pub fn request(id: &RequestId, method: &str, params: impl Serialize) -> Frame {
    frame(&Envelope { jsonrpc: "2.0", id: Some(id), method, params })
}

/// A notification.
pub fn notification(method: &str, params: impl Serialize) -> Frame {
    frame(&Envelope { jsonrpc: "2.0", id: None, method, params })
}

/// A successful response.
pub fn result(id: &RequestId, result: impl Serialize) -> Frame {
    frame(&json!({ "jsonrpc": "2.0", "id": id, "result": result }))
}

/// An error response.
pub fn error(id: &RequestId, code: i64, message: &str) -> Frame {
    frame(&json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }))
}

/// `$/cancelRequest`.
pub fn cancel(id: &RequestId) -> Frame {
    notification(method::CANCEL, json!({ "id": id }))
}

/// `exit`.
pub fn exit() -> Frame {
    notification(method::EXIT, json!({}))
}

/// The parameters of `initialize`. What is not offered is left out, as an older client would.
pub fn initialize_params(offer: Offer) -> Value {
    let mut testing = json!({ "debuggerProvider": false });
    for (name, _) in [(proposed::DRAIN, offer.drain), (proposed::FINALITY, offer.finality)].iter().filter(|it| it.1) {
        testing[name] = true.into();
    }
    json!({
        "processId": std::process::id(),
        "clientInfo": { "name": "mtp-conformance", "version": "1.0.0" },
        "capabilities": { "testing": testing },
    })
}
