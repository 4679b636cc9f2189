//! Mutation testing of the real server against the suite. See `docs/mutation.md`.

mod invisible;
mod sites;
mod state;
mod suite;
mod summary;
mod trial;

use std::fs::{self, File};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use clap::Parser;
use mtp_conformance_base::parallel::in_parallel;

use crate::invisible::Invisible;
use crate::sites::{Assemblies, Site};
use crate::state::{Fate, Fates};
use crate::suite::{Baseline, Suite};
use crate::summary::Summary;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Changes one thing at a time in the IL of MTP and MSTest, and lists the changes that the suite does not notice.
#[derive(Parser)]
#[command(name = "mutate", bin_name = "scripts/mutate")]
struct Args {
    /// Decides which sites are sampled
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many mutants to try. A larger count extends a smaller one
    #[arg(long, default_value_t = 30)]
    count: usize,
    /// Use only these scenarios, as in `run`
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    scenario: Vec<String>,
    /// How many mutants are tried at once
    #[arg(long, value_name = "N", default_value = "3")]
    jobs: NonZeroUsize,
    /// The folder for the results so far, from which a run resumes
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/mutation"))]
    state: PathBuf,
    /// The mtp-conformance binary [default: this checkout's debug build]
    #[arg(long, value_name = "FILE")]
    harness: Option<PathBuf>,
    /// The snapshots, if not those in the binary
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// The list of changes that no client can see
    #[arg(long, value_name = "FILE", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../mutation/invisible.toml"))]
    invisible: PathBuf,
    /// Trust that list, and do not try the mutants on it
    #[arg(long)]
    skip_invisible: bool,
    /// Exit 1 unless at least this many are killed
    #[arg(long, value_name = "N", default_value_t = 0)]
    min_killed: usize,
}

fn main() -> ExitCode {
    run(&Args::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(3)
    })
}

fn run(args: &Args) -> Result<ExitCode> {
    let harness = match &args.harness {
        Some(harness) => path::absolute(harness)?,
        None => std::env::current_exe()?.with_file_name("../mtp-conformance"),
    };
    let suite = Suite { harness, snapshots: args.snapshots.clone(), scenarios: args.scenario.clone() };
    let suite_digest = suite.digest()?;
    let lock = fs::create_dir_all(&args.state).and_then(|()| File::create(args.state.join("lock")));
    let lock = lock.map_err(|cause| format!("cannot write to {}: {cause}", args.state.display()))?;
    lock.try_lock().map_err(|_| format!("another run is using {}: name another --state", args.state.display()))?;

    eprintln!("Preparing the targets and the IL tool");
    let assemblies = Assemblies::build()?;
    let sites = assemblies.sites()?;
    let invisible = Invisible::load(&args.invisible, &sites)?;
    let sample = sites::sample(&sites, args.seed, args.count);

    let fates_file = args.state.join(format!("mutants-{}.json", assemblies.digest));
    let mut fates: Fates = state::load(&fates_file)?.unwrap_or_default();
    fates.retain(|_, fate| fate.stands_for(&suite_digest));
    let is_skipped = |site: &Site| args.skip_invisible && invisible.reason(site).is_some();
    let pending: Vec<_> = sample.iter().filter(|site| !fates.contains_key(&site.id()) && !is_skipped(site)).collect();
    eprintln!(
        "Seed {} samples {} of {} sites; {} are left to try",
        args.seed,
        sample.len(),
        sites.len(),
        pending.len()
    );

    let key =
        state::digest([suite_digest.clone(), assemblies.digest.clone()].into_iter().chain(sites.iter().map(Site::id)));
    let baseline = if pending.is_empty() { vec![] } else { baseline(args, &suite, &assemblies, &key)? };
    let fates = Mutex::new(fates);
    let known = || fates.lock().unwrap_or_else(PoisonError::into_inner);
    let decide = |index: usize| -> Result<Fate> {
        let site = pending[index];
        let cases = trial::cases_for(site, &baseline, &known());
        let survived = Fate::Survived { suite: suite_digest.clone(), cases: cases.len() };
        let fate = trial::killer(&suite, &assemblies, site, &cases)?.map_or(survived, Fate::Killed);
        let mut fates = known();
        fates.insert(site.id(), fate.clone());
        state::save(&fates_file, &*fates).map(|()| fate)
    };
    let (began, mut done, mut has_errors) = (Instant::now(), 0, false);
    in_parallel(args.jobs.get(), pending.len(), decide, |index, fate| {
        done += 1;
        has_errors |= fate.is_err();
        let (site, seconds) = (pending[index], began.elapsed().as_secs());
        eprintln!("[{done}/{}, {seconds} s] {} {}: {}", pending.len(), site.id(), site.kind, describe(&fate));
    });

    let fates = known();
    let summary = Summary::of(&sample, &fates, &invisible);
    write!(io::stdout(), "{summary}")?;
    if summary.killed < args.min_killed {
        eprintln!("error: fewer than --min-killed {} were killed", args.min_killed);
    }
    let has_failed = summary.killed < args.min_killed || !summary.wrongly_listed.is_empty();
    Ok(ExitCode::from(if has_errors { 3 } else { u8::from(has_failed) }))
}

/// Which cases reach each site. It is measured once for each `key`.
fn baseline(args: &Args, suite: &Suite, assemblies: &Assemblies, key: &str) -> Result<Vec<Baseline>> {
    let file = args.state.join(format!("baseline-{key}.json"));
    if let Some(baseline) = state::load(&file)? {
        return Ok(baseline);
    }
    eprintln!("Running the suite once, to see which cases reach each site");
    let baseline = suite.baseline(assemblies, &args.state)?;
    state::save(&file, &baseline).map(|()| baseline)
}

fn describe(fate: &Result<Fate>) -> String {
    match fate {
        Ok(Fate::Killed(case)) => format!("killed by {} {}", case.target, case.scenario),
        Ok(Fate::Survived { cases: 0, .. }) => "not reached".to_owned(),
        Ok(Fate::Survived { .. }) => "survived".to_owned(),
        Err(error) => format!("error: {error}"),
    }
}
