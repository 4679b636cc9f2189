//! Whether a host may be given another run after a stop, and why not.

use std::cmp::Reverse;
use std::fmt;

use super::change::requirement;
use super::text::sentence;
use super::totals::{ClauseTotal, TargetCases, clause_totals};
use super::{CaseReport, CaseStatus};
use crate::contract::clause::{Capability, Clause};
use crate::contract::verdict::{Verdict, client_asks_for};
use crate::text::count;

/// How many broken clauses the reason puts into words. The tables have them all.
const CLAUSES_TOLD: usize = 4;

/// Whether a host may be given another run after a stop.
#[derive(Debug, PartialEq)]
pub(super) enum HostReuse {
    NotTested,
    No { offered: bool, negotiated: bool, broken: Vec<BrokenClause> },
    Undecided,
    Unseen,
    Yes { unexercised: Vec<Clause> },
}

/// A clause of drain that fails.
#[derive(Debug, PartialEq)]
pub(super) struct BrokenClause {
    clause: Clause,
    /// Whether it fails in a case with a stop. If so, only such cases are counted.
    after_stop: bool,
    cases: usize,
}

/// What goes wrong when a clause fails. It must be true whichever way the clause was broken.
fn consequence(clause: Clause) -> String {
    let words = match clause {
        Clause::DrainQuiescent => "code keeps running once the host has answered",
        Clause::DrainFixtureCleanup => "cleanup is skipped, late or repeated",
        Clause::DrainEndHooks => "the end hooks of extensions are skipped, late or repeated",
        Clause::DrainResultsKept => "finished results are lost",
        Clause::DrainArtifactsKept => "artifacts are lost",
        Clause::DrainConsumersFinish => "data consumers are cut off",
        Clause::DrainNoFabricatedOutcome => "unfinished tests are reported as passed or failed",
        Clause::DrainOutcomeReported => "the response does not say whether the host is reusable",
        Clause::DrainReusableWhenQuiet => "an idle host cannot be used again",
        Clause::StopNoNewWork => "more tests start",
        Clause::StopSignalsRunning => "running tests are not told to stop",
        Clause::StopIsolated => "other requests are disturbed",
        Clause::StopStatusTruthful => "the response is wrong about whether the run was cut short",
        Clause::StopLateIsNormal => "a run that had already finished does not complete normally",
        Clause::RunDuplicateIdRejected => "a run ID that is in use is accepted again",
        Clause::RunRefusalCoded => "a refusal has the wrong code, or comes after work has begun",
        Clause::RunOverlapAsAdvertised => "overlapping requests are not treated as the host advertised",
        Clause::RunIdExact => "updates carry the wrong run ID",
        Clause::RunNothingAfterTerminal => "updates arrive after the response",
        _ => return format!("the host breaks the rule that {}", requirement(clause)),
    };
    words.to_owned()
}

/// The clauses of drain that fail. Code that still runs is what makes reuse unsafe, so that one comes first.
fn broken_clauses(totals: &[ClauseTotal]) -> Vec<BrokenClause> {
    let of_drain = totals.iter().filter(|total| total.clause.capability() == Some(Capability::Drain));
    let broken = of_drain.filter(|total| total.verdict == Verdict::Fail).map(|total| {
        let stopped = total.cases.iter().filter(|(case, _)| case.judgement.stop_requested).count();
        let cases = if stopped > 0 { stopped } else { total.cases.len() };
        BrokenClause { clause: total.clause, after_stop: stopped > 0, cases }
    });
    let mut broken: Vec<_> = broken.collect();
    broken.sort_by_key(|it| (it.clause != Clause::DrainQuiescent, Reverse(it.cases)));
    broken
}

/// `After a stop, finished results are lost (10 cases).`
fn in_sentences(broken: &[BrokenClause]) -> Vec<String> {
    let (told, untold) = broken.split_at(broken.len().min(CLAUSES_TOLD));
    let openings = [(true, "After a stop"), (false, "Even with no stop")];
    let sentences = openings.into_iter().filter_map(|(after_stop, opening)| {
        let parts = told.iter().filter(|it| it.after_stop == after_stop);
        let words = sentence(parts.map(|it| format!("{} ({})", consequence(it.clause), count(it.cases, "case"))));
        (!words.is_empty()).then(|| format!("{opening}, {words}"))
    });
    let more =
        (!untold.is_empty()).then(|| format!("The host also breaks {} of drain.", count(untold.len(), "other clause")));
    sentences.chain(more).collect()
}

impl TargetCases<'_> {
    pub fn reuse(&self) -> HostReuse {
        let offers = |case: &&CaseReport| case.judgement.offered.contains(&Capability::Drain);
        let agrees = |case: &&CaseReport| case.judgement.negotiated.contains(&Capability::Drain);
        let offered = client_asks_for(self.cases.iter().map(|case| &case.judgement), Capability::Drain);
        let negotiated = offered && self.cases.iter().any(agrees);
        // A host need not drain for a client that did not ask for it.
        let bound: Vec<_> = self.cases.iter().copied().filter(|case| !negotiated || offers(case)).collect();
        if !bound.iter().any(|case| case.judgement.stop_requested && agrees(case) == negotiated) {
            return HostReuse::NotTested;
        }
        let totals = clause_totals(bound);
        let with = |verdict| -> Vec<Clause> {
            let of = |clause| totals.iter().find(|total| total.clause == clause);
            Clause::all()
                .filter(|clause| clause.capability() == Some(Capability::Drain))
                .filter(|&clause| of(clause).map_or(Verdict::NotApplicable, |total| total.verdict) == verdict)
                .collect()
        };
        let broken = broken_clauses(&totals);
        if !negotiated || !broken.is_empty() {
            HostReuse::No { offered, negotiated, broken }
        } else if !with(Verdict::Unknown).is_empty() || self.cases.iter().any(|case| case.status == CaseStatus::NotRun)
        {
            HostReuse::Undecided
        } else if !with(Verdict::Pass).contains(&Clause::DrainQuiescent) {
            HostReuse::Unseen
        } else {
            HostReuse::Yes { unexercised: with(Verdict::NotApplicable) }
        }
    }
}

impl HostReuse {
    /// The answer in a word or two.
    pub fn answer(&self) -> &'static str {
        match self {
            HostReuse::NotTested => "not tested",
            HostReuse::Undecided | HostReuse::Unseen => "not known",
            HostReuse::Yes { unexercised } if unexercised.is_empty() => "yes",
            HostReuse::Yes { .. } => "yes, as far as tested",
            HostReuse::No { .. } => "no",
        }
    }

    /// The reason for the answer, in sentences.
    pub fn reason(&self) -> String {
        let reason = match self {
            HostReuse::NotTested => "No case stopped a run.",
            HostReuse::Undecided => "Some cases did not run, or could not be judged.",
            HostReuse::Unseen => "The host negotiates drain, but no case could see whether its code ends.",
            HostReuse::Yes { .. } => "The host negotiates drain, and meets it.",
            HostReuse::No { negotiated: true, .. } => "The host negotiates drain, but does not meet it.",
            HostReuse::No { offered: true, .. } => "The host does not advertise drain.",
            HostReuse::No { .. } => "The client does not ask for drain.",
        };
        let details = match self {
            HostReuse::No { broken, .. } => in_sentences(broken),
            HostReuse::Yes { unexercised } if !unexercised.is_empty() => {
                vec![format!("No case exercised {} of its clauses.", unexercised.len())]
            }
            _ => vec![],
        };
        [vec![reason.to_owned()], details].concat().join(" ")
    }
}

impl fmt::Display for HostReuse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}. {}", self.answer(), self.reason())
    }
}
