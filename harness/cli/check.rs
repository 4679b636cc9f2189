//! `check`.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::case::Case;
use crate::check::{App, AppSource, DEFAULT_MAX_MEMORY_MIB, EXERCISES, HOW_TO_ENABLE, Plan, SCENARIO};
use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::report::{BUILTIN, CaseReport, CaseStatus, OutDir, RunReport, plain, terminal};
use crate::suite::decision::{self, Expectation};
use crate::suite::{SuiteError, TargetAndClient};
use crate::targets::Provenance;
use crate::text::shell::quoted;

use super::console::{print, status};
use super::{CommandResult, interrupt};

/// How much of the output of an app that did not connect is shown.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARS: usize = 200;

#[derive(clap::Args)]
pub(super) struct CheckArgs {
    /// A solution, a test project, a folder of projects, a test dll, or an executable
    app: PathBuf,
    /// Run only the tests whose display name or UID contains this, in any letter case; * and ? are wildcards
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Check only the tests that end within this time; a slower run is not a failure
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    /// Kill a host that has more than this in memory, and fail
    #[arg(long, value_name = "MIB", default_value_t = DEFAULT_MAX_MEMORY_MIB, value_parser = clap::value_parser!(u64).range(1..))]
    max_memory: u64,
    /// Check only this target framework [default: each of them]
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
    let (began, interrupt, source) = (Instant::now(), interrupt::on_signals()?, AppSource::find(&args.app)?);
    let (out, mut report) = (OutDir::open(&args.out)?, RunReport::start());
    if let AppSource::ToBuild(_) = source {
        status(&format!("Building {}", plain(&args.app.to_string_lossy())));
    }
    let framework = args.framework.clone();
    let apps =
        interrupt::unless_interrupted(&interrupt, move || source.apps(framework.as_deref()))?.unwrap_or_default();
    for (number, app) in (1..).zip(&apps) {
        let which = if args.filter.is_empty() { "all its tests" } else { "its tests that match --filter" };
        let place = if apps.len() > 1 { format!(" ({number} of {})", apps.len()) } else { String::new() };
        if !interrupt.is_cancelled() {
            status(&format!("Checking {}{place}. This runs {which}, three times each.", plain(&app.name)));
        }
        report.cases.push(args.check(app, &out, &interrupt)?);
        report.targets.push(Provenance {
            name: app.name.clone(),
            framework: app.framework.clone(),
            ..Provenance::default()
        });
    }
    report.interrupted = interrupt.is_cancelled();
    report.duration_ms = began.elapsed().as_millis() as u64;
    out.save(&report)?;
    show(&report, &out)
}

fn show(report: &RunReport, out: &OutDir) -> Result<CommandResult, SuiteError> {
    if report.interrupted {
        print("Interrupted: the report is partial.\n");
        return Ok(CommandResult::Interrupted);
    }
    let (mut not_started, mut nothing_to_check, mut checked) = (vec![], vec![], vec![]);
    for case in &report.cases {
        match (why_not_started(case, out), &case.judgement.not_applicable) {
            (Some(why), _) => not_started.push(why),
            (None, Some(why)) if case.status == CaseStatus::NotApplicable => {
                nothing_to_check.push(format!("{} was not checked: {why}", case.target));
            }
            _ => checked.push(case),
        }
    }
    if checked.is_empty() && not_started.is_empty() {
        return Err(SuiteError::NothingSelected(nothing_to_check.join("\n")));
    }
    checked.iter().for_each(|case| print(&format!("\n{}", terminal::answers(case))));
    nothing_to_check.iter().for_each(|why| print(&format!("\n{}.\n", plain(why))));
    let failed: Vec<_> = checked.iter().filter(|case| case.status == CaseStatus::Failed).collect();
    if let [only] = checked[..] {
        let exercised = only.judgement.clauses.iter().filter(|ruling| ruling.verdict != Verdict::NotApplicable);
        print(&format!("\n{}", terminal::verdicts(exercised)));
    }
    failed.iter().for_each(|case| print(&format!("\n{}", terminal::failure(case, out.path()))));
    match (failed.len(), not_started.is_empty()) {
        (0, true) => print("\nPassed.\n"),
        (0, false) => return Err(SuiteError::Usage(format!("{}{HOW_TO_ENABLE}", not_started.concat()))),
        _ => {
            not_started.iter().flat_map(|why| why.lines()).for_each(|line| print(&format!("{}\n", plain(line))));
            print(&format!("\nFailed: {}.\n", plain(&Vec::from_iter(failed.iter().map(|it| &*it.target)).join(", "))));
        }
    }
    print(&format!("report  {}\n", plain(&out.path().join("index.html").to_string_lossy())));
    Ok(CommandResult::passed_if(failed.is_empty()))
}

/// The cause and the start of the app's output, if no host of it ever connected.
fn why_not_started(case: &CaseReport, out: &OutDir) -> Option<String> {
    let ruling = case.judgement.ruling(Clause::ProcessConnects).filter(|it| it.verdict == Verdict::Fail)?;
    if case.judgement.ruling(Clause::FrameWellFormed).is_some_and(|it| it.verdict == Verdict::Pass) {
        return None;
    }
    let log = out.path().join(case.log.as_deref()?);
    let output = String::from_utf8_lossy_owned(fs::read(&log).unwrap_or_default());
    let lines = output.lines().filter(|line| !line.trim().is_empty()).take(SHOWN_LINES);
    let shown: String = lines.map(|line| format!("  | {line:.SHOWN_CHARS$}\n")).collect();
    Some(format!("{} did not start as an MTP server: {} ({})\n{shown}", case.target, ruling.reason, log.display()))
}

impl CheckArgs {
    fn check(&self, app: &App, out: &OutDir, interrupt: &CancellationToken) -> Result<CaseReport, SuiteError> {
        let subject = TargetAndClient { target: app.name.clone(), client: BUILTIN.to_owned(), rerun: String::new() };
        let mut case = subject.not_run(SCENARIO);
        if !interrupt.is_cancelled() {
            let mut launch = app.launch()?;
            launch.args.extend(self.arguments.iter().cloned());
            let plan = Plan {
                filters: self.filter.iter().map(|text| Plan::filter(text)).collect(),
                timeout: Duration::from_secs(self.timeout),
                max_memory_mib: self.max_memory,
                progress: |step| status(&format!("  {step}")),
            };
            let script = async |case: &Case<'_>| plan.play(case).await;
            case = subject.play_script(&plan.setup(launch), (SCENARIO, EXERCISES, script), (out, 1), interrupt)?;
        }
        case.rerun = self.rerun(app);
        if !case.judgement.clauses.is_empty() {
            decision::decide(&mut case, Expectation::Shipped, &[]);
        }
        Ok(case)
    }

    /// The app's own arguments may contain credentials, so they are not repeated.
    fn rerun(&self, app: &App) -> String {
        let mut rerun =
            format!("mtp-conformance check {} --timeout {}", quoted(&self.app.to_string_lossy()), self.timeout);
        if self.max_memory != DEFAULT_MAX_MEMORY_MIB {
            rerun += &format!(" --max-memory {}", self.max_memory);
        }
        rerun.extend(self.filter.iter().map(|filter| format!(" --filter={}", quoted(filter))));
        rerun.extend(app.framework.iter().map(|framework| format!(" --framework {}", quoted(framework))));
        rerun + if self.arguments.is_empty() { "" } else { " -- ARGS" }
    }
}
