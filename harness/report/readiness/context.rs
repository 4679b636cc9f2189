//! The sections about what surrounds the release: the official client, other frameworks, the prototype and packages.

use std::collections::BTreeSet;

use super::coverage::{SuiteCoverage, worst};
use super::{binds_host, cases_of, clause_list, clauses, safety};
use crate::contract::clause::{Class, Clause};
use crate::contract::verdict::Verdict;
use crate::report::RunReport;
use crate::report::markdown::{bullets, code, table};
use crate::report::text::list;
use crate::report::totals::TargetCases;
use crate::targets::is_net_framework;
use crate::targets::name::family;

/// The family that is written straight on MTP, so that its gaps are the platform's.
pub(super) const PLATFORM: &str = "custom";

/// That framework leaves its retries unannotated on purpose, and the platform is not to blame for what follows.
pub(super) fn without_retries<'a>(target: &TargetCases<'a>) -> TargetCases<'a> {
    TargetCases { cases: target.cases.iter().copied().filter(|case| !case.judgement.ran_retries).collect(), ..*target }
}

pub(super) fn official_client(targets: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let binds_client = |clause: Clause| clause.class() == Class::Client;
    let mut blocks = vec![
        bullets(targets.iter().map(|target| format!("{}: {}", code(&target.title()), target.tally()))),
        clauses::broken(targets, binds_client, coverage),
    ];
    let (cases, meets) = (cases_of(targets), if coverage.is_whole(targets) { "It meets" } else { "So far, it passes" });
    for (verdict, words) in [(Verdict::Pass, meets), (Verdict::NotApplicable, "No case exercised")] {
        let found = clause_list(Clause::all().filter(|&it| binds_client(it) && worst(&cases, it) == verdict));
        blocks.extend((!found.is_empty()).then(|| format!("{words} {found}.")));
    }
    blocks
}

pub(super) fn frameworks(targets: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let head: Vec<_> = ["Clause".to_owned()].into_iter().chain(targets.iter().map(|it| code(it.target))).collect();
    let columns: Vec<_> = targets.iter().map(|&target| (target, coverage.is_whole(&[target]))).collect();
    let rows = Clause::all().filter(|&clause| binds_host(clause)).map(|clause| {
        let cells = columns.iter().map(|&(target, is_whole)| cell(target, clause, is_whole));
        [code(clause.id())].into_iter().chain(cells).collect()
    });
    vec![
        "A number counts the cases that break the clause. A dash means that no case exercised it.".to_owned(),
        table(&head, rows),
        format!("The `{PLATFORM}` target is a minimal framework written straight on MTP. {}", platform_gaps(targets)),
    ]
}

fn cell(target: &TargetCases, clause: Clause, is_whole: bool) -> String {
    let failures = target.cases.iter().filter(|case| case.verdict(clause) == Verdict::Fail).count();
    match worst(&target.cases, clause) {
        Verdict::Fail => format!("**breaks** ({failures})"),
        Verdict::Unknown => "**unknown**".to_owned(),
        Verdict::Pass if is_whole => "meets".to_owned(),
        Verdict::Pass => "passes so far".to_owned(),
        Verdict::NotApplicable => "–".to_owned(),
    }
}

fn platform_gaps(targets: &[&TargetCases]) -> String {
    let platforms = targets.iter().filter(|target| family(target.target) == PLATFORM);
    let sentences: Vec<_> = platforms
        .map(|platform| {
            let (name, cases) = (code(platform.target), without_retries(platform).cases);
            let broken = clause_list(Clause::all().filter(|&it| binds_host(it) && worst(&cases, it) == Verdict::Fail));
            if broken.is_empty() {
                format!("No case that ran on {name} shows a gap in the platform.")
            } else {
                format!("Leaving aside its own unannotated retries, the gaps of {name} are the platform's: {broken}.")
            }
        })
        .collect();
    if sentences.is_empty() {
        return "It was not run, so this report cannot say which gaps are the platform's.".to_owned();
    }
    sentences.join(" ")
}

pub(super) fn prototypes(targets: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let warning = "A prototype shows what a change could achieve. It is not a release, and no other section counts it.";
    let mut blocks = vec![warning.to_owned()];
    for &target in targets {
        blocks.extend(safety::verdict(&[target], coverage));
        blocks.push(clauses::broken(&[target], binds_host, coverage));
    }
    blocks
}

pub(super) fn tested(report: &RunReport, versions: &[&TargetCases]) -> Vec<String> {
    let built: Vec<_> =
        report.targets.iter().filter(|it| versions.iter().any(|version| version.target == it.name)).collect();
    let frameworks: BTreeSet<&str> = built.iter().filter_map(|target| target.framework.as_deref()).collect();
    let loaded: BTreeSet<&str> = built.iter().filter_map(|target| target.assets.loaded.as_deref()).collect();
    let shipped: BTreeSet<&str> = built.iter().flat_map(|target| &target.assets.shipped).map(String::as_str).collect();
    let names = |names: &BTreeSet<&str>| list(names.iter().map(|name| code(name)));
    let system = report.os.split(' ').next().unwrap_or_default();
    let (wine, other_systems) = (report.os.contains("Wine"), ["linux", "macos", "windows"].into_iter());
    let other_systems = other_systems.filter(|&other| other != system || wine).collect();

    let mut scope = format!("The release ran on {}{}", code(system), if wine { " under Wine" } else { "" });
    if !frameworks.is_empty() {
        scope += &format!(", built for {}", names(&frameworks));
    }
    if !loaded.is_empty() {
        scope += &format!(", with MTP's asset {}", names(&loaded));
    }
    scope += &format!(". These systems are not covered: {}.", names(&other_systems));
    match &shipped - &loaded {
        _ if shipped.is_empty() => scope += " The report does not say which of MTP's assets loaded.",
        others if others.is_empty() => {}
        others => scope += &format!(" These assets of MTP are not covered: {}.", names(&others)),
    }
    if !frameworks.iter().any(|framework| is_net_framework(framework)) {
        scope += " .NET Framework was not run: MTP has another JSON serializer there, so its frames may differ.";
    }
    let packages = built.iter().flat_map(|target| &target.packages);
    let packages: BTreeSet<_> = packages.map(|package| [&package.id, &package.version, &package.sha512]).collect();
    let rows = packages.into_iter().map(|package| package.map(|text| code(text)).to_vec());
    vec![scope, table(&["Package", "Version", "SHA-512"], rows)]
}
