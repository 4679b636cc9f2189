//! Runs the harness with an overlay, and finds out which cases reach each site.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use mtp_conformance_base::process::{self, Exit};
use mtp_conformance_base::report::{CaseReport, RunReport};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::sites::{Assemblies, TARGETS};
use crate::state::digest;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub target: String,
    pub scenario: String,
}

/// A case on the unchanged server.
#[derive(Serialize, Deserialize)]
pub struct Baseline {
    pub case: Case,
    pub duration_ms: u64,
    /// What the probes wrote.
    pub reaches: BTreeSet<String>,
}

pub struct Suite {
    pub harness: PathBuf,
    pub snapshots: Option<PathBuf>,
    pub scenarios: Vec<String>,
}

/// A run that ended with exit code 0 or 1.
pub struct Finished {
    pub passed: bool,
    pub cases: Vec<CaseReport>,
    pub printed: String,
}

impl Suite {
    /// Changes with the harness, the snapshots and the selection.
    pub fn digest(&self) -> Result<String> {
        let mut parts = vec![self.scenarios.join(",").into_bytes()];
        let mut pending: Vec<_> = [self.harness.clone()].into_iter().chain(self.snapshots.clone()).collect();
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()).collect::<BTreeSet<_>>());
            } else {
                parts.push(fs::read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?);
            }
        }
        Ok(digest(parts))
    }

    /// Runs every case with a probe at each site. They must all pass.
    pub fn baseline(&self, assemblies: &Assemblies, folder: &Path) -> Result<Vec<Baseline>> {
        let (overlay, out) = (tempfile::tempdir()?, folder.join("baseline"));
        assemblies.write_probed(overlay.path())?;
        let scenarios = self.scenarios.iter().map(String::as_str);
        let run = self.run(overlay.path(), &TARGETS.join(","), scenarios, &[], &out)?;
        if !run.passed {
            return Err(
                format!("the suite fails with no mutant, so a kill would mean nothing:\n{}", run.printed).into()
            );
        }
        let of_case = |case: CaseReport| {
            let log = fs::read(out.join(case.history.ok_or("a case has no history")?).with_extension("log"))?;
            let log = String::from_utf8_lossy(&log);
            let probes = log.split("[site ").skip(1).filter_map(|rest| Some(rest.split_once(']')?.0.to_owned()));
            let (duration_ms, case) = (case.duration_ms, Case { target: case.target, scenario: case.scenario });
            Ok(Baseline { case, duration_ms, reaches: probes.collect() })
        };
        let baseline = run.cases.into_iter().map(of_case).collect::<Result<Vec<_>>>()?;
        if baseline.iter().all(|case| case.reaches.is_empty()) {
            return Err(format!("no probe reported in the hosts' logs, which are in {}", out.display()).into());
        }
        Ok(baseline)
    }

    pub fn run<'a>(
        &self,
        overlay: &Path,
        targets: &str,
        scenarios: impl IntoIterator<Item = &'a str>,
        options: &[&str],
        out: &Path,
    ) -> Result<Finished> {
        let mut command = Command::new(&self.harness);
        command.args(["run", "--target", targets]).args(options).arg("--overlay").arg(overlay).arg("--out").arg(out);
        command.args(scenarios.into_iter().flat_map(|scenario| ["--scenario", scenario]));
        if let Some(snapshots) = &self.snapshots {
            command.arg("--snapshots").arg(snapshots);
        }
        let output = process::run(command)?;
        let passed = match output.exit {
            // 4: no selected case applies to the target, as their snapshots say.
            Exit::Code(0) => true,
            Exit::Code(4) if !output.stdout.is_empty() => true,
            Exit::Code(1) => false,
            exit => return Err(format!("the harness ended with {exit}:\n{}", output.stderr.trim()).into()),
        };
        Ok(Finished { passed, cases: RunReport::load(out)?.cases, printed: output.stdout })
    }
}
