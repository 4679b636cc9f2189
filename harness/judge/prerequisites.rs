//! Tells a test that ran because a selected one depends on it from a test that a selection took in by mistake.

use std::collections::{BTreeMap, BTreeSet};

use crate::contract::driver::RequestKind;
use crate::history::{History, RecordedResult, RecordedRun, Uid};

pub struct Prerequisites {
    /// The place of each test among the results of the first run.
    first_order: BTreeMap<Uid, usize>,
}

impl Prerequisites {
    pub fn of(history: &History) -> Prerequisites {
        let has_extras = |run: RecordedRun<'_>| run.outcomes.iter().any(|result| !run.selects(result.uid));
        let runs = || history.runs().filter(|run| run.kind() == Some(RequestKind::Run));
        let first = runs().next().filter(|_| runs().any(has_extras));
        let results = first.into_iter().flat_map(|run| run.request().outcomes.iter().enumerate().rev());
        Prerequisites { first_order: results.map(|(place, result)| (result.uid, place)).collect() }
    }

    /// A request's results for tests that it did not select, and that no selected test can depend on. A prerequisite
    /// ends before the test that needs it, in this run and in the first. No fixture test depends on another.
    pub fn other_extras<'a>(&self, run: RecordedRun<'a>) -> Vec<&'a RecordedResult> {
        let may_have_some = !run.history.header.markers && run.kind() == Some(RequestKind::Run);
        let place = |uid| self.first_order.get(&uid).copied();
        // The selected test may be yet to end.
        let (mut extras, mut latest_dependent) = (vec![], run.is_interrupted().then_some(usize::MAX));
        for result in run.request().outcomes.iter().rev() {
            if run.selects(result.uid) {
                latest_dependent = latest_dependent.max(Some(place(result.uid).unwrap_or(usize::MAX)));
            } else if !may_have_some || latest_dependent <= Some(place(result.uid).unwrap_or(0)) {
                extras.push(result);
            }
        }
        extras.reverse();
        extras
    }

    /// The tests that ran unselected and were taken for prerequisites.
    pub fn all(&self, history: &History) -> BTreeSet<Uid> {
        let mut all = BTreeSet::new();
        for run in history.runs().filter(|run| run.selection.is_some() && self.other_extras(*run).is_empty()) {
            all.extend(run.outcomes.iter().map(|result| result.uid).filter(|&uid| !run.selects(uid)));
        }
        all
    }
}
