//! The proof that every check can fail: for each clause, a seeded fault that it catches in a real scenario.

mod client;

use std::fmt;

pub use self::client::{ClientFault, serve_client};
use crate::contract::clause::Clause;
use crate::reference::Fault;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seeded {
    Host(Fault),
    Client(ClientFault),
    NaiveConsumer,
}

impl fmt::Display for Seeded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&match self {
            Seeded::Host(fault) => format!("host {fault}"),
            Seeded::Client(fault) => format!("client {fault}"),
            Seeded::NaiveConsumer => "tool switches-at-once".to_owned(),
        })
    }
}

/// The one scenario that is itself at fault.
pub const NAIVE_CONSUMER: &str = "consumer/naive";

#[derive(Clone, Copy, Debug)]
pub struct Seed {
    pub fault: Seeded,
    pub clause: Clause,
    pub scenario: &'static str,
}

macro_rules! seeds {
    (@Host $fault:ident) => { Seeded::Host(Fault::$fault) };
    (@Client $fault:ident) => { Seeded::Client(ClientFault::$fault) };
    (@Consumer $fault:ident) => { Seeded::$fault };
    ($($clause:ident: $who:ident $fault:ident in $scenario:expr;)*) => {
        &[$(Seed { fault: seeds!(@$who $fault), clause: Clause::$clause, scenario: $scenario },)*]
    };
}

pub const SEEDS: &[Seed] = seeds! {
    FrameWellFormed: Host OmitsJsonrpcVersion in "normal-completion/pass-fail-skip";
    FrameByteLength: Host WritesLengthInCharacters in "protocol/unusual-test-name";
    RpcOneResponse: Host AnswersTwice in "normal-completion/pass-fail-skip";
    RpcOneResponse: Host NeverAnswersAStop in "protocol/stopped-run";
    RpcErrorShape: Host UsesErrorCodeZero in "protocol/unknown-method";
    RpcStringId: Host HangsUpOnStringId in "protocol/numeric-string-id";
    RpcOptIn: Host DrainsUnasked in "older-server/client-does-not-opt-in";
    RpcOptIn: Host MarksFinalUnasked in "older-server/drain-without-finality";
    RpcRequestServed: Host EndsRunsInError in "normal-completion/pass-fail-skip";
    RunIdExact: Host MakesUpRunIds in "zero-results/no-tests";
    RunIdValidated: Host AcceptsAnyRunId in "protocol/malformed-run-id";
    RunSelectionExact: Host EmptySelectionRunsAll in "zero-results/empty-selection";
    RunSelectionExact: Host ForgetsASelectedTest in "normal-completion/pass-fail-skip";
    RunUidsUnique: Host DiscoversTestsTwice in "normal-completion/pass-fail-skip";
    RunLastState: Host SkipsAfterPassing in "normal-completion/pass-fail-skip";
    RunCleanupFailureVisible: Host HidesCleanupFailures in "protocol/failing-cleanup";
    RunEndMarker: Host OmitsEndMarkerWhenStopped in "protocol/stopped-run";
    RunNothingAfterTerminal: Host UpdatesAfterResponse in "normal-completion/pass-fail-skip";
    RunNothingAfterTerminal: Host LeaksIntoNextRun in "normal-completion/with-artifact";
    ProcessConnects: Host NeverConnects in "normal-completion/pass-fail-skip";
    ProcessExits: Host IgnoresExit in "normal-completion/pass-fail-skip";
    ProcessExits: Host OutlivesConnection in "transport-failure/client-goes-away";
    RunDuplicateIdRejected: Host AcceptsDuplicateRunId in "repeated-runs/duplicate-id-at-host";
    RunRefusalCoded: Host RefusesWithAGenericCode in "repeated-runs/duplicate-id-at-host";
    RunRefusalCoded: Host RefusesWithAGenericCode in "noncooperative-abort/timeout-expired";
    RunRefusalCoded: Host RefusesWithAGenericCode in "real-clients/tree-filter";
    RunOverlapAsAdvertised: Host OverlapsUnadvertised in "repeated-runs/two-runs-at-once";
    RunOverlapAsAdvertised: Host AdvertisesIsolationAndRefuses in "repeated-runs/run-and-discovery";
    StopNoNewWork: Host KeepsStartingTests in "cooperative-cleanup/held-finally";
    StopNoNewWork: Host KeepsRetrying in "superseded-retry/stop-during-attempt";
    StopSignalsRunning: Host NeverSignalsTests in "noncooperative-abort/stuck-test";
    StopIsolated: Host StopsEveryRequest in "repeated-runs/two-runs-at-once";
    StopIsolated: Host StopsEveryRequest in "repeated-runs/run-and-discovery";
    StopStatusTruthful: Host AlwaysSaysCompleted in "cooperative-cleanup/held-finally";
    StopStatusTruthful: Host AlwaysSaysStopped in "stop-racing-completion/in-end-hook";
    StopLateIsNormal: Host LatchesALateStop in "stop-racing-completion/after-response";
    DrainOutcomeReported: Host AnswersAStopWithAnError in "protocol/stopped-run";
    DrainOutcomeReported: Host NeverAnswersAStop in "cooperative-cleanup/throwing-cleanup";
    DrainQuiescent: Host AdvertisesDrainAndLies in "cooperative-cleanup/held-finally";
    DrainQuiescent: Host HidesAnAbandonedTest in "noncooperative-abort/timeout-expired";
    DrainReusableWhenQuiet: Host NeverReusable in "cooperative-cleanup/held-test-cleanup";
    DrainFixtureCleanup: Host SkipsCleanupWhenStopped in "cooperative-cleanup/held-finally";
    DrainFixtureCleanup: Host CleansUpTwice in "stop-racing-completion/in-last-test";
    DrainFixtureCleanup: Host SkipsCleanupAfterAThrow in "cooperative-cleanup/throwing-cleanup";
    DrainEndHooks: Host SkipsEndHookWhenStopped in "cooperative-cleanup/held-finally";
    DrainResultsKept: Host DropsResultsAfterStop in "cooperative-cleanup/finishes-after-stop";
    DrainResultsKept: Host DropsResultsAfterStop in "cooperative-cleanup/fails-after-stop";
    DrainArtifactsKept: Host DropsArtifactsWhenStopped in "cooperative-cleanup/artifact-and-slow-consumer";
    DrainConsumersFinish: Host DropsConsumerQueue in "cooperative-cleanup/artifact-and-slow-consumer";
    DrainConsumersFinish: Host DisposesBusyConsumer in "cooperative-cleanup/artifact-and-slow-consumer";
    DrainNoFabricatedOutcome: Host FailsCancelledTests in "cooperative-cleanup/held-test-cleanup";
    DrainNoFabricatedOutcome: Host FinalisesInterruptedRetry in "superseded-retry/stop-between-attempts";
    FinalityExplicit: Host OmitsFinalMark in "normal-completion/pass-fail-skip";
    FinalityNeverRevised: Host MarksEveryAttemptFinal in "superseded-retry/every-attempt-fails";
    FinalityAttemptOrder: Host OmitsSupersededMark in "superseded-retry/fail-then-pass";
    ClientWellFormed: Client SendsAnOldJsonrpcVersion in "normal-completion/pass-fail-skip";
    ClientRunIdKnown: Client HidesTheRunId in "normal-completion/pass-fail-skip";
    ClientDuplicateIdRefused: Client SendsWhatItRefused in "repeated-runs/duplicate-id-at-client";
    ClientStopAwaitsTerminal: Client CompletesAtTheStop in "cooperative-cleanup/held-finally";
    ClientOutcomeFaithful: Client LosesResults in "cooperative-cleanup/finishes-after-stop";
    ClientWaitIsNotStop: Client StopsWhenTheWaitIsCancelled in "wait-cancellation/run-goes-on";
    ClientCancelledWaitTaints: Client SendsWhatItRefused in "wait-cancellation/run-goes-on";
    ClientAbortVerifiesExit: Client DiscardsWithoutKilling in "older-server/discard-and-restart";
    ClientFailureSurfaces: Client CallsAFailureAStop in "transport-failure/crash";
    ClientStrayUpdatesDropped: Client AdoptsStrayUpdates in "stray-updates/previous-run";
    ClientReuseNeedsCapability: Client AlwaysSaysReusable in "older-server/client-does-not-opt-in";
    ClientReuseNeedsCapability: Client NeverSaysReusable in "consumer/timeout";
    ClientReuseNeedsCapability: Client SendsWhatItRefused in "older-server/client-does-not-opt-in";
    ClientFinalNeedsEvidence: Client StopsOnAnyFailure in "superseded-retry/fail-then-pass";
    ConsumerQuietAtSwitch: Consumer NaiveConsumer in NAIVE_CONSUMER;
    ConsumerRightMutant: Consumer NaiveConsumer in NAIVE_CONSUMER;
};
