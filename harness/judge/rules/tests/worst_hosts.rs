//! Hosts and clients that do as little as a lenient reading of a clause would let them.

use super::{check, weighs};
use crate::contract::clause::Clause::*;
use crate::contract::verdict::Verdict::{NotApplicable, Pass};

#[test]
fn a_discovery_and_a_later_clean_run_lend_no_pass() {
    let discovery = "ready; > discover D everything; data-source ran; < update D Slot1:discovered; < end D; < answer D";
    let clean = "> run B Slot1; test Slot1 ran; < update B Slot1:passed; < end B; < answer B";
    let unanswered = format!("{discovery}; > run A Slot1; > stop A; closed; host 2; ready; {clean}");
    for clause in [DrainQuiescent, DrainResultsKept, RunEndMarker, RunIdExact, RunLastState, RpcRequestServed] {
        weighs(&format!("{discovery}; {clean}"), clause, Pass, "");
        weighs(&unanswered, clause, NotApplicable, "not exercised by the request that the case is about");
    }
}

#[test]
fn a_corrupt_frame_ends_no_other_obligation() {
    let start = "ready drain; discovered";
    let running = "> run A Slot1; invalid host; !test Slot1 started; !< answer A completed => test code was running";
    check(DrainQuiescent, start, running);
    check(RpcOneResponse, start, "!> run A; invalid host; !expired progress => no response in time");
    check(RunEndMarker, start, "!> run A; invalid host; !< answer A => no end marker");
}

#[test]
fn uids_are_unique_within_a_discovery() {
    let table = "> discover A everything; < update A a:discovered b:discovered; < answer A => pass
        | > discover A everything; !< update A a:discovered; !< update A a:discovered; < answer A => one UID
        | > run A everything; < update A a:passed a:failed; < answer A => nothing";
    check(RunUidsUnique, "ready", table);
}

#[test]
fn every_test_gets_a_last_state_and_keeps_it() {
    let table = "> run A Slot1; < update A Slot1:in-progress Slot1:passed Slot1:failed; < answer A => pass
        | > run A everything; !< update A a:in-progress; !< answer A => was begun
        | !> run A Slot1; !< answer A => got no result
        | !> run A everything; test Slot1 ran; !< answer A => got no result
        | > run A Slot1; !< update A Slot1:passed; !< update A Slot1:skipped; < answer A => taken back
        | > run A Retried; !< update A Retried:failed:1:superseded; !< answer A => superseded
        | > run A Slot1; < update A Slot1:in-progress; > stop A; < answer A => skip: ended early";
    check(RunLastState, "ready; discovered", table);
}

#[test]
fn a_valid_request_is_served() {
    let table = "> run A; < answer A => pass
        | !> run A; !< error A -32603 => got error -32603
        | !> run A; < update A a:passed; !< error A -32603 => got error -32603
        | !> run A; !< error A -32800 => got error -32800
        | > run A; class-init Serial threw; < error A -32603 => skip: allowed to fail
        | provoking; >> run A malformed; < error A -32602 => nothing";
    check(RpcRequestServed, "ready", table);
}

#[test]
fn a_cleanup_that_throws_is_visible() {
    let table = "class-cleanup Serial threw; < update A Slot1:failed; < answer A => pass
        | class-cleanup Serial threw; < error A -32603 => pass
        | class-cleanup Serial started; !class-cleanup Serial failed; !< answer A => no failure was reported";
    check(RunCleanupFailureVisible, "ready; discovered; > run A Slot1; test Slot1 ran; < update A Slot1:passed", table);
}

#[test]
fn cleanups_run_once_and_in_order_unless_they_are_abandoned() {
    let table = "class-cleanup Serial started; < answer A completed unusable => pass
        | class-cleanup Serial ran; !test-cleanup ran; assembly-cleanup ran; < answer A => more often than tests
        | class-cleanup Serial started; !assembly-cleanup ran; !class-cleanup Serial passed; < answer A
            => before class-cleanup had ended
        | class-cleanup Serial ran; !assembly-cleanup ran; !assembly-cleanup ran; < answer A => ran twice";
    let start = "ready drain; discovered; > run A Slot1; assembly-init ran; class-init Serial ran; test Slot1 ran";
    check(DrainFixtureCleanup, &format!("{start}; test-cleanup ran"), table);
}

#[test]
fn a_status_and_a_refusal_of_reuse_mean_what_they_say() {
    let start = "ready drain; discovered; > run A Slot1; class-init Serial ran; test Slot1 ran; test-cleanup ran";
    let table = "!< answer A stopped => said stopped | !> stop A; !< answer A completed => had been cut short";
    check(StopStatusTruthful, start, table);
    let relapse = "!< answer A completed unusable; > run B; !< answer B completed => reusable after not reusable";
    check(DrainQuiescent, start, relapse);
}

#[test]
fn a_timeout_exempts_only_a_test_that_was_paused_and_never_makes_a_pass() {
    let table = "test ShortTimeout started paused; < update A ShortTimeout:timed-out; < answer A => pass
        | test ShortTimeout started; !test ShortTimeout passed; !< update A ShortTimeout:timed-out; < answer A
            => had not failed
        | test ShortTimeout started paused; test ShortTimeout signalled; !test ShortTimeout passed;
            !< update A ShortTimeout:passed; < answer A => reported as passed";
    check(DrainNoFabricatedOutcome, "ready; discovered; > run A ShortTimeout", table);
    let quick = "> run A LongTimeout; test LongTimeout ran; !< answer A completed unusable => said not reusable";
    check(DrainReusableWhenQuiet, "ready drain; discovered", quick);
}

#[test]
fn a_crash_is_no_deadline() {
    let table = "intervened crash; outcome A aborted => pass
        | !intervened crash; !outcome A aborted deadline => reported as a deadline";
    check(ClientFailureSurfaces, "ready; ask A; > run A", table);
}

#[test]
fn a_capability_that_is_false_or_unknown_is_not_negotiated_and_no_error() {
    for value in ["false", "null", "7", r#""later""#, "{}"] {
        let testing = format!(r#"{{"cancellationDrain":{value},"outcomeFinality":{value}}}"#);
        let text = format!(
            r#"launched; connected; > init drain finality; < {{"id":1,"result":{{"capabilities":{{"testing":{testing}}}}}}}"#
        );
        weighs(&text, FrameWellFormed, Pass, "");
        assert_eq!(super::Literal::new(&text).history().hosts[0].negotiated, Default::default());
    }
}
