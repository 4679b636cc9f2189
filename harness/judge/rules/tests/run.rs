//! A run's identity, selection and terminal order.

use super::check;
use crate::contract::clause::Clause::*;

#[test]
fn updates_carry_their_run_id() {
    let table = "> run A; < update A Slot1:passed => pass
        | > run A; < end A => pass
        | > run A; < answer A => nothing
        | > run A; !< update B Slot1:passed => a run ID that no request had
        | > run A; < end A; !< artifact B => a run ID that no request had
        | provoking; >> run A malformed; < end B => nothing";
    check(RunIdExact, "ready", table);
}

#[test]
fn a_malformed_run_id_is_refused() {
    let table = ">> run A malformed; < error A -32602 => pass
        | !>> run A malformed; !< answer A => was accepted
        | >> run A malformed => nothing
        | >> run A; < answer A => nothing";
    check(RunIdValidated, "ready; provoking", table);
}

#[test]
fn an_active_run_id_is_refused() {
    let table = "> run A Slot1; > run B Other as=A; < error B -32602 => pass
        | !> run A Slot1; !> run B Other as=A; !test Other started => a second run was started
        | !> run A Slot1; !> run B Other as=A; !test Other ran; < error B -32602 => a second run was started
        | !> run A Slot1; !> run B as=A; !< answer B => a second run was started
        | > run A Slot1; > run B Other as=A; < answer A; test Other ran; < answer B => nothing
        | > run A Slot1; > run B Other as=A => nothing
        | > run A Slot1; > run B Other; < answer B => nothing
        | > run A; < answer A; > run B as=A; < answer B => nothing";
    check(RunDuplicateIdRejected, "ready; discovered", table);
}

#[test]
fn exactly_the_selection_runs() {
    let table = "> run A Slot1; test Slot1 ran; < update A Slot1:passed; < answer A => pass
        | > run A everything; < update A Slot1:passed; < answer A => nothing
        | > run A; < answer A => pass
        | > run A Missing; < answer A => pass
        | > run A Late; < answer A; > discover B everything; < update B Late:discovered; < answer B => pass
        | > run A Parent; test Child ran; < update A Child:passed; < answer A => pass
        | !> run A Slot1; !test Child ran; < answer A => outside the selection
        | !> run A; !test Slot1 ran; < answer A => outside the selection
        | !> run A Slot1; !< update A Slot2:passed; < answer A => outside the selection
        | !> discover A Slot1; !< update A Slot2:discovered; < answer A => outside the selection
        | !> run A Slot1 Slot2; < update A Slot1:passed; !< answer A => was not reported
        | !> run A Slot1; start-hook ran; !< error A -32603 => was not reported
        | > run A Slot1; < error A -32600 => nothing
        | > run A Slot1; > stop A; < answer A => pass
        | > run A Slot1; < error A -32800 => pass
        | > run A Slot1; > run B everything; > stop B; < answer A => incidental";
    check(RunSelectionExact, "ready; discovered", table);
}

#[test]
fn the_end_marker_comes_last_before_the_response() {
    let table = "> run A; < update A Slot1:passed; < end A; < answer A => pass
        | > run A; < end A => nothing
        | !> run A; !> stop A; !< error A -32800 => no end marker
        | > run A; !< answer A; !< end A => followed the response
        | > run A; !< end A; !< update A Slot1:passed; < answer A => followed the end marker
        | > run A; < end A; < answer A; < update A Slot1:passed => pass
        | > run A; !< end A; !< end A; < answer A => a second end marker";
    check(RunEndMarker, "ready", table);
}

#[test]
fn nothing_follows_the_response() {
    let table = "> run A Slot1; < update A Slot1:passed; < end A; < answer A => pass
        | > run A; !< answer A; !< update A Slot1:passed => followed the response
        | > run A; !< answer A; !< end A => followed the response
        | > run A; !< answer A; !< artifact A => followed the response
        | > run A Slot1; !< answer A; !> run B Slot2; !< update B Slot1:passed => leaked into the next run
        | > run A Slot1; < answer A; > run B Slot1; < update B Slot1:passed; < answer B => pass
        | > run A Slot1; < answer A; > run B Slot2; < update B Slot3:passed; < answer B => pass
        | > run A Slot1; < answer A; > run B Slot2; < update B Slot2:passed; < answer B => pass
        | > run A Slot1; < answer A; > discover B Slot2; < update B Slot1:discovered; < answer B => pass
        | > run A everything; < answer A; > run B Slot2; < update B Slot1:passed; < answer B => pass
        | > run A Slot1; > run B Slot2; < answer A; < update B Slot1:passed; < answer B => pass
        | > run A Slot1; < update A Slot1:passed; < answer A; > run B Slot2; test Slot1 ran; < update B Slot1:passed; < answer B
            => pass";
    check(RunNothingAfterTerminal, "ready; discovered", table);
}
