//! Bad input from a host gives a clear error, and never a hang or a process that is left behind.

use super::*;

#[test]
fn what_is_no_message_aborts_the_run_and_keeps_its_results() {
    let updating = |params: Value| json!({ "method": method::UPDATE, "params": params });
    for (step, problem) in [
        (json!("bytes HTTP/1.1 200 OK\r\n\r\n"), "have a line that is not 'Name: value'"),
        (json!("bytes A: b\r\n\r\n"), "have no Content-Length"),
        (json!("bytes Content-Length: 1\r\ncontent-length: 1\r\n\r\n"), "have two lengths"),
        (json!("bytes Content-Length: -1\r\n\r\n"), "a length that is not a number"),
        (json!("bytes Content-Length: 2000000000\r\n\r\n"), "up to 128 MiB"),
        (json!(format!("bytes {}", "x".repeat(5000))), "headers are too long"),
        (json!("bytes Content-Length: 3\r\n\r\n\"\u{ff}\""), "is not UTF-8"),
        (json!("message "), "is not valid JSON"),
        (json!(format!("message {} x", update([]))), "is not valid JSON"),
        (json!(format!("message {{\"a\":{}", "[".repeat(10_000))), "is not valid JSON"),
        (json!("message []"), "a message is not an object"),
        (json!({ "id": 2 }), "no method, no result and no error"),
        (json!({ "id": null, "error": { "code": -32700, "message": "Bad." } }), "no ID, and has error -32700: Bad"),
        (response(json!(7)), "has the wrong type"),
        (completion("halted", true), "the status 'completed' or 'stopped'"),
        (updating(json!({ "changes": [] })), "has no 'runId'"),
        (updating(json!({ "runId": "$run", "changes": {} })), "is not a list"),
        (update([json!({ "display-name": "a" })]), "has no node with a 'uid'"),
        (update([json!({ "uid": 1 })]), "has the wrong type"),
    ] {
        let script = json!([[with_drain()], [update([node("a", "passed")]), step]]);
        check("Run", script, &["Aborted, stop None, reuse No, 1 results.", "ProtocolError", problem]);
    }
}

#[test]
fn a_lost_host_is_reported_with_its_last_output() {
    let aborted = "Aborted, stop None, reuse No, 0 results.";
    let cut = json!([[with_drain()], ["bytes Content-Length: 9\r\n\r\n{", "hang-up"]]);
    check("Run", cut, &[aborted, "HostLost", "the connection ended inside a frame"]);
    let crash = json!([[with_drain()], ["shell echo Out of luck >&2", "exit 3"]]);
    check("Run", crash, &[aborted, "HostLost", "Its output ended with: Out of luck"]);
}

#[test]
fn an_odd_host_is_served() {
    let request = json!({ "jsonrpc": "2.0", "id": "x", "method": "client/launchDebugger" });
    let parameters_first = format!(
        r#"bytewise {{"params":{},"method":"testing\/testUpdates\/tests"}}"#,
        update([node("żółć", "passed")])["params"]
    );
    let foreign =
        json!({ "method": method::UPDATE, "params": { "runId": "x", "changes": [{ "node": node("b", "failed") }] } });
    let unasked = json!({ "id": 99, "result": null });
    // The last list of steps waits for the client's answer to the request.
    let script = json!([
        ["flood", with_drain()],
        [request],
        [parameters_first, foreign, unasked, completion("completed", true)]
    ]);
    check("Run", script, &["Completed, stop None, reuse Reusable, 1 results."]);
}

#[test]
fn a_launch_that_fails_says_why() {
    for (script, reason) in [
        (
            json!([]),
            "it exited with code 7 before it answered 'initialize'. Its output ended with: This is no test app.",
        ),
        (json!([["hang-up"]]), "it closed the connection before it answered 'initialize'"),
        (json!([[error(-32602)]]), "it answered 'initialize' with error -32602: No."),
        (json!([["bytes Hello\r\n"]]), "it broke the protocol: a frame's headers"),
        (json!([[response(json!({ "processId": std::process::id() }))]]), "the app did not start that process"),
        (json!([[greeting(json!({ "multipleConnectionProvider": true })), "exit 5"]]), "exited with code 5"),
    ] {
        check("Run", script, &[reason]);
    }
    check("LaunchBriefly", json!([[]]), &["did not connect and answer 'initialize' within"]);
    let missing = ["there is no such file", "Cannot start ./missing", "working directory 'missing'", "OutOfRange"];
    check("LaunchWhatIsMissing", json!([]), &missing);
}

#[test]
fn a_host_that_ignores_a_stop_is_killed_with_its_children_and_their_orphans() {
    let script = json!([["shell setsid tail -f /dev/null &", "untagged-child", with_drain()]]);
    let expected = ["Aborted, stop TimeLimit, reuse No, 0 results.", "DrainTimeout", "did not answer a stop within"];
    check("OutlastTheTimeLimit", script, &expected);
}
