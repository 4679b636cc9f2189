//! What a stop costs a tool: the time from its decision to the end of its next one-test run.

use std::time::{Duration, Instant};

use mtp_conformance::internals::{
    Case, Client, CodeKind, OutDir, Role, ScenarioHost, TargetAndClient, Walk, case, setup_for,
};
use tokio_util::sync::CancellationToken;

use crate::rig::{Result, Rig, Rounds};
use crate::{Figure, Goal};

const REUSES: Rounds = Rounds { warm_up: 50, timed: 51 };
const RESTARTS: Rounds = Rounds { warm_up: 1, timed: 11 };

pub fn stop_to_next(rig: &Rig) -> Result<Figure> {
    let (mut reuses, mut restarts) = (vec![], vec![]);
    let script = async |case: &Case<'_>| {
        let mut host = case.launch().await?;
        for _ in 0..REUSES.all() {
            reuses.push(drain_and_reuse(&host).await?);
        }
        for _ in 0..RESTARTS.all() {
            host.run(&[Role::AwaitsToken]).await?.paused(CodeKind::Test).await?;
            let began = Instant::now();
            host.discard().await?;
            host = case.launch().await?;
            restarts.push(next_run(&host, began).await?);
        }
        host.exit().await
    };
    let setup = setup_for(&rig.build("mstest-drain")?, Client::Builtin, Walk::default());
    let subject =
        TargetAndClient { target: "mstest-drain".to_owned(), client: "builtin".to_owned(), rerun: String::new() };
    let out = OutDir::open(rig.path("stop"))?;
    let case = subject.play_script(&setup, ("stop-to-next", &[], script), (&out, 1), &CancellationToken::new())?;
    if let Some(problem) = case.judgement.unacceptable().pop() {
        return Err(problem.into());
    }

    let (restart, reuse) = (RESTARTS.median(restarts)?, REUSES.median(reuses)?);
    let detail = format!("restart {:.0} ms, reuse {:.1} ms", restart * 1e3, reuse * 1e3);
    Ok(Figure { key: "stop_to_next".to_owned(), value: restart / reuse, goal: Goal::AtLeast(60.0), detail })
}

async fn drain_and_reuse(host: &ScenarioHost<'_>) -> case::Result<f64> {
    let run = host.run(&[Role::AwaitsToken]).await?;
    run.paused(CodeKind::Test).await?;
    let began = Instant::now();
    run.order_stop(Duration::from_secs(10))?;
    run.watch_for(|run| run.has_signalled_test()).await?;
    run.resume().await?;
    next_run(host, began).await
}

async fn next_run(host: &ScenarioHost<'_>, began: Instant) -> case::Result<f64> {
    host.run(&[Role::Passes]).await?.completion().await?;
    Ok(began.elapsed().as_secs_f64())
}
