//! `list`, `clauses` and `explain`.

use crate::contract::clause::{Class, Clause, Needs};
use crate::scenarios;
use crate::selftest;
use crate::suite::{self, SuiteError};
use crate::text::suggestion;
use serde_json::json;
use strum::IntoEnumIterator;

use super::CommandResult;
use super::console::print;

#[derive(clap::Args)]
pub(super) struct ListArgs {
    /// List only what matches: a scenario, `NAME/VARIANT`, or a glob
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// Print the table of scenarios by clauses that docs/coverage.md has
    #[arg(long)]
    markdown: bool,
}

#[derive(clap::Args)]
pub(super) struct ClausesArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the last section of the contract
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// A clause, such as drain.quiescent, or a case, such as protocol/stopped-run
    #[arg(value_name = "CLAUSE|CASE")]
    clause: String,
}

pub(super) fn list(args: &ListArgs) -> Result<CommandResult, SuiteError> {
    let scenarios = suite::select(&args.scenario)?;
    if args.markdown {
        print(&suite::coverage_table(&scenarios));
        return Ok(CommandResult::Passed);
    }
    for scenario in scenarios {
        let clauses: Vec<&str> = scenario.exercises.iter().map(|clause| clause.id()).collect();
        print(format!("{:<48} {}", scenario.name, clauses.join(" ")).trim_end());
        print(&format!("\n    {}\n", scenario.description));
    }
    Ok(CommandResult::Passed)
}

pub(super) fn clauses(args: &ClausesArgs) -> Result<CommandResult, SuiteError> {
    if args.json {
        let each = |it: Clause| json!({ "id": it, "class": it.class(), "capability": it.capability(), "says": it.says(), "detail": it.detail() });
        print(&format!("{:#}\n", Clause::all().map(each).collect::<serde_json::Value>()));
    } else if args.markdown {
        print("## Clauses\n\n<!-- From here on, this is the output of `mtp-conformance clauses --markdown`. -->\n");
        Class::iter().for_each(print_table);
    } else {
        Clause::all().for_each(|it| print(&format!("{:<30} {:<9} {}\n", it.id(), it.class().to_string(), it.says())));
    }
    Ok(CommandResult::Passed)
}

fn print_table(class: Class) {
    let about = match class {
        Class::Shipped => "Today's protocol. These bind every host.",
        Class::Proposed => "These bind a host that negotiates their capability. On other hosts they show the gaps.",
        Class::Client => "These bind a client library.",
        Class::Consumer => "These bind a tool that changes shared state between runs.",
    };
    print(&format!("\n### {class:?}\n\n{about}\n\n| Clause | Part of | Requirement |\n|---|---|---|\n"));
    for it in Clause::all().filter(|it| it.class() == class) {
        let capability = it.capability().map(|capability| capability.to_string()).unwrap_or_default();
        print(&format!("| `{it}` | {capability} | **{}.** {} |\n", it.says(), it.detail()));
    }
}

pub(super) fn explain(args: &ExplainArgs) -> Result<CommandResult, SuiteError> {
    if args.clause.contains('/') {
        return list(&ListArgs { scenario: vec![args.clause.clone()], markdown: false });
    }
    let clause: Clause = args.clause.trim().parse().map_err(|_| {
        let close = suggestion(&args.clause, Clause::all().map(Clause::id));
        SuiteError::Usage(format!("there is no clause `{}`: `mtp-conformance clauses` lists them{close}", args.clause))
    })?;
    print(&format!("{clause} ({})\n\n{}.\n{}\n\n", clause.class(), clause.says(), clause.detail()));
    let row = |label: &str, values: Vec<String>| {
        for (number, value) in values.iter().enumerate() {
            print(&format!("{:<14}{value}\n", if number == 0 { label } else { "" }));
        }
    };
    let evidence = match clause.needs() {
        Needs::Wire => "the wire, so `check` and `tap` judge it too",
        Needs::FixtureEvents => "fixture events, so only `run` can judge it",
        Needs::Calls => "the client's own reports",
    };
    row("Required by", clause.capability().map(|capability| format!("--require {capability}")).into_iter().collect());
    row("Seen in", vec![evidence.to_owned()]);
    let exercising = scenarios::all().iter().filter(|scenario| scenario.exercises.contains(&clause));
    row("Exercised by", exercising.map(|scenario| format!("{}: {}", scenario.name, scenario.description)).collect());
    let seeded = selftest::SEEDS.iter().filter(|seed| seed.clause == clause);
    row("Catches", seeded.map(|seed| format!("{}, in {}", seed.fault, seed.scenario)).collect());
    Ok(CommandResult::Passed)
}
