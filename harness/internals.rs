//! What the tests, the benchmark and the mutation tool need of the harness. It may change in any release.

pub use crate::case::{Case, Client, ScenarioHost, Setup, Timeouts, Walk};
pub use crate::check::{Plan, SCENARIO};
pub use crate::contract::answer::YesOrNo;
pub use crate::contract::clause::{Capability, Class, Clause, Needs};
pub use crate::contract::driver::{About, Command, DriverReport};
pub use crate::contract::fixture::{CodeKind, PORT_VARIABLE, Role, Test};
pub use crate::contract::messages::SentMessage;
pub use crate::contract::schema::check_from_host;
pub use crate::contract::verdict::{Judgement, Lane, Line, Ruling, Verdict};
pub use crate::history::{Header, History, LoadError, MAX_LINE_BYTES, Recorder};
pub use crate::judge::judge;
pub use crate::relay::{ByteLimit, RecordedConnection};
pub use crate::report::terminal::{failure, summary, uncoloured};
pub use crate::report::{
    CaseChange, CaseReport, CaseStatus, ChangeKind, ChangedPart, OutDir, ReportError, RunReport, Shard, compare, merge,
    plain, readiness,
};
pub use crate::suite::decision::{Expectation, decide, has_changes_to_accept};
pub use crate::suite::snapshots::{Key, Snapshots};
pub use crate::suite::{
    ClientChoice, Pairing, SelectedCase, Selection, Session, TargetAndClient, default_jobs, load, setup_for,
};
pub use crate::targets::{
    BuildOptions, Builder, Built, BuiltProject, ClientLibrary, DrainPackage, NuGetVersion, Official, Package, Project,
    Provenance, Target, TargetError, defaults, matrix,
};

pub mod case {
    pub use crate::case::{Result, play};
}

pub mod scenarios {
    pub use crate::scenarios::all;
}
