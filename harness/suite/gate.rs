//! Decides whether a case, and a whole run, passes.

use std::collections::BTreeMap;

use super::snapshots::{Key, Snapshot, Snapshots};
use crate::contract::clause::{Capability, Class, Clause};
use crate::contract::verdict::{Judgement, Ruling, Verdict, client_asks_for};
use crate::report::{CaseReport, CaseStatus, RunReport};

/// The case with a test that fails, which the default walk does not have.
const PLAIN_RUN: &str = "normal-completion/pass-fail-skip";

/// What a client that meets the contract opts in to.
const HOST_CAPABILITIES: [Capability; 2] = [Capability::Drain, Capability::Finality];

/// Drain is about stopping, and only these are exercised by nothing but a stop that took effect in mid-run.
const SHOW_THAT_A_STOP_LANDED: [Clause; 2] = [Clause::StopNoNewWork, Clause::StopSignalsRunning];

/// What is expected of a case, beyond the capabilities that its host negotiated.
#[derive(Clone, Copy, Debug)]
pub enum Expectation<'a> {
    /// Its snapshot.
    Snapshot(&'a Snapshots),
    /// The failures in its snapshot and in that of a plain run: it may show those, and no others. This is for a
    /// random walk that is not the default one.
    KnownGaps(&'a Snapshots),
    /// The shipped clauses. This is for a history that has no snapshot.
    Shipped,
    /// Nothing: the case is only measured.
    Nothing,
}

/// Sets a judged case's status and problems.
pub fn decide(case: &mut CaseReport, expectation: Expectation<'_>, require: &[Capability]) {
    let judgement = &case.judgement;
    case.problems.extend(judgement.unacceptable());
    for &capability in require.iter().filter(|&it| *it == Capability::Client || judgement.offered.contains(it)) {
        if !judgement.negotiated.contains(&capability) {
            let broken = failures(judgement, |clause| clause.capability() == Some(capability));
            case.problems.extend(broken.map(|clauses| format!("--require {capability} is not met: {clauses}")));
        }
    }
    let key = Key::of(&case.target, &case.client, &case.scenario);
    match expectation {
        // Such a case has failed already, and its difference from a snapshot would bury the cause.
        _ if judgement.clauses.iter().any(|ruling| ruling.verdict == Verdict::Unknown) => {}
        Expectation::Nothing => {}
        Expectation::Shipped => {
            let binds_today = |clause: Clause| clause.class() == Class::Shipped || clause == Clause::ClientWellFormed;
            case.problems
                .extend(failures(judgement, binds_today).map(|it| format!("today's protocol is broken: {it}")));
        }
        Expectation::KnownGaps(snapshots) => {
            let keys = [key, Key::of(&case.target, &case.client, PLAIN_RUN)];
            let known: Vec<_> =
                keys.iter().filter_map(|key| snapshots.expected(key)).map(|it| it.judgement()).collect();
            let new = failures(judgement, |clause| !known.iter().flat_map(Judgement::failures).any(|it| it == clause));
            case.problems
                .extend(new.map(|clauses| format!("this walk breaks {clauses}, and no snapshot has that gap")));
        }
        Expectation::Snapshot(snapshots) => {
            let expected = snapshots.expected(&key);
            let problem = match &expected {
                None => "it has no snapshot",
                Some(Snapshot { messages: None, .. }) => {
                    "its snapshot does not say what the host sends, as none of version 0.1 does: add that with --accept"
                }
                Some(_) => "it differs from its snapshot",
            };
            let name = snapshots.file_of(&key).unwrap_or_default();
            let names = (&*name.to_string_lossy(), "this run");
            if let Some(diff) = expected.unwrap_or_default().diff(&Snapshot::of(judgement), names) {
                case.snapshot_diff.get_or_insert(diff);
                case.problems.push(problem.to_owned());
            }
        }
    }
    case.status = match judgement.not_applicable {
        _ if !case.problems.is_empty() => CaseStatus::Failed,
        Some(_) => CaseStatus::NotApplicable,
        None if failures(judgement, |_| true).is_some() => CaseStatus::KnownGap,
        None => CaseStatus::Conforms,
    };
}

/// Keeps the first repeat of a case, or the first that differs from it.
pub fn fold_repeat(kept: Option<CaseReport>, mut next: CaseReport) -> CaseReport {
    let Some(kept) = kept else { return next };
    let names = (kept.history.as_deref().unwrap_or_default(), next.history.as_deref().unwrap_or_default());
    let diff = Snapshot::of(&kept.judgement).diff(&Snapshot::of(&next.judgement), names);
    if !kept.problems.is_empty() || diff.is_none() {
        return kept;
    }
    next.snapshot_diff = diff;
    next.problems.push("it did not come out the same in every repeat".to_owned());
    next
}

/// Why `--require` is not met by a whole report: a capability that was not asked for, advertised or exercised.
/// Single cases show whether it was met.
pub fn unmet_requirements(report: &RunReport) -> Vec<String> {
    let mut by_target: BTreeMap<(&str, &str), Vec<&Judgement>> = BTreeMap::new();
    for case in &report.cases {
        by_target.entry((&case.target, &case.client)).or_default().push(&case.judgement);
    }
    let unmet = |(target, client): (&str, &str), cases: &[&Judgement], capability: Capability| {
        let mut bound =
            cases.iter().filter(|case| capability == Capability::Client || case.negotiated.contains(&capability));
        let exercises = |ruling: &Ruling| {
            let is_about_it = capability != Capability::Drain || SHOW_THAT_A_STOP_LANDED.contains(&ruling.id);
            ruling.id.capability() == Some(capability) && is_about_it && ruling.verdict != Verdict::NotApplicable
        };
        let needed = if capability == Capability::Client { &HOST_CAPABILITIES[..] } else { &[capability] };
        let unasked = needed.iter().find(|&&needed| !client_asks_for(cases.iter().copied(), needed));
        let problem = match (unasked, bound.clone().next()) {
            (Some(unasked), _) => format!("the {client} client asked {target} for {unasked} in no selected case"),
            (_, None) => format!("{target} does not advertise it"),
            _ if bound.any(|case| case.clauses.iter().any(exercises)) => return None,
            _ => format!("no selected case exercised it on {target} through the {client} client"),
        };
        Some(format!("--require {capability} is not met: {problem}"))
    };
    let each = by_target.iter().flat_map(|(&names, cases)| report.require.iter().map(move |&it| (names, cases, it)));
    each.filter_map(|(names, cases, capability)| unmet(names, cases, capability)).collect()
}

/// The failed clauses that match, as a list, if there are any.
fn failures(judgement: &Judgement, matches: impl Fn(Clause) -> bool) -> Option<String> {
    let failed = judgement.failures().filter(|&clause| matches(clause));
    Some(failed.map(Clause::id).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
}
