//! Runs tests twice on one host, to compare a warm host with a fresh one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::steps::{Checker, RunEnd};
use crate::case::{Result, RunPlan, ScenarioHost};
use crate::contract::driver::RequestKind;
use crate::history::{Comparison, History, RecordedHost};
use crate::judge::warmth::{self, Cause};
use crate::text::count;
use crate::wire::Selected;

/// What the first run showed.
pub(super) struct FirstRun {
    /// What it selected, unless that was every test.
    selection: Option<Vec<Selected>>,
    /// The discovered tests that passed or failed. Only these are selected again: selecting a skipped test may run it.
    pub ran: Vec<Selected>,
    pub took: Duration,
}

impl Checker<'_> {
    /// Discovers the tests, and runs them twice. Returns nothing if the host did not survive the first run.
    pub async fn discover_and_compare(self) -> Result<Option<FirstRun>> {
        let mut host = self.case.initialize().await?;
        let mut selection = self.discover(&host).await?;

        self.say("Running the tests on a fresh host");
        let mut began = Instant::now();
        let (mut end, mut ran) =
            self.fresh_side(&host, Comparison::First, selection.as_deref(), self.plan.timeout).await?;
        if end == RunEnd::TimedOut && !ran.is_empty() {
            let left = self.unreported(selection.as_deref()).len();
            if left > 0 {
                let (left, ended) = (count(left, "test"), count(ran.len(), "test"));
                self.case.note(format!(
                    "The first run took longer than --timeout, so the check has {ended}, and leaves out {left}."
                ));
                selection = Some(ran);
            }
            self.say("That took longer than --timeout. Running the tests that had ended on a new host");
            (host, began) = (self.case.initialize().await?, Instant::now());
            (end, ran) = self.fresh_side(&host, Comparison::First, selection.as_deref(), self.later_limit()).await?;
            if end == RunEnd::TimedOut {
                return self.case.missed(0, "a run end, even of the tests that had ended before");
            }
        }
        let first = FirstRun { selection, ran, took: began.elapsed() };
        if end == RunEnd::HostLost {
            return Ok(None);
        }
        if end == RunEnd::Answered && !first.ran.is_empty() {
            self.say("Running them again on the warm host");
            let timed_out = self.warm_side(&host, &first.ran).await? == RunEnd::TimedOut;
            if timed_out && self.case.read(|history| warmth::differences(history).1.is_empty()) {
                return self.case.missed(0, "the response to a second run, though all of its tests had ended");
            }
        }
        if end == RunEnd::Answered {
            let host = self.usable(host).await?;
            self.look_for_explicit_tests(&host, &first).await?;
            self.dismiss(host).await?;
        }
        if first.ran.is_empty() {
            return self
                .case
                .inapplicable("no discovered test passed or failed in time; raise --timeout, or change --filter");
        }
        Ok(Some(first))
    }

    /// Compares again, on new hosts, until each test that differed is known to be flaky or to depend on state.
    pub async fn explain_differences(self, first: &FirstRun) -> Result {
        let differences = || self.case.read(|history| warmth::differences(history).1);
        let differing = differences();
        let suspects: Vec<_> =
            self.case.read(|history| differing.iter().filter_map(|it| history.selection_of(it.test)).collect());
        let undecided = |cause| if let Cause::Undecided(next) = cause { Some(next) } else { None };
        let mut causes = differing;
        while let Some(next) = causes.iter().filter_map(|it| undecided(it.cause)).min() {
            self.say(&format!("{} differed. Running {next} twice on a new host", count(suspects.len(), "test")));
            let tests = if next == Comparison::Suspects { Some(&suspects[..]) } else { first.selection.as_deref() };
            let host = self.case.initialize().await?;
            let (end, ran) = self.fresh_side(&host, next, tests, self.later_limit()).await?;
            if end == RunEnd::Answered && !ran.is_empty() {
                self.warm_side(&host, &ran).await?;
            }
            self.dismiss(host).await?;
            causes = differences();
        }
        Ok(())
    }

    /// Returns the selection that the filters make, if there are any.
    async fn discover(self, host: &ScenarioHost<'_>) -> Result<Option<Vec<Selected>>> {
        self.say("Discovering the tests");
        let discovery = host.start_on_the_wire(RunPlan::discovery())?;
        if self.finish(host, discovery, self.plan.timeout).await? != RunEnd::Answered {
            return self.case.missed(0, "the discovery end within --timeout");
        }
        if discovery.read(|discovery| discovery.is_refused()) {
            return self.case.missed(0, "the discovery succeed");
        }
        let all: Vec<_> = self.case.read(|history| history.discovered().map(|(_, test)| test).collect());
        let found = all.len();
        let selection: Vec<_> = all.into_iter().filter(|test| self.plan.matches(test)).collect();
        match selection.len() {
            _ if found == 0 => self.case.inapplicable("the app has no tests"),
            _ if self.plan.filters.is_empty() => Ok(None),
            0 => self
                .case
                .inapplicable(&format!("--filter matches no display name or UID of the {found} that were discovered")),
            matching => Ok((matching < found).then_some(selection)),
        }
    }

    /// Returns how the run ended, and the discovered tests that passed or failed in it.
    async fn fresh_side(
        self,
        host: &ScenarioHost<'_>,
        comparison: Comparison,
        tests: Option<&[Selected]>,
        limit: Duration,
    ) -> Result<(RunEnd, Vec<Selected>)> {
        host.begin_fresh_side(comparison);
        let end = self.run(host, tests, limit).await?;
        Ok((end, self.case.read(|history| history.hosts.last().map_or_default(|host| tests_that_ran(history, host)))))
    }

    async fn warm_side(self, host: &ScenarioHost<'_>, tests: &[Selected]) -> Result<RunEnd> {
        if host.read(RecordedHost::says_not_reusable) {
            return Ok(RunEnd::Answered);
        }
        host.begin_warm_side();
        self.run(host, Some(tests), self.later_limit()).await
    }

    /// The tests of a selection, or else of the discovery, that no run has reported.
    fn unreported(self, selection: Option<&[Selected]>) -> Vec<Selected> {
        self.case.read(|history| {
            let runs = history.runs().filter(|run| run.kind() == Some(RequestKind::Run));
            let reported: BTreeSet<_> = runs.flat_map(|run| run.reported()).collect();
            let is_unreported = |test: &Selected| history.uid(&test.uid).is_none_or(|uid| !reported.contains(&uid));
            match selection {
                Some(tests) => tests.iter().filter(|test| is_unreported(test)).cloned().collect(),
                None => history.discovered().map(|(_, test)| test).filter(is_unreported).collect(),
            }
        })
    }

    /// A framework may leave an explicit test out of a run without a word. It then leaves it out of a discovery that
    /// selects other tests too, and finds it in one that does not. Discoveries show that without running the test.
    async fn look_for_explicit_tests(self, host: &ScenarioHost<'_>, first: &FirstRun) -> Result {
        let unreported = self.unreported(first.selection.as_deref());
        let Some(other) = first.ran.first().filter(|_| !unreported.is_empty()) else { return Ok(()) };
        for tests in [[&unreported[..], std::slice::from_ref(other)].concat(), unreported] {
            let discovery = host.start_on_the_wire(RunPlan { tests: Some(tests), ..RunPlan::discovery() })?;
            if self.finish(host, discovery, self.later_limit()).await? != RunEnd::Answered {
                break;
            }
        }
        Ok(())
    }
}

fn tests_that_ran(history: &History, host: &RecordedHost) -> Vec<Selected> {
    let runs = history.requests_to(host).filter(|run| run.kind() == Some(RequestKind::Run));
    let results = runs
        .flat_map(|run| run.request().outcomes.iter().filter(move |it| it.state.is_outcome() && run.selects(it.uid)));
    let tests: BTreeSet<_> = results.filter_map(|result| history.discovered_test_of(result.uid)).collect();
    tests.into_iter().filter_map(|uid| history.selection_of(uid)).collect()
}
