//! The process or the connection fails. The caller must see a failure, and never a clean stop.

use std::time::Duration;

use bytes::Bytes;

use crate::case::{Case, Result, ScenarioHost, ScenarioRun};
use crate::contract::driver::LaunchOptions;
use crate::contract::fixture::Role::{AwaitsToken, Crashes, Exits, IgnoresToken, Passes};
use crate::contract::fixture::{CodeKind, Role};
use crate::wire::encode;

variants! {
    /// A test aborts the process.
    crash: [ClientFailureSurfaces, ClientOutcomeFaithful],
    /// A test ends the process with exit code 0, which is no success.
    exit_zero: [ClientFailureSurfaces],
    /// The stream ends cleanly, with a run pending.
    cut_between_frames: [ClientFailureSurfaces],
    /// The stream ends one byte short of a frame.
    cut_inside_frame: [ClientFailureSurfaces],
    /// The host aborts while it starts.
    dies_before_connecting: [ClientFailureSurfaces],
    /// The host is killed while a stopped run cleans up.
    dies_while_draining: [ClientFailureSurfaces],
    /// The stop never reaches the host. A client that cannot see its write fail has the drain deadline left.
    stop_not_written: [ClientFailureSurfaces],
    /// The connection closes in mid-run. The host must not outlive it.
    client_goes_away: [ProcessExits],
    /// The connection closes between runs.
    client_goes_away_when_idle: [ProcessExits],
}

/// Starts a run in which one test has passed, and the next is held in `role`.
async fn in_mid_run<'a>(host: &'a ScenarioHost<'_>, role: Role) -> Result<ScenarioRun<'a>> {
    let run = host.run(&[Passes, role]).await?;
    run.paused(CodeKind::Test).await?;
    run.settle().await?;
    Ok(run)
}

async fn process_ends(case: &Case<'_>, role: Role) -> Result {
    let host = case.launch().await?;
    let run = in_mid_run(&host, role).await?;
    // The client learns of it only afterwards, so that its own kill cannot race with the host's exit.
    let pause = host.pause_delivery()?;
    host.resume();
    host.exited().await?;
    drop(pause);
    run.outcome().await?;
    case.fresh_host_runs_clean().await
}

async fn crash(case: &Case<'_>) -> Result {
    process_ends(case, Crashes).await
}

async fn exit_zero(case: &Case<'_>) -> Result {
    process_ends(case, Exits).await
}

async fn cut(case: &Case<'_>, last: Bytes) -> Result {
    let host = case.launch().await?;
    let run = in_mid_run(&host, IgnoresToken).await?;
    host.cut_to_client(last)?;
    run.outcome().await?;
    host.discard().await
}

async fn cut_between_frames(case: &Case<'_>) -> Result {
    cut(case, Bytes::new()).await
}

async fn cut_inside_frame(case: &Case<'_>) -> Result {
    let frame = encode::notification("client/log", serde_json::json!({ "level": "Debug", "message": "Cut." })).bytes();
    cut(case, frame.slice(..frame.len() - 1)).await
}

async fn dies_before_connecting(case: &Case<'_>) -> Result {
    let mut host = case.prepare().await?;
    host.assign_roles(CodeKind::Startup, [Crashes]);
    host.try_launch(LaunchOptions::default()).await?;
    host.exited().await
}

async fn dies_while_draining(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    host.pause_finally();
    let run = in_mid_run(&host, AwaitsToken).await?;
    run.stop().await?;
    run.in_finally().await?;
    host.kill().await?;
    run.outcome().await
}

async fn stop_not_written(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = in_mid_run(&host, AwaitsToken).await?;
    host.break_writes().await?;
    run.order_stop(Duration::from_secs(1))?;
    run.outcome().await?;
    host.discard().await
}

async fn client_goes_away(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    host.discover_once().await?;
    let run = in_mid_run(&host, AwaitsToken).await?;
    host.hang_up().await?;
    run.watch().await?;
    host.resume();
    host.exited().await
}

async fn client_goes_away_when_idle(case: &Case<'_>) -> Result {
    let host = case.initialize().await?;
    host.hang_up().await?;
    host.exited().await
}
