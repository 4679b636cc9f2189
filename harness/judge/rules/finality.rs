//! Rules for whether a streamed result is final.

use std::collections::BTreeMap;

use super::finding::{Finding, fail, pass_if};
use super::results::last_results;
use crate::contract::fixture::{CodeKind, Ending, Test};
use crate::history::{History, RecordedResult, RecordedRun, Uid};
use crate::wire::proposed::Finality;

pub(super) fn explicit(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        let completed = run.answer().filter(|answer| answer.error.is_none() && !run.is_interrupted());
        let never_final = last_results(run).find(|last| last.state.is_outcome() && last.marked_final == Some(false));
        if let Some((last, answer)) = never_final.zip(completed) {
            return fail("a test's last result was marked as not final", [last.at, answer.at]);
        }
        Finding::for_each(run.outcomes.iter().filter(|result| result.state.is_outcome()), |result| {
            match run.host.negotiated.finality {
                Some(Finality::Explicit) if result.marked_final.is_none() => {
                    fail("a result was not marked, though the host negotiated explicit finality", [result.at])
                }
                Some(_) => Finding::Pass,
                None if !result.state.is_failure() => Finding::Nothing,
                None if result.marked_final.or(result.is_superseded).is_some() => Finding::Pass,
                None if !run.host.offer.finality => {
                    Finding::Skip("not exercised: the client did not opt in".to_owned())
                }
                None => fail("nothing says whether a failure is final", [result.at]),
            }
        })
    })
}

pub(super) fn never_revised(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        if let Some(both) =
            run.outcomes.iter().find(|it| it.marked_final == Some(true) && it.is_superseded == Some(true))
        {
            return fail("a result was marked both final and superseded", [both.at]);
        }
        let on_the_wire = Finding::for_each(annotated(run).into_values(), |results| {
            let Some(first) = results.iter().position(|result| run.is_final(result)) else { return Finding::Nothing };
            match results[first..].iter().find(|later| attempt(later) > attempt(results[first])) {
                Some(later) => fail("a further attempt followed a final result", [results[first].at, later.at]),
                None => Finding::Pass,
            }
        });
        // A host that does not number its attempts shows a revision only against the fixture events.
        let mut finals = retried_results(run).filter(|result| run.is_final(result));
        let last_attempt = run.bodies_of(Test::Retried).last().map(|body| body.started);
        on_the_wire.and(match (finals.next(), finals.next()) {
            (Some(first), Some(second)) => fail("one test had two final attempts", [first.at, second.at]),
            (Some(first), _) if last_attempt > Some(first.at) => {
                fail("a further attempt followed a final result", [Some(first.at), last_attempt])
            }
            _ => pass_if(run.outcomes.iter().any(|result| result.state.is_outcome() && run.is_final(result))),
        })
    })
}

pub(super) fn attempt_order(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        let on_the_wire = Finding::for_each(annotated(run).into_values(), |results| {
            Finding::for_each(results.array_windows(), |&[earlier, later]| {
                match attempt(earlier).cmp(&attempt(later)) {
                    std::cmp::Ordering::Greater => fail("attempts arrived out of order", [earlier.at, later.at]),
                    std::cmp::Ordering::Less => is_marked_superseded(earlier, later),
                    std::cmp::Ordering::Equal => Finding::Nothing,
                }
            })
        });
        let results: Vec<_> = retried_results(run).collect();
        let was_retried = run.bodies_of(Test::Retried).nth(1).is_some() && !results.is_empty();
        let against_fixture_events =
            Finding::for_each(results.array_windows(), |&[earlier, later]| is_marked_superseded(earlier, later));
        on_the_wire.and(against_fixture_events).and(pass_if(was_retried))
    })
}

fn is_marked_superseded(earlier: &RecordedResult, later: &RecordedResult) -> Finding {
    match earlier.is_superseded {
        Some(true) => Finding::Pass,
        _ => fail("a superseded attempt was not marked", [earlier.at, later.at]),
    }
}

/// A result with no number is a first attempt.
fn attempt(result: &RecordedResult) -> u32 {
    result.attempt.unwrap_or(1)
}

/// The passes and failures of each test that has any numbered attempt, in order of arrival. A result with
/// no number after a numbered one is no attempt: it reports a cleanup.
fn annotated(run: RecordedRun<'_>) -> BTreeMap<Uid, Vec<&RecordedResult>> {
    let results = || run.request().outcomes.iter().filter(|result| result.state.is_outcome());
    let numbered = results().filter(|result| result.attempt.is_some());
    let mut tests: BTreeMap<_, Vec<&RecordedResult>> = numbered.map(|result| (result.uid, vec![])).collect();
    for result in results() {
        let is_attempt = |earlier: &&mut Vec<&RecordedResult>| {
            result.attempt.is_some() || earlier.last().is_none_or(|it| it.attempt.is_none())
        };
        if let Some(attempts) = tests.get_mut(&result.uid).filter(is_attempt) {
            attempts.push(result);
        }
    }
    tests
}

/// The passes and failures of the retried fixture test, unless a failing cleanup may be among them.
fn retried_results(run: RecordedRun<'_>) -> impl Iterator<Item = &RecordedResult> {
    let only_attempts = run.spans().all(|span| span.code == CodeKind::Test || span.ending() != Some(Ending::Failed));
    run.outcomes_of(Test::Retried).filter(move |result| only_attempts && result.state.is_outcome())
}
