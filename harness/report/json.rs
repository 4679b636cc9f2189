//! `report.json`: the causes of failure, and then the whole report. Loading ignores the causes, which follow from it.

use std::io;

use serde::Serialize;

use super::cause::causes;
use super::{CaseChange, RunReport};

#[derive(Serialize)]
struct ReportFile<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<StoredCause<'a>>,
    #[serde(flatten)]
    report: &'a RunReport,
}

#[derive(Serialize)]
struct StoredCause<'a> {
    /// The change, as the first of the cases has it.
    #[serde(flatten)]
    change: &'a CaseChange,
    /// Positions in the report's cases.
    cases: Vec<usize>,
}

pub(super) fn render(report: &RunReport) -> io::Result<String> {
    let causes = causes(&report.cases).into_iter().map(|cause| StoredCause {
        change: cause.change,
        cases: cause.cases.iter().filter_map(|case| report.cases.element_offset(case)).collect(),
    });
    Ok(serde_json::to_string(&ReportFile { causes: causes.collect(), report })? + "\n")
}
