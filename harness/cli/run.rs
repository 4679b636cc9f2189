//! `run`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::builder::RangedU64ValueParser;
use mtp_conformance::case::{Setup, Walk};
use mtp_conformance::clause::Capability;
use mtp_conformance::report::{BUILTIN, CaseReport, CaseStatus, OutDir, Provenance, RunReport, Shard};
use mtp_conformance::scenarios::{RANDOM_WALK, Scenario};
use mtp_conformance::suggest::suggestion;
use mtp_conformance::suite::gate::{self, Expectation};
use mtp_conformance::suite::snapshots::Snapshots;
use mtp_conformance::suite::{self, ClientChoice, Error, Subject};
use mtp_conformance::targets::{self, Builder, Target};
use semver::Version;
use tokio_util::sync::CancellationToken;

use super::accept::accept;
use super::console::{CaseProgress, status};
use super::{Outcome, interrupt, own_path, reports};

#[derive(clap::Args)]
pub(super) struct Args {
    /// What to test: mstest@V, mstest-drain@V, xunit@V, nunit@V, tunit@V, custom@V, reference, a target's
    /// .toml file, or `all`. With no version: the newest in the first feed [default: MSTest 4.5.3, 4.5.1 and 3.11.1;
    /// 4.5.3 alone for the official client]
    #[arg(long, value_name = "T", value_delimiter = ',')]
    target: Vec<String>,
    /// Run only what matches: a scenario, `NAME/VARIANT`, or a glob
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// The client to drive the hosts through: builtin, official[@V], or a driver's command line
    #[arg(long, value_name = "C", default_value = BUILTIN)]
    client: String,
    /// Be red unless these are advertised, exercised and kept: drain, finality, client
    #[arg(long, value_name = "CAPABILITY", value_delimiter = ',', value_parser = capability)]
    require: Vec<Capability>,
    /// A NuGet folder or URL. Of several, the first that has a package wins [default: $MTP_CONFORMANCE_FEED,
    /// else ../shared/nuget beside the checkout, else your own NuGet sources]
    #[arg(long, value_name = "DIR|URL")]
    feed: Vec<String>,
    /// Use this version of Microsoft.Testing.Platform under the framework
    #[arg(long, value_name = "V")]
    mtp: Option<Version>,
    /// The target framework to build for [default: net10.0]
    #[arg(long, value_name = "TFM")]
    framework: Option<String>,
    /// Where reports, histories and logs go
    #[arg(long, value_name = "DIR", default_value = "reports/latest")]
    out: PathBuf,
    /// How many cases run at once [default: 4 for each processor, up to 32]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    jobs: Option<usize>,
    /// Play each case N times, and be red if it does not come out the same each time
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeat: u32,
    /// Run one of N parts of the suite, for `merge` to join
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Hold the cases against the snapshots in this folder, and not the bundled ones
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// Show what differs, write it to --snapshots, and remove stale snapshots
    #[arg(long, requires = "snapshots", conflicts_with_all = ["seed", "steps"])]
    accept: bool,
    /// The seed of repeated-runs/random-walk [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The length of repeated-runs/random-walk [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    steps: Option<u32>,
}

/// A selected case: which subject, and which scenario.
type Selected = (usize, &'static Scenario);

pub(super) fn run(args: Args) -> Result<Outcome, Error> {
    let (began, interrupt, harness) = (Instant::now(), interrupt::on_signals()?, own_path()?);
    let (scenarios, client) = (suite::select(&args.scenario)?, ClientChoice::parse(&args.client)?);
    let (feeds, mtp, framework) = (args.feed.clone(), args.mtp.clone(), args.framework.clone());
    let builder = Builder::new(targets::Options { feeds, mtp, framework, harness: harness.clone() });
    let targets = args.targets(&builder, &client)?;
    let subjects: Vec<Subject> = targets.iter().map(|(target, typed)| args.subject(target, typed, &client)).collect();
    let all = (0..subjects.len()).flat_map(|subject| scenarios.iter().map(move |&scenario| (subject, scenario)));
    let (first, step) = args.shard.map_or((0, 1), |shard| (shard.index as usize - 1, shard.count as usize));
    let selected: Vec<Selected> = all.clone().skip(first).step_by(step).collect();
    let mut snapshots = args.load_snapshots()?;
    let out = OutDir::open(&args.out)?;

    let mut report = RunReport { shard: args.shard, require: args.require.clone(), ..RunReport::start() };
    report.selection = args.shard.map(|_| suite::digest(all.map(|(subject, scenario)| (&subjects[subject], scenario))));
    report.cases = selected.iter().map(|&(subject, scenario)| subjects[subject].not_run(&scenario.name)).collect();
    let (walk, targets) = (args.walk(), targets.into_iter().map(|(target, _)| target).collect::<Vec<_>>());
    let built = interrupt::unless_interrupted(&interrupt, move || build(&builder, &targets, &client, &harness, walk))?;
    if let Some((setups, provenance)) = built {
        report.targets = provenance;
        let played = args.play(&selected, (&subjects, &setups), (&out, &snapshots), &interrupt)?;
        if let Some(folder) = args.snapshots.as_deref().filter(|_| args.accept) {
            accept(&mut snapshots, folder, played.iter().flatten())?;
        }
        for (case, played) in report.cases.iter_mut().zip(played) {
            *case = played.map_or_else(|| case.clone(), |played| args.gated(played, &snapshots));
        }
    }

    report.accepted = args.accept;
    report.accept_commands = subjects.iter().filter_map(|it| args.accept_command(it, &report.cases)).collect();
    report.interrupted = interrupt.is_cancelled();
    let stale = snapshots
        .stale()
        .into_iter()
        .map(|(path, why)| format!("the snapshot {} is stale: {why}; --accept removes it", path.display()));
    let misplaced = snapshots.misplaced().iter().map(|path| {
        format!("the snapshot {} is not at FAMILY/CLIENT/FROM/NAME__VARIANT.snap: move or delete it", path.display())
    });
    report.problems.extend(stale.chain(misplaced));
    if args.shard.is_none_or(|shard| shard.count == 1) && !report.interrupted {
        report.problems.extend(gate::unmet_requirements(&report));
    }
    report.duration_ms = began.elapsed().as_millis() as u64;
    reports::conclude(&report, &out)
}

fn build(
    builder: &Builder,
    targets: &[Target],
    client: &ClientChoice,
    harness: &Path,
    walk: Walk,
) -> Result<(Vec<Setup>, Vec<Provenance>), Error> {
    let (client, client_provenance) = client.build(builder, harness)?;
    let (mut setups, mut provenance) = (vec![], vec![]);
    for target in targets {
        status(&format!("Preparing {target}"));
        let built = builder.build(target)?;
        setups.push(Setup::of(&built, client.clone(), walk));
        provenance.push(built.provenance);
    }
    provenance.extend(client_provenance);
    Ok((setups, provenance))
}

impl Args {
    /// Each target once, with the text that names it again.
    fn targets(&self, builder: &Builder, client: &ClientChoice) -> Result<Vec<(Target, String)>, Error> {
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

    /// A feed's URL and a driver's command line may hold credentials, so the rerun command does not repeat them.
    fn subject(&self, target: &Target, typed: &str, client: &ClientChoice) -> Subject {
        let mut rerun = format!("mtp-conformance run --target {}", quoted(typed));
        let mut add =
            |option: &str, value: Option<String>| rerun.extend(value.map(|it| format!(" --{option} {}", quoted(&it))));
        add(
            "client",
            match client {
                ClientChoice::Builtin => None,
                ClientChoice::Official(official) => Some(official.to_string()),
                ClientChoice::Command(_) => Some("COMMAND".to_owned()),
            },
        );
        self.feed.iter().for_each(|feed| add("feed", Some(if feed.contains("://") { "URL" } else { feed }.to_owned())));
        add("mtp", self.mtp.as_ref().map(Version::to_string));
        add("framework", self.framework.clone());
        add("snapshots", self.snapshots.as_ref().map(|folder| folder.to_string_lossy().into_owned()));
        add("repeat", (self.repeat > 1).then(|| self.repeat.to_string()));
        add("seed", self.seed.map(|seed| seed.to_string()));
        add("steps", self.steps.map(|steps| steps.to_string()));
        self.require.iter().for_each(|capability| add("require", Some(capability.to_string())));
        Subject { target: target.to_string(), client: client.name(), rerun }
    }

    /// The command that accepts the changes of one target, if it has any.
    fn accept_command(&self, subject: &Subject, cases: &[CaseReport]) -> Option<String> {
        let has_changes = cases.iter().any(|case| case.target == subject.target && gate::has_changes_to_accept(case));
        let globs = self.scenario.iter().map(|glob| quoted(glob)).collect::<Vec<_>>().join(",");
        let scenarios = if globs.is_empty() { globs } else { format!(" --scenario {globs}") };
        let bundled = " --snapshots scenarios/snapshots  # in a checkout of mtp-conformance";
        let folder = if self.snapshots.is_none() { bundled } else { "" };
        let can_accept = has_changes && self.seed.is_none() && self.steps.is_none();
        can_accept.then(|| format!("{}{scenarios} --accept{folder}", subject.rerun))
    }

    fn walk(&self) -> Walk {
        Walk { seed: self.seed.unwrap_or(Walk::default().seed), steps: self.steps.unwrap_or(Walk::default().steps) }
    }

    fn load_snapshots(&self) -> Result<Snapshots, Error> {
        match &self.snapshots {
            None => Ok(Snapshots::bundled()),
            Some(folder) if self.accept && !folder.exists() => Ok(Snapshots::default()),
            Some(folder) => Snapshots::load(folder).map_err(|error| {
                Error::Usage(format!(
                    "cannot read the snapshots in {}: {error}; --accept starts a new folder",
                    folder.display()
                ))
            }),
        }
    }

    fn gated(&self, mut case: CaseReport, snapshots: &Snapshots) -> CaseReport {
        let is_own_walk = case.scenario == RANDOM_WALK && self.walk() != Walk::default();
        let expectation =
            if is_own_walk { Expectation::KnownGaps(snapshots) } else { Expectation::Snapshot(snapshots) };
        gate::decide(&mut case, expectation, &self.require);
        case
    }

    /// Plays every repeat of every case. Returns one judged report for each case that had them all.
    fn play(
        &self,
        selected: &[Selected],
        (subjects, setups): (&[Subject], &[Setup]),
        (out, snapshots): (&OutDir, &Snapshots),
        interrupt: &CancellationToken,
    ) -> Result<Vec<Option<CaseReport>>, Error> {
        if selected.iter().any(|(_, scenario)| scenario.name == RANDOM_WALK) {
            status(&format!("{RANDOM_WALK} has --seed {} --steps {}", self.walk().seed, self.walk().steps));
        }
        // The cases that may sit out a whole deadline start first, so that the others fill that time.
        let mut order: Vec<usize> = (0..selected.len()).collect();
        order.sort_by_key(|&case| !selected[case].1.may_take_long());
        let (count, abandon) = (order.len() * self.repeat as usize, interrupt.child_token());
        let (progress, mut failure) = (CaseProgress::new(count), None);
        let mut played: Vec<(u32, Option<CaseReport>)> = vec![(0, None); selected.len()];
        let play = |number: usize| {
            let ((subject, scenario), repeat) = (selected[order[number % order.len()]], number / order.len() + 1);
            (!abandon.is_cancelled())
                .then(|| subjects[subject].play(&setups[subject], scenario, (out, repeat as u32), &abandon))
        };
        suite::in_parallel(self.jobs.unwrap_or_else(suite::default_jobs), count, play, |number, result| match result {
            Some(Ok(case)) if !case.judgement.clauses.is_empty() => {
                let shown = self.gated(case.clone(), snapshots);
                let is_pending = self.accept && shown.snapshot_diff.is_some();
                progress.done(&if is_pending { CaseReport { status: CaseStatus::KnownGap, ..shown } } else { shown });
                let (repeats, kept) = &mut played[order[number % order.len()]];
                *repeats += 1;
                *kept = Some(gate::fold_repeat(kept.take(), case));
            }
            Some(Err(error)) => {
                failure.get_or_insert(error);
                abandon.cancel();
            }
            _ => {}
        });
        failure.map_or(
            Ok(played.into_iter().map(|(repeats, case)| case.filter(|_| repeats == self.repeat)).collect()),
            Err,
        )
    }
}

/// A word as a shell needs it.
pub(super) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.escape_default().to_string(), |quoted| quoted.into_owned())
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
