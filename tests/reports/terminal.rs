//! What a terminal shows.

use mtp_conformance::contract::clause::Clause::{DrainEndHooks, DrainQuiescent, StopLateIsNormal, StopSignalsRunning};
use mtp_conformance::contract::verdict::Verdict::{Fail, Pass, Unknown};
use mtp_conformance::report::terminal::{failure, summary};
use mtp_conformance::report::{CaseReport, plain};

use crate::sample::{MSTEST, case, draining, mixed, not_run, report, uncoloured, with};
use crate::support::assert_has;

#[test]
fn a_failure_says_what_broke_where_to_look_and_how_to_see_it_again() {
    insta::assert_snapshot!(uncoloured(&failure(&mixed().cases[2], "out")), @"
    FAIL  mstest@4.5.3  a/red
          it differs from its snapshot
            -drain.end-hooks pass
            +drain.end-hooks fail
          drain.end-hooks: per-request end hooks run before the response
            broken: test code ran on
            #9   → $/cancelRequest id=3
            #16  ← response id=3, error -32800
            #18  marker IgnoresToken.ended
          history  out/mstest@4.5.3/a/red.jsonl
          rerun    mtp-conformance run --target mstest@4.5.3 --scenario a/red
    ");
}

#[test]
fn the_summary_ends_with_the_result() {
    insta::assert_snapshot!(uncoloured(&summary(&mixed(), "out")), @"
    mstest@4.5.3: 1 case meets the contract, 1 shows a known gap, 1 does not apply, 1 did not run, and 1 failed.
      breaks  drain.quiescent    1 case, as in a/gap
      breaks  drain.end-hooks    1 case, as in a/red
      Reuse after a stop: no. The host does not advertise drain. The host breaks drain.quiescent,
        drain.end-hooks.

    Failed. 1 case meets the contract, 1 shows a known gap, 1 does not apply, 1 did not run, and 1 failed.
    report  out/index.html
    ");
}

#[test]
fn a_known_gap_does_not_hide_an_unknown_verdict() {
    let cases =
        [("a/gap", Fail), ("a/lost", Unknown)].map(|(name, verdict)| case(MSTEST, name, &[(DrainEndHooks, verdict)]));
    assert_has(uncoloured(&summary(&report(cases), "")), "unknown drain.end-hooks    1 case, as in a/lost");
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
