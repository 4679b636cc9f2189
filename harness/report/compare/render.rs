//! A comparison for a terminal and as Markdown.

use std::collections::BTreeMap;

use anstyle::Style;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{CaseChange, ChangeKind, ChangedCase, Comparison};
use crate::report::markdown::{MarkdownPage, bullets, code, fenced, table};
use crate::report::terminal::{BOLD, GREEN, RED, YELLOW, block, paint, uncoloured, wrap};
use crate::report::text::{count, list};
use crate::report::{CaseReport, plain};

/// The width at which a line of a transcript folds.
const COLUMN: usize = 56;

const SECTIONS: [(ChangeKind, &str, &str, Style); 4] = [
    (ChangeKind::Regression, "Regressions", "regressed", RED),
    (ChangeKind::Missing, "Not compared", "missing or not run", RED),
    (ChangeKind::Other, "Other changes", "changed otherwise", YELLOW),
    (ChangeKind::Fix, "Fixes", "improved", GREEN),
];

impl Comparison<'_> {
    /// The comparison with colour codes, for `anstream`. The result comes last, where a reader of a log looks.
    pub fn terminal(&self) -> String {
        let mut lines: Vec<_> = self.details().into_iter().rev().flat_map(|case| [case, String::new()]).collect();
        for (kind, title, _, style) in SECTIONS {
            let changes = self.by_change(kind);
            if !changes.is_empty() {
                lines.push(paint(style, title));
                for (change, cases) in changes {
                    let number = count(cases.len(), "case");
                    lines.push(format!("  {}: {}, in {number}", paint(BOLD, &change.about), change.how));
                    lines.extend(cases.iter().map(|case| format!("    {}", plain(&case.title()))));
                }
                lines.push(String::new());
            }
        }
        lines.extend(self.notes.iter().map(|note| plain(note)));
        lines.extend(self.problems.iter().map(|problem| paint(RED, problem)));
        lines.push(format!("{}: {}", paint(if self.passed() { GREEN } else { RED }, self.headline()), self.tally()));
        block(lines)
    }

    /// The comparison for a job summary, and small enough for one.
    pub fn markdown(&self) -> String {
        let mut page = MarkdownPage::default();
        page.add(format!("## {} {}", if self.passed() { "✅" } else { "❌" }, self.headline()));
        page.add(self.tally());
        page.add(bullets(self.problems.iter().map(|problem| format!("❌ **{problem}**"))));
        page.add(bullets(self.notes.iter().map(|note| code(note))));
        for (kind, title, ..) in SECTIONS {
            let changes = self.by_change(kind);
            if !changes.is_empty() {
                page.add(format!("### {title}"));
                let rows = changes.iter().map(|(change, cases)| {
                    vec![code(&change.about), code(&change.how), cases.len().to_string(), code(&cases[0].title())]
                });
                page.add(table(&["What", "Change", "Cases", "Example"], rows));
            }
        }
        let details = self.details();
        if !details.is_empty() {
            page.add("### Transcripts");
        }
        details.iter().for_each(|case| page.add(fenced(&uncoloured(case))));
        page.finish()
    }

    fn headline(&self) -> &'static str {
        if self.passed() { "The comparison passed" } else { "The comparison failed" }
    }

    fn tally(&self) -> String {
        let changed = list(SECTIONS.into_iter().filter_map(|(kind, _, words, _)| {
            let number = self.cases.iter().filter(|case| case.kind() == kind).count();
            (number > 0).then(|| format!("{number} {words}"))
        }));
        let changed = if changed.is_empty() { "no change" } else { &changed };
        format!("{} in both reports; {changed}", count(self.compared, "case"))
    }

    fn by_change(&self, kind: ChangeKind) -> BTreeMap<&CaseChange, Vec<&ChangedCase<'_>>> {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for case in &self.cases {
            let of_kind = case.changes.iter().filter(|change| change.kind == kind);
            of_kind.for_each(|change| changes.entry(change).or_default().push(case));
        }
        changes
    }

    /// A block for each changed case that ran on both sides, the worst first.
    fn details(&self) -> Vec<String> {
        let mut cases: Vec<_> = self.cases.iter().filter(|case| case.kind() != ChangeKind::Missing).collect();
        cases.sort_by_key(|case| case.kind());
        cases.iter().filter_map(|case| Some(detail(case, case.before?, case.after?))).collect()
    }
}

fn detail(case: &ChangedCase, before: &CaseReport, after: &CaseReport) -> String {
    let label = match case.kind() {
        ChangeKind::Regression | ChangeKind::Missing => paint(RED, "REGRESSION"),
        ChangeKind::Fix => paint(GREEN, "FIX"),
        ChangeKind::Other => paint(YELLOW, "CHANGE"),
    };
    let mut lines = vec![format!("{label}  {}", paint(BOLD, &case.title()))];
    for change in &case.changes {
        let ruling = after.judgement.clauses.iter().find(|ruling| ruling.id.id() == change.about);
        let reason =
            ruling.filter(|ruling| !ruling.reason.is_empty()).map(|ruling| format!(" ({})", plain(&ruling.reason)));
        lines.push(format!("  {}: {}{}", change.about, change.how, reason.unwrap_or_default()));
    }
    if before.judgement.transcript != after.judgement.transcript {
        lines.push(format!("  {}", paint(BOLD, &format!("{:COLUMN$}   candidate", "baseline"))));
        lines.extend(side_by_side(&before.judgement.transcript, &after.judgement.transcript));
    }
    lines.push(format!("  rerun  {}", plain(&after.rerun)));
    block(lines)
}

/// Two columns, with the marks of `diff --side-by-side` between them.
fn side_by_side(old: &[String], new: &[String]) -> Vec<String> {
    let mut rows = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, old, new) {
        let (tag, left, right) = op.as_tag_tuple();
        let (left, right) = (&old[left], &new[right]);
        for index in 0..left.len().max(right.len()) {
            let (mark, style) = match (left.get(index), right.get(index)) {
                _ if tag == DiffTag::Equal => (' ', Style::new()),
                (Some(_), None) => ('<', YELLOW),
                (None, Some(_)) => ('>', YELLOW),
                _ => ('|', YELLOW),
            };
            let [left, right] =
                [left, right].map(|side| wrap(&plain(side.get(index).map_or("", String::as_str)), COLUMN));
            rows.extend((0..left.len().max(right.len())).map(|part| {
                let [left, right] = [&left, &right].map(|parts| parts.get(part).map_or("", String::as_str));
                format!("  {}", paint(style, format!("{left:COLUMN$} {mark} {right}").trim_end()))
            }));
        }
    }
    rows
}
