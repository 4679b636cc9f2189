//! The readiness report of one MSTest release. It is committed, so it has nothing that varies between machines or runs.

mod clauses;
mod context;
mod coverage;
mod release;
mod safety;
mod servicing;
mod timeline;

use self::coverage::SuiteCoverage;
pub use self::release::ReleaseLine;
use super::markdown::{MarkdownPage, code};
use super::text::list;
use super::totals::TargetCases;
use super::{BUILTIN, CaseReport, ReportError, RunReport};
use crate::contract::clause::{Class, Clause};
use crate::targets::name::{family, version};

/// The family whose releases are assessed.
const MSTEST: &str = "mstest";

/// The readiness of a release, by default the newest in the report, as Markdown. `scenarios` names every scenario of
/// the suite, so that the report can tell what a run has left out.
pub fn readiness(report: &RunReport, release: Option<ReleaseLine>, scenarios: &[&str]) -> Result<String, ReportError> {
    let mut all = report.by_target();
    all.sort_by_cached_key(|it| (family(it.target), version(it.target), it.target, it.client));
    let hosts: Vec<_> = all.iter().filter(|it| it.client == BUILTIN && !it.prototype).collect();
    let frameworks: Vec<_> = hosts.iter().copied().filter(|it| version(it.target).is_some()).collect();
    let mstest: Vec<_> = frameworks.iter().copied().filter(|it| family(it.target) == MSTEST).collect();
    let release = ReleaseLine::choose(release, &mstest)?;
    let in_release = |it: &&TargetCases| release.is_none_or(|release| ReleaseLine::of(it.target) == Some(release));
    let versions: Vec<_> = mstest.iter().copied().filter(in_release).collect();
    let is_official = |it: &&TargetCases| family(it.client) == "official" && family(it.target) == MSTEST;
    let official: Vec<_> = all.iter().filter(is_official).filter(in_release).collect();
    let prototypes: Vec<_> = all.iter().filter(|it| it.prototype && it.client == BUILTIN).filter(in_release).collect();
    let coverage = SuiteCoverage { scenarios };

    let mut page = MarkdownPage::default();
    page.add(release.map_or_else(|| "# Readiness".to_owned(), |release| format!("# Readiness of rel/{release}")));
    page.add("This file is generated from a run of the suite, and every verdict in it was measured. Do not edit it.");
    report.caveats().iter().for_each(|caveat| page.add(format!("> **{caveat}**")));
    if !report.passed() {
        page.add("> **That run failed, so these findings may differ from the reviewed snapshots.**");
    }

    let mut section = |title: &str, (needed, targets): (&str, &[&TargetCases]), blocks: &dyn Fn() -> Vec<String>| {
        page.add(format!("## {title}"));
        if targets.is_empty() {
            page.add(format!("This report has no run of {needed}, so it says nothing here."));
        } else {
            blocks().iter().for_each(|block| page.add(block));
        }
    };
    let of_release = ("MSTest through the built-in client", &versions[..]);
    section("Verdict", of_release, &|| safety::verdict(&versions, coverage));
    section("What a tool may safely do", of_release, &|| safety::actions(&versions, coverage));
    section("Clauses that are met", of_release, &|| clauses::met(&versions, coverage));
    section("Clauses that are broken", of_release, &|| vec![clauses::broken(&versions, binds_host, coverage)]);
    section("What a servicing change would have to do", of_release, &|| servicing::advice(report, &versions, &hosts));
    section("Timeline", of_release, &|| timeline::of_clauses(&mstest, coverage));
    section("Changes within the release", of_release, &|| timeline::within_release(&versions));
    section("The official client", ("this release through the official client", &official), &|| {
        context::official_client(&official, coverage)
    });
    section("Frameworks", ("a real framework", &frameworks), &|| context::frameworks(&frameworks, coverage));
    section("The prototype", ("the prototype on this release", &prototypes), &|| {
        context::prototypes(&prototypes, coverage)
    });
    section("What was tested", of_release, &|| context::tested(report, &versions));
    Ok(page.finish())
}

fn binds_host(clause: Clause) -> bool {
    matches!(clause.class(), Class::Shipped | Class::Proposed)
}

fn cases_of<'a>(targets: &[&TargetCases<'a>]) -> Vec<&'a CaseReport> {
    targets.iter().flat_map(|target| target.cases.iter().copied()).collect()
}

fn clause_list(clauses: impl IntoIterator<Item = Clause>) -> String {
    list(clauses.into_iter().map(|clause| code(clause.id())))
}
