//! A stop meets a run at each point of its course. Gates force each order.

use crate::case::{Case, Result};
use crate::contract::fixture::CodeKind;
use crate::contract::fixture::Role::{AwaitsToken, IgnoresToken, Passes};

variants! {
    /// The stop lands while the class is initialised, before any test.
    in_initialiser: [StopStatusTruthful, DrainFixtureCleanup],
    /// The stop lands in the last test, which passes all the same. Nothing is left to leave out.
    in_last_test: [StopStatusTruthful, DrainResultsKept],
    /// Every test has finished, and the class is being cleaned up.
    in_class_cleanup: [StopStatusTruthful, DrainFixtureCleanup, DrainResultsKept],
    /// Only the end hook is left.
    in_end_hook: [StopStatusTruthful, DrainEndHooks],
    /// The host has answered, and the client stops the run before it has read that answer.
    after_response: [StopLateIsNormal, ClientOutcomeFaithful],
    /// The caller stops a draining run again, and the host is sent the stop again too.
    stopped_twice: [RpcOneResponse, StopStatusTruthful, ClientStopAwaitsTerminal],
}

async fn stop_in(case: &Case<'_>, code: CodeKind) -> Result {
    let host = case.launch().await?;
    host.pause(code);
    let run = host.run(&[Passes, Passes]).await?;
    run.paused(code).await?;
    run.stop().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn in_initialiser(case: &Case<'_>) -> Result {
    stop_in(case, CodeKind::ClassInit).await
}

async fn in_last_test(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run(&[Passes, IgnoresToken]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn in_class_cleanup(case: &Case<'_>) -> Result {
    stop_in(case, CodeKind::ClassCleanup).await
}

async fn in_end_hook(case: &Case<'_>) -> Result {
    stop_in(case, CodeKind::EndHook).await
}

async fn after_response(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let pause = host.pause_delivery()?;
    let run = host.run(&[Passes, Passes]).await?;
    run.response().await?;
    run.request_stop().await?;
    drop(pause);
    run.completion().await?;
    host.run_once_more_and_exit().await
}

async fn stopped_twice(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause_finally();
    let run = host.run(&[AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.in_finally().await?;
    run.request_stop().await?;
    run.send_stop().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}
