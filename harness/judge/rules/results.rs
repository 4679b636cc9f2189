//! Rules for the tests and results that every host reports.

use std::collections::BTreeMap;

use super::drain::executions;
use super::evidence::for_each_run;
use super::finding::{Finding, fail};
use crate::contract::driver::RequestKind;
use crate::contract::fixture::{CodeKind, Ending, Test};
use crate::history::{CodeSpan, History, RecordedResult, RecordedRun, Uid};

pub(super) fn uids_unique(history: &History) -> Finding {
    let discoveries = history.served_runs().filter(|(run, _)| run.kind() == Some(RequestKind::Discovery));
    Finding::for_each(discoveries, |(discovery, _)| {
        let mut seen = BTreeMap::new();
        Finding::for_each(&discovery.outcomes, |test| match seen.insert(test.uid, test.at) {
            Some(first) => fail("a discovery reported two tests with one UID", [first, test.at]).about([test.uid]),
            None => Finding::Pass,
        })
    })
}

pub(super) fn last_state(history: &History) -> Finding {
    let explicit = history.explicit_tests();
    for_each_run(history, executions(history), |(run, answer)| {
        if run.is_interrupted() || answer.error.is_some() {
            return Finding::Skip("not exercised: the run ended early".to_owned());
        }
        if let Some(&begun) = run.unfinished.values().min() {
            return fail("a test was begun, and got no result", [begun, answer.at])
                .about(run.unfinished.keys().copied());
        }
        let selected = run.selection.iter().flatten().filter_map(|&uid| history.test_of(uid));
        let mut expected = selected.chain(run.spans().filter_map(|span| span.test));
        if expected.any(|test| run.outcomes_of(test).next().is_none()) {
            return fail("a test was selected or run, and got no result", [run.sent, answer.at]);
        }
        let mut unreported = left_out_of_everything(run);
        unreported.retain(|uid| !explicit.contains(uid));
        if !unreported.is_empty() {
            return fail("a discovered test got no result in a run of all tests", [run.sent, answer.at])
                .about(unreported);
        }
        let mut verdicts: BTreeMap<Uid, &RecordedResult> = BTreeMap::new();
        for result in run.outcomes.iter().filter(|result| result.has_test_name) {
            match verdicts.get(&result.uid) {
                Some(earlier) if !result.state.is_outcome() => {
                    return fail("a pass or a failure was taken back", [earlier.at, result.at]).about([result.uid]);
                }
                _ if result.state.is_outcome() && result.is_superseded != Some(true) => {
                    verdicts.insert(result.uid, result);
                }
                _ => {}
            }
        }
        Finding::for_each(last_results(run), |last| match last.is_superseded {
            Some(true) => fail("a test's last result was a superseded attempt", [last.at, answer.at]).about([last.uid]),
            _ => Finding::Pass,
        })
    })
}

/// For a run of all tests: those that its host had last discovered, and that it did not report.
fn left_out_of_everything(run: RecordedRun<'_>) -> Vec<Uid> {
    let is_of_everything = |run: &RecordedRun<'_>| run.selection.is_none() && !run.has_filter;
    if !is_of_everything(&run) {
        return vec![];
    }
    let earlier = run.history.requests_to(run.host).filter(|earlier| earlier.position < run.position);
    let discovery = earlier.filter(is_of_everything).rfind(|it| it.kind() == Some(RequestKind::Discovery));
    let reported = run.reported();
    let discovered = discovery.into_iter().flat_map(|it| &it.request().outcomes).map(|test| test.uid);
    discovered.filter(|uid| !reported.contains(uid)).collect()
}

pub(super) fn last_results(run: RecordedRun<'_>) -> impl Iterator<Item = &RecordedResult> {
    run.request().outcomes.iter().map(|result| (result.uid, result)).collect::<BTreeMap<_, _>>().into_values()
}

pub(super) fn cleanup_failure_visible(history: &History) -> Finding {
    Finding::for_each(executions(history).filter(|(run, _)| run.is_alone()), |(run, answer)| {
        let is_failure = |result: &&RecordedResult| result.state.is_failure() && result.is_superseded != Some(true);
        let failures = run.outcomes.iter().filter(|result| result.at < answer.at).filter(is_failure).count();
        let failed = |body: &CodeSpan| body.ending() == Some(Ending::Failed);
        let of_tests =
            run.spans_of(CodeKind::Test).filter(|body| failed(body) && body.test != Some(Test::Retried)).count();
        let thrown = run.failed_fixtures().filter(|span| span.is_cleanup() && span.ended_before(answer.at));
        Finding::for_each(thrown, |cleanup| {
            // One result can carry the failures of both a test and the cleanup that follows it.
            let previous = run.spans_of(CodeKind::Test).take_while(|body| body.started < cleanup.started).last();
            let shares_a_result = previous.is_some_and(failed) && failures > 0;
            let is_visible = run.is_error() || failures > of_tests || shares_a_result;
            match answer.error {
                _ if is_visible => Finding::Pass,
                Some(_) => Finding::Skip("not exercised: the run was cancelled".to_owned()),
                None => fail(
                    format!("{} threw, and no failure was reported", cleanup.code),
                    [cleanup.last_event(), answer.at],
                ),
            }
        })
    })
}
