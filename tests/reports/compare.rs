//! Comparing two reports.

use mtp_conformance::clause::Clause::{DrainQuiescent, FinalityExplicit};
use mtp_conformance::report::{CaseReport, Report, Status, compare};
use mtp_conformance::verdict::Verdict::{self, Fail, NotApplicable, Pass, Unknown};

use crate::sample::{MSTEST, case, draining, not_run, report, uncoloured, with};
use crate::support::assert_has;

fn judged(verdict: Verdict) -> CaseReport {
    case(MSTEST, "a/b", &[(DrainQuiescent, verdict)])
}

#[track_caller]
fn check(before: &[CaseReport], after: &[CaseReport], holds: bool, says: &str) {
    let (before, after) = (report(before), report(after));
    let comparison = compare(&before, &after).unwrap();
    assert_has(uncoloured(&comparison.terminal()), says);
    assert_has(comparison.markdown(), says);
    assert_eq!(comparison.holds(), holds);
}

#[test]
fn only_a_worse_verdict_is_red() {
    for (before, after, holds, says) in [
        (Pass, Pass, true, "no change"),
        (Fail, Fail, true, "no change"),
        (Fail, Pass, true, "Fixes"),
        (Fail, NotApplicable, true, "Other changes"),
        (NotApplicable, Pass, true, "Other changes"),
        (Pass, Fail, false, "Regressions"),
        (NotApplicable, Fail, false, "Regressions"),
        (Pass, NotApplicable, false, "Regressions"),
        (Fail, Unknown, false, "Regressions"),
        (Unknown, Unknown, false, "Regressions"),
    ] {
        check(&[judged(before)], &[judged(after)], holds, says);
    }
}

#[test]
fn a_fix_is_green_though_its_own_gate_is_red() {
    check(&[judged(Fail)], &[with(judged(Pass), |case| case.status = Status::Red)], true, "1 improved");
}

#[test]
fn only_a_fix_explains_a_lost_pass_or_another_classification() {
    check(&[judged(Pass)], &[draining(judged(NotApplicable))], true, "pass → not-applicable");
    let classified =
        |verdict, class| with(judged(verdict), |it| it.judgement.transcript = vec![format!("mutant 1: {class}")]);
    check(&[classified(Pass, "Killed")], &[classified(Pass, "Survived")], false, "classified differently");
    check(&[classified(Fail, "Timeout")], &[classified(Pass, "Killed")], true, "classified differently");
    check(&[classified(Pass, "Survived")], &[draining(classified(Pass, "Killed"))], false, "classified differently");
}

#[test]
fn finality_may_lead_the_client_into_an_old_gap_of_stopping() {
    let gap = || case(MSTEST, "a/gap", &[(DrainQuiescent, Fail)]);
    let unstopped = |case| with(case, |case| case.judgement.events.clear());
    let of = |quiescent, finality| case(MSTEST, "a/b", &[(DrainQuiescent, quiescent), (FinalityExplicit, finality)]);
    let (before, after) = (unstopped(of(Pass, Fail)), of(Fail, Pass));
    check(&[before.clone(), gap()], &[after.clone(), gap()], true, "an old gap shows");
    for (before, after) in [
        (vec![before.clone()], vec![after.clone()]),
        (vec![of(Pass, Fail), gap()], vec![after.clone(), gap()]),
        (vec![before.clone(), gap()], vec![unstopped(after.clone()), gap()]),
        (vec![before.clone(), gap()], vec![of(Fail, Fail), gap()]),
        (vec![before, gap()], vec![draining(after), gap()]),
    ] {
        check(&before, &after, false, "pass → fail");
    }
}

#[test]
fn a_new_case_may_have_a_gap_but_no_lost_evidence_or_broken_promise() {
    let new = |verdict| case(MSTEST, "a/new", &[(DrainQuiescent, verdict)]);
    check(&[judged(Pass)], &[judged(Pass), new(Fail)], true, "new in the candidate");
    check(&[judged(Pass)], &[judged(Pass), new(Unknown)], false, "unknown in a new case");
    check(&[judged(Pass)], &[judged(Pass), draining(new(Fail))], false, "fail in a new case");
}

#[test]
fn a_capability_may_be_gained_but_not_lost_or_falsely_promised() {
    check(&[judged(Pass)], &[draining(judged(Pass))], true, "now negotiated");
    check(&[draining(judged(Pass))], &[judged(Pass)], false, "no longer negotiated");
    check(&[judged(Fail)], &[draining(judged(Fail))], false, "still fails, and is now promised");
}

#[test]
fn what_was_not_compared_is_red() {
    let two = |target| [judged(Pass), case(target, "a/c", &[])];
    check(&two(MSTEST), &[judged(Pass)], false, "gone from the candidate");
    check(&two("xunit@4.0.3"), &[judged(Pass)], false, "xunit@4.0.3 → nothing");
    check(&[judged(Pass)], &two(MSTEST), true, "new in the candidate");
    check(&[judged(Pass)], &[not_run(judged(Pass))], false, "not run in the candidate");
    check(&[not_run(judged(Pass))], &[judged(Pass)], false, "not run in the baseline");
    check(&[], &[judged(Pass)], false, "the baseline has no cases");

    let whole = report([judged(Pass)]);
    let partial = Report { interrupted: true, ..whole.clone() };
    assert!(!compare(&whole, &partial).unwrap().holds() && !compare(&partial, &whole).unwrap().holds());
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
      baseline                                                   candidate
      run                                                        run
      stop                                                     | halt
      error -32800                                               error -32800
                                                               > ended
      rerun  mtp-conformance run --target mstest@4.5.3 --scenario a/b

    Regressions
      drain.quiescent: pass → fail, in 1 case
        mstest@4.5.3  a/b

    mstest@4.5.3 → mstest@4.5.3
    The comparison is red: 1 case in both reports; 1 regressed
    ");
}
