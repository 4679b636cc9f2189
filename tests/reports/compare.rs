//! Comparing two reports.

use mtp_conformance::internals::Clause::{DrainQuiescent, FinalityExplicit};
use mtp_conformance::internals::Verdict::{self, Fail, NotApplicable, Pass, Unknown};
use mtp_conformance::internals::{CaseChange, CaseReport, CaseStatus, RunReport, compare};

use super::sample::{MSTEST, case, draining, not_run, report, uncoloured, with};
use crate::support::assert_has;

fn judged(verdict: Verdict) -> CaseReport {
    case(MSTEST, "a/b", &[(DrainQuiescent, verdict)])
}

#[track_caller]
fn check(before: &[CaseReport], after: &[CaseReport], passes: bool, says: &str) {
    let (before, after) = (report(before), report(after));
    let comparison = compare(&before, &after).unwrap();
    assert_has(uncoloured(&comparison.terminal("")), says);
    assert_has(comparison.markdown(), says);
    assert_eq!(comparison.passed(), passes);
}

#[test]
fn only_a_failure_that_became_a_pass_is_a_fix() {
    for (before, after, passes, says) in [
        (Pass, Pass, true, "no behaviour changed"),
        (Fail, Fail, true, "no behaviour changed"),
        (Fail, Pass, true, "1 case has a fix"),
        (Fail, NotApplicable, false, "1 case changed in another way"),
        (NotApplicable, Pass, false, "1 case changed in another way"),
        (Pass, NotApplicable, false, "1 case changed in another way"),
        (Pass, Fail, false, "1 case has a new failure"),
        (NotApplicable, Fail, false, "1 case has a new failure"),
        (Fail, Unknown, false, "1 case has a new failure"),
        (Unknown, Unknown, false, "1 case has a new failure"),
    ] {
        check(&[judged(before)], &[judged(after)], passes, says);
    }
}

#[test]
fn a_fix_passes_though_it_differs_from_its_snapshot() {
    check(
        &[judged(Fail)],
        &[with(judged(Pass), |case| case.status = CaseStatus::Failed)],
        true,
        "every change is a fix",
    );
}

#[test]
fn a_case_whose_repeats_differed_fails_though_the_one_that_was_kept_matches() {
    let varying = with(judged(Pass), |case| case.changes.push(CaseChange::between_repeats()));
    check(&[judged(Pass)], &[varying], false, "the same in every repeat");
}

#[test]
fn reports_in_which_nothing_applies_do_not_pass() {
    let cases = [with(judged(NotApplicable), |case| case.status = CaseStatus::NotApplicable)];
    check(&cases, &cases, false, "has no case that applies");
}

#[test]
fn a_fix_allows_no_other_change() {
    let fixed = |change: fn(&mut CaseReport)| [with(judged(Pass), change)];
    check(&[judged(Fail)], &fixed(|it| it.judgement.transcript.clear()), false, "transcript");
    check(&[judged(Fail)], &[draining(judged(Pass))], false, "actual    negotiated");
    check(
        &[judged(Fail)],
        &[with(judged(Fail), |it| it.judgement.clauses[0].reason.clear())],
        false,
        "expected  fail: test code ran on",
    );
    check(&[judged(Fail)], &[judged(Pass), case(MSTEST, "a/new", &[])], false, "new in the candidate");
}

#[test]
fn a_case_with_a_new_failure_has_no_fix() {
    let of = |quiescent, finality| {
        report([case(MSTEST, "a/b", &[(DrainQuiescent, quiescent), (FinalityExplicit, finality)])])
    };
    let text = compare(&of(Fail, Pass), &of(Pass, Fail)).unwrap().terminal("");
    assert!(text.contains("new failure") && text.contains("drain.quiescent") && !text.contains("a fix"), "{text}");
}

#[test]
fn a_capability_may_not_be_lost_or_broken_even_if_the_baseline_broke_it() {
    check(&[draining(judged(Pass))], &[judged(Pass)], false, "actual    not negotiated");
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
    check(&[], &[judged(Pass)], false, "the baseline has no case that applies");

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
fn a_new_failure_shows_both_sides() {
    let after = with(judged(Fail), |case| {
        case.judgement.transcript = ["run", "halt", "error -32800", "ended"].map(String::from).into()
    });
    let (before, after) = (report([judged(Pass)]), report([after]));
    insta::assert_snapshot!(uncoloured(&compare(&before, &after).unwrap().terminal("new")), @r#"
    FAIL  mstest@4.5.3  a/b   new failure
          drain.quiescent: no test, cleanup or data consumer runs after the response, unless that response says not reusable
            expected  pass
            actual    fail: test code ran on
            event 9   → $/cancelRequest id=3
            event 16  ← response id=3, error -32800
            event 18  marker IgnoresToken.ended
          the transcript changed
            expected  stop
            actual    halt
                      ended
          host log  new/mstest@4.5.3/a/b.log
          history   new/mstest@4.5.3/a/b.jsonl
          rerun     mtp-conformance run --target mstest@4.5.3 --scenario a/b

    "Expected" is the baseline, and "actual" is the candidate.
    mstest@4.5.3 → mstest@4.5.3
    Failed. 1 case has a new failure. Both reports have 1 case.
      If a change is a mistake, fix it, and run its case again with the rerun command. If it is intended, review it: the candidate is then the baseline for later changes.
    "#);
}

#[test]
fn reports_from_different_frameworks_say_so() {
    let (before, mut after) = (report(&[judged(Pass)]), report(&[judged(Pass)]));
    assert!(!compare(&before, &after).unwrap().markdown().contains("different frameworks"));

    after.targets.iter_mut().for_each(|target| target.framework = Some("net8.0".into()));
    let comparison = compare(&before, &after).unwrap();
    assert_has(comparison.terminal(""), "on different frameworks (net11.0 → net8.0)");
    assert_has(comparison.markdown(), "on different frameworks (net11.0 → net8.0)");
}
