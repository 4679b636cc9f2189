//! A consumer bails out at the first failure, which it may do only if that failure is known to be final.

use crate::case::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::contract::fixture::Role::{AwaitsToken, Fails, Passes};
use crate::contract::fixture::{CodeKind, Test};

variants! {
    /// A retried test fails for the last time, and the update handler stops the run.
    explicitly_final: [ClientFinalNeedsEvidence, FinalityExplicit],
    /// An ordinary test fails. Unless the host says that this is final, the run must go on.
    unannotated: [ClientFinalNeedsEvidence, FinalityExplicit],
}

/// Starts a run in which a test fails and the next is held, and asks the client to stop on a final failure.
/// The client sees the failure only once the next test is held, so that its stop races with nothing.
pub(super) async fn bail<'a>(host: &'a ScenarioHost<'_>, order: RunPlan) -> Result<(ScenarioRun<'a>, bool)> {
    let pause = host.pause_delivery()?;
    let run = host.start(RunPlan { stop_on_final_failure: true, ..order }).await?;
    run.paused(CodeKind::Test).await?;
    run.updates_sent().await?;
    host.until_idle().await;
    drop(pause);
    run.settle().await?;
    Ok((run, run.stopped_by_client().await?))
}

async fn explicitly_final(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let tests = case.select([Test::Retried].into_iter().chain(host.slots(2)))?;
    let (run, _) = bail(&host, RunPlan::run(tests, [Fails, Fails, Fails, AwaitsToken, Passes])).await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn unannotated(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let (run, _) = bail(&host, host.order(&[Fails, AwaitsToken, Passes])?).await?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}
