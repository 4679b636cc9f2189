//! What a consumer may want to do, and what would close each gap. Neither says whether a gap exists: the report does.

use crate::clause::Clause::{self, *};

/// Something that a consumer may want to do, and the clauses that it rests on.
pub(super) struct Action {
    pub words: &'static str,
    pub needs: &'static [Clause],
    /// Whether only the cases with no stop in them bear on it.
    pub unstopped: bool,
}

const fn action(words: &'static str, needs: &'static [Clause]) -> Action {
    Action { words, needs, unstopped: false }
}

pub(super) const ACTIONS: [Action; 9] = [
    action("Run a selection, and match updates to it by run ID", &[RunIdExact, RunSelectionExact]),
    action("Take the response as the end of a run's updates", &[RunEndMarker, RunNothingAfterTerminal]),
    action(
        "Send a stop to signal the running tests, even if it may come too late",
        &[StopSignalsRunning, StopLateIsNormal],
    ),
    action("After a stop, kill the host, see it gone, and start another", &[ClientAbortVerifiesExit, ProcessConnects]),
    Action {
        words: "Change shared state once a run that was not stopped has answered",
        needs: &[DrainQuiescent],
        unstopped: true,
    },
    action("Count on cleanups and end hooks after a stop", &[DrainFixtureCleanup, DrainEndHooks]),
    action("Take a stopped run's results and artifacts for all that finished", &[DrainResultsKept, DrainArtifactsKept]),
    action("Stop at the first failure, taking it for final", &[FinalityExplicit, FinalityNeverRevised]),
    action("Have two requests active on one host, and stop one", &[StopIsolated]),
];

/// What a servicing change would have to do. The names are those of testfx's main branch in August 2026.
pub(super) fn servicing(clause: Clause) -> Option<&'static str> {
    Some(match clause {
        RpcStringId => {
            "MTP keeps a request's ID as an `int`, from the deserializers to `ServerTestHost`'s table of requests. \
             Keep the ID as it was sent, and answer with it."
        }
        ProcessExits => {
            "A foreground thread that a test leaves behind keeps the process alive after `Main` returns. Once the \
             server has shut down, wait a bounded time for such threads, and then end the process."
        }
        RunDuplicateIdRejected => {
            "`ServerTestHost` tracks requests by their JSON-RPC ID alone. Track the active run IDs too, and refuse a \
             repeat before a session starts."
        }
        StopNoNewWork => {
            "MSTest checks for a stop between tests, in `TestExecutionManager`. Check it between the attempts of \
             `RetryAttribute` and between folded data rows as well."
        }
        StopIsolated => {
            "MSTest keeps the run's token in the process-wide `PlatformServiceProvider.Instance`, so a second request \
             replaces the first's. Give each request its own, or refuse a request while another is active."
        }
        StopStatusTruthful => {
            "`ServerTestHost` answers -32800 whenever the request's token has fired by the end of the run. Say stopped \
             only when work was left out."
        }
        DrainOutcomeReported => {
            "Answer a stopped request with a result that has `completion`, for a client that negotiated drain."
        }
        DrainQuiescent => {
            "Without `CooperativeCancellation`, `TestMethodInfo.ExecuteInternalWithTimeoutAsync` stops waiting for a \
             `[Timeout]` test that is stopped or expires, and its body runs on. Wait for the body, or record that it \
             was abandoned and answer not reusable."
        }
        DrainFixtureCleanup => {
            "A stop throws out of `TestExecutionManager`'s loop, and `ForceCleanup` runs only for a graceful stop. Run \
             the outstanding class and assembly cleanups on both paths, once each, and go on if one throws."
        }
        DrainEndHooks => {
            "In `CommonTestHost.ExecuteRequestAsync`, a cancellation skips `NotifyTestSessionEndAsync`. Call it for a \
             stopped request too, with a token that the stop does not cancel."
        }
        DrainResultsKept => {
            "`PerRequestServerDataConsumer` batches and sends updates under the request's token, so a stop drops the \
             open batch and all that follows. Use a token that the stop does not cancel, and flush before the end marker."
        }
        DrainArtifactsKept => {
            "Artifacts travel in the response's `attachments`, and error -32800 has none. Answer with a result, or send \
             them in an attachment update first."
        }
        DrainConsumersFinish => {
            "The message bus hands consumers a token that the stop cancels, and then waits for them only so long. Let \
             them finish what was accepted, or answer not reusable."
        }
        DrainNoFabricatedOutcome => {
            "`TestMethodInfo` turns a cancelled token into a failed result. Report such a test as cancelled, or with \
             the outcome that it really had. This matters more once a stopped run delivers its results."
        }
        FinalityExplicit => {
            "Only retried tests carry `retry.is-superseded`. Negotiate finality, and put `outcome.is-final` on each \
             result, or promise that a result is final unless it is marked as superseded."
        }
        _ => return None,
    })
}
