//! What the cases of one target, through one client, add up to. Every format shows these sums.

use std::collections::BTreeMap;
use std::fmt;

use super::result::{CaseResult, tally};
use super::text::list;
use super::{BUILTIN, CaseReport, RunReport};
use crate::contract::clause::Clause;
use crate::contract::verdict::{Ruling, Verdict};
use crate::targets::{Package, Provenance};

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
        let shard = self.shard.filter(|shard| shard.count > 1).map(|shard| {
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
}

impl Provenance {
    /// The name, and how it was built.
    pub(super) fn title(&self) -> String {
        let prototype = self.prototype.then(|| "prototype".to_owned());
        let sdk = self.sdk.as_ref().map(|sdk| format!("SDK {sdk}"));
        let asset = self.assets.loaded.as_ref().map(|asset| format!("MTP's {asset} asset"));
        let facts = list([prototype, self.framework.clone(), sdk, self.runtime.clone(), asset].into_iter().flatten());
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
        self.judgement.ruling(clause).map_or(Verdict::NotApplicable, |ruling| ruling.verdict)
    }
}

/// A target's name, and its client's unless that is the usual one.
pub(super) fn name(target: &str, client: &str) -> String {
    if client == BUILTIN { target.to_owned() } else { format!("{target} via {client}") }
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

    /// The cases in which each clause had each result, with new failures first.
    pub fn clause_results(&self) -> BTreeMap<(CaseResult, Clause), Vec<(&'a CaseReport, &'a Ruling)>> {
        let mut results = BTreeMap::<_, Vec<_>>::new();
        for &case in &self.cases {
            for ruling in &case.judgement.clauses {
                results.entry((case.result_of(ruling), ruling.id)).or_default().push((case, ruling));
            }
        }
        results
    }

    /// The clauses that no case could judge, because it had no fixtures or could not see the client's calls.
    pub fn unobservable(&self) -> Vec<Clause> {
        self.clause_totals().iter().filter(|total| total.is_unobservable()).map(|total| total.clause).collect()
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
