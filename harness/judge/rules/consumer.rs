//! Rules for a tool that switches a shared active-mutant ID between runs.

use super::finding::{Finding, fail, pass_if};
use crate::history::{History, RecordedHost, Step};

pub(super) fn quiet_at_switch(history: &History) -> Finding {
    let mut handlers = vec![];
    Finding::for_each(&history.steps, |&(at, ref step)| {
        match step {
            Step::HandlerStarted => handlers.push(at),
            Step::HandlerEnded => drop(handlers.pop()),
            _ => {}
        }
        if !matches!(step, Step::Switched(_)) {
            return Finding::Nothing;
        }
        // A host that is gone runs nothing. The client's verified discard may be recorded before the exit is.
        let is_gone = |host: &RecordedHost| {
            host.exited.is_some_and(|(exited, _)| exited < at)
                || host.probes.iter().any(|&(probed, alive)| probed < at && alive == 0)
        };
        let live = || history.hosts.iter().filter(|host| !is_gone(host));
        if let Some(span) = live().flat_map(|host| &host.spans).find(|span| span.is_open_at(at)) {
            return fail(format!("{} code ran across a switch", span.code), [span.started, at, span.last_event()]);
        }
        if let Some(run) = live().flat_map(|host| history.requests_to(host)).find(|run| run.is_pending_at(at)) {
            return fail("a run had not drained at a switch", [run.sent, at]);
        }
        match handlers.last() {
            Some(&handler) => fail("the tool's handler ran across a switch", [handler, at]),
            None => pass_if(history.runs().any(|run| run.sent < at)),
        }
    })
}

pub(super) fn right_mutant(history: &History) -> Finding {
    Finding::for_each(&history.steps, |&(at, ref step)| {
        let Step::Credited { mutant, uid } = step else { return Finding::Nothing };
        let test = history.uid(uid).and_then(|uid| history.test_of(uid));
        let bodies =
            history.hosts.iter().flat_map(|host| &host.spans).filter(|span| test.is_some() && span.test == test);
        match bodies.filter(|body| body.ended_before(at)).max_by_key(|body| body.last_event()) {
            Some(body) if body.mutant == *mutant => Finding::Pass,
            Some(body) => fail(
                format!("mutant {mutant} was credited with a test that saw mutant {}", body.mutant),
                [body.last_event(), at],
            ),
            None => fail(format!("mutant {mutant} was credited with a test that had not finished"), [at]),
        }
    })
}
