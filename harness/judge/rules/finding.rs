//! What a rule finds, before the judge weighs it against what the scenario set out to exercise.

use crate::contract::clause::Clause;
use crate::contract::verdict::Seq;
use crate::history::Uid;

/// One rule's result. Several combine into the first of the weightiest kind, in the order below.
#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    /// Broken, for this reason, as these events show, and for these tests.
    Fail(String, Vec<Seq>, Vec<Uid>),
    /// Exercised and kept.
    Pass,
    /// It could not be checked, for a reason that is no fault of the harness.
    Skip(String),
    /// Kept, but only by a request that the case is not about.
    Incidental,
    Nothing,
}

impl Finding {
    pub(super) fn for_each<T>(items: impl IntoIterator<Item = T>, check: impl FnMut(T) -> Finding) -> Finding {
        items.into_iter().map(check).fold(Finding::Nothing, Finding::and)
    }

    pub(super) fn and(self, other: Finding) -> Finding {
        match (self, other) {
            (Finding::Fail(reason, events, mut tests), Finding::Fail(same, _, more)) if reason == same => {
                tests.extend(more);
                Finding::Fail(reason, events, tests)
            }
            (first, second) if second.weight() > first.weight() => second,
            (first, _) => first,
        }
    }

    /// Names the tests that a failure is about.
    pub(super) fn about(mut self, tests: impl IntoIterator<Item = Uid>) -> Finding {
        if let Finding::Fail(_, _, named) = &mut self {
            named.extend(tests);
        }
        self
    }

    fn weight(&self) -> u8 {
        match self {
            Finding::Fail(..) => 4,
            Finding::Pass => 3,
            Finding::Skip(_) => 2,
            Finding::Incidental => 1,
            Finding::Nothing => 0,
        }
    }
}

/// The reason goes into snapshots, so it must contain nothing that varies between runs.
pub(super) fn fail(reason: impl Into<String>, events: impl IntoIterator<Item = impl Into<Option<Seq>>>) -> Finding {
    let mut events: Vec<Seq> = events.into_iter().filter_map(Into::into).collect();
    events.sort_unstable();
    events.dedup();
    Finding::Fail(reason.into(), events, vec![])
}

pub(super) fn pass_if(exercised: bool) -> Finding {
    if exercised { Finding::Pass } else { Finding::Nothing }
}

pub(super) fn blocked(by: Clause) -> Finding {
    Finding::Skip(format!("blocked by the failure of {by}"))
}
