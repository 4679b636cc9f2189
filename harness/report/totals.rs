//! What the cases of one target, through one client, add up to. Every format shows these sums.

use std::collections::BTreeMap;
use std::fmt;

use super::text::{count, list, sentence};
use super::{BUILTIN, CaseReport, CaseStatus, Package, Provenance, RunReport};
use crate::contract::clause::{Capability, Clause};
use crate::contract::verdict::{Ruling, Verdict, client_asks_for};

/// One target, through one client.
pub(super) struct TargetCases<'a> {
    pub target: &'a str,
    pub client: &'a str,
    pub prototype: bool,
    pub cases: Vec<&'a CaseReport>,
}

/// One clause, over the cases of a target.
pub(super) struct ClauseTotal<'a> {
    pub clause: Clause,
    /// The worst of the verdicts.
    pub verdict: Verdict,
    /// The cases that have that verdict.
    pub cases: Vec<(&'a CaseReport, &'a Ruling)>,
}

/// Whether a host may be given another run after a stop.
#[derive(Debug, PartialEq)]
pub(super) enum HostReuse {
    NotTested,
    No { offered: bool, negotiated: bool, broken: Vec<Clause> },
    Undecided,
    Unseen,
    Yes { unexercised: Vec<Clause> },
}

impl RunReport {
    /// The cases of each target and client, in the order in which they first appear.
    pub(super) fn by_target(&self) -> Vec<TargetCases<'_>> {
        let mut groups: Vec<TargetCases> = Vec::new();
        for case in &self.cases {
            let (target, client) = (case.target.as_str(), case.client.as_str());
            match groups.iter_mut().find(|group| (group.target, group.client) == (target, client)) {
                Some(group) => group.cases.push(case),
                None => {
                    let prototype = self.targets.iter().any(|built| built.name == target && built.prototype);
                    groups.push(TargetCases { target, client, prototype, cases: vec![case] });
                }
            }
        }
        groups
    }

    /// Why the report is not the whole story, if it is not.
    pub(super) fn caveats(&self) -> Vec<String> {
        let interrupted = self.interrupted.then(|| "The run was interrupted, so this report is partial.".to_owned());
        let shard = self.shard.map(|shard| {
            format!("This is shard {} of {}: merge all the shards for the whole suite.", shard.index, shard.count)
        });
        interrupted.into_iter().chain(shard).collect()
    }

    /// Why the run failed, beyond its cases and an interruption.
    pub(super) fn run_problems(&self) -> Vec<&str> {
        let why = if self.cases.is_empty() { "no case was selected" } else { "no selected case applies" };
        self.nothing_applies().then_some(why).into_iter().chain(self.problems.iter().map(String::as_str)).collect()
    }

    /// Where and when the run took place.
    pub(super) fn origin(&self) -> String {
        let seconds = self.duration_ms as f64 / 1000.0;
        format!("mtp-conformance {} on {}, started {}, took {seconds:.1} s", self.harness, self.os, self.started)
    }

    /// Whether the run passed, in one word.
    pub(super) fn headline(&self) -> &'static str {
        if self.passed() { "Passed" } else { "Failed" }
    }
}

impl CaseStatus {
    /// Every status, the best first.
    pub(super) const ALL: [CaseStatus; 5] =
        [CaseStatus::Conforms, CaseStatus::KnownGap, CaseStatus::NotApplicable, CaseStatus::NotRun, CaseStatus::Failed];

    /// What marks a case.
    pub(super) fn label(self) -> &'static str {
        match self {
            CaseStatus::Failed => "FAIL",
            CaseStatus::NotRun => "NOT RUN",
            CaseStatus::KnownGap => "KNOWN GAP",
            CaseStatus::Conforms => "PASS",
            CaseStatus::NotApplicable => "N/A",
        }
    }

    /// What is said of one case that has the status, and of several.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            CaseStatus::Failed => ("failed", "failed"),
            CaseStatus::NotRun => ("did not run", "did not run"),
            CaseStatus::KnownGap => ("shows a known gap", "show known gaps"),
            CaseStatus::Conforms => ("meets the contract", "meet the contract"),
            CaseStatus::NotApplicable => ("does not apply", "do not apply"),
        }
    }
}

impl Provenance {
    /// The name, and how it was built.
    pub(super) fn title(&self) -> String {
        let prototype = self.prototype.then(|| "prototype".to_owned());
        let sdk = self.sdk.as_ref().map(|sdk| format!("SDK {sdk}"));
        let facts = list([prototype, self.framework.clone(), sdk].into_iter().flatten());
        if facts.is_empty() { self.name.clone() } else { format!("{} ({facts})", self.name) }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} sha512:{}", self.id, self.version, self.sha512)
    }
}

impl CaseReport {
    /// The verdicts that are a failure or unknown.
    pub(super) fn unmet_clauses(&self) -> impl Iterator<Item = &Ruling> {
        self.judgement.clauses.iter().filter(|ruling| ruling.verdict < Verdict::Pass)
    }

    /// The verdict on a clause. One that the case does not list was not exercised.
    pub(super) fn verdict(&self, clause: Clause) -> Verdict {
        let ruling = self.judgement.clauses.iter().find(|ruling| ruling.id == clause);
        ruling.map_or(Verdict::NotApplicable, |ruling| ruling.verdict)
    }
}

/// A target's name, and its client's unless that is the usual one.
pub(super) fn name(target: &str, client: &str) -> String {
    if client == BUILTIN { target.to_owned() } else { format!("{target} via {client}") }
}

/// Every status, with its number of cases.
pub(super) fn shares<'a>(cases: impl IntoIterator<Item = &'a CaseReport> + Clone) -> [(CaseStatus, usize); 5] {
    CaseStatus::ALL.map(|status| (status, cases.clone().into_iter().filter(|case| case.status == status).count()))
}

/// `3 cases meet the contract, and 2 show known gaps.`
pub(super) fn tally<'a>(cases: impl IntoIterator<Item = &'a CaseReport> + Clone) -> String {
    let shares = shares(cases).into_iter().filter(|&(_, number)| number > 0);
    sentence(shares.enumerate().map(|(position, (status, number))| {
        let (one, many) = status.words();
        let cases = if position == 0 { count(number, "case") } else { number.to_string() };
        format!("{cases} {}", if number == 1 { one } else { many })
    }))
}

/// The worst verdict on each clause over some cases, in the contract's order.
pub(super) fn clause_totals<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> Vec<ClauseTotal<'a>> {
    let mut totals = BTreeMap::new();
    for case in cases {
        for ruling in &case.judgement.clauses {
            let fresh = || ClauseTotal { clause: ruling.id, verdict: ruling.verdict, cases: Vec::new() };
            let total = totals.entry(ruling.id).or_insert_with(fresh);
            if ruling.verdict < total.verdict {
                *total = fresh();
            }
            if ruling.verdict == total.verdict {
                total.cases.push((case, ruling));
            }
        }
    }
    totals.into_values().collect()
}

impl<'a> TargetCases<'a> {
    /// The name, with a prototype labelled as one.
    pub fn title(&self) -> String {
        name(self.target, self.client) + if self.prototype { " (prototype)" } else { "" }
    }

    pub fn tally(&self) -> String {
        tally(self.cases.iter().copied())
    }

    pub fn clause_totals(&self) -> Vec<ClauseTotal<'a>> {
        clause_totals(self.cases.iter().copied())
    }

    /// The clauses that failed or are unknown. One that is both is there twice: a known gap must not hide lost evidence.
    pub fn unmet_clauses(&self) -> Vec<ClauseTotal<'a>> {
        let mut faults = BTreeMap::<_, Vec<_>>::new();
        for &case in &self.cases {
            case.unmet_clauses()
                .for_each(|ruling| faults.entry((ruling.id, ruling.verdict)).or_default().push((case, ruling)));
        }
        faults.into_iter().map(|((clause, verdict), cases)| ClauseTotal { clause, verdict, cases }).collect()
    }

    /// The clauses that no case could judge, because it had no fixtures or could not see the client's calls.
    pub fn unobservable(&self) -> Vec<Clause> {
        self.clause_totals().iter().filter(|total| total.is_unobservable()).map(|total| total.clause).collect()
    }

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
        let broken = with(Verdict::Fail);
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

impl<'a> ClauseTotal<'a> {
    /// The case to look at first: a failed one, if there is one.
    pub fn example(&self) -> (&'a CaseReport, &'a Ruling) {
        let first = self.cases.iter().min_by_key(|(case, _)| (case.status, &case.scenario, &case.target));
        *first.expect("a total comes from a case")
    }

    pub fn is_unobservable(&self) -> bool {
        self.verdict == Verdict::NotApplicable
            && self.cases.iter().any(|(case, _)| case.judgement.unobservable.contains(&self.clause))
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
        match self {
            HostReuse::Yes { unexercised: it } if !it.is_empty() => format!("{reason} Not exercised: {}.", list(it)),
            HostReuse::No { broken, .. } if !broken.is_empty() => format!("{reason} The host breaks {}.", list(broken)),
            _ => reason.to_owned(),
        }
    }
}

impl fmt::Display for HostReuse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}. {}", self.answer(), self.reason())
    }
}
