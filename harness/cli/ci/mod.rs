//! `ci`: all that the templates in `integrations/` decide. It drives `run` and `merge` through their command lines.

mod patch;
mod report;
mod shard;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::Path;

use crate::report::{OutDir, ReportError};
use crate::suite::SuiteError;
use serde::{Deserialize, Serialize};

use super::CommandResult;

/// The file that says what a shard's folder is.
const SHARD_FILE: &str = "shard.json";

#[derive(clap::Subcommand)]
pub(super) enum CiStep {
    /// Find a build's packages, and run one shard of the suite on its MSTest and its source client
    Run(shard::CiRunArgs),
    /// Merge the shards and decide. On a failure, write the snapshots that would accept the change
    Report(report::CiReportArgs),
}

/// What one run of the suite is about. Each has its own report, in a folder of this name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum TestedSide {
    /// MSTest, through the built-in client.
    Host,
    /// The source client, with MSTest as its host.
    Client,
}

/// One attempt at one shard. It is saved before any case runs, so that an attempt which breaks off still counts.
#[derive(Serialize, Deserialize)]
struct ShardAttempt {
    /// `I/N`.
    shard: String,
    attempt: u32,
    sides: Vec<TestedSide>,
}

pub(super) fn run(step: &CiStep) -> Result<CommandResult, SuiteError> {
    match step {
        CiStep::Run(args) => shard::run(args),
        CiStep::Report(args) => report::run(args),
    }
}

/// `--NAME=VALUE`, which stays one option whatever the value starts with.
fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

/// The arguments of another command, as if these words had been typed after its name.
fn arguments_of<T: clap::Args>(command: &'static str, words: Vec<OsString>) -> Result<T, SuiteError> {
    let matches = T::augment_args(clap::Command::new(command).no_binary_name(true)).try_get_matches_from(words);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let message = error.to_string();
        SuiteError::Usage(message.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
    })
}

fn write(out: &OutDir, file: impl AsRef<Path>, text: &str) -> Result<(), SuiteError> {
    let written = out.create(&file)?.write_all(text.as_bytes());
    Ok(written.map_err(|cause| ReportError::writing(out.path().join(file), cause))?)
}
