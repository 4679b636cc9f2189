//! The index of a history: plain facts, each with the position of the event that shows it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;

use super::event::{Comparison, Header, Intervention, Step, Wait};
use crate::contract::driver::{AbortCause, CallStatus, Feature, OpId, RequestKind};
use crate::contract::fixture::{CodeKind, Ending, Role, Test};
use crate::contract::verdict::{Line, Seq};
use crate::process::Exit;
use crate::wire::proposed::{Completion, Negotiated, Offer};
use crate::wire::{RequestId, RunId, State};

/// A test's UID, as its position in [`History::nodes`]. Tests mostly come in this order, so a large B-tree of them stays in
/// the processor's cache, where a hash table would not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Uid(pub(super) u32);

/// Everything that rules and scenarios know about a case.
#[derive(Debug, Default)]
pub struct History {
    pub header: Header,
    pub hosts: Vec<RecordedHost>,
    pub steps: Vec<(Seq, Step)>,
    pub notes: Vec<String>,
    pub halted: Option<String>,
    pub inapplicable: Option<String>,
    pub lost: Option<String>,
    pub finished: bool,
    /// Every event in words. Only a history that was read from a file has them.
    pub lines: Vec<Line>,
    /// What the hosts sent. Only a history that was read from a file, and that has the fixtures, has it.
    pub messages: super::messages::Collector,
    /// By the text of their UIDs, in the order in which those first came.
    pub(super) nodes: IndexMap<Box<str>, NodeFacts>,
    /// The position after that of the last UID that was named.
    pub(super) next_node: usize,
    /// The further names under which discoveries reported a UID.
    pub(super) other_names: HashMap<Uid, BTreeSet<String>>,
    /// The tests that a discovery gave the trait `Explicit`.
    pub(super) marked_explicit: BTreeSet<Uid>,
}

/// What is known about a UID, from the first node that had it.
#[derive(Debug, Default)]
pub(super) struct NodeFacts {
    pub(super) name: Option<Box<str>>,
    pub(super) parent: Option<Uid>,
    pub(super) test: Option<Test>,
    pub(super) discovered: Option<Seq>,
}

#[derive(Debug, Default)]
pub struct RecordedHost {
    pub launched: Option<Seq>,
    /// Its process, and those that fixtures started.
    pub pids: Vec<u32>,
    pub connected: Option<Seq>,
    /// When a process said that it only controls the host, which then connects too.
    pub controller_answered: Option<Seq>,
    pub offer: Offer,
    pub negotiated: Negotiated,
    pub protocol_version: Option<String>,
    pub requests: Vec<RecordedRequest>,
    pub spans: Vec<CodeSpan>,
    pub calls: Vec<RecordedCall>,
    pub frames_sent: usize,
    pub frames_received: usize,
    pub non_ascii: Option<Seq>,
    pub invalid_frame: Option<InvalidFrame>,
    /// The host's first frame that no client could read.
    pub unreadable_frame: Option<Seq>,
    pub invalid_client_frame: Option<InvalidFrame>,
    /// The client's first frame that is valid in itself, and that cannot have the effect that it was meant to have.
    pub client_mistake: Option<(Seq, String)>,
    /// The first update whose run ID no request had.
    pub foreign_update: Option<Seq>,
    /// The first response whose ID no request had.
    pub foreign_response: Option<Seq>,
    /// The tests in updates that the harness injected towards the client.
    pub strays: Vec<(Seq, Uid)>,
    pub exit_requested: Option<Seq>,
    /// When the other side closed the connection.
    pub hung_up: Option<Seq>,
    pub interventions: Vec<(Seq, Intervention)>,
    /// From here on no frame or fixture event is required of the host, or indexed. What it did before stands.
    pub judged_until: Option<Seq>,
    pub closed: Option<Seq>,
    pub controller_closed: Option<Seq>,
    pub exited: Option<(Seq, Exit)>,
    pub expired: Vec<(Seq, Wait)>,
    /// The limit on memory that it passed, in MiB.
    pub over_memory: Option<u64>,
    /// The comparison that it served, and when the warm side of that began.
    pub comparison: Option<Comparison>,
    pub warm_from: Option<Seq>,
    /// When the client reported the launch, and whether it succeeded.
    pub launch_report: Option<(Seq, bool)>,
    pub discard: Option<Seq>,
    pub discarded: Option<Seq>,
    /// How many of its processes were alive each time that the client said that none was.
    pub probes: Vec<(Seq, usize)>,
    pub(super) pending: Vec<usize>,
    pub(super) span_ids: HashMap<u32, usize>,
    pub(super) provoking: bool,
}

#[derive(Debug)]
pub struct InvalidFrame {
    pub at: Seq,
    pub problem: String,
    /// Whether its length counted characters.
    pub cut_short: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Initialize,
    Tests(RequestKind),
    Other(String),
}

#[derive(Debug)]
pub struct RecordedRequest {
    pub id: RequestId,
    pub sent: Seq,
    pub method: Method,
    /// Whether the client sent it, and not the harness.
    pub is_from_client: bool,
    pub non_ascii: bool,
    /// Its run ID, if it has one that is a GUID.
    pub run_id: Option<RunId>,
    pub selection: Option<BTreeSet<Uid>>,
    /// Whether it has a filter. Only the host knows which tests that selects.
    pub has_filter: bool,
    /// The runs and discoveries that were pending together with it, by position.
    pub alongside: Vec<usize>,
    pub stop: Option<Seq>,
    /// When the client, and not the harness, first wrote one.
    pub client_stop: Option<Seq>,
    /// Its responses. More than one is a fault.
    pub answers: Vec<RecordedResponse>,
    /// Its test updates, without the end marker.
    pub updates: Vec<Seq>,
    pub end_markers: Vec<Seq>,
    pub attachment_updates: Vec<Seq>,
    /// How many artifacts had arrived by the response.
    pub artifacts: usize,
    /// A run's results, or the tests that a discovery found.
    pub outcomes: Vec<RecordedResult>,
    /// The fixture tests whose latest update says that they are in progress.
    pub in_progress: BTreeSet<Test>,
    /// The tests that were announced as in progress and have had no result since, each with that update.
    pub unfinished: BTreeMap<Uid, Seq>,
    /// When a deadline passed while the response was due.
    pub overdue: Option<Seq>,
    pub(super) spans: Vec<usize>,
}

#[derive(Debug)]
pub struct RecordedResponse {
    pub at: Seq,
    pub error: Option<i64>,
    pub completion: Option<Completion>,
    /// Whether its envelope has a member that JSON-RPC does not define.
    pub has_extra_member: bool,
}

/// A test's state in an update.
#[derive(Clone, Copy, Debug)]
pub struct RecordedResult {
    pub at: Seq,
    pub uid: Uid,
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
    pub code: CodeKind,
    pub name: String,
    pub test: Option<Test>,
    pub role: Role,
    pub started: Seq,
    /// When it began to listen to its token.
    pub working: Option<Seq>,
    pub signalled: Option<Seq>,
    pub finally: Option<Seq>,
    pub ended: Option<(Seq, Ending)>,
    /// The active mutant that it last saw.
    pub mutant: u32,
}

#[derive(Debug)]
pub struct RecordedCall {
    pub op: OpId,
    pub asked: Seq,
    pub kind: RequestKind,
    pub wanted_id: RunId,
    pub stop_on_final_failure: bool,
    /// When the client accepted it, and the run ID that it gave.
    pub started: Option<(Seq, Option<RunId>)>,
    pub refused: Option<Seq>,
    /// Its request, by position.
    pub request: Option<usize>,
    /// What the update handler was given.
    pub handled: Vec<(Seq, Uid, State)>,
    /// When the caller first asked for a stop.
    pub stop: Option<Seq>,
    pub cancel_wait: Option<Seq>,
    pub wait_cancelled: Option<Seq>,
    pub completed: Option<CallOutcome>,
    pub unsupported: Vec<(Seq, Feature)>,
}

#[derive(Debug)]
pub struct CallOutcome {
    pub at: Seq,
    pub status: CallStatus,
    pub cause: Option<AbortCause>,
    pub reusable: Option<bool>,
    pub results: Vec<(Uid, State)>,
    pub artifacts: usize,
}
