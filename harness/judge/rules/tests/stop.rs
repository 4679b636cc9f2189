//! What a stop does.

use super::check;
use crate::contract::clause::Clause::*;

#[test]
fn no_work_starts_after_the_stop_has_taken_effect() {
    let table = "> run A Slot1 Slot2; test Slot1 started; > stop A; test Slot1 signalled; test Slot1 cancelled;
            < answer A => pass
        | > run A Slot1 Slot2; test Slot1 started; > stop A; test Slot1 signalled; test Slot1 cancelled => nothing
        | > run A Slot1; test Slot1 started; > stop A; test Slot1 signalled; test Slot1 cancelled; < answer A => nothing
        | > run A Slot1 Skipped; test Slot1 started; > stop A; test Slot1 signalled; < answer A => nothing
        | > run A Slot1 Slot2; test Slot1 started; > stop A; test Slot1 passed; test Slot2 ran; < answer A => nothing
        | > run A Slot1 Slot2; test Slot1 started; !> stop A; !test Slot1 signalled; test Slot1 passed;
            !test Slot2 started => a test started
        | > run A Slot1 Slot2; start-hook ran; > stop A; start-hook signalled; test Slot1 ran; < answer A => pass
        | > run A Slot1 Slot2; start-hook ran; consumer X started; > stop A; start-hook signalled; consumer X passed;
            test Slot1 ran; < answer A => pass
        | > run A Retried; test Retried started; !> stop A; !test Retried signalled; test Retried failed;
            !test Retried started => a further attempt
        | > run A Rows; test Rows started; !> stop A; !test Rows signalled; test Rows passed; !test Rows started
            => a further row
        | > run A Rows; class-init Serial started; !> stop A; !class-init Serial signalled; class-init Serial passed;
            !test Rows started => a test started
        | > run A Retried; class-init Serial started; !> stop A; !class-init Serial signalled;
            class-init Serial passed; !test Retried started => a test started
        | > run A Rows; test Rows started; > stop A; test Rows signalled; test Rows passed; < answer A => pass";
    check(StopNoNewWork, "ready; discovered", table);
}

#[test]
fn running_tests_are_signalled() {
    let table = "test Slot1 working; > stop A; test Slot1 signalled => pass
        | !test Slot1 working; !> stop A; !expired signal => did not fire
        | test Slot1 working; > stop A; expired watch => nothing
        | test Slot1 working; expired signal; > stop A => nothing
        | test Slot1 working; > stop A; test Slot1 passed; expired signal => nothing
        | test Slot1 working; test Slot1 passed; > stop A; test Slot1 signalled => nothing
        | test Slot1 working; test Slot1 signalled; > stop A => nothing
        | > stop A; test Slot1 working; expired signal => nothing
        | test Slot1 working; expired signal => nothing";
    check(StopSignalsRunning, "ready; discovered; > run A Slot1; test Slot1 started", table);
}

#[test]
fn a_stop_touches_no_other_request() {
    let table = "> run B Other; test Other started; > stop A; test Other passed; < answer B => pass
        | > run B Other; > stop A => nothing
        | > run B Other; < error B -32600; > stop A => pass
        | > run B Other; < answer B; > stop A => nothing
        | > run B Other; test Other ran; < error B -32603; > stop A => nothing
        | > run B Other; > stop B; > stop A; < error B -32800; < error A -32800 => nothing
        | > run B Other; !> stop A; !< error B -32603 => failed after the stop
        | !> run B Other; test Other started; !> stop A; !test Other signalled => fired another run's token
        | > run B ShortTimeout; test ShortTimeout started; > stop A; test ShortTimeout signalled; < answer B => pass
        | !> discover B; !> stop A; !< error B -32800 => ended another request";
    check(StopIsolated, "ready; discovered; > run A Slot1; test Slot1 started", table);
}

#[test]
fn a_late_stop_changes_nothing() {
    let table = "< answer A; > stop A; > run B; < answer B => pass
        | < answer A; > stop A => nothing
        | > stop A; < error A -32800; > run B; < answer B => nothing
        | !< answer A stopped; !> stop A => was said to be stopped
        | < answer A; !> stop A; !> run B; !< error B -32800 => ended another request
        | < answer A; > run B; < error B -32800; > stop A => nothing
        | < answer A; > stop A; > run B; > stop B; < error B -32800 => nothing";
    check(StopLateIsNormal, "ready; > run A", table);
}

#[test]
fn the_status_is_truthful() {
    let table = "> stop A; < answer A stopped => pass
        | > stop A; < error A -32800 => pass
        | > stop A; < error A -32603 => nothing
        | !> stop A; !< answer A completed => said completed
        | test Slot1 started; !> stop A; !test Slot1 signalled; test Slot1 cancelled; !< answer A => said completed
        | test Slot1 ran; test-cleanup ran; end-hook ran; < answer A completed => nothing
        | test Slot1 ran; test-cleanup ran; end-hook ran; !< answer A stopped => no stop was requested
        | !< error A -32800 => no stop was requested
        | > run B everything; test Slot1 ran; !< error A -32800 => no stop was requested
        | test Slot1 ran; test-cleanup ran; > stop A; start-hook signalled; end-hook ran; < answer A completed => pass
        | test Slot1 ran; test-cleanup ran; !> stop A; !start-hook signalled; end-hook ran; !< answer A stopped
            => all of the work had been done
        | test Slot1 ran; test-cleanup ran; > stop A; end-hook ran; < answer A stopped => pass
        | test Slot1 ran; test-cleanup ran; > stop A; start-hook signalled; < answer A stopped => pass
        | test Slot1 ran; > stop A; start-hook signalled; end-hook ran; < answer A stopped => pass
        | > stop A; start-hook signalled; end-hook ran; < answer A stopped => pass
        | test Slot1 ran; test-cleanup ran; end-hook ran; > run B Other; > stop A; start-hook signalled;
            < answer A stopped => pass";
    check(StopStatusTruthful, "ready; discovered; > run A Slot1; start-hook ran", table);
}
