//! Comparing two reports.

use mtp_conformance::contract::clause::Clause::{DrainQuiescent, FinalityExplicit};
use mtp_conformance::contract::verdict::Verdict::{self, Fail, NotApplicable, Pass, Unknown};
use mtp_conformance::report::{CaseReport, CaseStatus, RunReport, compare};

use crate::sample::{MSTEST, case, draining, not_run, report, uncoloured, with};
use crate::support::assert_has;

fn judged(verdict: Verdict) -> CaseReport {
    case(MSTEST, "a/b", &[(DrainQuiescent, verdict)])
}

#[track_caller]
fn check(before: &[CaseReport], after: &[CaseReport], passes: bool, says: &str) {
    let (before, after) = (report(before), report(after));
    let comparison = compare(&before, &after).unwrap();
    assert_has(uncoloured(&comparison.terminal()), says);
    assert_has(comparison.markdown(), says);
    assert_eq!(comparison.passed(), passes);
}

#[test]
fn only_a_failure_that_became_a_pass_is_a_fix() {
    for (before, after, passes, says) in [
        (Pass, Pass, true, "no change"),
        (Fail, Fail, true, "no change"),
        (Fail, Pass, true, "Fixes"),
        (Fail, NotApplicable, false, "Other changes"),
        (NotApplicable, Pass, false, "Other changes"),
        (Pass, NotApplicable, false, "Other changes"),
        (Pass, Fail, false, "Regressions"),
        (NotApplicable, Fail, false, "Regressions"),
        (Fail, Unknown, false, "Regressions"),
        (Unknown, Unknown, false, "Regressions"),
    ] {
        check(&[judged(before)], &[judged(after)], passes, says);
    }
}

#[test]
fn a_fix_passes_though_it_differs_from_its_snapshot() {
    check(&[judged(Fail)], &[with(judged(Pass), |case| case.status = CaseStatus::Failed)], true, "1 improved");
}

#[test]
fn a_fix_allows_no_other_change() {
    let fixed = |change: fn(&mut CaseReport)| [with(judged(Pass), change)];
    check(&[judged(Fail)], &fixed(|it| it.judgement.transcript.clear()), false, "transcript");
    check(&[judged(Fail)], &[draining(judged(Pass))], false, "now negotiated");
    check(&[judged(Fail)], &[with(judged(Fail), |it| it.judgement.clauses[0].reason.clear())], false, "another reason");
    check(&[judged(Fail)], &[judged(Pass), case(MSTEST, "a/new", &[])], false, "new in the candidate");
}

#[test]
fn a_case_with_a_regression_has_no_fix() {
    let of = |quiescent, finality| {
        report([case(MSTEST, "a/b", &[(DrainQuiescent, quiescent), (FinalityExplicit, finality)])])
    };
    let text = compare(&of(Fail, Pass), &of(Pass, Fail)).unwrap().terminal();
    assert!(text.contains("Regressions") && text.contains("fail → pass") && !text.contains("Fixes"), "{text}");
}

#[test]
fn a_capability_may_not_be_lost_or_broken_even_if_the_baseline_broke_it() {
    check(&[draining(judged(Pass))], &[judged(Pass)], false, "no longer negotiated");
    check(&[judged(Fail)], &[draining(judged(Fail))], false, "negotiated drain and broke it");
    check(&[draining(judged(Fail))], &[draining(judged(Fail))], false, "negotiated drain and broke it");
}

#[test]
fn what_was_not_compared_fails_the_comparison() {
    let two = |target| [judged(Pass), case(target, "a/c", &[])];
    check(&two(MSTEST), &[judged(Pass)], false, "gone from the candidate");
    check(&two("xunit@4.0.3"), &[judged(Pass)], false, "xunit@4.0.3 → nothing");
    check(&[judged(Pass)], &[not_run(judged(Pass))], false, "not run in the candidate");
    check(&[not_run(judged(Pass))], &[judged(Pass)], false, "not run in the baseline");
    check(&[], &[judged(Pass)], false, "the baseline has no cases");

    let whole = report([judged(Pass)]);
    let partial = RunReport { interrupted: true, ..whole.clone() };
    assert!(!compare(&whole, &partial).unwrap().passed() && !compare(&partial, &whole).unwrap().passed());
}

#[test]
fn targets_pair_by_name_and_then_by_family() {
    let on = |targets: &[&str]| targets.iter().map(|target| case(target, "a/b", &[])).collect::<Vec<_>>();
    let (before, after) = (on(&["mstest@3.11.1", MSTEST]), on(&["mstest@4.6.0-dev", "mstest@3.11.1"]));
    check(&before, &after, true, "mstest@4.5.3 → mstest@4.6.0-dev");
    check(&on(&[MSTEST]), &on(&["mstest-drain@4.5.3"]), false, "gone from the candidate");

    let error = compare(&report(before), &report(on(&["mstest@4.6.0-dev"]))).unwrap_err();
    assert!(error.is_usage());
    assert_has(error, "mstest@3.11.1, mstest@4.5.3 should pair with the candidate's mstest@4.6.0-dev");
}

#[test]
fn a_regression_shows_both_transcripts() {
    let after = with(judged(Fail), |case| {
        case.judgement.transcript = ["run", "halt", "error -32800", "ended"].map(String::from).into()
    });
    let (before, after) = (report([judged(Pass)]), report([after]));
    insta::assert_snapshot!(uncoloured(&compare(&before, &after).unwrap().terminal()), @"
    REGRESSION  mstest@4.5.3  a/b
      drain.quiescent: pass → fail (test code ran on)
      transcript: differs
      baseline                                                   candidate
      run                                                        run
      stop                                                     | halt
      error -32800                                               error -32800
                                                               > ended
      rerun  mtp-conformance run --target mstest@4.5.3 --scenario a/b

    Regressions
      drain.quiescent: pass → fail, in 1 case
        mstest@4.5.3  a/b

    Other changes
      transcript: differs, in 1 case
        mstest@4.5.3  a/b

    mstest@4.5.3 → mstest@4.5.3
    The comparison failed: 1 case in both reports; 1 regressed
    ");
}
