//! `check`, on hosts that keep today's protocol.

use std::fs;

use mtp_conformance::internals::{CaseStatus, Class, Clause, Needs, Verdict, YesOrNo::*};

use crate::checked::with;
use crate::host::{Mode, TESTS};
use crate::support::{Sandbox, assert_has, exits_with};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    trials![
        a_failing_test_is_no_fault_and_a_skipped_one_is_never_selected,
        a_slow_run_is_no_fault_and_is_never_stopped,
        a_later_run_that_never_ends_is_not_green,
        nothing_more_is_run_once_an_excluded_test_has_run,
        a_host_that_drops_its_failures_fails,
        a_uid_that_selects_other_tests_too_fails,
        a_host_that_needs_its_selection_in_order_fails,
        the_test_whose_selection_exhausts_memory_is_found_among_many,
        a_host_that_advertises_drain_must_keep_it,
        a_response_that_is_lost_in_a_frame_does_not_pass_for_a_stuck_test,
        an_app_in_which_no_test_ends_is_neither_green_nor_blamed,
        a_prerequisite_of_a_test_is_no_fault,
        an_app_that_refuses_a_selection_is_not_green,
        each_unanswered_probe_fails_its_own_clause,
        a_filter_limits_every_run,
        nothing_to_run_is_not_green,
        an_app_that_is_not_mtp_gets_advice,
        bad_paths_are_usage_errors,
        the_reports_of_many_tests_stay_small,
    ]
}

fn a_failing_test_is_no_fault_and_a_skipped_one_is_never_selected() {
    let sandbox = Sandbox::new();
    assert_has(exits_with(0, &mut sandbox.check(Mode::Ordinary, &[])), "This runs all its tests");
    let case = sandbox.case();
    let shipped = Clause::all().filter(|&clause| clause.class() == Class::Shipped && clause.needs() == Needs::Wire);
    for clause in shipped.filter(|&clause| clause != Clause::RpcOptIn) {
        assert!(with(Verdict::Pass, &case).contains(&clause), "{clause}");
    }
    for ruling in case.judgement.clauses.iter().filter(|ruling| ruling.id.needs() != Needs::Wire) {
        assert_has(&ruling.reason, "not observable");
    }
    exits_with(0, &mut sandbox.harness(&format!("judge reports/check/{}", case.history.unwrap())));
}

fn a_slow_run_is_no_fault_and_is_never_stopped() {
    let sandbox = Sandbox::new();
    assert_has(exits_with(0, &mut sandbox.check(Mode::Slow, &["--timeout", "3"])), "has 2 tests, and leaves out 6");
    assert!(!sandbox.case().judgement.stop_requested);
}

fn a_later_run_that_never_ends_is_not_green() {
    for mode in [Mode::NeverAnswersWhenWarm, Mode::NeedsADiscovery] {
        assert_has(exits_with(1, &mut Sandbox::new().check(mode, &["--timeout", "3"])), "The check did not finish");
    }
}

fn nothing_more_is_run_once_an_excluded_test_has_run() {
    let sandbox = Sandbox::new();
    assert_has(
        exits_with(1, &mut sandbox.check(Mode::HostileNames, &["--filter", "0"])),
        "A test outside the selection",
    );
    assert_eq!(sandbox.history().matches("testing/runTests").count(), 1);
}

fn a_host_that_drops_its_failures_fails() {
    for options in [&[][..], &["--filter", "1", "--filter", "3"]] {
        assert_has(exits_with(1, &mut Sandbox::new().check(Mode::DropsFailures, options)), "- Tést 1\n");
    }
}

fn a_uid_that_selects_other_tests_too_fails() {
    for (mode, tests) in
        [(Mode::SelectsByPrefix, "11"), (Mode::SelectsByPrefix, "200"), (Mode::RunsTheSelectedLast, "8")]
    {
        let printed = exits_with(1, Sandbox::new().check(mode, &[]).env(TESTS, tests));
        assert_has(printed, "A test outside the selection");
    }
}

fn a_host_that_needs_its_selection_in_order_fails() {
    let printed = exits_with(1, Sandbox::new().check(Mode::NeedsTheSelectionInOrder, &[]).env(TESTS, "200"));
    assert_has(printed, "A selected test was not reported");
}

fn the_test_whose_selection_exhausts_memory_is_found_among_many() {
    let sandbox = Sandbox::new();
    let printed = exits_with(1, sandbox.check(Mode::Allocates, &["--max-memory", "200"]).env(TESTS, "100"));
    assert_has(printed, "memory limit of 200 MiB");
    assert_eq!(sandbox.case().judgement.ruling(Clause::RpcOneResponse).unwrap().tests, ["Tést 37"]);
}

fn a_host_that_advertises_drain_must_keep_it() {
    let sandbox = Sandbox::new();
    assert_has(exits_with(1, &mut sandbox.check(Mode::FeignsDrain, &[])), "advertises drain, and breaks it");
    assert_eq!(sandbox.answers(), [No, Yes, No]);
}

fn a_response_that_is_lost_in_a_frame_does_not_pass_for_a_stuck_test() {
    assert_has(exits_with(1, &mut Sandbox::new().check(Mode::CutsAFrame, &["--timeout", "3"])), "left unfinished");
}

fn an_app_in_which_no_test_ends_is_neither_green_nor_blamed() {
    let sandbox = Sandbox::new();
    assert_has(exits_with(4, &mut sandbox.check(Mode::StuckAtOnce, &["--timeout", "3"])), "raise --timeout");
    assert_eq!(with(Verdict::Fail, &sandbox.case()), []);
}

fn a_prerequisite_of_a_test_is_no_fault() {
    for tests in ["8", "100"] {
        let printed = exits_with(0, Sandbox::new().check(Mode::Prerequisite, &[]).env(TESTS, tests));
        assert_has(printed, "- Tést 0\n");
    }
}

fn an_app_that_refuses_a_selection_is_not_green() {
    assert_has(exits_with(1, &mut Sandbox::new().check(Mode::RefusesSelections, &[])), "got error -32603");
}

fn each_unanswered_probe_fails_its_own_clause() {
    let sandbox = Sandbox::new();
    exits_with(1, &mut sandbox.check(Mode::LeavesAtProbes, &[]));
    let case = sandbox.case();
    assert_eq!(with(Verdict::Fail, &case), [Clause::FrameByteLength, Clause::RpcStringId, Clause::FinalityExplicit]);
    assert!(with(Verdict::Pass, &case).contains(&Clause::ProcessExits));
}

fn a_filter_limits_every_run() {
    let sandbox = Sandbox::new();
    exits_with(0, &mut sandbox.check(Mode::Ordinary, &["--filter", "TÉST 4", "--filter", "t*5"]));
    let history = sandbox.history();
    let events = history.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let frames = events.map(|event| event["event"]["frame"]["json"].clone());
    let selections = frames.filter(|frame| frame["method"] == "testing/runTests").map(|run| {
        run["params"]["tests"].as_array().unwrap().iter().map(|test| test["uid"].as_str().unwrap()).collect::<String>()
    });
    assert_eq!(selections.collect::<Vec<_>>(), ["45", "45", "4", "5"]);
}

fn nothing_to_run_is_not_green() {
    let sandbox = Sandbox::new();
    assert_has(exits_with(4, &mut sandbox.check(Mode::Ordinary, &["--filter", "none"])), "--filter matches no");
    assert_has(sandbox.read("reports/check/junit.xml"), "FAIL: no selected case applies");
    assert_has(sandbox.read("reports/check/summary.md"), "Failed");
    assert_has(exits_with(4, sandbox.check(Mode::Ordinary, &[]).env(TESTS, "0")), "no tests");
}

fn an_app_that_is_not_mtp_gets_advice() {
    let sandbox = Sandbox::new();
    let text = exits_with(2, &mut sandbox.check(Mode::ExitsAtOnce, &[]));
    assert_has(&text, "EnableMSTestRunner");
    assert_has(&text, "| Hello, \\u{1b}[2JWorld!");
    assert_eq!(sandbox.case().status, CaseStatus::Failed);
    sandbox.write("Library.DLL", "");
    assert_has(exits_with(2, &mut sandbox.harness("check Library.DLL")), "EnableNUnitRunner");
}

fn bad_paths_are_usage_errors() {
    let sandbox = Sandbox::new();
    ["none/obj/A.csproj", "notes.txt"].iter().for_each(|file| sandbox.write(file, ""));
    for (path, why) in [("missing", "os error 2"), ("none", "has no project"), ("notes.txt", "name a solution")] {
        assert_has(exits_with(2, sandbox.harness("check").arg(path)), why);
    }
    assert!(!sandbox.path("reports").exists());
}

fn the_reports_of_many_tests_stay_small() {
    let page = |tests: &str| {
        let sandbox = Sandbox::new();
        exits_with(0, sandbox.check(Mode::DeepTree, &[]).env(TESTS, tests));
        assert_has(sandbox.case().judgement.transcript.concat(), &format!("{tests} results"));
        fs::metadata(sandbox.path("reports/check/index.html")).unwrap().len()
    };
    // The page has the JSON of events, up to a limit that these both reach.
    assert!(page("40000") < page("20000") + 5000);
}
