//! Rules for what a stop does.

use super::drain::{executions, missing_cleanup, missing_end_hook};
use super::finding::{Finding, fail, pass_if};
use crate::contract::fixture::{CodeKind, Test};
use crate::contract::verdict::Seq;
use crate::history::{CodeSpan, History, RecordedRun, Wait};

pub(super) fn no_new_work(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        let Some(effect) = run.stop_effect() else { return Finding::Nothing };
        // An event that was already on its way proves nothing. A test is new work only if the code before
        // it was resumed after the effect, so that the host chose to start it knowing of the stop.
        let leads_to_a_test = |span: &&CodeSpan| span.code != CodeKind::Consumer;
        let ends = run.spans().filter(leads_to_a_test).filter_map(|span| span.ended).map(|(at, _)| at);
        let knowing = ends.filter(|&at| at > effect).min();
        match run.spans_of(CodeKind::Test).find(|test| knowing.is_some_and(|knowing| knowing < test.started)) {
            Some(test) => fail(new_work(run, test), [run.stop, Some(effect), Some(test.started)]),
            None => pass_if(run.answer().is_some() && run.tests().into_iter().any(|test| has_work_left(run, test))),
        }
    })
}

fn new_work(run: RecordedRun<'_>, body: &CodeSpan) -> &'static str {
    let is_repeat = run.spans().any(|earlier| earlier.test == body.test && earlier.started < body.started);
    match body.test {
        Some(Test::Retried) if is_repeat => "a further attempt started after the stop had taken effect",
        Some(Test::Rows) if is_repeat => "a further row started after the stop had taken effect",
        _ => "a test started after the stop had taken effect",
    }
}

/// Whether the host could have started a further body of this test.
fn has_work_left(run: RecordedRun<'_>, test: Test) -> bool {
    let parts = if matches!(test, Test::Rows | Test::Retried) { Test::PARTS } else { 1 };
    !run.finished_by(test, Seq::MAX) && run.bodies_of(test).count() < parts
}

pub(super) fn signals_running(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        let Some(stop) = run.stop_in_time() else { return Finding::Nothing };
        let listening = |test: &&CodeSpan| test.working.is_some_and(|working| working < stop) && test.is_open_at(stop);
        Finding::for_each(run.spans_of(CodeKind::Test).filter(listening), |test| {
            let mut expiries = run.host.expired.iter().filter(|&&(at, wait)| wait == Wait::Signal && at > stop);
            match test.signalled {
                Some(signalled) => pass_if(signalled > stop),
                None => Finding::for_each(expiries.find(|&&(at, _)| test.is_open_at(at)), |&(at, _)| {
                    fail("a running test's token did not fire", [test.working, Some(stop), Some(at)])
                }),
            }
        })
    })
}

pub(super) fn isolated(history: &History) -> Finding {
    Finding::for_each(history.runs(), |run| {
        let Some(stop) = run.stop_in_time() else { return Finding::Nothing };
        Finding::for_each(run.alongside().filter(|other| other.stop.is_none()), |other| match other.answer() {
            Some(answer) if other.is_error() && stop < answer.at => {
                fail("another request failed after the stop", [stop, answer.at])
            }
            Some(_) if other.is_refused() => Finding::Pass,
            _ if other.is_pending_at(stop) => untouched(other, stop),
            _ => Finding::Nothing,
        })
    })
}

pub(super) fn late_is_normal(history: &History) -> Finding {
    Finding::for_each(history.served_runs(), |(run, answer)| match run.stop.filter(|&stop| stop > answer.at) {
        Some(stop) if answer.says_stopped() => {
            fail("a run that finished first was said to be stopped", [answer.at, stop])
        }
        Some(stop) => {
            let next = run.later_runs().find(|next| next.sent > stop).filter(|next| next.stop_in_time().is_none());
            Finding::for_each(next, |next| untouched(next, stop))
        }
        None => Finding::Nothing,
    })
}

/// A stop that was meant for another request leaves this one alone.
fn untouched(other: RecordedRun<'_>, stop: Seq) -> Finding {
    let may_time_out = |span: &&CodeSpan| span.test.is_some_and(Test::has_timeout);
    if let Some(signal) = other.spans().filter(|span| !may_time_out(span)).find_map(|span| span.signalled) {
        return fail("the stop fired another run's token", [other.sent, stop, signal]);
    }
    match other.answer() {
        Some(answer) if answer.says_stopped() => fail("the stop ended another request", [other.sent, stop, answer.at]),
        answer => pass_if(answer.is_some()),
    }
}

pub(super) fn status_truthful(history: &History) -> Finding {
    Finding::for_each(executions(history).filter(|(run, _)| !run.is_error()), |(run, answer)| {
        let events = [run.stop_in_time(), run.stop_effect(), Some(answer.at)];
        if run.stop_in_time().is_none() {
            if answer.says_stopped() && !run.is_interrupted() {
                return fail("the response said stopped, but no stop was requested", events);
            }
            return Finding::Nothing;
        }
        let skipped_a_test = run.tests().into_iter().any(|test| !run.finished_by(test, answer.at));
        let skipped_cleanup =
            run.is_alone() && (missing_cleanup(run, answer).is_some() || missing_end_hook(run, answer));
        let was_cut_short = skipped_a_test || skipped_cleanup;
        // Beside another run, nothing shows whose cleanup has run.
        let did_all_work = !was_cut_short && run.is_alone();
        if was_cut_short && !answer.says_stopped() {
            fail("the response said completed, and work had been cut short", events)
        } else if did_all_work && answer.says_stopped() && run.stop_effect().is_some() {
            fail("the response said stopped, and all of the work had been done", events)
        } else {
            Finding::Pass
        }
    })
}
