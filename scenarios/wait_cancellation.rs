//! The caller gives up waiting. That is no stop, and promises nothing about the host.

use crate::case::{Case, Result, ScenarioHost, ScenarioRun};
use crate::contract::fixture::CodeKind;
use crate::contract::fixture::Role::{AwaitsToken, IgnoresToken, Passes};
use crate::wire::proposed::Offer;

variants! {
    /// The run goes on to its end. Until then the client refuses another, even though it allows overlap.
    run_goes_on: [ClientWaitIsNotStop, ClientCancelledWaitTaints],
    /// The caller stops a run, and then gives up waiting for it to drain.
    after_stop: [ClientCancelledWaitTaints, DrainQuiescent],
    /// The proposal's five steps: a test awaits its token and then cleans up, the caller cancels, and reuses the host
    /// at once. It also pins what cancelling does today: whether the host is sent a stop.
    overlapping_cleanup: [ClientCancelledWaitTaints, DrainQuiescent],
}

/// Asks for the next run at once. If the client sends it, it is given the time to overlap the last one.
async fn reuse_at_once(case: &Case<'_>, host: &ScenarioHost<'_>, last: ScenarioRun<'_>) -> Result {
    if let Some(next) = host.try_start(host.order(&[Passes])?).await?
        && next.watch().await?
    {
        next.completion().await?;
        if last.read(|run| run.spans().any(|span| span.finally.is_some() && span.ended.is_none())) {
            case.note("the next run was answered while the last one's `finally` block was still held".to_owned());
        }
    }
    Ok(())
}

async fn run_goes_on(case: &Case<'_>) -> Result {
    let host = case.launch_with(Offer::ALL, true).await?;
    let run = host.run(&[IgnoresToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.cancel_wait().await?;
    run.stopped_by_client().await?;
    reuse_at_once(case, &host, run).await?;
    run.resume().await?;
    run.wait_again().await?;
    host.run_once_more_and_exit().await
}

async fn after_stop(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause_finally();
    let run = host.run(&[AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.in_finally().await?;
    run.cancel_wait().await?;
    reuse_at_once(case, &host, run).await?;
    run.resume().await?;
    run.wait_again().await?;
    host.run_once_more_and_exit().await
}

async fn overlapping_cleanup(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause_finally();
    let run = host.run(&[AwaitsToken]).await?;
    run.paused(CodeKind::Test).await?;
    run.cancel_wait().await?;
    if run.stopped_by_client().await? {
        run.in_finally().await?;
    }
    reuse_at_once(case, &host, run).await?;
    run.resume().await?;
    run.wait_again().await?;
    host.run_once_more_and_exit().await
}
