//! What a tool, such as a mutation tester, may do with the release's hosts.

use super::coverage::{SuiteCoverage, worst};
use super::{cases_of, clause_list};
use crate::contract::clause::Clause::{self, *};
use crate::contract::verdict::Verdict;
use crate::report::CaseReport;
use crate::report::markdown::{bullets, code, table};
use crate::report::reuse::HostReuse;
use crate::report::text::list;
use crate::report::totals::{TargetCases, clause_totals};

/// Something that a tool may want to do, and the clauses that it rests on.
struct ToolAction {
    words: &'static str,
    needs: &'static [Clause],
    /// Whether only the cases with no stop in them bear on it.
    is_without_stop: bool,
}

const fn action(words: &'static str, needs: &'static [Clause]) -> ToolAction {
    ToolAction { words, needs, is_without_stop: false }
}

const ACTIONS: [ToolAction; 10] = [
    action("Run a selection, and match updates to it by run ID", &[RunIdExact, RunSelectionExact]),
    action("Treat the response as the end of a run's updates", &[RunEndMarker, RunNothingAfterTerminal]),
    action(
        "Send a stop to signal the running tests, even if it may come too late",
        &[StopSignalsRunning, StopLateIsNormal],
    ),
    action(
        "After a stop, kill the host, check that it is gone, and start another",
        &[ClientAbortVerifiesExit, ProcessConnects],
    ),
    ToolAction {
        words: "Change shared state once a run that was not stopped has answered",
        needs: &[DrainQuiescent],
        is_without_stop: true,
    },
    action("After a stop, wait for the response with no deadline", &[FrameWellFormed, RpcOneResponse]),
    action("Count on cleanups and end hooks after a stop", &[DrainFixtureCleanup, DrainEndHooks]),
    action(
        "Count on a stopped run to deliver its finished results and artifacts",
        &[DrainResultsKept, DrainArtifactsKept],
    ),
    action("Stop at the first failure, and treat that failure as final", &[FinalityExplicit, FinalityNeverRevised]),
    action("Have two requests active on one host, and stop one", &[StopIsolated]),
];

const YES: &str = "Yes";
const NO: &str = "**No**";
const NOT_KNOWN: &str = "Not known";
const PARTIAL_RUN: &str = "A case that did not run could show that it is unsafe";

pub(super) fn verdict(targets: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let line = |target: &&TargetCases| {
        let reuse = match target.reuse() {
            HostReuse::Yes { .. } if !coverage.is_whole(&[target]) => format!("not known. {PARTIAL_RUN}."),
            reuse => reuse.to_string(),
        };
        format!("{}: {} **Reuse after a stop:** {reuse}", code(&target.title()), target.tally())
    };
    let partial = coverage.shortfall(targets).map(|shortfall| {
        format!("**{shortfall}.** One case can show that something is unsafe, but only all of them that it is safe.")
    });
    [bullets(targets.iter().map(line))].into_iter().chain(partial).collect()
}

pub(super) fn actions(versions: &[&TargetCases], coverage: SuiteCoverage) -> Vec<String> {
    let is_whole = coverage.is_whole(versions);
    let row = |words: &str, (safe, evidence): (&str, String)| vec![words.to_owned(), safe.to_owned(), evidence];
    let rows = ACTIONS.iter().map(|action| row(action.words, action.safety(versions, is_whole)));
    let reuse = row("Reuse a host after a stop", (reuse_safety(versions, is_whole), "See the verdict".to_owned()));
    let premise = "An action is safe if every version in the verdict allows it, for a client that follows the contract. \
                   For the official client, see [its own section](#the-official-client) too.";
    vec![premise.to_owned(), table(&["Action", "Safe", "Evidence"], rows.chain([reuse]))]
}

fn reuse_safety(versions: &[&TargetCases], is_whole: bool) -> &'static str {
    if versions.iter().any(|version| matches!(version.reuse(), HostReuse::No { .. })) {
        NO
    } else if is_whole && versions.iter().all(|version| matches!(version.reuse(), HostReuse::Yes { .. })) {
        YES
    } else {
        NOT_KNOWN
    }
}

impl ToolAction {
    /// The answer, and its evidence.
    fn safety(&self, versions: &[&TargetCases], is_whole: bool) -> (&'static str, String) {
        let totals = clause_totals(self.relevant_cases(versions));
        let failures =
            totals.iter().filter(|total| self.needs.contains(&total.clause) && total.verdict == Verdict::Fail);
        let broken = list(failures.map(|total| {
            let (case, _) = total.example();
            format!("{} in {} on {}", code(total.clause.id()), code(&case.scenario), code(&case.target))
        }));
        let passes_everywhere =
            |clause| versions.iter().all(|version| worst(&self.relevant_cases(&[version]), clause) == Verdict::Pass);
        let unproven = clause_list(self.needs.iter().copied().filter(|&clause| !passes_everywhere(clause)));
        if !broken.is_empty() {
            (NO, format!("Breaks {broken}"))
        } else if !is_whole {
            (NOT_KNOWN, PARTIAL_RUN.to_owned())
        } else if !unproven.is_empty() {
            (NOT_KNOWN, format!("No verdict on {unproven}"))
        } else {
            (YES, format!("Meets {}", clause_list(self.needs.iter().copied())))
        }
    }

    fn relevant_cases<'a>(&self, versions: &[&TargetCases<'a>]) -> Vec<&'a CaseReport> {
        cases_of(versions).into_iter().filter(|case| !(self.is_without_stop && case.judgement.stop_requested)).collect()
    }
}
