//! Rules for frames, JSON-RPC and the process.

use super::evidence::for_each_run;
use super::finding::{Finding, blocked, fail, pass_if};
use crate::contract::clause::Clause;
use crate::contract::verdict::Seq;
use crate::history::{History, Intervention, Method, RecordedHost, RecordedRun, Wait};
use crate::process::Exit;
use crate::wire::{RequestId, code};

pub(super) fn well_formed(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| match &host.invalid_frame {
        Some(invalid_frame) if invalid_frame.cut_short => blocked(Clause::FrameByteLength),
        Some(invalid_frame) => fail(&invalid_frame.problem, [invalid_frame.at]),
        None => pass_if(host.frames_sent > 0),
    })
}

pub(super) fn byte_length(history: &History) -> Finding {
    // Every discovery of the fixtures has such text, if the host does not escape it.
    let is_about_lengths = !history.header.markers || history.header.exercises.contains(&Clause::FrameByteLength);
    let written = Finding::for_each(&history.hosts, |host| match &host.invalid_frame {
        Some(invalid_frame) if invalid_frame.cut_short => {
            fail("a frame with non-ASCII text was longer than its length", [invalid_frame.at])
        }
        _ if host.non_ascii.is_some() && !is_about_lengths => Finding::Incidental,
        _ => pass_if(host.non_ascii.is_some()),
    });
    let requests = history.requests().filter(|request| request.non_ascii);
    written.and(Finding::for_each(requests, |request| match response_missed(request) {
        Some(at) => fail("a request with non-ASCII text got no response", [request.sent, at]),
        None => pass_if(request.answer().is_some()),
    }))
}

pub(super) fn one_response(history: &History) -> Finding {
    let unasked = history.hosts.iter().filter_map(|host| host.foreign_response);
    let unasked = Finding::for_each(unasked, |at| fail("a response had an ID that no request had", [at]));
    unasked.and(Finding::for_each(history.requests(), |request| {
        if let [first, second, ..] = &request.answers[..] {
            return fail("a request got a second response", [request.sent, first.at, second.at]);
        }
        let Some(at) = response_missed(request) else { return pass_if(!request.answers.is_empty()) };
        let events = [Some(request.sent), request.stop, Some(at)];
        if request.non_ascii {
            blocked(Clause::FrameByteLength)
        } else if matches!(request.id, RequestId::Text(_)) {
            blocked(Clause::RpcStringId)
        } else if request.overdue == Some(at) {
            fail("a request got no response in time", events)
        } else {
            let reason = over_memory(request.host).unwrap_or_else(|| "the host left without answering".to_owned());
            let only_test = request.selection.iter().filter(|tests| tests.len() == 1).flatten();
            fail(reason, events).about(request.unfinished.keys().chain(only_test).copied())
        }
    }))
}

fn over_memory(host: &RecordedHost) -> Option<String> {
    host.over_memory.map(|limit| format!("the host passed the memory limit of {limit} MiB, and was killed"))
}

/// When the host let a deadline pass, or left, while the response was due.
pub(super) fn response_missed(request: RecordedRun<'_>) -> Option<Seq> {
    let must_answer = request.answers.is_empty() && request.host.exit_requested.is_none_or(|exit| request.sent < exit);
    request.overdue.or(request.host.left()).filter(|_| must_answer)
}

pub(super) fn error_shape(history: &History) -> Finding {
    Finding::for_each(history.requests(), |request| {
        let Some((answer, error)) = request.answer().and_then(|answer| Some((answer, answer.error?))) else {
            return Finding::Nothing;
        };
        let events = [request.sent, answer.at];
        match standard_code(request) {
            Some((what, expected)) if error != expected => fail(format!("{what} got {error}, not {expected}"), events),
            _ if answer.has_extra_member => fail("an error response had a member outside the standard", events),
            _ => Finding::Pass,
        }
    })
}

/// The code that a request must get if it is refused, where only one is right.
fn standard_code(request: RecordedRun<'_>) -> Option<(&'static str, i64)> {
    let before = &request.host.requests[..request.position];
    match request.method {
        _ if request.host.exit_requested.is_some_and(|exit| exit < request.sent) => None,
        Method::Initialize => None,
        _ if !before.iter().any(|earlier| earlier.method == Method::Initialize) => {
            Some(("a request before `initialize`", code::NOT_INITIALIZED))
        }
        Method::Other(_) => Some(("an unknown method", code::METHOD_NOT_FOUND)),
        Method::Tests(_) => request.run_id.is_none().then_some(("a malformed run ID", code::INVALID_PARAMS)),
    }
}

pub(super) fn string_id(history: &History) -> Finding {
    let requests = history.requests().filter(|request| matches!(request.id, RequestId::Text(_)));
    Finding::for_each(requests, |request| match response_missed(request) {
        Some(at) => fail("a request with a string ID got no response with that ID", [request.sent, at]),
        None => pass_if(request.answer().is_some()),
    })
}

pub(super) fn opt_in(history: &History) -> Finding {
    Finding::for_each(history.served_runs(), |(run, answer)| {
        let offer = run.host.offer;
        match run.outcomes.iter().find(|outcome| !offer.finality && outcome.marked_final.is_some()) {
            Some(marked) => fail("a result was marked for finality, which the client did not ask for", [marked.at]),
            None if !offer.drain && answer.completion.is_some() => {
                fail("a response had a completion, which the client did not ask for", [answer.at])
            }
            None => pass_if(!offer.drain || !offer.finality),
        }
    })
}

pub(super) fn request_served(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| {
        let answered = || history.requests_to(host).filter_map(|request| Some((request, request.answer()?)));
        let mut handshakes =
            answered().filter(|(it, answer)| it.method == Method::Initialize && answer.error.is_none());
        let initialized = handshakes.next().map_or(Seq::MAX, |(_, answer)| answer.at);
        let mut stopped_or_not_reusable =
            answered().filter(|(it, answer)| it.stop_in_time().is_some() || answer.says_not_reusable());
        let may_refuse_after = stopped_or_not_reusable.next().map_or(Seq::MAX, |(request, _)| request.sent);
        let valid = answered().filter(|(request, _)| request.run_id.is_some() && initialized < request.sent);
        for_each_run(history, valid, |(request, answer)| {
            let may_fail_on_its_filter = request.has_filter && (request.is_refused() || !host.negotiated.drain);
            let may_fail = may_refuse_after < request.sent
                || may_fail_on_its_filter
                || !request.alongside.is_empty()
                || request.is_interrupted()
                || request.failed_fixtures().next().is_some();
            match answer.error {
                None => Finding::Pass,
                Some(_) if may_fail => Finding::Skip("not exercised: the request was allowed to fail".to_owned()),
                Some(error) => fail(format!("a valid request got error {error}"), [request.sent, answer.at]),
            }
        })
    })
}

pub(super) fn connects(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| {
        if host.connected.is_some() {
            return Finding::Pass;
        }
        if let Some(at) = host.expiry(Wait::Connect) {
            return fail("the host did not connect in time", [host.launched, Some(at)]);
        }
        Finding::for_each(host.left(), |at| {
            let exited = || "the host exited before it connected; see its log".to_owned();
            fail(over_memory(host).unwrap_or_else(exited), [host.launched, Some(at)])
        })
    })
}

pub(super) fn exits(history: &History) -> Finding {
    Finding::for_each(&history.hosts, |host| {
        let Some(dismissed) = host.exit_requested.into_iter().chain(host.hung_up).min() else {
            return Finding::Nothing;
        };
        let forced = host.interventions.iter().filter(|(_, what)| *what != Intervention::HangUp).map(|&(at, _)| at);
        let forced = forced.chain(host.discard).min();
        let unforced = |at: Seq| dismissed < at && forced.is_none_or(|forced| at < forced);
        match host.expiry(Wait::Exit).filter(|&at| unforced(at)) {
            // After a hang-up no fixture event is indexed, and the harness has resumed all paused code.
            Some(at) if host.hung_up.is_some() => fail("the host outlived its connection", [dismissed, at]),
            Some(at) if history.may_be_testing(host, at) => Finding::Skip("test code was still running".to_owned()),
            Some(at) => fail("the host did not exit after `exit`", [dismissed, at]),
            None => pass_if(host.exited.is_some_and(|(at, exit)| unforced(at) && exit != Exit::KILLED)),
        }
    })
}
