//! The command line: its commands, and the exit code of each result.

mod accept;
mod check;
mod ci;
mod console;
mod drain;
mod inspect;
mod interrupt;
mod reports;
mod run;
mod selftest;
mod servers;
mod tap;

use std::process::ExitCode;

use crate::case::driver::stand_in;
use crate::report::plain;
use crate::suite::Error;
use clap::{CommandFactory, Parser, Subcommand};

const EXIT_CODES: &str = "\
Exit codes:
  0    the gate holds
  1    the gate is red
  2    bad usage or configuration
  3    set-up or the harness failed; a host that misbehaves is never this
  4    nothing ran
  130  interrupted";

/// Tests whether Microsoft Testing Platform hosts can be stopped, drained and reused.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build hosts, play the scenarios on them, and hold the verdicts against snapshots
    #[command(after_help = EXIT_CODES)]
    Run(Box<run::Args>),
    /// Judge your own test app by what the wire shows; this runs its tests
    #[command(after_help = EXIT_CODES)]
    Check(check::Args),
    /// Record what your own client and your own test app say to each other
    Tap(tap::Args),
    /// List the scenarios, and the clauses that each exists to exercise
    List(inspect::ListArgs),
    /// List the clauses of the contract
    Clauses(inspect::ClausesArgs),
    /// Explain one clause
    Explain(inspect::ExplainArgs),
    /// Prove that every check can fail, with seeded faults; needs no .NET
    Selftest(selftest::Args),
    /// Judge a saved history, with no host
    Judge(reports::JudgeArgs),
    /// List what changed between two reports, and be red on a regression
    Compare(reports::CompareArgs),
    /// Print, as Markdown, which clauses a release meets, and what a tool may safely do with it
    Readiness(reports::ReadinessArgs),
    /// Join the reports of shards into one
    Merge(reports::MergeArgs),
    /// The steps of the CI templates: test a build's packages against checked-in snapshots
    #[command(subcommand)]
    Ci(ci::CiStep),
    /// Prototype: start an MSTest host that has the drain adapter, and give it the contract
    DrainRelay(drain::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    ReferenceHost(servers::HostArgs),
    #[command(hide = true)]
    ReferenceClient(servers::ClientArgs),
}

/// How a command ended, if it was not an error.
#[derive(Clone, Copy)]
enum Outcome {
    Green,
    Red,
    NothingRan,
    Interrupted,
    /// The exit code of a process that this one stands for.
    Code(u8),
}

impl Outcome {
    fn green_if(holds: bool) -> Outcome {
        if holds { Outcome::Green } else { Outcome::Red }
    }
}

/// Runs the command that this process was given, and returns its exit code.
pub fn main() -> ExitCode {
    ExitCode::from(match dispatch() {
        Ok(Outcome::Green) => 0,
        Ok(Outcome::Red) => 1,
        Ok(Outcome::NothingRan) => 4,
        Ok(Outcome::Interrupted) => 130,
        Ok(Outcome::Code(code)) => code,
        Err(error) => {
            let lines: Vec<String> = error.to_string().lines().map(plain).collect();
            console::status(&format!("error: {}", lines.join("\n")));
            exit_code(&error)
        }
    })
}

fn exit_code(error: &Error) -> u8 {
    match error {
        Error::Usage(_) | Error::History { .. } => 2,
        Error::Target(error) if error.is_usage() => 2,
        Error::Report(error) if error.is_usage() => 2,
        Error::Target(_) | Error::Report(_) | Error::Harness(_) => 3,
        Error::NothingSelected(_) => 4,
    }
}

fn dispatch() -> Result<Outcome, Error> {
    if let Ok(address) = std::env::var(stand_in::VARIABLE) {
        let Err(error) = stand_in::run(&address, &std::env::args_os().skip(1).collect::<Vec<_>>());
        return Err(Error::Harness(format!("the stand-in could not become the host: {error}")));
    }
    match Cli::parse().command {
        Command::Run(args) => run::run(*args),
        Command::Check(args) => check::run(&args),
        Command::Tap(args) => tap::run(&args),
        Command::List(args) => inspect::list(&args),
        Command::Clauses(args) => inspect::clauses(&args),
        Command::Explain(args) => inspect::explain(&args),
        Command::Selftest(args) => selftest::run(&args),
        Command::Judge(args) => reports::judge(&args),
        Command::Compare(args) => reports::compare(&args),
        Command::Readiness(args) => reports::readiness(&args),
        Command::Merge(args) => reports::merge(&args),
        Command::Ci(step) => ci::run(&step),
        Command::DrainRelay(args) => drain::run(&args),
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            console::print(&String::from_utf8_lossy(&script));
            Ok(Outcome::Green)
        }
        Command::ReferenceHost(args) => servers::host(&args),
        Command::ReferenceClient(args) => servers::client(&args),
    }
}

/// This binary, which is also the reference host, the stand-in and the drain relay.
fn own_path() -> Result<std::path::PathBuf, Error> {
    std::env::current_exe().map_err(|error| Error::Harness(format!("cannot find this program's own path: {error}")))
}

/// Runs a future on a runtime of its own. What is still blocked at its end is not waited for.
fn block_on<T>(future: impl Future<Output = T>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::Harness(format!("cannot start a runtime: {error}")))?;
    let output = runtime.block_on(future);
    runtime.shutdown_background();
    Ok(output)
}
