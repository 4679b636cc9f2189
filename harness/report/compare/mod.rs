//! What changed between two reports. It reads what the cases showed, and not how they fared against snapshots. A
//! failure that became a pass is a fix, and every other change fails the comparison.

mod render;

use std::collections::BTreeMap;

use super::name::family;
use super::subject::{Subject, name};
use super::text::list;
use super::{CaseReport, Error, Report, Status, plain};
use crate::contract::clause::{Capability, Clause};
use crate::contract::messages::{self, MessageChange};
use crate::contract::verdict::Verdict;

/// The differences between a baseline and a candidate.
#[derive(Debug, Default)]
pub struct Comparison<'a> {
    /// What was compared with what, and why that is not the whole suite.
    notes: Vec<String>,
    /// Why the reports as a whole cannot be green.
    problems: Vec<String>,
    compared: usize,
    cases: Vec<Changed<'a>>,
}

/// A case that is not the same on both sides. At least one side is there.
#[derive(Debug)]
pub(super) struct Changed<'a> {
    pub before: Option<&'a CaseReport>,
    pub after: Option<&'a CaseReport>,
    pub changes: Vec<Change>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub kind: Kind,
    /// A clause, a capability, or another part of the case.
    pub about: String,
    pub how: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Regression,
    /// The case could not be compared, which is red too.
    Missing,
    Other,
    Fix,
}

/// Compares the cases that have the same scenario, target and client; or, failing that, the same families.
pub fn compare<'a>(baseline: &'a Report, candidate: &'a Report) -> Result<Comparison<'a>, Error> {
    let mut comparison = Comparison::default();
    for (side, report) in [("baseline", baseline), ("candidate", candidate)] {
        comparison.notes.extend(report.shard.map(|s| format!("the {side} is only shard {} of {}", s.index, s.count)));
        comparison.problems.extend(report.interrupted.then(|| format!("the {side} was interrupted")));
        comparison.problems.extend(report.cases.is_empty().then(|| format!("the {side} has no cases")));
    }
    let (before, after) = (baseline.subjects(), candidate.subjects());
    for (before, after) in pair(&before, &after)? {
        let title = |subject: Option<&Subject>| subject.map_or("nothing".to_owned(), Subject::title);
        let mut note = format!("{} → {}", title(before), title(after));
        if let Some((before, after)) = before.zip(after) {
            comparison.compared += before.cases.iter().filter(|case| after.case(&case.scenario).is_some()).count();
            let packages = |report: &'a Report, target| {
                report.targets.iter().find(|built| built.name == target).map(|b| &b.packages)
            };
            if before.target == after.target && packages(baseline, before.target) != packages(candidate, after.target) {
                note.push_str(", built from other packages");
            }
        }
        comparison.notes.push(note);
        comparison.cases.extend(changed(before, after));
    }
    Ok(comparison)
}

impl Comparison<'_> {
    /// Whether every case was compared, and nothing changed but for fixes.
    pub fn holds(&self) -> bool {
        self.problems.is_empty() && self.cases.iter().all(|case| case.kind() == Kind::Fix)
    }
}

impl<'a> Changed<'a> {
    fn kind(&self) -> Kind {
        self.changes.iter().map(|change| change.kind).min().unwrap_or(Kind::Other)
    }

    /// The case as it is now, or else as it was.
    pub fn case(&self) -> &'a CaseReport {
        self.after.or(self.before).expect("a changed case has a side")
    }

    fn title(&self) -> String {
        format!("{}  {}", name(&self.case().target, &self.case().client), self.case().scenario)
    }
}

impl<'a> Subject<'a> {
    fn case(&self, scenario: &str) -> Option<&'a CaseReport> {
        self.cases.iter().find(|case| case.scenario == scenario).copied()
    }
}

/// A target and a client, by name or by family.
type Key<'a> = fn(&Subject<'a>) -> (&'a str, &'a str);
type Pair<'s, 'a> = (Option<&'s Subject<'a>>, Option<&'s Subject<'a>>);

fn pair<'s, 'a>(before: &'s [Subject<'a>], after: &'s [Subject<'a>]) -> Result<Vec<Pair<'s, 'a>>, Error> {
    let keys: [Key<'a>; 4] = [
        |subject| (subject.target, subject.client),
        |subject| (subject.target, family(subject.client)),
        |subject| (family(subject.target), subject.client),
        |subject| (family(subject.target), family(subject.client)),
    ];
    let mut unpaired: [Vec<&Subject>; 2] = [before.iter().collect(), after.iter().collect()];
    let mut pairs = Vec::new();
    for key in keys {
        let mut groups = BTreeMap::<_, [Vec<&Subject>; 2]>::new();
        for (side, subjects) in unpaired.iter_mut().enumerate() {
            subjects.drain(..).for_each(|subject| groups.entry(key(subject)).or_default()[side].push(subject));
        }
        for [old, new] in groups.into_values() {
            match (&old[..], &new[..]) {
                ([old], [new]) => pairs.push((Some(*old), Some(*new))),
                ([], _) | (_, []) => unpaired.iter_mut().zip([old, new]).for_each(|(side, rest)| side.extend(rest)),
                _ => {
                    let [old, new] = [old, new].map(|side| plain(&list(side.iter().map(|subject| subject.title()))));
                    return Err(Error::Compare(format!(
                        "it is not clear how the baseline's {old} should pair with the candidate's {new}: \
                         run one version of a family on each side"
                    )));
                }
            }
        }
    }
    let [gone, new] = unpaired;
    pairs.extend(gone.into_iter().map(|subject| (Some(subject), None)));
    pairs.extend(new.into_iter().map(|subject| (None, Some(subject))));
    Ok(pairs)
}

/// The cases that differ between two subjects, by scenario.
pub(super) fn changed<'a>(before: Option<&Subject<'a>>, after: Option<&Subject<'a>>) -> Vec<Changed<'a>> {
    let mut scenarios = BTreeMap::<&str, [Option<&CaseReport>; 2]>::new();
    for (side, subject) in [before, after].into_iter().enumerate() {
        for case in subject.iter().flat_map(|subject| &subject.cases) {
            scenarios.entry(&case.scenario).or_default()[side] = Some(case);
        }
    }
    let cases =
        scenarios.into_values().map(|[before, after]| Changed { before, after, changes: changes(before, after) });
    cases.filter(|case| !case.changes.is_empty()).collect()
}

fn change(kind: Kind, about: impl ToString, how: impl ToString) -> Change {
    Change { kind, about: about.to_string(), how: how.to_string() }
}

fn changes(before: Option<&CaseReport>, after: Option<&CaseReport>) -> Vec<Change> {
    let not_run = |case: &CaseReport| case.status == Status::NotRun;
    let Some(after) = after else { return vec![change(Kind::Missing, "case", "gone from the candidate")] };
    let mut changes = match before {
        _ if not_run(after) => vec![change(Kind::Missing, "case", "not run in the candidate")],
        Some(before) if not_run(before) => vec![change(Kind::Missing, "case", "not run in the baseline")],
        Some(before) => differences(before, after),
        None => vec![change(Kind::Other, "case", "new in the candidate")],
    };
    changes.extend(after.judgement.unacceptable().iter().map(|why| change(Kind::Regression, "case", plain(why))));
    // What broke one clause may well have hidden the failure of another.
    if changes.iter().any(|change| change.kind == Kind::Regression) {
        changes.iter_mut().filter(|change| change.kind == Kind::Fix).for_each(|change| change.kind = Kind::Other);
    }
    changes
}

fn differences(before: &CaseReport, after: &CaseReport) -> Vec<Change> {
    let mut changes: Vec<_> = Clause::all().filter_map(|clause| of_clause(clause, before, after)).collect();
    changes.extend(only_in(before, after).map(|lost| change(Kind::Regression, lost, "no longer negotiated")));
    changes.extend(only_in(after, before).map(|gained| change(Kind::Other, gained, "now negotiated")));
    if before.judgement.transcript != after.judgement.transcript {
        changes.push(change(Kind::Other, "transcript", "differs"));
    }
    match (&before.judgement.messages, &after.judgement.messages) {
        (Some(old), Some(new)) => changes.extend(messages::changes(old, new).iter().map(of_message)),
        (None, None) => {}
        _ => changes.push(change(Kind::Missing, "messages", "recorded on one side only: run both with one version")),
    }
    changes
}

/// The capabilities that one case negotiated and the other did not.
fn only_in<'a>(one: &'a CaseReport, other: &'a CaseReport) -> impl Iterator<Item = Capability> + 'a {
    one.judgement.negotiated.iter().copied().filter(|capability| !other.judgement.negotiated.contains(capability))
}

fn of_clause(clause: Clause, before: &CaseReport, after: &CaseReport) -> Option<Change> {
    let reason = |case: &CaseReport| case.faults().find(|ruling| ruling.id == clause).map(|it| it.reason.clone());
    let (old, new) = (before.verdict(clause), after.verdict(clause));
    if old == new {
        return (reason(before) != reason(after)).then(|| change(Kind::Other, clause, "fails for another reason"));
    }
    let kind = match new {
        Verdict::Pass if old == Verdict::Fail => Kind::Fix,
        Verdict::Fail | Verdict::Unknown => Kind::Regression,
        Verdict::Pass | Verdict::NotApplicable => Kind::Other,
    };
    Some(change(kind, clause, format!("{old} → {new}")))
}

fn of_message(MessageChange { kind, before, after }: &MessageChange) -> Change {
    let side = |members: &[String]| if members.is_empty() { "nothing".to_owned() } else { plain(&list(members)) };
    change(Kind::Other, format!("message {}", plain(kind)), format!("{} → {}", side(before), side(after)))
}
