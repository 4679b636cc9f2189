//! Runs, stops, cancelled waits and gate releases, in an order that a seed decides.

use fastrand::Rng;

use crate::case::{Case, Result, ScenarioHost};
use crate::contract::fixture::CodeKind;
use crate::contract::fixture::Role::{AwaitsToken, Fails, IgnoresToken, Passes};

variants! {
    /// Runs, stops, cancelled waits and resumed code follow one another, in an order that a seed decides.
    random_walk: [RunNothingAfterTerminal, RpcOneResponse],
}

async fn random_walk(case: &Case<'_>) -> Result {
    let walk = case.walk();
    case.note(format!("seed {}, {} steps", walk.seed, walk.steps));
    let (mut rng, mut steps) = (Rng::with_seed(walk.seed), 0);
    let mut host = case.launch().await?;
    while steps < walk.steps {
        steps += one_run(&host, &mut rng).await?;
        // A client refuses a stopped host that cannot drain, so only a new host brings it back into play.
        if rng.u8(..16) == 0 {
            host.discard().await?;
            host = case.launch().await?;
        }
    }
    host.run_once_more_and_exit().await
}

/// Starts a run with one held test, does things to it until it is let go, and returns the number of steps.
async fn one_run(host: &ScenarioHost<'_>, rng: &mut Rng) -> Result<u32> {
    let held = if rng.bool() { AwaitsToken } else { IgnoresToken };
    let mut roles: Vec<_> = (0..rng.usize(..2)).map(|_| if rng.bool() { Passes } else { Fails }).collect();
    roles.extend([held, Passes]);
    host.pause_finally();
    let run = host.run(&roles).await?;
    run.paused(CodeKind::Test).await?;
    run.settle().await?;

    let (mut steps, mut stopped, mut cancelled) = (2, false, false);
    loop {
        match rng.u8(..4) {
            0 if stopped => run.send_stop().await?,
            0 => {
                run.stop().await?;
                stopped = true;
            }
            1 if !cancelled => {
                run.cancel_wait().await?;
                cancelled = true;
                if !stopped && run.cancelling_stops() {
                    run.stopped_by_client().await?;
                }
            }
            1 => continue,
            _ => break,
        }
        steps += 1;
    }
    run.resume().await?;
    if cancelled {
        run.wait_again().await?;
    }
    if rng.u8(..4) == 0 {
        run.send_stop().await?;
        steps += 1;
    }
    Ok(steps)
}
