//! The file format of a history: a header line, then one event a line. `docs/histories.md` describes it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strum::Display;

use crate::contract::clause::Clause;
use crate::contract::driver::{Command, DriverReport, HostId};
use crate::contract::fixture::{FixtureEvent, Role};
use crate::contract::verdict::Seq;
use crate::process::Exit;

/// The version of the format that this build writes.
pub const FORMAT: u32 = 1;

/// The first line. The names are labels: no rule reads them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The version of the format.
    pub format: u32,
    /// The target's name.
    pub target: String,
    /// The client's name.
    pub client: String,
    /// The scenario's name.
    pub scenario: String,
    /// The clauses that the scenario exists to exercise.
    pub exercises: Vec<Clause>,
    /// Whether the host runs fixtures that report markers.
    pub markers: bool,
    /// Whether it may end at any event with nothing lost. Clients kill their hosts, and a tap with them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open_ended: bool,
}

/// One line after the header.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<'a> {
    /// Its position, from 1.
    pub seq: Seq,
    /// Microseconds since the history began. No rule reads this.
    pub us: u64,
    /// The host that it concerns, or 0.
    pub host: HostId,
    /// Who caused it.
    pub origin: Origin,
    /// What happened.
    #[serde(borrow)]
    pub event: Event<'a>,
}

/// Who caused an event.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// The client under test, or its caller.
    Client,
    /// The host's process.
    Host,
    /// A process that has said that it only controls the host, which it starts.
    Controller,
    /// Fixture code inside the host.
    Fixture,
    /// The harness, on purpose.
    Harness,
}

/// An end of the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// The client's end.
    Client,
    /// The host's end.
    Host,
    /// A controller's end of its own connection.
    Controller,
}

/// What happened.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event<'a> {
    /// The host's process started, with this ID.
    Launched(u32),
    /// The host connected.
    Connected,
    /// A frame whose body is JSON.
    Frame {
        /// Where it was going.
        to: Side,
        /// Its body.
        #[serde(borrow)]
        json: &'a RawValue,
    },
    /// The host's next frame does not have the usual headers. These are its own, with `N` for its length.
    Headers(String),
    /// Bytes that are no frame, or a frame whose body is not JSON.
    Invalid {
        /// Where they were going.
        to: Side,
        /// What is wrong.
        problem: String,
        /// Their first 4 KiB, with all but printable ASCII escaped.
        bytes: String,
        /// Whether they are JSON with non-ASCII text that ends too soon.
        cut_short: bool,
    },
    /// The origin closed its end of the connection.
    Closed,
    /// The host's process ended.
    Exited(Exit),
    /// Fixture code reported, and waits.
    Marker {
        /// What it reported.
        marker: FixtureEvent,
        /// The role that the code has.
        role: Role,
        /// Whether the acknowledgement is withheld.
        held: bool,
    },
    /// The withheld acknowledgement of this marker was sent.
    Released(Seq),
    /// The client was told to do something.
    Command(Command),
    /// The client told its caller something.
    Report(DriverReport),
    /// Straight after the client reported an abort, this many of the host's processes were alive.
    Probed(usize),
    /// The harness's next frame is invalid on purpose.
    Provoking,
    /// The harness did something that ends the host's open obligations.
    Intervened(Intervention),
    /// A wait of the harness ran out.
    Expired(Wait),
    /// A consumer of results did something.
    Consumer(Step),
    /// Something that no clause judges, and that a snapshot should still pin.
    Noted(String),
    /// The scenario ended early, because this could no longer happen.
    Missed(String),
    /// The scenario cannot be played on this target, for this reason.
    Inapplicable(String),
    /// The harness lost evidence.
    Lost(String),
    /// The history is whole.
    Finished,
}

/// Something that the harness does to a host on purpose.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intervention {
    /// The client's end of the connection is cut.
    #[strum(serialize = "cuts the connection to the client")]
    CutToClient,
    /// The client's writes start to fail.
    #[strum(serialize = "makes the client's writes fail")]
    BreakWrites,
    /// The host's end of the connection is closed, as if the client had gone.
    #[strum(serialize = "hangs up on the host")]
    HangUp,
    /// Fixture code is told to end the process.
    #[strum(serialize = "lets fixture code end the process")]
    Crash,
    /// The process is killed or signalled.
    #[strum(serialize = "kills the host")]
    Kill,
    /// The client is given a drain deadline that the host cannot meet.
    #[strum(serialize = "lets the drain deadline pass")]
    Deadline,
    /// Began to send frames for which the protocol promises nothing.
    #[strum(serialize = "sends invalid frames")]
    InvalidFrames,
}

/// What the harness waited for.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// The host to connect. This ends the scenario.
    #[strum(serialize = "the host to connect")]
    Connect,
    /// The host to answer, or to get on with a request. This ends the scenario.
    #[strum(serialize = "the host to get on with its requests")]
    Progress,
    /// The host to exit. This ends the scenario.
    #[strum(serialize = "the host to exit")]
    Exit,
    /// The client to report. This ends the scenario.
    #[strum(serialize = "the client to report")]
    Client,
    /// A token to fire after a stop.
    #[strum(serialize = "a token to fire")]
    Signal,
    /// Whatever a host does straight after a stop has taken effect.
    #[strum(serialize = "an early reaction to the stop")]
    Reaction,
    /// Something that a host is free not to do yet.
    #[strum(serialize = "something that is not owed yet")]
    Watch,
}

/// A step of a mutation-testing consumer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// It is about to make this mutant active.
    Switched(u32),
    /// One of its asynchronous handlers started.
    HandlerStarted,
    /// One of them ended.
    HandlerEnded,
    /// It counted a test's result for a mutant.
    Credited {
        /// The mutant.
        mutant: u32,
        /// The test.
        uid: String,
    },
    /// It classified a mutant.
    Classified {
        /// The mutant.
        mutant: u32,
        /// The class.
        class: Classification,
    },
}

/// What became of a mutant.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
pub enum Classification {
    /// A test failed.
    Killed,
    /// No test failed.
    Survived,
    /// The run took too long.
    Timeout,
    /// The host died.
    RuntimeError,
}
