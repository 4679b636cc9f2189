//! Rules for what must have happened by the response.

use super::evidence::for_each_run;
use super::finding::{Finding, fail, pass_if};
use super::rpc::defaulted;
use crate::contract::driver::RequestKind;
use crate::contract::fixture::{CodeKind, Ending, Role, Test};
use crate::contract::verdict::Seq;
use crate::history::{CodeSpan, History, RecordedHost, RecordedResponse, RecordedResult, RecordedRun};
use crate::wire::State;

/// The answered runs whose code with no test's name is known to be their own.
fn lone_runs(history: &History) -> impl Iterator<Item = (RecordedRun<'_>, &RecordedResponse)> {
    history.served_runs().filter(|(run, _)| run.is_alone())
}

/// The answered runs, without the discoveries.
pub(super) fn executions(history: &History) -> impl Iterator<Item = (RecordedRun<'_>, &RecordedResponse)> {
    history.served_runs().filter(|(run, _)| run.kind() == Some(RequestKind::Run))
}

pub(super) fn outcome_reported(history: &History) -> Finding {
    if !history.hosts.iter().any(|host| host.negotiated.drain) {
        return Finding::Skip("not exercised: drain was not negotiated".to_owned());
    }
    let unanswered = Finding::for_each(history.runs().filter(|run| run.host.negotiated.drain), |run| {
        Finding::for_each(run.stop.zip(defaulted(run)).filter(|(stop, at)| stop < at), |(stop, at)| {
            fail("a stopped request got no response", [run.sent, stop, at])
        })
    });
    let bound = history.served_runs().filter(|(run, _)| run.host.negotiated.drain);
    unanswered.and(for_each_run(history, bound, |(run, answer)| match (&answer.completion, run.stop_in_time()) {
        (Some(_), _) => Finding::Pass,
        (None, None) if run.is_error() => Finding::Nothing,
        (None, stop) => fail("the response had no completion", [Some(run.sent), stop, Some(answer.at)]),
    }))
}

pub(super) fn quiescent(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| stays_not_reusable(history, host)).and(quiet_at_response(history))
}

fn stays_not_reusable(history: &History, host: &RecordedHost) -> Finding {
    let answered = || history.requests_to(host).filter_map(|run| Some((run, run.answer()?)));
    let given_up = answered().filter(|(_, answer)| answer.says_not_reusable()).map(|(_, answer)| answer.at).min();
    let mut later = answered().filter(|(run, _)| given_up.is_some_and(|at| at < run.sent));
    let reusable = later.find(|(_, answer)| answer.completion.as_ref().is_some_and(|it| it.reusable));
    Finding::for_each(reusable, |(_, answer)| {
        fail("the host said reusable after not reusable", [given_up, Some(answer.at)])
    })
}

fn quiet_at_response(history: &History) -> Finding {
    for_each_run(history, history.served_runs(), |(run, answer)| match still_running(run, answer) {
        Some(span) if !answer.says_not_reusable() => fail(
            format!("{} code was running after the response", span.code),
            [run.stop_in_time(), Some(answer.at), Some(span.last_event())],
        ),
        _ => pass_if(run.spans().next().is_some()),
    })
}

fn still_running<'a>(run: RecordedRun<'a>, answer: &RecordedResponse) -> Option<&'a CodeSpan> {
    let own = |span: &&CodeSpan| span.code == CodeKind::Test || run.is_alone();
    run.spans().filter(own).find(|span| !span.ended_before(answer.at))
}

pub(super) fn reusable_when_quiet(history: &History) -> Finding {
    let mut lifted_for = None;
    for_each_run(history, executions(history), |(run, answer)| {
        if still_running(run, answer).is_some() || run.tests().into_iter().any(|test| run.may_have_timed_out(test)) {
            lifted_for = run.host.launched;
        }
        let lifted = lifted_for.is_some() && lifted_for == run.host.launched;
        if lifted || run.stop_in_time().is_none() && answer.completion.is_none() {
            return Finding::Nothing;
        }
        let next = run.later_runs().find(|next| next.sent > answer.at);
        let is_fair = |next: &RecordedRun<'_>| {
            next.run_id.is_some()
                && next.alongside.is_empty()
                && next.host.told_to_exit.is_none_or(|exit| next.sent < exit)
        };
        match next.filter(is_fair).and_then(|next| Some((next, next.answer()?))) {
            _ if answer.says_not_reusable() => {
                fail("a quiet host said not reusable", [run.stop_in_time(), Some(answer.at)])
            }
            Some((next, refusal)) if next.is_refused() => {
                fail("a quiet host refused the next run", [answer.at, refusal.at])
            }
            served => pass_if(served.is_some() || answer.completion.is_some()),
        }
    })
}

pub(super) fn fixture_cleanup(history: &History) -> Finding {
    for_each_run(history, lone_runs(history), |(run, answer)| {
        let abandoned_a_cleanup =
            answer.says_not_reusable() && run.spans().any(|span| span.is_cleanup() && span.is_open_at(answer.at));
        if let Some((code, initialised)) = missing_cleanup(run, answer).filter(|_| !abandoned_a_cleanup) {
            let events = [Some(initialised), run.stop_in_time(), Some(answer.at)];
            return fail(format!("{code} had not run by the response"), events);
        }
        let set_up_failed = run.failed_fixtures().any(|span| !span.is_cleanup());
        let surplus = run.spans_of(CodeKind::TestCleanup).nth(run.spans_of(CodeKind::Test).count());
        if let Some(surplus) = surplus.filter(|_| !set_up_failed) {
            return fail(format!("{} ran more often than tests did", surplus.code), [surplus.started]);
        }
        if let Some((assembly, inner)) = early_assembly_cleanup(run).filter(|_| !answer.says_not_reusable()) {
            let reason = format!("{} ran before {} had ended", assembly.code, inner.code);
            return fail(reason, [assembly.started, inner.last_event()]);
        }
        Finding::for_each(scopes(run), |(code, init)| {
            let mut cleanups = run.spans_of(code).filter(|cleanup| cleanup.name == init.name);
            let (first, repeat) = (cleanups.next(), cleanups.nth(inits_like(run, init) - 1));
            let in_scope = |body: &&CodeSpan| {
                code == CodeKind::AssemblyCleanup || body.test.is_some_and(|test| test.class() == init.name)
            };
            let last = run.spans_of(code).filter(|cleanup| cleanup.name == init.name).last();
            let unfinished = last.and_then(|last| {
                run.spans_of(CodeKind::Test).filter(in_scope).find(|body| !body.ended_before(last.started))
            });
            match (repeat, unfinished) {
                (Some(repeat), _) => {
                    fail(format!("{code} ran twice"), [first.map(|it| it.started), Some(repeat.started)])
                }
                (_, Some(body)) if !answer.says_not_reusable() => fail(
                    format!("{code} ran before a test had ended"),
                    [last.map(|it| it.started), Some(body.last_event())],
                ),
                _ => Finding::Pass,
            }
        })
    })
}

/// The assembly's cleanup, and the cleanup of a test or a class that had not ended when it started.
fn early_assembly_cleanup(run: RecordedRun<'_>) -> Option<(&CodeSpan, &CodeSpan)> {
    let assembly = run.spans_of(CodeKind::AssemblyCleanup).last()?;
    let mut inner = run.spans().filter(|span| span.is_cleanup() && span.code != CodeKind::AssemblyCleanup);
    Some((assembly, inner.find(|span| !span.ended_before(assembly.started))?))
}

/// Each initialiser that completed, with the kind of cleanup that it is owed.
fn scopes(run: RecordedRun<'_>) -> impl Iterator<Item = (CodeKind, &CodeSpan)> {
    let pairs = [(CodeKind::ClassInit, CodeKind::ClassCleanup), (CodeKind::AssemblyInit, CodeKind::AssemblyCleanup)];
    let scopes = pairs.into_iter().flat_map(move |(init, cleanup)| run.spans_of(init).map(move |span| (cleanup, span)));
    scopes.filter(|(_, init)| init.ending() == Some(Ending::Passed))
}

/// How often this initialiser ran. A framework may set a class up more than once in a run.
fn inits_like(run: RecordedRun<'_>, init: &CodeSpan) -> usize {
    run.spans_of(init.code).filter(|other| other.name == init.name).count()
}

/// A kind of cleanup that was owed and not done by the response, and the start of what it was owed for.
pub(super) fn missing_cleanup(run: RecordedRun<'_>, answer: &RecordedResponse) -> Option<(CodeKind, Seq)> {
    let done = |code, name| run.spans_of(code).filter(|it| it.name == name && it.ended_before(answer.at)).count();
    let mut bodies = run.spans_of(CodeKind::Test).filter(|body| body.ended_before(answer.at));
    let uncleaned = bodies.nth(done(CodeKind::TestCleanup, "")).map(|body| (CodeKind::TestCleanup, body.started));
    uncleaned.or_else(|| {
        let unmatched = scopes(run).find(|&(code, init)| done(code, &init.name) < inits_like(run, init));
        unmatched.map(|(code, init)| (code, init.started))
    })
}

pub(super) fn end_hooks(history: &History) -> Finding {
    for_each_run(history, lone_runs(history), |(run, answer)| {
        Finding::for_each(run.spans_of(CodeKind::StartHook), |start| match run.spans_of(CodeKind::EndHook).nth(1) {
            Some(second) => fail("the end hook ran twice", [start.started, second.started]),
            None if missing_end_hook(run, answer) => fail(
                "the end hook had not run by the response",
                [Some(start.started), run.stop_in_time(), Some(answer.at)],
            ),
            None => Finding::Pass,
        })
    })
}

pub(super) fn missing_end_hook(run: RecordedRun<'_>, answer: &RecordedResponse) -> bool {
    run.spans_of(CodeKind::StartHook).next().is_some()
        && !run.spans_of(CodeKind::EndHook).any(|hook| hook.ended_before(answer.at))
}

pub(super) fn results_kept(history: &History) -> Finding {
    for_each_run(history, executions(history), |(run, answer)| {
        Finding::for_each(run.tests(), |test| {
            let mut finished: Vec<&CodeSpan> =
                run.bodies_of(test).filter(|body| body.ended_before(answer.at)).collect();
            if test == Test::Retried {
                // Only the last attempt of a whole sequence is the test's result.
                finished = finished.pop().filter(|_| run.finished_by(test, answer.at)).into_iter().collect();
            }
            let results = || run.outcomes_of(test).filter(|it| it.at < answer.at && it.is_superseded != Some(true));
            let failures = results().filter(|result| result.state.is_failure()).count();
            // A failing cleanup turns a pass into a failure, so a pass is delivered by either.
            let outcomes = results().filter(|result| result.state.is_outcome()).count();
            let mut failed = finished.iter().filter(|body| body.ending() == Some(Ending::Failed));
            let mut ran = finished.iter().filter(|body| body.ending() != Some(Ending::Cancelled));
            let events = |body: &CodeSpan| [Some(body.last_event()), run.stop_in_time(), Some(answer.at)];
            match (failed.nth(failures), ran.clone().nth(outcomes)) {
                (Some(body), _) => fail("a test failed, and that was not delivered", events(body)),
                (_, Some(body)) => fail("a test finished, and its result was not delivered", events(body)),
                (None, None) => pass_if(ran.next().is_some()),
            }
        })
    })
}

pub(super) fn artifacts_kept(history: &History) -> Finding {
    for_each_run(history, lone_runs(history), |(run, answer)| {
        Finding::for_each(reporting(run).and_then(|hook| hook.ended), |(published, _)| match run.artifacts {
            0 => fail("a published artifact was not delivered", [Some(published), run.stop_in_time(), Some(answer.at)]),
            _ => Finding::Pass,
        })
    })
}

/// The start hook that turned on the artifact and the data consumer.
fn reporting(run: RecordedRun<'_>) -> Option<&CodeSpan> {
    run.spans_of(CodeKind::StartHook).find(|hook| hook.role == Role::Reports)
}

pub(super) fn consumers_finish(history: &History) -> Finding {
    for_each_run(history, lone_runs(history).filter(|&(run, _)| reporting(run).is_some()), |(run, answer)| {
        let disposal = run.spans_of(CodeKind::ConsumerDisposal).next().map(|span| span.started);
        if let Some(busy) = run.spans_of(CodeKind::Consumer).find(|it| disposal.is_some_and(|at| !it.ended_before(at)))
        {
            return fail("the consumer was disposed before it had finished", [disposal, Some(busy.last_event())]);
        }
        Finding::for_each(run.outcomes.iter().filter(|result| result.state.is_outcome()), |result| {
            match run.spans_of(CodeKind::Consumer).find(|consumed| consumed.name == history.text_of(result.uid)) {
                Some(_) => Finding::Pass,
                None => fail(
                    "the consumer never got a result that the client got",
                    [Some(result.at), run.stop_in_time(), Some(answer.at)],
                ),
            }
        })
    })
}

pub(super) fn no_fabricated_outcome(history: &History) -> Finding {
    for_each_run(history, executions(history), |(run, answer)| {
        // A fixture that throws is a real failure, and a framework may report it under any test: a failed set-up
        // under every row, and a failed cleanup once.
        let set_up_failed = run.failed_fixtures().any(|span| !span.is_cleanup());
        let failed_cleanups = run.failed_fixtures().filter(|span| span.is_cleanup()).count();
        Finding::for_each(run.tests(), |test| {
            let may_time_out = test == Test::ShortTimeout && run.may_have_timed_out(test);
            let has_timed_out =
                may_time_out && run.stop.is_none() && run.bodies_of(test).any(|body| body.signalled.is_some());
            let is_finished = run.finished_by(test, answer.at);
            let ended = |ending| {
                run.bodies_of(test).filter(|it| it.ended_before(answer.at) && it.ending() == Some(ending)).count()
            };
            let real_failures = if test == Test::Retried && !is_finished { 0 } else { ended(Ending::Failed) };
            let is_interim = |it: &RecordedResult| {
                it.is_superseded == Some(true) || test == Test::Retried && it.marked_final == Some(false)
            };
            let claims = || run.outcomes_of(test).filter(|it| !is_interim(it));
            let false_pass = claims().filter(|claim| claim.state == State::Passed).nth(if has_timed_out {
                0
            } else {
                ended(Ending::Passed)
            });
            let false_failure = claims().filter(|claim| claim.state.is_failure()).nth(real_failures + failed_cleanups);
            let last = run.bodies_of(test).last().map(CodeSpan::last_event);
            match (false_pass, false_failure.filter(|_| !set_up_failed && !may_time_out)) {
                (Some(claim), _) => fail("a test that had not passed was reported as passed", [last, Some(claim.at)]),
                (_, Some(claim)) if test == Test::Retried && !is_finished => {
                    fail("an unfinished retry sequence was reported as failed", [last, Some(claim.at)])
                }
                (_, Some(claim)) => fail("a test that had not failed was reported as failed", [last, Some(claim.at)]),
                (None, None) => pass_if(!is_finished || may_time_out),
            }
        })
    })
}
