//! What scenarios and clients say to each other. As JSON Lines it is an external client's protocol,
//! which `docs/clients.md` describes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::wire::proposed::Offer;
use crate::wire::{RunId, Selected, State};

/// A host's number within a case, from 1.
pub type HostId = u32;
/// A run's or a discovery's number within a case, from 1.
pub type OpId = u32;

/// An instruction to a client about one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Command {
    /// Start the host and initialise it. Answered by `launched` or `launch-failed`.
    Launch(LaunchOptions),
    /// Start a run or a discovery, and wait for it. Answered by `started` or `refused`.
    Start(Start),
    /// Stop a run, and abort it if it has not drained in time.
    Stop {
        op: OpId,
        /// The drain deadline. A later stop may shorten it.
        drain_ms: u64,
    },
    /// Cancel the wait for a run. Answered by `wait-cancelled`.
    CancelWait {
        op: OpId,
    },
    Wait {
        op: OpId,
    },
    Exit,
    /// End the host's process tree, whatever it is doing. Answered by `discarded`.
    Discard,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchOptions {
    pub offer: Offer,
    /// Whether a run may start while another is going.
    pub overlap: bool,
    /// For an external client: the executable to start as the test app.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// For an external client: what to add to that executable's environment.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    pub op: OpId,
    pub kind: RequestKind,
    /// The ID to use, if the client lets its caller choose.
    pub run_id: RunId,
    /// The selection. With none, every test is selected.
    pub tests: Option<Vec<Selected>>,
    /// Whether to stop from the update handler at the first final failure.
    pub stop_on_final_failure: bool,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum RequestKind {
    /// `testing/runTests`.
    Run,
    /// `testing/discoverTests`.
    Discovery,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "report", rename_all = "kebab-case")]
pub enum DriverReport {
    Launched,
    LaunchFailed {
        error: String,
    },
    Started {
        op: OpId,
        /// Its ID, if the caller can know it by now.
        run_id: Option<RunId>,
    },
    /// The request has not been sent.
    Refused {
        op: OpId,
        reason: String,
    },
    /// The run's update handler was given results.
    Updated {
        op: OpId,
        results: Vec<Delivered>,
    },
    /// The wait has ended, and the run has not.
    WaitCancelled {
        op: OpId,
    },
    Completed(Completed),
    Discarded,
    /// The client's API cannot do what was asked, and does the nearest thing that it can.
    Unsupported {
        op: OpId,
        feature: Feature,
    },
}

/// A result that a client gave to its caller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivered {
    pub uid: String,
    pub state: State,
}

/// The outcome that a client gave to its caller.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completed {
    pub op: OpId,
    pub status: CallStatus,
    /// Whether the host may be reused, if the client says.
    pub reusable: Option<bool>,
    /// The results, without those of a discovery.
    pub results: Vec<Delivered>,
    pub artifacts: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<AbortCause>,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CallStatus {
    Completed,
    /// A stop cut it short.
    Stopped,
    Aborted,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AbortCause {
    Deadline,
    Discarded,
    /// The connection failed, or carried something that is not a message.
    Transport,
    Rejected,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    RunId,
    /// Stopping a run and still waiting for it.
    Stop,
    /// Cancelling a wait and leaving the run alone.
    CancelWait,
}

/// One line of the protocol: a command or a report, and the host that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct About<T> {
    pub host: HostId,
    #[serde(flatten)]
    pub body: T,
}
