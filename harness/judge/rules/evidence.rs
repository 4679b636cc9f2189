//! Which requests a case is about. Any request can break a clause, but only these can earn it a pass.

use super::finding::Finding;
use crate::contract::driver::RequestKind;
use crate::history::{History, RecordedRun};

/// How much a request puts a host to the test. A case is about its hardest requests: the others prepare for
/// them, or show that the host still works.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Difficulty {
    Discovery,
    Run,
    StoppedOrUnanswered,
}

fn difficulty(run: RecordedRun<'_>) -> Difficulty {
    match run.kind() {
        _ if run.stop_in_time().is_some() || run.answer().is_none() => Difficulty::StoppedOrUnanswered,
        Some(RequestKind::Run) => Difficulty::Run,
        _ => Difficulty::Discovery,
    }
}

/// Checks each of these requests, and counts a pass only from one that the case is about.
pub(super) fn for_each_run<'a, T>(
    history: &'a History,
    runs: impl Iterator<Item = (RecordedRun<'a>, T)>,
    mut check: impl FnMut((RecordedRun<'a>, T)) -> Finding,
) -> Finding {
    let hardest = history.runs().filter(|run| !run.is_refused()).map(difficulty).max();
    Finding::for_each(runs, |(run, answer)| match check((run, answer)) {
        Finding::Pass if Some(difficulty(run)) < hardest => Finding::Incidental,
        finding => finding,
    })
}
