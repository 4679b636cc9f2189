//! What the cases of one target, through one client, add up to. Every format shows these sums.

use std::collections::BTreeMap;
use std::fmt;

use super::text::{count, list};
use super::{BUILTIN, CaseReport, Package, Provenance, Report, Status};
use crate::contract::clause::{Capability, Clause};
use crate::contract::fixture::Test;
use crate::contract::verdict::{Lane, NOT_OBSERVABLE, Ruling, Verdict, client_asks_for};

/// One target, through one client.
pub(super) struct Subject<'a> {
    pub target: &'a str,
    pub client: &'a str,
    pub prototype: bool,
    pub cases: Vec<&'a CaseReport>,
}

/// One clause, over the cases of a subject.
pub(super) struct Standing<'a> {
    pub clause: Clause,
    /// The least of the verdicts.
    pub verdict: Verdict,
    /// The cases that have that verdict.
    pub cases: Vec<(&'a CaseReport, &'a Ruling)>,
}

/// Whether a host may be given another run after a stop.
#[derive(Debug, PartialEq)]
pub(super) enum Reuse {
    NotTested,
    No { offered: bool, negotiated: bool, broken: Vec<Clause> },
    Undecided,
    Unseen,
    Yes { unexercised: Vec<Clause> },
}

impl Report {
    /// The subjects, in the order of their first cases.
    pub(super) fn subjects(&self) -> Vec<Subject<'_>> {
        let mut subjects: Vec<Subject> = Vec::new();
        for case in &self.cases {
            let (target, client) = (case.target.as_str(), case.client.as_str());
            match subjects.iter_mut().find(|subject| (subject.target, subject.client) == (target, client)) {
                Some(subject) => subject.cases.push(case),
                None => {
                    let prototype = self.targets.iter().any(|built| built.name == target && built.prototype);
                    subjects.push(Subject { target, client, prototype, cases: vec![case] });
                }
            }
        }
        subjects
    }

    /// Why the report is not the whole story, if it is not.
    pub(super) fn caveats(&self) -> Vec<String> {
        let interrupted = self.interrupted.then(|| "The run was interrupted, so this report is partial.".to_owned());
        let shard = self.shard.map(|shard| {
            format!("This is shard {} of {}: merge all the shards for the whole suite.", shard.index, shard.count)
        });
        interrupted.into_iter().chain(shard).collect()
    }

    /// Why the gate is red, beyond its cases and an interruption.
    pub(super) fn run_problems(&self) -> Vec<&str> {
        let why = if self.cases.is_empty() { "no case was selected" } else { "no selected case applies" };
        self.nothing_applies().then_some(why).into_iter().chain(self.problems.iter().map(String::as_str)).collect()
    }

    /// Where and when the run took place.
    pub(super) fn origin(&self) -> String {
        let seconds = self.duration_ms as f64 / 1000.0;
        format!("mtp-conformance {} on {}, started {}, took {seconds:.1} s", self.harness, self.os, self.started)
    }

    /// The gate's result, with no full stop.
    pub(super) fn headline(&self) -> &'static str {
        if self.holds() { "The gate holds" } else { "The gate is red" }
    }
}

impl Status {
    /// Every status, the best first.
    pub(super) const ALL: [Status; 5] =
        [Status::Conforms, Status::KnownGap, Status::NotApplicable, Status::NotRun, Status::Red];

    /// What marks a case.
    pub(super) fn label(self) -> &'static str {
        match self {
            Status::Red => "FAIL",
            Status::NotRun => "NOT RUN",
            Status::KnownGap => "KNOWN GAP",
            Status::Conforms => "PASS",
            Status::NotApplicable => "N/A",
        }
    }

    /// What follows a number of cases.
    pub(super) fn words(self) -> &'static str {
        match self {
            Status::Red => "red",
            Status::NotRun => "not run",
            Status::KnownGap => "known gap",
            Status::Conforms => "conforming",
            Status::NotApplicable => "not applicable",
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
    /// The rulings that failed or are unknown.
    pub(super) fn faults(&self) -> impl Iterator<Item = &Ruling> {
        self.judgement.clauses.iter().filter(|ruling| ruling.verdict < Verdict::Pass)
    }

    /// The verdict on a clause. One that the case does not list was not exercised.
    pub(super) fn verdict(&self, clause: Clause) -> Verdict {
        let ruling = self.judgement.clauses.iter().find(|ruling| ruling.id == clause);
        ruling.map_or(Verdict::NotApplicable, |ruling| ruling.verdict)
    }

    /// Whether the fixtures' retried test ran.
    pub(super) fn has_retry(&self) -> bool {
        self.judgement.transcript.iter().any(|line| line.trim_start().starts_with(&format!("{}:", Test::Retried)))
    }

    /// Whether the client asked the host to stop.
    pub(super) fn has_stop(&self) -> bool {
        let mut events = self.judgement.events.iter();
        let judged = |clause| self.verdict(clause) == Verdict::Pass || self.verdict(clause) == Verdict::Fail;
        [Clause::StopNoNewWork, Clause::StopSignalsRunning].into_iter().any(judged)
            || events.any(|event| event.lane == Lane::ToHost && event.text.starts_with("$/cancelRequest"))
    }
}

/// A target's name, and its client's unless that is the usual one.
pub(super) fn name(target: &str, client: &str) -> String {
    if client == BUILTIN { target.to_owned() } else { format!("{target} via {client}") }
}

/// Every status, with its number of cases.
pub(super) fn shares<'a>(cases: impl IntoIterator<Item = &'a CaseReport> + Clone) -> [(Status, usize); 5] {
    Status::ALL.map(|status| (status, cases.clone().into_iter().filter(|case| case.status == status).count()))
}

/// `3 conforming, 2 known gaps`.
pub(super) fn tally<'a>(cases: impl IntoIterator<Item = &'a CaseReport> + Clone) -> String {
    list(shares(cases).into_iter().filter_map(|share| match share {
        (_, 0) => None,
        (status @ Status::KnownGap, number) => Some(count(number, status.words())),
        (status, number) => Some(format!("{number} {}", status.words())),
    }))
}

/// The standing of every clause that the cases rule on, in the contract's order.
pub(super) fn standings<'a>(cases: impl IntoIterator<Item = &'a CaseReport>) -> Vec<Standing<'a>> {
    let mut standings = BTreeMap::new();
    for case in cases {
        for ruling in &case.judgement.clauses {
            let fresh = || Standing { clause: ruling.id, verdict: ruling.verdict, cases: Vec::new() };
            let standing = standings.entry(ruling.id).or_insert_with(fresh);
            if ruling.verdict < standing.verdict {
                *standing = fresh();
            }
            if ruling.verdict == standing.verdict {
                standing.cases.push((case, ruling));
            }
        }
    }
    standings.into_values().collect()
}

impl<'a> Subject<'a> {
    /// The name, with a prototype labelled as one.
    pub fn title(&self) -> String {
        name(self.target, self.client) + if self.prototype { " (prototype)" } else { "" }
    }

    pub fn tally(&self) -> String {
        tally(self.cases.iter().copied())
    }

    pub fn standings(&self) -> Vec<Standing<'a>> {
        standings(self.cases.iter().copied())
    }

    /// The clauses that failed or are unknown. One that is both is there twice: a known gap must not hide lost evidence.
    pub fn faults(&self) -> Vec<Standing<'a>> {
        let mut faults = BTreeMap::<_, Vec<_>>::new();
        for &case in &self.cases {
            case.faults()
                .for_each(|ruling| faults.entry((ruling.id, ruling.verdict)).or_default().push((case, ruling)));
        }
        faults.into_iter().map(|((clause, verdict), cases)| Standing { clause, verdict, cases }).collect()
    }

    /// The clauses that no case could judge, for want of fixtures or of a client's calls.
    pub fn unobservable(&self) -> Vec<Clause> {
        self.standings().iter().filter(|standing| standing.is_unobservable()).map(|standing| standing.clause).collect()
    }

    pub fn reuse(&self) -> Reuse {
        let offers = |case: &&CaseReport| case.judgement.offered.contains(&Capability::Drain);
        let agrees = |case: &&CaseReport| case.judgement.negotiated.contains(&Capability::Drain);
        let offered = client_asks_for(self.cases.iter().map(|case| &case.judgement), Capability::Drain);
        let negotiated = offered && self.cases.iter().any(agrees);
        // A capable host owes no drain to a client that did not ask for it.
        let bound: Vec<_> = self.cases.iter().copied().filter(|case| !negotiated || offers(case)).collect();
        if !bound.iter().any(|case| case.has_stop() && agrees(case) == negotiated) {
            return Reuse::NotTested;
        }
        let standings = standings(bound);
        let with = |verdict| -> Vec<Clause> {
            let of = |clause| standings.iter().find(|standing| standing.clause == clause);
            Clause::all()
                .filter(|clause| clause.capability() == Some(Capability::Drain))
                .filter(|&clause| of(clause).map_or(Verdict::NotApplicable, |standing| standing.verdict) == verdict)
                .collect()
        };
        let broken = with(Verdict::Fail);
        if !negotiated || !broken.is_empty() {
            Reuse::No { offered, negotiated, broken }
        } else if !with(Verdict::Unknown).is_empty() || self.cases.iter().any(|case| case.status == Status::NotRun) {
            Reuse::Undecided
        } else if !with(Verdict::Pass).contains(&Clause::DrainQuiescent) {
            Reuse::Unseen
        } else {
            Reuse::Yes { unexercised: with(Verdict::NotApplicable) }
        }
    }
}

impl<'a> Standing<'a> {
    /// The case to look at first: a red one, if there is one.
    pub fn example(&self) -> (&'a CaseReport, &'a Ruling) {
        let first = self.cases.iter().min_by_key(|(case, _)| (case.status, &case.scenario, &case.target));
        *first.expect("a standing comes from a case")
    }

    pub fn is_unobservable(&self) -> bool {
        self.verdict == Verdict::NotApplicable
            && self.cases.iter().any(|(_, ruling)| ruling.reason.starts_with(NOT_OBSERVABLE))
    }
}

impl fmt::Display for Reuse {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reuse::NotTested => write!(f, "not tested. No case stopped a run."),
            Reuse::Undecided => write!(f, "not known. Some cases did not run, or lost their evidence."),
            Reuse::Unseen => {
                write!(f, "not known. The host negotiates drain, and no case could see whether it is quiet.")
            }
            Reuse::Yes { unexercised } if unexercised.is_empty() => {
                write!(f, "yes. The host negotiates drain, and keeps every clause of it.")
            }
            Reuse::Yes { unexercised } => write!(
                f,
                "yes, as far as tested. The host negotiates drain, and breaks none of it. Not exercised: {}.",
                list(unexercised)
            ),
            Reuse::No { offered, negotiated, broken } => {
                f.write_str(match (negotiated, offered) {
                    (true, _) => "no. The host negotiates drain, and does not keep it.",
                    (false, true) => "no. The host does not advertise drain.",
                    (false, false) => "no. The client does not ask for drain.",
                })?;
                if broken.is_empty() { Ok(()) } else { write!(f, " The host breaks {}.", list(broken)) }
            }
        }
    }
}
