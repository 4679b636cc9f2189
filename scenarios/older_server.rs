//! One side does not know the contract. Nothing may be inferred from a stop then.

use crate::case::{Case, Result, ScenarioHost, ScenarioRun};
use crate::contract::fixture::CodeKind;
use crate::contract::fixture::Role::{AwaitsToken, Fails, Passes};
use crate::wire::proposed::Offer;

variants! {
    /// The client offers everything. Unless the host takes up drain, the client refuses it after a stop.
    reuse_after_stop: [ClientReuseNeedsCapability],
    /// The safe fallback: the stopped host is discarded, and a new one takes over.
    discard_and_restart: [ClientAbortVerifiesExit, ClientReuseNeedsCapability],
    /// The client offers nothing, so even a capable host behaves as hosts do today.
    client_does_not_opt_in: [RpcOptIn, ClientReuseNeedsCapability],
    /// The two capabilities are negotiated separately.
    finality_without_drain: [RpcOptIn, FinalityExplicit],
    /// The same, the other way round.
    drain_without_finality: [RpcOptIn, StopStatusTruthful],
}

async fn stopped_run<'a>(host: &'a ScenarioHost<'_>) -> Result<ScenarioRun<'a>> {
    let run = host.run(&[Fails, AwaitsToken, Passes]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.completion().await?;
    Ok(run)
}

async fn stop_then_reuse(case: &Case<'_>, offer: Offer) -> Result {
    let host = case.launch_with(offer, false).await?;
    stopped_run(&host).await?;
    host.run_once_more_and_exit().await
}

async fn reuse_after_stop(case: &Case<'_>) -> Result {
    stop_then_reuse(case, Offer::ALL).await
}

async fn discard_and_restart(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    stopped_run(&host).await?;
    host.discard().await?;
    case.fresh_host_runs_clean().await
}

async fn client_does_not_opt_in(case: &Case<'_>) -> Result {
    stop_then_reuse(case, Offer::default()).await
}

async fn finality_without_drain(case: &Case<'_>) -> Result {
    stop_then_reuse(case, Offer { drain: false, finality: true }).await
}

async fn drain_without_finality(case: &Case<'_>) -> Result {
    stop_then_reuse(case, Offer { drain: true, finality: false }).await
}
