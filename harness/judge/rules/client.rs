//! Rules for a client: its reports are compared with what really crossed the wire.

use super::finding::{Finding, blocked, fail, pass_if};
use crate::contract::clause::Clause;
use crate::contract::driver::{AbortCause, CallStatus, Feature};
use crate::contract::verdict::Seq;
use crate::history::{
    CallOutcome, History, Intervention, RecordedCall, RecordedHost, RecordedResponse, RecordedRun, Uid, Wait,
};
use crate::wire::State;

fn sent_calls(history: &History) -> impl Iterator<Item = (&RecordedCall, RecordedRun<'_>)> {
    history.calls().filter_map(|(_, call, run)| Some((call, run?)))
}

/// The runs and discoveries of a client that reports no calls, such as one that was tapped.
fn unreported_runs(history: &History) -> impl Iterator<Item = RecordedRun<'_>> {
    history.runs().filter(|run| run.is_from_client && run.host.calls.is_empty())
}

fn calls_after<'a>(host: &'a RecordedHost, call: &RecordedCall) -> impl Iterator<Item = &'a RecordedCall> {
    host.calls[host.calls.partition_point(|other| other.asked <= call.asked)..].iter()
}

fn unasked_stop(call: &RecordedCall, run: RecordedRun<'_>) -> Option<Seq> {
    run.client_stop.filter(|&stop| call.stop.is_none_or(|asked| stop < asked))
}

pub(super) fn well_formed(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| match &host.invalid_client_frame {
        Some(invalid_frame) => fail(&invalid_frame.problem, [invalid_frame.at]),
        None if let Some((at, mistake)) = &host.client_mistake => fail(mistake, [*at]),
        None => pass_if(host.frames_received > 0),
    })
}

pub(super) fn run_id_known(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| match call.started {
        Some((at, id @ Some(_))) if id != run.run_id => fail("the ID on the wire was another", [at, run.sent]),
        Some((at, Some(_))) if call.handled.first().is_none_or(|&(first, ..)| at < first) => Finding::Pass,
        started => fail("the caller was not given the ID in time", [started.map(|(at, _)| at), Some(run.sent)]),
    })
}

pub(super) fn duplicate_id_refused(history: &History) -> Finding {
    let on_the_wire = Finding::for_each(unreported_runs(history), |run| {
        let repeats = run.alongside().filter(|next| next.sent > run.sent && next.run_id == run.run_id);
        Finding::for_each(repeats, |next| fail("an active run ID was sent again", [run.sent, next.sent]))
    });
    on_the_wire.and(Finding::for_each(sent_calls(history), |(first, run)| {
        let during = calls_after(run.host, first).take_while(|call| run.is_pending_at(call.asked));
        Finding::for_each(during.filter(|call| call.wanted_id == first.wanted_id), |duplicate| {
            if let Some(at) = duplicate.lacks(Feature::RunId) {
                return fail("the API takes no run ID", [duplicate.asked, at]);
            }
            match duplicate.request {
                Some(second) => fail("an active run ID was sent again", [run.sent, run.host.requests[second].sent]),
                None => pass_if(duplicate.refused.is_some()),
            }
        })
    }))
}

pub(super) fn stop_awaits_terminal(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        if let Some(at) = call.lacks(Feature::Stop) {
            return fail("the API cannot stop a run without abandoning the wait", [call.stop, Some(at)]);
        }
        let stop = call.stop.or(run.client_stop);
        let stopped =
            |finish: &&CallOutcome| finish.status != CallStatus::Aborted && stop.is_some_and(|stop| stop < finish.at);
        let Some(finish) = call.completed.as_ref().filter(stopped) else { return Finding::Nothing };
        match call.handled.iter().find(|&&(at, ..)| at > finish.at) {
            Some(&(late, ..)) => fail("a handler ran after the run had completed", [finish.at, late]),
            None if !run.is_pending_at(finish.at) => Finding::Pass,
            // The index has no response that was read after judging of the host had ended.
            None if run.host.judged_until.is_some_and(|at| at < finish.at) => Finding::Nothing,
            None => {
                fail("the run completed before its response", [stop, Some(finish.at), run.answer().map(|it| it.at)])
            }
        }
    })
}

pub(super) fn outcome_faithful(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(finish) = &call.completed else { return outcome_overdue(call, run) };
        if call.lacks(Feature::Stop).is_some() {
            return blocked(Clause::ClientStopAwaitsTerminal);
        }
        let is_aborted = finish.status == CallStatus::Aborted;
        let host_failures = [run.host.judged_until, run.host.unreadable_frame, run.host.gone()];
        let host_had_failed = host_failures.into_iter().flatten().any(|at| at < finish.at);
        if is_aborted && host_had_failed {
            let handled = call.handled.iter().map(|&(_, uid, state)| (uid, state));
            if !has_every_result(finish, handled) {
                return fail("an aborted run lost results that had been handled", [finish.at]);
            }
            return Finding::Pass;
        }
        match run.answer().filter(|answer| answer.at < finish.at) {
            Some(answer) => outcome_matches_response(run, answer, finish),
            None if is_aborted => fail("a healthy run was aborted", [run.sent, finish.at]),
            None => Finding::Nothing,
        }
    })
}

fn outcome_overdue(call: &RecordedCall, run: RecordedRun<'_>) -> Finding {
    if call.cancel_wait.is_none()
        && let Some(answer) = run.answer()
        && let Some(timed_out) = run.host.expiry(Wait::Client)
    {
        return fail("no outcome was reported", [answer.at, timed_out]);
    }
    Finding::Nothing
}

fn outcome_matches_response(run: RecordedRun<'_>, answer: &RecordedResponse, finish: &CallOutcome) -> Finding {
    let status_matches = match finish.status {
        CallStatus::Completed => !run.is_error() && !answer.says_stopped(),
        CallStatus::Stopped => !run.is_error() && answer.says_stopped(),
        CallStatus::Aborted => run.is_error() || answer.says_stopped(),
    };
    let arrived = run.outcomes.iter().filter(|result| result.at < answer.at).map(|result| (result.uid, result.state));
    let events = [answer.at, finish.at];
    if !status_matches {
        fail("the status was not the response's", events)
    } else if !has_every_result(finish, arrived) {
        fail("a result was lost", events)
    } else if finish.artifacts != run.artifacts {
        fail("an artifact was lost or made up", events)
    } else {
        Finding::Pass
    }
}

/// Whether the outcome has all of these results, in the same order.
fn has_every_result(finish: &CallOutcome, expected: impl Iterator<Item = (Uid, State)>) -> bool {
    let mut results = finish.results.iter().copied();
    expected.filter(|(_, state)| state.is_result()).all(|result| results.any(|kept| kept == result))
}

pub(super) fn wait_is_not_stop(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(asked) = call.cancel_wait.filter(|&at| run.is_pending_at(at)) else { return Finding::Nothing };
        if let Some(stop) = unasked_stop(call, run).filter(|&stop| stop > asked) {
            return fail("cancelling the wait sent a stop", [asked, stop]);
        }
        if call.wait_cancelled.is_some() {
            return pass_if(run.answer().is_some());
        }
        Finding::for_each(run.host.expiry(Wait::Client), |at| fail("the wait did not end", [asked, at]))
    })
}

pub(super) fn cancelled_wait_taints(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(cancelled) = call.wait_cancelled else { return Finding::Nothing };
        let during = calls_after(run.host, call).take_while(|next| run.is_pending_at(next.asked));
        Finding::for_each(during.filter(|next| next.asked > cancelled), |next| {
            match next.request.map(|next| run.host.requests[next].sent).filter(|&sent| run.is_pending_at(sent)) {
                Some(sent) => fail("a run started before the abandoned one had drained", [cancelled, sent]),
                None => Finding::Pass,
            }
        })
    })
}

pub(super) fn abort_verifies_exit(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| {
        let deadlines = host.interventions.iter().filter(|(_, what)| *what == Intervention::Deadline);
        let ordered = deadlines.map(|&(at, _)| at).chain(host.discard).min();
        let overdue = ordered.zip(host.expiry(Wait::Client)).filter(|(ordered, expired)| ordered < expired);
        let bounded = Finding::for_each(overdue, |(ordered, at)| fail("the abort did not end", [ordered, at]));
        bounded.and(Finding::for_each(&host.probes, |&(at, alive)| match alive {
            0 => Finding::Pass,
            _ => fail("a process was alive when the client said that it was gone", [ordered, Some(at)]),
        }))
    })
}

pub(super) fn failure_surfaces(history: &History) -> Finding {
    let never_connected = history.hosts.iter().filter(|host| host.connected.is_none());
    Finding::for_each(never_connected, launch_fails).and(Finding::for_each(sent_calls(history), |(call, run)| {
        let breaks = run.host.interventions.iter().filter(|(_, what)| *what != Intervention::Deadline);
        let broken = breaks.map(|&(at, _)| at).chain(run.host.left()).min();
        let Some(broken) = broken.filter(|&at| run.is_pending_at(at)) else { return Finding::Nothing };
        let Some(finish) = &call.completed else {
            let timed_out = run.host.expiry(Wait::Client);
            return Finding::for_each(timed_out, |at| fail("a run whose host was lost never ended", [broken, at]));
        };
        // Over a socket, a write that goes nowhere may seem to succeed, which leaves the client only its deadline.
        let explains_deadline = |what| matches!(what, Intervention::Deadline | Intervention::BreakWrites);
        let had_deadline = run.host.interventions.iter().any(|&(at, what)| explains_deadline(what) && at < finish.at);
        if finish.cause == Some(AbortCause::Deadline) && !had_deadline {
            fail("a lost host was reported as a deadline", [broken, finish.at])
        } else if finish.status != CallStatus::Aborted {
            fail("a run whose host was lost did not end as a failure", [broken, finish.at])
        } else {
            Finding::Pass
        }
    }))
}

fn launch_fails(host: &RecordedHost) -> Finding {
    let Some(gone) = host.gone() else { return Finding::Nothing };
    let missed = |at| fail("a dead host did not fail the launch", [gone, at]);
    match host.launch_report {
        Some((at, launched)) if launched => missed(at),
        Some(_) => Finding::Pass,
        None => Finding::for_each(host.expiry(Wait::Client), missed),
    }
}

pub(super) fn stray_updates_dropped(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| {
        Finding::for_each(&host.strays, |&(injected, stray)| {
            let finishes = || host.calls.iter().filter_map(|call| call.completed.as_ref());
            let handled = host.calls.iter().flat_map(|call| &call.handled).map(|&(at, uid, _)| (at, uid));
            let kept = finishes().flat_map(|finish| finish.results.iter().map(|&(uid, _)| (finish.at, uid)));
            match handled.chain(kept).find(|&(_, uid)| uid == stray) {
                Some((at, _)) => fail("a stray update reached the caller", [injected, at]),
                None => pass_if(finishes().any(|finish| finish.at > injected)),
            }
        })
    })
}

pub(super) fn reuse_needs_capability(history: &History) -> Finding {
    reuse_as_reported(history).and(Finding::for_each(unreported_runs(history), reuse_on_the_wire))
}

fn reuse_on_the_wire(run: RecordedRun<'_>) -> Finding {
    let (stop, answer) = (run.stop_in_time(), run.answer());
    let first_after = |at: Seq| run.later_runs().map(|next| next.sent).find(|&sent| sent > at);
    if let Some(answer) = answer.filter(|answer| answer.says_not_reusable()) {
        return first_after(answer.at)
            .map_or(Finding::Pass, |next| fail("a host that was not reusable was sent a run", [answer.at, next]));
    }
    let Some(stop) = stop else { return Finding::Nothing };
    match first_after(stop) {
        Some(next) if !run.host.negotiated.drain => fail(
            "a host that was stopped without drain was sent another request: kill it, and start a new one",
            [stop, next],
        ),
        _ => Finding::Pass,
    }
}

fn reuse_as_reported(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(finish) = &call.completed else { return Finding::Nothing };
        let was_stopped = finish.status == CallStatus::Stopped;
        let completion = run.answer().and_then(|it| it.completion.as_ref()).filter(|_| run.host.negotiated.drain);
        if completion.is_none() && !was_stopped {
            return Finding::Nothing;
        }
        let host_said_reusable = completion.is_some_and(|completion| completion.reusable);
        if host_said_reusable {
            if finish.reusable != Some(true) && has_no_other_taint(run, finish) {
                let events = [run.answer().map(|answer| answer.at), Some(finish.at)];
                return fail("the host said reusable, and the outcome did not", events);
            }
            return pass_if(was_stopped);
        }
        if finish.reusable != Some(false) {
            return fail("the outcome did not say not reusable", [run.stop, Some(finish.at)]);
        }
        let next_call = calls_after(run.host, call).find(|next| next.asked > finish.at);
        match next_call.and_then(|next| next.request) {
            Some(next) => {
                fail("a host that was not reusable was sent a run", [finish.at, run.host.requests[next].sent])
            }
            None => Finding::Pass,
        }
    })
}

/// Whether the client can have had no reason of its own to give the host up.
fn has_no_other_taint(run: RecordedRun<'_>, finish: &CallOutcome) -> bool {
    let dismissed = [run.host.exit_requested, run.host.judged_until, run.host.gone()];
    run.alongside.is_empty() && dismissed.into_iter().flatten().all(|at| at > finish.at)
}

pub(super) fn final_needs_evidence(history: &History) -> Finding {
    Finding::for_each(sent_calls(history).filter(|(call, _)| call.stop_on_final_failure), |(call, run)| {
        let failures = || run.outcomes.iter().filter(|result| result.state.is_failure());
        let first_failure = failures().next().map(|failure| failure.at);
        let final_failure = failures().find(|failure| run.is_final(failure)).map(|failure| failure.at);
        match unasked_stop(call, run) {
            Some(stop) if final_failure.is_some_and(|failure| failure < stop) => Finding::Pass,
            Some(stop) => fail("the client stopped with no final failure", [first_failure, Some(stop)]),
            None if let Some(failure) = final_failure => Finding::for_each(stop_overdue(call, run, failure), |at| {
                fail("the client did not stop for a final failure", [failure, at])
            }),
            None => pass_if(first_failure.is_some()),
        }
    })
}

/// When the harness gave up waiting for a stop, after the client had handled the final failure.
fn stop_overdue(call: &RecordedCall, run: RecordedRun<'_>, final_failure: Seq) -> Option<Seq> {
    let &(handled, ..) = call.handled.iter().find(|&&(at, _, state)| state.is_failure() && final_failure < at)?;
    let watches = run.host.expired.iter().filter(|&&(_, wait)| wait == Wait::Watch);
    watches.map(|&(at, _)| at).find(|&at| handled < at && run.is_pending_at(at))
}
