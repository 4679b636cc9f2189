//! The tables of the clauses that are met, and of those that are broken.

use super::coverage::{SuiteCoverage, worst};
use super::{binds_host, cases_of, clause_list};
use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::report::markdown::{code, table};
use crate::report::totals::{TargetCases, clause_totals};

pub(super) fn met(versions: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let cases = cases_of(versions);
    let totals = clause_totals(cases.iter().copied());
    let passed = totals.iter().filter(|total| binds_host(total.clause) && total.verdict == Verdict::Pass);
    let rows = passed.map(|it| vec![code(it.clause.id()), it.clause.says().to_owned(), it.cases.len().to_string()]);
    let is_idle = |&clause: &Clause| binds_host(clause) && worst(&cases, clause) == Verdict::NotApplicable;
    let idle = clause_list(Clause::all().filter(is_idle));
    let scope = if coverage.is_whole(versions) {
        "Cases are counted over all the versions in the verdict."
    } else {
        "**Not known, since only a part of the suite ran.** These clauses passed so far, and other cases may break them."
    };
    vec![
        scope.to_owned(),
        table(&["Clause", "Says", "Cases"], rows),
        if idle.is_empty() { idle } else { format!("No case exercised {idle}.") },
    ]
}

pub(super) fn broken(targets: &[&TargetCases], is_wanted: fn(Clause) -> bool, coverage: SuiteCoverage) -> String {
    let totals = clause_totals(cases_of(targets));
    let unmet = totals.iter().filter(|total| is_wanted(total.clause) && total.verdict < Verdict::Pass);
    let rows = unmet.map(|total| {
        let (case, ruling) = total.example();
        let unknown = if total.verdict == Verdict::Unknown { " (unknown)" } else { "" };
        vec![
            code(total.clause.id()) + unknown,
            total.clause.class().to_string(),
            total.cases.len().to_string(),
            format!("{}: {}", code(&case.scenario), code(&ruling.reason)),
        ]
    });
    let table = table(&["Clause", "Class", "Cases", "Example"], rows);
    let found = if table.is_empty() { "No case broke a clause.\n".to_owned() } else { table };
    if coverage.is_whole(targets) { found } else { found + "\nThe cases that did not run may show more gaps." }
}
