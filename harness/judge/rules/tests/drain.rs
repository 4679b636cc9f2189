//! What must have happened by the response, and by a tool's switch.

use super::check;
use crate::contract::clause::Clause::*;

const STARTED: &str = "ready drain; discovered; > run A Slot1 Other";

#[test]
fn a_draining_host_reports_a_completion() {
    let table = "ready drain; > run A; > stop A; < answer A stopped => pass
        | ready; > run A; < answer A => skip: not negotiated
        | ready drain; !> run A; !< answer A => no completion
        | ready drain; !> run A; !> stop A; !< error A -32800 => no completion
        | ready drain; !> run A; start-hook ran; !> stop A; !< error A -32603 => no completion
        | ready drain; > run A; start-hook ran; < error A -32603 => nothing
        | ready drain; !> run A; !> stop A; !expired progress => got no response
        | ready drain; !> run A; !> stop A; !closed => got no response
        | ready drain; > run A; closed; > stop A => nothing
        | ready drain; > run A; test Slot1 started; > stop A; expired progress => nothing
        | ready drain; host 2; ready; > run A; > stop A; closed => nothing
        | ready drain; host 2; ready; > run A; < answer A => nothing";
    check(DrainOutcomeReported, "", table);
}

#[test]
fn no_code_runs_after_the_response() {
    let table = "test Slot1 ran; < answer A => pass
        | < answer A => nothing
        | test Slot1 started; !> stop A; !< answer A stopped; !test Slot1 passed => test code was running
        | !test Slot1 started; !< answer A => test code was running
        | test Slot1 started; < answer A stopped unusable => pass
        | test Slot1 ran; !< answer A; !class-cleanup Serial started => class-cleanup code was running
        | end-hook started; > run B Slot2; < answer A => incidental
        | !test Slot1 started; > run B Slot2; !< answer A => test code was running";
    check(DrainQuiescent, STARTED, table);
}

#[test]
fn a_quiet_host_stays_reusable() {
    let table = "> run A; > stop A; < answer A stopped => pass
        | > run A; < answer A completed => pass
        | > run A; < answer A; > run B; < answer B => nothing
        | > run A; > stop A; < error A -32800 => nothing
        | > run A; > stop A; < error A -32800; > run B; < answer B => pass
        | > run A; !> stop A; !< answer A stopped unusable => said not reusable
        | > run A; > stop A; !< error A -32800; > run B; !< error B -32600 => refused the next run
        | > run A; > stop A; !< error A -32800; > run B; > exit; !< error B -32600 => refused the next run
        | > run A; > stop A; < error A -32800; > exit; > run B; < error B -32600 => nothing
        | > run A; > stop A; < error A -32800; provoking; >> run B malformed; < error B -32602 => nothing
        | > run A; > stop A; < error A -32800; > run B; > run C; < error B -32600 => nothing
        | > run A; > run B; < error B -32600; > stop A; < error A -32800; > run C; < answer C => pass
        | > run A Slot1; test Slot1 started; < answer A completed unusable => nothing
        | > run A LongTimeout; test LongTimeout ran paused; < answer A completed unusable; > run B;
            < answer B completed unusable => nothing
        | > run A LongTimeout; test LongTimeout ran paused; < answer A completed; host 2; ready drain; > run B; !< answer B completed unusable
            => said not reusable";
    check(DrainReusableWhenQuiet, "ready drain; discovered", table);
}

#[test]
fn whatever_was_initialised_is_cleaned_up_once() {
    let table =
        "class-init Serial ran; test Slot1 ran; test-cleanup ran; class-cleanup Serial threw; < answer A => pass
        | < answer A => nothing
        | class-init Serial threw; < answer A => nothing
        | class-init Serial ran; > run B Slot2; < answer A => nothing
        | !test Slot1 ran; !> stop A; !< answer A => test-cleanup had not run
        | !class-init Serial ran; !< answer A; class-cleanup Serial ran => class-cleanup had not run
        | !class-init Serial ran; class-cleanup Second ran; !< answer A => class-cleanup had not run
        | !assembly-init ran; !< answer A => assembly-cleanup had not run
        | assembly-init ran; !assembly-cleanup ran; !assembly-cleanup ran; < answer A => assembly-cleanup ran twice
        | class-init Serial ran; class-cleanup Serial ran; class-init Serial ran; class-cleanup Serial ran;
            < answer A => pass
        | class-init Serial ran; class-init Serial ran; !class-cleanup Serial ran; class-cleanup Serial ran;
            !class-cleanup Serial ran; < answer A => ran twice
        | class-init Serial ran; !test Slot1 started; !class-cleanup Serial ran; < answer A => before a test had ended
        | class-init Serial ran; test Slot1 started; class-cleanup Serial ran; < answer A stopped unusable => pass
        | class-init Serial ran; class-cleanup Serial ran; class-init Second ran; test Other ran; test-cleanup ran;
            class-cleanup Second ran; < answer A => pass
        | assembly-init ran; !test Other started; !assembly-cleanup ran; < answer A => before a test had ended";
    check(DrainFixtureCleanup, STARTED, table);
}

#[test]
fn end_hooks_run_once_before_the_response() {
    let table = "start-hook ran; end-hook ran; < answer A => pass
        | < answer A => nothing
        | !start-hook ran; !> stop A; !< answer A => had not run
        | !start-hook ran; end-hook started; !< answer A => had not run
        | !start-hook ran; end-hook ran; !end-hook ran; < answer A => ran twice";
    check(DrainEndHooks, STARTED, table);
}

#[test]
fn artifacts_are_delivered() {
    let table = "start-hook ran reports; < answer A artifact => pass
        | start-hook ran reports; < artifact A; < error A -32800 => pass
        | start-hook ran; < answer A => nothing
        | start-hook started reports; !start-hook passed; !> stop A; !< answer A; < artifact A => was not delivered";
    check(DrainArtifactsKept, STARTED, table);
}

#[test]
fn consumers_get_everything_before_they_are_disposed() {
    let table = "consumer Slot1 ran; consumer-disposal ran; < update A Slot1:passed; < answer A => pass
        | < update A Slot1:skipped; < answer A => nothing
        | consumer Other ran; !< update A Slot1:passed; !> stop A; !< answer A => never got a result
        | consumer Slot1 started; !consumer-disposal ran; !consumer Slot1 passed; < answer A => was disposed before";
    check(DrainConsumersFinish, &format!("{STARTED}; start-hook ran reports"), table);
    check(DrainConsumersFinish, STARTED, "start-hook ran; < update A Slot1:passed; < answer A => nothing");
}

#[test]
fn nothing_runs_across_a_switch() {
    let table = "switched 1; > run A; < answer A => nothing
        | > run A; test Slot1 ran; < answer A; handler-started; handler-ended; switched 2 => pass
        | > run A; !test Slot1 started; < answer A; !switched 2; !test Slot1 passed => test code ran across
        | !> run A; !switched 2 => had not drained
        | > run A; < answer A; !handler-started; !switched 2; handler-ended => handler ran across
        | > run A; test Slot1 started; killed; switched 2 => pass
        | > run A; test Slot1 started; probed 0; switched 2 => pass
        | !> run A; probed 1; !switched 2; probed 0; killed => had not drained";
    check(ConsumerQuietAtSwitch, "ready", table);
}

#[test]
fn a_result_is_credited_to_the_mutant_that_its_test_saw() {
    let table = "test Slot1 threw saw=1; credited 1 Slot1 => pass
        | test Slot1 ran saw=1; test Slot1 ran saw=2; test Other ran saw=3; credited 2 Slot1 => pass
        | test Slot1 started; !test Slot1 failed saw=1; !credited 2 Slot1 => mutant 2 was credited with a test that saw mutant 1
        | test Slot1 started; !credited 1 Slot1; test Slot1 passed saw=1 => had not finished
        | end-hook ran saw=1; !credited 1 Unheard => had not finished
        | test Slot1 ran => nothing";
    check(ConsumerRightMutant, STARTED, table);
}
