//! What the scenarios do not show of `MtpDrain.Client`: its own API, and hosts that send what no real one does.
//! `Tool.cs` uses the library on a host that follows a script, and prints what it sees.

mod bad_hosts;
mod lifecycle;
mod results;
mod snapshots;

use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use mtp_conformance::internals::{BuildOptions, Builder, ClientLibrary};
use mtp_conformance::process::{Group, Launch};
use mtp_conformance::wire::method;
use serde_json::{Value, json};

/// Far more than any wait of the library.
const DEADLINE: Duration = Duration::from_secs(120);
const WITNESS: &str = "DOTNET_CLIENT_TEST";

static TOOL: LazyLock<Result<Launch, String>> = LazyLock::new(|| {
    let source = concat!(include_str!("Tool.cs"), include_str!("ScriptedHost.cs"));
    ClientLibrary::Dotnet.app(&Builder::new(BuildOptions::default()), source, "").map_err(|error| error.to_string())
});

/// The tool must print one line for each of `expected`, which contains it, and must leave no process behind.
#[track_caller]
fn check(action: &str, script: Value, expected: &[&str]) {
    let (group, scratch) = (Group::new().unwrap(), tempfile::tempdir().unwrap());
    let mut command = TOOL.as_ref().unwrap_or_else(|error| panic!("{error}")).command();
    let witness = uuid::Uuid::new_v4().to_string();
    group.adopt(&mut command).args([action, &script.to_string()]).current_dir(&scratch).stdin(Stdio::null());
    // A killed .NET process leaves its diagnostic sockets in the temporary folder.
    command.env("TMPDIR", scratch.path()).env("DOTNET_EnableDiagnostics", "0").env(WITNESS, &witness);
    let ended = assert_cmd::Command::from_std(command).timeout(DEADLINE).assert().success();
    let output = String::from_utf8_lossy(&ended.get_output().stdout);
    let is_as_expected = output.lines().count() == expected.len()
        && output.lines().zip(expected).all(|(line, part)| line.contains(part));
    assert!(is_as_expected, "expected {expected:#?} for {script}, but got:\n{output}");
    assert_eq!(processes_with(&witness), 0, "{script}");
}

fn processes_with(witness: &str) -> usize {
    let folders = std::fs::read_dir("/proc").unwrap().flatten();
    let environments = folders.filter_map(|folder| std::fs::read(folder.path().join("environ")).ok());
    environments.filter(|environment| String::from_utf8_lossy(environment).contains(witness)).count()
}

fn response(result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": "$id", "result": result })
}

fn error(code: i64) -> Value {
    json!({ "jsonrpc": "2.0", "id": "$id", "error": { "code": code, "message": "No." } })
}

fn greeting(testing: Value) -> Value {
    response(json!({ "processId": "$pid", "capabilities": { "testing": testing } }))
}

fn with_drain() -> Value {
    greeting(json!({ "cancellationDrain": true, "outcomeFinality": "explicit" }))
}

fn without_drain() -> Value {
    greeting(json!({}))
}

fn completion(status: &str, reusable: bool) -> Value {
    response(json!({ "completion": { "status": status, "reusable": reusable } }))
}

fn update(nodes: impl IntoIterator<Item = Value>) -> Value {
    let changes: Vec<_> = nodes.into_iter().map(|node| json!({ "node": node, "parent": null })).collect();
    json!({ "jsonrpc": "2.0", "method": method::UPDATE, "params": { "runId": "$run", "changes": changes } })
}

fn node(uid: &str, state: &str) -> Value {
    json!({ "uid": uid, "display-name": uid, "execution-state": state })
}

fn marked(uid: &str, state: &str, mark: &str, value: bool) -> Value {
    json!({ "uid": uid, "display-name": uid, "execution-state": state, mark: value })
}
