//! The readiness report.

use mtp_conformance::clause::Clause::{ClientWaitIsNotStop, DrainEndHooks, DrainFixtureCleanup, StopIsolated};
use mtp_conformance::report::{RunReport, readiness};
use mtp_conformance::verdict::Verdict::{Fail, Pass};

use crate::sample::{MSTEST, case, draining, not_run, report, with};
use crate::support::assert_has;

fn full() -> RunReport {
    report([
        case("mstest@4.5.1", "a/b", &[(StopIsolated, Pass), (DrainFixtureCleanup, Pass), (DrainEndHooks, Fail)]),
        case(MSTEST, "a/b", &[(StopIsolated, Pass), (DrainFixtureCleanup, Fail), (DrainEndHooks, Fail)]),
        with(case(MSTEST, "a/b", &[(ClientWaitIsNotStop, Fail)]), |case| case.client = "official".into()),
        case("custom@2.5.3", "a/b", &[(DrainFixtureCleanup, Pass), (DrainEndHooks, Fail)]),
        draining(case("mstest-drain@4.5.3", "a/b", &[(StopIsolated, Fail)])),
    ])
}

fn section(report: &RunReport, title: &str) -> String {
    readiness(report).split("\n## ").find(|section| section.starts_with(title)).unwrap().to_owned()
}

#[test]
fn it_is_the_same_on_any_machine_and_in_any_order() {
    let mut other = RunReport { os: "other".into(), started: "then".into(), duration_ms: 7, ..full() };
    other.targets.iter_mut().for_each(|target| target.sdk = Some("10.0.999".into()));
    other.cases.reverse();
    other.targets.reverse();
    assert_eq!(readiness(&other), readiness(&full()));
}

#[test]
fn each_section_follows_the_verdicts() {
    for (title, says) in [
        ("Verdict", "`mstest@4.5.3` (1 case shows a known gap). **Reuse after a stop:** no."),
        ("What a consumer", "end hooks after a stop | **No** | Breaks `drain.fixture-cleanup` in `a/b`"),
        ("What a consumer", "and stop one | Yes |"),
        ("What a consumer", "taking it for final | Not known |"),
        ("What holds", "| `stop.isolated` |"),
        ("What does not hold", "| `drain.end-hooks` | proposed | 2 |"),
        ("What a servicing", "`drain.end-hooks`** (the platform alone shows it too)"),
        ("What a servicing", "`drain.fixture-cleanup`** (the platform alone does not show it)"),
        ("Between", "| `drain.fixture-cleanup` | `pass → fail: test code ran on` | 1 |"),
        ("The official client", "| `client.wait-is-not-stop` | client | 1 |"),
        ("Frameworks", "| `drain.fixture-cleanup` | holds | holds | **breaks** (1) |"),
        ("Frameworks", "its gaps are the platform's: `drain.end-hooks`."),
        ("The prototype", "| `stop.isolated` | proposed | 1 |"),
        ("What was tested", ".NET Framework was not run"),
        ("What was tested", "`aGFzaA==`"),
    ] {
        assert_has(section(&full(), title), says);
    }
    // Only the prototype breaks this one.
    assert!(!section(&full(), "What a servicing").contains("stop.isolated"));
}

#[test]
fn what_was_not_run_gets_no_verdict() {
    let prototype_only = report(&full().cases[4..]);
    for title in ["Verdict", "What a consumer", "What holds", "Between", "The official client", "Frameworks"] {
        assert_has(section(&prototype_only, title), "was not run, so this report says nothing here");
    }
    let partial = report([case(MSTEST, "a/b", &[(StopIsolated, Pass)]), not_run(case(MSTEST, "a/c", &[]))]);
    assert_has(section(&partial, "What a consumer"), "and stop one | Not known | Some cases did not run");
    assert_has(section(&partial, "Frameworks"), "cannot say which gaps are the platform's");
    assert_has(readiness(&partial), "The gate of that run was red");
}
