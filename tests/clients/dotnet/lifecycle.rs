//! Launch settings, exits, controllers, handlers, and replacing a host.

use super::*;

#[test]
fn a_host_gets_its_environment_and_folder_and_its_output_is_copied() {
    let script = json!([["shell echo \"$ADDED, ${TMPDIR-removed}, $(pwd -P).\"", with_drain()]]);
    check("LaunchWithSettings", script, &["a b, removed, /."]);
}

#[test]
fn a_cancelled_launch_leaves_no_process() {
    check("CancelLaunch", json!([[]]), &["OperationCanceledException"]);
}

#[test]
fn a_controller_negotiates_nothing_and_sends_its_artifacts_after_the_exit() {
    let host = json!([[without_drain()], [], [response(json!({})), "exit 0"]]);
    let controller = greeting(json!({ "multipleConnectionProvider": true, "cancellationDrain": true }));
    let artifact = json!({ "method": method::ATTACHMENTS, "params": { "attachments": [{ "uri": "/a.trx" }] } });
    let script = json!([[controller, format!("child-host {host}"), artifact, "exit 4"]]);
    check("Exit", script, &["Completed, stop None, reuse No,", "drain False, exit code 4", "artifacts: /a.trx"]);
}

#[test]
fn a_host_that_ignores_exit_is_killed() {
    check(
        "ExitAtOnce",
        json!([[with_drain()]]),
        &["exit code 137", "InvalidOperationException: The host cannot be reused"],
    );
}

#[test]
fn a_handler_cannot_wait_and_what_it_throws_reaches_the_caller() {
    let script = json!([[with_drain()], [update([node("a", "passed")]), completion("completed", true)]]);
    check("WaitInTheHandler", script, &["InvalidOperationException: An update handler cannot wait", "exit code 137"]);
}

#[test]
fn a_warm_host_is_replaced_exactly_when_it_cannot_be_reused() {
    let failure = update([marked("a", "error", "retry.is-superseded", false)]);
    let draining = json!([[with_drain()], [failure], [completion("stopped", true)], [completion("completed", false)]]);
    check("RunThrice", draining, &["host 1: Stopped, kept", "host 1: Completed, gone", "host 2: Stopped, kept"]);

    let old = json!([[without_drain()], [response(json!({}))], [failure], [error(-32800)]]);
    check("RunThrice", old.clone(), &["host 1: Completed, gone", "host 2: Completed, gone", "host 3: Completed, gone"]);
    check("RunThriceAtSomeRisk", old, &["host 1: Completed, kept", "host 1: Stopped, gone", "host 2: Completed, kept"]);
}

#[test]
fn a_cancelled_call_of_a_warm_host_ends_after_the_host() {
    let script = json!([[with_drain()], [update([node("a", "in-progress")])]]);
    check("CancelWarmRun", script, &["CanceledException", "exit code 137"]);
}
