//! The shipped protocol, spoken directly. Where MTP's docs promise nothing, a variant names no clause, and
//! only its transcript pins what the host does.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::case::{Case, Result, RunPlan, ScenarioHost};
use crate::contract::fixture::Role::{AwaitsToken, Fails, FailsAtLength, IgnoresToken, LeavesThread, Passes};
use crate::contract::fixture::{CodeKind, Test};
use crate::wire::encode::UNKNOWN_METHOD;
use crate::wire::proposed::Offer;
use crate::wire::{Frame, RequestId, RunId, Selected, encode, method};

variants! {
    /// A request has text that takes more bytes than characters.
    non_ascii_request: [FrameByteLength],
    /// A run's ID is no GUID.
    malformed_run_id: [RunIdValidated],
    /// A request names a method that does not exist.
    unknown_method: [RpcErrorShape],
    /// A discovery comes before the handshake.
    before_initialize: [RpcErrorShape],
    /// A request's ID is a string of digits.
    numeric_string_id: [RpcStringId],
    /// A request's ID is any other string.
    other_string_id: [RpcStringId],
    /// A run whose ID is a string of digits is stopped by that ID, in its start hook.
    stop_by_string_id: [RpcStringId],
    /// A stopped run ends like any other: the end marker, then the response.
    stopped_run: [RunEndMarker],
    /// A stop lands while the host is writing a result, which is too long for the socket to take at once.
    stop_inside_a_frame: [FrameWellFormed],
    /// A stop names a request that was never sent.
    stop_for_unknown_id: [RpcOneResponse],
    /// Which attempts of a retried test are reported, and how they are annotated.
    retry_attempts: [FinalityAttemptOrder],
    /// A test finishes at once. Whether `in-progress` precedes its result depends on a timer in some hosts, so that is
    /// in the history and not in the transcript.
    fast_test: [RunSelectionExact],
    /// A frame is split at each of its bytes in turn. Each write ends one request and starts the next, and the response
    /// to the one proves that the host has read the start of the other.
    split_frames: [RpcOneResponse],
    /// Three requests arrive in one write.
    frames_in_one_write: [RpcOneResponse],
    /// A discovery lists two tests.
    discovery_with_selection: [RunSelectionExact],
    /// A discovery is stopped while a data source is held. It is the host's first, so no cache can serve it.
    stopped_discovery: [RpcOneResponse, DrainQuiescent],
    /// The client offers versions of the protocol: first a known and an unknown one, then only an unknown one.
    version_negotiation: [],
    /// `exit` comes while a test runs. The host finishes its requests, and then goes.
    exit_in_mid_run: [RpcOneResponse, ProcessExits],
    /// `exit` comes after a stop, while a test still runs. The host answers the stopped run, and then goes.
    exit_after_stop: [RpcOneResponse, ProcessExits],
    /// While a running test delays the exit, the host gets a stop, a second `exit` and a request.
    messages_after_exit: [],
    /// A test has left a foreground thread running when `exit` comes.
    exit_with_foreground_thread: [ProcessExits],
    /// The class's and the assembly's cleanup both throw, after a test that passed.
    failing_cleanup: [DrainFixtureCleanup, DrainResultsKept],
    /// A test's name has non-ASCII text and punctuation, and is sent back to select it.
    unusual_test_name: [RunSelectionExact, DrainResultsKept],
}

async fn discovered<'a>(case: &'a Case<'_>) -> Result<ScenarioHost<'a>> {
    let host = case.initialize().await?;
    host.discover_once().await?;
    Ok(host)
}

async fn answers_then_exits(host: &ScenarioHost<'_>, request: &Frame) -> Result {
    host.send_request(request)?.completion().await?;
    host.exit().await
}

async fn non_ascii_request(case: &Case<'_>) -> Result {
    let host = case.connect().await?;
    let mut params = encode::initialize_params(Offer::ALL);
    params["clientInfo"]["name"] = "żółć 試験 🧪".into();
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method::INITIALIZE, "params": params });
    answers_then_exits(&host, &Frame::new(request.to_string())).await
}

async fn malformed_run_id(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    host.provoke();
    answers_then_exits(&host, &encode::request(&host.new_id(), method::RUN, json!({ "runId": "x", "tests": [] }))).await
}

async fn unknown_method(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    answers_then_exits(&host, &encode::request(&host.new_id(), UNKNOWN_METHOD, json!({}))).await
}

async fn before_initialize(case: &Case<'_>) -> Result {
    let host = case.connect().await?;
    answers_then_exits(&host, &encode::request(&host.new_id(), method::DISCOVER, json!({ "runId": RunId::random() })))
        .await
}

async fn string_id(case: &Case<'_>, id: &str) -> Result {
    let host = case.initialize().await?;
    let request =
        encode::request(&RequestId::Text(id.to_owned()), method::DISCOVER, json!({ "runId": RunId::random() }));
    answers_then_exits(&host, &request).await
}

async fn numeric_string_id(case: &Case<'_>) -> Result {
    string_id(case, "7").await
}

async fn other_string_id(case: &Case<'_>) -> Result {
    string_id(case, "a").await
}

async fn stop_by_string_id(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let send = |id: &str, method, tests: Vec<Selected>| {
        let params = json!({ "runId": RunId::random(), "tests": tests });
        host.send_request(&encode::request(&RequestId::Text(id.to_owned()), method, params))
    };
    let first = send("6", method::DISCOVER, case.select(host.slots(1))?)?;
    if !first.watch_for(|run| run.answer().is_some()).await? {
        return case.inapplicable("the host does not answer under a string ID");
    }
    host.pause(CodeKind::StartHook);
    let run = send("7", method::RUN, case.select(host.slots(1))?)?;
    run.paused(CodeKind::StartHook).await?;
    run.request_stop().await?;
    run.signalled().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn stopped_run(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let run = host.run(&[AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.completion().await?;
    host.run_once_more_and_exit().await
}

async fn stop_inside_a_frame(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let host_reader = host.host_reader()?;
    host_reader.stall_in_a_long_frame();
    let run = host.run(&[FailsAtLength, AwaitsToken]).await?;
    run.paused(CodeKind::Test).await?;
    if !run.watch_for(|_| host_reader.is_stalled()).await? {
        return case.inapplicable("the host sends no long frame while a test runs");
    }
    case.note("the harness stopped reading inside a frame, until the stop had taken effect".to_owned());
    run.request_stop().await?;
    run.signalled().await?;
    host_reader.resume();
    run.completion().await?;
    host.run_once_more_and_exit().await
}

async fn stop_for_unknown_id(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    host.send(&encode::cancel(&RequestId::Number(-1)))?;
    host.run_once_more_and_exit().await
}

async fn retry_attempts(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    host.run_tests(&[Test::Retried], &[Fails, Fails, Passes]).await?.completion().await?;
    host.exit().await
}

async fn fast_test(case: &Case<'_>) -> Result {
    discovered(case).await?.run_once_more_and_exit().await
}

async fn split_frames(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    let request = |skipped| encode::request(&host.nth_new_id(skipped), UNKNOWN_METHOD, json!({}));
    let length = request(0).bytes().len();
    for split in 1..=length {
        let (this, next) = (request(0), request(1));
        let bytes = [&this.bytes()[split - 1..], &next.bytes()[..split % length]].concat();
        host.send_in_pieces(&this, bytes.into())?.completion().await?;
    }
    host.exit().await
}

async fn frames_in_one_write(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    let frames = [0, 1, 2].map(|skipped| encode::request(&host.nth_new_id(skipped), UNKNOWN_METHOD, json!({})));
    let requests = [
        host.send_in_pieces(&frames[0], Bytes::new())?,
        host.send_in_pieces(&frames[1], Bytes::new())?,
        host.send_in_pieces(&frames[2], frames.each_ref().map(Frame::bytes).concat().into())?,
    ];
    for request in requests {
        request.completion().await?;
    }
    host.exit().await
}

async fn discovery_with_selection(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    host.start(RunPlan { tests: Some(case.select(host.slots(2))?), ..RunPlan::discovery() })
        .await?
        .completion()
        .await?;
    host.exit().await
}

async fn stopped_discovery(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    host.pause(CodeKind::DataSource);
    let discovery = host.start(RunPlan::discovery()).await?;
    if !discovery.maybe_paused(CodeKind::DataSource).await? && discovery.read(|run| run.answer().is_some()) {
        return case.inapplicable("discovery enumerates no data source");
    }
    discovery.paused(CodeKind::DataSource).await?;
    discovery.updates_sent().await?;
    discovery.request_stop().await?;
    discovery.watch_then_resume().await?;
    host.start(RunPlan::discovery()).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn version_negotiation(case: &Case<'_>) -> Result {
    for versions in [json!(["99.0.0", "1.0.0"]), json!(["99.0.0"])] {
        let host = case.connect().await?;
        let mut params: Value = encode::initialize_params(Offer::default());
        params["protocolVersions"] = versions.clone();
        host.request(method::INITIALIZE, params)?.completion().await?;
        let chosen = host.read(|host| host.protocol_version.clone());
        case.note(format!("offered versions {versions}: the host chose {}", chosen.as_deref().unwrap_or("none")));
        host.exit().await?;
    }
    Ok(())
}

async fn exit_in_mid_run(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let run = host.run(&[IgnoresToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    host.request_exit().await?;
    run.watch_then_resume().await?;
    host.exited().await
}

async fn exit_after_stop(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let run = host.run(&[IgnoresToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    host.request_exit().await?;
    // Its answer shows that the host has read `exit`.
    host.request(UNKNOWN_METHOD, json!({}))?.may_complete().await?;
    host.resume();
    host.exited().await
}

async fn messages_after_exit(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let run = host.run(&[IgnoresToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.updates_sent().await?;
    host.request_exit().await?;
    run.send_stop().await?;
    host.request_exit().await?;
    host.request(UNKNOWN_METHOD, json!({}))?.may_complete().await?;
    run.resume().await?;
    host.exited().await
}

async fn exit_with_foreground_thread(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    host.run(&[LeavesThread]).await?.completion().await?;
    host.exit().await
}

async fn failing_cleanup(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    host.assign_roles(CodeKind::ClassCleanup, [Fails]);
    host.assign_roles(CodeKind::AssemblyCleanup, [Fails]);
    host.run(&[Passes]).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn unusual_test_name(case: &Case<'_>) -> Result {
    let host = discovered(case).await?;
    let tests = case.select([Test::Named])?;
    for test in &tests {
        case.note(format!("discovered as: {}", test.display_name));
    }
    host.start(RunPlan::run(tests, [Passes])).await?.completion().await?;
    host.exit().await
}
