//! What a terminal shows.

use mtp_conformance::internals::Clause::{
    DrainEndHooks, DrainQuiescent, DrainResultsKept, RunDuplicateIdRejected, StopLateIsNormal, StopSignalsRunning,
};
use mtp_conformance::internals::Verdict::{Fail, Pass, Unknown};
use mtp_conformance::internals::{CaseReport, failure, plain, summary};

use super::sample::{MSTEST, case, decided, draining, mixed, not_run, report, saved, uncoloured, with};
use crate::support::assert_has;

#[test]
fn a_known_gap_says_what_broke_where_to_look_and_how_to_see_it_again() {
    insta::assert_snapshot!(uncoloured(&failure(&mixed().cases[1], "out")), @"
    KNOWN GAP  mstest@4.5.3  a/gap
          drain.quiescent: no test, cleanup or data consumer runs after the response, unless that response says not reusable
            actual    fail: test code ran on
            event 9   → $/cancelRequest id=3
            event 16  ← response id=3, error -32800
            event 18  marker IgnoresToken.ended
          host log  out/mstest@4.5.3/a/gap.log
          history   out/mstest@4.5.3/a/gap.jsonl
          rerun     mtp-conformance run --target mstest@4.5.3 --scenario a/gap
    ");
}

#[test]
fn a_run_that_passes_lists_its_known_gaps() {
    let cases = mixed().cases.into_iter().take(2).map(|case| decided(case.clone(), &case));
    insta::assert_snapshot!(uncoloured(&summary(&report(Vec::from_iter(cases)), "out")), @"
    mstest@4.5.3: 1 case passes, and 1 shows a known gap.
      Reuse after a stop: no. The host does not advertise drain. After a stop, code keeps running once
        the host has answered (1 case).
      known gap    drain.quiescent    1 case, as in a/gap

    Passed: no behaviour changed. 1 case passes, and 1 shows a known gap.
    report  out/index.html
    ");
}

#[test]
fn why_a_host_is_not_reusable_is_said_in_sentences() {
    let unstopped =
        with(case(MSTEST, "a/id", &[(RunDuplicateIdRejected, Fail)]), |it| it.judgement.stop_requested = false);
    let lost = |name| case(MSTEST, name, &[(DrainResultsKept, Fail)]);
    let cases = [lost("a/1"), lost("a/2"), case(MSTEST, "a/3", &[(DrainQuiescent, Fail)]), unstopped];
    for name in ["summary.md", "index.html", "junit.xml", "results.trx"] {
        assert_has(
            saved(&report(cases.clone()), name),
            "After a stop, code keeps running once the host has answered (1 case), and finished results are lost \
             (2 cases). Even with no stop, a run ID that is in use is accepted again (1 case).",
        );
    }
}

#[test]
fn a_known_gap_does_not_hide_an_unknown_verdict() {
    let cases =
        [("a/gap", Fail), ("a/lost", Unknown)].map(|(name, verdict)| case(MSTEST, name, &[(DrainEndHooks, verdict)]));
    assert_has(uncoloured(&summary(&report(cases), "")), "unknown      drain.end-hooks    1 case, as in a/lost");
}

#[test]
fn a_host_is_reusable_only_if_it_negotiated_drain_was_stopped_and_met_it() {
    #[track_caller]
    fn check(cases: &[CaseReport], answer: &str) {
        assert_has(uncoloured(&summary(&report(cases), "")), &format!("Reuse after a stop: {answer}"));
    }
    let stopped = || case(MSTEST, "a/stop", &[(StopSignalsRunning, Pass), (DrainQuiescent, Pass)]);
    let unstopped =
        || with(case(MSTEST, "a/run", &[(DrainQuiescent, Pass)]), |case| case.judgement.stop_requested = false);
    let broken = || case(MSTEST, "a/broken", &[(DrainEndHooks, Fail)]);
    let opted_out = |case| with(case, |case| case.judgement.offered.clear());

    check(&[draining(stopped())], "yes, as far as tested");
    check(&[draining(stopped()), opted_out(broken())], "yes");
    check(&[stopped()], "no. The host does not advertise drain.");
    check(&[opted_out(stopped())], "no. The client does not ask for drain.");
    check(&[draining(stopped()), draining(broken())], "no. The host negotiates drain, but does not meet it.");
    check(&[draining(unstopped())], "not tested");
    check(&[draining(unstopped()), opted_out(stopped())], "not tested");
    check(&[draining(case(MSTEST, "check", &[(StopLateIsNormal, Pass)]))], "not known");
    check(&[draining(stopped()), not_run(broken())], "not known");
    check(&[draining(stopped()), draining(case(MSTEST, "a/lost", &[(DrainEndHooks, Unknown)]))], "not known");
}

#[test]
fn plain_spells_out_what_a_terminal_or_a_ci_log_would_obey() {
    for (text, safe) in [
        ("Prüfung 试验 a: #1", "Prüfung 试验 a: #1"),
        ("\x1b[2J\u{9b}\r\n", r"\u{1b}[2J\u{9b}\r\n"),
        ("a\u{202e}b", r"a\u{202e}b"),
        ("x ::error:::", r"x :\:error:\:\:"),
        ("x ###vso[task.complete] ##[group]", r"x #\#\#vso[task.complete] #\#[group]"),
    ] {
        assert_eq!(plain(text), safe);
        assert_eq!(plain(safe), safe);
    }
}
