//! The scenarios as `cargo test` runs them: one test for each target, client and variant.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use libtest_mimic::{Arguments, Failed, Trial};
use mtp_conformance::case::{Setup, Walk};
use mtp_conformance::report::{CaseStatus, OutDir, RunReport, terminal};
use mtp_conformance::scenarios::{self, Scenario};
use mtp_conformance::suite::gate::{self, Expectation};
use mtp_conformance::suite::snapshots::Snapshots;
use mtp_conformance::suite::{self, ClientChoice, Error, Subject};
use mtp_conformance::targets::{self, Builder, Official, Target};
use tokio_util::sync::CancellationToken;

const HARNESS: &str = env!("CARGO_BIN_EXE_mtp-conformance");
const SNAPSHOT_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/snapshots");

static SNAPSHOTS: LazyLock<Snapshots> = LazyLock::new(Snapshots::bundled);
static REPORT: LazyLock<Mutex<RunReport>> = LazyLock::new(|| Mutex::new(RunReport::start()));
static OUT: OnceLock<Result<OutDir, String>> = OnceLock::new();

/// A target and a client, which are built when the first test needs them.
struct Pair {
    target: Target,
    client: ClientChoice,
    subject: Subject,
    setup: OnceLock<Result<Setup, String>>,
}

fn main() -> std::process::ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert_with(suite::default_jobs);
    let pairs = targets::matrix().into_iter().map(|target| Pair::new(target, ClientChoice::Builtin));
    let client = ClientChoice::Official(Official::default());
    let official = client.default_targets().into_iter().map(|target| Pair::new(target, client.clone()));
    let pairs: Vec<Arc<Pair>> = pairs.chain(official).map(Arc::new).collect();
    let mut cases: Vec<_> =
        pairs.iter().flat_map(|pair| scenarios::all().iter().map(|it| (pair.clone(), it))).collect();
    cases.sort_by_key(|(_, scenario)| !scenario.may_take_long());
    let trials = cases.into_iter().map(|(pair, scenario)| {
        let name = format!("{}::{}::{}", pair.subject.target, pair.subject.client, scenario.name);
        Trial::test(name.clone(), move || pair.test(scenario, &name))
    });
    let conclusion = libtest_mimic::run(&arguments, trials.collect());

    if let Some(Ok(out)) = OUT.get() {
        let mut report = REPORT.lock().unwrap();
        let position = |target: &str| pairs.iter().position(|pair| pair.subject.target == target);
        report.targets.sort_by_key(|target| position(&target.name).unwrap_or(usize::MAX));
        report.cases.sort_by_key(|it| {
            (it.client.clone(), position(&it.target), scenarios::all().iter().position(|s| s.name == it.scenario))
        });
        out.save(&report).unwrap_or_else(|error| panic!("{error}"));
        offer_for_review(&report).unwrap_or_else(|error| panic!("{error}"));
    }
    conclusion.exit_code()
}

impl Pair {
    fn new(target: Target, client: ClientChoice) -> Pair {
        let option =
            if client == ClientChoice::Builtin { String::new() } else { format!(" --client {}", client.name()) };
        let rerun = format!("scripts/run --target {target}{option}");
        let subject = Subject { target: target.to_string(), client: client.name(), rerun };
        Pair { target, client, subject, setup: OnceLock::new() }
    }

    fn build(&self) -> Result<Setup, Error> {
        let builder = Builder::new(targets::Options { harness: HARNESS.into(), ..Default::default() });
        let (built, (client, provenance)) =
            (builder.build(&self.target)?, self.client.build(&builder, Path::new(HARNESS))?);
        let targets = &mut REPORT.lock().unwrap().targets;
        for provenance in provenance.iter().chain([&built.provenance]) {
            targets.extend((!targets.contains(provenance)).then(|| provenance.clone()));
        }
        Ok(Setup::of(&built, client, Walk::default()))
    }

    fn test(&self, scenario: &Scenario, name: &str) -> Result<(), Failed> {
        let setup = self.setup.get_or_init(|| self.build().map_err(|error| error.to_string())).as_ref()?;
        // nextest gives each test a process of its own, so each needs a folder of its own.
        let folder =
            if std::env::var_os("NEXTEST").is_some() { format!("nextest/{name}") } else { "cargo-test".into() };
        let out = OUT
            .get_or_init(|| OutDir::open(Path::new("reports").join(folder)).map_err(|it| it.to_string()))
            .as_ref()?;
        let mut case = self.subject.play(setup, scenario, (out, 1), &CancellationToken::new())?;
        gate::decide(&mut case, Expectation::Snapshot(&SNAPSHOTS), &[]);
        REPORT.lock().unwrap().cases.push(case.clone());
        if case.status != CaseStatus::Failed {
            return Ok(());
        }
        Err(anstream::adapter::strip_str(&terminal::failure(&case, out.path())).into())
    }
}

/// Writes what `run --accept` would as `.snap.new` files, for `cargo insta review`.
fn offer_for_review(report: &RunReport) -> std::io::Result<()> {
    for edit in SNAPSHOTS.edits_towards(&SNAPSHOTS.accepting(&report.cases)) {
        let path = Path::new(SNAPSHOT_FOLDER).join(&edit.path).with_extension("snap.new");
        if let Some(contents) = edit.contents() {
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::write(path, contents)?;
        }
    }
    Ok(())
}
