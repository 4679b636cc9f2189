//! New failures, known gaps, fixes and other changes, in every format.

use mtp_conformance::internals::Clause::{DrainEndHooks, DrainQuiescent, RunEndMarker};
use mtp_conformance::internals::Verdict::{Fail, Pass};
use mtp_conformance::internals::{
    Capability, CaseReport, ChangeKind, Expectation, RunReport, Snapshots, compare, decide, has_changes_to_accept,
    summary,
};
use serde_json::{Value, json};

use super::sample::{MSTEST, before_and_after, case, decided, draining, report, saved, sending, uncoloured, with};
use crate::support::assert_has;

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert_has(text, part));
    assert!(parts.iter().map(|part| text.find(part)).is_sorted(), "expected {parts:?} in order in:\n{text}");
}

/// What `run` and `compare` print for cases that were one way and are now another.
fn printed(pairs: impl Iterator<Item = (CaseReport, CaseReport)>) -> [String; 2] {
    let (before, after): (Vec<_>, Vec<_>) = pairs.map(|(old, new)| (old.clone(), decided(new, &old))).unzip();
    let (before, after) = (report(before), report(after));
    [summary(&after, ""), compare(&before, &after).unwrap().terminal("")].map(|text| uncoloured(&text))
}

#[test]
fn a_failed_run_shows_each_change_and_what_to_do_next() {
    let [_, after] = before_and_after();
    insta::assert_snapshot!(uncoloured(&summary(&after, "out")), @r#"
    FAIL  mstest@4.5.3  b/broken   new failure
          drain.end-hooks: per-request end hooks run before the response
            expected  pass
            actual    fail: test code ran on
            event 9   → $/cancelRequest id=3
            event 16  ← response id=3, error -32800
            event 18  marker IgnoresToken.ended
          known gaps: drain.quiescent
          snapshot  mstest/builtin/4.5.3/protocol__stopped-run.snap
          host log  out/mstest@4.5.3/b/broken.log
          history   out/mstest@4.5.3/b/broken.jsonl
          rerun     mtp-conformance run --target mstest@4.5.3 --scenario b/broken

    FAIL  mstest@4.5.3  b/fixed   fix
          rpc.string-id: a request with a string ID gets a response with that string
            expected  fail: test code ran on
            actual    pass
          snapshot  mstest/builtin/4.5.3/protocol__stopped-run.snap
          host log  out/mstest@4.5.3/b/fixed.log
          history   out/mstest@4.5.3/b/fixed.jsonl
          rerun     mtp-conformance run --target mstest@4.5.3 --scenario b/fixed

    FAIL  mstest@4.5.3  b/renamed   other change
          the JSON-RPC message "Retried failed" changed
            expected  "retry.is-superseded": true
            actual    "retry.is_superseded": true    event 16
          snapshot  mstest/builtin/4.5.3/protocol__stopped-run.snap
          host log  out/mstest@4.5.3/b/renamed.log
          history   out/mstest@4.5.3/b/renamed.jsonl
          rerun     mtp-conformance run --target mstest@4.5.3 --scenario b/renamed

    mstest@4.5.3: 1 case has a new failure, 1 has a fix, and 1 changed in another way. 1 case shows a known gap.
      Reuse after a stop: no. The host does not advertise drain. After a stop, code keeps running once
        the host has answered (1 case), and the end hooks of extensions are skipped, late or repeated
        (2 cases).
      new failure  drain.end-hooks    1 case, as in b/broken
      fix          rpc.string-id      1 case, as in b/fixed
      Known gaps remain in 2 clauses, which the report lists.

    Failed. 1 case has a new failure, 1 has a fix, and 1 changed in another way. 1 case shows a known gap.
      If this is a mistake, fix it, and run the case again:
        mtp-conformance run --target mstest@4.5.3 --scenario b/broken
      If the new behaviour is intended, accept it, and commit the snapshots:
        mtp-conformance run --accept
    report  out/index.html
    "#);
}

#[test]
fn every_format_tells_the_kinds_apart_and_starts_with_the_new_failure() {
    let [before, after] = before_and_after();
    let junit = saved(&after, "junit.xml");
    assert_in_order(&junit, &[r#""new-failure""#, r#"type="fix""#, r#""other-change""#, r#""known-gap""#]);
    let messages =
        ["FAIL: new failure: drain.end-hooks", "FAIL: fix: rpc.string-id", "FAIL: other change", "KNOWN GAP:"];
    assert_in_order(&junit, &messages);
    assert_in_order(&saved(&after, "results.trx"), &messages);

    let rows =
        ["| ❌ new failure | `drain.end-hooks", "| ✅ fix | `rpc.string-id", "| 🔀 other change | `the JSON-RPC"];
    let markdown = saved(&after, "summary.md");
    assert_in_order(&markdown, &[&rows[..], &["Reuse after a stop", "--accept", "### Details"]].concat());
    assert_has(&markdown, "| ⚠️ known gap | `drain.end-hooks` | 1 case | `b/gap`");
    assert_has(&markdown, "| ⚠️ known gap | `drain.quiescent` | 1 case | `b/broken`");
    assert_in_order(&compare(&before, &after).unwrap().markdown(), &rows);

    let json: Value = serde_json::from_str(&saved(&after, "report.json")).unwrap();
    let causes = json["causes"].as_array().unwrap().iter().map(|cause| json!([cause["kind"], cause["cases"]]));
    assert_eq!(Value::from_iter(causes), json!([["new-failure", [3]], ["fix", [2]], ["other-change", [1]]]));
    assert_eq!(json["cases"][3]["changes"][0]["about"], json!({ "clause": "drain.end-hooks" }));
    assert_eq!(serde_json::from_value::<RunReport>(json).unwrap(), after);
}

#[test]
fn a_clause_that_fails_for_one_reason_is_said_once() {
    let pairs = (0..41).map(|number| {
        let of = |verdict| case(MSTEST, &format!("a/{number:02}"), &[(RunEndMarker, verdict)]);
        let broken = with(of(Fail), |case| {
            case.judgement.transcript.push(format!("line {number}"));
            case.judgement.clauses[0].reason = if number == 7 { "there were two" } else { "there was none" }.into();
        });
        (of(Pass), broken)
    });
    for text in printed(pairs) {
        assert_eq!(text.matches("FAIL").count(), 2, "{text}");
        assert_in_order(&text, &["there was none", "40 cases: this one, a/01, a/02 and 37 more", "there were two"]);
    }
}

#[test]
fn a_member_that_changes_in_many_messages_is_said_once() {
    let pairs = (0..40).map(|number| {
        let of = |member| {
            sending(case(MSTEST, &format!("a/{number}"), &[(RunEndMarker, Pass)]), &format!("kind {number}"), member)
        };
        (of("error.message"), of("error.massage"))
    });
    for text in printed(pairs) {
        assert_eq!(text.matches("FAIL").count(), 1, "{text}");
        assert_in_order(
            &text,
            &[r#"expected  "error.message""#, r#""error.massage": true    event 16"#, "40 cases: this"],
        );
    }
}

#[test]
fn a_common_cause_hides_no_rare_one() {
    let pairs = (0..5).map(|number| {
        let of = |verdict, member| {
            sending(case(MSTEST, &format!("a/{number}"), &[(RunEndMarker, verdict)]), "response", member)
        };
        (of(Pass, "usual"), of(Fail, if number == 3 { "rare" } else { "usual" }))
    });
    for text in printed(pairs) {
        assert_in_order(&text, &["5 cases: this one", r#""rare": true"#]);
        assert_eq!(text.matches("run.end-marker: the end marker").count(), 1, "{text}");
    }
}

#[test]
fn a_gap_is_new_only_if_the_snapshot_lacks_it_or_the_host_negotiated_it() {
    let gap = || case(MSTEST, "protocol/stopped-run", &[(DrainQuiescent, Fail)]);
    let snapshots = Snapshots::default().accepting([&gap()]);
    let result = |mut case: CaseReport, snapshots, require: &[Capability]| {
        decide(&mut case, Expectation::Snapshot(snapshots), require);
        (case.result_name(), has_changes_to_accept(&case))
    };
    let none = Snapshots::default();
    assert_eq!(result(gap(), &snapshots, &[]), ("known gap", false));
    assert_eq!(result(gap(), &snapshots, &[Capability::Drain]), ("required gap", false));
    assert_eq!(result(gap(), &none, &[]), ("not compared", true));
    assert_eq!(result(draining(gap()), &snapshots, &[]), ("new failure", false));
    assert_eq!(result(draining(gap()), &none, &[]), ("new failure", false));
}

#[test]
fn beside_a_new_failure_nothing_is_a_fix() {
    let of = |quiescent, hooks| case(MSTEST, "a/b", &[(DrainQuiescent, quiescent), (DrainEndHooks, hooks)]);
    let changes = decided(of(Pass, Fail), &of(Fail, Pass)).changes;
    assert_eq!(Vec::from_iter(changes.iter().map(|it| it.kind)), [ChangeKind::NewFailure, ChangeKind::OtherChange]);
}
