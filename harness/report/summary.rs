//! `summary.md`, for a CI job's summary page.

use super::markdown::{MarkdownPage, bullets, code, fenced, folded, table};
use super::terminal::{failure, uncoloured};
use super::text::{count, list};
use super::totals::{TargetCases, shares, tally};
use super::{CaseStatus, RunReport};
use crate::contract::verdict::Verdict;

pub(super) fn render(report: &RunReport) -> String {
    let mut page = MarkdownPage::default();
    page.add(format!("## {} MTP conformance: {}", if report.passed() { "✅" } else { "❌" }, report.headline()));
    report.caveats().iter().for_each(|caveat| page.add(format!("> **{caveat}**")));
    page.add(tally(&report.cases));
    page.add(bullets(report.run_problems().iter().map(|problem| format!("❌ {}", code(problem)))));

    let groups = report.by_target();
    let statuses = CaseStatus::ALL.map(|status| format!("{} {}", icon(status), status.words().1));
    let head: Vec<_> = ["Target".to_owned()].into_iter().chain(statuses).collect();
    page.add(table(
        &head,
        groups.iter().map(|group| {
            let numbers = shares(group.cases.iter().copied()).map(|(_, number)| number.to_string());
            [code(&group.title())].into_iter().chain(numbers).collect()
        }),
    ));
    groups.iter().for_each(|group| findings(&mut page, group));

    let built = report.targets.iter().flat_map(|target| {
        [target.title()].into_iter().chain(target.packages.iter().map(|package| format!("  {package}")))
    });
    let provenance: Vec<_> = [report.origin()].into_iter().chain(built).collect();
    page.add(folded("What was tested", &fenced(&provenance.join("\n"))));

    // These come last, since they are what a long report must leave out.
    for (status, title) in [(CaseStatus::Failed, "Cases that failed"), (CaseStatus::NotRun, "Cases that did not run")] {
        let mut cases = report.cases.iter().filter(|case| case.status == status).peekable();
        if cases.peek().is_some() {
            page.add(format!("### {} {title}", icon(status)));
        }
        cases.for_each(|case| page.add(fenced(&uncoloured(&failure(case, "")))));
    }
    page.finish()
}

fn findings(page: &mut MarkdownPage, group: &TargetCases) {
    page.add(format!("### {}", code(&group.title())));
    page.add(format!("**Reuse after a stop:** {}", group.reuse()));
    let rows = group.unmet_clauses().into_iter().map(|total| {
        let (case, ruling) = total.example();
        let word = if total.verdict == Verdict::Unknown { "unknown" } else { case.status.words().0 };
        vec![
            format!("{} {word}", icon(case.status)),
            code(total.clause.id()),
            count(total.cases.len(), "case"),
            format!("{}: {}", code(&case.scenario), code(&ruling.reason)),
        ]
    });
    page.add(table(&["Status", "Clause", "In", "Example"], rows));
    let unobservable = group.unobservable();
    if !unobservable.is_empty() {
        page.add(format!("Not observable: {}.", list(unobservable.iter().map(|clause| code(clause.id())))));
    }
}

fn icon(status: CaseStatus) -> &'static str {
    match status {
        CaseStatus::Failed => "❌",
        CaseStatus::NotRun => "🚫",
        CaseStatus::KnownGap => "⚠️",
        CaseStatus::Conforms => "✅",
        CaseStatus::NotApplicable => "➖",
    }
}
