//! The commands that work on saved files, and the printing of a finished report.

use std::path::{Path, PathBuf};

use crate::contract::verdict::Verdict;
use crate::judge::judge as judge_history;
use crate::report::{self, CaseReport, CaseStatus, OutDir, RunReport, terminal};
use crate::suite::decision::{self, Expectation};
use crate::suite::{self, SuiteError, TargetAndClient};
use crate::text::{shell, suggestion};

use super::CommandResult;
use super::console::print;

#[derive(clap::Args)]
pub(super) struct JudgeArgs {
    /// A .jsonl file that `run`, `check` or `tap` saved
    history: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct CompareArgs {
    /// The output folder of the run to compare with
    #[arg(value_name = "BASELINE_DIR")]
    baseline: PathBuf,
    /// The output folder of the run under review
    #[arg(value_name = "CANDIDATE_DIR")]
    candidate: PathBuf,
    /// Compare only what matches: a scenario, `NAME/VARIANT`, or a glob
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// Also write the comparison to this file, for a job summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct ReadinessArgs {
    /// The output folder of a run
    #[arg(value_name = "DIR")]
    report: PathBuf,
    /// The MSTest release to assess, such as 4.4 [default: the newest in the report]
    #[arg(long, value_name = "MAJOR.MINOR")]
    release: Option<report::ReleaseLine>,
}

#[derive(clap::Args)]
pub(super) struct MergeArgs {
    /// The output folder of each shard
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// Where the merged report goes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn judge(args: &JudgeArgs) -> Result<CommandResult, SuiteError> {
    Ok(show_single(&judged(&args.history)?, Path::new("")))
}

/// Judges a saved history, as a case that has no snapshot.
pub(super) fn judged(path: &Path) -> Result<CaseReport, SuiteError> {
    let history = suite::load(path)?;
    let (header, path) = (history.header.clone(), path.to_string_lossy());
    let subject = TargetAndClient { target: header.target, client: header.client, rerun: String::new() };
    let mut case = CaseReport {
        history: Some(path.clone().into_owned()),
        rerun: format!("mtp-conformance judge {}", shell::quoted(&path)),
        judgement: judge_history(history),
        ..subject.not_run(&header.scenario)
    };
    decision::decide(&mut case, Expectation::Shipped, &[]);
    Ok(case)
}

/// Prints every verdict of a case that has no snapshot.
fn show_single(case: &CaseReport, out: &Path) -> CommandResult {
    let rulings = &case.judgement.clauses;
    if !case.judgement.answers.is_empty() {
        print(&format!("{}\n", terminal::answers(case)));
    }
    print(&terminal::verdicts(rulings));
    if matches!(case.status, CaseStatus::Failed | CaseStatus::KnownGap) {
        print(&format!("\n{}", terminal::failure(case, out)));
    }
    let (outcome, words) = match case.status {
        CaseStatus::NotRun => (CommandResult::Interrupted, "Interrupted: nothing was judged."),
        CaseStatus::Failed => (CommandResult::Failed, "Failed."),
        _ if rulings.iter().all(|it| it.verdict == Verdict::NotApplicable) => {
            (CommandResult::NothingRan, "There was nothing to judge.")
        }
        _ => (CommandResult::Passed, "Passed: no shipped clause and no negotiated capability is broken."),
    };
    print(&format!("\n{words}\n"));
    outcome
}

pub(super) fn compare(args: &CompareArgs) -> Result<CommandResult, SuiteError> {
    let mut reports = [RunReport::load(&args.baseline)?, RunReport::load(&args.candidate)?];
    keep_matching(&mut reports, &args.scenario)?;
    let [baseline, candidate] = reports;
    let comparison = report::compare(&baseline, &candidate)?;
    print(&comparison.terminal(report::folder_of(&args.candidate)));
    if let Some(file) = &args.markdown {
        std::fs::write(file, comparison.markdown()).map_err(|cause| report::ReportError::writing(file, cause))?;
    }
    Ok(CommandResult::passed_if(comparison.passed()))
}

/// The names come from the reports, which may have scenarios that this version lacks.
fn keep_matching(reports: &mut [RunReport], globs: &[String]) -> Result<(), SuiteError> {
    let names = || reports.iter().flat_map(|report| &report.cases).map(|case| case.scenario.as_str());
    if let Some(glob) = globs.iter().find(|glob| !names().any(|name| suite::matches(glob, name))) {
        let close = suggestion(glob, names().flat_map(|name| [name.split('/').next().unwrap_or(name), name]));
        return Err(SuiteError::NothingSelected(format!("no scenario in either report matches `{glob}`{close}")));
    }
    for report in reports.iter_mut().filter(|_| !globs.is_empty()) {
        report.cases.retain(|case| globs.iter().any(|glob| suite::matches(glob, &case.scenario)));
    }
    Ok(())
}

pub(super) fn readiness(args: &ReadinessArgs) -> Result<CommandResult, SuiteError> {
    let report = RunReport::load(&args.report)?;
    let scenarios: Vec<&str> = crate::scenarios::all().iter().map(|scenario| &*scenario.name).collect();
    print(&report::readiness(&report, args.release, &scenarios)?);
    Ok(CommandResult::passed_if(report.passed()))
}

pub(super) fn merge(args: &MergeArgs) -> Result<CommandResult, SuiteError> {
    let (mut report, out) = report::merge(&args.shards, &args.out)?;
    let mut unmet = decision::unmet_requirements(&report);
    // A lone shard has said so itself.
    unmet.retain(|problem| !report.problems.contains(problem));
    report.problems.extend(unmet);
    conclude(&report, &out)
}

/// Saves a report, and prints its summary.
pub(super) fn conclude(report: &RunReport, out: &OutDir) -> Result<CommandResult, SuiteError> {
    out.save(report)?;
    print(&terminal::summary(report, out.path()));
    Ok(match report {
        RunReport { interrupted: true, .. } => CommandResult::Interrupted,
        _ if report.nothing_applies() && report.problems.is_empty() => {
            print("Nothing ran.\n");
            CommandResult::NothingRan
        }
        _ => CommandResult::passed_if(report.passed()),
    })
}
