//! The index of a history: plain facts, each with the position of the event that shows it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::event::{Header, Intervention, Step, Wait};
use crate::contract::driver::{AbortCause, CallStatus, Feature, OpId, RequestKind};
use crate::contract::fixture::{CodeKind, Ending, Role, Test};
use crate::contract::verdict::{Line, Seq};
use crate::process::Exit;
use crate::wire::proposed::{Completion, Negotiated, Offer};
use crate::wire::{RequestId, RunId, State};

/// A test's UID, as its position in [`History::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Uid(pub(super) u32);

/// Everything that rules and scenarios know about a case.
#[derive(Debug, Default)]
pub struct History {
    /// The first line.
    pub header: Header,
    /// The hosts, in order of launch.
    pub hosts: Vec<RecordedHost>,
    /// What a consumer did.
    pub steps: Vec<(Seq, Step)>,
    /// What the scenario noted.
    pub notes: Vec<String>,
    /// Why the scenario ended early.
    pub halted: Option<String>,
    /// Why the scenario cannot be played on this target.
    pub inapplicable: Option<String>,
    /// What evidence the harness lost.
    pub lost: Option<String>,
    /// Whether the history is whole.
    pub finished: bool,
    /// Every event in words. Only a history that was read from a file has them.
    pub lines: Vec<Line>,
    /// What the hosts sent. Only a history that was read from a file, and that has the fixtures, has it.
    pub messages: super::messages::Collector,
    pub(super) nodes: Vec<NodeFacts>,
    pub(super) uids: HashMap<Arc<str>, Uid>,
}

/// What is known about a UID, from the first node that had it.
#[derive(Debug)]
pub(super) struct NodeFacts {
    pub(super) uid: Arc<str>,
    pub(super) name: Option<Box<str>>,
    pub(super) parent: Option<Uid>,
    pub(super) test: Option<Test>,
    pub(super) discovered: Option<Seq>,
}

/// One process and its connection.
#[derive(Debug, Default)]
pub struct RecordedHost {
    /// When it started.
    pub launched: Option<Seq>,
    /// Its process, and those that fixtures started.
    pub pids: Vec<u32>,
    /// When it connected.
    pub connected: Option<Seq>,
    /// What the client opted in to.
    pub offer: Offer,
    /// What both sides agreed on.
    pub negotiated: Negotiated,
    /// The protocol version that it chose.
    pub protocol_version: Option<String>,
    /// The requests that it was sent.
    pub requests: Vec<RecordedRequest>,
    /// The fixture code that ran.
    pub spans: Vec<CodeSpan>,
    /// What the client was asked to run or discover.
    pub calls: Vec<RecordedCall>,
    /// How many valid frames the host sent.
    pub frames_sent: usize,
    /// How many valid frames the client sent.
    pub frames_received: usize,
    /// The host's first frame with non-ASCII bytes.
    pub non_ascii: Option<Seq>,
    /// The host's first invalid frame.
    pub invalid_frame: Option<InvalidFrame>,
    /// The host's first frame that no client could read.
    pub unreadable_frame: Option<Seq>,
    /// The client's first invalid frame.
    pub invalid_client_frame: Option<InvalidFrame>,
    /// The first update whose run ID no request had.
    pub foreign_update: Option<Seq>,
    /// The first response whose ID no request had.
    pub foreign_response: Option<Seq>,
    /// The tests in updates that the harness injected towards the client.
    pub strays: Vec<(Seq, Uid)>,
    /// When it was first sent `exit`.
    pub told_to_exit: Option<Seq>,
    /// When the other side closed the connection.
    pub hung_up: Option<Seq>,
    /// What the harness did to it on purpose.
    pub interventions: Vec<(Seq, Intervention)>,
    /// From here on the host owes no frame and no marker, and none is indexed. What it did before stands.
    pub judged_until: Option<Seq>,
    /// When it closed its end of the connection.
    pub closed: Option<Seq>,
    /// When its controller, if it has one, closed its own connection.
    pub controller_closed: Option<Seq>,
    /// When and how it ended.
    pub exited: Option<(Seq, Exit)>,
    /// The waits for it that ran out.
    pub expired: Vec<(Seq, Wait)>,
    /// When the client reported the launch, and whether it succeeded.
    pub launch_report: Option<(Seq, bool)>,
    /// When the client was told to discard it.
    pub discard: Option<Seq>,
    /// When the client reported it discarded.
    pub discarded: Option<Seq>,
    /// How many of its processes were alive each time that the client said that none was.
    pub probes: Vec<(Seq, usize)>,
    pub(super) pending: Vec<usize>,
    pub(super) span_ids: HashMap<u32, usize>,
    pub(super) provoking: bool,
}

/// A frame that is not valid.
#[derive(Debug)]
pub struct InvalidFrame {
    /// The event.
    pub at: Seq,
    /// What is wrong.
    pub problem: String,
    /// Whether its length counted characters.
    pub cut_short: bool,
}

/// What a request asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// The handshake.
    Initialize,
    /// A run or a discovery.
    Tests(RequestKind),
    /// Anything else.
    Other(String),
}

/// A request, as the host's side of the relay saw it.
#[derive(Debug)]
pub struct RecordedRequest {
    /// Its ID.
    pub id: RequestId,
    /// When it was written.
    pub sent: Seq,
    /// What it asks for.
    pub method: Method,
    /// Whether it has non-ASCII bytes.
    pub non_ascii: bool,
    /// Its run ID, if it has one that is a GUID.
    pub run_id: Option<RunId>,
    /// The tests that it lists.
    pub selection: Option<BTreeSet<Uid>>,
    /// Whether it has a filter. Only the host knows which tests that selects.
    pub has_filter: bool,
    /// The runs and discoveries that were pending together with it, by position.
    pub alongside: Vec<usize>,
    /// When a stop was first written.
    pub stop: Option<Seq>,
    /// When the client, and not the harness, first wrote one.
    pub client_stop: Option<Seq>,
    /// Its responses. More than one is a fault.
    pub answers: Vec<RecordedResponse>,
    /// Its test updates, without the end marker.
    pub updates: Vec<Seq>,
    /// Its end markers.
    pub end_markers: Vec<Seq>,
    /// Its attachment updates.
    pub attachment_updates: Vec<Seq>,
    /// How many artifacts had arrived by the response.
    pub artifacts: usize,
    /// A run's results, or the tests that a discovery found.
    pub outcomes: Vec<RecordedResult>,
    /// The fixture tests whose latest update says that they are in progress.
    pub in_progress: BTreeSet<Test>,
    /// The tests that were announced as in progress and have had no result since, each with that update.
    pub unfinished: BTreeMap<Uid, Seq>,
    /// When a deadline passed while the host owed the response.
    pub overdue: Option<Seq>,
    pub(super) spans: Vec<usize>,
}

/// A response.
#[derive(Debug)]
pub struct RecordedResponse {
    /// When it was read.
    pub at: Seq,
    /// Its error code.
    pub error: Option<i64>,
    /// Its proposed completion.
    pub completion: Option<Completion>,
    /// Whether its envelope has a member that JSON-RPC does not define.
    pub has_extra_member: bool,
}

/// A test's state in an update.
#[derive(Clone, Copy, Debug)]
pub struct RecordedResult {
    /// The update.
    pub at: Seq,
    /// The test.
    pub uid: Uid,
    /// Its state.
    pub state: State,
    /// Whether it has the name that its UID first had. A folded row has a name of its own.
    pub has_test_name: bool,
    /// `retry.attempt`.
    pub attempt: Option<u32>,
    /// `retry.is-superseded`.
    pub is_superseded: Option<bool>,
    /// The proposed mark of finality.
    pub marked_final: Option<bool>,
}

/// One execution of one piece of fixture code. It was running, at least, from `started` to `ended`.
#[derive(Debug)]
pub struct CodeSpan {
    /// What kind of code it is.
    pub code: CodeKind,
    /// The name in its markers.
    pub name: String,
    /// The fixture test, for a test's body.
    pub test: Option<Test>,
    /// What it was told to do.
    pub role: Role,
    /// When it started.
    pub started: Seq,
    /// When it began to listen to its token.
    pub working: Option<Seq>,
    /// When its token fired.
    pub signalled: Option<Seq>,
    /// When it entered its `finally` block.
    pub finally: Option<Seq>,
    /// When and how it ended.
    pub ended: Option<(Seq, Ending)>,
    /// The active mutant that it last saw.
    pub mutant: u32,
}

/// A run or a discovery, as the client's caller saw it.
#[derive(Debug)]
pub struct RecordedCall {
    /// Its number.
    pub op: OpId,
    /// When it was asked for.
    pub asked: Seq,
    /// Which of the two it is.
    pub kind: RequestKind,
    /// The run ID that the caller asked for.
    pub wanted_id: RunId,
    /// Whether the caller asked for a stop at the first final failure.
    pub stop_on_final_failure: bool,
    /// When the client accepted it, and the run ID that it gave.
    pub started: Option<(Seq, Option<RunId>)>,
    /// When the client refused it.
    pub refused: Option<Seq>,
    /// Its request, by position.
    pub request: Option<usize>,
    /// What the update handler was given.
    pub handled: Vec<(Seq, Uid, State)>,
    /// When the caller first asked for a stop.
    pub stop: Option<Seq>,
    /// When the caller cancelled the wait.
    pub cancel_wait: Option<Seq>,
    /// When the client reported that.
    pub wait_cancelled: Option<Seq>,
    /// The outcome.
    pub completed: Option<CallOutcome>,
    /// What the client's API lacked.
    pub unsupported: Vec<(Seq, Feature)>,
}

/// The outcome of a [`Call`].
#[derive(Debug)]
pub struct CallOutcome {
    /// When it was reported.
    pub at: Seq,
    /// How the run ended.
    pub status: CallStatus,
    /// Why it was aborted.
    pub cause: Option<AbortCause>,
    /// Whether the host may be reused, if the client says.
    pub reusable: Option<bool>,
    /// The results.
    pub results: Vec<(Uid, State)>,
    /// How many artifacts there are.
    pub artifacts: usize,
}
