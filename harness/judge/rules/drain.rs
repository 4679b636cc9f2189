//! Rules for what must have happened by the response.

use super::evidence::for_each_run;
use super::finding::{Finding, fail, pass_if};
use super::rpc::response_missed;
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

/// For a clause that has no meaning without drain: says so, if no host negotiated it.
pub(super) fn skip_without_drain(history: &History) -> Finding {
    if history.hosts.iter().any(|host| host.negotiated.drain) {
        return Finding::Nothing;
    }
    Finding::Skip("not exercised: drain was not negotiated".to_owned())
}

pub(super) fn outcome_reported(history: &History) -> Finding {
    let unanswered = Finding::for_each(history.runs().filter(|run| run.host.negotiated.drain), |run| {
        Finding::for_each(run.stop.zip(response_missed(run)).filter(|(stop, at)| stop < at), |(stop, at)| {
            fail("a stopped request got no response", [run.sent, stop, at])
        })
    });
    let bound = history.served_runs().filter(|(run, _)| run.host.negotiated.drain);
    let answered = for_each_run(history, bound, |(run, answer)| match (&answer.completion, run.stop_in_time()) {
        (Some(_), _) => Finding::Pass,
        (None, None) if run.is_error() => Finding::Nothing,
        (None, stop) => fail("the response had no completion", [Some(run.sent), stop, Some(answer.at)]),
    });
    skip_without_drain(history).and(unanswered).and(answered)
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
    // A host that may have abandoned code is exempt from then on. A host is identified by its launch.
    let mut exempt_host = None;
    for_each_run(history, executions(history), |(run, answer)| {
        let may_have_timed_out = run.tests().into_iter().any(|test| run.may_have_timed_out(test));
        if still_running(run, answer).is_some() || may_have_timed_out {
            exempt_host = run.host.launched;
        }
        let is_exempt = exempt_host.is_some() && exempt_host == run.host.launched;
        let is_ordinary_run = run.stop_in_time().is_none() && answer.completion.is_none();
        if is_exempt || is_ordinary_run {
            return Finding::Nothing;
        }
        if answer.says_not_reusable() {
            return fail("an idle host said not reusable", [run.stop_in_time(), Some(answer.at)]);
        }
        let next = run.later_runs().find(|next| next.sent > answer.at).filter(must_be_served);
        let Some(next_answer) = next.as_ref().and_then(|next| next.answer()) else {
            return pass_if(answer.completion.is_some());
        };
        if next.is_some_and(|next| next.is_refused()) {
            return fail("an idle host refused the next run", [answer.at, next_answer.at]);
        }
        Finding::Pass
    })
}

fn must_be_served(run: &RecordedRun<'_>) -> bool {
    run.run_id.is_some() && run.alongside.is_empty() && run.host.exit_requested.is_none_or(|exit| run.sent < exit)
}

pub(super) fn fixture_cleanup(history: &History) -> Finding {
    for_each_run(history, lone_runs(history), |(run, answer)| {
        let abandoned_a_cleanup =
            answer.says_not_reusable() && run.spans().any(|span| span.is_cleanup() && span.is_open_at(answer.at));
        if !abandoned_a_cleanup && let Some((code, initialised)) = missing_cleanup(run, answer) {
            let events = [Some(initialised), run.stop_in_time(), Some(answer.at)];
            return fail(format!("{code} had not run by the response"), events);
        }
        let tests_run = run.spans_of(CodeKind::Test).count();
        if !set_up_failed(run)
            && let Some(surplus) = run.spans_of(CodeKind::TestCleanup).nth(tests_run)
        {
            return fail(format!("{} ran more often than tests did", surplus.code), [surplus.started]);
        }
        if !answer.says_not_reusable()
            && let Some((assembly, inner)) = early_assembly_cleanup(run)
        {
            let reason = format!("{} ran before {} had ended", assembly.code, inner.code);
            return fail(reason, [assembly.started, inner.last_event()]);
        }
        Finding::for_each(scopes(run), |(code, init)| cleaned_up_once_after_its_tests(run, answer, code, init))
    })
}

fn cleaned_up_once_after_its_tests(
    run: RecordedRun<'_>,
    answer: &RecordedResponse,
    code: CodeKind,
    init: &CodeSpan,
) -> Finding {
    let cleanups: Vec<&CodeSpan> = run.spans_of(code).filter(|cleanup| cleanup.name == init.name).collect();
    if let Some(repeat) = cleanups.get(inits_like(run, init)) {
        return fail(format!("{code} ran twice"), [cleanups[0].started, repeat.started]);
    }
    let in_scope =
        |body: &&CodeSpan| code == CodeKind::AssemblyCleanup || body.test.is_some_and(|test| test.class() == init.name);
    if !answer.says_not_reusable()
        && let Some(last) = cleanups.last()
        && let Some(body) = run.spans_of(CodeKind::Test).filter(in_scope).find(|body| !body.ended_before(last.started))
    {
        return fail(format!("{code} ran before a test had ended"), [last.started, body.last_event()]);
    }
    Finding::Pass
}

fn set_up_failed(run: RecordedRun<'_>) -> bool {
    run.failed_fixtures().any(|span| !span.is_cleanup())
}

/// The assembly's cleanup, and the cleanup of a test or a class that had not ended when it started.
fn early_assembly_cleanup(run: RecordedRun<'_>) -> Option<(&CodeSpan, &CodeSpan)> {
    let assembly = run.spans_of(CodeKind::AssemblyCleanup).last()?;
    let inner = run.spans().filter(|span| span.is_cleanup() && span.code != CodeKind::AssemblyCleanup);
    // A cleanup that starts together with the assembly's may or may not end first, so the innermost kind is named.
    Some((assembly, inner.filter(|span| !span.ended_before(assembly.started)).min_by_key(|span| span.code)?))
}

/// Each initialiser that completed, with the kind of cleanup that must follow it.
fn scopes(run: RecordedRun<'_>) -> impl Iterator<Item = (CodeKind, &CodeSpan)> {
    let pairs = [(CodeKind::ClassInit, CodeKind::ClassCleanup), (CodeKind::AssemblyInit, CodeKind::AssemblyCleanup)];
    let scopes = pairs.into_iter().flat_map(move |(init, cleanup)| run.spans_of(init).map(move |span| (cleanup, span)));
    scopes.filter(|(_, init)| init.ending() == Some(Ending::Passed))
}

/// How often this initialiser ran. A framework may set a class up more than once in a run.
fn inits_like(run: RecordedRun<'_>, init: &CodeSpan) -> usize {
    run.spans_of(init.code).filter(|other| other.name == init.name).count()
}

/// A kind of cleanup that was due and not done by the response, and the start of the code that needed it.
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
            let finished = finished_bodies(run, test, answer.at);
            let delivered = || run.outcomes_of(test).filter(|it| it.at < answer.at && it.is_superseded != Some(true));
            let events = |body: &CodeSpan| [Some(body.last_event()), run.stop_in_time(), Some(answer.at)];

            let failures = delivered().filter(|result| result.state.is_failure()).count();
            if let Some(lost) = finished.iter().filter(|body| body.ending() == Some(Ending::Failed)).nth(failures) {
                return fail("a test failed, and that was not delivered", events(lost));
            }
            // A failing cleanup turns a pass into a failure, so a pass is delivered by either.
            let outcomes = delivered().filter(|result| result.state.is_outcome()).count();
            match finished.get(outcomes) {
                Some(lost) => fail("a test finished, and its result was not delivered", events(lost)),
                None => pass_if(!finished.is_empty()),
            }
        })
    })
}

/// The bodies of a test that had passed or failed by this point, and so must each have a result.
fn finished_bodies(run: RecordedRun<'_>, test: Test, by: Seq) -> Vec<&CodeSpan> {
    let mut bodies: Vec<&CodeSpan> = run.bodies_of(test).filter(|body| body.ended_before(by)).collect();
    if test == Test::Retried {
        // Only the last attempt of a whole sequence is the test's result.
        bodies = bodies.pop().filter(|_| run.finished_by(test, by)).into_iter().collect();
    }
    bodies.retain(|body| body.ending() != Some(Ending::Cancelled));
    bodies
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
        if let Some(disposal) = run.spans_of(CodeKind::ConsumerDisposal).next()
            && let Some(busy) = run.spans_of(CodeKind::Consumer).find(|it| !it.ended_before(disposal.started))
        {
            return fail(
                "the data consumer was disposed before it had finished",
                [disposal.started, busy.last_event()],
            );
        }
        Finding::for_each(run.outcomes.iter().filter(|result| result.state.is_outcome()), |result| {
            if run.spans_of(CodeKind::Consumer).any(|consumed| consumed.name == history.text_of(result.uid)) {
                return Finding::Pass;
            }
            let events = [Some(result.at), run.stop_in_time(), Some(answer.at)];
            fail("the data consumer never got a result that the client got", events)
        })
    })
}

pub(super) fn no_fabricated_outcome(history: &History) -> Finding {
    for_each_run(history, executions(history), |(run, answer)| {
        Finding::for_each(run.tests(), |test| reported_as_it_ended(run, answer, test))
    })
}

fn reported_as_it_ended(run: RecordedRun<'_>, answer: &RecordedResponse, test: Test) -> Finding {
    let ended = |how| run.bodies_of(test).filter(|it| it.ended_before(answer.at) && it.ending() == Some(how)).count();
    let is_interim =
        |it: &RecordedResult| it.is_superseded == Some(true) || test == Test::Retried && it.marked_final == Some(false);
    let reported = || run.outcomes_of(test).filter(|it| !is_interim(it));
    let events = |result: &RecordedResult| [run.bodies_of(test).last().map(CodeSpan::last_event), Some(result.at)];

    let may_time_out = test == Test::ShortTimeout && run.may_have_timed_out(test);
    let has_timed_out = may_time_out && run.stop.is_none() && run.bodies_of(test).any(|body| body.signalled.is_some());
    let real_passes = if has_timed_out { 0 } else { ended(Ending::Passed) };
    if let Some(false_pass) = reported().filter(|result| result.state == State::Passed).nth(real_passes) {
        return fail("a test that had not passed was reported as passed", events(false_pass));
    }

    let is_finished = run.finished_by(test, answer.at);
    let is_unfinished_retry = test == Test::Retried && !is_finished;
    // A fixture that throws is a real failure, and a framework may report it under any test: a failed set-up
    // under every row, and a failed cleanup once.
    let any_failure_is_real = set_up_failed(run) || may_time_out;
    let failed_cleanups = run.failed_fixtures().filter(|span| span.is_cleanup()).count();
    let real_failures = failed_cleanups + if is_unfinished_retry { 0 } else { ended(Ending::Failed) };
    match reported().filter(|result| result.state.is_failure()).nth(real_failures).filter(|_| !any_failure_is_real) {
        Some(it) if is_unfinished_retry => fail("an unfinished retry sequence was reported as failed", events(it)),
        Some(it) => fail("a test that had not failed was reported as failed", events(it)),
        None => pass_if(!is_finished || may_time_out),
    }
}
