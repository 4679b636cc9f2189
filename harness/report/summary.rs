//! `summary.md`, for a CI job's summary page.

use super::markdown::{Document, bullets, code, fenced, folded, table};
use super::subject::{Subject, shares, tally};
use super::terminal::{failure, uncoloured};
use super::text::{count, list};
use super::{Report, Status};
use crate::contract::verdict::Verdict;

pub(super) fn render(report: &Report) -> String {
    let mut page = Document::default();
    page.add(format!("## {} MTP conformance: {}", if report.holds() { "✅" } else { "❌" }, report.headline()));
    report.caveats().iter().for_each(|caveat| page.add(format!("> **{caveat}**")));
    page.add(tally(&report.cases));
    page.add(bullets(report.run_problems().iter().map(|problem| format!("❌ {}", code(problem)))));

    let subjects = report.subjects();
    let statuses = Status::ALL.map(|status| format!("{} {}", icon(status), status.words()));
    let head: Vec<_> = ["Target".to_owned()].into_iter().chain(statuses).collect();
    page.add(table(
        &head,
        subjects.iter().map(|subject| {
            let numbers = shares(subject.cases.iter().copied()).map(|(_, number)| number.to_string());
            [code(&subject.title())].into_iter().chain(numbers).collect()
        }),
    ));
    subjects.iter().for_each(|subject| findings(&mut page, subject));

    let built = report.targets.iter().flat_map(|target| {
        [target.title()].into_iter().chain(target.packages.iter().map(|package| format!("  {package}")))
    });
    let provenance: Vec<_> = [report.origin()].into_iter().chain(built).collect();
    page.add(folded("What was tested", &fenced(&provenance.join("\n"))));

    // These come last, since they are what a long report must leave out.
    for (status, title) in [(Status::Red, "Red cases"), (Status::NotRun, "Cases that did not run")] {
        let mut cases = report.cases.iter().filter(|case| case.status == status).peekable();
        if cases.peek().is_some() {
            page.add(format!("### {} {title}", icon(status)));
        }
        cases.for_each(|case| page.add(fenced(&uncoloured(&failure(case, "")))));
    }
    page.finish()
}

fn findings(page: &mut Document, subject: &Subject) {
    page.add(format!("### {}", code(&subject.title())));
    page.add(format!("**Reuse after a stop:** {}", subject.reuse()));
    let rows = subject.faults().into_iter().map(|standing| {
        let (case, ruling) = standing.example();
        let word = if standing.verdict == Verdict::Unknown { "unknown" } else { case.status.words() };
        vec![
            format!("{} {word}", icon(case.status)),
            code(standing.clause.id()),
            count(standing.cases.len(), "case"),
            format!("{}: {}", code(&case.scenario), code(&ruling.reason)),
        ]
    });
    page.add(table(&["Status", "Clause", "In", "Example"], rows));
    let unobservable = subject.unobservable();
    if !unobservable.is_empty() {
        page.add(format!("Not observable: {}.", list(unobservable.iter().map(|clause| code(clause.id())))));
    }
}

fn icon(status: Status) -> &'static str {
    match status {
        Status::Red => "❌",
        Status::NotRun => "🚫",
        Status::KnownGap => "⚠️",
        Status::Conforms => "✅",
        Status::NotApplicable => "➖",
    }
}
