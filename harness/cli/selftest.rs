//! `selftest`.

use std::path::{Path, PathBuf};

use crate::case::{Client, Setup, Timeouts, Walk};
use crate::contract::clause::Clause;
use crate::contract::verdict::Verdict;
use crate::process::Launch;
use crate::report::{BUILTIN, CaseReport, CaseStatus, OutDir, terminal};
use crate::scenarios::{self, Scenario};
use crate::selftest::{NAIVE_CONSUMER, SEEDS, Seeded};
use crate::suite::{self, SuiteError, TargetAndClient};

use super::console::{print, status};
use super::{CommandResult, interrupt, own_path};

#[derive(clap::Args)]
pub(super) struct SelftestArgs {
    /// Where the histories go
    #[arg(long, value_name = "DIR", default_value = "reports/selftest")]
    out: PathBuf,
}

/// The reference host and client with some arguments, in one scenario.
struct Trial {
    name: String,
    host: Vec<String>,
    /// With none, the client is the built-in one.
    client: Option<Vec<String>>,
    scenario: &'static Scenario,
}

pub(super) fn run(args: &SelftestArgs) -> Result<CommandResult, SuiteError> {
    let (interrupt, harness, out) = (interrupt::on_signals()?, own_path()?, OutDir::open(&args.out)?);
    let trials = [seeded_trials()?, faultless_trials()].into_iter().flatten().collect::<Vec<_>>();
    status(&format!(
        "Running {} seeded faults and {} cases with a correct host",
        SEEDS.len(),
        trials.len() - SEEDS.len()
    ));
    let play = |number: usize| {
        let Trial { name, scenario, .. } = &trials[number];
        let subject = TargetAndClient { target: name.clone(), client: BUILTIN.into(), rerun: String::new() };
        let case = subject.play(&trials[number].setup(&harness), scenario, (&out, 1), &interrupt)?;
        Ok(CaseReport { rerun: "mtp-conformance selftest".into(), ..case })
    };
    let mut played: Vec<(usize, Result<CaseReport, SuiteError>)> = vec![];
    crate::parallel::in_parallel(suite::default_jobs() * 2, trials.len(), play, |number, case| {
        played.push((number, case))
    });
    played.sort_by_key(|&(number, _)| number);
    let cases: Vec<CaseReport> = played.into_iter().map(|(_, case)| case).collect::<Result<_, _>>()?;
    if interrupt.is_cancelled() {
        return Ok(CommandResult::Interrupted);
    }
    let (seeded, faultless) = cases.split_at(SEEDS.len());
    let problems = show_table(seeded) + show_false_failures(faultless, out.path());
    print(&match problems {
        0 => format!(
            "\nEach of the {} clauses caught its faults, and the correct host passed all {} of its cases.\n",
            Clause::all().count(),
            faultless.len()
        ),
        _ => format!("\nThe self-test failed in {problems} places. The histories are in {}.\n", out.path().display()),
    });
    Ok(CommandResult::passed_if(problems == 0))
}

fn seeded_trials() -> Result<Vec<Trial>, SuiteError> {
    let trials = (1..).zip(SEEDS).map(|(number, seed)| {
        let option = |fault: String| vec!["--fault".to_owned(), fault];
        let (host, client) = match seed.fault {
            Seeded::Host(fault) => (option(fault.to_string()), None),
            Seeded::Client(fault) => (vec![], Some(option(fault.to_string()))),
            Seeded::NaiveConsumer => (vec![], None),
        };
        let name = format!("{number}-{}", seed.fault).replace(' ', "-");
        Ok(Trial { name, host, client, scenario: suite::select(&[seed.scenario.to_owned()])?[0] })
    });
    trials.collect()
}

/// Every scenario on two correct hosts, which differ in their representation of finality and in whether they isolate
/// requests. One is driven through the library, and the other through the line protocol.
fn faultless_trials() -> Vec<Trial> {
    let both = |scenario| {
        let other_choices = ["--finality", "unless-superseded", "--no-isolation"].map(str::to_owned).into();
        [
            Trial { name: "faultless-explicit".into(), host: vec![], client: None, scenario },
            Trial { name: "faultless-unless-superseded".into(), host: other_choices, client: Some(vec![]), scenario },
        ]
    };
    scenarios::all().iter().filter(|scenario| scenario.name != NAIVE_CONSUMER).flat_map(both).collect()
}

impl Trial {
    fn setup(&self, harness: &Path) -> Setup {
        let launch = |command: &[&str], args: &[String]| {
            Launch::new(harness, command.iter().copied().chain(args.iter().map(String::as_str)))
        };
        let external = |args: &Vec<String>| Client::External {
            driver: launch(&["reference-client"], args),
            stand_in: harness.into(),
        };
        Setup {
            app: launch(&["reference-host"], &self.host),
            empty: launch(&["reference-host", "--empty"], &self.host),
            has_fixtures: true,
            client: self.client.as_ref().map_or(Client::Builtin, external),
            timeouts: Timeouts::NATIVE,
            walk: Walk::default(),
            diagnosis: Default::default(),
            memory_limit: None,
        }
    }
}

/// Prints each clause's faults, and returns how many are missing or uncaught.
fn show_table(cases: &[CaseReport]) -> usize {
    print(&format!("{:<30} {:<8} {:<42} {}\n", "CLAUSE", "RESULT", "FAULT", "SCENARIO"));
    let mut problems = 0;
    for clause in Clause::all() {
        let seeds: Vec<_> = SEEDS.iter().zip(cases).filter(|(seed, _)| seed.clause == clause).collect();
        if seeds.is_empty() {
            problems += 1;
            print(&format!("{:<30} NO FAULT\n", clause.id()));
        }
        for (seed, case) in seeds {
            let caught = case.judgement.clauses.iter().any(|it| it.id == clause && it.verdict == Verdict::Fail);
            problems += usize::from(!caught);
            let result = if caught { "caught" } else { "MISSED" };
            print(&format!("{:<30} {result:<8} {:<42} {}\n", clause.id(), seed.fault, seed.scenario));
        }
    }
    problems
}

/// Prints the cases of the correct host that have a failure or an unknown verdict, and returns how many there are.
fn show_false_failures(cases: &[CaseReport], out: &Path) -> usize {
    let failed = cases.iter().filter(|case| case.judgement.clauses.iter().any(|it| it.verdict < Verdict::Pass));
    let show = |case: &CaseReport| {
        let case = CaseReport {
            status: CaseStatus::Failed,
            problems: vec!["a correct host failed a check".into()],
            ..case.clone()
        };
        print(&format!("\n{}", terminal::failure(&case, out)));
    };
    failed.map(show).count()
}
