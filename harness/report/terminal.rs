//! Reports for a terminal. They contain colour codes: print them through `anstream`.

use std::collections::HashSet;
use std::path::Path;

use anstyle::{AnsiColor, Style};

pub use super::answers::answers;
pub use super::failure::failure;
use super::failure::failures;
use super::result::{CaseResult, tally};
use super::text::list;
use super::totals::TargetCases;
use super::{RunReport, plain};
use crate::contract::verdict::{Ruling, Verdict};
use crate::text::count;

pub(super) const WIDTH: usize = 100;

pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const BOLD: Style = Style::new().bold();
const MAGENTA: Style = AnsiColor::Magenta.on_default().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// Text from anywhere, made safe and coloured.
pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", plain(text))
}

/// The lines as one text, each with its line end.
pub(super) fn block(lines: Vec<String>) -> String {
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

/// The text without its colours.
pub fn uncoloured(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub(super) fn colour(result: CaseResult) -> Style {
    match result {
        CaseResult::NewFailure | CaseResult::Failed | CaseResult::RequiredGap => RED,
        CaseResult::NotRun | CaseResult::NotCompared | CaseResult::OtherChange => MAGENTA,
        CaseResult::Fix | CaseResult::FixAndOtherChange | CaseResult::Conforms => GREEN,
        CaseResult::KnownGap => YELLOW,
        CaseResult::NotApplicable => DIM,
    }
}

/// One line for each clause, which starts with its verdict and its ID.
pub fn verdicts<'a>(rulings: impl IntoIterator<Item = &'a Ruling>) -> String {
    let line = |it: &Ruling| format!("{:<15}{:<31}{}", it.verdict.to_string(), it.id.id(), plain(&it.reason));
    block(rulings.into_iter().map(line).collect())
}

/// Each cause of failure once, the findings for each target, the result, and what to do next. It ends with a line end.
pub fn summary(report: &RunReport, out_dir: impl AsRef<Path>) -> String {
    let failures = failures(&report.cases, out_dir.as_ref());
    let lists_known_gaps = failures.is_empty();
    let mut lines: Vec<String> = failures.into_iter().flat_map(|text| [text, String::new()]).collect();
    lines.extend(report.by_target().iter().flat_map(|target| findings(target, lists_known_gaps)));
    lines.extend(report.caveats().iter().map(|caveat| paint(YELLOW, caveat)));
    let headline = paint(if report.passed() { GREEN } else { RED }, report.headline());
    lines.push(format!("{headline} {}", tally(&report.cases)));
    let problems = report.run_problems();
    lines.extend(problems.iter().flat_map(|problem| problem.lines()).map(|line| format!("  {}", paint(RED, line))));
    for step in report.next_steps() {
        lines.push(format!("  {}", step.words));
        lines.extend(step.commands.iter().map(|command| format!("    {}", plain(command))));
    }
    let page = out_dir.as_ref().join("index.html");
    lines.push(format!("{}  {}", paint(DIM, "report"), plain(&page.to_string_lossy())));
    block(lines)
}

fn findings(target: &TargetCases, lists_known_gaps: bool) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", paint(BOLD, &target.title()), target.tally())];
    match target.checked_app() {
        Some(case) => lines.extend(answers(case).lines().skip(1).map(str::to_owned)),
        None => lines.extend(wrap(&format!("  Reuse after a stop: {}", target.reuse()), WIDTH)),
    }
    // Lost evidence makes every clause unknown for one reason.
    let (mut clauses, mut told) = (target.clause_results(), HashSet::new());
    clauses.retain(|_, cases| cases[0].1.verdict != Verdict::Unknown || told.insert(&cases[0].1.reason));
    let known_gaps = clauses.keys().filter(|(result, _)| *result == CaseResult::KnownGap).count();
    clauses.retain(|&(result, _), _| !result.is_as_expected() || (lists_known_gaps && result == CaseResult::KnownGap));
    let width = clauses.keys().map(|(_, clause)| clause.id().len()).max().unwrap_or(0);
    for ((result, clause), cases) in clauses {
        let (example, ruling) = cases[0];
        let word = if ruling.verdict == Verdict::Unknown { "unknown" } else { result.name() };
        let (word, cases) = (paint(colour(result), &format!("{word:12}")), count(cases.len(), "case"));
        lines.push(format!("  {word} {:width$}  {cases:>8}, as in {}", clause.id(), plain(&example.scenario)));
    }
    if !lists_known_gaps && known_gaps > 0 {
        lines.push(format!("  Known gaps remain in {}, which the report lists.", count(known_gaps, "clause")));
    }
    let unobservable = target.unobservable();
    if !unobservable.is_empty() {
        lines.extend(wrap(&format!("  Not observable: {}.", list(unobservable)), WIDTH));
    }
    lines.push(String::new());
    lines
}

/// Folds a line between words. The lines after the first are indented a little more than it is.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let indent = " ".repeat((text.len() - text.trim_start().len() + 2).min(width / 2));
    let (mut lines, mut rest, mut margin) = (Vec::new(), text, "");
    while let Some((limit, _)) = rest.char_indices().nth(width - margin.len()) {
        let end = rest[..limit].rfind(' ').filter(|&space| !rest[..space].trim().is_empty()).unwrap_or(limit);
        lines.push(format!("{margin}{}", &rest[..end]));
        (rest, margin) = (rest[end..].trim_start(), &indent);
    }
    lines.push(format!("{margin}{rest}"));
    lines
}
