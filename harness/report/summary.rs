//! `summary.md`, for a CI job's summary page.

use std::path::Path;

use super::cause::causes;
use super::failure::failures;
use super::markdown::{MarkdownPage, bullets, code, fenced, folded, table};
use super::result::{CaseResult, tally};
use super::terminal::{answers, uncoloured};
use super::text::list;
use super::totals::{TargetCases, name};
use super::{CaseReport, RunReport};
use crate::contract::verdict::Verdict;
use crate::text::count;

/// How many causes the table at the top has. The details below it have the rest.
const CAUSES_LISTED: usize = 10;

pub(super) fn render(report: &RunReport) -> String {
    let (mut page, targets) = (MarkdownPage::default(), report.by_target());
    page.add(format!("## {} MTP conformance. {}", if report.passed() { "✅" } else { "❌" }, report.headline()));
    report.caveats().iter().for_each(|caveat| page.add(format!("> **{caveat}**")));
    page.add(tally(&report.cases));
    page.add(bullets(report.run_problems().iter().map(|problem| format!("❌ {}", code(problem)))));
    targets.iter().filter_map(TargetCases::checked_app).for_each(|case| page.add(fenced(&uncoloured(&answers(case)))));
    page.add(causes_table(&report.cases));
    let of_the_suite = targets.iter().filter(|it| it.checked_app().is_none());
    page.add(bullets(of_the_suite.map(|it| format!("{}. **Reuse after a stop:** {}", code(&it.title()), it.reuse()))));
    for step in report.next_steps() {
        page.add(format!("{}\n\n{}", step.words, fenced(&step.commands.join("\n"))));
    }

    let built = report.targets.iter().flat_map(|target| {
        [target.title()].into_iter().chain(target.packages.iter().map(|package| format!("  {package}")))
    });
    let provenance: Vec<_> = [report.origin()].into_iter().chain(built).collect();
    page.add(folded("What was tested", &fenced(&provenance.join("\n"))));
    add_failures(&mut page, &report.cases);
    targets.iter().for_each(|target| add_findings(&mut page, target));
    page.finish()
}

/// One row for each cause, with new failures first.
pub(super) fn causes_table(cases: &[CaseReport]) -> String {
    let causes = causes(cases);
    let rows = causes.iter().take(CAUSES_LISTED).map(|cause| {
        let example = format!("{}  {}", name(&cause.cases[0].target, &cause.cases[0].client), cause.cases[0].scenario);
        vec![
            marked(cause.change.kind.into()),
            code(&cause.change.brief()),
            cause.cases.len().to_string(),
            code(&example),
        ]
    });
    let table = table(&["Result", "Cause", "Cases", "Example"], rows);
    match causes.len().saturating_sub(CAUSES_LISTED) {
        0 => table,
        more => format!("{table}\nThe details have {}.", count(more, "more cause")),
    }
}

pub(super) fn add_failures(page: &mut MarkdownPage, cases: &[CaseReport]) {
    let failures = failures(cases, Path::new(""));
    page.add(if failures.is_empty() { "" } else { "### Details" });
    failures.iter().for_each(|text| page.add(fenced(&uncoloured(text))));
}

fn add_findings(page: &mut MarkdownPage, target: &TargetCases) {
    page.add(format!("### {}", code(&target.title())));
    page.add(target.tally());
    let clauses = target.clause_results().into_iter().filter(|((result, _), _)| *result <= CaseResult::KnownGap);
    let rows = clauses.map(|((result, clause), cases)| {
        let (case, ruling) = cases[0];
        let reason = if ruling.reason.is_empty() { String::new() } else { format!(": {}", code(&ruling.reason)) };
        let result = if ruling.verdict == Verdict::Unknown { "❌ unknown".to_owned() } else { marked(result) };
        vec![result, code(clause.id()), count(cases.len(), "case"), code(&case.scenario) + &reason]
    });
    page.add(table(&["Result", "Clause", "In", "Example"], rows));
    let not_run = target.cases.iter().filter(|case| case.result() == CaseResult::NotRun);
    let not_run = list(not_run.map(|case| code(&case.scenario)));
    let unobservable = list(target.unobservable().iter().map(|clause| code(clause.id())));
    for (words, names) in [("Not run", not_run), ("Not observable", unobservable)] {
        page.add(if names.is_empty() { names } else { format!("{words}: {names}.") });
    }
}

fn marked(result: CaseResult) -> String {
    let icon = match result {
        CaseResult::NewFailure | CaseResult::Failed | CaseResult::RequiredGap => "❌",
        CaseResult::NotRun | CaseResult::NotCompared => "🚫",
        CaseResult::OtherChange => "🔀",
        CaseResult::KnownGap => "⚠️",
        CaseResult::Fix | CaseResult::FixAndOtherChange | CaseResult::Conforms => "✅",
        CaseResult::NotApplicable => "➖",
    };
    format!("{icon} {}", result.name())
}
