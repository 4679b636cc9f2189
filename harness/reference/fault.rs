//! The ways in which the reference host can be told to break the contract, one at a time.

use strum::{Display, EnumIter, EnumString};

/// A seeded fault. `selftest` says which clause catches each, and in which scenario.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "each name says what the host does")]
pub enum Fault {
    OmitsJsonrpcVersion,
    WritesLengthInCharacters,
    AnswersTwice,
    NeverAnswersAStop,
    UsesErrorCodeZero,
    HangsUpOnStringId,
    DrainsUnasked,
    MarksFinalUnasked,
    MakesUpRunIds,
    AcceptsAnyRunId,
    EmptySelectionRunsAll,
    ForgetsASelectedTest,
    OmitsEndMarkerWhenStopped,
    UpdatesAfterResponse,
    LeaksIntoNextRun,
    NeverConnects,
    IgnoresExit,
    OutlivesConnection,
    AcceptsDuplicateRunId,
    KeepsStartingTests,
    KeepsRetrying,
    NeverSignalsTests,
    StopsEveryRequest,
    AlwaysSaysCompleted,
    AlwaysSaysStopped,
    LatchesALateStop,
    AnswersAStopWithAnError,
    AdvertisesDrainAndLies,
    HidesAnAbandonedTest,
    NeverReusable,
    SkipsCleanupWhenStopped,
    CleansUpTwice,
    SkipsCleanupAfterAThrow,
    SkipsEndHookWhenStopped,
    DropsResultsAfterStop,
    DropsArtifactsWhenStopped,
    DropsConsumerQueue,
    DisposesBusyConsumer,
    FailsCancelledTests,
    FinalisesInterruptedRetry,
    OmitsFinalMark,
    MarksEveryAttemptFinal,
    OmitsSupersededMark,
}
