//! The benchmark behind `scripts/bench`. `docs/performance.md` gives its method.

mod campaign;
mod clients;
mod commands;
mod first_release;
mod growth;
#[path = "../tests/apps/host/mod.rs"]
#[allow(dead_code, reason = "only its replay is used here")]
mod host;
mod rig;
#[path = "../tests/packages/sample.rs"]
mod sample;
mod stop;
#[path = "../tests/support/mod.rs"]
mod support;
mod usage;

use std::fmt;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};

use crate::clients::Ours;
use crate::rig::{Result, Rig};

/// Measures the harness against the official client, and against the hosts that it drives.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Args {
    /// What to measure
    #[arg(default_values = ["warm_run", "ingest", "dotnet_warm_run", "dotnet_ingest", "stop_to_next", "campaign", "check_cost", "suite_floor", "harness_cpu", "time_growth"])]
    measures: Vec<Measure>,
    /// Print one JSON object, with a number for each key
    #[arg(long)]
    json: bool,
    /// `cargo bench` adds this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
enum Measure {
    /// A one-test run on a warm host: the official client's time over ours
    WarmRun,
    /// Results per second from a replay host: ours over the official client's
    Ingest,
    /// As `warm_run`, for MtpDrain.Client
    DotnetWarmRun,
    /// As `ingest`, for MtpDrain.Client
    DotnetIngest,
    /// Discard and restart over drain and reuse
    StopToNext,
    /// The sample on 200 mutants: the faster of the two ways without drain over stop and reuse
    Campaign,
    /// A whole `check` over one plain run, of a suite that takes a minute
    CheckCost,
    /// The suite's wall time over the hosts' CPU time divided by cores
    SuiteFloor,
    /// The harness's CPU time over the hosts'
    HarnessCpu,
    /// `check` on a million replayed tests over 100,000: its time, and its memory
    TimeGrowth,
    /// From a fresh clone to the verdict on one case: the first release's time over ours
    ColdStart,
    /// From an edit of a rule to the verdict on one case: the first release's time over ours
    EditTest,
    /// The CPU time of the cases that both have: the first release's over ours
    CaseCpu,
    /// The seconds that everyday commands take
    Commands,
    /// `check` on 100,000 real tests
    Scale,
    /// The other commands and both client libraries, on an input and on ten times that
    Growth,
}

/// One line of the table.
struct Figure {
    key: String,
    value: f64,
    goal: Goal,
    /// What the value was worked out from.
    detail: String,
}

#[derive(Clone, Copy)]
enum Goal {
    AtLeast(f64),
    AtMost(f64),
    None,
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Figure { key, value, detail, .. } = self;
        let verdict = |is_met| if is_met { "met" } else { "MISSED" };
        let (goal, verdict) = match self.goal {
            Goal::AtLeast(least) => (format!("≥ {least}"), verdict(*value >= least)),
            Goal::AtMost(most) => (format!("≤ {most}"), verdict(*value <= most)),
            Goal::None => Default::default(),
        };
        write!(out, "{key:<18}{value:>8.3}  {goal:<8}{verdict:<8}{detail}")
    }
}

fn main() -> ExitCode {
    host::serve_if_asked();
    // `cargo test --all-targets` starts this too, in a debug build.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    run(&Args::parse()).map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(3)
    })
}

fn run(args: &Args) -> Result<()> {
    let (rig, mut object) = (Rig::new()?, serde_json::Map::new());
    if !args.json {
        println!("{:<18}{:>8}  {:<16}from", "key", "figure", "target");
    }
    for measure in &args.measures {
        let figures = match measure {
            Measure::WarmRun => vec![clients::warm_run(&rig, Ours::Rust)?],
            Measure::Ingest => vec![clients::ingest(&rig, Ours::Rust)?],
            Measure::DotnetWarmRun => vec![clients::warm_run(&rig, Ours::Dotnet)?],
            Measure::DotnetIngest => vec![clients::ingest(&rig, Ours::Dotnet)?],
            Measure::StopToNext => vec![stop::stop_to_next(&rig)?],
            Measure::Campaign => vec![campaign::campaign()?],
            Measure::CheckCost => vec![commands::check_cost(&rig)?],
            Measure::SuiteFloor => vec![commands::suite_floor(&rig)?],
            Measure::HarnessCpu => vec![commands::harness_cpu(&rig)?],
            Measure::TimeGrowth => growth::time_growth(&rig)?,
            Measure::ColdStart => vec![rig.clones()?.cold_start()],
            Measure::EditTest => vec![rig.clones()?.edit_test()?],
            Measure::CaseCpu => vec![rig.clones()?.case_cpu(&rig)?],
            Measure::Growth => growth::of_the_rest(&rig)?,
            Measure::Commands => commands::everyday(&rig)?,
            Measure::Scale => commands::scale(&rig)?,
        };
        for figure in figures {
            if !args.json {
                println!("{figure}");
            }
            object.insert(figure.key, figure.value.into());
        }
    }
    if args.json {
        println!("{}", serde_json::Value::Object(object));
    }
    Ok(())
}
