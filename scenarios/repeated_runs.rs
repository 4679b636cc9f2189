//! One host serves many requests, in turn or at once, and one consumer drives several hosts.

use crate::case::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::contract::fixture::Role::{AwaitsToken, Fails, IgnoresToken, Passes};
use crate::contract::fixture::{CodeKind, Test};
use crate::wire::proposed::Offer;

variants! {
    /// Twelve runs on one host, of which every third is stopped.
    many_runs: [RunNothingAfterTerminal, DrainReusableWhenQuiet, RunSelectionExact],
    /// A consumer bails out of three assemblies, each a host of its own. One drains, one is stuck, and the third has
    /// not started and is skipped. Only then does the shared state change.
    two_assemblies: [ConsumerQuietAtSwitch, ClientAbortVerifiesExit],
    /// Two runs are going, and the first is stopped.
    two_runs_at_once: [StopIsolated, RunOverlapAsAdvertised],
    /// A run and a discovery are going, and the run is stopped.
    run_and_discovery: [StopIsolated, RunOverlapAsAdvertised],
    /// The host is sent a run with the ID of one that is going.
    duplicate_id_at_host: [RunDuplicateIdRejected],
    /// The client is asked for a run with the ID of one that is going.
    duplicate_id_at_client: [ClientDuplicateIdRefused],
}

async fn many_runs(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    for _ in 0..4 {
        host.run(&[Passes, Fails]).await?.completion().await?;
        host.run(&[Passes]).await?.completion().await?;
        let run = host.run(&[AwaitsToken, Passes]).await?;
        run.paused(CodeKind::Test).await?;
        run.stop().await?;
        run.completion().await?;
    }
    host.run_once_more_and_exit().await
}

async fn two_assemblies(case: &Case<'_>) -> Result {
    case.switch_to(1)?;
    let (first, second) = (case.launch().await?, case.launch().await?);
    let draining = first.run(&[AwaitsToken, Passes]).await?;
    let stuck = second.run_tests(&[Test::Other], &[IgnoresToken]).await?;
    for run in [draining, stuck] {
        run.paused(CodeKind::Test).await?;
        run.stop().await?;
    }
    stuck.abort().await?;
    draining.completion().await?;
    let keeps_first = draining.left_host_reusable();
    if !keeps_first {
        first.discard().await?;
    }
    case.note("the third assembly is skipped".to_owned());
    case.switch_to(2)?;
    if keeps_first { first.run_once_more_and_exit().await } else { case.fresh_host_runs_clean().await }
}

/// Starts a run whose test is held, and then a second request, which the host may serve, put off or refuse.
async fn both<'a>(
    host: &'a ScenarioHost<'_>,
    first: RunPlan,
    second: RunPlan,
    code: CodeKind,
) -> Result<(ScenarioRun<'a>, ScenarioRun<'a>)> {
    let first = host.start(first).await?;
    first.paused(CodeKind::Test).await?;
    host.pause(code);
    let second = host.start(second).await?;
    second.maybe_paused(code).await?;
    Ok((first, second))
}

async fn stop_the_first(host: &ScenarioHost<'_>, second: RunPlan, code: CodeKind) -> Result {
    let (first, second) = both(host, host.order(&[AwaitsToken])?, second, code).await?;
    first.stop().await?;
    first.watch().await?;
    second.watch_for(|run| run.has_signalled_test() || run.answer().is_some()).await?;
    second.resume().await?;
    first.completion().await?;
    host.run_once_more_and_exit().await
}

async fn two_runs_at_once(case: &Case<'_>) -> Result {
    let host = case.launch_with(Offer::ALL, true).await?;
    stop_the_first(&host, RunPlan::run(case.select([Test::Other])?, []), CodeKind::Test).await
}

async fn run_and_discovery(case: &Case<'_>) -> Result {
    let host = case.launch_with(Offer::ALL, true).await?;
    case.select([Test::Sourced])?;
    stop_the_first(&host, RunPlan::discovery(), CodeKind::DataSource).await
}

async fn duplicate_id_at_host(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    host.discover_once().await?;
    let first = host.order(&[IgnoresToken])?;
    let second = RunPlan { run_id: first.run_id, ..RunPlan::run(case.select([Test::Other])?, []) };
    let (first, second) = both(&host, first, second, CodeKind::Test).await?;
    host.resume_first();
    first.watch_then_resume().await?;
    second.completion().await?;
    host.run_once_more_and_exit().await
}

async fn duplicate_id_at_client(case: &Case<'_>) -> Result {
    let host = case.launch_with(Offer::ALL, true).await?;
    let order = host.order(&[IgnoresToken])?;
    let first = host.start(order.clone()).await?;
    first.paused(CodeKind::Test).await?;
    if let Some(second) = host.try_start(RunPlan { run_id: order.run_id, ..RunPlan::run(vec![], []) }).await? {
        second.watch().await?;
    }
    first.resume().await?;
    host.run_once_more_and_exit().await
}
