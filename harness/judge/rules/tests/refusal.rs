//! Refusals, and requests that overlap.

use super::check;
use crate::contract::clause::Clause::*;

#[test]
fn a_refusal_has_the_code_for_its_reason() {
    let table = "> run A; > run B; < error B -32010 => pass
        | > run A; > discover B; < answer A completed; < error B -32010 => pass
        | > run A; > run B as=A; < error B -32011 => pass
        | > run A; < answer A completed unusable; > run B; < error B -32012 => pass
        | > run A everything filter; < error A -32013 => pass
        | > run A; > run B filter; < error B -32013 => pass
        | > run A; !> run B; !< error B -32600 => got -32600, not -32010
        | > run A; !> run B as=A; !< error B -32602 => got -32602, not -32011
        | > run A; < answer A completed unusable; !> run B; !< error B 0 => got 0, not -32012
        | !> run A everything filter; !< error A -32602 => got -32602, not -32013
        | > run A; < answer A completed => nothing
        | > run A; < error A -32603 => nothing
        | > run A; > run B; > stop B; < error B -32800 => nothing
        | > run A filter; start-hook threw; < error A -32603 => nothing";
    check(RunRefusalCoded, "ready drain", table);
}

#[test]
fn a_refusal_gives_no_reason_that_does_not_apply() {
    let table = "ready drain; > run A; < answer A completed; !> run B; !< error B -32010 => another request is active
        | ready drain isolation; > run A; !> run B; !< error B -32010 => another request is active
        | ready drain; > run A; !> run B as=A; !< error B -32010 => another request is active
        | ready drain; > run A; > run B as=A; < answer A completed; < error B -32010 => pass
        | ready drain; > run A; !> run B; !< error B -32011 => the run ID is active
        | ready drain; > run A; !> run B; !< error B -32012; < answer A completed unusable => not reusable
        | ready drain; !> run A; !< error A -32013 => the filter is not supported";
    check(RunRefusalCoded, "", table);
}

#[test]
fn a_refused_request_is_not_begun() {
    let table = "!> run A filter; !start-hook started; !< error A -32013 => had begun it
        | !> run A filter; !< end A; !< error A -32013 => had begun it
        | !> run A filter; !< error A -32013; !< artifact A => had begun it
        | > run A Slot1; !> run B Slot2; !test Slot2 started; !< error B -32010 => had begun it
        | > run A Slot1; > run B Slot1; start-hook ran; test Slot1 started; < error B -32010 => pass
        | > run A; > run B as=A; < update A Slot1:passed; < error B -32011 => pass";
    check(RunRefusalCoded, "ready drain; discovered", table);
}

#[test]
fn todays_errors_come_first_and_without_drain_any_code_will_do() {
    let table = "ready drain; > run A; provoking; >> run B malformed; < error B -32602 => nothing
        | ready drain; > run A; > exit; > run B; < error B -32600 => nothing
        | > run A filter; < error A -32002; ready drain => nothing
        | ready; > run A; > run B; < error B -32600 => skip: drain was not negotiated";
    check(RunRefusalCoded, "", table);
}

#[test]
fn with_drain_a_filter_is_served_or_refused_and_does_not_fail_half_way() {
    let table = "ready drain; > run A filter; < error A -32013 => skip: allowed to fail
        | ready drain; !> run A filter; start-hook ran; !< error A 0 => a valid request got error 0
        | ready; > run A filter; start-hook ran; < error A 0 => skip: allowed to fail";
    check(RpcRequestServed, "", table);
}

#[test]
fn a_host_that_advertises_isolation_serves_an_overlapping_request() {
    let table = "> run A; > run B; < answer B completed => pass
        | > run A; > run B; expired signal; < answer A completed; < answer B completed => pass
        | !> run A; !> run B; !< error B -32600 => refused an overlapping request
        | > run A; > run B filter; < error B -32013 => nothing
        | > run A; > run B as=A; < error B -32011 => nothing
        | > run A; > run B => nothing
        | > run A; < answer A completed; > run B; < answer B completed => nothing";
    check(RunOverlapAsAdvertised, "ready drain isolation", table);
}

#[test]
fn any_other_host_with_drain_refuses_it_at_once() {
    let table = "> run A; > run B; < error B -32010; expired signal => pass
        | !> run A; !> discover B; !< answer B completed => served without isolation
        | !> run A; !> run B; !< update B Slot1:passed => served without isolation
        | !> run A Slot1; !> run B Slot2; !test Slot2 started => served without isolation
        | !> run A; !> run B; !expired signal; < answer A completed; < answer B completed => put off
        | > run A; > run B; expired watch; expired reaction; < error B -32010 => pass
        | > run A; > run B; intervened kill; expired signal => nothing
        | > run A; > run B; closed; expired signal => nothing
        | > run A; > run B; end-hook ran; < answer A completed; < end B; < answer B completed => nothing
        | > run A filter; > run B; < end B; < error A -32013 => nothing";
    check(RunOverlapAsAdvertised, "ready drain; discovered", table);
    let unbound = "> run A; > run B; < answer B => skip: drain was not negotiated";
    check(RunOverlapAsAdvertised, "ready isolation", unbound);
}
