//! From names to a report: selection, scheduling, snapshots, and the decision to pass or fail.

mod client;
mod coverage;
pub mod decision;
mod play;
mod session;
pub mod snapshots;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::{env, thread};

use wildmatch::WildMatch;

pub use self::client::ClientChoice;
pub use self::coverage::coverage_table;
pub use self::play::{TargetAndClient, load, setup_for};
pub use self::session::{Pairing, SelectedCase, Selection, Session};
use crate::history::LoadError;
use crate::scenarios::{self, Scenario};
use crate::text::suggestion;
use crate::{process, report, targets};

/// Why the suite could not be run. A host that misbehaves is never an error: it gets a verdict.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    NothingSelected(String),
    #[error("{0}")]
    Harness(String),
    #[error(transparent)]
    Target(#[from] targets::TargetError),
    #[error(transparent)]
    Report(#[from] report::ReportError),
    #[error("cannot read the history {}: {cause}", path.display())]
    History { path: PathBuf, cause: LoadError },
}

/// The scenarios that any of the globs matches, or all of them. A scenario's name stands for its variants.
pub fn select(globs: &[String]) -> Result<Vec<&'static Scenario>, SuiteError> {
    let all = scenarios::all();
    if let Some(glob) = globs.iter().find(|glob| !all.iter().any(|scenario| matches(glob, &scenario.name))) {
        let names = all.iter().flat_map(|scenario| [scenario.group(), &scenario.name]);
        let close = suggestion(glob, names);
        return Err(SuiteError::NothingSelected(format!(
            "no scenario matches `{glob}`: `mtp-conformance list` shows them{close}"
        )));
    }
    Ok(all
        .iter()
        .filter(|scenario| globs.is_empty() || globs.iter().any(|glob| matches(glob, &scenario.name)))
        .collect())
}

/// Whether a glob matches `NAME/VARIANT`, or `NAME` alone.
pub fn matches(glob: &str, scenario: &str) -> bool {
    let glob = WildMatch::new_case_insensitive(glob.trim().trim_end_matches('/'));
    glob.matches(scenario) || glob.matches(scenario.split('/').next().unwrap_or_default())
}

/// How many cases run at once by default. Cases spend most of their time waiting, so it is more than there
/// are processors.
pub fn default_jobs() -> usize {
    (thread::available_parallelism().map_or(1, NonZeroUsize::get) * 4).min(32)
}

/// How many of the `wanted` cases this machine can run at once. It is an error if it cannot run any.
pub fn possible_jobs(wanted: usize) -> Result<usize, SuiteError> {
    /// The open files that the harness needs for itself, and for a case with several hosts.
    const OWN_FILES: u64 = 32;
    const CASE_FILES: u64 = 64;

    tempfile::tempdir().map_err(|cause| {
        let folder = env::temp_dir();
        SuiteError::Harness(format!(
            "cannot write to the temporary folder {}: {}; create it, or name another in {}",
            folder.display(),
            cause.kind(),
            if cfg!(windows) { "TMP" } else { "TMPDIR" }
        ))
    })?;
    let limit = process::allow_open_files(OWN_FILES + CASE_FILES * wanted as u64);
    match limit.saturating_sub(OWN_FILES) / CASE_FILES {
        0 => Err(SuiteError::Harness(format!(
            "the limit on open files is {limit}, and one case needs {}: raise it with `ulimit -n`",
            OWN_FILES + CASE_FILES
        ))),
        possible => Ok(wanted.min(possible as usize)),
    }
}
