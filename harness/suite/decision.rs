//! Decides whether a case, and a whole run, passes.

use std::collections::BTreeMap;

use super::snapshots::{Key, Snapshot, Snapshots};
use crate::contract::clause::{Capability, Clause};
use crate::contract::verdict::{Judgement, Ruling, Verdict, client_asks_for};
use crate::report::{CaseChange, ChangeKind, ChangedPart, changes_between, rank_changes};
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
    Snapshot(&'a Snapshots),
    /// The failures in its snapshot and in that of a plain run: it may show those, and no others. This is for a
    /// random walk that is not the default one.
    KnownGaps(&'a Snapshots),
    /// The shipped clauses. This is for a history that has no snapshot.
    Shipped,
    /// Nothing: the case is only measured.
    Nothing,
}

pub fn decide(case: &mut CaseReport, expectation: Expectation<'_>, require: &[Capability]) {
    let key = Key::of_case(case);
    let is_unknown = case.judgement.clauses.iter().any(|ruling| ruling.verdict == Verdict::Unknown);
    match expectation {
        // Such a case has failed already, and its difference from a snapshot would bury the cause.
        Expectation::Snapshot(snapshots) if is_unknown => {
            let expected = snapshots.expected_of(&key, &Snapshot::of(&case.judgement));
            let changes = changes_from(&expected.unwrap_or_default(), &case.judgement);
            case.changes.extend(changes.into_iter().filter(|change| change.kind == ChangeKind::NewFailure));
        }
        Expectation::Snapshot(snapshots) => compare_with_snapshot(case, snapshots, &key),
        Expectation::Nothing => {}
        Expectation::Shipped => forbid(case, ChangeKind::NewFailure, "today's protocol is broken", Clause::binds_today),
        Expectation::KnownGaps(snapshots) => {
            let keys = [key.for_scenario(PLAIN_RUN), key];
            let known: Vec<_> =
                keys.iter().filter_map(|key| snapshots.expected(key)).map(|it| it.judgement()).collect();
            let is_new = |clause| !known.iter().flat_map(Judgement::failures).any(|it| it == clause);
            forbid(case, ChangeKind::NewFailure, "this walk shows a gap that no snapshot has", is_new);
        }
    }
    let negotiated = case.judgement.negotiated.clone();
    for problem in case.judgement.unacceptable() {
        fail(case, CaseChange::new(ChangeKind::NewFailure, ChangedPart::Requirement(problem.clone())), problem);
    }
    show_failures(case, ChangeKind::NewFailure, |clause| {
        clause.capability().is_some_and(|it| negotiated.contains(&it))
    });
    for &capability in require.iter().filter(|capability| !negotiated.contains(capability)) {
        if capability == Capability::Client || case.judgement.offered.contains(&capability) {
            let why = format!("--require {capability} is not met");
            forbid(case, ChangeKind::RequiredGap, &why, |clause| clause.capability() == Some(capability));
        }
    }
    rank_changes(&mut case.changes);
    case.status = match case.judgement.not_applicable {
        _ if !case.problems.is_empty() => CaseStatus::Failed,
        Some(_) => CaseStatus::NotApplicable,
        None if case.judgement.failures().next().is_some() => CaseStatus::KnownGap,
        None => CaseStatus::Conforms,
    };
}

/// Whether `--accept` would make a snapshot of what this case showed.
pub fn has_changes_to_accept(case: &CaseReport) -> bool {
    let varies = case.changes.contains(&CaseChange::between_repeats());
    case.snapshot_diff.is_some() && !varies && case.judgement.unacceptable().is_empty()
}

fn fail(case: &mut CaseReport, change: CaseChange, problem: String) {
    case.changes.push(change);
    case.problems.push(problem);
}

/// Fails the case if it breaks a clause that `is_forbidden` picks.
fn forbid(case: &mut CaseReport, kind: ChangeKind, why: &str, is_forbidden: impl Fn(Clause) -> bool) {
    let broken: Vec<_> = case.judgement.failures().filter(|&clause| is_forbidden(clause)).map(Clause::id).collect();
    if !broken.is_empty() {
        let problem = format!("{why}: {}", broken.join(", "));
        fail(case, CaseChange::new(kind, ChangedPart::Requirement(problem.clone())), problem);
        show_failures(case, kind, is_forbidden);
    }
}

/// Lists these failed clauses among the case's changes, unless they are there already as something as bad.
fn show_failures(case: &mut CaseReport, kind: ChangeKind, is_shown: impl Fn(Clause) -> bool) {
    for ruling in case.judgement.clauses.iter().filter(|it| it.verdict == Verdict::Fail && is_shown(it.id)) {
        match case.changes.iter_mut().find(|change| change.about == ChangedPart::Clause(ruling.id)) {
            Some(change) => change.kind = change.kind.min(kind),
            None => case.changes.push(CaseChange::unmet(kind, ruling)),
        }
    }
}

fn compare_with_snapshot(case: &mut CaseReport, snapshots: &Snapshots, key: &Key) {
    let actual = Snapshot::of(&case.judgement);
    let expected = snapshots.expected_of(key, &actual);
    case.snapshot = snapshots.file_of(key).map(|file| file.to_string_lossy().into_owned());
    let names = (case.snapshot.as_deref().unwrap_or_default(), "this run");
    let Some(diff) = expected.clone().unwrap_or_default().diff(&actual, names) else { return };
    let not_compared = |case: &mut CaseReport, problem: &str| {
        fail(case, CaseChange::new(ChangeKind::NotCompared, ChangedPart::Case(problem.into())), problem.into());
    };
    match &expected {
        None => not_compared(case, "it has no snapshot"),
        Some(Snapshot { messages: None, .. }) if actual.messages.is_some() => not_compared(
            case,
            "its snapshot does not say what the host sends, as none of version 0.1 does: add that with --accept",
        ),
        Some(_) => case.problems.push("it differs from its snapshot".to_owned()),
    }
    // A case that varied between its repeats already shows how it varied.
    if case.snapshot_diff.is_none() {
        case.snapshot_diff = Some(diff);
        case.changes.extend(expected.iter().flat_map(|expected| changes_from(expected, &case.judgement)));
    }
}

fn changes_from(snapshot: &Snapshot, judgement: &Judgement) -> Vec<CaseChange> {
    // A snapshot has its transcript escaped, and has the capabilities only as a line of that.
    let expected = Judgement { negotiated: judgement.negotiated.clone(), ..snapshot.judgement() };
    let stored = Snapshot::of(judgement);
    let actual = Judgement { transcript: stored.judgement().transcript, ..judgement.clone() };
    let mut changes = changes_between(&expected, &actual);
    if changes.is_empty() {
        let lines =
            |text: &str| text.lines().filter(|it| !it.trim().is_empty()).map(|it| it.trim().to_owned()).collect();
        let [before, after]: [Vec<String>; 2] = [lines(&snapshot.summary), lines(&stored.summary)];
        let about = ChangedPart::Case("its snapshot is not written as this version would write it".to_owned());
        changes.extend(CaseChange::of_lines(about, &before, &after));
    }
    changes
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
    next.changes = changes_between(&kept.judgement, &next.judgement);
    let varies = CaseChange::between_repeats();
    fail(&mut next, varies.clone(), varies.name());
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
