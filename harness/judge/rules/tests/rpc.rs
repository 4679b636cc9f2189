//! Frames, JSON-RPC and the process.

use super::check;
use crate::contract::clause::Clause::*;

#[test]
fn frames_are_well_formed() {
    let table = r#"ready => pass
        | launched; connected; > init => nothing
        | ready; !invalid host => bad bytes
        | ready; invalid host cut-short => skip: frame.byte-length
        | ready; !< {"jsonrpc": "1.0", "method": "client/log"} => '/jsonrpc'
        | ready; > run A; !< update A Slot1:unheard-of => execution-state
        | ready; intervened kill; invalid host => pass"#;
    check(FrameWellFormed, "", table);
}

#[test]
fn lengths_count_bytes() {
    let table = r#"> run A; < answer A => nothing
        | < {"method": "żółć"} => pass
        | !invalid host cut-short => longer than its length
        | invalid host => nothing
        | > run A żółć; < answer A => pass
        | > run A żółć => nothing
        | !> run A żółć; !expired progress => got no response
        | > run A; expired progress => nothing"#;
    check(FrameByteLength, "names frame.byte-length; ready", table);
}

#[test]
fn every_request_gets_one_response() {
    let table = r#"> run A; < answer A => pass
        | > run A => nothing
        | !< answer A => an ID that no request had
        | !> run A; !< answer A; !< answer A => a second response
        | !> run A; !> stop A; !expired progress => no response in time
        | !> run A; !> stop A; !closed => left without answering
        | !> run A; !exited => left without answering
        | > run A; test Slot1 started; expired progress => nothing
        | > run A; intervened crash; closed => nothing
        | > exit; > run A; closed => nothing
        | !> run A; > exit; !closed => left without answering
        | > run A żółć; expired progress => skip: frame.byte-length
        | > run A text-id; closed => skip: rpc.string-id"#;
    check(RpcOneResponse, "launched; connected", table);
}

#[test]
fn errors_are_standard() {
    let table = r#"ready; > run A; < answer A => nothing
        | ready; > unknown A; < error A -32601 => pass
        | ready; !> unknown A; !< error A 0 => an unknown method got 0, not -32601
        | !> run A; !< error A 0 => before `initialize` got 0, not -32002
        | > unknown B; !> run A; !< error A -32601 => not -32002
        | ready; provoking; !>> run A malformed; !< error A -32603 => a malformed run ID got -32603, not -32602
        | ready; > run A; < error A -32603 => pass
        | > init; < {"id": 1, "error": {"code": -32602, "message": ""}} => pass
        | ready; > exit; > unknown A; < error A -32600 => pass
        | ready; !> unknown A; > exit; !< error A -32600 => not -32601
        | ready; !> run A; !< {"id": 65, "code": 1, "error": {"code": 1, "message": ""}} => outside the standard"#;
    check(RpcErrorShape, "", table);
}

#[test]
fn a_string_id_is_answered_in_kind() {
    let table = "> run A text-id; < answer A text-id => pass
        | > run A text-id => nothing
        | > run A; closed => nothing
        | !> run A text-id; < answer A; !expired progress => no response with that ID";
    check(RpcStringId, "ready", table);
}

#[test]
fn a_client_gets_only_what_it_opted_in_to() {
    let table = "> init; > run A; < update A Slot1:passed; < answer A => pass
        | > init drain; > run A; < answer A completed => pass
        | > init finality; > run A; < update A Slot1:passed:final; < answer A => pass
        | > init drain finality; > run A; < answer A completed => nothing
        | > init finality; > run A; !< answer A completed => had a completion
        | > init drain; > run A; !< update A Slot1:passed:final; < answer A => marked for finality";
    check(RpcOptIn, "", table);
}

#[test]
fn a_host_connects() {
    let table = "launched; connected => pass
        | launched => nothing
        | !launched; !expired connect => did not connect in time
        | !launched; !exited => exited before it connected
        | launched; intervened crash; exited => nothing";
    check(ProcessConnects, "", table);
}

#[test]
fn a_host_exits() {
    let table = "> exit; exited => pass
        | hung-up; exited => pass
        | intervened hang-up; exited => pass
        | exited => nothing
        | exited; > exit => nothing
        | > exit; killed => nothing
        | > exit; intervened kill; exited => nothing
        | > exit; ask-discard; exited => nothing
        | > exit; exited; ask-discard => pass
        | > exit; intervened kill; expired exit => nothing
        | !> exit; !expired exit => did not exit after `exit`
        | !intervened hang-up; !expired exit => outlived its connection
        | > run A; test Slot1 started; > exit; expired exit => skip: still running
        | no-fixtures; > run A; > exit; expired exit => skip: still running";
    check(ProcessExits, "ready", table);
}
