//! `check`.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::case::Case;
use crate::check::{App, EXERCISES, HOW_TO_ENABLE, Plan, SCENARIO};
use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::report::{BUILTIN, CaseReport, CaseStatus, OutDir, RunReport, plain};
use crate::suite::decision::{self, Expectation};
use crate::suite::{SuiteError, TargetAndClient};
use crate::targets::Provenance;

use super::console::{print, status};
use super::run::quoted;
use super::{CommandResult, interrupt, reports};

/// How much of the output of an app that did not connect is shown.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARS: usize = 200;

#[derive(clap::Args)]
pub(super) struct CheckArgs {
    /// A test project or its folder, a test dll, or an executable
    app: PathBuf,
    /// Run only the tests whose display name or UID contains this, in any letter case; * and ? are wildcards
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Stop a run that takes longer than this; that is not a failure
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// The target framework to build, if the project has several
    #[arg(long, value_name = "TFM")]
    framework: Option<String>,
    /// Where the reports, the history and the app's output go
    #[arg(long, value_name = "DIR", default_value = "reports/check")]
    out: PathBuf,
    /// Further arguments for the app
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

pub(super) fn run(args: &CheckArgs) -> Result<CommandResult, SuiteError> {
    let (began, interrupt, app) = (Instant::now(), interrupt::on_signals()?, App::find(&args.app)?);
    let (out, mut report) = (OutDir::open(&args.out)?, RunReport::start());
    let subject = TargetAndClient { target: app.name(), client: BUILTIN.to_owned(), rerun: String::new() };
    let name = plain(&subject.target);
    if app.is_project() {
        status(&format!("Building {name}"));
    }
    let framework = args.framework.clone();
    let mut case = subject.not_run(SCENARIO);
    if let Some(mut launch) = interrupt::unless_interrupted(&interrupt, move || app.prepare(framework.as_deref()))? {
        let which = if args.filter.is_empty() { "all its tests" } else { "its tests that match --filter" };
        status(&format!("Checking {name}. This runs {which}, and a few of them up to three more times."));
        launch.args.extend(args.arguments.iter().cloned());
        let plan = Plan { filters: args.filter.clone(), timeout: Duration::from_secs(args.timeout) };
        let script = async |case: &Case<'_>| plan.play(case).await;
        case = subject.play_script(&plan.setup(launch), (SCENARIO, EXERCISES, script), (&out, 1), &interrupt)?;
    }
    case.rerun = args.rerun();
    report.interrupted = case.judgement.clauses.is_empty();
    if !report.interrupted {
        decision::decide(&mut case, Expectation::Shipped, &[]);
    }
    report.targets = vec![Provenance { name: subject.target, ..Provenance::default() }];
    report.cases = vec![case];
    report.duration_ms = began.elapsed().as_millis() as u64;
    out.save(&report)?;
    show(&report.cases[0], &out)
}

fn show(case: &CaseReport, out: &OutDir) -> Result<CommandResult, SuiteError> {
    if let (CaseStatus::NotApplicable, Some(reason)) = (case.status, &case.judgement.not_applicable) {
        return Err(SuiteError::NothingSelected(reason.clone()));
    }
    let rulings = &case.judgement.clauses;
    let log = out.path().join(case.history.as_deref().unwrap_or_default()).with_extension("log");
    if let Some(ruling) = rulings.iter().find(|it| it.id == Clause::ProcessConnects && it.verdict == Verdict::Fail) {
        let output = String::from_utf8_lossy_owned(fs::read(&log).unwrap_or_default());
        let lines = output.lines().filter(|line| !line.trim().is_empty()).take(SHOWN_LINES);
        let shown: String = lines.map(|line| format!("  | {line:.SHOWN_CHARS$}\n")).collect();
        let (name, reason, log) = (&case.target, &ruling.reason, log.display());
        return Err(SuiteError::Usage(format!(
            "{name} did not start as an MTP server: {reason} ({log})\n{shown}{HOW_TO_ENABLE}"
        )));
    }
    case.judgement.transcript.iter().for_each(|line| print(&format!("{}\n", plain(line))));
    print("\n");
    let outcome = reports::show_single(case, out.path());
    if case.history.is_some() {
        print(&format!("output  {}\n", plain(&log.to_string_lossy())));
    }
    print(&format!("report  {}\n", plain(&out.path().join("index.html").to_string_lossy())));
    Ok(outcome)
}

impl CheckArgs {
    /// The app's own arguments may contain credentials, so they are not repeated.
    fn rerun(&self) -> String {
        let mut rerun =
            format!("mtp-conformance check {} --timeout {}", quoted(&self.app.to_string_lossy()), self.timeout);
        rerun.extend(self.filter.iter().map(|filter| format!(" --filter={}", quoted(filter))));
        rerun.extend(self.framework.iter().map(|framework| format!(" --framework {}", quoted(framework))));
        rerun + if self.arguments.is_empty() { "" } else { " -- ARGS" }
    }
}
