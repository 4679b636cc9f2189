//! Reports for a terminal. They contain colour codes: print them through `anstream`.

use std::collections::HashSet;
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::text::{count, list};
use super::totals::{TargetCases, name, tally};
use super::{CaseReport, CaseStatus, RunReport, plain};
use crate::contract::verdict::{Lane, Line, Ruling, Verdict};

const WIDTH: usize = 100;

pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const BOLD: Style = Style::new().bold();
const MAGENTA: Style = AnsiColor::Magenta.on_default().bold();
const DIM: Style = Style::new().dimmed();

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

fn colour(status: CaseStatus) -> Style {
    match status {
        CaseStatus::Failed => RED,
        CaseStatus::NotRun => MAGENTA,
        CaseStatus::KnownGap => YELLOW,
        CaseStatus::Conforms => GREEN,
        CaseStatus::NotApplicable => DIM,
    }
}

/// What a case broke, where to look, and how to see it again. It ends with a line end.
pub fn failure(case: &CaseReport, out_dir: impl AsRef<Path>) -> String {
    let group = paint(BOLD, &name(&case.target, &case.client));
    let mut details: Vec<String> = case.problems.iter().flat_map(|problem| problem.lines()).map(plain).collect();
    details.extend(case.judgement.not_applicable.as_deref().map(plain));
    details.extend(case.snapshot_diff.iter().flat_map(|diff| diff.lines()).map(|line| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            _ => DIM,
        };
        format!("  {}", paint(style, line))
    }));
    // Lost evidence makes every clause unknown for one reason.
    let mut told = HashSet::new();
    let faults = case.unmet_clauses().filter(|ruling| ruling.verdict == Verdict::Fail || told.insert(&ruling.reason));
    details.extend(faults.flat_map(|ruling| fault(case, ruling)));
    if let Some(history) = &case.history {
        let path = out_dir.as_ref().join(history);
        details.push(format!("{}  {}", paint(DIM, "history"), plain(&path.to_string_lossy())));
    }
    details.push(format!("{}    {}", paint(DIM, "rerun"), plain(&case.rerun)));

    let head = format!("{}  {group}  {}", paint(colour(case.status), case.status.label()), plain(&case.scenario));
    block([head].into_iter().chain(details.iter().map(|line| format!("      {line}"))).collect())
}

fn fault(case: &CaseReport, ruling: &Ruling) -> Vec<String> {
    let (clause, says) = (ruling.id, ruling.id.says());
    let mut lines = vec![format!("{}: {}{}", paint(BOLD, clause.id()), says[..1].to_lowercase(), &says[1..])];
    let word = if ruling.verdict == Verdict::Fail { "broken" } else { "unknown" };
    lines.push(format!("  {word}: {}", plain(&ruling.reason)));

    let events = &case.judgement.events;
    let several_hosts = events.iter().any(|event| event.host > 1);
    let width = ruling.events.iter().map(|seq| seq.to_string().len()).max().unwrap_or(0);
    lines.extend(ruling.events.iter().map(|&seq| {
        let event = events.binary_search_by_key(&seq, |event| event.seq).ok().map(|index| &events[index]);
        let words = event.map_or("(see the history)".to_owned(), |event| describe(event, several_hosts));
        format!("  {}  {words}", paint(DIM, &format!("#{seq:<width$}")))
    }));
    lines
}

fn describe(event: &Line, several_hosts: bool) -> String {
    let arrow = match event.lane {
        Lane::ToHost => "→ ",
        Lane::ToClient => "← ",
        _ => "",
    };
    let host = if several_hosts && event.host > 0 { format!("  (host {})", event.host) } else { String::new() };
    format!("{arrow}{}{host}", plain(&event.text))
}

/// The findings for each target and client, and then whether the run passed. It ends with a line end.
pub fn summary(report: &RunReport, out_dir: impl AsRef<Path>) -> String {
    let mut lines: Vec<String> = report.by_target().iter().flat_map(findings).collect();
    lines.extend(report.caveats().iter().map(|caveat| paint(YELLOW, caveat)));
    let headline = paint(if report.passed() { GREEN } else { RED }, report.headline());
    lines.push(if report.cases.is_empty() { headline } else { format!("{headline}. {}", tally(&report.cases)) });
    let problems = report.run_problems();
    lines.extend(problems.iter().flat_map(|problem| problem.lines()).map(|line| format!("  {}", paint(RED, line))));
    let page = out_dir.as_ref().join("index.html");
    lines.push(format!("{}  {}", paint(DIM, "report"), plain(&page.to_string_lossy())));
    block(lines)
}

fn findings(group: &TargetCases) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", paint(BOLD, &group.title()), group.tally())];
    let (mut faults, mut told) = (group.unmet_clauses(), HashSet::new());
    faults.retain(|total| total.verdict == Verdict::Fail || told.insert(&total.example().1.reason));
    let width = faults.iter().map(|total| total.clause.id().len()).max().unwrap_or(0);
    for total in faults {
        let (example, _) = total.example();
        let word = if total.verdict == Verdict::Fail { "breaks " } else { "unknown" };
        let (word, cases) = (paint(colour(example.status), word), count(total.cases.len(), "case"));
        lines.push(format!("  {word} {:width$}  {cases:>8}, as in {}", total.clause.id(), plain(&example.scenario)));
    }
    let unobservable = group.unobservable();
    if !unobservable.is_empty() {
        lines.extend(wrap(&format!("  Not observable: {}.", list(unobservable)), WIDTH));
    }
    lines.extend(wrap(&format!("  Reuse after a stop: {}", group.reuse()), WIDTH));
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
