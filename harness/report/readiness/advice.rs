//! What a consumer may want to do, and what would close each gap. Neither says whether a gap exists: the report does.

use crate::contract::clause::Clause::{self, *};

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

pub(super) const ACTIONS: [Action; 10] = [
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
    action("After a stop, wait for the response with no deadline", &[FrameWellFormed, RpcOneResponse]),
    action("Count on cleanups and end hooks after a stop", &[DrainFixtureCleanup, DrainEndHooks]),
    action("Take a stopped run's results and artifacts for all that finished", &[DrainResultsKept, DrainArtifactsKept]),
    action("Stop at the first failure, taking it for final", &[FinalityExplicit, FinalityNeverRevised]),
    action("Have two requests active on one host, and stop one", &[StopIsolated]),
];

/// What a servicing change would have to do. The names are those of testfx's main branch in August 2026.
pub(super) fn servicing(clause: Clause) -> Option<&'static str> {
    Some(match clause {
        FrameWellFormed | RpcOneResponse => {
            "`TcpMessageHandler` writes an update with the request's token. A stop during the write leaves the frame \
             short, and the client then takes the response for the rest of it. Never cancel a frame that has begun."
        }
        RpcStringId => {
            "MTP reads a request's ID as an `int`, and drops the connection for a string that is not one in decimal. \
             Keep the ID as it was sent, from the deserializers to `ServerTestHost`'s table of requests, and answer \
             with it."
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
            "MSTest checks for a stop only between tests, in `TestExecutionManager`. Check it before each body too: \
             after the assembly's and the class's initialisers, before each retry attempt and before each folded row. \
             Let it end the delay between attempts. The prototype makes that one check in a `[GlobalTestInitialize]`."
        }
        StopIsolated => {
            "MSTest keeps the run's token in the process-wide `PlatformServiceProvider.Instance`, so a second request \
             replaces the first's. Give each request its own, or refuse a request while another is active, as the \
             prototype does. MTP already advertises no support for several at once."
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
             `[Timeout]` test that is stopped or expires, and its body runs on. `FixtureMethodRunner` does the same \
             to an initialiser or a cleanup that has a timeout. Keep each abandoned task, and answer not reusable \
             while one is unfinished, in later runs too."
        }
        DrainFixtureCleanup => {
            "A stop throws out of `TestExecutionManager`'s loop, past the class and assembly cleanups. Pass the \
             remaining tests to `UnitTestRunner.FinishTestThatDidNotRunAsync`, as a test filter does: each cleanup \
             that is owed then runs once. The graceful stop's `ForceCleanup` will not do as it is: it can repeat the \
             assembly's cleanup, and loses results when a cleanup throws. Keep the stop from a `TestCleanup`'s token \
             too, or the base class's cleanup is skipped."
        }
        DrainEndHooks => {
            "In `CommonHost.ExecuteRequestAsync`, a cancellation skips `NotifyTestSessionEndAsync`. Give the stop a \
             token of its own that only the framework's execution sees, so that a stopped request ends as any other \
             does. The prototype gets its hooks, results and artifacts by never cancelling the request."
        }
        DrainResultsKept => {
            "Results are dropped in two places. MSTest's `SendTestResultsAsync` throws on a stop before it records a \
             finished test's results. MTP's `PerRequestServerDataConsumer` batches and sends under the request's \
             token, so it loses the open batch. Remove the first check, and flush before the end marker under a token \
             that the stop does not cancel."
        }
        DrainArtifactsKept => {
            "Artifacts travel in the response's `attachments`, and error -32800 has none. Answer with a result, or send \
             them in an attachment update first."
        }
        DrainConsumersFinish => {
            "A stop skips the drains of the message bus in `NotifyTestSessionEndAsync`, and leaves only \
             `EnsureMessageBusDisabledAsync`, which swallows failures. Drain as for any run, and answer not reusable \
             if a consumer is still running."
        }
        DrainNoFabricatedOutcome => {
            "`TestMethodInfo` gives a cancelled test the outcome of a timeout, which is sent as failed. Give it an \
             outcome of its own, sent as `canceled`, and end a retry sequence with it. Keep a failure that is real, \
             such as that of the test's cleanup. This must ship with `drain.results-kept`: today most such failures \
             are only hidden by the lost results."
        }
        FinalityExplicit => {
            "MSTest 4.5 publishes a test's attempts once the last has ended, and marks all the others as superseded, \
             so it already keeps `unless-superseded`. It only has to say so: add a framework capability, and have \
             `ServerTestHost` advertise it. MTP cannot promise this for every framework."
        }
        _ => return None,
    })
}
