//! The file format of a history: a header line, then one event a line. `docs/histories.md` describes it.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::JsonBody;
use crate::contract::clause::Clause;
use crate::contract::driver::{Command, DriverReport, HostId};
use crate::contract::fixture::{FixtureEvent, Role};
use crate::contract::verdict::Seq;
use crate::process::Exit;

pub const FORMAT: u32 = 1;

/// The first line. The names are labels: no rule reads them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub target: String,
    pub client: String,
    pub scenario: String,
    pub exercises: Vec<Clause>,
    /// Whether the host runs fixtures that report events.
    pub markers: bool,
    /// Whether it may end at any event with nothing lost. Clients kill their hosts, and a tap with them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open_ended: bool,
}

impl Header {
    /// Whether the harness drove someone's own app, as `check` does.
    pub fn is_of_a_check(&self) -> bool {
        !self.markers && !self.open_ended
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record<'a> {
    /// Its position, from 1.
    pub seq: Seq,
    /// Microseconds since the history began. No rule reads this.
    pub us: u64,
    /// The host that it concerns, or 0.
    pub host: HostId,
    pub origin: Origin,
    #[serde(borrow)]
    pub event: Event<'a>,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Origin {
    /// The client under test, or its caller.
    Client,
    Host,
    /// A process that has said that it only controls the host, which it starts.
    Controller,
    Fixture,
    Harness,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Client,
    Host,
    Controller,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event<'a> {
    Launched(u32),
    Connected,
    Frame {
        to: Side,
        #[serde(borrow)]
        json: JsonBody<'a>,
    },
    /// The host's next frame does not have the usual headers. These are its own, with `N` for its length.
    Headers(String),
    /// Bytes that are not a frame, or a frame whose body is not JSON.
    Invalid {
        to: Side,
        problem: String,
        /// Their first 4 KiB, with all but printable ASCII escaped.
        bytes: String,
        /// Whether they are JSON with non-ASCII text that ends too soon.
        cut_short: bool,
    },
    Closed,
    Exited(Exit),
    /// Fixture code reported, and waits.
    Marker {
        marker: FixtureEvent,
        role: Role,
        /// Whether the acknowledgement is withheld.
        held: bool,
    },
    /// The withheld acknowledgement of this fixture event was sent.
    Released(Seq),
    /// The caller gave the client a command.
    Command(Command),
    /// The client reported to its caller.
    Report(DriverReport),
    /// Straight after the client reported an abort, this many of the host's processes were alive.
    Probed(usize),
    Provoking,
    /// The harness did something that ends the host's open obligations.
    Intervened(Intervention),
    Expired(Wait),
    /// A process of the host used more than this many MiB, so the harness kills the host. Its obligations stand.
    OverMemory(u64),
    /// The runs that follow are the fresh side of a comparison.
    Fresh(Comparison),
    /// The runs that follow repeat the host's earlier ones.
    Warm,
    Consumer(Step),
    /// Something that no clause judges, and that a snapshot should still pin.
    Noted(String),
    /// The scenario ended early, because this could no longer happen.
    Missed(String),
    Inapplicable(String),
    Lost(String),
    /// The history is whole.
    Finished,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intervention {
    #[strum(serialize = "cuts the connection to the client")]
    CutToClient,
    #[strum(serialize = "makes the client's writes fail")]
    BreakWrites,
    /// The host's end of the connection is closed, as if the client had gone.
    #[strum(serialize = "hangs up on the host")]
    HangUp,
    #[strum(serialize = "lets fixture code end the process")]
    Crash,
    #[strum(serialize = "kills the host")]
    Kill,
    /// The client is given a drain deadline that the host cannot meet.
    #[strum(serialize = "lets the drain deadline pass")]
    Deadline,
    /// The harness starts to send frames whose effect the protocol does not define.
    #[strum(serialize = "sends invalid frames")]
    InvalidFrames,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// The host to connect. This ends the scenario.
    #[strum(serialize = "the host to connect")]
    Connect,
    /// The host to answer, or to make progress on a request. This ends the scenario.
    #[strum(serialize = "the host to make progress on its requests")]
    Progress,
    /// The host to exit. This ends the scenario.
    #[strum(serialize = "the host to exit")]
    Exit,
    /// The client to report. This ends the scenario.
    #[strum(serialize = "the client to report")]
    Client,
    #[strum(serialize = "a token to fire")]
    Signal,
    /// Whatever a host does straight after a stop has taken effect.
    #[strum(serialize = "an early reaction to the stop")]
    Reaction,
    /// Something that a host is free not to do yet.
    #[strum(serialize = "something that the host need not do yet")]
    Watch,
}

/// Why `check` runs tests twice on one host.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Comparison {
    /// To find the tests whose results differ.
    #[strum(serialize = "the tests")]
    First,
    /// To see whether those tests differ again by themselves.
    #[strum(serialize = "the tests that differed")]
    Suspects,
    /// To see whether they differ again among all the others.
    #[strum(serialize = "all the tests again")]
    Whole,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    /// It is about to make this mutant active.
    Switched(u32),
    HandlerStarted,
    HandlerEnded,
    /// It counted a test's result for a mutant.
    Credited {
        mutant: u32,
        uid: String,
    },
    Classified {
        mutant: u32,
        class: Classification,
    },
}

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
