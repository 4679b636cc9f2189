//! Launches that fail. The scenarios cover those that succeed.

use super::*;
use crate::process::is_alive;

#[cfg(unix)]
#[tokio::test]
async fn a_program_that_does_not_connect_is_named() {
    for (program, script, deadline, expected) in [
        ("no-such-program", "", LONG, "cannot start no-such-program"),
        ("sh", "exit $#", LONG, "ended with exit code 6 before it connected"),
        ("sh", "tail -f /dev/null", Duration::ZERO, "did not connect"),
    ] {
        let options = Options { deadline, ..Options::default() };
        let error = Host::launch(&Launch::new(program, ["-c", script]), options).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_failed_handshake_leaves_no_process() {
    for (message, deadline, expected) in [
        (json!({ "method": "client/log" }), Duration::ZERO, "did not connect and answer"),
        (json!({ "id": 1, "error": { "code": -32602, "message": "no" } }), LONG, "error -32602: no"),
        (json!({ "id": 1, "result": { "processId": std::process::id() } }), LONG, "is not the host"),
    ] {
        let (mut peer, stream) = ScriptedHost::new();
        peer.send(message).await;
        let options = Options { deadline, ..Options::default() };
        let error = Host::attach(peer.process.clone(), stream, options).await.unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!is_alive(peer.process.pid()));
    }
}

#[tokio::test]
async fn a_host_may_log_first_and_name_its_own_process() {
    let (mut peer, stream) = ScriptedHost::new();
    peer.send(json!({ "method": "client/log" })).await;
    peer.send(json!({ "id": 1, "result": { "processId": peer.process.pid() } })).await;
    let host = Host::attach(peer.process.clone(), stream, Options::default()).await.unwrap();
    assert!(!host.negotiated().drain);
}

#[tokio::test]
async fn a_controller_is_followed_to_its_host_and_its_late_artifacts_are_kept() {
    let ((mut controller, first), (mut peer, second)) = (ScriptedHost::new(), ScriptedHost::new());
    let greeting = |testing: Value| json!({ "id": 1, "result": { "capabilities": { "testing": testing } } });
    controller.send(greeting(json!({ "multipleConnectionProvider": true }))).await;
    peer.send(greeting(json!({ "cancellationDrain": true }))).await;
    let connections = crate::client::Connections::new(first, async { Ok(second) });
    let host = Host::attach(controller.process.clone(), connections, Options::default()).await.unwrap();
    assert!(host.negotiated().drain);
    assert_eq!(peer.receive().await["method"], method::INITIALIZE);
    start(&host, &mut peer, any_run()).await;

    controller.send(json!({ "method": method::ATTACHMENTS, "params": { "attachments": [{ "uri": "a.trx" }] } })).await;
    drop(controller);
    host.exit(Duration::ZERO).await.unwrap();
    assert_eq!(host.controller_artifacts()[0].uri.as_deref(), Some("a.trx"));
}
