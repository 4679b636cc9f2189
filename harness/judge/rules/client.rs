//! Rules for a client: its reports are held against what really crossed the wire.

use super::finding::{Finding, blocked, fail, pass_if};
use crate::contract::clause::Clause;
use crate::contract::driver::{AbortCause, CallStatus, Feature};
use crate::contract::verdict::Seq;
use crate::history::{CallOutcome, History, Intervention, RecordedCall, RecordedHost, RecordedRun, Wait};

/// The calls whose request reached the wire.
fn sent_calls(history: &History) -> impl Iterator<Item = (&RecordedCall, RecordedRun<'_>)> {
    history.calls().filter_map(|(_, call, run)| Some((call, run?)))
}

/// The later calls on the same host.
fn calls_after<'a>(host: &'a RecordedHost, call: &RecordedCall) -> impl Iterator<Item = &'a RecordedCall> {
    host.calls[host.calls.partition_point(|other| other.asked <= call.asked)..].iter()
}

/// A stop on the wire that the caller had not asked for.
fn unasked_stop(call: &RecordedCall, run: RecordedRun<'_>) -> Option<Seq> {
    run.client_stop.filter(|&stop| call.stop.is_none_or(|asked| stop < asked))
}

pub(super) fn well_formed(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| match &host.invalid_client_frame {
        Some(invalid_frame) => fail(&invalid_frame.problem, [invalid_frame.at]),
        None => pass_if(host.frames_received > 0),
    })
}

pub(super) fn run_id_known(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| match call.started {
        Some((at, id @ Some(_))) if id != run.run_id => fail("the ID on the wire was another", [at, run.sent]),
        Some((at, Some(_))) if call.handled.first().is_none_or(|&(first, ..)| at < first) => Finding::Pass,
        started => fail("the caller was not told the ID in time", [started.map(|(at, _)| at), Some(run.sent)]),
    })
}

pub(super) fn duplicate_id_refused(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(first, run)| {
        let during = calls_after(run.host, first).take_while(|call| run.is_pending_at(call.asked));
        Finding::for_each(during.filter(|call| call.wanted_id == first.wanted_id), |call| {
            match (call.lacks(Feature::RunId), call.request) {
                (Some(at), _) => fail("the API takes no run ID", [call.asked, at]),
                (_, Some(second)) => {
                    fail("an active run ID was sent again", [run.sent, run.host.requests[second].sent])
                }
                (None, None) => pass_if(call.refused.is_some()),
            }
        })
    })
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
            // The index has no response that was read after the host was excused.
            None if run.host.judged_until.is_some_and(|at| at < finish.at) => Finding::Nothing,
            None => {
                fail("the run completed before its response", [stop, Some(finish.at), run.answer().map(|it| it.at)])
            }
        }
    })
}

pub(super) fn outcome_faithful(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(finish) = &call.completed else {
            let owed = run.answer().filter(|_| call.cancel_wait.is_none()).zip(run.host.expiry(Wait::Client));
            return Finding::for_each(owed, |(answer, at)| fail("no outcome was reported", [answer.at, at]));
        };
        let disturbances = [run.host.judged_until, run.host.unreadable_frame, run.host.gone()];
        let disturbed = disturbances.into_iter().flatten().any(|at| at < finish.at);
        let keeps = |expected: &mut dyn Iterator<Item = _>| {
            let mut results = finish.results.iter().copied();
            expected
                .filter(|&(_, state): &(_, crate::wire::State)| state.is_result())
                .all(|it| results.any(|kept| kept == it))
        };
        match run.answer().filter(|answer| answer.at < finish.at) {
            _ if call.lacks(Feature::Stop).is_some() => blocked(Clause::ClientStopAwaitsTerminal),
            _ if finish.status == CallStatus::Aborted && disturbed => {
                match keeps(&mut call.handled.iter().map(|&(_, uid, state)| (uid, state))) {
                    true => Finding::Pass,
                    false => fail("an aborted run lost results that had been handled", [finish.at]),
                }
            }
            None if finish.status == CallStatus::Aborted => fail("a healthy run was aborted", [run.sent, finish.at]),
            None => Finding::Nothing,
            Some(answer) => {
                let events = [answer.at, finish.at];
                let arrived = run.outcomes.iter().filter(|result| result.at < answer.at);
                match (run.is_error(), answer.says_stopped(), finish.status) {
                    (true, _, CallStatus::Completed | CallStatus::Stopped)
                    | (false, true, CallStatus::Completed)
                    | (false, false, CallStatus::Stopped | CallStatus::Aborted) => {
                        fail("the status was not the response's", events)
                    }
                    _ if !keeps(&mut arrived.map(|it| (it.uid, it.state))) => fail("a result was lost", events),
                    _ if finish.artifacts != run.artifacts => fail("an artifact was lost or made up", events),
                    _ => Finding::Pass,
                }
            }
        }
    })
}

pub(super) fn wait_is_not_stop(history: &History) -> Finding {
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(asked) = call.cancel_wait.filter(|&at| run.is_pending_at(at)) else { return Finding::Nothing };
        match (unasked_stop(call, run).filter(|&stop| stop > asked), call.wait_cancelled) {
            (Some(stop), _) => fail("cancelling the wait sent a stop", [asked, stop]),
            (None, Some(_)) => pass_if(run.answer().is_some()),
            (None, None) => {
                Finding::for_each(run.host.expiry(Wait::Client), |at| fail("the wait did not end", [asked, at]))
            }
        }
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
    let launches = history.hosts.iter().filter(|host| host.connected.is_none());
    let launches =
        Finding::for_each(launches, |host| match (host.gone(), host.launch_report, host.expiry(Wait::Client)) {
            (Some(_), Some((_, false)), _) => Finding::Pass,
            (Some(gone), Some((at, true)), _) | (Some(gone), _, Some(at)) => {
                fail("a dead host did not fail the launch", [gone, at])
            }
            _ => Finding::Nothing,
        });
    launches.and(Finding::for_each(sent_calls(history), |(call, run)| {
        let breaks = run.host.interventions.iter().filter(|(_, what)| *what != Intervention::Deadline);
        let broken = breaks.map(|&(at, _)| at).chain(run.host.left()).min();
        let Some(broken) = broken.filter(|&at| run.is_pending_at(at)) else { return Finding::Nothing };
        let had_deadline =
            |by: Seq| run.host.interventions.iter().any(|(at, what)| *what == Intervention::Deadline && *at < by);
        match (&call.completed, run.host.expiry(Wait::Client)) {
            (Some(finish), _) if finish.cause == Some(AbortCause::Deadline) && !had_deadline(finish.at) => {
                fail("a lost host was reported as a deadline", [broken, finish.at])
            }
            (Some(finish), _) if finish.status == CallStatus::Aborted => Finding::Pass,
            (Some(finish), _) => fail("a run whose host was lost did not end as a failure", [broken, finish.at]),
            (None, Some(at)) => fail("a run whose host was lost never ended", [broken, at]),
            (None, None) => Finding::Nothing,
        }
    }))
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
    Finding::for_each(sent_calls(history), |(call, run)| {
        let Some(finish) = &call.completed else { return Finding::Nothing };
        let said = run.answer().and_then(|answer| answer.completion.as_ref()).filter(|_| run.host.negotiated.drain);
        let next = calls_after(run.host, call).find(|next| next.asked > finish.at).and_then(|next| next.request);
        match (said.map(|completion| completion.reusable), next) {
            (None, _) if finish.status != CallStatus::Stopped => Finding::Nothing,
            (Some(true), _) if finish.reusable != Some(true) && has_no_other_taint(run, finish) => {
                fail("the host said reusable, and the outcome did not", [run.answer().map(|it| it.at), Some(finish.at)])
            }
            (Some(true), _) => pass_if(finish.status == CallStatus::Stopped),
            _ if finish.reusable != Some(false) => {
                fail("the outcome did not say not reusable", [run.stop, Some(finish.at)])
            }
            (_, Some(next)) => {
                fail("a host that was not reusable was sent a run", [finish.at, run.host.requests[next].sent])
            }
            (_, None) => Finding::Pass,
        }
    })
}

/// Whether the client can have had no reason of its own to give the host up.
fn has_no_other_taint(run: RecordedRun<'_>, finish: &CallOutcome) -> bool {
    let dismissed = [run.host.told_to_exit, run.host.judged_until, run.host.gone()];
    run.alongside.is_empty() && dismissed.into_iter().flatten().all(|at| at > finish.at)
}

pub(super) fn final_needs_evidence(history: &History) -> Finding {
    Finding::for_each(sent_calls(history).filter(|(call, _)| call.stop_on_final_failure), |(call, run)| {
        let failures = || run.outcomes.iter().filter(|result| result.state.is_failure());
        let evidence = failures().find(|failure| run.is_final(failure)).map(|failure| failure.at);
        let mut watches = run.host.expired.iter().filter(|&&(at, wait)| wait == Wait::Watch && run.is_pending_at(at));
        let handled =
            call.handled.iter().find(|&&(at, _, state)| state.is_failure() && evidence.is_some_and(|it| it < at));
        match (unasked_stop(call, run), evidence) {
            (Some(stop), Some(evidence)) if evidence < stop => Finding::Pass,
            (Some(stop), _) => {
                fail("the client stopped with no final failure", [failures().next().map(|it| it.at), Some(stop)])
            }
            (None, Some(_)) => {
                let waited = watches.find(|&&(at, _)| handled.is_some_and(|&(handled, ..)| handled < at));
                Finding::for_each(waited, |&(at, _)| {
                    fail("the client did not stop for a final failure", [evidence, Some(at)])
                })
            }
            (None, None) => pass_if(failures().next().is_some()),
        }
    })
}
