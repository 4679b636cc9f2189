//! Rules for the requests that a host with drain turns down, and for those that overlap.

use super::drain::skip_without_drain;
use super::finding::{Finding, fail, pass_if};
use crate::contract::fixture::CodeKind;
use crate::contract::verdict::Seq;
use crate::history::{History, Method, RecordedHost, RecordedRun, Wait};
use crate::wire::proposed::RefusalReason;

pub(super) fn coded(history: &History) -> Finding {
    skip_without_drain(history).and(Finding::for_each(valid_requests(history), |run| {
        let Some((answered, code)) = run.answer().and_then(|answer| Some((answer.at, answer.error?))) else {
            return Finding::Nothing;
        };
        let (reasons, events) = (reasons_to_refuse(run, answered), [run.sent, answered]);
        match RefusalReason::from_code(code) {
            Some(given) if !reasons.contains(&given) => {
                fail(format!("a request got {code}, which was not the right reason: {given}"), events)
            }
            Some(_) => match first_sign_of_work(run) {
                Some(at) => fail("a request was refused, and the host had begun it", [run.sent, at, answered]),
                None => Finding::Pass,
            },
            None => Finding::for_each(reasons.first().filter(|_| run.is_refused()), |reason| {
                fail(format!("a refused request got {code}, not {}: {reason}", reason.code()), events)
            }),
        }
    }))
}

pub(super) fn overlap_as_advertised(history: &History) -> Finding {
    skip_without_drain(history).and(Finding::for_each(valid_requests(history), |run| {
        // `run.duplicate-id-rejected` judges two requests with one run ID.
        Finding::for_each(unanswered_before(run).filter(|first| first.run_id != run.run_id), |first| {
            if run.host.negotiated.isolation { is_served(first, run) } else { is_refused_at_once(first, run) }
        })
    }))
}

fn is_served(first: RecordedRun<'_>, second: RecordedRun<'_>) -> Finding {
    let Some(answer) = second.answer() else { return Finding::Nothing };
    if second.is_refused() && reasons_to_refuse(second, answer.at).is_empty() {
        let events = [first.sent, second.sent, answer.at];
        return fail("the host advertised isolation, and refused an overlapping request", events);
    }
    pass_if(!second.is_refused())
}

fn is_refused_at_once(first: RecordedRun<'_>, second: RecordedRun<'_>) -> Finding {
    // The host may have read the second request only once it had answered the first. So only what happened before
    // that response shows that the two overlapped.
    let during_both = |&at: &Seq| first.is_pending_at(at) && second.sent < at && !first.is_refused();
    let success = second.answer().filter(|_| !second.is_refused()).map(|answer| answer.at);
    if let Some(at) = first_sign_of_work(second).or(success).filter(during_both) {
        return fail("an overlapping request was served without isolation", [first.sent, second.sent, at]);
    }
    match missed_deadlines(second.host).filter(during_both).find(|&at| second.is_pending_at(at)) {
        Some(at) => fail("an overlapping request was put off, and not refused", [first.sent, second.sent, at]),
        None => pass_if(second.is_refused()),
    }
}

/// When the harness gave up waiting for a host that was idle, and whose responses still counted.
fn missed_deadlines(host: &RecordedHost) -> impl Iterator<Item = Seq> {
    let judged_until = host.judged_until.into_iter().chain(host.gone()).min().unwrap_or(Seq::MAX);
    let deadlines = host.expired.iter().filter(|(_, wait)| matches!(wait, Wait::Signal | Wait::Progress));
    deadlines.map(|&(at, _)| at).filter(move |&at| at < judged_until)
}

/// The runs and discoveries under drain to which none of today's errors applies, since those come first.
fn valid_requests(history: &History) -> impl Iterator<Item = RecordedRun<'_>> {
    history.runs().filter(|run| {
        let follows_initialize = run.host.requests[..run.position].iter().any(|it| it.method == Method::Initialize);
        let precedes_exit = run.host.exit_requested.is_none_or(|exit| run.sent < exit);
        run.host.negotiated.drain && run.run_id.is_some() && follows_initialize && precedes_exit
    })
}

/// The requests that had no response yet when this one was sent. Each may have been active when the host read it.
fn unanswered_before(run: RecordedRun<'_>) -> impl Iterator<Item = RecordedRun<'_>> {
    run.alongside().filter(move |other| other.sent < run.sent)
}

/// Every reason that the host may rightly give in a response at this point.
fn reasons_to_refuse(run: RecordedRun<'_>, answered: Seq) -> Vec<RefusalReason> {
    let with_its_id = || unanswered_before(run).filter(|first| first.run_id == run.run_id);
    let id_was_surely_active = with_its_id().any(|first| first.is_pending_at(answered));
    let may_not_overlap = unanswered_before(run).next().is_some() && !run.host.negotiated.isolation;
    let mut responses = run.host.requests.iter().flat_map(|request| &request.answers);
    let reasons = [
        (RefusalReason::RunIdActive, with_its_id().next().is_some()),
        (RefusalReason::RequestActive, may_not_overlap && !id_was_surely_active),
        (RefusalReason::NotReusable, responses.any(|answer| answer.at < answered && answer.says_not_reusable())),
        (RefusalReason::FilterUnsupported, run.has_filter),
    ];
    reasons.into_iter().filter(|&(_, applies)| applies).map(|(reason, _)| reason).collect()
}

/// The first event that shows the host at work on a request. Fixture events carry no run ID, so beside another request
/// only a test that the other one does not select is known to be this one's.
fn first_sign_of_work(run: RecordedRun<'_>) -> Option<Seq> {
    let own_code = run.spans().filter(|span| match span.test {
        Some(test) => run.alongside().all(|other| other.selection.is_some() && !other.tests().contains(&test)),
        None => span.code == CodeKind::StartHook && run.alongside.is_empty(),
    });
    let updates = run.updates.iter().chain(&run.end_markers).chain(&run.attachment_updates).copied();
    own_code.map(|span| span.started).chain(updates).min()
}
