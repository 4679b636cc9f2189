//! The messages of the shipped protocol, read leniently: the schema is what judges their shape.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strum::Display;
use uuid::Uuid;

use super::proposed::{Advertised, Capabilities, Completion, Offer};

/// The names of the methods.
pub mod method {
    /// The handshake.
    pub const INITIALIZE: &str = "initialize";
    /// Lists tests.
    pub const DISCOVER: &str = "testing/discoverTests";
    /// Runs tests.
    pub const RUN: &str = "testing/runTests";
    /// Reports test nodes.
    pub const UPDATE: &str = "testing/testUpdates/tests";
    /// Reports attachments.
    pub const ATTACHMENTS: &str = "testing/testUpdates/attachments";
    /// Asks to stop a request.
    pub const CANCEL: &str = "$/cancelRequest";
    /// Asks the host to exit.
    pub const EXIT: &str = "exit";
}

/// Today's error codes. [`super::proposed::RefusalReason`] has the proposed ones.
pub mod code {
    /// The request cannot be served now.
    pub const INVALID_REQUEST: i64 = -32600;
    /// The method is unknown.
    pub const METHOD_NOT_FOUND: i64 = -32601;
    /// The parameters are wrong.
    pub const INVALID_PARAMS: i64 = -32602;
    /// The request came before `initialize`.
    pub const NOT_INITIALIZED: i64 = -32002;
    /// The request was stopped.
    pub const CANCELLED: i64 = -32800;
}

/// The identity of a run or a discovery, which the caller chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId(pub Uuid);

impl RunId {
    /// A new, random ID.
    pub fn random() -> RunId {
        RunId(Uuid::new_v4())
    }

    /// The ID that `text` spells, if it is a GUID.
    pub fn parse(text: &str) -> Option<RunId> {
        text.parse().ok().map(RunId)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The identity of a JSON-RPC request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RequestId {
    /// The usual kind.
    Number(i64),
    /// The kind that not every host accepts.
    Text(String),
}

impl fmt::Display for RequestId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RequestId::Number(number) => number.fmt(out),
            RequestId::Text(text) => write!(out, "{text:?}"),
        }
    }
}

/// Any message, in either direction.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// A call that needs a response.
    Request(RequestId, Call),
    /// The answer to a request.
    Response(Response),
    /// Test nodes, or the end marker.
    Update(UpdateParams),
    /// Attachments of the run with this ID.
    Attachments(String, Vec<Attachment>),
    /// `$/cancelRequest`.
    Cancel(RequestId),
    /// `exit`.
    Exit,
    /// Any other notification, such as a log line, by its method.
    Notification(String),
}

/// What a request asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    /// The handshake, with what the client opts in to.
    Initialize(Capabilities<Offer>),
    /// A discovery.
    Discover(RunParams),
    /// A run.
    Run(RunParams),
    /// Anything else, by its method.
    Other(String),
}

/// The parameters of a run or a discovery.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunParams {
    /// The run's ID, which ought to be a GUID.
    pub run_id: String,
    /// The selection. With none, every test is selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Vec<Selected>>,
    /// A tree filter, which selects tests in a way that only the host can work out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
}

/// A test in a selection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Selected {
    /// The UID that discovery gave.
    pub uid: String,
    /// The display name that discovery gave.
    #[serde(default)]
    pub display_name: String,
}

/// The answer to a request.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    /// The request's ID. An error for a request that could not be read has none.
    pub id: Option<RequestId>,
    /// The result or the error.
    pub outcome: Result<Reply, RpcError>,
    /// Whether the envelope has a member that JSON-RPC does not define.
    pub has_extra_member: bool,
}

/// The members of any successful response.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Reply {
    /// For `initialize`: the host's process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process_id: Option<u32>,
    /// For `initialize`: the protocol version that the host chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<String>,
    /// For `initialize`: what the host advertises.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capabilities: Option<Capabilities<Advertised>>,
    /// For a run: its artifacts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachments: Option<Vec<Attachment>>,
    /// For a run or a discovery, with drain negotiated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completion: Option<Completion>,
}

impl Reply {
    /// For `initialize`: what the process advertises, which is nothing if it names no capabilities.
    pub fn advertised(&self) -> Advertised {
        self.capabilities.as_ref().map(|capabilities| capabilities.testing).unwrap_or_default()
    }
}

/// A JSON-RPC error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("error {code}: {message}")]
pub struct RpcError {
    /// One of [`code`], or another.
    pub code: i64,
    /// The host's own words.
    #[serde(default)]
    pub message: String,
}

/// A file that a run produced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Attachment {
    /// Where it is.
    pub uri: Option<String>,
    /// The extension that made it.
    pub producer: Option<String>,
    /// What to call it.
    pub display_name: Option<String>,
}

/// The parameters of a test update.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UpdateParams {
    /// The run's ID, which ought to be a GUID.
    pub run_id: String,
    /// The changes. `None` is the end marker.
    pub changes: Option<Vec<Change>>,
}

/// One node of an update.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The node.
    pub node: Node,
    /// Its parent's UID.
    pub parent: Option<String>,
}

/// A test or a group, and its state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Node {
    /// Its identity. Several results may share one.
    pub uid: String,
    /// What to call it.
    #[serde(default)]
    pub display_name: String,
    /// Whether it is a test or a group.
    #[serde(default)]
    pub node_type: NodeType,
    /// Its state.
    #[serde(default)]
    pub execution_state: State,
    /// Why it failed.
    #[serde(rename = "error.message", skip_serializing_if = "Option::is_none")]
    pub error_message: Option<String>,
    /// Which attempt this is, from 1.
    #[serde(rename = "retry.attempt", skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
    /// Whether a later attempt replaces this one.
    #[serde(rename = "retry.is-superseded", skip_serializing_if = "Option::is_none")]
    pub is_superseded: Option<bool>,
    /// The member that [`super::proposed::IS_FINAL`] names. Use [`Node::is_final`], which weighs all evidence.
    #[serde(rename = "outcome.is-final", skip_serializing_if = "Option::is_none")]
    pub marked_final: Option<bool>,
}

/// What a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NodeType {
    /// A container of tests.
    Group,
    /// A test.
    #[default]
    #[serde(other)]
    Action,
}

/// A node's execution state.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    /// It exists.
    Discovered,
    /// It has started.
    InProgress,
    /// It passed.
    Passed,
    /// It was not run.
    Skipped,
    /// An assertion failed.
    Failed,
    /// Its timeout expired.
    TimedOut,
    /// It threw.
    Error,
    /// It was stopped, and has no outcome. Hosts spell this with one L, and MTP's docs with two.
    #[serde(rename = "canceled", alias = "cancelled")]
    #[strum(serialize = "canceled")]
    Cancelled,
    /// No state, or one that this version does not know.
    #[default]
    #[serde(other)]
    Other,
}

impl State {
    /// Whether this is a test's result, and not a step towards one.
    pub fn is_result(self) -> bool {
        !matches!(self, State::Discovered | State::InProgress | State::Other)
    }

    /// Whether this is any kind of failure.
    pub fn is_failure(self) -> bool {
        matches!(self, State::Failed | State::TimedOut | State::Error)
    }

    /// Whether this is a pass or a failure.
    pub fn is_outcome(self) -> bool {
        self == State::Passed || self.is_failure()
    }
}

impl Message {
    /// Reads a frame's body.
    pub fn parse(body: &[u8]) -> serde_json::Result<Message> {
        Message::parse_text(str::from_utf8(body).map_err(serde_json::Error::custom)?)
    }

    /// Reads a frame's body that is known to be UTF-8.
    pub fn parse_text(body: &str) -> serde_json::Result<Message> {
        // Nearly all bytes are in test updates, so those are read in one pass and not two.
        #[derive(Deserialize)]
        struct UpdateEnvelope<'a> {
            method: &'a str,
            params: UpdateParams,
        }
        if let Ok(UpdateEnvelope { method: method::UPDATE, params }) = serde_json::from_str(body) {
            return Ok(Message::Update(params));
        }

        let envelope = RawMembers(serde_json::from_str(body)?);
        let Some(method) = envelope.optional::<String>("method")? else {
            return envelope.response().map(Message::Response);
        };
        let params = || serde_json::from_str(envelope.0.get("params").map_or("{}", |raw| raw.get())).map(RawMembers);
        Ok(match (envelope.optional("id")?, method.as_str()) {
            (Some(id), method::INITIALIZE) => {
                Message::Request(id, Call::Initialize(params()?.optional("capabilities")?.unwrap_or_default()))
            }
            (Some(id), method::DISCOVER) => Message::Request(id, Call::Discover(envelope.required("params")?)),
            (Some(id), method::RUN) => Message::Request(id, Call::Run(envelope.required("params")?)),
            (Some(id), _) => Message::Request(id, Call::Other(method)),
            (None, method::UPDATE) => Message::Update(envelope.required("params")?),
            (None, method::ATTACHMENTS) => {
                let params = params()?;
                let run_id = params.optional("runId")?.unwrap_or_default();
                Message::Attachments(run_id, params.optional("attachments")?.unwrap_or_default())
            }
            (None, method::CANCEL) => Message::Cancel(params()?.required("id")?),
            (None, method::EXIT) => Message::Exit,
            (None, _) => Message::Notification(method),
        })
    }
}

/// An object whose members have not been read yet.
struct RawMembers<'a>(BTreeMap<String, &'a RawValue>);

impl RawMembers<'_> {
    fn optional<T: DeserializeOwned>(&self, name: &str) -> serde_json::Result<Option<T>> {
        self.0.get(name).map_or(Ok(None), |raw| serde_json::from_str(raw.get()))
    }

    fn required<T: DeserializeOwned>(&self, name: &'static str) -> serde_json::Result<T> {
        self.optional(name)?.ok_or_else(|| serde_json::Error::missing_field(name))
    }

    fn response(&self) -> serde_json::Result<Response> {
        let (member, outcome) = match self.optional("error")? {
            Some(error) => ("error", Err(error)),
            None if self.0.contains_key("result") => ("result", Ok(self.optional("result")?.unwrap_or_default())),
            None => return Err(serde_json::Error::custom("a message needs a method, a result or an error")),
        };
        let has_extra_member = self.0.keys().any(|name| !["jsonrpc", "id", member].contains(&name.as_str()));
        Ok(Response { id: self.optional("id")?, outcome, has_extra_member })
    }
}
