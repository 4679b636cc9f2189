//! Code honours a stop, and takes its time to clean up. The response must wait for it.

use crate::case::{Case, Result};
use crate::contract::fixture::Role::{AwaitsToken, Fails, IgnoresToken, Passes, Reports};
use crate::contract::fixture::{CodeKind, Test};

variants! {
    /// A test honours the stop, and its `finally` block takes a while.
    held_finally: [StopSignalsRunning, StopNoNewWork, DrainQuiescent, DrainFixtureCleanup, DrainEndHooks, ClientStopAwaitsTerminal],
    /// A test honours the stop, and the framework's cleanup after it takes a while.
    held_test_cleanup: [DrainQuiescent, DrainNoFabricatedOutcome, DrainReusableWhenQuiet],
    /// A test is nearly done when the stop lands, and passes after it.
    finishes_after_stop: [DrainResultsKept, StopNoNewWork],
    /// A test has failed for real, and the stop lands in its cleanup. The stop must not hide the failure.
    fails_after_stop: [DrainResultsKept],
    /// Two tests are running. One gives up at once, and the other takes a while.
    parallel_tests: [StopSignalsRunning, DrainQuiescent],
    /// The stop lands in the second of three rows.
    folded_rows: [StopNoNewWork, DrainResultsKept, DrainNoFabricatedOutcome],
    /// The class's cleanup throws while the run drains. The assembly must still be cleaned up.
    throwing_cleanup: [DrainFixtureCleanup, DrainResultsKept],
    /// An extension has published an artifact, and is still on the first of two results when the stop lands.
    artifact_and_slow_consumer: [DrainArtifactsKept, DrainConsumersFinish, DrainQuiescent],
}

async fn held_finally(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause_finally();
    let run = host.run(&[Passes, AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.in_finally().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn held_test_cleanup(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause(CodeKind::TestCleanup);
    let run = host.run(&[AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.maybe_paused(CodeKind::TestCleanup).await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn finishes_after_stop(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run(&[Passes, IgnoresToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn fails_after_stop(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause(CodeKind::TestCleanup);
    let run = host.run(&[Fails, Passes]).await?;
    run.paused(CodeKind::TestCleanup).await?;
    run.stop().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn parallel_tests(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run_tests(&[Test::Parallel1, Test::Parallel2], &[AwaitsToken, IgnoresToken]).await?;
    run.paused_many(CodeKind::Test, 2).await?;
    run.stop().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn folded_rows(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run_tests(&[Test::Rows], &[Passes, AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.completion().await?;
    host.run_once_more_and_exit().await
}

async fn throwing_cleanup(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.assign_roles(CodeKind::ClassCleanup, [Fails]);
    let run = host.run(&[Passes, AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.completion().await?;
    host.run_once_more_and_exit().await
}

async fn artifact_and_slow_consumer(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.assign_roles(CodeKind::StartHook, [Reports]);
    host.pause(CodeKind::Consumer);
    let run = host.run(&[Passes, Passes, AwaitsToken]).await?;
    run.paused(CodeKind::Test).await?;
    run.paused(CodeKind::Consumer).await?;
    run.stop().await?;
    run.watch_then_resume().await?;
    // A consumer that outlives the response must not pass for the next run's.
    run.watch_for(|run| run.spans_of(CodeKind::Consumer).filter(|span| span.ended.is_some()).count() >= 2).await?;
    host.run_once_more_and_exit().await
}
