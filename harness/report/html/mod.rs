//! `index.html`: one file that works offline. The overview and the clauses are plain HTML, and a script draws the cases.

mod details;
mod matrix;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use askama::Template;
use serde::Serialize;
use serde_json::json;
use strum::IntoEnumIterator;

use self::matrix::ClauseGroup;
use super::cause::{Cause, causes};
use super::result::{CaseResult, shares, tally};
use super::reuse::HostReuse;
use super::text::list;
use super::totals::TargetCases;
use super::{CaseReport, RunReport, plain};
use crate::contract::clause::Clause;
use crate::text::count;

/// How many causes the overview shows unfolded, so that the answer on reuse still fits the first screen of a phone.
const CAUSES_UNFOLDED: usize = 3;

#[derive(Template)]
#[template(path = "index.html")]
struct HtmlPage<'a> {
    report: &'a RunReport,
    targets: &'a [TargetCases<'a>],
    /// The cases that have the answers of `check`.
    checked_apps: Vec<&'a CaseReport>,
    causes: &'a [Cause<'a>],
    groups: Vec<ClauseGroup>,
    /// What the script reads when the page opens, as JSON that cannot end its `script` element.
    index: String,
    /// What it unpacks when a case is opened: one line for each case, in Base64.
    details: String,
}

/// What it takes to list a case, and to find it.
#[derive(Serialize)]
struct IndexedCase {
    target: String,
    scenario: String,
    result: String,
    /// Its first change, or its gaps.
    brief: String,
    /// The clauses that it exercised, by their result.
    clauses: BTreeMap<String, Vec<Clause>>,
    /// Its causes, by their number in the overview.
    causes: Vec<usize>,
    /// What else a search looks through.
    words: String,
}

pub(super) fn render(report: &RunReport, folder: &Path) -> io::Result<String> {
    let (targets, causes) = (report.by_target(), causes(&report.cases));
    let mut causes_of = vec![vec![]; report.cases.len()];
    for (number, cause) in (1..).zip(&causes) {
        cause
            .cases
            .iter()
            .filter_map(|case| report.cases.element_offset(case))
            .for_each(|at| causes_of[at].push(number));
    }
    let mut cases = Vec::from_iter(targets.iter().flat_map(|it| it.cases.iter().map(move |&case| (it, case))));
    cases.sort_by_key(|(_, case)| case.result());
    let indexed = cases.iter().map(|&(target, case)| {
        let causes = report.cases.element_offset(case).map(|at| causes_of[at].clone());
        indexed(target, case, causes.unwrap_or_default())
    });
    let index = json!({
        "targets": Vec::from_iter(targets.iter().map(|target| plain(&target.title()))),
        "results": Vec::from_iter(CaseResult::iter().map(|result| [result.to_string(), result.name().to_owned()])),
        "clauses": Vec::from_iter(Clause::all().map(|clause| [clause.id(), clause.says()])),
        "causes": Vec::from_iter(causes.iter().map(|cause| plain(&cause.change.brief()))),
        "cases": Vec::from_iter(indexed),
    });
    let details = cases.iter().map(|(_, case)| details::packed(case, folder)).collect::<io::Result<Vec<_>>>()?;
    let (index, details) = (index.to_string().replace('<', "\\u003c"), details.join("\n"));
    let checked_apps = targets.iter().filter_map(TargetCases::checked_app).collect();
    let page = HtmlPage {
        report,
        targets: &targets,
        checked_apps,
        causes: &causes,
        groups: matrix::groups(&targets),
        index,
        details,
    };
    page.render().map_err(io::Error::other)
}

fn indexed(target: &TargetCases, case: &CaseReport, causes: Vec<usize>) -> IndexedCase {
    let mut clauses = BTreeMap::<_, Vec<_>>::new();
    for ruling in case.judgement.clauses.iter().filter(|it| case.result_of(it) != CaseResult::NotApplicable) {
        clauses.entry(case.result_of(ruling).to_string()).or_default().push(ruling.id);
    }
    let gaps = case.unmet_clauses().map(|ruling| format!("{} {}", ruling.id, ruling.reason));
    let changes = case.changes.iter().map(|it| format!("{} {} {}", it.name(), list(&it.expected), list(&it.actual)));
    let brief = match case.changes.first() {
        Some(change) => change.brief(),
        None => case.judgement.not_applicable.clone().unwrap_or_else(|| list(case.unmet_clauses().map(|it| it.id))),
    };
    IndexedCase {
        target: plain(&target.title()),
        scenario: plain(&case.scenario),
        result: case.result().to_string(),
        brief: plain(&brief),
        clauses,
        causes,
        words: plain(&list(gaps.chain(changes).chain(case.problems.iter().cloned()))),
    }
}

fn reuse_colour(reuse: &HostReuse) -> CaseResult {
    match reuse {
        HostReuse::Yes { .. } => CaseResult::Conforms,
        HostReuse::No { .. } => CaseResult::KnownGap,
        HostReuse::NotTested | HostReuse::Undecided | HostReuse::Unseen => CaseResult::NotApplicable,
    }
}
