//! How a run ends, and why one may not start.

use crate::process::{Exit, Survivors};
use crate::wire::{Attachment, Node, RpcError, RunId};

/// The end of a run or a discovery.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The ID that the caller gave.
    pub run_id: RunId,
    /// How it ended.
    pub status: Status,
    /// Whether the host may serve another run.
    pub reuse: Reuse,
    /// A run's results in order of arrival, superseded attempts included, or a discovery's nodes.
    /// After a stop or an abort they are partial. A test with no outcome is `canceled` here, or is missing.
    pub results: Vec<Node>,
    /// The artifacts that arrived.
    pub artifacts: Vec<Attachment>,
    /// Set if the client ended the process tree: the verified exit, or what survived.
    pub exit: Option<Result<Exit, Survivors>>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// The host did all of the work, even if a stop was asked for.
    Completed,
    /// The host cut work short, and has answered.
    Stopped,
    /// The run got no proper answer.
    Aborted(Abort),
}

/// Why a run was aborted. For every cause but the last, the process tree has been killed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Abort {
    /// A stop's deadline passed.
    #[error("the host did not drain in time")]
    DrainDeadline,
    /// The caller discarded or dropped the host.
    #[error("the host was discarded")]
    Discarded,
    /// A read or a write failed, or the process exited.
    #[error("the host was lost: {0}")]
    Transport(String),
    /// The host sent something that is not a message.
    #[error("the host broke the protocol: {0}")]
    Protocol(String),
    /// The host answered with an error. With drain, the code may be a [`crate::wire::proposed::RefusalReason`].
    #[error("the host answered with {0}")]
    Rejected(RpcError),
}

/// Whether a host may serve another run.
#[derive(Clone, Debug, PartialEq)]
pub enum Reuse {
    /// It may: the host has negotiated drain, and none of this request's code runs. Requests that overlap it have
    /// outcomes of their own.
    Reusable,
    /// Nothing shows that it may not, but without drain nothing shows that it is quiet: MSTest reports an expired
    /// `[Timeout]` as a plain failure, and leaves that test running. A caller that accepts this risk may start
    /// another run.
    Unknown,
    /// It may not: discard it before changing any state that its tests read.
    No(Taint),
}

/// Why a host may not be reused. A taint never clears.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Taint {
    /// Only the drain capability makes a response to a stop proof of anything.
    #[error("it was sent a stop, and has not negotiated drain")]
    StopWithoutDrain,
    /// Frameworks abandon a test that times out, and only the drain capability would say so.
    #[error("a test timed out and may still be running")]
    TimeoutWithoutDrain,
    /// The host's own verdict.
    #[error("it says that it is not reusable: {0}")]
    HostSaysSo(String),
    /// A run ended in an error, or without the negotiated completion.
    #[error("a run ended in an unknown state")]
    UnknownState,
    /// It was killed, lost or asked to exit.
    #[error("it is gone")]
    Gone,
}

/// Why a run was not started. Nothing has been sent.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// An ID is never used twice on one host, so that a late update cannot pass for a new one.
    #[error("run ID {0} has been used on this host; give each run a new one")]
    DuplicateId(RunId),
    /// An earlier run has not been answered.
    #[error("an earlier run has not drained; wait for it, or discard the host")]
    Undrained,
    /// The host is not reusable.
    #[error("the host cannot be reused, because {0}; discard it and launch another")]
    Tainted(Taint),
}
