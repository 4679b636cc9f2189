//! What changed between two reports. It reads what the cases showed, and not how they fared against snapshots. A
//! failure that became a pass is a fix, and every other change fails the comparison.

mod render;

use std::collections::{BTreeMap, BTreeSet};

use super::name::family;
use super::text::list;
use super::totals::{TargetCases, name};
use super::{CaseReport, CaseStatus, ReportError, RunReport, plain};
use crate::contract::clause::{Capability, Clause};
use crate::contract::messages::{self, MessageChange};
use crate::contract::verdict::Verdict;

/// The differences between a baseline and a candidate.
#[derive(Debug, Default)]
pub struct Comparison<'a> {
    /// What was compared with what, and why that is not the whole suite.
    notes: Vec<String>,
    /// Why the reports as a whole cannot pass.
    problems: Vec<String>,
    compared: usize,
    cases: Vec<ChangedCase<'a>>,
}

/// A case that is not the same on both sides. At least one side is there.
#[derive(Debug)]
pub(super) struct ChangedCase<'a> {
    pub before: Option<&'a CaseReport>,
    pub after: Option<&'a CaseReport>,
    pub changes: Vec<CaseChange>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CaseChange {
    pub kind: ChangeKind,
    /// A clause, a capability, or another part of the case.
    pub about: String,
    pub how: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ChangeKind {
    Regression,
    /// The case could not be compared, which fails the comparison too.
    Missing,
    Other,
    Fix,
}

/// Compares the cases that have the same scenario, target and client; or, failing that, the same families.
pub fn compare<'a>(baseline: &'a RunReport, candidate: &'a RunReport) -> Result<Comparison<'a>, ReportError> {
    let mut comparison = Comparison::default();
    for (side, report) in [("baseline", baseline), ("candidate", candidate)] {
        comparison.notes.extend(report.shard.map(|s| format!("the {side} is only shard {} of {}", s.index, s.count)));
        comparison.problems.extend(report.interrupted.then(|| format!("the {side} was interrupted")));
        comparison.problems.extend(report.cases.is_empty().then(|| format!("the {side} has no cases")));
    }
    let (before, after) = (baseline.by_target(), candidate.by_target());
    for (before, after) in pair(&before, &after)? {
        let title = |group: Option<&TargetCases>| group.map_or("nothing".to_owned(), TargetCases::title);
        let mut note = format!("{} → {}", title(before), title(after));
        if let Some((before, after)) = before.zip(after) {
            comparison.compared += before.cases.iter().filter(|case| after.case(&case.scenario).is_some()).count();
            if before.target == after.target && packages(baseline, before) != packages(candidate, after) {
                note.push_str(", built from other packages");
            }
        }
        comparison.notes.push(note);
        comparison.cases.extend(changed(before, after));
    }
    Ok(comparison)
}

fn packages<'a>(report: &'a RunReport, cases: &TargetCases) -> Option<&'a Vec<super::Package>> {
    report.targets.iter().find(|built| built.name == cases.target).map(|built| &built.packages)
}

impl Comparison<'_> {
    /// Whether every case was compared, and nothing changed but for fixes.
    pub fn passed(&self) -> bool {
        self.problems.is_empty() && self.cases.iter().all(|case| case.kind() == ChangeKind::Fix)
    }
}

impl<'a> ChangedCase<'a> {
    fn kind(&self) -> ChangeKind {
        self.changes.iter().map(|change| change.kind).min().unwrap_or(ChangeKind::Other)
    }

    /// The case as it is now, or else as it was.
    pub fn case(&self) -> &'a CaseReport {
        self.after.or(self.before).expect("a changed case has a side")
    }

    fn title(&self) -> String {
        format!("{}  {}", name(&self.case().target, &self.case().client), self.case().scenario)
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

/// The cases that differ between two targets, by scenario.
pub(super) fn changed<'a>(before: Option<&TargetCases<'a>>, after: Option<&TargetCases<'a>>) -> Vec<ChangedCase<'a>> {
    let all = before.into_iter().chain(after).flat_map(|side| &side.cases);
    let cases = BTreeSet::from_iter(all.map(|case| &case.scenario)).into_iter().map(|scenario| {
        let [before, after] = [before, after].map(|side| side?.case(scenario));
        ChangedCase { before, after, changes: changes(before, after) }
    });
    cases.filter(|case| !case.changes.is_empty()).collect()
}

fn change(kind: ChangeKind, about: impl ToString, how: impl ToString) -> CaseChange {
    CaseChange { kind, about: about.to_string(), how: how.to_string() }
}

fn changes(before: Option<&CaseReport>, after: Option<&CaseReport>) -> Vec<CaseChange> {
    let not_run = |case: &CaseReport| case.status == CaseStatus::NotRun;
    let Some(after) = after else { return vec![change(ChangeKind::Missing, "case", "gone from the candidate")] };
    let mut changes = match before {
        _ if not_run(after) => vec![change(ChangeKind::Missing, "case", "not run in the candidate")],
        Some(before) if not_run(before) => vec![change(ChangeKind::Missing, "case", "not run in the baseline")],
        Some(before) => differences(before, after),
        None => vec![change(ChangeKind::Other, "case", "new in the candidate")],
    };
    changes.extend(after.judgement.unacceptable().iter().map(|why| change(ChangeKind::Regression, "case", plain(why))));
    // What broke one clause may well have hidden the failure of another.
    if changes.iter().any(|change| change.kind == ChangeKind::Regression) {
        changes
            .iter_mut()
            .filter(|change| change.kind == ChangeKind::Fix)
            .for_each(|change| change.kind = ChangeKind::Other);
    }
    changes
}

fn differences(before: &CaseReport, after: &CaseReport) -> Vec<CaseChange> {
    let mut changes: Vec<_> = Clause::all().filter_map(|clause| of_clause(clause, before, after)).collect();
    changes.extend(only_in(before, after).map(|lost| change(ChangeKind::Regression, lost, "no longer negotiated")));
    changes.extend(only_in(after, before).map(|gained| change(ChangeKind::Other, gained, "now negotiated")));
    if before.judgement.transcript != after.judgement.transcript {
        changes.push(change(ChangeKind::Other, "transcript", "differs"));
    }
    match (&before.judgement.messages, &after.judgement.messages) {
        (Some(old), Some(new)) => changes.extend(messages::changes(old, new).iter().map(of_message)),
        (None, None) => {}
        _ => changes.push(change(
            ChangeKind::Missing,
            "messages",
            "recorded on one side only: run both with one version",
        )),
    }
    changes
}

/// The capabilities that one case negotiated and the other did not.
fn only_in<'a>(one: &'a CaseReport, other: &'a CaseReport) -> impl Iterator<Item = Capability> + 'a {
    one.judgement.negotiated.iter().copied().filter(|capability| !other.judgement.negotiated.contains(capability))
}

fn of_clause(clause: Clause, before: &CaseReport, after: &CaseReport) -> Option<CaseChange> {
    let reason =
        |case: &CaseReport| case.unmet_clauses().find(|ruling| ruling.id == clause).map(|it| it.reason.clone());
    let (old, new) = (before.verdict(clause), after.verdict(clause));
    if old == new {
        return (reason(before) != reason(after))
            .then(|| change(ChangeKind::Other, clause, "fails for another reason"));
    }
    let kind = match new {
        Verdict::Pass if old == Verdict::Fail => ChangeKind::Fix,
        Verdict::Fail | Verdict::Unknown => ChangeKind::Regression,
        Verdict::Pass | Verdict::NotApplicable => ChangeKind::Other,
    };
    Some(change(kind, clause, format!("{old} → {new}")))
}

fn of_message(MessageChange { kind, before, after }: &MessageChange) -> CaseChange {
    let side = |members: &[String]| if members.is_empty() { "nothing".to_owned() } else { plain(&list(members)) };
    change(ChangeKind::Other, format!("message {}", plain(kind)), format!("{} → {}", side(before), side(after)))
}
