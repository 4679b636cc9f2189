//! Where a report comes from: a new run, or a saved `report.json`.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::{Error, FORMAT, Report, plain};

pub(super) const REPORT_JSON: &str = "report.json";
pub(super) const HARNESS: &str = env!("CARGO_PKG_VERSION");

impl Report {
    /// An empty report of a run that starts now.
    pub fn start() -> Report {
        Report {
            format: FORMAT,
            harness: HARNESS.to_owned(),
            os: format!("{OS} {ARCH}"),
            started: chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true),
            ..Report::default()
        }
    }

    /// Reads a `report.json`, given the file or its folder.
    pub fn load(dir_or_file: impl AsRef<Path>) -> Result<Report, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
            harness: Option<String>,
        }

        let path = locate(dir_or_file.as_ref());
        let bytes = fs::read(&path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::Missing(path.clone()),
            _ => Error::Unreadable { path: path.clone(), cause },
        })?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let invalid = |cause: serde_json::Error| match cause.is_eof() {
            true => Error::Truncated(path.clone()),
            false => Error::Malformed { path: path.clone(), cause: plain(&cause.to_string()) },
        };
        // The format comes first: another one need not have this one's fields.
        match serde_json::from_slice(json).map_err(invalid)? {
            Header { format: FORMAT, harness } => serde_json::from_slice(json).map_err(|cause| match harness {
                // A later version may have a clause that this one lacks.
                Some(harness) if harness != HARNESS => {
                    Error::Version { path: path.clone(), harness: plain(&harness), cause: plain(&cause.to_string()) }
                }
                _ => invalid(cause),
            }),
            Header { format, .. } => Err(Error::Format { path, format }),
        }
    }
}

/// The report file that a path stands for.
pub(super) fn locate(dir_or_file: &Path) -> PathBuf {
    if dir_or_file.is_dir() { dir_or_file.join(REPORT_JSON) } else { dir_or_file.to_owned() }
}
