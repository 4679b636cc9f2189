//! Rules for a run's identity, selection and terminal order.

use super::evidence::for_each_run;
use super::finding::{Finding, fail, pass_if};
use crate::contract::fixture::Test;
use crate::history::{History, RecordedResponse, RecordedRun};
use crate::judge::prerequisites::Prerequisites;

pub(super) fn id_exact(history: &History) -> Finding {
    let foreign = history.hosts.iter().filter_map(|host| host.foreign_update);
    let foreign = Finding::for_each(foreign, |at| fail("an update had a run ID that no request had", [at]));
    // Whether a test that never ends gets an update depends on a timer, so only results and the end marker count.
    let with_id = history.runs().filter(|run| run.run_id.is_some()).map(|run| (run, ()));
    foreign.and(for_each_run(history, with_id, |(run, ())| {
        pass_if(!run.outcomes.is_empty() || !run.end_markers.is_empty())
    }))
}

pub(super) fn id_validated(history: &History) -> Finding {
    Finding::for_each(history.runs().filter(|run| run.run_id.is_none()), |run| match run.answer() {
        Some(answer) if !run.is_error() => fail("a malformed run ID was accepted", [run.sent, answer.at]),
        answer => pass_if(answer.is_some()),
    })
}

pub(super) fn duplicate_id_rejected(history: &History) -> Finding {
    Finding::for_each(history.runs().filter(|run| run.run_id.is_some()), |run| {
        // Only a run that is still pending when the second is dealt with makes that one a duplicate.
        let dealt_with = run.spans().map(|span| span.started).chain(run.answer().map(|answer| answer.at)).min();
        let is_active =
            |first: &RecordedRun<'_>| first.sent < run.sent && dealt_with.is_some_and(|at| first.is_pending_at(at));
        match run.alongside().filter(is_active).find(|first| first.run_id == run.run_id) {
            Some(_) if run.is_refused() => Finding::Pass,
            Some(first) => {
                fail("a second run was started with an active run ID", [Some(first.sent), Some(run.sent), dealt_with])
            }
            None => Finding::Nothing,
        }
    })
}

pub(super) fn selection_exact(history: &History) -> Finding {
    let (explicit, prerequisites) = (history.explicit_tests(), Prerequisites::of(history));
    for_each_run(history, history.served_runs(), |(run, answer)| {
        let Some(selection) = &run.selection else { return Finding::Nothing };
        let selected: Vec<Test> = selection.iter().filter_map(|&uid| history.test_of(uid)).collect();
        let is_selected = |test: Test| selected.contains(if test == Test::Child { &Test::Parent } else { &test });
        let ran = run.spans().filter(|span| span.test.is_some_and(|test| !is_selected(test))).map(|span| span.started);
        let extra = prerequisites.other_extras(run);
        if let Some(first) = ran.chain(extra.iter().map(|outcome| outcome.at)).min() {
            let failure = fail("a test outside the selection was run or reported", [run.sent, first]);
            return failure.about(extra.iter().map(|outcome| outcome.uid));
        }
        if is_disturbed(run, answer) {
            return Finding::Pass;
        }
        let reported = run.reported();
        let is_due = |uid| history.discovered_at(uid).is_some_and(|at| at < run.sent) && !explicit.contains(&uid);
        let missing: Vec<_> =
            selection.iter().copied().filter(|&uid| is_due(uid) && !reported.contains(&uid)).collect();
        if missing.is_empty() {
            return Finding::Pass;
        }
        fail("a selected test was not reported", [run.sent, answer.at]).about(missing)
    })
}

/// Whether a stop or `exit` may have left tests out. Other clauses judge that.
fn is_disturbed(run: RecordedRun<'_>, answer: &RecordedResponse) -> bool {
    answer.says_stopped() || run.alongside().chain([run]).any(|run| run.stop_in_time().is_some())
}

pub(super) fn end_marker(history: &History) -> Finding {
    for_each_run(history, history.served_runs(), |(run, answer)| match run.end_markers[..] {
        [] => fail("the response had no end marker before it", [Some(run.sent), run.stop_in_time(), Some(answer.at)]),
        [marker] if marker > answer.at => fail("the end marker followed the response", [answer.at, marker]),
        [marker] => match run.updates.iter().find(|&&update| marker < update && update < answer.at) {
            Some(&update) => fail("an update followed the end marker", [marker, update]),
            None => Finding::Pass,
        },
        [first, second, ..] => fail("there was a second end marker", [first, second]),
    })
}

pub(super) fn nothing_after_terminal(history: &History) -> Finding {
    let prerequisites = Prerequisites::of(history);
    for_each_run(history, history.served_runs(), |(run, answer)| {
        let mut updates = run.updates.iter().chain(&run.end_markers).chain(&run.attachment_updates);
        if let Some(&late) = updates.find(|&&update| update > answer.at) {
            return fail("an update followed the response", [answer.at, late]);
        }
        let Some(next) = run.later_runs().find(|next| next.sent > answer.at) else { return Finding::Pass };
        let ran_again = |uid| history.test_of(uid).is_some_and(|test| next.bodies_of(test).next().is_some());
        let leaked = |uid| run.selection.is_some() && run.selects(uid) && !next.selects(uid) && !ran_again(uid);
        match prerequisites
            .other_extras(next)
            .into_iter()
            .find(|outcome| outcome.state.is_result() && leaked(outcome.uid))
        {
            Some(leak) => fail("a result leaked into the next run", [answer.at, next.sent, leak.at]),
            None => Finding::Pass,
        }
    })
}
