//! One run of the suite: it builds the hosts, runs and judges the cases, and makes the report. The command line and
//! `cargo test` both go through this, and differ only in who starts each case.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::decision::{self, Expectation};
use super::snapshots::{self, Snapshots};
use super::{ClientChoice, SuiteError, TargetAndClient};
use crate::case::{Diagnosis, Setup, Timeouts, Walk};
use crate::contract::clause::Capability;
use crate::report::{CaseReport, OutDir, RunReport, Shard};
use crate::scenarios::{RANDOM_WALK, Scenario};
use crate::targets::Provenance;
use crate::targets::{Builder, Overlay, Target};

pub struct Selection {
    pub pairings: Vec<Pairing>,
    pub scenarios: Vec<&'static Scenario>,
    pub shard: Option<Shard>,
    pub repeats: u32,
    pub walk: Walk,
    /// The capabilities that must be negotiated, exercised and kept.
    pub require: Vec<Capability>,
    pub diagnosis: Diagnosis,
    pub harness: PathBuf,
}

pub struct Pairing {
    pub target: Target,
    pub client: ClientChoice,
    /// The command that runs these two again, without `--scenario`.
    pub rerun: String,
}

/// A run of the suite that is under way. Its cases may be run on any threads.
pub struct Session {
    selection: Selection,
    builder: Builder,
    /// For each pairing: its names, and its hosts once they are built.
    subjects: Vec<(TargetAndClient, OnceLock<Setup>)>,
    cases: Vec<SelectedCase>,
    provenance: Mutex<Vec<Provenance>>,
    report: RunReport,
    began: Instant,
}

pub struct SelectedCase {
    /// The position of its pairing.
    pub pairing: usize,
    pub scenario: &'static Scenario,
    /// How many repeats have run, and the first of them, or else the first that differed from it.
    played: Mutex<(u32, Option<CaseReport>)>,
}

impl Session {
    /// Selects the cases. It builds nothing yet.
    pub fn new(selection: Selection, builder: Builder) -> Session {
        let subject = |Pairing { target, client, rerun }: &Pairing| {
            (
                TargetAndClient { target: target.to_string(), client: client.name(), rerun: rerun.clone() },
                OnceLock::new(),
            )
        };
        let subjects: Vec<_> = selection.pairings.iter().map(subject).collect();
        let all = (0..subjects.len()).flat_map(|pairing| selection.scenarios.iter().map(move |&it| (pairing, it)));
        let (first, step) = selection.shard.map_or((0, 1), |shard| (shard.index as usize - 1, shard.count as usize));
        let cases = all.clone().skip(first).step_by(step);
        let cases = cases.map(|(pairing, scenario)| SelectedCase { pairing, scenario, played: Mutex::default() });

        // With this digest, `merge` can tell the shards of different selections apart.
        let names = all.map(|(at, it)| format!("{} {} {}\n", subjects[at].0.target, subjects[at].0.client, it.name));
        let digest = selection.shard.map(|_| HEXLOWER.encode(&Sha256::digest(names.collect::<String>())[..8]));
        let (shard, require) = (selection.shard, selection.require.clone());
        let report = RunReport { shard, selection: digest, require, ..RunReport::start() };
        let cases = cases.collect();
        Session { selection, builder, subjects, cases, provenance: Mutex::default(), report, began: Instant::now() }
    }

    /// The cases in the order in which to start them. Those that may wait out a whole deadline come first, so that
    /// the others fill that time.
    pub fn cases(&self) -> Vec<&SelectedCase> {
        let mut cases: Vec<_> = self.cases.iter().collect();
        cases.sort_by_key(|case| !case.scenario.may_take_long());
        cases
    }

    pub fn subjects(&self) -> impl Iterator<Item = &TargetAndClient> {
        self.subjects.iter().map(|(subject, _)| subject)
    }

    pub fn subject_of(&self, case: &SelectedCase) -> &TargetAndClient {
        &self.subjects[case.pairing].0
    }

    /// Builds the hosts and clients of some pairings. `building` is called with each target first.
    pub fn build(
        &self,
        pairings: &[usize],
        overlay: Option<&mut Overlay>,
        building: fn(&Target),
    ) -> Result<(), SuiteError> {
        let (mut hosts, mut clients) = (vec![], vec![]);
        for Pairing { target, client, .. } in pairings.iter().map(|&at| &self.selection.pairings[at]) {
            building(target);
            clients.push(client.build(&self.builder, &self.selection.harness)?);
            hosts.push(self.builder.build(target)?);
        }
        if let Some(overlay) = overlay {
            overlay.apply(&self.builder, &mut hosts)?;
        }
        for ((&at, host), (client, client_provenance)) in pairings.iter().zip(hosts).zip(clients) {
            let (setup, diagnosis) =
                (super::setup_for(&host, client, self.selection.walk), self.selection.diagnosis.clone());
            let timeouts = if diagnosis.debugger.is_some() { Timeouts::DEBUGGED } else { setup.timeouts };
            self.subjects[at].1.get_or_init(|| Setup { timeouts, diagnosis, ..setup });
            locked(&self.provenance).extend([host.provenance].into_iter().chain(client_provenance));
        }
        Ok(())
    }

    /// Runs one repeat of a case whose host is built. Returns the case so far, unless it was interrupted.
    pub fn play(
        &self,
        case: &SelectedCase,
        place: (&OutDir, u32),
        interrupt: &CancellationToken,
    ) -> Result<Option<CaseReport>, SuiteError> {
        let (subject, setup) = &self.subjects[case.pairing];
        let Some(setup) = setup.get().filter(|_| !interrupt.is_cancelled()) else { return Ok(None) };
        let mut next = self.with_whole_rerun(subject.play(setup, case.scenario, place, interrupt)?);
        let framework =
            locked(&self.provenance).iter().find(|it| it.name == subject.target).and_then(|it| it.framework.clone());
        snapshots::set_platform(&mut next, framework.as_deref());
        if next.judgement.clauses.is_empty() {
            return Ok(None);
        }
        let (repeats, kept) = &mut *locked(&case.played);
        *repeats += 1;
        *kept = Some(decision::fold_repeat(kept.take(), next));
        Ok(kept.clone())
    }

    /// Decides whether a case that has run passes. With no snapshots, it is only measured.
    pub fn decided(&self, mut case: CaseReport, snapshots: Option<&Snapshots>) -> CaseReport {
        let is_own_walk = case.scenario == RANDOM_WALK && self.selection.walk != Walk::default();
        let expectation = if is_own_walk { Expectation::KnownGaps } else { Expectation::Snapshot };
        decision::decide(&mut case, snapshots.map_or(Expectation::Nothing, expectation), &self.selection.require);
        case
    }

    /// The cases that came out the same in all of their repeats.
    pub fn steady_cases(&self) -> Vec<CaseReport> {
        let played = self.cases.iter().map(|case| locked(&case.played).clone());
        let complete = played.filter_map(|(repeats, kept)| kept.filter(|_| repeats == self.selection.repeats));
        complete.filter(|case| case.problems.is_empty()).collect()
    }

    /// The report of every selected case. One that lacks a repeat has not run, unless it has failed already.
    pub fn report(&self, snapshots: Option<&Snapshots>) -> RunReport {
        let decided = |case: &SelectedCase| {
            let (repeats, kept) = locked(&case.played).clone();
            let kept = kept.map(|kept| self.decided(kept, snapshots));
            let kept = kept.filter(|kept| repeats == self.selection.repeats || !kept.problems.is_empty());
            kept.unwrap_or_else(|| self.with_whole_rerun(self.subject_of(case).not_run(&case.scenario.name)))
        };
        let mut targets = locked(&self.provenance).clone();
        let position = |name: &str| self.subjects.iter().position(|(subject, _)| subject.target == name);
        targets.sort_by_key(|built| (position(&built.name).unwrap_or(usize::MAX), built.name.clone()));
        targets.dedup();
        let (cases, problems) =
            (self.cases.iter().map(decided).collect(), snapshots.map(Snapshots::problems).unwrap_or_default());
        RunReport {
            targets,
            cases,
            problems,
            duration_ms: self.began.elapsed().as_millis() as u64,
            ..self.report.clone()
        }
    }

    /// A host's arguments may contain credentials, so they are not repeated.
    fn with_whole_rerun(&self, mut case: CaseReport) -> CaseReport {
        case.rerun += if self.selection.diagnosis.arguments.is_empty() { "" } else { " -- ARGS" };
        case
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
