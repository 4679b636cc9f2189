//! What every part of a check does: run some tests, show progress, and end or replace a host.

use std::time::Duration;

use super::Plan;
use crate::case::{Case, Result, RunPlan, ScenarioHost, ScenarioRun};
use crate::history::{RecordedRun, Uid};
use crate::judge::prerequisites::Prerequisites;
use crate::text::count;

/// The most tests in one request under `--filter`. NUnit's adapter drops a selection of over 2,000, and runs all tests.
const MAX_FILTERED_SELECTION: usize = 500;
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(super) struct Checker<'a> {
    pub plan: &'a Plan,
    pub case: &'a Case<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunEnd {
    Answered,
    /// The run took too long, so its host has been killed. That is no fault.
    TimedOut,
    /// The host died or fell silent, which breaks a clause. What was left of it has been killed.
    HostLost,
}

impl<'a> Checker<'a> {
    pub fn say(self, step: &str) {
        (self.plan.progress)(step);
    }

    /// The time for tests that have ended within the timeout before.
    pub fn later_limit(self) -> Duration {
        self.plan.timeout * 2
    }

    /// Runs a selection, or else every test.
    pub async fn run(self, host: &ScenarioHost<'_>, tests: Option<&[Uid]>, limit: Duration) -> Result<RunEnd> {
        let size = if self.plan.filters.is_empty() { usize::MAX } else { MAX_FILTERED_SELECTION };
        let requests = tests.map_or(vec![None], |tests| tests.chunks(size).map(Some).collect());
        let mut end = RunEnd::Answered;
        for tests in requests {
            let tests = tests.map(|tests| self.case.selection_of(tests));
            let run = host.start_on_the_wire(RunPlan { tests, ..RunPlan::run(vec![], []) })?;
            end = self.finish(host, run, limit).await?;
            if !self.plan.filters.is_empty() && run.read(|run| self.runs_what_is_excluded(run)) {
                return self.case.missed(0, "the host keep to --filter, so nothing more was run");
            }
            if end != RunEnd::Answered {
                break;
            }
        }
        Ok(end)
    }

    pub async fn discover_among(self, host: &ScenarioHost<'_>, tests: &[Uid]) -> Result<RunEnd> {
        let plan = RunPlan { tests: Some(self.case.selection_of(tests)), ..RunPlan::discovery() };
        self.finish(host, host.start_on_the_wire(plan)?, self.later_limit()).await
    }

    fn runs_what_is_excluded(self, run: RecordedRun<'_>) -> bool {
        let extras = Prerequisites::of(run.history).other_extras(run);
        extras.iter().any(|it| run.history.discovered_at(it.uid).is_some() && !self.plan.matches(run.history, it.uid))
    }

    pub async fn finish(self, host: &ScenarioHost<'_>, run: ScenarioRun<'_>, limit: Duration) -> Result<RunEnd> {
        let show_progress = async {
            let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + PROGRESS_EVERY, PROGRESS_EVERY);
            loop {
                ticks.tick().await;
                self.say(&format!("  {} so far", count(run.read(|run| run.outcomes.len()), "result")));
            }
        };
        let ended = tokio::select! {
            ended = run.ends_within(limit) => ended,
            never = show_progress => never,
        };
        let end = match ended {
            Ok(true) => return Ok(RunEnd::Answered),
            Ok(false) => RunEnd::TimedOut,
            Err(_) => RunEnd::HostLost,
        };
        host.kill_tree().await.map(|()| end)
    }

    /// Asks a host to exit, and leaves none of its processes to disturb the next host.
    pub async fn dismiss(self, host: ScenarioHost<'_>) -> Result {
        if host.read(|host| host.gone().is_none()) {
            // One that does not exit has broken a clause, and the check can go on.
            let _ = host.exit().await;
        }
        host.kill_tree().await
    }

    /// The same host, unless it is gone or has said that it is not reusable.
    pub async fn usable(self, host: ScenarioHost<'a>) -> Result<ScenarioHost<'a>> {
        if host.read(|host| host.gone().is_none() && !host.says_not_reusable()) {
            return Ok(host);
        }
        host.kill_tree().await?;
        self.case.initialize().await
    }
}
