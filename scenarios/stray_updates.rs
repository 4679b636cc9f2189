//! The relay slips the client an update that belongs to no pending run.

use crate::case::{Case, Result, ScenarioHost};
use crate::contract::fixture::CodeKind;
use crate::contract::fixture::Role::{IgnoresToken, Passes};
use crate::wire::{Change, Node, RunId, State, UpdateParams, encode, method};

variants! {
    /// It has a run's ID, and follows that run's response.
    late: [ClientStrayUpdatesDropped],
    /// It comes in mid-run, with an ID that no run has had.
    foreign_id: [ClientStrayUpdatesDropped],
    /// It comes in mid-run, with the ID of the run before.
    previous_run: [ClientStrayUpdatesDropped],
}

fn inject_failure(host: &ScenarioHost<'_>, run_id: Option<RunId>) -> Result {
    let node =
        Node { uid: "stray".into(), display_name: "Stray".into(), execution_state: State::Failed, ..Node::default() };
    let run_id = run_id.unwrap_or_else(RunId::random).to_string();
    host.inject(&encode::notification(
        method::UPDATE,
        UpdateParams { run_id, changes: Some(vec![Change { node, parent: None }]) },
    ))
}

/// Runs one test, and returns the ID that the run had on the wire.
async fn finished_run(host: &ScenarioHost<'_>) -> Result<Option<RunId>> {
    let run = host.run(&[Passes]).await?;
    run.completion().await?;
    Ok(run.read(|run| run.run_id))
}

async fn inject_in_mid_run(host: &ScenarioHost<'_>, run_id: Option<RunId>) -> Result {
    let run = host.run(&[IgnoresToken]).await?;
    run.paused(CodeKind::Test).await?;
    inject_failure(host, run_id)?;
    run.resume().await?;
    host.run_once_more_and_exit().await
}

async fn late(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    inject_failure(&host, finished_run(&host).await?)?;
    host.run_once_more_and_exit().await
}

async fn foreign_id(case: &Case<'_>) -> Result {
    inject_in_mid_run(&case.launch().await?, None).await
}

async fn previous_run(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    inject_in_mid_run(&host, finished_run(&host).await?).await
}
