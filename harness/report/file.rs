//! Where a report comes from: a new run, or a saved `report.json`.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::{FORMAT, ReportError, RunReport, plain};
use crate::contract::clause::Clause;
use crate::contract::verdict::{Lane, Verdict};

pub const REPORT_JSON: &str = "report.json";
pub(super) const HARNESS: &str = env!("CARGO_PKG_VERSION");

impl RunReport {
    /// An empty report of a run that starts now.
    pub fn start() -> RunReport {
        RunReport {
            format: FORMAT,
            harness: HARNESS.to_owned(),
            os: format!("{OS} {ARCH}{}", if crate::process::is_under_wine() { " (Wine)" } else { "" }),
            started: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            ..RunReport::default()
        }
    }

    /// Reads a `report.json`, given the file or its folder.
    pub fn load(dir_or_file: impl AsRef<Path>) -> Result<RunReport, ReportError> {
        #[derive(Deserialize)]
        struct ReportHeader {
            format: u32,
            harness: Option<String>,
        }

        let path = locate(dir_or_file.as_ref());
        let bytes = fs::read(&path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => ReportError::Missing(path.clone()),
            _ => ReportError::Unreadable { path: path.clone(), cause },
        })?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let invalid = |cause: serde_json::Error| match cause.is_eof() {
            true => ReportError::Truncated(path.clone()),
            false => ReportError::Malformed { path: path.clone(), cause: plain(&cause.to_string()) },
        };
        // The format comes first: another one need not have this one's fields.
        match serde_json::from_slice(json).map_err(invalid)? {
            ReportHeader { format: FORMAT, harness } => match (serde_json::from_slice(json), harness) {
                (Ok(report), _) => Ok(migrate(report)),
                // A later version may have a clause that this one lacks.
                (Err(cause), Some(harness)) if harness != HARNESS => {
                    Err(ReportError::Version { path, harness: plain(&harness), cause: plain(&cause.to_string()) })
                }
                (Err(cause), _) => Err(invalid(cause)),
            },
            ReportHeader { format, .. } => Err(ReportError::Format { path, format }),
        }
    }
}

/// Version 0.1 had some facts only in its display text. This is the one place that reads them from there.
fn migrate(mut report: RunReport) -> RunReport {
    for case in report.cases.iter_mut().filter(|_| report.harness.starts_with("0.1.")) {
        let stop_clauses = [Clause::StopNoNewWork, Clause::StopSignalsRunning];
        let judged_a_stop = stop_clauses.iter().any(|&it| matches!(case.verdict(it), Verdict::Pass | Verdict::Fail));
        let judgement = &mut case.judgement;
        let mut sent = judgement.events.iter().filter(|event| event.lane == Lane::ToHost);
        judgement.stop_requested = judged_a_stop || sent.any(|event| event.text.starts_with("$/cancelRequest"));
        judgement.ran_retries = judgement.transcript.iter().any(|line| line.trim_start().starts_with("Retried:"));
        let unobservable = judgement.clauses.iter().filter(|ruling| ruling.reason.starts_with("not observable"));
        judgement.unobservable = unobservable.map(|ruling| ruling.id).collect();
    }
    report
}

/// The folder of a report, given the file or that folder.
pub fn folder_of(dir_or_file: &Path) -> PathBuf {
    locate(dir_or_file).parent().filter(|dir| dir.is_dir()).unwrap_or(Path::new(".")).to_owned()
}

/// The report file that a path stands for.
fn locate(dir_or_file: &Path) -> PathBuf {
    if dir_or_file.is_dir() { dir_or_file.join(REPORT_JSON) } else { dir_or_file.to_owned() }
}
