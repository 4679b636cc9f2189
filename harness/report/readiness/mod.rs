//! The readiness report for rel/4.5. It is committed, so it holds nothing that varies between machines or runs.

mod advice;

use std::collections::{BTreeMap, BTreeSet};

use super::compare::compared;
use super::markdown::{MarkdownPage, bullets, code, table};
use super::name::{family, version};
use super::reuse::HostReuse;
use super::text::{count, list};
use super::totals::{ClauseTotal, TargetCases, clause_totals};
use super::{BUILTIN, CaseReport, CaseStatus, RunReport};
use crate::clause::{Class, Clause};
use crate::verdict::Verdict;
use advice::{ACTIONS, Action};

const RELEASE: &str = "mstest@4.5.";
/// The family that is written straight on MTP, so that its gaps are the platform's.
const PLATFORM: &str = "custom";

/// The text of `reports/readiness.md`.
pub fn readiness(report: &RunReport) -> String {
    let mut subjects = report.by_target();
    subjects.sort_by_cached_key(|s| (family(s.target), version(s.target), s.target, s.client));
    let hosts: Vec<_> = subjects.iter().filter(|s| s.client == BUILTIN && !s.prototype).collect();
    let release: Vec<_> = hosts.iter().copied().filter(|s| s.target.starts_with(RELEASE)).collect();
    let cases: Vec<_> = release.iter().flat_map(|subject| subject.cases.iter().copied()).collect();
    let platform = hosts.iter().filter(|s| family(s.target) == PLATFORM);
    // That framework leaves its retries unannotated on purpose, and the platform is not to blame for what follows.
    let platform = clause_totals(
        platform.flat_map(|subject| subject.cases.iter().copied()).filter(|it| !it.judgement.ran_retries),
    );

    let mut page = MarkdownPage::default();
    page.add("# Readiness of rel/4.5");
    page.add("This file is generated from a run of the suite, and every verdict in it was measured. Do not edit it.");
    report.caveats().iter().for_each(|caveat| page.add(format!("> **{caveat}**")));
    if !report.passed() {
        page.add("> **The gate of that run was red, so these findings are not the reviewed ones.**");
    }
    let no_release = release.is_empty().then_some("MSTest 4.5");
    let frameworks: Vec<_> = hosts.iter().copied().filter(|subject| version(subject.target).is_some()).collect();
    let official: Vec<_> = subjects.iter().filter(|subject| family(subject.client) == "official").collect();
    let prototypes: Vec<_> = subjects.iter().filter(|s| s.prototype && s.client == BUILTIN).collect();

    let mut section = |title: &str, absent: Option<&str>, blocks: &dyn Fn() -> Vec<String>| {
        page.add(format!("## {title}"));
        match absent {
            Some(what) => page.add(format!("{what} was not run, so this report says nothing here.")),
            None => blocks().iter().for_each(|block| page.add(block)),
        }
    };
    section("Verdict", no_release, &|| verdict(&release));
    section("What a consumer may safely do today", no_release, &|| consumer(&release, &cases));
    section("What holds", no_release, &|| holds(&cases));
    section("What does not hold", no_release, &|| vec![gaps(&cases, binds_host)]);
    section("What a servicing change would have to do", no_release, &|| servicing(&cases, &platform));
    section("Between the releases", (release.len() < 2).then_some("A second 4.5 release"), &|| between(&release));
    section("The official client", official.is_empty().then_some("The official client"), &|| client(&official));
    section("Frameworks", frameworks.is_empty().then_some("A real framework"), &|| matrix(&frameworks, &platform));
    section("The prototype", prototypes.is_empty().then_some("The prototype"), &|| prototype(&prototypes));
    section("What was tested", no_release, &|| tested(report, &release));
    page.finish()
}

fn binds_host(clause: Clause) -> bool {
    matches!(clause.class(), Class::Shipped | Class::Proposed)
}

fn verdict_of(standings: &[ClauseTotal], clause: Clause) -> Verdict {
    standings.iter().find(|standing| standing.clause == clause).map_or(Verdict::NotApplicable, |s| s.verdict)
}

fn clauses(clauses: impl IntoIterator<Item = Clause>) -> String {
    list(clauses.into_iter().map(|clause| code(clause.id())))
}

fn verdict(subjects: &[&TargetCases]) -> Vec<String> {
    let of = |s: &&TargetCases| {
        format!("{} ({}). **Reuse after a stop:** {}", code(&s.title()), s.tally().trim_end_matches('.'), s.reuse())
    };
    vec![bullets(subjects.iter().map(of))]
}

fn consumer(release: &[&TargetCases], cases: &[&CaseReport]) -> Vec<String> {
    let reuse: Vec<_> = release.iter().map(|subject| subject.reuse()).collect();
    let safe = if reuse.iter().any(|reuse| matches!(reuse, HostReuse::No { .. })) {
        "**No**"
    } else if reuse.iter().all(|reuse| matches!(reuse, HostReuse::Yes { .. })) {
        "Yes"
    } else {
        "Not known"
    };
    let reuse = vec!["Reuse a host after a stop".to_owned(), safe.to_owned(), "See the verdict".to_owned()];
    let rows = ACTIONS.iter().map(|action| safety(action, cases)).chain([reuse]);
    let premise = "This is what the hosts allow a client that keeps the contract. The official client has gaps of its \
                   own, [below](#the-official-client).";
    vec![premise.to_owned(), table(&["Action", "Safe", "Evidence"], rows)]
}

fn safety(action: &Action, cases: &[&CaseReport]) -> Vec<String> {
    let standings =
        clause_totals(cases.iter().copied().filter(|case| !(action.unstopped && case.judgement.stop_requested)));
    let needed = standings.iter().filter(|standing| action.needs.contains(&standing.clause));
    let broken = needed.filter(|standing| standing.verdict == Verdict::Fail);
    let broken = list(broken.map(|s| format!("{} in {}", code(s.clause.id()), code(&s.example().0.scenario))));
    let unproven = clauses(action.needs.iter().copied().filter(|&c| verdict_of(&standings, c) != Verdict::Pass));
    let (safe, evidence) = if !broken.is_empty() {
        ("**No**", format!("Breaks {broken}"))
    } else if !unproven.is_empty() {
        ("Not known", format!("No verdict on {unproven}"))
    } else if cases.iter().any(|case| case.status == CaseStatus::NotRun) {
        ("Not known", "Some cases did not run".to_owned())
    } else {
        ("Yes", format!("Keeps {}", clauses(action.needs.iter().copied())))
    };
    vec![action.words.to_owned(), safe.to_owned(), evidence]
}

fn holds(cases: &[&CaseReport]) -> Vec<String> {
    let standings = clause_totals(cases.iter().copied());
    let kept = standings.iter().filter(|standing| binds_host(standing.clause) && standing.verdict == Verdict::Pass);
    let rows = kept.map(|s| vec![code(s.clause.id()), s.clause.says().to_owned(), s.cases.len().to_string()]);
    let idle = Clause::all().filter(|&c| binds_host(c) && verdict_of(&standings, c) == Verdict::NotApplicable);
    let idle = Some(clauses(idle)).filter(|idle| !idle.is_empty()).map(|idle| format!("No case exercised {idle}."));
    vec![
        "Cases are counted over all the releases in the verdict.".to_owned(),
        table(&["Clause", "Says", "Cases"], rows),
        idle.unwrap_or_default(),
    ]
}

fn gaps(cases: &[&CaseReport], wanted: fn(Clause) -> bool) -> String {
    let standings = clause_totals(cases.iter().copied());
    let faults = standings.iter().filter(|standing| wanted(standing.clause) && standing.verdict < Verdict::Pass);
    let rows = faults.map(|standing| {
        let ((case, ruling), clause) = (standing.example(), standing.clause);
        let unknown = if standing.verdict == Verdict::Unknown { " (unknown)" } else { "" };
        vec![
            code(clause.id()) + unknown,
            clause.class().to_string(),
            standing.cases.len().to_string(),
            format!("{}: {}", code(&case.scenario), code(&ruling.reason)),
        ]
    });
    let table = table(&["Clause", "Class", "Cases", "Example"], rows);
    if table.is_empty() { "No clause was broken.".to_owned() } else { table }
}

fn servicing(cases: &[&CaseReport], platform: &[ClauseTotal]) -> Vec<String> {
    let standings = clause_totals(cases.iter().copied());
    let broken = standings.iter().filter(|standing| binds_host(standing.clause) && standing.verdict == Verdict::Fail);
    let items = bullets(broken.map(|&ClauseTotal { clause, .. }| {
        let whose = match verdict_of(platform, clause) {
            Verdict::Fail => " (the platform alone shows it too)",
            Verdict::Pass => " (the platform alone does not show it)",
            Verdict::Unknown | Verdict::NotApplicable => "",
        };
        let advice = advice::servicing(clause).map_or_else(|| format!("{}.", clause.says()), str::to_owned);
        format!("**{}**{whose}. {advice}", code(clause.id()))
    }));
    if items.is_empty() {
        return vec!["Nothing: no gap was measured.".to_owned()];
    }
    let basis = "The gaps are measured. The advice is not: it comes from building the prototype, and from reading \
                 testfx's main branch of August 2026, where names may differ from those on rel/4.5.";
    vec![basis.to_owned(), items]
}

fn between(release: &[&TargetCases]) -> Vec<String> {
    let step = |pair: &[&TargetCases]| {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for case in compared(Some(pair[0]), Some(pair[1])) {
            for change in &case.changes {
                changes.entry((change.kind, change.name(), change.how())).or_default().push(case.scenario.clone());
            }
        }
        let names = format!("From {} to {}", code(pair[0].target), code(pair[1].target));
        if changes.is_empty() {
            return format!(
                "{names}, no verdict, transcript or message changes in {}.",
                count(pair[1].cases.len(), "case")
            );
        }
        let rows = changes.into_iter().map(|((_, about, how), scenarios)| {
            vec![code(&about), code(&how), scenarios.len().to_string(), code(&scenarios[0])]
        });
        format!("{names}:\n\n{}", table(&["What", "Change", "Cases", "Example"], rows))
    };
    release.windows(2).map(step).collect()
}

fn client(official: &[&TargetCases]) -> Vec<String> {
    let cases: Vec<_> = official.iter().flat_map(|subject| subject.cases.iter().copied()).collect();
    let standings = clause_totals(cases.iter().copied());
    let mut blocks = vec![
        format!(
            "Measured as {}.",
            list(official.iter().map(|s| format!("{} ({})", code(&s.title()), s.tally().trim_end_matches('.'))))
        ),
        gaps(&cases, |clause| clause.class() == Class::Client),
    ];
    for (verdict, words) in [(Verdict::Pass, "It keeps"), (Verdict::NotApplicable, "No case exercised")] {
        let found =
            clauses(Clause::all().filter(|&c| c.class() == Class::Client && verdict_of(&standings, c) == verdict));
        blocks.extend((!found.is_empty()).then(|| format!("{words} {found}.")));
    }
    blocks
}

fn matrix(frameworks: &[&TargetCases], platform: &[ClauseTotal]) -> Vec<String> {
    let columns: Vec<_> = frameworks.iter().map(|subject| subject.clause_totals()).collect();
    let head: Vec<_> = ["Clause".to_owned()].into_iter().chain(frameworks.iter().map(|s| code(s.target))).collect();
    let rows = Clause::all().filter(|&clause| binds_host(clause)).map(|clause| {
        let cells = columns.iter().map(|column| match column.iter().find(|standing| standing.clause == clause) {
            Some(ClauseTotal { verdict: Verdict::Fail, cases, .. }) => format!("**breaks** ({})", cases.len()),
            Some(ClauseTotal { verdict: Verdict::Unknown, .. }) => "**unknown**".to_owned(),
            Some(ClauseTotal { verdict: Verdict::Pass, .. }) => "holds".to_owned(),
            Some(_) => "–".to_owned(),
            None => "not run".to_owned(),
        });
        [code(clause.id())].into_iter().chain(cells).collect()
    });
    let broken = clauses(Clause::all().filter(|&c| binds_host(c) && verdict_of(platform, c) == Verdict::Fail));
    let whose = match (platform.is_empty(), broken.is_empty()) {
        (true, _) => "It was not run, so this report cannot say which gaps are the platform's.".to_owned(),
        (false, true) => "It breaks no clause, so no gap is the platform's.".to_owned(),
        (false, false) => format!("Leaving aside its own unannotated retries, its gaps are the platform's: {broken}."),
    };
    vec![
        "A number counts the cases that break the clause. A dash means that no case exercised it.".to_owned(),
        table(&head, rows),
        format!("The `{PLATFORM}` target is a minimal framework written straight on MTP. {whose}"),
    ]
}

fn prototype(prototypes: &[&TargetCases]) -> Vec<String> {
    let warning = "A prototype shows what a change could achieve. It is not a release, and no other section counts it.";
    let each = prototypes.iter().flat_map(|s| verdict(&[s]).into_iter().chain([gaps(&s.cases, binds_host)]));
    [warning.to_owned()].into_iter().chain(each).collect()
}

fn tested(report: &RunReport, release: &[&TargetCases]) -> Vec<String> {
    let built: Vec<_> = release.iter().filter_map(|s| report.targets.iter().find(|t| t.name == s.target)).collect();
    let frameworks: BTreeSet<&str> = built.iter().filter_map(|target| target.framework.as_deref()).collect();
    let mut coverage = match list(frameworks.iter().map(|framework| code(framework))) {
        none if none.is_empty() => "The report names no target framework.".to_owned(),
        some => format!("The releases ran on {some}. No other target framework was run."),
    };
    if !frameworks.iter().any(|framework| framework.starts_with("net4")) {
        coverage
            .push_str(" .NET Framework was not run: MTP has another JSON serializer there, so its frames may differ.");
    }
    let packages: BTreeSet<_> =
        built.iter().flat_map(|t| &t.packages).map(|p| [&p.id, &p.version, &p.sha512]).collect();
    let rows = packages.into_iter().map(|package| package.map(|text| code(text)).to_vec());
    vec![coverage, table(&["Package", "Version", "SHA-512"], rows)]
}
