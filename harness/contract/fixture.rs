//! The vocabulary of the control channel: what fixture code reports, and the roles that it is given.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

/// The variable that contains the loopback port of the control channel.
pub const PORT_VARIABLE: &str = "MTP_CONFORMANCE_CONTROL_PORT";
/// The variable that contains the secret which starts every fixture event's line.
pub const TOKEN_VARIABLE: &str = "MTP_CONFORMANCE_CONTROL_TOKEN";
/// The variable that names the file with the shared active-mutant ID.
pub const MUTANT_VARIABLE: &str = "MTP_CONFORMANCE_MUTANT_FILE";
/// The variable that says how many rows the test [`BULK`] has. Without it, there is one.
pub const BULK_VARIABLE: &str = "MTP_CONFORMANCE_BULK_ROWS";
/// The variable that makes a fixture app start its host as a child, under a controller.
pub const CONTROLLER_VARIABLE: &str = "MTP_CONFORMANCE_CONTROLLER";
/// The name of a data-driven test that sends no fixture events.
pub const BULK: &str = "Bulk";
/// More than the buffers of a socket can take, so that a host cannot write it all while nobody reads.
pub const LONG_MESSAGE_BYTES: usize = 8 << 20;

/// One report from fixture code, which then waits for the acknowledgement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FixtureEvent {
    /// Identifies one execution of one piece of code within a host.
    pub span: u32,
    pub code: CodeKind,
    /// A test's or a class's name, or the UID that a data consumer was given.
    pub name: String,
    pub phase: Phase,
    /// How the code ended. It has a meaning only in [`Phase::Ended`].
    pub outcome: Ending,
    /// The active mutant that the code saw, or 0.
    pub mutant: u32,
    /// The ID of a process that the code started, or 0.
    pub child: u32,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CodeKind {
    /// Runs before the host connects.
    Startup,
    /// An extension's per-request start hook. Its span also reports the request's own token.
    StartHook,
    DataSource,
    AssemblyInit,
    ClassInit,
    /// A test's body: one attempt, or one row.
    Test,
    TestCleanup,
    ClassCleanup,
    AssemblyCleanup,
    Consumer,
    EndHook,
    ConsumerDisposal,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Phase {
    /// It asks for its role.
    Started,
    /// It listens to its token, and is about to act on its role.
    Working,
    Signalled,
    /// It is in its `finally` block. Only [`Role::AwaitsToken`] has one.
    Finally,
    /// It returns once this is acknowledged.
    Ended,
}

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    /// It returned.
    Passed,
    /// It threw.
    Failed,
    /// It gave up because its token had fired.
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    #[default]
    Passes,
    Fails,
    /// Throws, with a message of [`LONG_MESSAGE_BYTES`].
    FailsAtLength,
    /// Is paused until its token fires, and then gives up.
    AwaitsToken,
    /// Is paused until it is resumed, and then passes, whatever its token says.
    IgnoresToken,
    /// Aborts the process.
    Crashes,
    /// Ends the process with exit code 0.
    Exits,
    /// Starts a process that never ends, and is then paused like [`Role::IgnoresToken`].
    SpawnsChild,
    LeavesThread,
    /// Throws if mutant 1 is active.
    DetectsMutant,
    /// For the start hook: publishes an artifact, and turns the data consumer on.
    Reports,
}

impl Role {
    /// Whether the harness pauses code in this role at [`Phase::Working`].
    pub fn is_paused(self) -> bool {
        matches!(self, Role::AwaitsToken | Role::IgnoresToken | Role::SpawnsChild | Role::Crashes | Role::Exits)
    }
}

/// The tests that a fixture may have. A test's display name must contain its name as a word.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Test {
    /// Is tried up to three times.
    Retried,
    /// Has a timeout of two seconds.
    ShortTimeout,
    /// Has a timeout that never expires in a scenario.
    LongTimeout,
    /// Has three data rows.
    Rows,
    /// Has one row, from a data source.
    Sourced,
    Skipped,
    /// Has non-ASCII text and punctuation in its display name.
    Named,
    /// Creates [`Test::Child`] while it runs.
    Parent,
    /// Is not discovered.
    Child,
    /// Has its result published during class cleanup.
    Deferred,
    /// A plain test. Slots run one at a time, after any test above.
    Slot1,
    Slot2,
    Slot3,
    Slot4,
    /// A plain test whose name starts with that of [`Test::Slot1`].
    Slot10,
    /// A plain test in a class of its own.
    Other,
    /// Runs at the same time as [`Test::Parallel2`].
    Parallel1,
    /// Runs at the same time as [`Test::Parallel1`].
    Parallel2,
    /// Is in a class of its own, which runs at the same time as that of [`Test::Right`].
    Left,
    /// Is in a class of its own, which runs at the same time as that of [`Test::Left`].
    Right,
}

impl Test {
    /// The plain tests that run one at a time.
    pub const SLOTS: [Test; 4] = [Test::Slot1, Test::Slot2, Test::Slot3, Test::Slot4];
    /// The number of rows of [`Test::Rows`], and of attempts of [`Test::Retried`].
    pub const PARTS: usize = 3;

    pub fn named_in(display_name: &str) -> Option<Test> {
        display_name.split(|c: char| !c.is_ascii_alphanumeric()).find_map(|word| word.parse().ok())
    }

    /// The class whose initialiser and cleanup surround the test.
    pub fn class(self) -> &'static str {
        match self {
            Test::Other => "Second",
            Test::Parallel1 | Test::Parallel2 => "Concurrent",
            Test::Left => "West",
            Test::Right => "East",
            _ => "Serial",
        }
    }

    /// Whether a framework may abandon the test's body.
    pub fn has_timeout(self) -> bool {
        matches!(self, Test::ShortTimeout | Test::LongTimeout)
    }
}
