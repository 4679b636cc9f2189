//! What became of a case and of a whole run, in the words that every format uses.

use std::collections::BTreeMap;

use strum::{Display, EnumIter};

use super::text::sentence;
use super::{CaseReport, CaseStatus, ChangeKind, ChangedPart, RunReport};
use crate::contract::verdict::{Ruling, Verdict};
use crate::text::count;

/// A case's status, with a failed one told apart by what changed. Reports show them in this order.
#[derive(Clone, Copy, Debug, Display, EnumIter, PartialEq, Eq, PartialOrd, Ord)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum CaseResult {
    NewFailure,
    /// It failed, and its report does not say what changed, as none of version 0.1 does.
    Failed,
    RequiredGap,
    NotRun,
    NotCompared,
    Fix,
    FixAndOtherChange,
    OtherChange,
    KnownGap,
    Conforms,
    NotApplicable,
}

impl CaseResult {
    /// Its name, and what is said of one case that has it and of several.
    fn words(self) -> [&'static str; 3] {
        match self {
            CaseResult::NewFailure => ["new failure", "has a new failure", "have new failures"],
            CaseResult::Failed => ["failed", "failed", "failed"],
            CaseResult::RequiredGap => ["required gap", "does not meet --require", "do not meet --require"],
            CaseResult::NotRun => ["not run", "did not run", "did not run"],
            CaseResult::NotCompared => ["not compared", "could not be compared", "could not be compared"],
            CaseResult::Fix => ["fix", "has a fix", "have fixes"],
            CaseResult::FixAndOtherChange => {
                ["fix and other change", "has a fix and other changes", "have fixes and other changes"]
            }
            CaseResult::OtherChange => ["other change", "changed in another way", "changed in other ways"],
            CaseResult::KnownGap => ["known gap", "shows a known gap", "show known gaps"],
            CaseResult::Conforms => ["pass", "passes", "pass"],
            CaseResult::NotApplicable => ["not applicable", "does not apply", "do not apply"],
        }
    }

    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    pub fn is_as_expected(self) -> bool {
        self >= CaseResult::KnownGap
    }
}

impl From<ChangeKind> for CaseResult {
    fn from(kind: ChangeKind) -> CaseResult {
        match kind {
            ChangeKind::NewFailure => CaseResult::NewFailure,
            ChangeKind::RequiredGap => CaseResult::RequiredGap,
            ChangeKind::NotCompared => CaseResult::NotCompared,
            ChangeKind::Fix => CaseResult::Fix,
            ChangeKind::OtherChange => CaseResult::OtherChange,
        }
    }
}

impl CaseStatus {
    /// What marks a case.
    pub(super) fn label(self) -> &'static str {
        match self {
            CaseStatus::Failed => "FAIL",
            CaseStatus::NotRun => "NOT RUN",
            CaseStatus::KnownGap => "KNOWN GAP",
            CaseStatus::Conforms => "PASS",
            CaseStatus::NotApplicable => "N/A",
        }
    }
}

impl CaseReport {
    pub(super) fn result(&self) -> CaseResult {
        let kinds = || self.changes.iter().map(|change| change.kind);
        match (kinds().min(), self.status) {
            (Some(ChangeKind::Fix), _) if kinds().any(|kind| kind != ChangeKind::Fix) => CaseResult::FixAndOtherChange,
            (Some(kind), _) => kind.into(),
            (None, CaseStatus::Failed) => CaseResult::Failed,
            (None, CaseStatus::NotRun) => CaseResult::NotRun,
            (None, CaseStatus::KnownGap) => CaseResult::KnownGap,
            (None, CaseStatus::Conforms) => CaseResult::Conforms,
            (None, CaseStatus::NotApplicable) => CaseResult::NotApplicable,
        }
    }

    /// What became of the case, in a word or two, such as `new failure` or `known gap`.
    pub fn result_name(&self) -> &'static str {
        self.result().name()
    }

    pub(super) fn failed_without_changes(&self) -> bool {
        self.result() == CaseResult::Failed
    }

    /// What became of one clause in this case. A known gap stays one, even if the case failed for another reason.
    pub(super) fn result_of(&self, ruling: &Ruling) -> CaseResult {
        let change = self.changes.iter().find(|change| change.about == ChangedPart::Clause(ruling.id));
        let has_no_snapshot =
            || self.snapshot.is_none() && self.changes.iter().any(|it| it.kind == ChangeKind::NotCompared);
        match ruling.verdict {
            Verdict::Unknown => CaseResult::NewFailure,
            _ if let Some(change) = change => change.kind.into(),
            Verdict::Fail if self.failed_without_changes() => CaseResult::Failed,
            Verdict::Fail if has_no_snapshot() => CaseResult::NotCompared,
            Verdict::Fail => CaseResult::KnownGap,
            Verdict::Pass => CaseResult::Conforms,
            Verdict::NotApplicable => CaseResult::NotApplicable,
        }
    }
}

/// The results that these cases have, in order, each with its number of cases.
pub(super) fn shares<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> BTreeMap<CaseResult, usize> {
    let mut shares = BTreeMap::new();
    cases.into_iter().for_each(|case| *shares.entry(case.result()).or_default() += 1);
    shares
}

/// `1 case has a new failure. 3 cases pass, and 2 show known gaps.`
pub(super) fn tally<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> String {
    let (mut expected, unexpected): (Vec<_>, Vec<_>) = shares(cases).into_iter().partition(|it| it.0.is_as_expected());
    expected.sort_by_key(|&(result, _)| result != CaseResult::Conforms);
    let in_words = |(position, (result, number)): (usize, (CaseResult, usize))| {
        let cases = if position == 0 { count(number, "case") } else { number.to_string() };
        format!("{cases} {}", result.words()[if number == 1 { 1 } else { 2 }])
    };
    let sentences = [unexpected, expected].map(|shares| sentence(shares.into_iter().enumerate().map(in_words)));
    sentences.join(" ").trim().to_owned()
}

/// Something that the reader of a failed run can do, and the commands that do it.
pub(super) struct NextStep {
    pub words: &'static str,
    pub commands: Vec<String>,
}

impl RunReport {
    /// Whether the run passed, as a sentence.
    pub(super) fn headline(&self) -> &'static str {
        match self.passed() {
            false => "Failed.",
            true if self.accepted => "Passed: the snapshots now match this run.",
            true if self.cases.iter().all(|case| case.snapshot.is_some()) => "Passed: no behaviour changed.",
            true => "Passed.",
        }
    }

    /// What to do about the cases that failed.
    pub(super) fn next_steps(&self) -> Vec<NextStep> {
        // Among equals, a case that is shown in full comes first.
        let shown = super::cause::examples(&self.cases).into_iter().map(|example| example.case);
        let broken = shown.chain(&self.cases).filter(|case| case.status == CaseStatus::Failed);
        let broken = broken.filter(|case| !matches!(case.result(), CaseResult::Fix | CaseResult::NotCompared));
        let fix = broken.min_by_key(|case| case.result()).map(|case| NextStep {
            words: match case.result() {
                CaseResult::RequiredGap => "Close the gaps, or leave out --require. To run one case again:",
                _ => "If this is a mistake, fix it, and run the case again:",
            },
            commands: vec![case.rerun.clone()],
        });
        let accept = (!self.accept_commands.is_empty()).then(|| NextStep {
            words: "If the new behaviour is intended, accept it, and commit the snapshots:",
            commands: self.accept_commands.clone(),
        });
        fix.into_iter().chain(accept).collect()
    }
}
