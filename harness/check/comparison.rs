//! Runs tests twice on one host, to compare a warm host with a fresh one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::steps::{Checker, RunEnd};
use crate::case::{Result, RunPlan, ScenarioHost};
use crate::contract::driver::RequestKind;
use crate::history::{Comparison, History, RecordedHost, Uid};
use crate::judge::warmth::{self, Cause};
use crate::text::count;

/// What the first run showed.
pub(super) struct FirstRun {
    /// What it selected, unless that was every test.
    selection: Option<Vec<Uid>>,
    /// The discovered tests that passed or failed. Only these are selected again: selecting a skipped test may run it.
    pub ran: Vec<Uid>,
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
        let suspects: Vec<_> = differing.iter().map(|it| it.test).collect();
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
    async fn discover(self, host: &ScenarioHost<'_>) -> Result<Option<Vec<Uid>>> {
        self.say("Discovering the tests");
        let discovery = host.start_on_the_wire(RunPlan::discovery())?;
        if self.finish(host, discovery, self.plan.timeout).await? != RunEnd::Answered {
            return self.case.missed(0, "the discovery end within --timeout");
        }
        if discovery.read(|discovery| discovery.is_refused()) {
            return self.case.missed(0, "the discovery succeed");
        }
        let found = self.case.read(|history| history.discovered().count());
        let selection: Vec<_> =
            self.case.read(|history| history.discovered().filter(|&test| self.plan.matches(history, test)).collect());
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
        tests: Option<&[Uid]>,
        limit: Duration,
    ) -> Result<(RunEnd, Vec<Uid>)> {
        host.begin_fresh_side(comparison);
        let end = self.run(host, tests, limit).await?;
        Ok((end, self.case.read(|history| history.hosts.last().map_or_default(|host| tests_that_ran(history, host)))))
    }

    async fn warm_side(self, host: &ScenarioHost<'_>, tests: &[Uid]) -> Result<RunEnd> {
        if host.read(RecordedHost::says_not_reusable) {
            return Ok(RunEnd::Answered);
        }
        host.begin_warm_side();
        self.run(host, Some(tests), self.later_limit()).await
    }

    /// The tests of a selection, or else of the discovery, that no run has reported.
    fn unreported(self, selection: Option<&[Uid]>) -> Vec<Uid> {
        self.case.read(|history| {
            let runs = history.runs().filter(|run| run.kind() == Some(RequestKind::Run));
            let reported: BTreeSet<_> = runs.flat_map(|run| run.reported()).collect();
            let mut tests = selection.map_or_else(|| history.discovered().collect(), Vec::from);
            tests.retain(|test| !reported.contains(test));
            tests
        })
    }

    /// A framework may leave an explicit test out of a run without a word. It then leaves it out of a discovery that
    /// selects other tests too, and finds it in one that does not. Discoveries show that without running the test.
    async fn look_for_explicit_tests(self, host: &ScenarioHost<'_>, first: &FirstRun) -> Result {
        let unreported = self.unreported(first.selection.as_deref());
        let Some(other) = first.ran.first().filter(|_| !unreported.is_empty()) else { return Ok(()) };
        for tests in [[&unreported[..], std::slice::from_ref(other)].concat(), unreported] {
            if self.discover_among(host, &tests).await? != RunEnd::Answered {
                break;
            }
        }
        Ok(())
    }
}

fn tests_that_ran(history: &History, host: &RecordedHost) -> Vec<Uid> {
    let runs = history.requests_to(host).filter(|run| run.kind() == Some(RequestKind::Run));
    let results = runs
        .flat_map(|run| run.request().outcomes.iter().filter(move |it| it.state.is_outcome() && run.selects(it.uid)));
    let tests: BTreeSet<_> = results.filter_map(|result| history.discovered_test_of(result.uid)).collect();
    tests.into_iter().collect()
}
