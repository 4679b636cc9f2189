//! A case that needs a look, as text with colour codes: what was expected, what happened, where to look, and how to
//! see it again.

use std::collections::HashSet;
use std::path::Path;

use super::cause::{ExampleCase, examples};
use super::change::requirement;
use super::result::CaseResult;
use super::terminal::{BOLD, DIM, WIDTH, block, colour, paint, wrap};
use super::text::list;
use super::totals::name;
use super::{CaseChange, CaseReport, ChangeKind, ChangedPart, plain};
use crate::contract::verdict::{Lane, Seq, Verdict};
use crate::text::count;

/// How many lines of one side, or events of one change, are shown. `report.json` has them all.
const LINES_SHOWN: usize = 20;
/// How many of the other cases with the same cause are named.
const CASES_NAMED: usize = 2;

/// One case with all of its changes, or with its gaps if it has none. It ends with a line end.
pub fn failure(case: &CaseReport, out_dir: impl AsRef<Path>) -> String {
    let changes = case.changes.iter().map(|change| (change, vec![])).collect();
    show(&ExampleCase { case, changes }, out_dir.as_ref())
}

/// A text for each case that it takes to show every cause once, with new failures first.
pub(super) fn failures(cases: &[CaseReport], out_dir: &Path) -> Vec<String> {
    examples(cases).iter().map(|example| show(example, out_dir)).collect()
}

fn show(ExampleCase { case, changes }: &ExampleCase, out_dir: &Path) -> String {
    let mut lines = if case.changes.is_empty() { problems_and_gaps(case) } else { vec![] };
    // A member that changed is often why a clause fails, so it comes before the clauses.
    let is_of_members =
        |it: &CaseChange| matches!(&it.about, ChangedPart::Message { members, .. } if !members.is_empty());
    let (of_members, others): (Vec<_>, Vec<_>) = changes.iter().partition(|(change, _)| is_of_members(change));
    for (change, cases) in of_members.into_iter().chain(others) {
        lines.extend(change_lines(case, change));
        lines.extend(other_cases(case, cases));
    }
    if !case.changes.is_empty() {
        lines.extend(unchanged_gaps(case));
    }
    let path = |file: &Option<String>| file.as_ref().map(|file| out_dir.join(file).to_string_lossy().into_owned());
    let snapshot = case.snapshot.clone().filter(|_| case.snapshot_diff.is_some());
    let places = [("snapshot", snapshot), ("host log", path(&case.log)), ("history", path(&case.history))];
    lines.extend(places.into_iter().filter_map(|(label, place)| Some(labelled(label, &place?))));
    lines.push(labelled("rerun", &case.rerun));

    let (result, target) = (case.result(), paint(BOLD, &name(&case.target, &case.client)));
    let tag =
        if case.changes.is_empty() { String::new() } else { format!("   {}", paint(colour(result), result.name())) };
    let head = format!("{}  {target}  {}{tag}", paint(colour(result), case.status.label()), plain(&case.scenario));
    block([head].into_iter().chain(lines.iter().map(|line| format!("      {line}"))).collect())
}

fn labelled(label: &str, text: &str) -> String {
    format!("{}  {}", paint(DIM, &format!("{label:8}")), plain(text))
}

fn change_lines(case: &CaseReport, change: &CaseChange) -> Vec<String> {
    let mut lines = vec![paint(BOLD, &change.title())];
    if change.expected.is_empty() && change.actual.is_empty() {
        return lines;
    }
    // The lines of a message are the event itself, so its number is all that they lack.
    let is_message = matches!(change.about, ChangedPart::Message { .. });
    let mut actual = side("actual", &change.actual);
    if is_message && let Some(event) = change.events.first() {
        actual[0] += &format!("    {}", paint(DIM, &format!("event {event}")));
    }
    lines.extend(side("expected", &change.expected).into_iter().chain(actual));
    if !is_message {
        lines.extend(events(case, &change.events));
    }
    lines
}

fn side(label: &str, lines: &[String]) -> Vec<String> {
    let mut shown: Vec<String> = lines.iter().take(LINES_SHOWN).cloned().collect();
    shown.extend(lines.is_empty().then(|| "nothing".to_owned()));
    shown.extend((lines.len() > LINES_SHOWN).then(|| format!("and {}", count(lines.len() - LINES_SHOWN, "more line"))));
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(shown).map(|(label, line)| format!("  {}", labelled(label, &line))).collect()
}

fn events(case: &CaseReport, numbers: &[Seq]) -> Vec<String> {
    let events = &case.judgement.events;
    let several_hosts = events.iter().any(|event| event.host > 1);
    let describe = |seq: &Seq| {
        let event = &events[events.binary_search_by_key(seq, |event| event.seq).ok()?];
        let arrow = match event.lane {
            Lane::ToHost => "→ ",
            Lane::ToClient => "← ",
            _ => "",
        };
        let host = if several_hosts && event.host > 0 { format!("  (host {})", event.host) } else { String::new() };
        Some(format!("{arrow}{}{host}", event.text))
    };
    let line = |seq| labelled(&format!("event {seq}"), describe(seq).as_deref().unwrap_or("(see the history)"));
    numbers.iter().take(LINES_SHOWN).map(|seq| format!("  {}", line(seq))).collect()
}

/// Counts the cases that share a cause with the one shown.
fn other_cases(shown: &CaseReport, cases: &[&CaseReport]) -> Option<String> {
    let others: Vec<_> = cases.iter().filter(|&&case| !std::ptr::eq(case, shown)).collect();
    let named = others.iter().take(CASES_NAMED).map(|case| match (&case.target, &case.client) {
        names if names == (&shown.target, &shown.client) => case.scenario.clone(),
        (target, client) => format!("{} on {}", case.scenario, name(target, client)),
    });
    let more = if others.len() > CASES_NAMED { format!(" and {} more", others.len() - CASES_NAMED) } else { "".into() };
    let words = format!("{} cases: this one, {}{more}", cases.len(), list(named));
    (!others.is_empty()).then(|| format!("  {}", labelled("in", &words)))
}

/// The failed clauses that are not among the changes get one line, so that they do not bury those.
fn unchanged_gaps(case: &CaseReport) -> Vec<String> {
    let with = |result| list(case.unmet_clauses().filter(|it| case.result_of(it) == result).map(|it| it.id));
    let kinds = [("known gaps", with(CaseResult::KnownGap)), ("it breaks", with(CaseResult::NotCompared))];
    let lines = kinds.into_iter().filter(|(_, clauses)| !clauses.is_empty());
    let lines = lines.flat_map(|(words, clauses)| wrap(&format!("{words}: {clauses}"), WIDTH));
    lines.map(|line| paint(DIM, &line)).collect()
}

fn problems_and_gaps(case: &CaseReport) -> Vec<String> {
    let notes = case.problems.iter().chain(&case.judgement.not_applicable).chain(&case.snapshot_diff);
    let mut lines: Vec<String> = notes.flat_map(|note| note.lines()).map(plain).collect();
    // Lost evidence makes every clause unknown for one reason.
    let mut told = HashSet::new();
    for ruling in case.unmet_clauses().filter(|it| it.verdict == Verdict::Fail || told.insert(&it.reason)) {
        lines.push(paint(BOLD, &format!("{}: {}", ruling.id, requirement(ruling.id))));
        lines.extend(side("actual", &CaseChange::unmet(ChangeKind::NewFailure, ruling).actual));
        lines.extend(events(case, &ruling.events));
    }
    lines
}
