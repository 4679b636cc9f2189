//! The shape of `report.json`, from which every other report is made.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::CaseChange;
use crate::contract::clause::Capability;
use crate::contract::verdict::Judgement;
use crate::targets::Provenance;

/// The version of the format that this build writes.
pub const FORMAT: u32 = 1;
/// The name of the default client.
pub const BUILTIN: &str = "builtin";

/// One run of the suite, or several shards merged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunReport {
    /// The version of the format.
    pub format: u32,
    /// The version of the harness.
    pub harness: String,
    /// The operating system and processor architecture.
    pub os: String,
    /// When the run started, in RFC 3339.
    pub started: String,
    /// The wall time of the run.
    pub duration_ms: u64,
    /// Whether a signal ended the run, so that the report is partial.
    pub interrupted: bool,
    /// The part of the suite that this report covers, if not all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// For a shard: a digest of the cases that all the shards share out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selection: Option<String>,
    /// The capabilities that `--require` named.
    pub require: Vec<Capability>,
    /// Why the run failed, beyond the problems of single cases.
    pub problems: Vec<String>,
    /// Whether `--accept` wrote the snapshots that the cases were compared with.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
    /// The shell commands that accept the changes, one for each target that has some.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept_commands: Vec<String>,
    /// What was tested.
    pub targets: Vec<Provenance>,
    /// Every selected case, run or not.
    pub cases: Vec<CaseReport>,
}

/// One part of a suite that was split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part, from 1.
    pub index: u32,
    /// How many parts there are.
    pub count: u32,
}

/// One scenario variant, on one target, through one client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseReport {
    /// The target's name, such as `mstest@4.5.3`.
    pub target: String,
    /// The client's name, such as `builtin`.
    pub client: String,
    /// Where it ran, as far as that can give it snapshots of its own: `net462` or `net8.0`, and `windows` or `macos`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub platform: Vec<String>,
    /// `NAME/VARIANT`.
    pub scenario: String,
    /// Whether the case passed.
    pub status: CaseStatus,
    /// Why the case failed or did not run.
    pub problems: Vec<String>,
    /// Each way in which the case is not as expected, with new failures first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<CaseChange>,
    /// The snapshot that the case was compared with, as a path within the folder of snapshots.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// How the case differs from its snapshot, as a unified diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot_diff: Option<String>,
    /// The history's path, from the report's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<String>,
    /// The path of what the hosts printed, from the report's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// The shell command that runs this case again.
    pub rerun: String,
    /// The wall time of the case.
    pub duration_ms: u64,
    /// The verdicts. They are empty if the case did not run.
    #[serde(flatten)]
    pub judgement: Judgement,
}

/// Whether a case passed.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CaseStatus {
    /// It fails the run: see its problems.
    #[serde(rename = "red")]
    #[strum(serialize = "red")]
    Failed,
    /// It was selected and did not run, which fails the run too.
    NotRun,
    /// It breaks clauses, exactly as expected.
    KnownGap,
    /// It meets every clause that it exercises.
    Conforms,
    /// The target lacks something that it needs.
    NotApplicable,
}

impl RunReport {
    /// Whether the run passed.
    pub fn passed(&self) -> bool {
        let failed = |case: &CaseReport| matches!(case.status, CaseStatus::Failed | CaseStatus::NotRun);
        !self.interrupted && self.problems.is_empty() && !self.nothing_applies() && !self.cases.iter().any(failed)
    }

    /// Whether it has no case, or only cases that do not apply.
    pub fn nothing_applies(&self) -> bool {
        self.cases.iter().all(|case| case.status == CaseStatus::NotApplicable)
    }
}
