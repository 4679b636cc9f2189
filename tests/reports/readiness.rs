//! The readiness report.

use mtp_conformance::internals::Clause::{
    self, ClientWaitIsNotStop, DrainEndHooks, DrainFixtureCleanup, DrainQuiescent, StopIsolated,
};
use mtp_conformance::internals::Verdict::{self, Fail, Pass, Unknown};
use mtp_conformance::internals::{CaseReport, OutDir, Package, RunReport, readiness};

use super::sample::{MSTEST, case, draining, not_run, report, with};
use crate::support::{Sandbox, assert_has};

/// The whole suite, for most of these tests.
const SUITE: [&str; 1] = ["a/b"];

fn full() -> RunReport {
    let mut report = report([
        case("mstest@3.11.1", "a/b", &[(StopIsolated, Fail), (DrainFixtureCleanup, Pass), (DrainEndHooks, Fail)]),
        case("mstest@4.5.1", "a/b", &[(StopIsolated, Pass), (DrainFixtureCleanup, Pass), (DrainEndHooks, Fail)]),
        case(MSTEST, "a/b", &[(StopIsolated, Pass), (DrainFixtureCleanup, Fail), (DrainEndHooks, Fail)]),
        with(case(MSTEST, "a/b", &[(ClientWaitIsNotStop, Fail)]), |case| case.client = "official".into()),
        case("custom@2.5.3", "a/b", &[(DrainFixtureCleanup, Pass), (DrainEndHooks, Fail)]),
        draining(case("mstest-drain@4.5.3", "a/b", &[(StopIsolated, Fail)])),
    ]);
    for target in &mut report.targets {
        let version = if target.name == MSTEST { "2.5.3" } else { "1.9.1" }.into();
        target.packages.push(Package { id: "Microsoft.Testing.Platform".into(), version, sha512: String::new() });
    }
    report
}

fn page(report: &RunReport, release: Option<&str>, suite: &[&str]) -> String {
    readiness(report, release.map(|release| release.parse().unwrap()), suite).unwrap()
}

fn section<'a>(page: &'a str, title: &str) -> &'a str {
    page.split("\n## ").find(|section| section.starts_with(title)).unwrap()
}

#[test]
fn it_is_the_same_on_any_machine_of_a_system_and_in_any_order() {
    let mut other =
        RunReport { os: format!("{} other", std::env::consts::OS), started: "then".into(), duration_ms: 7, ..full() };
    other.targets.iter_mut().for_each(|target| target.sdk = Some("11.0.999".into()));
    other.cases.reverse();
    other.targets.reverse();
    assert_eq!(page(&other, None, &SUITE), page(&full(), None, &SUITE));
}

#[test]
fn each_section_follows_the_verdicts() {
    let page = page(&full(), None, &SUITE);
    for (title, says) in [
        ("Verdict", "`mstest@4.5.3`: 1 case shows a known gap. **Reuse after a stop:** no."),
        ("What a tool", "hooks after a stop | **No** | Breaks `drain.fixture-cleanup` in `a/b` on `mstest@4.5.3`"),
        ("What a tool", "and stop one | Yes |"),
        ("What a tool", "as final | Not known | No verdict on `finality.explicit`"),
        ("Clauses that are met", "| `stop.isolated` |"),
        ("Clauses that are broken", "| `drain.end-hooks` | proposed | 2 |"),
        ("What a servicing", "`drain.end-hooks`** (the platform alone shows it too). In `CommonHost"),
        ("What a servicing", "`drain.fixture-cleanup`** (the platform alone does not show it)"),
        ("Timeline", "| `stop.isolated` | already broken in `mstest@3.11.1`; **fixed** in `mstest@4.5.1` |"),
        ("Timeline", "| `drain.fixture-cleanup` | **broke** in `mstest@4.5.3` |"),
        ("Timeline", "| `drain.end-hooks` | already broken in `mstest@3.11.1`; still broken in `mstest@4.5.3` |"),
        ("Changes within", "| `drain.fixture-cleanup` | `pass → fail: test code ran on` | 1 |"),
        ("The official client", "| `client.wait-is-not-stop` | client | 1 |"),
        ("Frameworks", "| `drain.fixture-cleanup` | meets | meets | meets | **breaks** (1) |"),
        ("Frameworks", "are the platform's: `drain.end-hooks`."),
        ("The prototype", "| `stop.isolated` | proposed | 1 |"),
        ("What was tested", ".NET Framework was not run"),
        ("What was tested", "`aGFzaA==`"),
    ] {
        assert_has(section(&page, title), says);
    }
    // Only the prototype and an older release break this one.
    assert!(!section(&page, "What a servicing").contains("stop.isolated"));
}

#[test]
fn another_release_gets_its_own_verdicts_and_none_of_the_advice_for_4_5() {
    let page = page(&full(), Some("3.11"), &SUITE);
    assert!(page.starts_with("# Readiness of rel/3.11\n"));
    assert_has(section(&page, "What a tool"), "and stop one | **No** |");
    // The report has the platform alone only at another version of MTP.
    let servicing = section(&page, "What a servicing");
    assert_has(servicing, &format!("**`drain.end-hooks`**. The contract says: {}.", DrainEndHooks.says()));
    assert_has(servicing, "studied only for rel/4.5");
    assert!(!page.contains("CommonHost"));
    for title in ["The official client", "The prototype"] {
        assert_has(section(&page, title), "so it says nothing here");
    }
}

#[test]
fn the_default_release_is_the_newest_by_number() {
    let targets = ["mstest@4.10.0.1-ci", "mstest@4.9.0", "xunit@5.0.0", "mstest-drain@6.0.0"];
    let report = report(targets.map(|target| case(target, "a/b", &[(StopIsolated, Pass)])));
    assert!(page(&report, None, &SUITE).starts_with("# Readiness of rel/4.10\n"));
}

#[test]
fn a_part_of_the_suite_can_show_that_something_is_unsafe_but_never_that_it_is_safe() {
    let passes: Vec<_> = Clause::all().map(|clause| (clause, Pass)).collect();
    let quiet = draining(case(MSTEST, "a/b", &passes));
    assert_has(page(&report([quiet.clone()]), None, &SUITE), "| Reuse a host after a stop | Yes |");

    let left_out = report([quiet.clone()]);
    let broken_off = report([quiet.clone(), not_run(case(MSTEST, "a/c", &[]))]);
    let older = |scenario| draining(case("mstest@4.5.1", scenario, &passes));
    let whole_only_on_another_version = report([older("a/b"), older("a/c"), quiet]);
    for report in [left_out, broken_off, whole_only_on_another_version] {
        let page = page(&report, None, &["a/b", "a/c"]);
        assert_has(section(&page, "Verdict"), "`mstest@4.5.3` ran only 1 of the suite's 2 cases");
        assert_has(section(&page, "Verdict"), "**Reuse after a stop:** not known");
        assert_has(section(&page, "Clauses that are met"), "only a part of the suite ran");
        assert_has(section(&page, "Frameworks"), "passes so far |\n");
        assert!(!page.contains("| Yes |"), "{page}");
    }

    let one_failure = page(&report([case(MSTEST, "a/b", &[(StopIsolated, Fail)])]), None, &["a/b", "a/c"]);
    assert_has(one_failure, "and stop one | **No** |");
}

#[test]
fn the_timeline_blames_or_credits_a_version_only_for_cases_that_ran_on_both_sides() {
    let history = |runs: &[(u32, &str, Verdict)]| {
        let case = |&(patch, scenario, verdict): &(u32, &str, Verdict)| -> CaseReport {
            case(&format!("mstest@4.5.{patch}"), scenario, &[(DrainQuiescent, verdict)])
        };
        let page = page(&report(runs.iter().map(case).collect::<Vec<_>>()), None, &["a/b", "a/c"]);
        let row = section(&page, "Timeline").lines().find_map(|line| line.strip_prefix("| `drain.quiescent` | "));
        row.unwrap().replace("`mstest@4.5.", "").replace(['`', '*'], "").replace(" |", "")
    };
    assert_eq!(history(&[(2, "a/b", Pass), (9, "a/b", Fail), (10, "a/b", Pass)]), "broke in 9; fixed in 10");
    assert_eq!(history(&[(1, "a/c", Pass), (2, "a/b", Fail)]), "first seen broken in 2");
    assert_eq!(
        history(&[(1, "a/b", Fail), (2, "a/c", Pass), (3, "a/b", Unknown), (4, "a/b", Pass), (5, "a/b", Fail)]),
        "already broken in 1; not known in 2; not known in 3; fixed in 4; broke in 5"
    );
}

#[test]
fn what_was_not_run_gets_no_verdict() {
    let prototype_only = page(&report(&full().cases[5..]), None, &SUITE);
    for title in ["Verdict", "What a tool", "Clauses that are met", "Timeline", "The official client", "Frameworks"] {
        assert_has(section(&prototype_only, title), "so it says nothing here");
    }
    let failed = page(&report([not_run(case(MSTEST, "a/b", &[]))]), None, &SUITE);
    assert_has(&failed, "That run failed");
    assert_has(&failed, "cannot say which gaps are the platform's");
}

#[test]
fn the_command_knows_the_real_suite_and_names_a_release_that_is_missing() {
    let sandbox = Sandbox::new();
    OutDir::open(sandbox.path("run")).unwrap().save(&full()).unwrap();
    let printed = sandbox.expect("readiness run", 0, &["# Readiness of rel/4.5", "ran only 0 of the suite's"]);
    assert!(!printed.contains("| Yes |"), "{printed}");
    sandbox.expect("readiness run --release 3.11", 0, &["# Readiness of rel/3.11"]);
    sandbox.expect("readiness run --release 4.4", 2, &["no run of MSTest 4.4", "name one of 3.11, 4.5"]);
    sandbox.expect("readiness run --release 4.5.3", 2, &["such as 4.5"]);
}
