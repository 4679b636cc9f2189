//! A comparison for a terminal and as Markdown.

use std::path::Path;

use super::Comparison;
use crate::report::failure::failures;
use crate::report::markdown::{MarkdownPage, bullets, code};
use crate::report::plain;
use crate::report::result::tally;
use crate::report::summary::{add_failures, causes_table};
use crate::report::terminal::{GREEN, RED, block, paint};
use crate::text::count;

const SIDES: &str = "\"Expected\" is the baseline, and \"actual\" is the candidate.";
const ADVICE: &str = "If a change is a mistake, fix it, and run its case again with the rerun command. If it is \
                      intended, review it: the candidate is then the baseline for later changes.";

impl Comparison {
    /// The comparison with colour codes, for `anstream`. The result comes last, where a reader of a log looks.
    pub fn terminal(&self, candidate_dir: impl AsRef<Path>) -> String {
        let failures = failures(&self.cases, candidate_dir.as_ref());
        let mut lines: Vec<_> = failures.into_iter().flat_map(|text| [text, String::new()]).collect();
        lines.extend(self.has_changes().then(|| SIDES.to_owned()));
        lines.extend(self.notes.iter().map(|note| plain(note)));
        lines.extend(self.problems.iter().map(|problem| paint(RED, problem)));
        lines.push(format!("{} {}", paint(if self.passed() { GREEN } else { RED }, self.headline()), self.tally()));
        lines.extend(self.advice().map(|advice| format!("  {advice}")));
        block(lines)
    }

    /// The comparison for a job summary, and small enough for one.
    pub fn markdown(&self) -> String {
        let mut page = MarkdownPage::default();
        page.add(format!(
            "## {} Comparison with the baseline. {}",
            if self.passed() { "✅" } else { "❌" },
            self.headline()
        ));
        page.add(self.tally());
        page.add(bullets(self.problems.iter().map(|problem| format!("❌ **{problem}**"))));
        page.add(bullets(self.notes.iter().map(|note| code(note))));
        page.add(causes_table(&self.cases));
        page.add(self.advice().unwrap_or_default());
        page.add(if self.has_changes() { SIDES } else { "" });
        add_failures(&mut page, &self.cases);
        page.finish()
    }

    fn has_changes(&self) -> bool {
        self.cases.iter().any(|case| !case.changes.is_empty())
    }

    fn headline(&self) -> &'static str {
        match self.passed() {
            false => "Failed.",
            true if self.has_changes() => "Passed: every change is a fix.",
            true => "Passed: no behaviour changed.",
        }
    }

    fn tally(&self) -> String {
        format!("{} Both reports have {}.", tally(&self.cases), count(self.compared, "case"))
    }

    fn advice(&self) -> Option<&'static str> {
        (!self.passed() && self.has_changes()).then_some(ADVICE)
    }
}
