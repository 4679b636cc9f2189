//! The command line: its commands, and the exit code of each result.

mod accept;
mod check;
mod ci;
mod console;
mod inspect;
mod interrupt;
mod reports;
mod run;
mod selftest;
mod servers;
mod tap;
mod tap_client;

use std::process::ExitCode;

use crate::case::driver::stand_in;
use crate::report::plain;
use crate::suite::SuiteError;
use clap::{CommandFactory, Parser, Subcommand};

const EXIT_CODES: &str = "\
Exit codes:
  0    passed
  1    failed
  2    bad usage or configuration
  3    set-up or the harness itself failed; a host that misbehaves never causes this
  4    nothing ran
  130  interrupted";

/// Tests whether Microsoft Testing Platform hosts can be stopped, drained and reused.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Build hosts, run the scenarios on them, and compare the verdicts with snapshots
    #[command(after_help = EXIT_CODES)]
    Run(Box<run::RunArgs>),
    /// Check your own test app from its JSON-RPC messages; this runs its tests
    #[command(after_help = EXIT_CODES)]
    Check(check::CheckArgs),
    /// Record what your own client and your own test app say to each other
    Tap(tap::TapArgs),
    /// List the scenarios, and the clauses that each exists to exercise
    List(inspect::ListArgs),
    /// List the clauses of the contract
    Clauses(inspect::ClausesArgs),
    /// Explain a clause or a case
    Explain(inspect::ExplainArgs),
    /// Prove that every check can fail, with seeded faults; needs no .NET
    Selftest(selftest::SelftestArgs),
    /// Judge a saved history, with no host
    Judge(reports::JudgeArgs),
    /// List what changed between two reports, and fail on a regression
    Compare(reports::CompareArgs),
    /// Print, as Markdown, which clauses a release meets, and what a tool may safely do with it
    Readiness(reports::ReadinessArgs),
    /// Join the reports of shards into one
    Merge(reports::MergeArgs),
    /// The steps of the CI templates: test a build's packages against checked-in snapshots
    #[command(subcommand)]
    Ci(ci::CiStep),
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
enum CommandResult {
    Passed,
    Failed,
    NothingRan,
    Interrupted,
    /// The exit code of a process that this one stands for.
    Code(u8),
}

impl CommandResult {
    fn passed_if(passed: bool) -> CommandResult {
        if passed { CommandResult::Passed } else { CommandResult::Failed }
    }
}

/// Runs the command that this process was given, and returns its exit code.
pub fn main() -> ExitCode {
    ExitCode::from(match dispatch() {
        Ok(CommandResult::Passed) => 0,
        Ok(CommandResult::Failed) => 1,
        Ok(CommandResult::NothingRan) => 4,
        Ok(CommandResult::Interrupted) => 130,
        Ok(CommandResult::Code(code)) => code,
        Err(error) => {
            let lines: Vec<String> = error.to_string().lines().map(plain).collect();
            console::status(&format!("error: {}", lines.join("\n")));
            exit_code(&error)
        }
    })
}

fn exit_code(error: &SuiteError) -> u8 {
    match error {
        SuiteError::Usage(_) | SuiteError::History { .. } => 2,
        SuiteError::Target(error) if error.is_usage() => 2,
        SuiteError::Report(error) if error.is_usage() => 2,
        SuiteError::Target(_) | SuiteError::Report(_) | SuiteError::Harness(_) => 3,
        SuiteError::NothingSelected(_) => 4,
    }
}

fn dispatch() -> Result<CommandResult, SuiteError> {
    if let Ok(address) = std::env::var(stand_in::VARIABLE) {
        let Err(error) = stand_in::run(&address, &std::env::args_os().skip(1).collect::<Vec<_>>());
        return Err(SuiteError::Harness(format!("the stand-in could not become the host: {error}")));
    }
    match Cli::parse_from(crate::tap::install::own_arguments()).command {
        CliCommand::Run(args) => run::run(*args),
        CliCommand::Check(args) => check::run(&args),
        CliCommand::Tap(args) => tap::run(&args),
        CliCommand::List(args) => inspect::list(&args),
        CliCommand::Clauses(args) => inspect::clauses(&args),
        CliCommand::Explain(args) => inspect::explain(&args),
        CliCommand::Selftest(args) => selftest::run(&args),
        CliCommand::Judge(args) => reports::judge(&args),
        CliCommand::Compare(args) => reports::compare(&args),
        CliCommand::Readiness(args) => reports::readiness(&args),
        CliCommand::Merge(args) => reports::merge(&args),
        CliCommand::Ci(step) => ci::run(&step),
        CliCommand::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            console::print(&String::from_utf8_lossy(&script));
            Ok(CommandResult::Passed)
        }
        CliCommand::ReferenceHost(args) => servers::host(&args),
        CliCommand::ReferenceClient(args) => servers::client(&args),
    }
}

/// This binary, which is also the reference host and the stand-in.
fn own_path() -> Result<std::path::PathBuf, SuiteError> {
    std::env::current_exe()
        .map_err(|error| SuiteError::Harness(format!("cannot find this program's own path: {error}")))
}

/// Runs a future on a runtime of its own. What is still blocked at its end is not waited for.
fn block_on<T>(future: impl Future<Output = T>) -> Result<T, SuiteError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| SuiteError::Harness(format!("cannot start a runtime: {error}")))?;
    let output = runtime.block_on(future);
    runtime.shutdown_background();
    Ok(output)
}
