//! Code ignores a stop. The host must not claim to be quiet, and the client must end it in bounded time.

use crate::case::{Case, Result};
use crate::contract::fixture::Role::{IgnoresToken, Passes, SpawnsChild};
use crate::contract::fixture::{CodeKind, Role, Test};

variants! {
    /// A test never returns.
    stuck_test: [StopSignalsRunning, ClientAbortVerifiesExit],
    /// A test's cleanup never returns.
    stuck_cleanup: [ClientAbortVerifiesExit],
    /// A test that has a timeout ignores a stop. A framework may give up on it and answer.
    timeout_attribute: [DrainQuiescent],
    /// A test ignores its own timeout, with no stop at all. A host that then says not reusable is sent one more run.
    timeout_expired: [DrainQuiescent],
    /// A stuck test has started a process, which must go with the host.
    child_process: [ClientAbortVerifiesExit],
    /// The host is gone before the client gets to end it. The process that its test started must still go.
    child_outlives_host: [ClientAbortVerifiesExit],
}

async fn stuck_in(case: &Case<'_>, code: CodeKind, roles: &[Role]) -> Result {
    let host = case.launch().await?;
    if code != CodeKind::Test {
        host.pause(code);
    }
    let run = host.run(roles).await?;
    run.paused(code).await?;
    run.stop().await?;
    // A host leaves once its connection closes, which would race with a client that closes it and then kills.
    let _pause = host.pause_requests()?;
    run.abort().await?;
    case.fresh_host_runs_clean().await
}

async fn stuck_test(case: &Case<'_>) -> Result {
    stuck_in(case, CodeKind::Test, &[Passes, IgnoresToken, Passes]).await
}

async fn stuck_cleanup(case: &Case<'_>) -> Result {
    stuck_in(case, CodeKind::TestCleanup, &[Passes, Passes]).await
}

async fn child_process(case: &Case<'_>) -> Result {
    stuck_in(case, CodeKind::Test, &[SpawnsChild]).await
}

async fn child_outlives_host(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run(&[SpawnsChild]).await?;
    run.paused(CodeKind::Test).await?;
    host.kill().await?;
    run.outcome().await?;
    host.discard().await
}

async fn timeout_attribute(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run_tests(&[Test::LongTimeout], &[IgnoresToken]).await?;
    run.paused(CodeKind::Test).await?;
    run.stop().await?;
    run.watch_then_resume().await?;
    host.run_once_more_and_exit().await
}

async fn timeout_expired(case: &Case<'_>) -> Result {
    let host = case.launch().await?;
    let run = host.run_tests(&[Test::ShortTimeout], &[IgnoresToken]).await?;
    run.timed_out().await?;
    run.watch_then_resume().await?;
    if host.read(|host| host.says_not_reusable()) {
        host.resume_until_quiet().await?;
        host.run(&[Passes]).await?.completion().await?;
    }
    host.run_once_more_and_exit().await
}
