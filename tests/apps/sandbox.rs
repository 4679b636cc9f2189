//! A folder to run the command line in, and what came of that.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use mtp_conformance::clause::Clause;
use mtp_conformance::report::{CaseReport, Report};
use mtp_conformance::verdict::Verdict;
use tempfile::TempDir;

use crate::host::Mode;

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::with_prefix("a café's, ").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn harness(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mtp-conformance"));
        // A killed harness leaves its temporary folder behind.
        command.env("TMPDIR", self.0.path());
        command.args(arguments).current_dir(&self.0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn check(&self, mode: Mode, options: &[&str]) -> Command {
        let (mut command, host) = (self.harness(&["check"]), mode.launch());
        command.arg(host.program).args(options).arg("--").args(host.args);
        command
    }

    pub fn report(&self) -> Report {
        serde_json::from_slice(&fs::read(self.path("reports/check/report.json")).unwrap()).unwrap()
    }

    pub fn case(&self) -> CaseReport {
        self.report().cases.remove(0)
    }
}

/// Runs a command that must end with this code, and returns all that it printed.
#[track_caller]
pub fn exits_with(code: i32, command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(code), "{text}");
    text
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// The clauses that have a verdict.
pub fn with(verdict: Verdict, case: &CaseReport) -> Vec<Clause> {
    case.judgement.clauses.iter().filter(|ruling| ruling.verdict == verdict).map(|ruling| ruling.id).collect()
}
