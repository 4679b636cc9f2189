//! Which results are delivered, and which are final.

use super::check;
use crate::contract::clause::Clause::*;

const STARTED: &str = "ready drain; discovered; > run A everything";

#[test]
fn finished_results_are_delivered() {
    let table = "test Slot1 ran; < update A Slot1:passed; < answer A => pass
        | test Slot1 ran; < update A Slot1:failed; < answer A => pass
        | test Slot1 started; test Slot1 cancelled; < answer A => nothing
        | test Slot1 started; < answer A; test Slot1 passed => nothing
        | test LongTimeout started; !test LongTimeout passed; !< answer A => was not delivered
        | test Slot1 started; !> stop A; !test Slot1 passed; !< answer A; < update A Slot1:passed => was not delivered
        | test Slot1 started; !test Slot1 failed; < update A Slot1:passed; !< answer A => a test failed
        | test Slot1 started; !test Slot1 passed; < update A Slot1:cancelled; !< answer A => a test finished
        | test Rows ran; test Rows started; !test Rows passed; < update A Rows:passed; !< answer A => a test finished
        | test Retried threw; test Retried ran; < update A Retried:passed; < answer A => pass
        | test Retried threw; < answer A => nothing
        | test Retried threw; test Retried started; !test Retried passed; < update A Retried:failed:superseded;
            !< answer A => a test finished";
    check(DrainResultsKept, STARTED, table);
}

#[test]
fn no_outcome_is_made_up() {
    let table = "test Slot1 started; test Slot1 cancelled; < update A Slot1:cancelled; < answer A => pass
        | test Slot1 ran; < update A Slot1:passed; < answer A => nothing
        | test Slot1 threw; < update A Slot1:failed; < answer A => nothing
        | !< update A Slot1:passed; < answer A => reported as passed
        | test Slot1 started; !< update A Slot1:passed; < answer A; !test Slot1 passed => reported as passed
        | test Slot1 started; !test Slot1 cancelled; !< update A Slot1:failed; < answer A => had not failed
        | test Slot1 threw; test Other started; !test Other passed; !< update A Other:error; < answer A => as failed
        | end-hook ran; !< update A Slot1:failed; < answer A => had not failed
        | test Slot1 ran; class-cleanup Serial threw; < update A Slot1:failed; < answer A => nothing
        | test ShortTimeout started paused; < update A ShortTimeout:failed; < answer A => pass
        | test Retried started; !test Retried failed; !< update A Retried:failed; < answer A => unfinished retry
        | test Retried started; !test Retried passed; !< update A Retried:failed; < answer A => had not failed
        | test Retried threw; < update A Retried:failed:superseded; < answer A => pass
        | test Retried threw; < update A Retried:failed:open; < answer A => pass
        | test Retried threw; test Retried threw; test Retried threw; < update A Retried:failed; < answer A => nothing
        | test Rows threw; < update A Rows:failed; < answer A => pass";
    check(DrainNoFabricatedOutcome, STARTED, table);
}

#[test]
fn a_consumer_can_tell_what_is_final() {
    let table = "ready explicit; > run A; < update A Slot1:passed:final Slot2:skipped => pass
        | ready explicit; > run A; !< update A Slot1:passed => negotiated explicit finality
        | ready unless-superseded; > run A; < update A Slot1:failed => pass
        | ready; > run A; < update A Slot1:passed => nothing
        | ready; > run A; < update A Slot1:failed:last => pass
        | ready; > run A; < update A Slot1:failed:final => pass
        | ready; > run A; !< update A Slot1:failed => nothing says
        | > init; > run A; < update A Slot1:failed => skip: did not opt in";
    check(FinalityExplicit, "", table);
}

#[test]
fn a_final_result_stands() {
    let table = "< update A Slot1:failed:1:superseded Slot1:passed:2:last => pass
        | < update A Slot1:failed:1:superseded => nothing
        | < update A Slot1:skipped:final Slot2:passed => nothing
        | < update A Rows:passed:final Rows:failed:final => pass
        | < update A Rows:passed:1:last Rows:failed:1:last => pass
        | < update A Slot1:passed:2:last Slot1:failed:1:superseded => pass
        | !< update A Slot1:failed:final; !< update A Slot1:passed:2 => a further attempt followed
        | !< update A Retried:failed:final; !< update A Retried:passed:final => two final attempts
        | test Retried threw; !< update A Retried:failed:final; !test Retried started => a further attempt followed
        | test Retried threw; < update A Retried:failed:final => pass
        | test Retried ran; class-cleanup Serial threw; < update A Retried:passed:final Retried:failed:final => pass";
    check(FinalityNeverRevised, STARTED, table);
}

#[test]
fn attempts_arrive_in_order_and_marked() {
    let table = "< update A Slot1:failed:1:superseded Slot1:passed:2 => pass
        | < update A Slot1:passed:2:last Slot1:failed => nothing
        | < update A Rows:passed:1 Rows:passed:1 Rows:in-progress:2 => nothing
        | !< update A Slot1:passed:2; !< update A Slot1:failed:1:superseded => out of order
        | !< update A Slot1:failed; !< update A Slot1:passed:2 => was not marked
        | < update A Slot1:failed:superseded; !< update A Slot1:failed; !< update A Slot1:passed:2 => was not marked
        | test Retried threw; test Retried ran; !< update A Retried:failed; !< update A Retried:passed => not marked
        | end-hook ran; !< update A Retried:failed; !< update A Retried:passed => not marked
        | test Retried threw; test Retried ran; < update A Retried:passed Retried:cancelled => pass
        | test Retried threw; test Retried ran => nothing
        | test Retried ran; < update A Retried:passed => nothing";
    check(FinalityAttemptOrder, STARTED, table);
}
