//! The rules: one pure function of a history for each clause. None reads a name, a version or a clock.

mod client;
mod consumer;
mod drain;
mod evidence;
mod finality;
mod finding;
mod refusal;
mod results;
mod rpc;
mod run;
mod stop;
#[cfg(test)]
mod tests;

use finding::Finding;

use crate::contract::clause::{Clause, Needs};
use crate::contract::verdict::{Ruling, Verdict};
use crate::history::{History, Uid, Wait};

/// Failures after which a scenario cannot be expected to get to what it set out to exercise.
const BLOCKERS: [Clause; 14] = [
    Clause::ProcessConnects,
    Clause::FrameWellFormed,
    Clause::FrameByteLength,
    Clause::RpcOneResponse,
    Clause::RpcStringId,
    Clause::RpcRequestServed,
    Clause::RunIdExact,
    Clause::RunSelectionExact,
    Clause::ProcessExits,
    Clause::StopSignalsRunning,
    Clause::StopNoNewWork,
    Clause::ClientWellFormed,
    Clause::ClientStopAwaitsTerminal,
    Clause::ClientWaitIsNotStop,
];

pub fn rule_on(history: &History) -> Vec<Ruling> {
    let findings: Vec<(Clause, Finding)> = Clause::all().map(|clause| (clause, find(clause, history))).collect();
    let mut failed = findings.iter().filter(|(_, it)| matches!(it, Finding::Fail(..))).map(|&(clause, _)| clause);
    let blocker = failed.find(|clause| BLOCKERS.contains(clause));
    findings.into_iter().map(|(clause, finding)| weigh(history, clause, finding, blocker)).collect()
}

/// Turns a finding into a verdict. A failure always stands; anything else depends on how far the scenario got.
fn weigh(history: &History, id: Clause, finding: Finding, blocker: Option<Clause>) -> Ruling {
    let ruling =
        |verdict, reason: &str| Ruling { id, verdict, reason: reason.to_owned(), events: vec![], tests: vec![] };
    let is_named = history.header.exercises.contains(&id);
    let needs_whole_scenario = is_named || history.header.exercises.is_empty();
    let unexplained_halt = history.halted.as_ref().filter(|_| blocker.is_none() && needs_whole_scenario);
    match finding {
        Finding::Fail(reason, events, tests) => {
            Ruling { id, verdict: Verdict::Fail, reason, events, tests: names(history, tests) }
        }
        _ if let Some(lost) = &history.lost => ruling(Verdict::Unknown, lost),
        _ if let Some(why) = &history.inapplicable => ruling(Verdict::NotApplicable, &format!("role missing: {why}")),
        _ if let Some(halt) = unexplained_halt => ruling(Verdict::Unknown, &format!("the scenario {halt}")),
        Finding::Pass => ruling(Verdict::Pass, ""),
        Finding::Skip(reason) => ruling(Verdict::NotApplicable, &reason),
        _ if is_named && let Some(by) = blocker => weigh(history, id, finding::blocked(by), blocker),
        Finding::Incidental => ruling(Verdict::NotApplicable, "not exercised by the request that the case is about"),
        Finding::Nothing if is_named => {
            ruling(Verdict::Unknown, "the scenario names this clause, and did not exercise it")
        }
        Finding::Nothing => ruling(Verdict::NotApplicable, "not exercised"),
    }
}

/// The names of tests, each once. Those of the fixtures are interchangeable, so naming them would not help.
fn names(history: &History, mut tests: Vec<Uid>) -> Vec<String> {
    tests.retain(|_| !history.header.markers);
    tests.sort_unstable();
    tests.dedup();
    tests.into_iter().flat_map(|uid| history.names_of(uid)).map(str::to_owned).collect()
}

fn find(clause: Clause, history: &History) -> Finding {
    why_unobservable(clause, history).map_or_else(|| rule(clause)(history), |why| Finding::Skip(why.to_owned()))
}

/// Why a history has no means to show a clause, if it has none.
pub(crate) fn why_unobservable(clause: Clause, history: &History) -> Option<&'static str> {
    let has_calls =
        history.hosts.iter().any(|host| host.launch_report.is_some() || host.expiry(Wait::Client).is_some());
    match clause.needs() {
        Needs::FixtureEvents if !history.header.markers => Some("not observable without fixtures"),
        Needs::Calls if !history.header.markers && !has_calls => Some("not observable on the wire"),
        _ => None,
    }
}

fn rule(clause: Clause) -> fn(&History) -> Finding {
    match clause {
        Clause::FrameWellFormed => rpc::well_formed,
        Clause::FrameByteLength => rpc::byte_length,
        Clause::RpcOneResponse => rpc::one_response,
        Clause::RpcErrorShape => rpc::error_shape,
        Clause::RpcStringId => rpc::string_id,
        Clause::RpcOptIn => rpc::opt_in,
        Clause::RpcRequestServed => rpc::request_served,
        Clause::RunUidsUnique => results::uids_unique,
        Clause::RunLastState => results::last_state,
        Clause::RunCleanupFailureVisible => results::cleanup_failure_visible,
        Clause::RunIdExact => run::id_exact,
        Clause::RunIdValidated => run::id_validated,
        Clause::RunSelectionExact => run::selection_exact,
        Clause::RunEndMarker => run::end_marker,
        Clause::RunNothingAfterTerminal => run::nothing_after_terminal,
        Clause::ProcessConnects => rpc::connects,
        Clause::ProcessExits => rpc::exits,
        Clause::RunDuplicateIdRejected => run::duplicate_id_rejected,
        Clause::RunRefusalCoded => refusal::coded,
        Clause::RunOverlapAsAdvertised => refusal::overlap_as_advertised,
        Clause::StopNoNewWork => stop::no_new_work,
        Clause::StopSignalsRunning => stop::signals_running,
        Clause::StopIsolated => stop::isolated,
        Clause::StopStatusTruthful => stop::status_truthful,
        Clause::StopLateIsNormal => stop::late_is_normal,
        Clause::DrainOutcomeReported => drain::outcome_reported,
        Clause::DrainQuiescent => drain::quiescent,
        Clause::DrainReusableWhenQuiet => drain::reusable_when_quiet,
        Clause::DrainFixtureCleanup => drain::fixture_cleanup,
        Clause::DrainEndHooks => drain::end_hooks,
        Clause::DrainResultsKept => drain::results_kept,
        Clause::DrainArtifactsKept => drain::artifacts_kept,
        Clause::DrainConsumersFinish => drain::consumers_finish,
        Clause::DrainNoFabricatedOutcome => drain::no_fabricated_outcome,
        Clause::FinalityExplicit => finality::explicit,
        Clause::FinalityNeverRevised => finality::never_revised,
        Clause::FinalityAttemptOrder => finality::attempt_order,
        Clause::ClientWellFormed => client::well_formed,
        Clause::ClientRunIdKnown => client::run_id_known,
        Clause::ClientDuplicateIdRefused => client::duplicate_id_refused,
        Clause::ClientStopAwaitsTerminal => client::stop_awaits_terminal,
        Clause::ClientOutcomeFaithful => client::outcome_faithful,
        Clause::ClientWaitIsNotStop => client::wait_is_not_stop,
        Clause::ClientCancelledWaitTaints => client::cancelled_wait_taints,
        Clause::ClientAbortVerifiesExit => client::abort_verifies_exit,
        Clause::ClientFailureSurfaces => client::failure_surfaces,
        Clause::ClientStrayUpdatesDropped => client::stray_updates_dropped,
        Clause::ClientReuseNeedsCapability => client::reuse_needs_capability,
        Clause::ClientFinalNeedsEvidence => client::final_needs_evidence,
        Clause::ConsumerQuietAtSwitch => consumer::quiet_at_switch,
        Clause::ConsumerRightMutant => consumer::right_mutant,
    }
}
