//! Starting `check` on this program's own host, and reading what came of it.

use std::process::Command;

use mtp_conformance::internals::{CaseReport, Clause, Verdict, YesOrNo};

use crate::host::Mode;
use crate::support::Sandbox;

/// Where `check` writes by default.
pub const OUT: &str = "reports/check";

impl Sandbox {
    pub fn check(&self, mode: Mode, options: &[&str]) -> Command {
        let (mut command, host) = (self.harness("check"), mode.launch());
        command.arg(host.program).args(options).arg("--").args(host.args);
        command
    }

    pub fn case(&self) -> CaseReport {
        self.report(OUT).cases.remove(0)
    }

    pub fn answers(&self) -> Vec<YesOrNo> {
        self.case().judgement.answers.iter().map(|answer| answer.is).collect()
    }

    pub fn history(&self) -> String {
        self.read(&format!("{OUT}/{}", self.case().history.unwrap()))
    }
}

/// The clauses that have a verdict.
pub fn with(verdict: Verdict, case: &CaseReport) -> Vec<Clause> {
    case.judgement.clauses.iter().filter(|ruling| ruling.verdict == verdict).map(|ruling| ruling.id).collect()
}
