//! A run that nobody stops.

use crate::case::{Case, Result};
use crate::contract::fixture::Role::{Fails, IgnoresToken, Passes, Reports};
use crate::contract::fixture::{CodeKind, Role, Test};

variants! {
    /// One test passes, one fails and one is skipped.
    pass_fail_skip: [RunIdExact, RunSelectionExact, RunEndMarker, DrainResultsKept, FinalityExplicit, ProcessExits],
    /// An extension publishes an artifact and consumes the results.
    with_artifact: [DrainArtifactsKept, DrainConsumersFinish, ClientOutcomeFaithful],
    /// Two tests run at the same time, and end one after the other.
    parallel_tests: [DrainResultsKept, DrainFixtureCleanup],
    /// One test has several results, of which the second is a failure.
    data_rows: [DrainResultsKept, FinalityExplicit],
    /// A test creates a child that discovery never saw, and the child fails.
    dynamic_children: [RunSelectionExact, DrainResultsKept],
    /// A test's result is published only while its class is cleaned up.
    result_during_cleanup: [DrainResultsKept, RunNothingAfterTerminal],
}

async fn completes(case: &Case<'_>, tests: &[Test], roles: &[Role]) -> Result {
    let host = case.launch().await?;
    host.run_tests(tests, roles).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn pass_fail_skip(case: &Case<'_>) -> Result {
    completes(case, &[Test::Skipped, Test::Slot2, Test::Slot3], &[Passes, Fails]).await
}

async fn with_artifact(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.assign_roles(CodeKind::StartHook, [Reports]);
    host.run(&[Passes, Passes]).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn parallel_tests(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run_tests(&[Test::Parallel1, Test::Parallel2], &[IgnoresToken, IgnoresToken]).await?;
    run.paused_many(CodeKind::Test, 2).await?;
    host.resume_first();
    run.watch_for(|run| run.outcomes.iter().any(|outcome| outcome.state.is_result())).await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn data_rows(case: &Case<'_>) -> Result {
    completes(case, &[Test::Rows], &[Passes, Fails, Passes]).await
}

async fn dynamic_children(case: &Case<'_>) -> Result {
    completes(case, &[Test::Parent], &[Passes, Fails]).await
}

async fn result_during_cleanup(case: &Case<'_>) -> Result {
    completes(case, &[Test::Deferred], &[Passes]).await
}
