//! The table of clauses by targets.

use crate::contract::clause::{Class, Clause};
use crate::report::plain;
use crate::report::result::CaseResult;
use crate::report::totals::TargetCases;

/// The clauses of one class.
pub(super) struct ClauseGroup {
    pub title: &'static str,
    pub rows: Vec<(Clause, Vec<MatrixCell>)>,
}

/// One clause on one target.
pub(super) struct MatrixCell {
    pub target: String,
    /// Each result with its number of cases. A new failure and a known gap are counted apart.
    pub results: Vec<(CaseResult, usize)>,
    /// Why there are no results, if there are none.
    pub if_empty: &'static str,
}

pub(super) fn groups(targets: &[TargetCases]) -> Vec<ClauseGroup> {
    let columns: Vec<_> =
        targets.iter().map(|it| (plain(&it.title()), it.clause_results(), it.unobservable())).collect();
    let row = |clause| {
        let cells = columns.iter().map(|(target, results, unobservable)| {
            let results =
                results.iter().filter(|((result, of), _)| *of == clause && *result != CaseResult::NotApplicable);
            MatrixCell {
                target: target.clone(),
                results: results.map(|((result, _), cases)| (*result, cases.len())).collect(),
                if_empty: if unobservable.contains(&clause) { "not observable" } else { "not exercised" },
            }
        });
        (clause, cells.collect())
    };
    let classes = [
        (Class::Shipped, "Today's protocol"),
        (Class::Proposed, "The proposal: cancel and drain"),
        (Class::Client, "Clients"),
        (Class::Consumer, "Tools that change shared state between runs"),
    ];
    let rows = |class| Clause::all().filter(|clause| clause.class() == class).map(row).collect();
    classes.into_iter().map(|(class, title)| ClauseGroup { title, rows: rows(class) }).collect()
}
