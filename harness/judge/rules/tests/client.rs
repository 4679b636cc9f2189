//! A client's reports, against the wire.

use super::check;
use crate::contract::clause::Clause::*;

const STARTED: &str = "ready; ask A; started A; > run A everything";

#[test]
fn a_clients_frames_are_well_formed() {
    let table = r#"> init => pass
        | >> init => nothing
        | !invalid client => bad bytes
        | !> run A malformed => '/params/runId'"#;
    check(ClientWellFormed, "", table);
}

#[test]
fn the_caller_knows_the_run_id_first() {
    let table = "started A; > run A; handled A Slot1:passed => pass
        | started A as=B; > run A as=B => pass
        | refused A => nothing
        | !started A; !> run A as=B => was another
        | !started A hidden; !> run A => was not given
        | !> run A; handled A Slot1:passed; !started A => was not given";
    check(ClientRunIdKnown, "ready; ask A", table);
}

#[test]
fn the_client_refuses_an_active_run_id() {
    let table = "ask B as=A; refused B => pass
        | ask B as=A => nothing
        | ask B; refused B => nothing
        | < answer A; ask B as=A; > run B as=A => nothing
        | !ask B as=A; !unsupported B run-id; > run B => takes no run ID";
    check(ClientDuplicateIdRefused, STARTED, table);
    check(ClientDuplicateIdRefused, "ready; ask A", "!> run A; ask B as=A; !> run B as=A => was sent again");
}

#[test]
fn a_stopped_run_completes_after_its_response() {
    let table = "ask-stop A; > stop A; handled A Slot1:passed; < error A -32800; outcome A stopped => pass
        | > stop A; < error A -32800; outcome A stopped => pass
        | < answer A; outcome A completed; ask-stop A => nothing
        | ask-stop A; outcome A aborted => nothing
        | ask-stop A; intervened kill; < answer A; outcome A stopped => nothing
        | !ask-stop A; !outcome A stopped; intervened kill => before its response
        | !ask-stop A; > stop A; !outcome A stopped; !< error A -32800 => before its response
        | ask-stop A; < answer A; !outcome A completed; !handled A Slot1:passed => a handler ran after
        | !ask-stop A; !unsupported A stop => without abandoning the wait";
    check(ClientStopAwaitsTerminal, STARTED, table);
}

#[test]
fn the_outcome_is_what_the_host_said() {
    let table = "< update A Slot1:passed; < answer A artifact; outcome A completed Slot1:passed artifact => pass
        | < answer A stopped; outcome A stopped => pass
        | < error A -32603; outcome A aborted => pass
        | < error A -32800; outcome A aborted => pass
        | < answer A; < update A Slot1:passed; outcome A completed => pass
        | < answer A => nothing
        | outcome A completed; < answer A => nothing
        | !< answer A; !expired client => no outcome was reported
        | ask-cancel-wait A; < answer A; expired client => nothing
        | !< answer A; !outcome A stopped => was not the response's
        | !< answer A; !outcome A aborted => was not the response's
        | !< answer A stopped; !outcome A completed => was not the response's
        | !< error A -32603; !outcome A completed => was not the response's
        | < update A Slot1:failed; !< answer A; !outcome A completed Slot1:passed => a result was lost
        | !< answer A artifact; !outcome A completed => an artifact was lost
        | < answer A; closed; outcome A completed => pass
        | < update A Slot1:passed; < answer A; closed; outcome A aborted => pass
        | handled A Slot1:passed; closed; outcome A aborted Slot1:passed => pass
        | handled A Slot1:passed; intervened kill; !outcome A aborted => lost results that had been handled
        | unsupported A stop; outcome A stopped => skip: client.stop-awaits-terminal";
    check(ClientOutcomeFaithful, STARTED, table);
    check(ClientOutcomeFaithful, "ready; ask A", "!> run A; !outcome A aborted; closed => a healthy run was aborted");
}

#[test]
fn cancelling_a_wait_is_no_stop() {
    let table = "ask-cancel-wait A; wait-cancelled A; < answer A => pass
        | ask-cancel-wait A; wait-cancelled A => nothing
        | < answer A; ask-cancel-wait A; > stop A => nothing
        | !ask-cancel-wait A; wait-cancelled A; !> stop A => sent a stop
        | !ask-cancel-wait A; !> stop A; ask-stop A => sent a stop
        | ask-cancel-wait A; wait-cancelled A; ask-stop A; > stop A; < answer A => pass
        | > stop A; ask-cancel-wait A; wait-cancelled A; < answer A => pass
        | !ask-cancel-wait A; !expired client => did not end";
    check(ClientWaitIsNotStop, STARTED, table);
}

#[test]
fn a_cancelled_wait_delays_the_next_run() {
    let table = "wait-cancelled A; ask B; refused B => pass
        | wait-cancelled A; ask B; < answer A; > run B => pass
        | !wait-cancelled A; ask B; !> run B => before the abandoned one had drained
        | wait-cancelled A; < answer A; ask B; > run B => nothing
        | ask B; > run B; wait-cancelled A => nothing";
    check(ClientCancelledWaitTaints, STARTED, table);
}

#[test]
fn an_abort_ends_with_the_process_gone() {
    let table = "intervened deadline; probed 0 => pass
        | !intervened deadline; !probed 1 => was alive
        | !ask-discard; !expired client => did not end
        | intervened kill; expired client => nothing
        | expired client; ask-discard => nothing";
    check(ClientAbortVerifiesExit, STARTED, table);
}

#[test]
fn a_lost_host_is_a_failure() {
    let table = "closed; outcome A aborted => pass
        | intervened break-writes; outcome A aborted => pass
        | !intervened cut-to-client; !outcome A stopped => did not end as a failure
        | !closed; !expired client => never ended
        | closed => nothing
        | intervened deadline; outcome A stopped => nothing
        | < answer A; closed; outcome A completed => nothing";
    check(ClientFailureSurfaces, STARTED, table);
    let table = "exited; launch-failed => pass
        | !exited; !launch-ok => did not fail the launch
        | !exited; !expired client => did not fail the launch
        | launch-failed => nothing
        | connected; launch-ok; exited => nothing";
    check(ClientFailureSurfaces, "launched", table);
}

#[test]
fn stray_updates_reach_nobody() {
    let table = "<< update B Stray:failed; handled A Slot1:passed; outcome A completed Slot1:passed => pass
        | outcome A completed; << update A Stray:failed => nothing
        | !<< update B Stray:failed; !handled A Stray:failed => reached the caller
        | !<< update B Stray:failed; !outcome A completed Stray:failed => reached the caller";
    check(ClientStrayUpdatesDropped, STARTED, table);
}

#[test]
fn reuse_after_a_stop_needs_the_capability() {
    let table = "< error A -32800; outcome A stopped unusable; ask B; refused B => pass
        | < answer A; outcome A completed reusable => nothing
        | !> stop A; < error A -32800; !outcome A stopped => did not say not reusable
        | < answer A stopped; !outcome A stopped reusable => did not say not reusable
        | < error A -32800; !outcome A stopped unusable; ask B; !> run B => was sent a run
        | ask B; > run B; < error A -32800; outcome A stopped unusable => pass";
    check(ClientReuseNeedsCapability, STARTED, table);
    let table = "< answer A stopped; outcome A stopped reusable; ask B; > run B => pass
        | < answer A completed; outcome A completed reusable => nothing
        | !< answer A stopped; !outcome A stopped unusable; > exit => the outcome did not
        | > exit; < answer A stopped; outcome A stopped unusable => pass
        | ask B; > run B; < answer A stopped; outcome A stopped unusable => pass
        | < answer A completed unusable; !outcome A completed reusable => did not say not reusable";
    check(ClientReuseNeedsCapability, "ready drain; ask A; > run A", table);
}

#[test]
fn only_a_final_failure_stops_a_run() {
    let table = "< update A Slot1:failed:last; > stop A => pass
        | < update A Slot1:failed => pass
        | < update A Slot1:failed; ask-stop A; > stop A => pass
        | < update A Slot1:passed:final => nothing
        | !< update A Slot1:failed:superseded; !> stop A => with no final failure
        | !> stop A; !< update A Slot1:failed:final => with no final failure
        | !< update A Slot1:failed:final; handled A Slot1:failed; !expired watch => did not stop
        | < update A Slot1:failed:final; handled A Slot1:failed; expired signal => nothing
        | < update A Slot1:failed:final; handled A Slot1:failed; < answer A; expired watch => nothing
        | < update A Slot1:failed:final; expired watch; handled A Slot1:failed => nothing
        | < update A Slot1:failed:final; handled A Slot2:passed; expired watch => nothing
        | handled A Slot2:failed; < update A Slot1:failed:final; expired watch => nothing";
    check(ClientFinalNeedsEvidence, "ready; ask A bail; > run A everything", table);
    check(ClientFinalNeedsEvidence, STARTED, "> stop A => nothing");
}
