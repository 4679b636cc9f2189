//! What a run can decide. One case proves that a clause is broken. Only the whole suite shows that it is met: every rule
//! judges every case, so a host may break a clause in a scenario that was written for another.

use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::report::markdown::code;
use crate::report::text::list;
use crate::report::totals::TargetCases;
use crate::report::{CaseReport, CaseStatus};

/// Compares what ran with the whole suite.
#[derive(Clone, Copy)]
pub(super) struct SuiteCoverage<'a> {
    pub scenarios: &'a [&'a str],
}

impl SuiteCoverage<'_> {
    pub fn is_whole(self, targets: &[&TargetCases]) -> bool {
        self.shortfall(targets).is_none()
    }

    /// Says which of the targets ran only a part of the suite, if any did.
    pub fn shortfall(self, targets: &[&TargetCases]) -> Option<String> {
        let all = self.scenarios.len();
        let partial = targets.iter().filter_map(|target| {
            let ran = self.scenarios.iter().filter(|scenario| case_that_ran(target, scenario).is_some()).count();
            (ran < all).then(|| format!("{} ran only {ran} of the suite's {all} cases", code(&target.title())))
        });
        Some(list(partial)).filter(|text| !text.is_empty())
    }
}

pub(super) fn case_that_ran<'a>(target: &TargetCases<'a>, scenario: &str) -> Option<&'a CaseReport> {
    target.cases.iter().copied().find(|case| case.scenario == scenario && case.status != CaseStatus::NotRun)
}

/// The worst verdict on a clause over some cases.
pub(super) fn worst(cases: &[&CaseReport], clause: Clause) -> Verdict {
    cases.iter().map(|case| case.verdict(clause)).min().unwrap_or(Verdict::NotApplicable)
}

/// Whether `other` was put to the same test: each case in which `target` breaks the clause was judged on it too.
pub(super) fn repeats_failing_cases(other: &TargetCases, target: &TargetCases, clause: Clause) -> bool {
    let was_judged =
        |case: &CaseReport| case.judgement.not_applicable.is_none() && case.verdict(clause) != Verdict::Unknown;
    let mut failing = target.cases.iter().filter(|case| case.verdict(clause) == Verdict::Fail);
    failing.all(|failed| case_that_ran(other, &failed.scenario).is_some_and(was_judged))
}
