//! What changed from version to version.

use std::collections::BTreeMap;

use super::binds_host;
use super::coverage::{SuiteCoverage, repeats_failing_cases, worst};
use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::report::compare::compared;
use crate::report::markdown::{code, table};
use crate::report::text::list;
use crate::report::totals::TargetCases;
use crate::text::count;

/// Which of the `versions`, oldest first, broke or fixed each clause.
pub(super) fn of_clauses(versions: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    if versions.len() < 2 {
        return vec![
            "This report has only one version of MSTest. Run several to see which broke or fixed a clause.".into(),
        ];
    }
    let rows = Clause::all().filter(|&clause| binds_host(clause)).filter_map(|clause| {
        let events = events(clause, versions);
        (!events.is_empty()).then(|| vec![code(clause.id()), events.join("; ")])
    });
    let table = table(&["Clause", "History"], rows);
    let scope = format!(
        "This report has {}. A change may have come in any version since the one before it in this list.",
        list(versions.iter().map(|version| code(version.target)))
    );
    let partial = coverage.shortfall(versions).map(|it| format!("{it}, so this is about the cases that ran."));
    let table = if table.is_empty() { "No case broke a clause in any of them.".to_owned() } else { table };
    [scope].into_iter().chain(partial).chain([table]).collect()
}

/// A version gets the blame or the credit only if the failing cases ran on both sides of the change.
fn events(clause: Clause, versions: &[&TargetCases]) -> Vec<String> {
    let mut events = vec![];
    // The versions that have broken the clause since it was last fixed.
    let mut unfixed: Vec<&TargetCases> = vec![];
    for (index, &version) in versions.iter().enumerate() {
        let (name, verdict) = (code(version.target), worst(&version.cases, clause));
        if verdict == Verdict::Fail {
            if unfixed.is_empty() {
                events.push(match versions[..index].last() {
                    None => format!("already broken in {name}"),
                    Some(before) if passed_the_same_cases(before, version, clause) => format!("**broke** in {name}"),
                    Some(_) => format!("first seen broken in {name}"),
                });
            }
            unfixed.push(version);
        } else if !unfixed.is_empty() {
            let is_fixed = unfixed.iter().all(|broken| passed_the_same_cases(version, broken, clause));
            events.push(if is_fixed { format!("**fixed** in {name}") } else { format!("not known in {name}") });
            unfixed.retain(|_| !is_fixed);
        }
    }
    let newest = versions.last().filter(|newest| worst(&newest.cases, clause) == Verdict::Fail && unfixed.len() > 1);
    events.extend(newest.map(|newest| format!("still broken in {}", code(newest.target))));
    events
}

fn passed_the_same_cases(version: &TargetCases, broken: &TargetCases, clause: Clause) -> bool {
    worst(&version.cases, clause) == Verdict::Pass && repeats_failing_cases(version, broken, clause)
}

/// Every difference between one version of the release and the next.
pub(super) fn within_release(versions: &[&TargetCases]) -> Vec<String> {
    if versions.len() < 2 {
        return vec!["This report has only one version of the release.".to_owned()];
    }
    versions.windows(2).map(|pair| differences(pair[0], pair[1])).collect()
}

fn differences(before: &TargetCases, after: &TargetCases) -> String {
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for case in compared(Some(before), Some(after)) {
        for change in &case.changes {
            changes.entry((change.kind, change.name(), change.how())).or_default().push(case.scenario.clone());
        }
    }
    let names = format!("From {} to {}", code(before.target), code(after.target));
    if changes.is_empty() {
        return format!("{names}, no verdict, transcript or message changes in {}.", count(after.cases.len(), "case"));
    }
    let rows = changes.into_iter().map(|((_, about, how), scenarios)| {
        vec![code(&about), code(&how), scenarios.len().to_string(), code(&scenarios[0])]
    });
    format!("{names}:\n\n{}", table(&["What", "Change", "Cases", "Example"], rows))
}
