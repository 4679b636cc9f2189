//! What would close each gap. The report says whether a gap exists, and the notes here never do.

use super::context::{PLATFORM, without_retries};
use super::coverage::{repeats_failing_cases, worst};
use super::{ReleaseLine, binds_host};
use crate::contract::clause::Clause::{self, *};
use crate::contract::verdict::Verdict;
use crate::report::RunReport;
use crate::report::markdown::{bullets, code};
use crate::report::totals::TargetCases;
use crate::targets::name::{family, version};
use crate::targets::{self, NuGetVersion};

/// The release whose code the notes describe.
const NOTES_ARE_FOR: ReleaseLine = ReleaseLine { major: 4, minor: 5 };

/// A servicing change starts from the newest of the release's `versions`.
pub(super) fn advice(report: &RunReport, versions: &[&TargetCases], hosts: &[&TargetCases]) -> Vec<String> {
    let Some(newest) = versions.last() else { return vec![] };
    let notes_apply = ReleaseLine::of(newest.target) == Some(NOTES_ARE_FOR);
    let platform = platform_under(newest, report, hosts);
    let gaps = Clause::all().filter(|&clause| binds_host(clause) && worst(&newest.cases, clause) == Verdict::Fail);
    let items = bullets(gaps.map(|clause| {
        let whose = platform.as_ref().map_or("", |platform| whose_gap(clause, newest, platform));
        let advice = note(clause).filter(|_| notes_apply);
        let advice = advice.map_or_else(|| format!("The contract says: {}.", clause.says()), str::to_owned);
        format!("**{}**{whose}. {advice}", code(clause.id()))
    }));

    let newest = code(newest.target);
    if items.is_empty() {
        return vec![format!("No case that ran shows a gap in {newest}.")];
    }
    let basis = if notes_apply {
        format!(
            "The advice was not measured: it comes from building the prototype, and from reading testfx's main branch \
             of August 2026, where names may differ from those on rel/{NOTES_ARE_FOR}."
        )
    } else {
        format!(
            "Their causes were studied only for rel/{NOTES_ARE_FOR}, so this list does not say which code to change."
        )
    };
    vec![format!("These gaps were measured on {newest}. {basis}"), items]
}

/// The minimal framework's cases, on the very version of MTP that the target loads.
fn platform_under<'a>(target: &TargetCases, report: &RunReport, hosts: &[&TargetCases<'a>]) -> Option<TargetCases<'a>> {
    let packages = &report.targets.iter().find(|built| built.name == target.target)?.packages;
    let mtp: NuGetVersion = packages.iter().find(|package| package.id == targets::PLATFORM)?.version.parse().ok()?;
    let is_same_mtp =
        |host: &TargetCases| family(host.target) == PLATFORM && version(host.target).as_ref() == Some(&mtp);
    hosts.iter().find(|host| is_same_mtp(host)).map(|host| without_retries(host))
}

fn whose_gap(clause: Clause, target: &TargetCases, platform: &TargetCases) -> &'static str {
    let was_repeated = || repeats_failing_cases(platform, &without_retries(target), clause);
    match worst(&platform.cases, clause) {
        Verdict::Fail => " (the platform alone shows it too)",
        Verdict::Pass if was_repeated() => " (the platform alone does not show it)",
        _ => "",
    }
}

/// What a change would have to do. The names are those of testfx's main branch in August 2026.
fn note(clause: Clause) -> Option<&'static str> {
    Some(match clause {
        FrameWellFormed | RpcOneResponse => {
            "`TcpMessageHandler` writes an update with the request's token. A stop during the write leaves the frame \
             short, and the client then reads the response as the rest of it. Never cancel a frame that has begun."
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
             Let it end the delay between attempts. The prototype makes that one check around `ITestMethod.InvokeAsync`."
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
             that is due then runs once. The graceful stop's `ForceCleanup` will not do as it is: it can repeat the \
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
             if a data consumer is still running."
        }
        DrainNoFabricatedOutcome => {
            "`TestMethodInfo` gives a cancelled test the outcome of a timeout, which is sent as failed. Give it an \
             outcome of its own, sent as `canceled`, and end a retry sequence with it. Keep a failure that is real, \
             such as that of the test's cleanup. This must ship with `drain.results-kept`: today most such failures \
             are only hidden by the lost results."
        }
        FinalityExplicit => {
            "MSTest 4.5 publishes a test's attempts once the last has ended, and marks all the others as superseded, \
             so it already meets `unless-superseded`. It only has to say so: add a framework capability, and have \
             `ServerTestHost` advertise it. MTP cannot promise this for every framework."
        }
        _ => return None,
    })
}
