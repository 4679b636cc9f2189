//! What makes a run green or red.

#[cfg(unix)]
use std::io::{BufRead, BufReader};

#[cfg(unix)]
use mtp_conformance::internals::CaseStatus;

#[cfg(unix)]
use crate::support::assert_has;
use crate::support::{Sandbox, exits_with};

#[test]
fn every_check_can_fail() {
    Sandbox::new().expect("selftest", 0, &["caught its faults"]);
}

#[test]
fn the_reference_host_and_the_built_in_client_meet_the_whole_contract() {
    let arguments = "run --target reference --require drain,finality,client";
    Sandbox::new().expect(arguments, 0, &["Reuse after a stop: yes"]);
}

#[test]
fn a_known_gap_is_green_until_its_capability_is_required() {
    let sandbox = Sandbox::new();
    let run = "run --target mstest@4.5.3 --scenario noncooperative-abort/timeout-attribute";
    sandbox.expect(run, 0, &["1 case shows a known gap", "Reuse after a stop: no"]);
    sandbox.expect(&format!("{run} --require drain"), 1, &["drain.quiescent", "$/cancelRequest", "does not advertise"]);

    // A proposed clause binds no host that has not negotiated it.
    let history = sandbox.report("reports/latest").cases.remove(0).history.unwrap();
    sandbox.expect(&format!("judge reports/latest/{history}"), 0, &["fail           drain.quiescent"]);
}

#[test]
fn a_capability_that_was_not_exercised_is_not_met() {
    // The second case has a stop, which comes too late to land.
    let arguments = "run --target reference --scenario zero-results,*/after-response --require drain";
    Sandbox::new().expect(arguments, 1, &["no selected case exercised it"]);
}

#[cfg(unix)]
#[test]
fn a_client_that_never_opts_in_gets_no_credit_for_what_the_harness_negotiates() {
    let sandbox = Sandbox::new();
    let harness = shlex::try_quote(env!("CARGO_BIN_EXE_mtp-conformance")).unwrap();
    sandbox.write("driver", format!(r#"sed -u 's/Drain":true/Drain":false/' | {harness} reference-client"#));
    let run = "run --target reference --client 'sh driver' --scenario protocol/stopped-run,*/held-finally";
    let run = format!("{run} --snapshots own --accept");
    sandbox.expect(&run, 0, &["The client does not ask for drain"]);
    for capability in ["drain", "client"] {
        sandbox.expect(&format!("{run} --require {capability}"), 1, &["asked reference for drain in no selected case"]);
    }
}

#[cfg(unix)]
#[test]
fn a_case_that_differs_between_repeats_is_red() {
    let sandbox = Sandbox::new();
    let harness = shlex::try_quote(env!("CARGO_BIN_EXE_mtp-conformance")).unwrap();
    let fault = "$(mkdir seen 2>/dev/null || echo --fault hides-the-run-id)";
    sandbox.write("driver", format!("exec {harness} reference-client {fault}"));
    let run = "run --target reference --client 'sh driver' --scenario zero-results/no-tests --repeat 2 --jobs 1";
    sandbox.expect(
        run,
        1,
        &["did not come out the same in every repeat", "client.run-id-known: ", "actual    fail: ", "--repeat 2"],
    );
}

#[test]
fn another_walk_may_show_known_gaps_that_the_default_one_does_not() {
    let run = "run --target mstest@4.5.3 --scenario repeated-runs/random-walk --seed 8 --steps 20";
    Sandbox::new().expect(run, 0, &["--seed 8", "known gap    finality.explicit"]);
}

#[test]
fn the_prototype_meets_what_the_release_does_not() {
    let run = "run --target mstest-drain@4.5.1 --require drain,finality";
    let cases = "noncooperative-abort/timeout-attribute,stop-after-final-failure/unannotated";
    Sandbox::new().expect(&format!("{run} --scenario {cases}"), 0, &["(prototype): 2 cases pass"]);
}

#[test]
fn the_official_client_has_snapshots_for_its_default_targets() {
    Sandbox::new().expect("run --client official --scenario zero-results/no-tests", 0, &["via official"]);
}

#[test]
fn lost_evidence_is_red_and_said_once() {
    let client = if cfg!(windows) { "cmd /c exit" } else { "true" };
    let arguments = format!("run --target reference --client '{client}' --scenario zero-results/no-tests");
    let text = Sandbox::new().expect(&arguments, 1, &["unknown"]);
    assert!(text.lines().count() < 20, "{text}");
}

#[test]
fn a_run_that_never_starts_leaves_the_last_report() {
    let sandbox = Sandbox::new();
    sandbox.expect("run --target reference --scenario zero-results/no-tests", 0, &[]);
    sandbox.expect("run --target mstest@4.5.3 --feed nowhere", 2, &["nowhere"]);
    assert_eq!(sandbox.report("reports/latest").cases.len(), 1);
}

#[test]
fn a_host_with_fixtures_is_checked_like_any_app() {
    let sandbox = Sandbox::new();
    exits_with(0, sandbox.harness("check").args([env!("CARGO_BIN_EXE_mtp-conformance"), "--", "reference-host"]));
}

#[test]
fn a_saved_history_is_judged_by_its_events_alone() {
    let sandbox = Sandbox::new();
    sandbox.expect("run --target reference --scenario zero-results/no-tests --out out", 0, &[]);
    let history = sandbox.read(&format!("out/{}", sandbox.report("out").cases.remove(0).history.unwrap()));
    for (text, code, says) in [
        (format!("\u{feff}{}", history.replace('\n', "\r\n\r\n")), 0, "Passed"),
        (history.replace(r#""changes":null"#, r#""changes":[]"#), 1, "today's protocol is broken: run.end-marker"),
        (history[..history.len() - 9].to_owned(), 1, "ends before its last event"),
    ] {
        sandbox.write("saved.jsonl", text);
        sandbox.expect("judge saved.jsonl", code, &[says]);
    }
}

#[test]
fn shards_merge_into_the_whole_and_none_may_be_missing() {
    let sandbox = Sandbox::new();
    let run = "run --target reference --scenario stop-racing-completion --require drain";
    for options in ["--out whole", "--shard 1/2 --out one", "--shard 2/2 --out two"] {
        sandbox.expect(&format!("{run} {options}"), 0, &[]);
    }
    sandbox.expect("merge two --out all", 2, &["1/2"]);
    sandbox.expect("run --target reference --scenario zero-results --shard 1/2 --out other", 0, &[]);
    sandbox.expect("merge other two --out all", 2, &["selected different cases"]);
    sandbox.expect("merge two one --out all", 0, &["Passed: no behaviour changed. 6 cases pass"]);
    sandbox.expect("compare whole all", 0, &[]);
    sandbox.expect("compare whole one", 1, &["stop-racing-completion/in-last-test"]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_a_partial_report_that_is_never_green() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.harness("run --target reference --jobs 1 --out out").spawn().unwrap();
    let mut progress = BufReader::new(run.stderr.take().unwrap()).lines().map(Result::unwrap);
    progress.find(|line| line.starts_with("[1/")).unwrap();
    crate::support::send(mtp_conformance::process::Signal::SIGINT, &run);
    assert_eq!(run.wait_with_output().unwrap().status.code(), Some(130));

    let report = sandbox.report("out");
    let has = |status| report.cases.iter().any(|case| case.status == status);
    assert!(report.interrupted && has(CaseStatus::Conforms) && has(CaseStatus::NotRun) && !has(CaseStatus::Failed));
    assert_has(sandbox.read("out/junit.xml"), "NOT RUN");
    exits_with(1, &mut sandbox.harness("compare out out"));
}
