//! The table of scenarios by clauses, in which a gap in coverage can be seen.

use super::snapshots::{Key, Snapshots};
use crate::contract::clause::Clause;
use crate::report::BUILTIN;
use crate::scenarios::Scenario;

const INTRODUCTION: &str = "# Coverage

This page is the output of `mtp-conformance list --markdown`. Each column is a scenario. `2/5` means that two of its
cases exist to exercise the clause, and that five give a verdict on it on the reference host, which meets the whole
contract. A case that does not apply to that host counts only in the first number. An empty cell is a gap.
";

pub fn coverage_table(scenarios: &[&Scenario]) -> String {
    let (snapshots, groups) = (Snapshots::bundled(), scenarios.chunk_by(|a, b| a.group() == b.group()));
    let is_judged = |case: &Scenario, clause| {
        let snapshot = snapshots.expected(&Key::of("reference", BUILTIN, &case.name)).unwrap_or_default();
        snapshot.judgement().clauses.iter().any(|ruling| ruling.id == clause)
    };
    let cell = |cases: &[&Scenario], clause| {
        let named = cases.iter().filter(|case| case.exercises.contains(&clause)).count();
        let judged = cases.iter().filter(|case| is_judged(case, clause)).count();
        if named + judged == 0 { " |".to_owned() } else { format!(" {named}/{judged} |") }
    };
    let row = |clause| format!("| `{clause}` |{}\n", groups.clone().map(|it| cell(it, clause)).collect::<String>());
    let head: String = groups.clone().map(|cases| format!(" {} |", cases[0].group())).collect();
    let (rule, rows) = ("---|".repeat(groups.clone().count() + 1), Clause::all().map(row).collect::<String>());
    format!("{INTRODUCTION}\n| Clause |{head}\n|{rule}\n{rows}")
}
