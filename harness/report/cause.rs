//! Groups the changes of many cases by their cause, so that each cause is said once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{CaseChange, CaseReport, ChangeKind, ChangedPart};

/// One change, and every case that has it.
pub(super) struct Cause<'a> {
    /// The change, as the first of the cases has it.
    pub change: &'a CaseChange,
    pub cases: Vec<&'a CaseReport>,
}

/// A case that is shown in full, and those of its changes that no earlier example has shown.
pub(super) struct ExampleCase<'a> {
    pub case: &'a CaseReport,
    /// Each change, with all the cases that have its cause.
    pub changes: Vec<(&'a CaseChange, Vec<&'a CaseReport>)>,
}

/// What two changes have in common if they have one cause.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CauseKey<'a> {
    /// The same members changed, in whichever message and to whichever values.
    Members(&'a [String]),
    /// The same part changed in the same way.
    Exact(ChangeKind, &'a ChangedPart, &'a [String], &'a [String]),
}

impl CauseKey<'_> {
    fn of(change: &CaseChange) -> CauseKey<'_> {
        match &change.about {
            ChangedPart::Message { members, .. } if !members.is_empty() => CauseKey::Members(members),
            // A clause may have passed in one case and not been exercised in another, before it failed in both.
            ChangedPart::Clause(_) if change.kind == ChangeKind::NewFailure => {
                CauseKey::Exact(change.kind, &change.about, &[], &change.actual)
            }
            about => CauseKey::Exact(change.kind, about, &change.expected, &change.actual),
        }
    }
}

/// A transcript and a requirement only repeat what a case's other changes say, if it has any.
fn is_consequence(change: &CaseChange, case: &CaseReport) -> bool {
    let repeats = |it: &CaseChange| matches!(it.about, ChangedPart::Transcript | ChangedPart::Requirement(_));
    repeats(change) && case.changes.iter().any(|other| !repeats(other) && other.kind <= change.kind)
}

/// The causes, with new failures first, and then those that reach the most cases.
pub(super) fn causes(cases: &[CaseReport]) -> Vec<Cause<'_>> {
    let mut causes = BTreeMap::<CauseKey, Cause>::new();
    for case in cases {
        for change in case.changes.iter().filter(|change| !is_consequence(change, case)) {
            let cause = causes.entry(CauseKey::of(change)).or_insert(Cause { change, cases: vec![] });
            if cause.cases.last().is_none_or(|&last| !std::ptr::eq(last, case)) {
                cause.cases.push(case);
            }
        }
    }
    let mut causes: Vec<_> = causes.into_values().collect();
    causes.sort_by_key(|cause| (cause.change.kind, Reverse(cause.cases.len())));
    causes
}

/// Enough cases to show every cause once, in the order of the causes.
pub(super) fn examples(cases: &[CaseReport]) -> Vec<ExampleCase<'_>> {
    let causes = causes(cases);
    let mut unsaid: BTreeMap<_, _> = causes.iter().map(|it| (CauseKey::of(it.change), it.cases.clone())).collect();
    let mut examples = vec![];
    for cause in &causes {
        if unsaid.contains_key(&CauseKey::of(cause.change)) {
            // The case in which the least else changed shows the cause most clearly.
            let case = cause.cases.iter().copied().min_by_key(|case| case.changes.len()).unwrap_or(cause.cases[0]);
            let changes = case.changes.iter().filter_map(|change| match is_consequence(change, case) {
                true => Some((change, vec![])),
                false => Some((change, unsaid.remove(&CauseKey::of(change))?)),
            });
            examples.push(ExampleCase { case, changes: changes.collect() });
        }
    }
    let unexplained = cases.iter().filter(|case| case.failed_without_changes());
    unexplained.map(|case| ExampleCase { case, changes: vec![] }).chain(examples).collect()
}
