//! What can go wrong when reports are read, written, merged or compared.

use std::io;
use std::path::PathBuf;

use super::FORMAT;
use super::file::HARNESS;

/// A failure to read, write, merge or compare reports. Each message is whole: it includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("there is no report at {0}: name a report.json, or the folder that --out wrote it to")]
    Missing(PathBuf),
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{0} is truncated: copy it again, or repeat the run that wrote it")]
    Truncated(PathBuf),
    #[error("{path} is not a report of mtp-conformance: {cause}")]
    Malformed { path: PathBuf, cause: String },
    #[error("{path} has format {format}, and this build reads format {FORMAT}: use the version that wrote it")]
    Format { path: PathBuf, format: u32 },
    #[error("{path} is from version {harness}, and this is {HARNESS}: use the version that wrote it ({cause})")]
    Version { path: PathBuf, harness: String, cause: String },
    #[error("cannot use {path} as the output folder: {cause}; name another with --out")]
    Unusable { path: PathBuf, cause: io::Error },
    #[error("another run is writing to {0}: wait for it, or name another folder with --out")]
    Busy(PathBuf),
    #[error("{0} is in the way, and the harness did not write it: move it, or name another folder with --out")]
    Foreign(PathBuf),
    #[error("the path {0:?} leads out of the report's folder")]
    Escapes(PathBuf),
    #[error("cannot write {0}: the disk is full; free some space, or name another folder with --out")]
    Full(PathBuf),
    #[error("cannot write {path}: {cause}")]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot merge: {0}")]
    Merge(String),
    #[error("cannot compare: {0}")]
    Compare(String),
    #[error("cannot assess that release: {0}")]
    Readiness(String),
}

impl ReportError {
    /// Whether the fault is in what the user named (exit code 2), and not in the machine (exit code 3).
    pub fn is_usage(&self) -> bool {
        !matches!(self, ReportError::Full(_) | ReportError::Unwritable { .. })
    }

    /// The error for a failed write to `path`.
    pub fn writing(path: impl Into<PathBuf>, cause: io::Error) -> ReportError {
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => ReportError::Full(path.into()),
            _ => ReportError::Unwritable { path: path.into(), cause },
        }
    }
}
