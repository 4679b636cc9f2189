//! A report as a list of tests, which is how JUnit and TRX readers see it. All text here is safe for XML.

use std::time::Duration;

use chrono::{DateTime, FixedOffset};

use super::result::CaseResult;
use super::terminal::{failure, uncoloured};
use super::text::list;
use super::{CaseReport, CaseStatus, RunReport, plain};

pub(super) struct ListedSuite {
    pub name: String,
    pub entries: Vec<ListedTest>,
}

pub(super) struct ListedTest {
    pub name: String,
    pub status: CaseStatus,
    pub result: CaseResult,
    /// One line, which starts with the status: these formats have fewer outcomes than we have statuses.
    pub message: String,
    pub details: String,
    /// What a reader of a passing test should know as well.
    pub output: String,
    pub duration: Duration,
}

/// One suite for each target and client, and one for the problems of the whole run. New failures come first.
pub(super) fn suites(report: &RunReport) -> Vec<ListedSuite> {
    let of_group = |group: super::totals::TargetCases| {
        let unobservable = group.unobservable();
        let output =
            if unobservable.is_empty() { String::new() } else { format!("Not observable: {}", list(unobservable)) };
        let mut entries: Vec<_> = group.cases.iter().map(|case| entry(case, &output)).collect();
        entries.sort_by_key(|entry| entry.result);
        ListedSuite { name: plain(&group.title()), entries }
    };
    let mut suites: Vec<_> = report.by_target().into_iter().map(of_group).collect();
    let mut problems = report.run_problems();
    problems.extend(report.interrupted.then_some("the run was interrupted"));
    if !problems.is_empty() {
        let whole_run = ListedTest {
            name: "gate".to_owned(),
            status: CaseStatus::Failed,
            result: CaseResult::Failed,
            message: format!("{}: {}", CaseStatus::Failed.label(), plain(&problems.join("; "))),
            details: problems.iter().flat_map(|problem| problem.lines()).map(|line| plain(line) + "\n").collect(),
            output: String::new(),
            duration: Duration::ZERO,
        };
        suites.push(ListedSuite { name: "mtp-conformance".to_owned(), entries: vec![whole_run] });
    }
    suites.sort_by_key(|suite| {
        suite
            .entries
            .first()
            .map(|entry| entry.result)
            .filter(|it| !it.is_as_expected())
            .unwrap_or(CaseResult::KnownGap)
    });
    suites
}

fn entry(case: &CaseReport, output: &str) -> ListedTest {
    let why = match (case.problems.is_empty(), &case.judgement.not_applicable) {
        _ if let Some(change) = case.changes.first() => format!("{}: {}", case.result().name(), change.brief()),
        (false, _) => case.problems.join("; "),
        (true, Some(reason)) => reason.clone(),
        (true, None) => list(case.unmet_clauses().map(|ruling| ruling.id)),
    };
    ListedTest {
        name: plain(&case.scenario),
        status: case.status,
        result: case.result(),
        message: format!("{}: {}", case.status.label(), plain(&why)),
        details: uncoloured(&failure(case, "")),
        output: output.to_owned(),
        duration: Duration::from_millis(case.duration_ms),
    }
}

/// The run's name, which says so if the report is partial.
pub(super) fn title(report: &RunReport) -> String {
    let shard = report.shard.map(|shard| format!("shard {} of {}", shard.index, shard.count));
    let interrupted = report.interrupted.then(|| "interrupted".to_owned());
    list([Some("mtp-conformance".to_owned()), shard, interrupted].into_iter().flatten())
}

/// What was tested and what follows from it, as names and values.
pub(super) fn properties(report: &RunReport) -> Vec<(String, String)> {
    let mut properties = vec![("run".to_owned(), report.origin())];
    properties.extend(report.caveats().into_iter().map(|caveat| ("partial".to_owned(), caveat)));
    properties.extend(
        report.by_target().iter().map(|it| (format!("{} reuse after a stop", it.title()), it.reuse().to_string())),
    );
    for step in report.next_steps() {
        properties.extend(step.commands.iter().map(|command| ("next".to_owned(), format!("{} {command}", step.words))));
    }
    for target in &report.targets {
        properties.push(("target".to_owned(), target.title()));
        properties
            .extend(target.packages.iter().map(|package| (format!("{} package", target.name), package.to_string())));
    }
    properties.iter().map(|(name, value)| (plain(name), plain(value))).collect()
}

/// Both formats need a time, so a report that has none gets the epoch.
pub(super) fn started(report: &RunReport) -> DateTime<FixedOffset> {
    DateTime::parse_from_rfc3339(&report.started).unwrap_or_default()
}
