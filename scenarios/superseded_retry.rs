//! A test is retried. An attempt that failed is not the test's result.

use crate::case::{Case, Result, RunPlan};
use crate::contract::fixture::Role::{AwaitsToken, Fails, IgnoresToken, Passes};
use crate::contract::fixture::{CodeKind, Role, Test};

variants! {
    /// The first attempt fails and the second passes. A client that stops on a final failure must not stop.
    fail_then_pass: [FinalityAttemptOrder, DrainResultsKept],
    /// Only the last of three failures is final.
    every_attempt_fails: [FinalityAttemptOrder, FinalityExplicit],
    /// The stop lands in the cleanup of the first failed attempt. That failure must not become final.
    stop_between_attempts: [DrainNoFabricatedOutcome, StopStatusTruthful],
    /// The second attempt gives up because of the stop. No third may start.
    stop_during_attempt: [StopNoNewWork, DrainNoFabricatedOutcome],
}

async fn fail_then_pass(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let tests = case.select([Test::Retried].into_iter().chain(host.slots(1)))?;
    let order = RunPlan::run(tests, [Fails, Passes, IgnoresToken]);
    let (run, _) = super::stop_after_final_failure::bail(&host, order).await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn every_attempt_fails(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.run_tests(&[Test::Retried], &[Fails; Test::PARTS]).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn stop_in(case: &Case<'_>, code: CodeKind, roles: &[Role]) -> Result {
    let host = case.launch().await?;
    host.pause(code);
    let run = host.run_tests(&[Test::Retried], roles).await?;
    run.paused(code).await?;
    run.stop().await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn stop_between_attempts(case: &Case<'_>) -> Result {
    stop_in(case, CodeKind::TestCleanup, &[Fails]).await
}

async fn stop_during_attempt(case: &Case<'_>) -> Result {
    stop_in(case, CodeKind::Test, &[Fails, AwaitsToken]).await
}
