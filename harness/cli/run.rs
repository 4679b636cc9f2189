//! `run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use crate::case::{Diagnosis, Walk};
use crate::contract::clause::Capability;
use crate::report::{BUILTIN, CaseReport, CaseStatus, OutDir, RunReport, Shard};
use crate::scenarios::RANDOM_WALK;
use crate::suite::decision;
use crate::suite::snapshots::Snapshots;
use crate::suite::{self, ClientChoice, Pairing, Selection, Session, SuiteError, TargetAndClient};
use crate::targets::{self, Builder, NuGetVersion, Overlay, Target};
use crate::text::shell::quoted;
use crate::text::suggestion;
use clap::builder::RangedU64ValueParser;
use tokio_util::sync::CancellationToken;

use super::accept::accept;
use super::console::{CaseProgress, status};
use super::{CommandResult, interrupt, own_path, reports};

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// What to test: mstest@V, mstest-drain@V, xunit@V, nunit@V, tunit@V, custom@V, reference, a target's
    /// .toml file, or `all`. With no version: the newest in the first feed [default: MSTest 4.5.3, 4.5.1 and 3.11.1;
    /// 4.5.3 alone for the official client; mstest-drain@4.5.3 for the dotnet client]
    #[arg(long, value_name = "T", value_delimiter = ',')]
    target: Vec<String>,
    /// Run only what matches: a scenario, `NAME/VARIANT`, or a glob
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// The client to drive the hosts through: builtin, dotnet, official[@V], or a driver's command line
    #[arg(long, value_name = "C", default_value = BUILTIN)]
    client: String,
    /// Fail unless these capabilities are advertised, exercised and met: drain, finality, client
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', value_parser = capability)]
    require: Vec<Capability>,
    /// A NuGet folder or URL. Of several, the first that has a package wins [default: $MTP_CONFORMANCE_FEED,
    /// else ../shared/nuget beside the checkout, else your own NuGet sources]
    #[arg(long, value_name = "DIR|URL")]
    feed: Vec<String>,
    /// Use this version of Microsoft.Testing.Platform under the framework
    #[arg(long, value_name = "V")]
    mtp: Option<NuGetVersion>,
    /// Replace the host's assemblies with those of the same name in this folder, such as a local build's
    #[arg(long, value_name = "DIR")]
    overlay: Option<PathBuf>,
    /// The target framework to build for, such as net8.0 or net462 [default: that of the newest SDK, such as net11.0]
    #[arg(long, value_name = "TFM")]
    framework: Option<String>,
    /// Where reports, histories and logs go
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    out: PathBuf,
    /// How many cases run at once [default: 4 for each processor, up to 32]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    jobs: Option<usize>,
    /// Stop at the first case that fails the run, and start with the quick cases
    #[arg(long, conflicts_with = "accept")]
    fail_fast: bool,
    /// Run each case N times, and fail if its result varies
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: u32,
    /// Run one of N parts of the suite, for `merge` to join
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Compare the cases with the snapshots in this folder, instead of the bundled ones
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// Only measure, for a version whose snapshots nobody has reviewed: fail only if a host breaks a capability that
    /// it negotiated, --require is not met, or a verdict is unknown
    #[arg(long, conflicts_with = "snapshots")]
    no_snapshots: bool,
    /// Show what differs, write it to --snapshots, and remove stale snapshots
    #[arg(long, requires = "snapshots", conflicts_with_all = ["seed", "steps"])]
    accept: bool,
    /// The seed of repeated-runs/random-walk [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The length of repeated-runs/random-walk [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    steps: Option<u32>,
    /// Run one case with no deadlines; each host prints its process ID, and waits for a debugger
    #[arg(long, conflicts_with_all = ["repeat", "shard", "accept"])]
    debug: bool,
    /// Keep MTP's diagnostic log beside each history, as NAME.diag
    #[arg(long)]
    diagnostic: bool,
    /// Further arguments for each host
    #[arg(last = true, value_name = "ARGS")]
    host_arguments: Vec<OsString>,
}

pub(super) fn run(args: RunArgs) -> Result<CommandResult, SuiteError> {
    let (interrupt, harness) = (interrupt::on_signals()?, own_path()?);
    let (scenarios, client) = (suite::select(&args.scenario)?, ClientChoice::parse(&args.client)?);
    let (feeds, mtp, framework) = (args.feed.clone(), args.mtp.clone(), args.framework.clone());
    let builder = Builder::new(targets::BuildOptions { feeds, mtp, framework, harness: harness.clone() });
    let pairing = |(target, typed): (Target, String)| Pairing {
        target,
        client: client.clone(),
        rerun: args.rerun(&typed, &client),
    };
    let pairings: Vec<Pairing> = args.targets(&builder, &client)?.into_iter().map(pairing).collect();
    let every_pairing: Vec<usize> = (0..pairings.len()).collect();
    let (shard, repeats, walk, require) = (args.shard, args.repeat, args.walk(), args.require.clone());
    let diagnosis = args.diagnosis(&pairings, scenarios.len())?;
    let selection = Selection { pairings, scenarios, shard, repeats, walk, require, diagnosis, harness };
    let (session, mut snapshots) =
        (Arc::new(Session::new(selection, builder)), (!args.no_snapshots).then(|| args.load_snapshots()).transpose()?);
    let (jobs, mut overlay) = (args.jobs()?, args.overlay.as_deref().map(Overlay::read).transpose()?);
    let (out, building) = (OutDir::open(&args.out)?, session.clone());

    let built = interrupt::unless_interrupted(&interrupt, move || {
        building.build(&every_pairing, overlay.as_mut(), |target| status(&format!("Preparing {target}")))?;
        Ok(overlay)
    })?;
    if let Some(_overlay_in_use) = built {
        args.play(&session, jobs, (&out, snapshots.as_ref()), &interrupt)?;
        if let (true, Some(folder), Some(snapshots)) = (args.accept, &args.snapshots, &mut snapshots) {
            accept(snapshots, folder, &session)?;
        }
    }

    let (interrupted, accepted) = (interrupt.is_cancelled(), args.accept);
    let mut report = RunReport { interrupted, accepted, ..session.report(snapshots.as_ref()) };
    report.accept_commands = session.subjects().filter_map(|it| args.accept_command(it, &report.cases)).collect();
    let (not_run, all) =
        (report.cases.iter().filter(|case| case.status == CaseStatus::NotRun).count(), report.cases.len());
    if not_run > 0 && !interrupted {
        report.problems.push(format!("--fail-fast stopped at the first failure: {not_run} of {all} cases did not run"));
    } else if args.shard.is_none_or(|shard| shard.count == 1) && !interrupted {
        report.problems.extend(decision::unmet_requirements(&report));
    }
    reports::conclude(&report, &out)
}

impl RunArgs {
    /// Each target once, with the text that names it again.
    fn targets(&self, builder: &Builder, client: &ClientChoice) -> Result<Vec<(Target, String)>, SuiteError> {
        let named = |targets: Vec<Target>| targets.into_iter().map(|target| (target.clone(), target.to_string()));
        let mut targets: Vec<_> =
            named(if self.target.is_empty() { client.default_targets() } else { vec![] }).collect();
        for typed in self.target.iter().map(|typed| typed.trim()) {
            if typed.eq_ignore_ascii_case("all") {
                targets.extend(named(targets::matrix()));
            } else {
                let target = builder.resolve(typed)?;
                targets.push((
                    target.clone(),
                    if typed.contains(".toml") { typed.to_owned() } else { target.to_string() },
                ));
            }
        }
        let mut seen = std::collections::HashSet::new();
        targets.retain(|(target, _)| seen.insert(target.clone()));
        Ok(targets)
    }

    /// A feed's URL and a driver's command line may contain credentials, so the rerun command does not repeat them.
    fn rerun(&self, typed: &str, client: &ClientChoice) -> String {
        let mut rerun = format!("mtp-conformance run --target {}", quoted(typed));
        let mut add =
            |option: &str, value: Option<String>| rerun.extend(value.map(|it| format!(" --{option} {}", quoted(&it))));
        add(
            "client",
            match client {
                ClientChoice::Builtin => None,
                ClientChoice::Library(library) => Some(library.to_string()),
                ClientChoice::Command(_) => Some("COMMAND".to_owned()),
            },
        );
        self.feed.iter().for_each(|feed| add("feed", Some(if feed.contains("://") { "URL" } else { feed }.to_owned())));
        add("mtp", self.mtp.as_ref().map(NuGetVersion::to_string));
        add("overlay", self.overlay.as_ref().map(|folder| folder.to_string_lossy().into_owned()));
        add("framework", self.framework.clone());
        add("snapshots", self.snapshots.as_ref().map(|folder| folder.to_string_lossy().into_owned()));
        add("repeat", (self.repeat > 1).then(|| self.repeat.to_string()));
        add("seed", self.seed.map(|seed| seed.to_string()));
        add("steps", self.steps.map(|steps| steps.to_string()));
        self.require.iter().for_each(|capability| add("require", Some(capability.to_string())));
        rerun + if self.no_snapshots { " --no-snapshots" } else { "" }
    }

    fn diagnosis(&self, pairings: &[Pairing], scenarios: usize) -> Result<Diagnosis, SuiteError> {
        let cases = pairings.len() * scenarios;
        if self.debug && cases != 1 {
            return Err(SuiteError::Usage(format!(
                "--debug runs one case, but {cases} are selected: name one --target, and one --scenario NAME/VARIANT"
            )));
        }
        if (self.debug || self.diagnostic) && pairings.iter().all(|pairing| pairing.target.version.is_none()) {
            return Err(SuiteError::Usage(
                "--debug and --diagnostic need a .NET host: name another --target".to_owned(),
            ));
        }
        let announce: fn(u32) =
            |id| status(&format!("The host is process {id}, and waits for a debugger. Attach one, or press Ctrl-C."));
        let (arguments, debugger) = (self.host_arguments.clone(), self.debug.then_some(announce));
        Ok(Diagnosis { arguments, keeps_log: self.diagnostic, debugger })
    }

    fn jobs(&self) -> Result<usize, SuiteError> {
        let wanted = self.jobs.unwrap_or_else(suite::default_jobs);
        let jobs = suite::possible_jobs(wanted)?;
        if jobs < wanted {
            status(&format!("The limit on open files allows {jobs} of {wanted} jobs; `ulimit -n` raises it"));
        }
        Ok(jobs)
    }

    /// The command that accepts the changes of one target, if it has any.
    fn accept_command(&self, subject: &TargetAndClient, cases: &[CaseReport]) -> Option<String> {
        let has_changes =
            cases.iter().any(|case| case.target == subject.target && decision::has_changes_to_accept(case));
        let globs = self.scenario.join(",");
        let scenarios = if globs.is_empty() { globs } else { format!(" --scenario {}", quoted(&globs)) };
        let bundled = " --snapshots scenarios/snapshots  # in a checkout of mtp-conformance";
        let folder = if self.snapshots.is_none() { bundled } else { "" };
        let can_accept = has_changes && self.seed.is_none() && self.steps.is_none();
        can_accept.then(|| format!("{}{scenarios} --accept{folder}", subject.rerun))
    }

    fn walk(&self) -> Walk {
        Walk { seed: self.seed.unwrap_or(Walk::default().seed), steps: self.steps.unwrap_or(Walk::default().steps) }
    }

    fn load_snapshots(&self) -> Result<Snapshots, SuiteError> {
        match &self.snapshots {
            None => Ok(Snapshots::bundled()),
            Some(folder) if self.accept && !folder.exists() => Ok(Snapshots::default()),
            Some(folder) => Snapshots::load(folder).map_err(|error| {
                SuiteError::Usage(format!(
                    "cannot read the snapshots in {}: {error}; --accept starts a new folder",
                    folder.display()
                ))
            }),
        }
    }

    fn play(
        &self,
        session: &Session,
        jobs: usize,
        (out, snapshots): (&OutDir, Option<&Snapshots>),
        interrupt: &CancellationToken,
    ) -> Result<(), SuiteError> {
        let mut cases = session.cases();
        if self.fail_fast {
            cases.sort_by_key(|case| case.scenario.may_take_long());
        }
        if cases.iter().any(|case| case.scenario.name == RANDOM_WALK) {
            status(&format!("{RANDOM_WALK} has --seed {} --steps {}", self.walk().seed, self.walk().steps));
        }
        let (count, abandon) = (cases.len() * self.repeat as usize, interrupt.child_token());
        let (progress, mut first_error) = (CaseProgress::new(count), None);
        let play = |at: usize| session.play(cases[at % cases.len()], (out, (at / cases.len()) as u32 + 1), &abandon);
        crate::parallel::in_parallel(jobs, count, play, |_, played| match played {
            Ok(None) => {}
            Ok(Some(case)) => {
                let case = session.decided(case, snapshots);
                if self.fail_fast && case.status == CaseStatus::Failed {
                    abandon.cancel();
                }
                let is_to_be_accepted = self.accept && case.snapshot_diff.is_some();
                progress.done(&if is_to_be_accepted {
                    CaseReport { status: CaseStatus::KnownGap, ..case }
                } else {
                    case
                });
            }
            Err(error) => {
                first_error.get_or_insert(error);
                abandon.cancel();
            }
        });
        first_error.map_or(Ok(()), Err)
    }
}

fn capability(text: &str) -> Result<Capability, String> {
    let close = || suggestion(text, ["drain", "finality", "client"]);
    text.trim().parse().map_err(|_| format!("the capabilities are drain, finality and client{}", close()))
}

fn shard(text: &str) -> Result<Shard, String> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
    match numbers {
        Some((index @ 1.., count)) if index <= count => Ok(Shard { index, count }),
        _ => Err("write I/N with I from 1 to N, such as 2/3".to_owned()),
    }
}
