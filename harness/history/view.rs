//! Questions that rules and scenarios ask of the index.

use std::collections::BTreeSet;
use std::ops::Deref;

use super::event::Wait;
use super::facts::{
    CodeSpan, History, Method, RecordedCall, RecordedHost, RecordedRequest, RecordedResponse, RecordedResult, Uid,
};
use crate::contract::driver::{Feature, HostId, RequestKind};
use crate::contract::fixture::{CodeKind, Ending, Test};
use crate::contract::verdict::Seq;
use crate::wire::proposed::{self, Ended};
use crate::wire::{Selected, code};

/// How many levels of a tree of nodes are followed. Without a limit, one long chain would take quadratic time.
const MAX_LINEAGE: usize = 128;

/// A request, together with its host and its history. Most are runs or discoveries.
#[derive(Clone, Copy, Debug)]
pub struct RecordedRun<'a> {
    pub history: &'a History,
    pub host: &'a RecordedHost,
    /// Its position among that host's requests.
    pub position: usize,
}

impl Deref for RecordedRun<'_> {
    type Target = RecordedRequest;

    fn deref(&self) -> &RecordedRequest {
        self.request()
    }
}

impl History {
    pub fn host(&self, id: HostId) -> Option<&RecordedHost> {
        self.hosts.get((id as usize).checked_sub(1)?)
    }

    pub fn requests(&self) -> impl Iterator<Item = RecordedRun<'_>> {
        self.hosts.iter().flat_map(|host| self.requests_to(host))
    }

    pub fn requests_to<'a>(&'a self, host: &'a RecordedHost) -> impl DoubleEndedIterator<Item = RecordedRun<'a>> {
        (0..host.requests.len()).map(move |position| RecordedRun { history: self, host, position })
    }

    pub fn runs(&self) -> impl Iterator<Item = RecordedRun<'_>> {
        self.requests().filter(|run| run.kind().is_some())
    }

    /// Every run and discovery that the host served and answered, with that answer. Two that it served at
    /// once under one run ID are left out, since their updates cannot be distinguished.
    pub fn served_runs(&self) -> impl Iterator<Item = (RecordedRun<'_>, &RecordedResponse)> {
        self.runs().filter(|run| !run.is_refused() && run.has_own_id()).filter_map(|run| Some((run, run.answer()?)))
    }

    /// Every call of the client, with its host and, once that has been written, its request.
    pub fn calls(&self) -> impl Iterator<Item = (&RecordedHost, &RecordedCall, Option<RecordedRun<'_>>)> {
        self.hosts.iter().flat_map(move |host| {
            let run = move |position| RecordedRun { history: self, host, position };
            host.calls.iter().map(move |call| (host, call, call.request.map(run)))
        })
    }

    pub fn test_of(&self, uid: Uid) -> Option<Test> {
        self.nodes[uid.0 as usize].test
    }

    pub fn text_of(&self, uid: Uid) -> &str {
        self.nodes.get_index(uid.0 as usize).map_or("", |(text, _)| text)
    }

    /// The display name that a UID first had, or else the UID itself.
    pub fn name_of(&self, uid: Uid) -> &str {
        self.nodes[uid.0 as usize].name.as_deref().unwrap_or_else(|| self.text_of(uid))
    }

    pub fn names_of(&self, uid: Uid) -> impl Iterator<Item = &str> {
        [self.name_of(uid)].into_iter().chain(self.other_names.get(&uid).into_iter().flatten().map(String::as_str))
    }

    /// The tests that a framework runs only if no other kind is selected with them. Such a test has the trait
    /// `Explicit`, or else one discovery that selects it finds it, and another finds only others.
    pub fn explicit_tests(&self) -> BTreeSet<Uid> {
        let (mut found_when_selected, mut left_out) = (BTreeSet::new(), BTreeSet::new());
        for (discovery, _) in self.served_runs().filter(|(run, _)| run.kind() == Some(RequestKind::Discovery)) {
            let Some(selection) = discovery.selection.as_ref().filter(|_| !discovery.outcomes.is_empty()) else {
                continue;
            };
            let found = discovery.reported();
            for &uid in selection {
                if found.contains(&uid) { &mut found_when_selected } else { &mut left_out }.insert(uid);
            }
        }
        found_when_selected.intersection(&left_out).chain(&self.marked_explicit).copied().collect()
    }

    /// The discovered test that a result counts for: its own node, or the nearest one above it.
    pub fn discovered_test_of(&self, uid: Uid) -> Option<Uid> {
        self.lineage(uid).find(|&uid| self.discovered_at(uid).is_some())
    }

    /// The UID with this text, if any frame has had it.
    pub fn uid(&self, text: &str) -> Option<Uid> {
        self.nodes.get_index_of(text).map(|position| Uid(position as u32))
    }

    pub fn discovered_at(&self, uid: Uid) -> Option<Seq> {
        self.nodes[uid.0 as usize].discovered
    }

    /// Every test that a discovery has reported.
    pub fn discovered(&self) -> impl Iterator<Item = Uid> {
        (0..self.nodes.len() as u32).map(Uid).filter(|&uid| self.discovered_at(uid).is_some())
    }

    pub fn selection_of(&self, uid: Uid) -> Option<Selected> {
        self.discovered_at(uid)?;
        Some(Selected { uid: self.text_of(uid).to_owned(), display_name: self.name_of(uid).to_owned() })
    }

    /// Whether test code may be running in a host at this point. With no fixture events, only an end marker or a
    /// response shows that none is.
    pub fn may_be_testing(&self, host: &RecordedHost, seq: Seq) -> bool {
        if self.header.markers {
            return host.spans.iter().any(|span| span.is_open_at(seq));
        }
        let unfinished =
            |run: RecordedRun<'_>| run.is_pending_at(seq) && run.end_markers.iter().all(|&marker| marker > seq);
        self.requests_to(host).filter(|run| run.kind().is_some()).any(unfinished)
    }

    /// A UID, then its parent, and so on.
    pub fn lineage(&self, uid: Uid) -> impl Iterator<Item = Uid> {
        std::iter::successors(Some(uid), |uid| self.nodes[uid.0 as usize].parent).take(MAX_LINEAGE)
    }
}

impl RecordedHost {
    /// When the host closed its connection or exited, of its own accord. A client kills a host whose frame it
    /// cannot read, and that exit may even be seen before the frame is.
    pub fn left(&self) -> Option<Seq> {
        let may_be_killed = self.unreadable_frame.is_some() && self.frames_received > 0;
        self.gone().filter(|&gone| !may_be_killed && self.judged_until.is_none_or(|judged_until| gone < judged_until))
    }

    pub fn gone(&self) -> Option<Seq> {
        self.closed.into_iter().chain(self.exited.map(|(at, _)| at)).min()
    }

    pub fn expiry(&self, wait: Wait) -> Option<Seq> {
        self.expired.iter().rfind(|(_, expired)| *expired == wait).map(|&(at, _)| at)
    }

    pub fn says_not_reusable(&self) -> bool {
        self.requests.iter().flat_map(|request| &request.answers).any(RecordedResponse::says_not_reusable)
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }
}

impl RecordedCall {
    pub fn lacks(&self, feature: Feature) -> Option<Seq> {
        self.unsupported.iter().find(|(_, lacking)| *lacking == feature).map(|&(at, _)| at)
    }
}

impl RecordedResponse {
    /// Whether it says, in today's way or the proposed one, that the run was stopped.
    pub fn says_stopped(&self) -> bool {
        self.error == Some(code::CANCELLED) || self.completion.as_ref().is_some_and(|it| it.status == Ended::Stopped)
    }

    pub fn says_not_reusable(&self) -> bool {
        self.completion.as_ref().is_some_and(|completion| !completion.reusable)
    }
}

impl CodeSpan {
    pub fn is_open_at(&self, seq: Seq) -> bool {
        self.started < seq && !self.ended_before(seq)
    }

    pub fn ended_before(&self, seq: Seq) -> bool {
        self.ended.is_some_and(|(at, _)| at < seq)
    }

    pub fn is_cleanup(&self) -> bool {
        matches!(self.code, CodeKind::TestCleanup | CodeKind::ClassCleanup | CodeKind::AssemblyCleanup)
    }

    pub fn ending(&self) -> Option<Ending> {
        self.ended.map(|(_, ending)| ending)
    }

    /// The last fixture event of the span's own flow.
    pub fn last_event(&self) -> Seq {
        self.ended.map(|(at, _)| at).or(self.finally).or(self.working).unwrap_or(self.started)
    }
}

impl<'a> RecordedRun<'a> {
    pub fn request(self) -> &'a RecordedRequest {
        &self.host.requests[self.position]
    }

    pub fn kind(self) -> Option<RequestKind> {
        if let Method::Tests(kind) = self.method { Some(kind) } else { None }
    }

    /// The first response.
    pub fn answer(self) -> Option<&'a RecordedResponse> {
        self.request().answers.first()
    }

    pub fn is_pending_at(self, seq: Seq) -> bool {
        self.sent < seq && self.answer().is_none_or(|answer| seq < answer.at)
    }

    /// The stop, if it was written before the response was read.
    pub fn stop_in_time(self) -> Option<Seq> {
        self.stop.filter(|&stop| self.is_pending_at(stop))
    }

    /// Whether anything may have ended it early: a stop of it or of a request alongside it, `exit`, or the harness.
    pub fn is_interrupted(self) -> bool {
        let mut others = self.host.interventions.iter().map(|&(at, _)| at).chain(self.host.exit_requested);
        others.any(|at| self.answer().is_none_or(|answer| at < answer.at))
            || self.alongside().chain([self]).any(|run| run.stop_in_time().is_some())
    }

    /// Whether a framework may have given up on this test: it has a timeout, and the harness paused it.
    pub fn may_have_timed_out(self, test: Test) -> bool {
        test.has_timeout() && self.bodies_of(test).any(|body| body.role.is_paused())
    }

    /// Its code that threw, apart from the bodies of tests.
    pub fn failed_fixtures(self) -> impl Iterator<Item = &'a CodeSpan> + Clone {
        self.spans().filter(|span| span.code != CodeKind::Test && span.ending() == Some(Ending::Failed))
    }

    /// When the stop took effect: the first token of this run to fire after it.
    pub fn stop_effect(self) -> Option<Seq> {
        let stop = self.stop_in_time()?;
        self.spans().filter_map(|span| span.signalled).filter(|&at| at > stop).min()
    }

    pub fn has_signalled_test(self) -> bool {
        self.spans_of(CodeKind::Test).any(|test| test.signalled.is_some())
    }

    /// The fixture code that ran for it, in order of starting.
    pub fn spans(self) -> impl Iterator<Item = &'a CodeSpan> + Clone {
        self.request().spans.iter().map(|&position| &self.host.spans[position])
    }

    pub fn spans_of(self, code: CodeKind) -> impl Iterator<Item = &'a CodeSpan> + Clone {
        self.spans().filter(move |span| span.code == code)
    }

    /// The bodies of one test: its attempts or its rows.
    pub fn bodies_of(self, test: Test) -> impl Iterator<Item = &'a CodeSpan> + Clone {
        self.spans().filter(move |span| span.test == Some(test))
    }

    pub fn outcomes_of(self, test: Test) -> impl Iterator<Item = &'a RecordedResult> + Clone {
        self.request().outcomes.iter().filter(move |outcome| self.history.test_of(outcome.uid) == Some(test))
    }

    /// The fixture tests that it selects, runs or reports, each once and in a fixed order.
    pub fn tests(self) -> Vec<Test> {
        let uids = self.selection.iter().flatten().copied().chain(self.outcomes.iter().map(|outcome| outcome.uid));
        let tests = uids.filter_map(|uid| self.history.test_of(uid)).chain(self.spans().filter_map(|span| span.test));
        tests.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The UIDs that it reported, and their ancestors.
    pub fn reported(self) -> BTreeSet<Uid> {
        let mut reported = BTreeSet::new();
        for outcome in &self.outcomes {
            self.history.lineage(outcome.uid).take_while(|&uid| reported.insert(uid)).for_each(drop);
        }
        reported
    }

    /// Whether the selection has this UID or an ancestor of it.
    pub fn selects(self, uid: Uid) -> bool {
        self.selection.as_ref().is_none_or(|uids| self.history.lineage(uid).any(|uid| uids.contains(&uid)))
    }

    pub fn alongside(self) -> impl Iterator<Item = RecordedRun<'a>> {
        self.request().alongside.iter().map(move |&position| RecordedRun { position, ..self })
    }

    /// Whether it had the host to itself, so that code with no test's name is known to be its own.
    pub fn is_alone(self) -> bool {
        self.alongside().all(RecordedRun::is_refused)
    }

    /// Whether no request that was served alongside it had its run ID.
    pub fn has_own_id(self) -> bool {
        self.is_refused() || self.alongside().all(|other| other.run_id != self.run_id || other.is_refused())
    }

    /// Whether its response is an error that does not say stopped.
    pub fn is_error(self) -> bool {
        self.answer().and_then(|answer| answer.error).is_some_and(|error| error != code::CANCELLED)
    }

    /// Whether the host turned it down. One that failed after it had begun was served, and is judged as such.
    pub fn is_refused(self) -> bool {
        self.is_error() && self.spans().next().is_none() && self.outcomes.is_empty()
    }

    pub fn later_runs(self) -> impl Iterator<Item = RecordedRun<'a>> {
        let later = (self.position + 1..self.host.requests.len()).map(move |position| RecordedRun { position, ..self });
        later.filter(|run| run.kind().is_some())
    }

    /// Whether a tool may treat this result as final.
    pub fn is_final(self, outcome: &RecordedResult) -> bool {
        proposed::is_final(outcome.marked_final, outcome.is_superseded, self.host.negotiated.finality)
    }

    /// Whether a test did all that it had to by this point: every row, or every attempt that was due.
    pub fn finished_by(self, test: Test, seq: Seq) -> bool {
        let endings: Vec<_> =
            self.bodies_of(test).map(|span| span.ending().filter(|_| span.ended_before(seq))).collect();
        let all_ran = endings.iter().all(|ending| matches!(ending, Some(Ending::Passed | Ending::Failed)));
        match test {
            Test::Skipped => true,
            Test::Rows => all_ran && endings.len() >= Test::PARTS,
            Test::Retried => endings.last() == Some(&Some(Ending::Passed)) || all_ran && endings.len() >= Test::PARTS,
            _ => all_ran && !endings.is_empty(),
        }
    }
}
