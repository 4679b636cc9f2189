//! The scenarios as `cargo test` runs them: one test for each target, client and variant.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use libtest_mimic::{Arguments, Failed, Trial};
use mtp_conformance::internals::{
    BuildOptions, Builder, CaseStatus, ClientChoice, ClientLibrary, Official, OutDir, Pairing, SelectedCase, Selection,
    Session, Snapshots, Target, Walk, default_jobs, failure, matrix, scenarios,
};
use tokio_util::sync::CancellationToken;

const HARNESS: &str = env!("CARGO_BIN_EXE_mtp-conformance");
const SNAPSHOT_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/snapshots");

static SNAPSHOTS: LazyLock<Snapshots> = LazyLock::new(Snapshots::bundled);
static SESSION: LazyLock<Session> = LazyLock::new(|| {
    let selection = Selection {
        pairings: pairings(),
        scenarios: scenarios::all().iter().collect(),
        shard: None,
        repeats: 1,
        walk: Walk::default(),
        require: vec![],
        diagnosis: Default::default(),
        harness: HARNESS.into(),
    };
    Session::new(selection, Builder::new(BuildOptions { harness: HARNESS.into(), ..Default::default() }))
});
/// Each pairing is built when the first test needs it.
static BUILT: LazyLock<Vec<OnceLock<Result<(), String>>>> = LazyLock::new(|| vec![OnceLock::new(); pairings().len()]);
static OUT: OnceLock<Result<OutDir, String>> = OnceLock::new();

fn main() -> Result<std::process::ExitCode, Box<dyn std::error::Error>> {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert_with(default_jobs);
    let trials = SESSION.cases().into_iter().map(|case| {
        let subject = SESSION.subject_of(case);
        let name = format!("{}::{}::{}", subject.target, subject.client, case.scenario.name);
        Trial::test(name.clone(), move || test(case, &name))
    });
    let conclusion = libtest_mimic::run(&arguments, trials.collect());

    if let Some(Ok(out)) = OUT.get() {
        let mut report = SESSION.report(Some(&SNAPSHOTS));
        // The filter left these out.
        report.cases.retain(|case| case.status != CaseStatus::NotRun);
        out.save(&report)?;
        if conclusion.has_failed() {
            offer_for_review()?;
        }
    }
    Ok(conclusion.exit_code())
}

fn pairings() -> Vec<Pairing> {
    let builtin = matrix().into_iter().map(|target| (target, ClientChoice::Builtin));
    let libraries = [ClientLibrary::Official(Official::default()), ClientLibrary::Dotnet].map(ClientChoice::Library);
    let with_its_targets =
        |client: ClientChoice| client.default_targets().into_iter().map(move |target| (target, client.clone()));
    let all = builtin.chain(libraries.into_iter().flat_map(with_its_targets));
    let pairing = |(target, client): (Target, ClientChoice)| {
        let option =
            if client == ClientChoice::Builtin { String::new() } else { format!(" --client {}", client.name()) };
        Pairing { rerun: format!("scripts/run --target {target}{option}"), target, client }
    };
    all.map(pairing).collect()
}

fn test(case: &SelectedCase, name: &str) -> Result<(), Failed> {
    let build = || SESSION.build(&[case.pairing], None, |_| ()).map_err(|error| error.to_string());
    BUILT[case.pairing].get_or_init(build).as_ref()?;
    // nextest gives each test a process of its own, so each needs a folder of its own.
    let folder = if std::env::var_os("NEXTEST").is_some() { format!("nextest/{name}") } else { "cargo-test".into() };
    let open = || OutDir::open(Path::new("reports").join(folder)).map_err(|error| error.to_string());
    let out = OUT.get_or_init(open).as_ref()?;
    let played = SESSION.play(case, (out, 1), &CancellationToken::new())?.ok_or("the case did not run")?;
    match SESSION.decided(played, Some(&SNAPSHOTS)) {
        case if case.status == CaseStatus::Failed => {
            Err(anstream::adapter::strip_str(&failure(&case, out.path())).into())
        }
        _ => Ok(()),
    }
}

/// Writes what `run --accept` would as `.snap.new` files, for `cargo insta review`.
fn offer_for_review() -> std::io::Result<()> {
    for edit in SNAPSHOTS.edits_towards(&SNAPSHOTS.accepting(&SESSION.steady_cases())) {
        let path = Path::new(SNAPSHOT_FOLDER).join(&edit.path).with_extension("snap.new");
        if let Some(contents) = edit.contents() {
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::write(path, contents)?;
        }
    }
    Ok(())
}
