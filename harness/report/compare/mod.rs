//! What changed between two reports. It reads what the cases showed, and not how they fared against snapshots. A
//! failure that became a pass is a fix, and every other change fails the comparison.

mod render;

use std::collections::BTreeMap;

use super::text::list;
use super::totals::TargetCases;
use super::{CaseChange, ChangeKind, ChangedPart, changes_between, rank_changes};
use super::{CaseReport, CaseStatus, ReportError, RunReport, plain};
use crate::targets::Provenance;
use crate::targets::name::family;

/// The differences between a baseline and a candidate.
#[derive(Debug, Default)]
pub struct Comparison {
    /// What was compared with what, and why that is not the whole suite.
    notes: Vec<String>,
    /// Why the reports as a whole cannot pass.
    problems: Vec<String>,
    /// How many cases both reports have.
    compared: usize,
    /// Each case as it is now, or else as it was, with its changes from the baseline and none from a snapshot.
    cases: Vec<CaseReport>,
}

/// Compares the cases that have the same scenario, target and client; or, failing that, the same families.
pub fn compare(baseline: &RunReport, candidate: &RunReport) -> Result<Comparison, ReportError> {
    let mut comparison = Comparison::default();
    for (side, report) in [("baseline", baseline), ("candidate", candidate)] {
        comparison.notes.extend(report.shard.map(|s| format!("the {side} is only shard {} of {}", s.index, s.count)));
        comparison.problems.extend(report.interrupted.then(|| format!("the {side} was interrupted")));
        comparison.problems.extend(report.nothing_applies().then(|| format!("the {side} has no case that applies")));
    }
    let (before, after) = (baseline.by_target(), candidate.by_target());
    for (before, after) in pair(&before, &after)? {
        let title = |group: Option<&TargetCases>| group.map_or("nothing".to_owned(), TargetCases::title);
        let mut note = format!("{} → {}", title(before), title(after));
        if let Some((before, after)) = before.zip(after) {
            comparison.compared += before.cases.iter().filter(|case| after.case(&case.scenario).is_some()).count();
            if let Some((old, new)) = provenance(baseline, before).zip(provenance(candidate, after)) {
                note.push_str(&other_differences(old, new));
            }
        }
        comparison.notes.push(note);
        comparison.cases.extend(compared(before, after));
    }
    Ok(comparison)
}

fn provenance<'a>(report: &'a RunReport, cases: &TargetCases) -> Option<&'a Provenance> {
    report.targets.iter().find(|built| built.name == cases.target)
}

/// How two hosts differ, apart from what their names say.
fn other_differences(old: &Provenance, new: &Provenance) -> String {
    match (&old.framework, &new.framework) {
        (Some(old), Some(new)) if old != new => format!(", on different frameworks ({old} → {new})"),
        _ if old.name == new.name && old.packages != new.packages => ", built from other packages".to_owned(),
        _ => String::new(),
    }
}

impl Comparison {
    /// Whether every case was compared, and nothing changed but for fixes.
    pub fn passed(&self) -> bool {
        self.problems.is_empty() && self.cases.iter().all(|case| case.status != CaseStatus::Failed)
    }
}

impl<'a> TargetCases<'a> {
    fn case(&self, scenario: &str) -> Option<&'a CaseReport> {
        self.cases.iter().find(|case| case.scenario == scenario).copied()
    }
}

/// A target and a client, by name or by family.
type PairingKey<'a> = fn(&TargetCases<'a>) -> (&'a str, &'a str);
type Pair<'s, 'a> = (Option<&'s TargetCases<'a>>, Option<&'s TargetCases<'a>>);

fn pair<'s, 'a>(before: &'s [TargetCases<'a>], after: &'s [TargetCases<'a>]) -> Result<Vec<Pair<'s, 'a>>, ReportError> {
    let keys: [PairingKey<'a>; 4] = [
        |group| (group.target, group.client),
        |group| (group.target, family(group.client)),
        |group| (family(group.target), group.client),
        |group| (family(group.target), family(group.client)),
    ];
    let mut unpaired: [Vec<&TargetCases>; 2] = [before.iter().collect(), after.iter().collect()];
    let mut pairs = Vec::new();
    for key in keys {
        let mut groups = BTreeMap::<_, [Vec<&TargetCases>; 2]>::new();
        for (side, waiting) in unpaired.iter_mut().enumerate() {
            waiting.drain(..).for_each(|group| groups.entry(key(group)).or_default()[side].push(group));
        }
        for [old, new] in groups.into_values() {
            match (&old[..], &new[..]) {
                ([old], [new]) => pairs.push((Some(*old), Some(*new))),
                ([], _) | (_, []) => unpaired.iter_mut().zip([old, new]).for_each(|(side, rest)| side.extend(rest)),
                _ => {
                    let [old, new] = [old, new].map(|side| plain(&list(side.iter().map(|group| group.title()))));
                    return Err(ReportError::Compare(format!(
                        "it is not clear how the baseline's {old} should pair with the candidate's {new}: \
                         run one version of a family on each side"
                    )));
                }
            }
        }
    }
    let [gone, new] = unpaired;
    pairs.extend(gone.into_iter().map(|group| (Some(group), None)));
    pairs.extend(new.into_iter().map(|group| (None, Some(group))));
    Ok(pairs)
}

/// The cases of two targets, by scenario, each with its changes from the first to the second.
pub(super) fn compared(before: Option<&TargetCases>, after: Option<&TargetCases>) -> Vec<CaseReport> {
    let all = after.into_iter().chain(before).flat_map(|side| &side.cases);
    let mut latest = BTreeMap::new();
    all.for_each(|&case| _ = latest.entry(&case.scenario).or_insert(case));
    let with_changes = |case: &CaseReport| {
        let [before, after] = [before, after].map(|side| side?.case(&case.scenario));
        let changes = changes(before, after);
        let status = match case.judgement.not_applicable {
            _ if changes.iter().any(|change| change.kind != ChangeKind::Fix) => CaseStatus::Failed,
            Some(_) => CaseStatus::NotApplicable,
            None if case.judgement.failures().next().is_some() => CaseStatus::KnownGap,
            None => CaseStatus::Conforms,
        };
        // The paths are shown within the candidate's folder.
        let (history, log) = after.map(|case| (case.history.clone(), case.log.clone())).unwrap_or_default();
        let (snapshot, snapshot_diff) = (None, None);
        CaseReport { status, changes, history, log, problems: vec![], snapshot, snapshot_diff, ..case.clone() }
    };
    latest.into_values().map(with_changes).collect()
}

fn changes(before: Option<&CaseReport>, after: Option<&CaseReport>) -> Vec<CaseChange> {
    let not_run = |case: &CaseReport| case.status == CaseStatus::NotRun;
    let not_compared = |why: &str| vec![CaseChange::new(ChangeKind::NotCompared, ChangedPart::Case(why.to_owned()))];
    let Some(after) = after else { return not_compared("the case is gone from the candidate") };
    let mut changes = match before {
        _ if not_run(after) => not_compared("the case was not run in the candidate"),
        Some(before) if not_run(before) => not_compared("the case was not run in the baseline"),
        None => not_compared("the case is new in the candidate"),
        Some(before) => {
            let mut changes = changes_between(&before.judgement, &after.judgement);
            if before.judgement.messages.is_some() != after.judgement.messages.is_some() {
                changes.extend(not_compared("messages were recorded on one side only: run both with one version"));
            }
            changes
        }
    };
    // The report keeps one of the repeats that differed, and that one may well match the baseline.
    changes.extend(after.changes.iter().filter(|change| **change == CaseChange::between_repeats()).cloned());
    let unacceptable = after.judgement.unacceptable().into_iter().map(ChangedPart::Requirement);
    changes.extend(unacceptable.map(|about| CaseChange::new(ChangeKind::NewFailure, about)));
    rank_changes(&mut changes);
    changes
}
