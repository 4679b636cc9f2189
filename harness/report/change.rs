//! How a case differs from what was expected of it. `run` compares with a snapshot and `compare` with a baseline, and
//! both come here.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::text::list;
use crate::contract::clause::{Capability, Clause};
use crate::contract::messages::{self, MessageChange};
use crate::contract::verdict::{Judgement, Ruling, Seq, Verdict};

/// One way in which a case is not as expected. Its texts may come from a host: escape them wherever they are shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseChange {
    /// Whether it is for the worse or for the better.
    pub kind: ChangeKind,
    /// What changed.
    pub about: ChangedPart,
    /// What the snapshot or the baseline has, in lines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
    /// What this run has instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actual: Vec<String>,
    /// The events of this run that show it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Seq>,
}

/// The kinds of change, in the order in which reports show them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// Something is broken, and is not a known gap.
    NewFailure,
    /// A gap that would be allowed, but for `--require`.
    RequiredGap,
    /// There was nothing to compare the case with.
    NotCompared,
    /// A clause that failed now passes.
    Fix,
    /// Anything else.
    OtherChange,
}

/// The part of a case that a change is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangedPart {
    /// The case as a whole, in these words.
    Case(String),
    /// The verdict on a clause, or its reason.
    Clause(Clause),
    /// Whether a capability is negotiated.
    Capability(Capability),
    /// A message from the host.
    Message {
        /// The kind of message, such as `runTests response`.
        kind: String,
        /// The members that differ. There are none if it is only sent more or less often.
        members: Vec<String>,
    },
    /// Lines of the transcript.
    Transcript,
    /// Why a failed clause is not allowed in this case, in these words.
    Requirement(String),
}

impl CaseChange {
    /// A change that has no two sides to show.
    pub fn new(kind: ChangeKind, about: ChangedPart) -> CaseChange {
        CaseChange { kind, about, expected: vec![], actual: vec![], events: vec![] }
    }

    /// A clause that had to pass, and did not.
    pub fn unmet(kind: ChangeKind, ruling: &Ruling) -> CaseChange {
        let (expected, actual) = (vec![Verdict::Pass.to_string()], vec![verdict_text(Some(ruling))]);
        CaseChange { kind, about: ChangedPart::Clause(ruling.id), expected, actual, events: ruling.events.clone() }
    }

    /// Says that the repeats of a case did not all come out the same.
    pub fn between_repeats() -> CaseChange {
        CaseChange::new(
            ChangeKind::NewFailure,
            ChangedPart::Case("it did not come out the same in every repeat".into()),
        )
    }

    /// The lines in which two texts differ, if there are any.
    pub fn of_lines(about: ChangedPart, before: &[String], after: &[String]) -> Option<CaseChange> {
        let mut change = CaseChange::new(ChangeKind::OtherChange, about);
        for (tag, old, new) in capture_diff_slices(Algorithm::Myers, before, after).iter().map(|it| it.as_tag_tuple()) {
            if tag != DiffTag::Equal {
                change.expected.extend(before[old].iter().map(|line| line.trim_start().to_owned()));
                change.actual.extend(after[new].iter().map(|line| line.trim_start().to_owned()));
            }
        }
        (before != after).then_some(change)
    }

    /// What changed, in a few words.
    pub fn name(&self) -> String {
        match &self.about {
            ChangedPart::Case(words) | ChangedPart::Requirement(words) => words.clone(),
            ChangedPart::Clause(clause) => clause.to_string(),
            ChangedPart::Capability(capability) => format!("the capability {capability}"),
            ChangedPart::Message { kind, .. } => format!("the JSON-RPC message \"{kind}\""),
            ChangedPart::Transcript => "the transcript".to_owned(),
        }
    }

    /// The line above the expected and the actual side.
    pub(super) fn title(&self) -> String {
        match &self.about {
            ChangedPart::Case(_) | ChangedPart::Requirement(_) => self.name(),
            ChangedPart::Clause(clause) => format!("{clause}: {}", requirement(*clause)),
            ChangedPart::Capability(_) | ChangedPart::Message { .. } | ChangedPart::Transcript => {
                format!("{} changed", self.name())
            }
        }
    }

    /// The whole change in one line.
    pub(super) fn brief(&self) -> String {
        match &self.about {
            ChangedPart::Message { members, .. } if !members.is_empty() => {
                format!("{}: {}", self.title(), list(members))
            }
            ChangedPart::Case(_) | ChangedPart::Requirement(_) | ChangedPart::Transcript => self.title(),
            ChangedPart::Clause(clause) if self.kind == ChangeKind::Fix => format!("{clause} now passes"),
            ChangedPart::Clause(clause) if self.kind < ChangeKind::Fix => format!("{clause} ({})", list(&self.actual)),
            _ => format!("{}: {}", self.name(), self.how()),
        }
    }

    /// `pass → fail: no end marker`.
    pub(super) fn how(&self) -> String {
        let first = |side: &[String]| side.first().cloned().unwrap_or_else(|| "nothing".to_owned());
        match self.about {
            ChangedPart::Transcript => "differs".to_owned(),
            _ => format!("{} → {}", first(&self.expected), first(&self.actual)),
        }
    }
}

/// A clause's sentence, to follow a colon.
pub(super) fn requirement(clause: Clause) -> String {
    let (first, rest) = clause.says().split_at(1);
    first.to_lowercase() + rest
}

/// How `after` differs from `before`. Messages are compared only if both recorded them.
pub fn changes_between(before: &Judgement, after: &Judgement) -> Vec<CaseChange> {
    // Lost evidence makes every clause unknown for one reason, which is worth saying once.
    let mut reasons = HashSet::new();
    let mut is_repeat = |clause| {
        after.ruling(clause).is_some_and(|it| it.verdict == Verdict::Unknown && !reasons.insert(it.reason.clone()))
    };
    let clauses = Clause::all().filter(|&clause| !is_repeat(clause));
    let mut changes: Vec<_> = clauses.filter_map(|clause| of_clause(clause, before, after)).collect();
    changes.extend(only_in(before, after).map(|lost| of_capability(ChangeKind::NewFailure, lost, false)));
    changes.extend(only_in(after, before).map(|gained| of_capability(ChangeKind::OtherChange, gained, true)));
    if let Some((old, new)) = before.messages.as_ref().zip(after.messages.as_ref()) {
        changes.extend(messages::changes(old, new).into_iter().map(of_message));
    }
    changes.extend(CaseChange::of_lines(ChangedPart::Transcript, &before.transcript, &after.transcript));
    changes
}

/// Puts the changes of one case in the order in which they are shown. Beside a new failure nothing counts as a fix,
/// because what broke one clause may well have hidden the failure of another.
pub fn rank_changes(changes: &mut [CaseChange]) {
    if changes.iter().any(|change| change.kind == ChangeKind::NewFailure) {
        let fixes = changes.iter_mut().filter(|change| change.kind == ChangeKind::Fix);
        fixes.for_each(|change| change.kind = ChangeKind::OtherChange);
    }
    changes.sort_by_cached_key(|change| (change.kind, change.about.clone()));
}

fn verdict_text(ruling: Option<&Ruling>) -> String {
    match ruling.map(|ruling| (ruling.verdict, &ruling.reason)) {
        None | Some((Verdict::NotApplicable, _)) => "not exercised".to_owned(),
        Some((Verdict::Pass, _)) => Verdict::Pass.to_string(),
        Some((verdict, reason)) => format!("{verdict}: {reason}"),
    }
}

fn of_clause(clause: Clause, before: &Judgement, after: &Judgement) -> Option<CaseChange> {
    let (old, new) = (before.ruling(clause), after.ruling(clause));
    let [was, is] = [old, new].map(|ruling| ruling.map_or(Verdict::NotApplicable, |ruling| ruling.verdict));
    let has_other_reason = is < Verdict::Pass && old.map(|it| &it.reason) != new.map(|it| &it.reason);
    let kind = match is {
        _ if is == was && !has_other_reason => return None,
        _ if is == was => ChangeKind::OtherChange,
        Verdict::Fail | Verdict::Unknown => ChangeKind::NewFailure,
        Verdict::Pass if was == Verdict::Fail => ChangeKind::Fix,
        Verdict::Pass | Verdict::NotApplicable => ChangeKind::OtherChange,
    };
    let (expected, actual) = (vec![verdict_text(old)], vec![verdict_text(new)]);
    let events = new.map(|ruling| ruling.events.clone()).unwrap_or_default();
    Some(CaseChange { kind, about: ChangedPart::Clause(clause), expected, actual, events })
}

/// The capabilities that one case negotiated and the other did not.
fn only_in(one: &Judgement, other: &Judgement) -> impl Iterator<Item = Capability> {
    one.negotiated.iter().copied().filter(|capability| !other.negotiated.contains(capability))
}

fn of_capability(kind: ChangeKind, capability: Capability, is_negotiated: bool) -> CaseChange {
    let side = |negotiated| vec![if negotiated { "negotiated" } else { "not negotiated" }.to_owned()];
    let change = CaseChange::new(kind, ChangedPart::Capability(capability));
    CaseChange { expected: side(!is_negotiated), actual: side(is_negotiated), ..change }
}

fn of_message(MessageChange { kind, before, after, members, event }: MessageChange) -> CaseChange {
    let (about, events) = (ChangedPart::Message { kind, members }, Vec::from_iter(event));
    CaseChange { kind: ChangeKind::OtherChange, about, expected: before, actual: after, events }
}
