//! What the library makes of capabilities, nodes and errors.

use super::*;

const IS_FINAL: &str = "outcome.is-final";
const IS_SUPERSEDED: &str = "retry.is-superseded";

#[test]
fn a_capability_that_is_false_or_unknown_is_not_negotiated() {
    let all = |drain: &Value, finality: &Value, isolation: &Value| {
        let testing = json!({ "cancellationDrain": drain, "outcomeFinality": finality, "requestIsolation": isolation });
        json!([[greeting(testing)]])
    };
    let (yes, nothing) = (json!(true), "Drain = False, Finality = None, RequestIsolation = False");
    for value in [json!(false), json!(null), json!("later"), json!({ "explicit": 1 })] {
        check("Negotiate", all(&value, &value, &yes), &[nothing]);
    }
    let everything = "Drain = True, Finality = UnlessSuperseded, RequestIsolation = True";
    check("Negotiate", all(&yes, &json!("unless-superseded"), &yes), &[everything]);
    check("Negotiate", all(&yes, &yes, &json!(1)), &["Drain = True, Finality = None, RequestIsolation = False"]);
}

#[test]
fn a_test_with_no_outcome_is_neither_final_nor_a_failure() {
    let states = ["failed", "error", "timed-out", "canceled", "cancelled", "discovered", "in-progress", "later"];
    let greeting = greeting(json!({ "outcomeFinality": "unless-superseded" }));
    let script = json!([[greeting], [update(states.map(|state| node(state, state))), response(json!({}))]]);
    let results = ["Failed final", "Error final", "TimedOut final", "canceled Canceled.", "cancelled Canceled."];
    check("ListResults", script, &[&results[..], &["failures: failed error timed-out."]].concat());
}

#[test]
fn a_failure_that_is_not_final_stands_only_in_a_completed_run() {
    let failures = update([
        node("plain", "failed"),
        marked("retried", "failed", IS_SUPERSEDED, true),
        marked("open", "failed", IS_FINAL, false),
        marked("last", "failed", IS_SUPERSEDED, false),
        marked("sure", "failed", IS_FINAL, true),
    ]);
    let results = ["plain Failed.", "retried Failed.", "open Failed.", "last Failed final", "sure Failed final"];
    for (status, standing) in [("completed", "failures: plain last sure."), ("stopped", "failures: last sure.")] {
        let script = json!([[with_drain()], [failures, completion(status, true)]]);
        check("ListResults", script, &[&results[..], &[standing]].concat());
    }
}

#[test]
fn a_node_has_its_details() {
    let detailed = |file: &str| {
        json!({
            "uid": "u", "display-name": "Name", "node-type": "group", "execution-state": "discovered", "traits": [{ "a": "b" }],
            "retry.attempt": 2, "time.duration-ms": 1500, "error.message": "Why", "error.stacktrace": "Where",
            "location.type": "T", "location.method": "M", "location.file": file, "location.line-start": 14,
        })
    };
    let script = json!([[with_drain()], [update([detailed("a.cs"), detailed("b.cs")]), completion("completed", true)]]);
    let first = "IsGroup = True, State = Discovered, IsFinal = False, IsSuperseded = False, Attempt = 2, \
        Duration = 00:00:01.5000000, ErrorMessage = Why, ErrorStackTrace = Where, TypeName = T, MethodName = M, \
        FilePath = a.cs, Line = 14";
    check("Discover", script, &[first, "TypeName = T, MethodName = M, FilePath = b.cs"]);
}

#[test]
fn an_error_costs_the_host_unless_the_request_never_began() {
    for (greeting, code, reuse) in [
        (with_drain(), -32010, "Reusable"),
        (with_drain(), -32011, "Reusable"),
        (with_drain(), -32012, "No"),
        (with_drain(), -32013, "Reusable"),
        (with_drain(), -32800, "No"),
        (without_drain(), -32602, "Unknown"),
        (without_drain(), -32010, "No"),
    ] {
        let (outcome, message) = (format!("Aborted, stop None, reuse {reuse},"), format!("error {code}: No."));
        check("Run", json!([[greeting], [error(code)]]), &[&outcome, "Rejected", &message]);
    }
}

#[test]
fn failures_that_follow_a_stop_are_told_from_those_before_it() {
    let failure = |uid| update([marked(uid, "failed", "outcome.is-final", true)]);
    let script = json!([[with_drain()], [failure("a")], [failure("b"), completion("stopped", true)]]);
    check("ListFailuresAroundAStop", script, &["failures: a b.", "before the stop: a."]);

    let never_stopped = json!([[without_drain()], [update([node("a", "failed")]), response(json!({}))]]);
    check("ListFailuresAroundAStop", never_stopped, &["failures: a.", "before the stop: a."]);
}
