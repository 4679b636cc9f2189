//! Checks someone's own test app, which has no fixtures: only the wire is seen, and no test can be paused.

mod app;
mod project;

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;
use wildmatch::WildMatch;

pub use self::app::{App, HOW_TO_ENABLE};
use crate::case::{Case, Client, Result, RunPlan, ScenarioHost, ScenarioRun, Setup, Timeouts, Walk};
use crate::contract::clause::Clause;
use crate::process::Launch;
use crate::wire::{Frame, RequestId, RunId, RunParams, Selected, encode, method};

pub const SCENARIO: &str = "check";
/// The clauses that a check must exercise in order to pass.
pub const EXERCISES: &[Clause] = &[Clause::RunSelectionExact, Clause::ProcessExits];
/// How many tests are run again.
const SAMPLE: usize = 6;
const UNKNOWN_METHOD: &str = "testing/noSuchMethod";

#[derive(Clone, Debug)]
pub struct Plan {
    /// Globs for display names and UIDs. With none, every test is run.
    pub filters: Vec<String>,
    /// How long a discovery or a run may take before it is stopped, and then again before it is given up.
    pub timeout: Duration,
}

impl Plan {
    pub fn setup(&self, app: Launch) -> Setup {
        let timeouts = Timeouts { patience: Timeouts::DOTNET.patience.max(self.timeout / 4), ..Timeouts::DOTNET };
        Setup {
            empty: app.clone(),
            app,
            has_fixtures: false,
            client: Client::Builtin,
            timeouts,
            walk: Walk::default(),
            diagnosis: Default::default(),
        }
    }

    /// Discovers, runs, runs a selection, stops, reuses and exits. The harness speaks for itself, since a
    /// careful client would not reuse a host that it has stopped.
    pub async fn play(&self, case: &Case<'_>) -> Result {
        let mut host = case.initialize().await?;
        let selection = self.discover(case, &host).await?;

        let run = host.start_on_the_wire(RunPlan { tests: selection, ..RunPlan::run(vec![], []) })?;
        let is_answered = self.finish(case, run).await?;
        let sample = sample(case, run)?;
        host = reuse(case, host, is_answered).await?;

        // Each selection is smaller than the last, so that a leak from one run cannot pass for a result of the next.
        for (thirds, stop) in [(3, false), (2, true), (1, false)] {
            let tests = &sample[..(sample.len() * thirds).div_ceil(3)];
            let run = host.start_on_the_wire(RunPlan::run(tests.to_vec(), []))?;
            if stop {
                run.send_stop()?;
            }
            let is_answered = self.finish(case, run).await?;
            if is_answered && run.read(|run| run.stop.is_none()) {
                // A stop that comes too late must change nothing.
                run.send_stop()?;
            }
            host = reuse(case, host, is_answered).await?;
        }

        self.send_bad_requests(&host).await?;
        for probe in [with_string_id, with_non_ascii_text] {
            let is_answered = host.send_request(&probe(&host))?.response().await.is_ok();
            host = reuse(case, host, is_answered).await?;
        }
        host.exit().await
    }

    /// Returns the selection that the filters make, if there are any.
    async fn discover(&self, case: &Case<'_>, host: &ScenarioHost<'_>) -> Result<Option<Vec<Selected>>> {
        let discovery = host.start_on_the_wire(RunPlan::discovery())?;
        if !discovery.ends_within(self.timeout).await? {
            return case.missed(0, "the discovery end within --timeout");
        }
        if discovery.read(|discovery| discovery.is_refused()) {
            return case.missed(0, "the discovery succeed");
        }
        let globs: Vec<_> =
            self.filters.iter().map(|glob| WildMatch::new_case_insensitive(&format!("*{glob}*"))).collect();
        let matches = |test: &Selected| globs.iter().any(|it| it.matches(&test.display_name) || it.matches(&test.uid));
        let (found, selection) = case.read(|history| {
            let tests = || history.discovered().map(|(_, test)| test);
            (tests().count(), (!globs.is_empty()).then(|| tests().filter(matches).collect::<Vec<_>>()))
        });
        match selection {
            _ if found == 0 => case.inapplicable("the app has no tests"),
            Some(tests) if tests.is_empty() => case
                .inapplicable(&format!("--filter matches no display name or UID of the {found} that were discovered")),
            selection => Ok(selection),
        }
    }

    /// Waits for a run, and stops one that takes too long. Says whether it was answered.
    async fn finish(&self, case: &Case<'_>, run: ScenarioRun<'_>) -> Result<bool> {
        if run.ends_within(self.timeout).await? {
            let error = run.read(|run| run.answer().filter(|_| run.is_refused() && run.stop.is_none())?.error);
            return error
                .map_or(Ok(true), |code| case.missed(0, &format!("a valid run be served: it got error {code}")));
        }
        if run.read(|run| run.stop.is_none()) {
            case.note("a run was stopped at --timeout; that is not a failure".to_owned());
            run.send_stop()?;
            return run.ends_within(self.timeout).await;
        }
        Ok(false)
    }

    /// Sends an unknown method and a malformed run ID. A host that accepts the latter only discovers.
    async fn send_bad_requests(&self, host: &ScenarioHost<'_>) -> Result {
        host.request(UNKNOWN_METHOD, json!({}))?.response().await?;
        let malformed =
            RunParams { run_id: RunId::random().to_string().replace('-', "x"), tests: Some(vec![]), filter: None };
        host.provoke();
        let request = host.send_request(&encode::request(&host.new_id(), method::DISCOVER, malformed))?;
        request.ends_within(self.timeout).await.map(drop)
    }
}

fn with_string_id(_: &ScenarioHost<'_>) -> Frame {
    encode::request(&RequestId::Text("7".to_owned()), UNKNOWN_METHOD, json!({}))
}

/// The text is not escaped, as it would be in any other request.
fn with_non_ascii_text(host: &ScenarioHost<'_>) -> Frame {
    let params = json!({ "text": "żółć 試験 🧪" });
    Frame::new(json!({ "jsonrpc": "2.0", "id": host.new_id(), "method": UNKNOWN_METHOD, "params": params }).to_string())
}

/// The first tests to end, of those that were discovered: they are known to end and to keep their UIDs, and
/// whatever one of them depends on comes before it. A skipped test is left out: selecting an explicit one would run it.
fn sample(case: &Case<'_>, run: ScenarioRun<'_>) -> Result<Vec<Selected>> {
    let sample: Vec<_> = run.read(|run| {
        let mut seen = HashSet::new();
        let ran = run.outcomes.iter().filter(|it| it.state.is_outcome() && run.selects(it.uid) && seen.insert(it.uid));
        ran.filter_map(|outcome| run.history.selection_of(outcome.uid)).take(SAMPLE).collect()
    });
    if sample.is_empty() {
        return case.inapplicable("no discovered test passed or failed in time; raise --timeout, or change --filter");
    }
    Ok(sample)
}

/// The same host, unless it still runs a test or says that it is not reusable.
async fn reuse<'a>(case: &'a Case<'_>, host: ScenarioHost<'a>, is_answered: bool) -> Result<ScenarioHost<'a>> {
    if is_answered && !host.read(|host| host.says_not_reusable()) {
        return Ok(host);
    }
    host.kill().await?;
    case.initialize().await
}
