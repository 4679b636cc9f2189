//! A run with nothing to run is a success with no results.

use crate::case::{Case, Result, RunPlan};
use crate::contract::driver::{LaunchOptions, RequestKind};
use crate::wire::Selected;
use crate::wire::proposed::Offer;

variants! {
    /// An empty list selects nothing. It does not select everything.
    empty_selection: [RunSelectionExact, RunEndMarker, ClientOutcomeFaithful],
    /// The selection names a test that does not exist. Its UID is a GUID, as some frameworks need.
    unknown_uid: [RunSelectionExact, RpcOneResponse],
    /// The assembly has no tests.
    no_tests: [RunEndMarker, ProcessExits],
}

async fn selects(case: &Case<'_>, tests: Vec<Selected>) -> Result {
    let host = case.launch().await?;
    host.start(RunPlan::run(tests, [])).await?.completion().await?;
    host.run_once_more_and_exit().await
}

async fn empty_selection(case: &Case<'_>) -> Result {
    selects(case, vec![]).await
}

async fn unknown_uid(case: &Case<'_>) -> Result {
    let uid = "0badc0de-0000-4000-8000-000000000000".to_owned();
    selects(case, vec![Selected { uid, display_name: "Missing".to_owned() }]).await
}

async fn no_tests(case: &Case<'_>) -> Result {
    let mut host = case.prepare_empty().await?;
    host.launch(LaunchOptions { offer: Offer::ALL, ..LaunchOptions::default() }).await?;
    for kind in [RequestKind::Discovery, RequestKind::Run] {
        host.start(RunPlan { kind, ..RunPlan::discovery() }).await?.completion().await?;
    }
    host.exit().await
}
