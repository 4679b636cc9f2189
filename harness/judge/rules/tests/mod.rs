//! Each rule on small literal histories, and properties of them all on random ones.

mod client;
mod drain;
mod literal;
mod properties;
mod races;
mod refusal;
mod results;
mod rpc;
mod run;
mod stop;
mod worst_hosts;

use self::literal::Literal;
use super::finding::Finding;
use crate::contract::clause::Clause::{self, *};
use crate::contract::verdict::Verdict::{self, Fail, NotApplicable, Pass, Unknown};

/// Checks a rule against a table. Each row is a history, which follows `start`, then `=>`, and then `pass`,
/// `incidental`, `nothing`, or some words of the reason for a failure or, after `skip:`, for a skip. Rows end with `|`.
#[track_caller]
fn check(clause: Clause, start: &str, table: &str) {
    let wrong = table.split('|').filter_map(|row| {
        let (text, expected) = row.split_once("=>").map(|(text, expected)| (text.trim(), expected.trim())).unwrap();
        let literal = Literal::new(&format!("{start}; {text}"));
        let found = super::find(clause, &literal.history());
        let agrees = match (&found, expected.strip_prefix("skip: ")) {
            (Finding::Pass, _) => expected == "pass",
            (Finding::Incidental, _) => expected == "incidental",
            (Finding::Nothing, _) => expected == "nothing",
            (Finding::Skip(reason), words) => words.is_some_and(|words| reason.contains(words)),
            (Finding::Fail(reason, events, _), _) => {
                !["pass", "nothing"].contains(&expected) && reason.contains(expected) && *events == literal.marked
            }
        };
        (!agrees).then(|| format!("{text}\n    expected {expected} {:?}\n    found {found:?}\n", literal.marked))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{clause} is wrong on:\n{wrong}");
}

#[track_caller]
fn weighs(text: &str, clause: Clause, verdict: Verdict, reason: &str) {
    let ruling = super::rule_on(&Literal::new(text).history()).into_iter().find(|it| it.id == clause).unwrap();
    assert_eq!((ruling.verdict, ruling.reason.as_str()), (verdict, reason));
}

const RUN: &str = "ready; > run A; < end A; < answer A";

#[test]
fn a_rule_that_found_nothing_never_passes() {
    weighs(RUN, RunEndMarker, Pass, "");
    weighs(RUN, StopIsolated, NotApplicable, "not exercised");
    let named = format!("names stop.isolated; {RUN}");
    weighs(&named, StopIsolated, Unknown, "the scenario names this clause, and did not exercise it");
}

#[test]
fn of_several_failures_the_first_is_cited() {
    check(RunEndMarker, "ready", "!> run A; !< answer A; > run B; < answer B => no end marker");
}

#[test]
fn lost_evidence_leaves_only_failures_standing() {
    weighs(&format!("{RUN}; lost disk"), RunEndMarker, Unknown, "disk");
    weighs(&format!("{RUN}; < end A; lost disk"), RunEndMarker, Fail, "there was a second end marker");
}

#[test]
fn a_missing_role_makes_every_clause_inapplicable() {
    weighs(
        &format!("names run.end-marker; {RUN}; inapplicable rows"),
        RunEndMarker,
        NotApplicable,
        "role missing: rows",
    );
}

#[test]
fn a_clause_that_another_failure_kept_from_being_exercised_is_blocked() {
    let blocked = "blocked by the failure of rpc.one-response";
    weighs("names stop.isolated; ready; > run A; closed", StopIsolated, NotApplicable, blocked);
    // A missing end marker keeps no scenario from its end.
    let unmarked = "names stop.isolated; ready; > run A; < answer A";
    weighs(unmarked, StopIsolated, Unknown, "the scenario names this clause, and did not exercise it");
    weighs(&format!("{unmarked}; missed it"), StopIsolated, Unknown, "the scenario never saw it");
}

#[test]
fn a_scenario_that_ends_early_with_no_fault_to_show_for_it_is_unknown() {
    let halted = format!("names run.end-marker; {RUN}; missed it");
    weighs(&halted, RunEndMarker, Unknown, "the scenario never saw it");
    weighs(&halted, RunIdExact, Pass, "");
    weighs(&format!("{RUN}; missed it"), RunIdExact, Unknown, "the scenario never saw it");
    let unannotated = "names run.end-marker; ready; > run A everything; < update A Slot1:failed; missed it";
    weighs(unannotated, RunEndMarker, Unknown, "the scenario never saw it");
}

#[test]
fn without_fixtures_only_the_wire_and_a_reporting_client_are_judged() {
    let bare = format!("no-fixtures; {RUN}");
    weighs(&bare, RunEndMarker, Pass, "");
    weighs(&bare, DrainQuiescent, NotApplicable, "not observable without fixtures");
    weighs(&bare, ClientRunIdKnown, NotApplicable, "not observable on the wire");
    weighs(&format!("{bare}; launch-ok"), ClientRunIdKnown, NotApplicable, "not exercised");
    weighs(&format!("{bare}; names run.end-marker; expired client"), ClientRunIdKnown, NotApplicable, "not exercised");
    weighs(&format!("{bare}; expired watch"), ClientRunIdKnown, NotApplicable, "not observable on the wire");
    weighs(RUN, ClientRunIdKnown, NotApplicable, "not exercised");
}

#[test]
fn an_invalid_frame_of_the_harness_is_blamed_on_the_harness() {
    let ours = "the harness itself sent an invalid frame: bad bytes";
    weighs("ready; invalid harness; closed", FrameWellFormed, Unknown, ours);
    weighs("ready; provoking; invalid harness", FrameWellFormed, Pass, "");
}
