//! A real host's history, rewritten as a proxy in front of that host would have made it.

use mtp_conformance::internals::{
    CaseReport, CaseStatus, Expectation, History, RunReport, Snapshots, compare, decide, failure, judge,
};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_has};

/// Replaces each result that a host sends. It is also given the client's capabilities.
type Proxy = fn(Value, &Value) -> Vec<Value>;

fn behind(proxy: Proxy, history: &str) -> String {
    let mut capabilities = Value::Null;
    let lines = history.lines().map(|line| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        if let Some(testing) = record.pointer("/event/frame/json/params/capabilities/testing") {
            capabilities = testing.clone();
        }
        if let Some(Value::Array(changes)) = record.pointer_mut("/event/frame/json/params/changes") {
            let is_result = |change: &Value| change["node"]["time.duration-ms"].is_number();
            let rewritten = |change| if is_result(&change) { proxy(change, &capabilities) } else { vec![change] };
            *changes = changes.drain(..).flat_map(rewritten).collect();
        }
        format!("{record}\n")
    });
    lines.collect()
}

#[track_caller]
fn fails_run_and_compare(scenario: &str, proxy: Proxy, shows: &str) {
    let sandbox = Sandbox::new();
    sandbox.expect(&format!("run --target mstest@4.5.3 --scenario {scenario} --out out"), 0, &[]);
    let baseline = sandbox.report("out");
    let history = behind(proxy, &sandbox.read(&format!("out/{}", baseline.cases[0].history.as_ref().unwrap())));
    let judgement = judge(History::read(history.as_bytes()).unwrap());
    let mut case = CaseReport { judgement, ..baseline.cases[0].clone() };
    decide(&mut case, Expectation::Snapshot(&Snapshots::bundled()), &[]);
    assert_eq!(case.status, CaseStatus::Failed);
    assert_has(failure(&case, ""), shows);

    let candidate = RunReport { cases: vec![case], ..baseline.clone() };
    let comparison = compare(&baseline, &candidate).unwrap();
    assert!(!comparison.passed());
    assert_has(comparison.terminal(""), shows);
}

fn with(mut change: Value, member: &str, value: &str) -> Value {
    change["node"][member] = json!(value);
    change
}

#[test]
fn a_wrong_display_name() {
    let proxy: Proxy = |change, _| vec![with(change, "display-name", "Wrong")];
    fails_run_and_compare("protocol/fast-test", proxy, r#""display-name": "Wrong""#);
}

#[test]
fn a_pass_that_is_then_skipped() {
    let proxy: Proxy = |change, _| vec![change.clone(), with(change, "execution-state", "skipped")];
    fails_run_and_compare("protocol/fast-test", proxy, "run.last-state");
}

#[test]
fn failures_that_only_a_stateful_client_loses() {
    let proxy: Proxy = |change, client| {
        let is_dropped = client["isStateful"] == true && change["node"]["execution-state"] == "failed";
        if is_dropped { vec![] } else { vec![change] }
    };
    fails_run_and_compare("real-clients/stryker", proxy, "run.last-state");
}

#[test]
fn an_expired_timeout_that_passes() {
    let proxy: Proxy = |change, _| vec![with(change, "execution-state", "passed")];
    fails_run_and_compare("noncooperative-abort/timeout-expired", proxy, "ShortTimeout passed");
}
