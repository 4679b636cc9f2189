//! What IDEs, mutation testers and other real clients send, and what real test suites do.

use serde_json::{Value, json};

use crate::case::{Case, Result, RunPlan, ScenarioHost};
use crate::contract::driver::LaunchOptions;
use crate::contract::fixture::Role::{Fails, IgnoresToken, Passes};
use crate::contract::fixture::{BULK, BULK_VARIABLE, CONTROLLER_VARIABLE, CodeKind, Test};
use crate::history::Method;
use crate::wire::proposed::Offer;
use crate::wire::{RunId, Selected, encode, method};

variants! {
    /// A run has no selection, so every test runs, the showcase of wire members included.
    no_selection: [RunEndMarker],
    /// A client with Visual Studio's name selects tests by sending their whole discovered nodes back.
    visual_studio: [RunSelectionExact],
    /// The messages of Stryker.NET 5.1.0: a run in which a test fails, another run, and `exit` with null parameters.
    stryker: [RunSelectionExact, ProcessExits],
    /// A discovery and then a run choose one test with a tree filter, which a framework may honour, ignore or refuse.
    tree_filter: [RpcOneResponse],
    /// A run selects more than 2,000 tests, and leaves out all the fixture tests but one.
    big_selection: [RunSelectionExact],
    /// Each of two tests runs alone, though the name of one starts with that of the other.
    prefix_names: [RunSelectionExact],
    /// Two classes run in parallel, and the first is paused in its class cleanup while the second ends.
    parallel_classes: [DrainFixtureCleanup],
    /// The stop lands in the start hook, before the framework has the request.
    stop_before_setup: [RpcOneResponse],
    /// A class cleanup goes on for more than 10 s after a stop, which outlasts any short grace period in the host.
    slow_cleanup: [DrainQuiescent],
    /// The app starts its host as a child, as with `--report-trx`, and the parent sends an artifact after `exit`.
    controller_process: [RunSelectionExact, ProcessExits],
}

/// MTP and MSTest know Visual Studio by this name. MSTest then turns design mode on.
const VISUAL_STUDIO: &str = "Microsoft Visual Studio Testing Platform Client";
/// Above this many tests, NUnit's adapter drops a selection.
const MANY: usize = 2_000;

async fn run_nodes(host: &ScenarioHost<'_>, nodes: Vec<Value>) -> Result {
    host.request(method::RUN, json!({ "runId": RunId::random(), "tests": nodes }))?.completion().await
}

async fn no_selection(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.start(RunPlan { tests: None, ..RunPlan::run(vec![], []) }).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn visual_studio(case: &Case<'_>) -> Result {
    let mut params = encode::initialize_params(Offer::default());
    params["clientInfo"]["name"] = VISUAL_STUDIO.into();
    params["capabilities"]["testing"]["debuggerProvider"] = true.into();
    let host = case.initialize_with(params).await?;
    let mut nodes = host.discover_whole_nodes().await?;
    let test_of = |node: &Value| node["display-name"].as_str().and_then(Test::named_in);
    nodes.retain(|node| matches!(test_of(node), None | Some(Test::Slot1 | Test::Named)));
    run_nodes(&host, nodes).await?;
    host.exit().await
}

async fn stryker(case: &Case<'_>) -> Result {
    let params = json!({
        "processId": std::process::id(),
        "clientInfo": { "name": "Stryker.NET", "version": "5.1.0.0" },
        "capabilities": { "testing": { "debuggerProvider": false, "isStateful": true } },
        "protocolVersions": ["1.0.0"],
    });
    let host = case.initialize_with(params).await?;
    host.discover_once().await?;
    let node = |test: &Selected| json!({ "uid": test.uid, "display-name": test.uid, "node-type": "group" });
    let nodes: Vec<Value> = case.select(host.slots(3))?.iter().map(node).collect();
    for first in [Fails, Passes] {
        host.assign_roles(CodeKind::Test, [first]);
        run_nodes(&host, nodes.clone()).await?;
    }
    host.send(&encode::notification(method::EXIT, Value::Null))?;
    host.exited().await
}

async fn tree_filter(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    for method in [method::DISCOVER, method::RUN] {
        let request = host.request(method, json!({ "runId": RunId::random(), "filter": "/*/*/*/Slot1" }))?;
        request.completion().await?;
        let (reported, tests) = request.read(|run| (run.outcomes.len(), run.tests()));
        let chosen = if tests == [Test::Slot1] { "Slot1 alone" } else { "not Slot1 alone" };
        case.note(format!("{method} with a filter for Slot1 reported {reported}: {chosen}"));
    }
    host.exit().await
}

async fn big_selection(case: &Case<'_>) -> Result {
    let mut host = case.prepare_with(BULK_VARIABLE, &(MANY + 1).to_string()).await?;
    host.launch(LaunchOptions { offer: Offer::ALL, ..LaunchOptions::default() }).await?;
    host.discover_once().await?;
    let mut tests: Vec<Selected> =
        case.read(|history| history.discovered().filter_map(|uid| history.selection_of(uid)).collect());
    tests.retain(|test| test.display_name.contains(BULK));
    if tests.len() <= MANY {
        return case.inapplicable(&format!("the fixtures have no test {BULK} with more than {MANY} discovered rows"));
    }
    tests.extend(case.select(host.slots(1))?);
    let run = host.start(RunPlan::run(tests, [])).await?;
    run.completion().await?;
    let left_out = run.read(|run| run.bodies_of(Test::Slot2).count());
    case.note(format!("Slot2, which was left out, {}", if left_out == 0 { "did not run" } else { "ran" }));
    host.exit().await
}

async fn prefix_names(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    for test in [Test::Slot10, Test::Slot1] {
        host.run_tests(&[test], &[Passes]).await?.completion().await?;
    }
    host.exit().await
}

async fn parallel_classes(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause(CodeKind::ClassCleanup);
    let run = host.run_tests(&[Test::Left, Test::Right], &[IgnoresToken, IgnoresToken]).await?;
    run.paused(CodeKind::Test).await?;
    if !run.may_pause(CodeKind::Test, 2).await? {
        return case.inapplicable("the host does not run two classes at the same time");
    }
    host.resume_first();
    if !run.may_pause(CodeKind::ClassCleanup, 1).await? {
        case.note("the first class was not cleaned up while the second ran".to_owned());
    }
    host.resume_first();
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn stop_before_setup(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause(CodeKind::StartHook);
    let run = host.run(&[Passes, Passes]).await?;
    run.paused(CodeKind::StartHook).await?;
    run.request_stop().await?;
    run.signalled().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn slow_cleanup(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause(CodeKind::ClassCleanup);
    let run = host.run(&[Passes]).await?;
    run.paused(CodeKind::ClassCleanup).await?;
    run.stop().await?;
    run.outlast_deadlines().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn controller_process(case: &Case<'_>) -> Result {
    let mut host = case.prepare_with(CONTROLLER_VARIABLE, "1").await?;
    host.launch(LaunchOptions { offer: Offer::ALL, ..LaunchOptions::default() }).await?;
    if host.read(|host| host.requests.iter().filter(|request| request.method == Method::Initialize).count()) < 2 {
        return case.inapplicable("the app has no controller, or the client does not follow one to its host");
    }
    host.discover_once().await?;
    host.run(&[Passes, Fails]).await?.completion().await?;
    host.exit().await?;
    host.controller_has_closed().await
}
