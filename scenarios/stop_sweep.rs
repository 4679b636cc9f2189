//! Stops one rich run at every pause point that it passes. The points are learnt from a run that nobody stops.

use std::iter::repeat_n;

use crate::case::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::contract::fixture::Role::{self, Fails, IgnoresToken, Passes, Reports};
use crate::contract::fixture::{CodeKind, Test};
use crate::history;
use crate::judge::transcript::{self, ROW};

variants! {
    /// A run with two classes, rows, a retry, a data consumer and an artifact is stopped at each of its points in turn.
    stop_at_every_point: [RpcOneResponse],
}

/// The run has those of these tests that the fixtures have, or else a plain one.
const TESTS: [Test; 3] = [Test::Retried, Test::Rows, Test::Other];

/// One execution of one piece of fixture code.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PausePoint {
    code: CodeKind,
    /// What to call it. A data consumer's name is a UID, which may differ between builds.
    label: String,
    /// How often code of this kind and name has run before.
    earlier: usize,
    name: String,
}

async fn stop_at_every_point(case: &Case<'_>) -> Result {
    let mut host = case.launch().await?;
    let whole = start(case, &host, None).await?;
    whole.completion().await?;
    whole.watch_for(|run| run.spans_of(CodeKind::ConsumerDisposal).any(|span| span.ended.is_some())).await?;
    let (points, mut is_reusable) = (whole.read(pause_points), whole.read(left_nothing_behind));
    for point in points {
        if !is_reusable {
            host.discard().await?;
            host = case.launch().await?;
        }
        let run = start(case, &host, Some(&point)).await?;
        let was_stopped = stop_at(run, point.code).await?;
        host.resume();
        run.may_complete().await?;
        run.comes_to_rest().await?;
        is_reusable = run.read(left_nothing_behind);
        let told = if was_stopped { run.read(transcript::after_stop) } else { "not reached".to_owned() };
        let place = format!("{} {}", point.code, point.label);
        case.note(format!("{ROW}{} #{}: {told}", place.trim_end(), point.earlier + 1));
    }
    if is_reusable { host.run_once_more_and_exit().await } else { host.discard().await }
}

/// Whether the host can serve the next run: it answered after all of its code had ended, and did not say otherwise.
fn left_nothing_behind(run: history::RecordedRun<'_>) -> bool {
    let all_ended = run.answer().is_some_and(|answer| run.spans().all(|span| span.ended_before(answer.at)));
    all_ended && !run.host.says_not_reusable() && run.host.gone().is_none()
}

fn pause_points(run: history::RecordedRun<'_>) -> Vec<PausePoint> {
    let mut points: Vec<PausePoint> = vec![];
    for span in run.spans() {
        let test = run.history.uid(&span.name).and_then(|uid| run.history.selection_of(uid));
        let label = test.map_or_else(|| span.name.clone(), |test| test.display_name);
        let earlier = points.iter().filter(|it| it.code == span.code && it.name == span.name).count();
        points.push(PausePoint { code: span.code, label, earlier, name: span.name.clone() });
    }
    points.sort();
    points
}

async fn start<'a>(case: &Case<'_>, host: &'a ScenarioHost<'_>, pause: Option<&PausePoint>) -> Result<ScenarioRun<'a>> {
    let retried = Test::Retried.to_string();
    host.assign_roles(CodeKind::StartHook, [Reports]);
    host.assign_by_name(CodeKind::Test, &retried, [Fails]);
    if let Some(point) = pause {
        let before: Role = if point.code == CodeKind::Test && point.name == retried { Fails } else { Passes };
        host.assign_by_name(point.code, &point.name, repeat_n(before, point.earlier).chain([IgnoresToken]));
    }
    let exists = |test: &Test| case.read(|history| history.discovered().any(|uid| history.test_of(uid) == Some(*test)));
    let mut tests: Vec<Test> = TESTS.into_iter().filter(exists).collect();
    tests.extend(tests.is_empty().then_some(Test::Slot1));
    host.start(RunPlan::run(case.select(tests)?, [])).await
}

/// Stops the run once it is paused and all else in the host has come to rest. Says whether it got that far.
async fn stop_at(run: ScenarioRun<'_>, code: CodeKind) -> Result<bool> {
    run.paused_or_answered(code).await?;
    // Some code runs after the response.
    if !run.may_pause(code, 1).await? {
        return Ok(false);
    }
    if code == CodeKind::Consumer {
        // The tests do not wait for a data consumer, so they must end first or they would race with the stop.
        run.watch_for(|run| run.spans_of(CodeKind::AssemblyCleanup).any(|span| span.ended.is_some())).await?;
    }
    run.comes_to_rest().await?;
    run.stop().await?;
    Ok(true)
}
